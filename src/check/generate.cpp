// Random inputs for a model.
#include "check/generate.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <set>

#include "core/any_values.hpp"
#include "core/convert.hpp"
#include "core/element.hpp"
#include "core/engine.hpp"
#include "core/storage.hpp"
#include "onnx/signature.hpp"

namespace inloop::detail {
namespace {

struct Range {
  std::int64_t low;
  std::int64_t high;
};

struct Lengths {
  Range first;  ///< Of a dynamic first axis.
  Range other;
  /// Which axes are given one length. Exporters often name apart, or leave unnamed, axes that must match.
  enum : std::uint8_t { same_name, same_role, all } tied;
};

// No integer is ever zero: as a divisor it would end the process on the ort engine.
struct Values {
  bool normal;  ///< Or else in (1, 2), where logarithms and roots are defined and a cast gives no zero.
  Range integers;
};

/// Stands for 1 to Sampling::max_batch.
constexpr Range batch{1, 0};
constexpr Lengths all_lengths[] = {{batch, {2, 24}, Lengths::same_name},    {batch, {17, 32}, Lengths::same_role},
                                   {{1, 1}, {17, 32}, Lengths::same_role},  {{17, 32}, {17, 32}, Lengths::all},
                                   {{1, 1}, {1, 1}, Lengths::all},          {{1, 1}, {64, 64}, Lengths::same_role},
                                   {{1, 1}, {224, 224}, Lengths::same_role}};
// -1 is an index into any axis, even one of length 1.
constexpr Values all_values[] = {{true, {1, 4}},  {false, {1, 4}},  {true, {1, 1}},
                                 {false, {1, 1}}, {true, {-1, -1}}, {false, {-1, -1}}};

struct Memory {
  std::deque<Storage> numbers;
  std::deque<std::vector<std::string>> strings;
};

/// A mask of random reals would be legal, but its sum, which models divide by, could be near zero.
bool is_mask(std::string name) {
  for (char& c : name) c = static_cast<char>(c | ' ');
  return name.find("mask") != std::string::npos;
}

bool has_finite_results(const Model& model, const Context& context) {
  for (std::size_t i = 0; i < model.outputs().size(); ++i) {
    const ValueInfo& info = model.outputs()[i];
    if (info.kind != ValueKind::tensor || info.optional || !is_floating(info.type)) continue;
    const std::vector<double> values = values_as<double>(context.any_output(i));
    if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) return false;
  }
  return true;
}

}  // namespace

struct Generator::Recipe {
  Lengths lengths;
  Values values;
};

const std::vector<Generator::Recipe>& Generator::recipes() {
  static const std::vector<Recipe> all = [] {
    std::vector<Recipe> list;
    for (const Lengths& lengths : all_lengths) {
      for (const Values& values : all_values) list.push_back({lengths, values});
    }
    std::ranges::stable_partition(list, [](const Recipe& recipe) { return recipe.values.integers.low > 0; });
    return list;
  }();
  return all;
}

Generator::Generator(const Model& model, const Sampling& sampling)
    : model_(model),
      context_(model.context()),
      dimensions_(sampling.dimensions),
      max_batch_(sampling.max_batch),
      random_(sampling.seed) {
  try {
    if (max_batch_ < 1) fail("max_batch must be at least 1, got ", max_batch_);
    onnx::check_dimensions(model.inputs(), dimensions_);
    for (const ValueInfo& info : model.inputs()) {
      if (info.kind != ValueKind::tensor) fail("input ", quote(info.name), " is ", info, ", which cannot be generated");
      for (const Dimension& axis : info.shape) {
        if (axis.is_fixed() && dimensions_.contains(axis.name) && dimensions_[axis.name] != axis.length) {
          fail("dimension ", quote(axis.name), " is pinned to ", axis.length);
        }
      }
    }
  } catch (const Error& error) {
    fail(printable(model.name()), ": ", error.what());
  }
}

Event Generator::next() {
  constexpr int most_recipes = 4;
  constexpr int tries_per_recipe = 16;
  for (int round = 0; round < most_recipes; ++round) {
    if (round > 0 || !recipe_) choose_recipe();
    for (int tries = 0; tries < tries_per_recipe; ++tries) {
      if (std::optional<Event> event = attempt(*recipe_, finite_)) return *std::move(event);
    }
  }
  fail(first_refusal_, " (on generated inputs; ", remedy(), ")");
}

std::string Generator::remedy() const {
  // An axis that is only ever the first is most likely the batch, which needs no setting.
  std::set<std::string> first;
  std::set<std::string> later;
  for (const ValueInfo& info : model_.inputs()) {
    for (const Dimension& axis : info.shape) {
      if (axis.is_fixed() || axis.name.empty() || dimensions_.contains(axis.name)) continue;
      (&axis == info.shape.data() ? first : later).insert(printable(axis.name));
    }
  }
  const std::set<std::string>& open = later.empty() ? first : later;
  if (open.empty()) return "give real ones";
  std::string flags;
  for (const std::string& name : open) flags += text(" --dim ", name, "=N");
  return text("give real ones, or the lengths that the model needs:", flags, " for the command, or as dimensions");
}

