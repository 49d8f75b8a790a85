// The C interface.
#include "c/c.hpp"

#include <array>
#include <deque>
#include <new>

#include "core/text.hpp"
#include "recipe/options.hpp"

struct inloop_error {
  std::string message;
};

struct inloop_model {
  explicit inloop_model(const inloop::Model& loaded)
      : model(loaded), inputs(describe(model.inputs())), outputs(describe(model.outputs())) {}

  std::vector<inloop_value> describe(const std::vector<inloop::ValueInfo>& infos) {
    std::vector<inloop_value> values;
    for (const inloop::ValueInfo& info : infos) {
      std::vector<std::int64_t>& shape = shapes.emplace_back();
      for (const inloop::Dimension& axis : info.shape) shape.push_back(axis.is_fixed() ? axis.length : -1);
      values.push_back({info.name.c_str(), static_cast<std::int32_t>(info.type),
                        info.has_shape ? static_cast<std::int32_t>(shape.size()) : -1, shape.data()});
    }
    return values;
  }

  inloop::Model model;
  std::deque<std::vector<std::int64_t>> shapes;
  std::vector<inloop_value> inputs;
  std::vector<inloop_value> outputs;
};

namespace inloop {
namespace {

/// For when not even an error can be allocated.
inloop_error out_of_memory = {"out of memory"};

template <class Action>
inloop_error* attempt(const Action& action) noexcept {
  try {
    try {
      action();
      return nullptr;
    } catch (const std::exception& error) {
      return new inloop_error{error.what()};
    }
  } catch (...) {
    return &out_of_memory;
  }
}

[[noreturn, gnu::cold]] void refuse(const Model& model, const char* what, const ValueInfo& info,
                                    const inloop_tensor& given) {
  const bool has_type = given.type > 0 && given.type <= static_cast<int>(ElementType::bfloat16);
  fail(printable(model.name()), ": ", what, " ", quote(info.name), " is ", info, ", and its array has ",
       given.type != static_cast<int>(info.type)
           ? text("the type ", has_type ? to_string(static_cast<ElementType>(given.type)) : text(given.type))
       : info.type == ElementType::string ? "strings, which the C interface does not take"
                                          : "no valid shape or no data");
}

/// Makes `tensors[i]` describe `given[i]`.
void describe(const Model& model, const char* what, const std::vector<ValueInfo>& infos, const inloop_tensor* given,
              std::size_t count, TensorRef* room, TensorRef** tensors) {
  for (std::size_t i = 0; i < count; ++i) {
    const auto [data, type, rank, shape] = given[i];
    TensorRef& tensor = *(tensors[i] = new (room + i) TensorRef);
    bool is_valid = type == static_cast<int>(infos[i].type) && infos[i].type != ElementType::string &&
                    static_cast<std::size_t>(rank) <= Shape::max_rank && (shape || rank == 0);
    bool is_empty = false;
    for (std::int32_t axis = 0; is_valid && axis < rank; ++axis) {
      is_valid = shape[axis] >= 0;
      is_empty = is_empty || shape[axis] == 0;
      tensor.shape.push_back(shape[axis]);
    }
    if (!is_valid || (!data && !is_empty)) refuse(model, what, infos[i], given[i]);
    if (rank == 0) tensor.shape.push_back(1);
    tensor.data = data;
    tensor.type = infos[i].type;
    tensor.flat = rank <= 1;
  }
}

/// `room` has no objects yet.
void run(const Model& model, const inloop_tensor* inputs, const inloop_tensor* outputs, TensorRef* room,
         TensorRef** tensors) {
  const std::vector<ValueInfo>& in = model.inputs();
  const std::vector<ValueInfo>& out = model.outputs();
  describe(model, "input", in, inputs, in.size(), room, tensors);
  describe(model, "output", out, outputs, out.size(), room + in.size(), tensors + in.size());
  model.run({tensors, in.size()}, {tensors + in.size(), out.size()});
}

}  // namespace

inloop_model* detail::make_c_model(const Model& model) { return new inloop_model(model); }

}  // namespace inloop

using inloop::attempt;
using inloop::fail;

inloop_error* inloop_load(const char* path, const char* options, inloop_model** model) {
  return attempt([&] {
    namespace recipe = inloop::detail::recipe;
    if (model) *model = nullptr;
    if (!path || !model) fail("inloop_load needs a path, and a place for the model");
    const inloop::Options own =
        options ? inloop::naming("the options", [&] { return recipe::read_options(recipe::parse_json(options)); })
                : inloop::Options();
    *model = inloop::detail::make_c_model(inloop::Model(path, own));
  });
}

void inloop_free(inloop_model* model) { delete model; }

const inloop_value* inloop_inputs(const inloop_model* model, size_t* count) {
  *count = model->inputs.size();
  return model->inputs.data();
}

const inloop_value* inloop_outputs(const inloop_model* model, size_t* count) {
  *count = model->outputs.size();
  return model->outputs.data();
}

inloop_error* inloop_run(const inloop_model* model, const inloop_tensor* inputs, size_t input_count,
                         const inloop_tensor* outputs, size_t output_count) {
  return attempt([&] {
    using inloop::TensorRef;
    if (!model) fail("inloop_run needs a model");
    if (input_count != model->inputs.size() || output_count != model->outputs.size()) {
      fail(inloop::printable(model->model.name()), ": expects ", model->inputs.size(), " and ", model->outputs.size(),
           " arrays for its inputs and outputs, got ", input_count, " and ", output_count);
    }
    static_assert(std::is_trivially_destructible_v<TensorRef>);
    constexpr std::size_t few = 64;
    if (const std::size_t count = input_count + output_count; count > few) {
      return inloop::run(model->model, inputs, outputs, std::vector<TensorRef>(count).data(),
                         std::vector<TensorRef*>(count).data());
    }
    alignas(TensorRef) std::array<std::byte, few * sizeof(TensorRef)> room;
    std::array<TensorRef*, few> tensors;
    inloop::run(model->model, inputs, outputs, reinterpret_cast<TensorRef*>(room.data()), tensors.data());
  });
}

const char* inloop_error_message(const inloop_error* error) { return error ? error->message.c_str() : ""; }

void inloop_error_free(inloop_error* error) {
  if (error != &inloop::out_of_memory) delete error;
}
