// An ONNX graph in the making, whose values know their types and as much of their shapes as a file tells.
#include "formats/graph/emitter.hpp"

#include <algorithm>
#include <ranges>

#include "core/convert.hpp"
#include "core/element.hpp"
#include "formats/formats.hpp"
#include "formats/limits.hpp"
#include "onnx/labels.hpp"

namespace inloop::formats::graph {
namespace {

/// No file's own name starts so, since those are refused.
constexpr std::string_view own_prefix = "inloop:";

template <class T>
std::string converted(const std::vector<T>& values, ElementType type) {
  std::string bytes(values.size() * element_size(type), '\0');
  row_copier(element_type_of<T>, type)(reinterpret_cast<const std::byte*>(values.data()), sizeof(T),
                                       reinterpret_cast<std::byte*>(bytes.data()),
                                       static_cast<std::int64_t>(element_size(type)), std::ssize(values));
  return bytes;
}

onnx::Values names_of(const Tensors& tensors) {
  onnx::Values names;
  for (const Tensor& tensor : tensors) names.push_back(tensor.name);
  return names;
}

}  // namespace

std::int64_t count_of(const Dims& shape) {
  if (shape.size() > Shape::max_rank) fail("a tensor has more than the limit of ", Shape::max_rank, " axes");
  std::int64_t count = 1;
  std::int64_t bound = 1;
  for (const std::int64_t length : shape) {
    if (__builtin_mul_overflow(bound, std::max<std::int64_t>(length, 1), &bound) || bound > limits::tensor_elements) {
      fail("a tensor of ", to_text(shape), " is past the limit of ", limits::tensor_elements, " elements");
    }
    count = count < 0 || length < 0 ? unknown : count * length;
  }
  return count;
}

std::string to_text(const Dims& shape) {
  return text("[", join(shape, [](std::int64_t length) { return length < 0 ? "?" : text(length); }), "]");
}

std::int64_t Tensor::axis(std::int64_t given, std::int64_t added) const {
  const std::int64_t count = rank() + added;
  if (given < -count || given >= count) fail("a tensor of ", to_text(shape), " has no axis ", given);
  return given < 0 ? given + count : given;
}

std::int64_t Tensor::length(std::int64_t given, std::string_view what) const {
  if (shape[axis(given)] >= 0) return shape[axis(given)];
  fail(what, " must be fixed, and in ", to_text(shape), " it is not; give the inputs' lengths as the option shapes");
}

bool Tensor::is_known() const { return entries && std::ranges::all_of(*entries, &Entry::is_known); }

Dims Tensor::integers(std::string_view what) const {
  if (!is_known()) fail(what, " must be constant, or follow from fixed shapes");
  Dims values;
  for (const Entry& entry : *entries) values.push_back(entry.value);
  return values;
}

std::int64_t Tensor::integer(std::string_view what) const {
  const Dims values = integers(what);
  if (values.size() != 1) fail(what, " must be one number");
  return values[0];
}

std::unique_ptr<std::size_t, void (*)(std::size_t*)> Emitter::nest() {
  if (depth_ == limits::call_nesting) {
    throw LimitError(text("functions and loops are nested more than ", depth_, " deep"));
  }
  return {&++depth_, [](std::size_t* depth) { --*depth; }};
}

void Emitter::spend(std::size_t steps) {
  steps_ += steps;
  if (steps_ > limits::steps) {
    throw LimitError(
        text("with its functions and loops written out, the graph is past the limit of ", limits::steps, " steps"));
  }
}

Tensor Emitter::named(ElementType type, Dims shape) {
  spend();
  count_of(shape);
  return {this, text(own_prefix, names_++), type, std::move(shape)};
}

Tensor Emitter::fresh(const Tensor& like) { return named(like.type, like.shape); }

Tensor Emitter::input(const std::string& name, ElementType type, Dims shape, std::vector<std::string> labels) {
  if (name.empty() || name.starts_with(own_prefix) || std::ranges::count(inputs_, name, &Port::name) != 0) {
    fail(quote(name), " cannot name an input, or names two");
  }
  for (std::int64_t& length : shape) length = length < 0 ? --last_length_ : length;
  Tensor tensor = named(type, std::move(shape));
  tensor.name = name;
  inputs_.push_back({name, tensor, std::move(labels)});
  return tensor;
}

std::int64_t Emitter::root_of(std::int64_t length) const {
  for (auto found = equal_to_.find(length); found != equal_to_.end(); found = equal_to_.find(length)) {
    length = found->second;
  }
  return length;
}

std::int64_t Emitter::same(std::int64_t a, std::int64_t b) {
  if (a >= 0 && b >= 0 && a != b) fail("the lengths ", a, " and ", b, " must be equal");
  if (a >= 0 || b >= 0) return std::max(a, b);
  if (a == unknown || b == unknown) return std::min(a, b);
  a = root_of(a), b = root_of(b);
  if (a != b) equal_to_[std::min(a, b)] = std::max(a, b);
  return std::max(a, b);
}

Tensor Emitter::constant(ElementType type, const Dims& shape, std::string bytes) {
  const std::int64_t count = count_of(shape);
  if (count < 0 || bytes.size() != count * element_size(type)) {
    fail("the file is corrupt: a constant of ", type, to_text(shape), " has ", bytes.size(), " bytes");
  }
  bytes_ += bytes.size();
  if (bytes_ > limits::constant_bytes) throw LimitError("the constants are past the limit of 1 GiB");
  if (type == ElementType::boolean) std::ranges::replace_if(bytes, [](char c) { return c != 0; }, 1);
  Tensor tensor = named(type, shape);
  if (!is_floating(type) && shape.size() <= 1 && count <= limits::known_integers) {
    Dims values(count);
    row_copier(type, ElementType::int64)(reinterpret_cast<const std::byte*>(bytes.data()),
                                         static_cast<std::int64_t>(element_size(type)),
                                         reinterpret_cast<std::byte*>(values.data()), sizeof values[0], count);
    tensor.entries.emplace();
    for (const std::int64_t value : values) tensor.entries->push_back({value, true});
  }
  constants_[tensor.name] = {type, shape, std::move(bytes)};
  return tensor;
}

Tensor Emitter::integers(const Dims& values, ElementType type, std::optional<Dims> shape) {
  return constant(type, std::move(shape).value_or(Dims{std::ssize(values)}), converted(values, type));
}

Tensor Emitter::numbers(ElementType type, const std::vector<double>& values, std::optional<Dims> shape) {
  if (!is_floating(type)) return integers(Dims(values.begin(), values.end()), type, std::move(shape));
  return constant(type, shape.value_or(Dims{std::ssize(values)}), converted(values, type));
}

Tensor Emitter::reserve(ElementType type, const Dims& shape) {
  Tensor tensor = named(type, shape);
  constants_[tensor.name] = {type, shape, {}};
  return tensor;
}

void Emitter::fill(const Tensor& reserved, const std::vector<double>& values) {
  constants_.at(reserved.name).bytes = converted(values, reserved.type);
}

Dims Emitter::integers_in(const Tensor& tensor, std::string_view what) {
  const auto found = constants_.find(tensor.name);
  if (found == constants_.end()) return tensor.integers(what);
  if (is_floating(tensor.type)) fail(what, " must be integers");
  return constant(tensor.type, {count_of(tensor.shape)}, found->second.bytes).integers(what);
}

Tensors Emitter::emit_many(std::string_view op, const Tensors& inputs, Tensors outputs, const Attributes& attributes) {
  spend(inputs.size() / 16);
  for (Tensor& output : outputs) output = fresh(output);
  scopes_.back().push_back({std::string(op), names_of(inputs), names_of(outputs), attributes});
  return outputs;
}

Tensor Emitter::emit(std::string_view op, const Tensors& inputs, ElementType type, Dims shape,
                     const Attributes& attributes, std::optional<Entries> entries) {
  const bool may_have = !is_floating(type) && shape.size() <= 1 && count_of(shape) <= limits::known_integers;
  if (entries && (!may_have || std::ssize(*entries) != count_of(shape))) entries.reset();
  Tensor result{.type = type, .shape = std::move(shape), .entries = entries};
  if (result.is_known()) return integers(result.integers({}), type, result.shape);
  result = emit_many(op, inputs, {result}, attributes)[0];
  result.entries = std::move(entries);
  return result;
}

void Emitter::open_body() { scopes_.emplace_back(); }
void Emitter::drop_body() { scopes_.pop_back(); }

Tensors Emitter::close_loop(const Tensors& given, const Tensors& body_inputs, const Tensors& body_outputs,
                            Tensors results) {
  const auto body = std::make_shared<const Body>(Body{std::move(scopes_.back()), body_inputs, body_outputs});
  drop_body();
  results = emit_many("Loop", given, std::move(results));
  scopes_.back().back().body = body;
  return results;
}

void Emitter::note_needs(const std::vector<Step>& steps, std::set<onnx::Value>& needed) {
  for (const Step& step : std::views::reverse(steps)) {
    if (std::ranges::none_of(step.outputs, [&](const onnx::Value& name) { return needed.contains(name); })) continue;
    needed.insert(step.outputs.begin(), step.outputs.end());
    needed.insert(step.inputs.begin(), step.inputs.end());
    if (!step.body) continue;
    for (const Tensor& output : step.body->outputs) needed.insert(output.name);
    note_needs(step.body->steps, needed);
  }
}

std::set<onnx::Value> Emitter::needed_by(const std::vector<Port>& outputs) const {
  std::set<onnx::Value> needed;
  for (const Port& output : outputs) needed.insert(output.tensor.name);
  note_needs(scopes_[0], needed);
  return needed;
}

ValueInfo Emitter::describe(const std::string& name, const Tensor& tensor,
                            const std::map<std::int64_t, std::string>& axes) const {
  ValueInfo info{.name = name, .type = tensor.type};
  for (const std::int64_t length : tensor.shape) {
    const auto found = axes.find(root_of(length));
    info.shape.push_back({std::max(length, unknown), found == axes.end() ? "" : found->second});
  }
  return info;
}

void Emitter::write(const std::vector<Step>& steps, const std::set<onnx::Value>& needed, onnx::Builder& to) const {
  for (const Step& step : steps) {
    if (!needed.contains(step.outputs[0])) continue;
    Attributes attributes = step.attributes;
    if (step.body) {
      onnx::Builder body = to.subgraph();
      for (const Tensor& input : step.body->inputs) body.input(describe(input.name, input, {}));
      write(step.body->steps, needed, body);
      for (const Tensor& output : step.body->outputs) body.output(output.name, describe(body.new_name(), output, {}));
      attributes.graph("body", body);
    }
    to.node(step.op, step.inputs, step.outputs, attributes);
  }
}

std::string Emitter::model(const std::vector<Port>& outputs, bool keeps_inputs, const std::string& format,
                           const std::string& summary) {
  if (outputs.empty()) fail("the model has no outputs");
  const std::set<onnx::Value> needed = needed_by(outputs);
  onnx::Builder builder{std::string(own_prefix)};
  onnx::Metadata metadata = {{format_key, format}, {summary_key, summary}};
  std::map<std::int64_t, std::string> axes;
  std::set<std::string> taken;
  const auto note = [&](const Port& port) {
    if (!taken.insert(port.name).second) fail(quote(port.name), " names two of the inputs and outputs");
    if (!port.labels.empty()) metadata.emplace_back(onnx::labels_key(port.name), onnx::write_labels(port.labels));
  };
  for (const Port& input : inputs_) {
    if (!keeps_inputs && !needed.contains(input.name)) continue;
    for (std::size_t i = 0; i < input.tensor.shape.size(); ++i) {
      const std::string name = i == 0 && axes.empty() ? "batch" : text(input.name, "_", i);
      if (input.tensor.shape[i] < 0) axes.emplace(root_of(input.tensor.shape[i]), name);
    }
    note(input);
    builder.input(describe(input.name, input.tensor, axes));
  }
  for (auto& [name, constant] : constants_) {
    if (needed.contains(name)) {
      builder.initializer(name, constant.type, std::exchange(constant.bytes, {}),
                          Shape(constant.shape.begin(), constant.shape.end()));
    }
  }
  write(scopes_[0], needed, builder);
  for (const Port& output : outputs) {
    note(output);
    builder.output(output.tensor.name, describe(output.name, output.tensor, axes));
  }
  return builder.model(format, metadata);
}

}  // namespace inloop::formats::graph
