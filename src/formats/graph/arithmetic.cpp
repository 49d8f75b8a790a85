// Arithmetic on an Emitter's tensors, with NumPy's broadcasting. Known integers are computed at once.
#include "formats/graph/arithmetic.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/element.hpp"
#include "formats/graph/shapes.hpp"

namespace inloop::formats::graph {
namespace {

bool compares(std::string_view op) { return op == "Equal" || op.starts_with("Less") || op.starts_with("Greater"); }

/// What would leave 32 bits is left to the engine.
Entry computed(std::string_view op, Entry first, Entry second) {
  const std::int64_t a = first.value;
  const std::int64_t b = second.value;
  if (op == "Mul" && first.is_known != second.is_known && (first.is_known ? a : b) == 1) {
    return first.is_known ? second : first;
  }
  if (!first.is_known || !second.is_known || !std::in_range<std::int32_t>(a) || !std::in_range<std::int32_t>(b)) {
    return {};
  }
  const std::map<std::string_view, std::int64_t> results = {{"Add", a + b},
                                                            {"Sub", a - b},
                                                            {"Mul", a * b},
                                                            {"Min", std::min(a, b)},
                                                            {"Max", std::max(a, b)},
                                                            {"Equal", a == b},
                                                            {"Less", a < b},
                                                            {"Greater", a > b},
                                                            {"LessOrEqual", a <= b},
                                                            {"GreaterOrEqual", a >= b},
                                                            {"And", a != 0 && b != 0},
                                                            {"Or", a != 0 || b != 0},
                                                            {"Div", b != 0 ? a / b : INT64_MAX},
                                                            {"Mod", b != 0 ? ((a % b) + b) % b : INT64_MAX}};
  const auto found = results.find(op);
  return found != results.end() && std::in_range<std::int32_t>(found->second) ? Entry{found->second, true} : Entry();
}

const Entry& entry_at(const Tensor& x, std::size_t i) { return x.entries->at(x.entries->size() == 1 ? 0 : i); }

}  // namespace

Dims broadcast(const Dims& a, const Dims& b) {
  if (a.size() < b.size()) return broadcast(b, a);
  Dims shape = a;
  for (std::size_t i = 0; i < b.size(); ++i) {
    std::int64_t& own = shape[a.size() - b.size() + i];
    if (own >= 0 && b[i] >= 0 && own != b[i] && own != 1 && b[i] != 1) {
      fail("the shapes ", to_text(a), " and ", to_text(b), " do not broadcast");
    }
    if (own != b[i] && b[i] != 1) own = own == 1 ? b[i] : std::max({own, b[i], unknown});
  }
  return shape;
}

Tensor like(const Tensor& x, double value) { return x.graph->scalar(x.type, value); }

Tensor unary(std::string_view op, const Tensor& x, const Attributes& attributes) {
  std::optional<Entries> entries;
  if (x.entries && (op == "Not" || op == "Neg")) {
    entries.emplace();
    for (const Entry& entry : *x.entries) entries->push_back(computed(op == "Not" ? "Equal" : "Sub", {0, true}, entry));
  }
  return x.graph->emit(op, {x}, x.type, x.shape, attributes, entries);
}

Tensor binary(std::string_view op, const Tensor& a, const Tensor& b) {
  if (a.type != b.type) fail("the types ", a.type, " and ", b.type, " must be equal");
  const Dims shape = broadcast(a.shape, b.shape);
  std::optional<Entries> entries;
  if (a.entries && b.entries) {
    entries.emplace();
    a.graph->spend(count_of(shape));
    for (std::int64_t i = 0; i < count_of(shape); ++i) entries->push_back(computed(op, entry_at(a, i), entry_at(b, i)));
  }
  return a.graph->emit(op, {a, b}, compares(op) ? ElementType::boolean : a.type, shape, {}, entries);
}

Tensor cast(const Tensor& x, ElementType type) {
  if (x.type == type) return x;
  if (is_floating(type) && x.is_known()) return x.graph->integers(x.integers({}), type, x.shape);
  std::optional<Entries> entries = type == ElementType::int8 || type == ElementType::uint8 ? std::nullopt : x.entries;
  for (std::size_t i = 0; entries && i < entries->size(); ++i) {
    Entry& entry = (*entries)[i];
    if (type == ElementType::boolean) entry = entry.is_known ? Entry{entry.value != 0, true} : Entry();
    if (type == ElementType::int32) entry.value = static_cast<std::int32_t>(entry.value);
  }
  return x.graph->emit("Cast", {x}, type, x.shape, Attributes().integer("to", static_cast<int>(type)), entries);
}

Tensor where(const Tensor& condition, const Tensor& yes, const Tensor& no) {
  if (condition.type != ElementType::boolean || yes.type != no.type) {
    fail("a choice needs bools, and two values of one type");
  }
  // ONNX Runtime has no Where of bools.
  if (yes.type == ElementType::boolean) {
    return binary("Or", binary("And", condition, yes), binary("And", unary("Not", condition), no));
  }
  const Dims shape = broadcast(condition.shape, broadcast(yes.shape, no.shape));
  std::optional<Entries> entries;
  if (condition.is_known() && yes.entries && no.entries) {
    entries.emplace();
    for (std::int64_t i = 0; i < count_of(shape); ++i) {
      entries->push_back(entry_at(entry_at(condition, i).value != 0 ? yes : no, i));
    }
  }
  return yes.graph->emit("Where", {condition, yes, no}, yes.type, shape, {}, entries);
}

Tensor is_nan(const Tensor& x) { return x.graph->emit("IsNaN", {x}, ElementType::boolean, x.shape); }

Tensor matmul(const Tensor& a, const Tensor& b) {
  if (a.rank() < 2 || b.rank() < 2 || a.type != b.type) fail("a product needs two matrices of one type");
  a.graph->same(a.shape.back(), b.shape[b.rank() - 2]);
  Dims shape = broadcast({a.shape.begin(), a.shape.end() - 2}, {b.shape.begin(), b.shape.end() - 2});
  shape.insert(shape.end(), {a.shape[a.rank() - 2], b.shape.back()});
  return a.graph->emit("MatMul", {a, b}, a.type, shape);
}

Tensor reduce(std::string_view op, const Tensor& x, Dims axes, bool keeps_axes) {
  if (axes.empty()) return x;
  for (std::int64_t& axis : axes) axis = x.axis(axis);
  std::ranges::sort(axes);
  axes.erase(std::unique(axes.begin(), axes.end()), axes.end());
  // The mean of nothing is NaN, and ONNX leaves it open.
  if (op == "Mean" &&
      (!is_floating(x.type) || std::ranges::any_of(axes, [&](std::int64_t i) { return x.shape[i] <= 0; }))) {
    const Tensor count = reduce("Prod", gather(shape_of(x), x.graph->integers(axes), 0), {0}, false);
    return reduce("Sum", x, axes, keeps_axes) / cast(count, x.type);
  }
  Dims shape;
  for (std::int64_t i = 0; i < x.rank(); ++i) {
    if (const bool is_reduced = std::ranges::count(axes, i) != 0; !is_reduced || keeps_axes) {
      shape.push_back(is_reduced ? 1 : x.shape[i]);
    }
  }
  std::optional<Entries> entries;
  if (x.entries && !x.entries->empty()) {
    Entry result = x.entries->front();
    const std::string_view step = op == "Sum" ? "Add" : op == "Prod" ? "Mul" : op;
    for (std::size_t i = 1; i < x.entries->size(); ++i) result = computed(step, result, (*x.entries)[i]);
    entries = {result};
  }
  Attributes attributes = Attributes().integer("keepdims", keeps_axes ? 1 : 0);
  if (op == "Sum") return x.graph->emit("ReduceSum", {x, x.graph->integers(axes)}, x.type, shape, attributes, entries);
  return x.graph->emit(text("Reduce", op), {x}, x.type, shape, attributes.integers("axes", axes), entries);
}

Tensor any(const Tensor& x, Dims axes, bool keeps_axes) {
  const Tensor count =
      reduce("Sum", cast(cast(x, ElementType::boolean), ElementType::int32), std::move(axes), keeps_axes);
  return binary("Greater", count, like(count, 0));
}

Tensor gelu(const Tensor& x, bool is_approximate) {
  const Tensor inner =
      is_approximate ? unary("Tanh", like(x, std::sqrt(2 / std::numbers::pi)) * (x + (like(x, 0.044715) * x * x * x)))
                     : unary("Erf", x / like(x, std::numbers::sqrt2));
  return x * like(x, 0.5) * (inner + like(x, 1));
}

}  // namespace inloop::formats::graph