void Generator::choose_recipe() {
  for (const bool finite : {true, false}) {
    for (const Recipe& recipe : recipes()) {
      // Only the native engine can be trusted with values that a cast turns into a zero divisor.
      if (recipe.values.normal && model_.engine() != Engine::native) continue;
      if (!attempt(recipe, finite) || !attempt(recipe, finite)) continue;
      recipe_ = &recipe;
      finite_ = finite;
      return;
    }
  }
  if (!recipe_) recipe_ = &recipes()[1];
  finite_ = false;
}

std::optional<Event> Generator::attempt(const Recipe& recipe, bool finite) {
  try {
    Event event = draw(recipe);
    context_.run();
    if (!finite || has_finite_results(model_, context_)) return event;
  } catch (const EndlessLoop& error) {
    // Values of another kind get one chance.
    if (++endless_loops_ == 2) fail(error.what(), " (on generated inputs; ", remedy(), ")");
  } catch (const Error& error) {
    if (first_refusal_.empty()) first_refusal_ = error.what();
  }
  return std::nullopt;
}

// The standard distributions are not used, because they differ between libraries and a seed must not.
std::int64_t Generator::between(std::int64_t low, std::int64_t high) {
  return low + static_cast<std::int64_t>(random_() % static_cast<std::uint64_t>(high - low + 1));
}

std::vector<Shape> Generator::draw_shapes(const Recipe& recipe) {
  Lengths lengths = recipe.lengths;
  if (lengths.first.high == batch.high) lengths.first.high = max_batch_;
  std::map<std::string, std::int64_t> named = dimensions_;
  // An axis that is tied to one that the caller set follows it.
  std::int64_t first = between(lengths.first.low, lengths.first.high);
  std::int64_t other = between(lengths.other.low, lengths.other.high);
  for (const ValueInfo& info : model_.inputs()) {
    for (std::size_t axis = 0; axis < info.shape.size(); ++axis) {
      const auto set = dimensions_.find(info.shape[axis].name);
      if (set != dimensions_.end()) (axis == 0 && lengths.tied != Lengths::all ? first : other) = set->second;
    }
  }
  if (lengths.tied == Lengths::all) first = other;

  std::vector<Shape> shapes;
  for (const ValueInfo& info : model_.inputs()) {
    Shape& shape = shapes.emplace_back();
    for (const Dimension& axis : info.has_shape ? info.shape : std::vector<Dimension>(2)) {
      std::int64_t length = shape.empty() ? first : other;
      if (!axis.name.empty()) {
        const Range& range = shape.empty() ? lengths.first : lengths.other;
        if (lengths.tied == Lengths::same_name) length = between(range.low, range.high);
        length = named.emplace(axis.name, length).first->second;
      }
      shape.push_back(axis.is_fixed() ? axis.length : length);
    }
  }
  return shapes;
}

/// Leaves the event set on the context.
Event Generator::draw(const Recipe& recipe) {
  const auto memory = std::make_shared<Memory>();
  Event event{.memory = memory};
  const auto unit = [&] { return (static_cast<double>(random_() >> 12U) + 0.5) * 0x1p-52; };
  for (const Shape& shape : draw_shapes(recipe)) {
    const std::size_t index = event.inputs.size();
    const ValueInfo& info = model_.inputs()[index];
    // The context checks the size against the limit before any memory is taken here.
    context_.input(index, info.type, shape);
    AnyTensor& tensor = event.inputs.emplace_back(AnyTensor{.type = info.type, .shape = shape});
    if (info.type == ElementType::string) {
      std::vector<std::string>& strings = memory->strings.emplace_back(shape.count());
      for (std::string& string : strings) string = std::to_string(between(1, 4));
      tensor.data = strings.data();
      continue;
    }
    const bool mask = is_mask(info.name);
    const Values& values = recipe.values;
    tensor.data = memory->numbers.emplace_back(shape.count() * element_size(info.type)).data();
    with_numeric_type(info.type, [&]<class T>(T) {
      for (std::size_t i = 0; i < shape.count(); ++i) {
        T& element = static_cast<T*>(tensor.data)[i];
        if constexpr (std::is_same_v<T, bool>) {
          element = mask || !values.normal || i == 0 || between(0, 3) != 0;
        } else if constexpr (std::is_integral_v<T>) {
          element = static_cast<T>(mask ? 1 : between(values.integers.low, values.integers.high));
        } else {
          const double u = unit();
          const double normal = std::sqrt(-2 * std::log(u)) * std::cos(6.283185307179586 * unit());
          const double value = values.normal ? normal : 1 + u;
          element = from_double<T>(mask ? 1 : value);
        }
      }
    });
  }
  event.set_on(context_);
  return event;
}

}  // namespace inloop::detail

void inloop::Event::set_on(Context& context) const {
  for (std::size_t i = 0; i < inputs.size(); ++i) context.set_input(i, detail::ref_of(inputs[i]));
}

std::vector<inloop::Event> inloop::Model::generate(const Sampling& sampling) const {
  detail::Generator generator(*this, sampling);
  std::vector<Event> events;
  while (events.size() < sampling.events) events.push_back(generator.next());
  return events;
}
