// Keras's layers that merge tensors. Until release 3.4 a step stays only if all masks keep it; since then, if any does.
#include <algorithm>

#include "formats/keras/call.hpp"

namespace inloop::formats::keras {
namespace {

using namespace graph;

bool has_mask(const Signal& signal) { return signal.mask || signal.is_in_doubt; }

Signal with_merged_mask(const Call& call, const Signals& inputs, const Tensor& y) {
  if (std::ranges::none_of(inputs, has_mask)) return {y};
  if (std::ranges::any_of(inputs, &Signal::is_in_doubt)) return {y, {}, true};
  const bool is_any = call.version.is_since(4);
  Tensor merged;
  for (const Signal& input : inputs) {
    if (!input.mask && is_any) return {y};
    if (!input.mask || input.mask.name == merged.name) continue;
    merged = merged ? binary(is_any ? "Or" : "And", merged, input.mask) : input.mask;
  }
  return {y, merged};
}

Outputs elementwise(Call& call) {
  static const std::map<std::string, std::string_view> names = {{"Add", "Add"},      {"Average", "Add"},
                                                                {"Subtract", "Sub"}, {"Multiply", "Mul"},
                                                                {"Maximum", "Max"},  {"Minimum", "Min"}};
  const std::string_view op = names.at(call.layer.kind);
  Signals inputs = call.inputs();
  std::int64_t rank = 0;
  for (const Signal& input : inputs) rank = std::max(rank, input.x.rank());
  const bool skips_masked =
      op != "Add" && op != "Sub" && std::ranges::any_of(inputs, has_mask) && call.version.is_since(4);
  if (skips_masked && op != "Mul") fail("a mask is not supported here");
  Tensor y;
  for (Signal& input : inputs) {
    Tensor x = input.x;
    while (x.rank() < rank) x = unsqueeze(x, 1);
    if (skips_masked && input.sure_mask()) x = where(unsqueeze(input.mask, -1), x, like(x, 1));
    y = y ? binary(op, y, x) : x;
  }
  if (call.layer.kind == "Average") y = y / like(y, static_cast<double>(inputs.size()));
  const Signal result = with_merged_mask(call, inputs, y);
  return skips_masked && result.mask ? result.with(where(unsqueeze(result.mask, -1), y, like(y, 0))) : result;
}

Outputs concatenated(Call& call) {
  const Signals inputs = call.inputs();
  Tensors parts;
  for (const Signal& input : inputs) parts.push_back(input.x);
  const std::int64_t axis = parts[0].axis(call.integer("axis", -1));
  const Tensor y = concat(parts, axis);
  if (axis == y.rank() - 1 || std::ranges::none_of(inputs, has_mask)) {
    Signal result = with_merged_mask(call, inputs, y);
    // There Keras 3.4 and later make a mask that keeps all, which a later merge treats otherwise than none.
    if (!result.mask && !result.is_in_doubt && std::ranges::any_of(inputs, has_mask)) {
      result.mask = expand(call.graph.scalar(ElementType::boolean, 1), slice(shape_of(y), 0, 0, -1));
    }
    return result;
  }
  Tensors masks;
  for (const Signal& input : inputs) {
    const Tensor all = expand(call.graph.scalar(ElementType::boolean, 1), slice(shape_of(input.x), 0, 0, -1));
    masks.push_back(input.sure_mask() ? input.mask : all);
  }
  return Signal{y, concat(masks, axis)};
}

Outputs dot(Call& call) {
  const Signals inputs = call.inputs();
  if (inputs.size() != 2) fail("it takes two tensors");
  const Dims axes = call.integers("axes", 2);
  Tensors sides;
  for (const Signal& input : inputs) {
    const bool is_first = sides.empty();
    const std::int64_t axis = input.x.axis(axes[sides.size()]);
    if (axis == 0 || input.x.rank() > 3) fail("only vectors and matrices are supported");
    const double least = call.version.major >= 3 ? 1e-14 : 1e-12;
    const Tensor x = call.flag("normalize") ? unit_length(input.x, {axis}, least) : input.x;
    sides.push_back(x.rank() == 2 ? unsqueeze(x, is_first ? 1 : 2) : move_axis(x, axis, is_first ? 2 : 1));
  }
  const Tensor y = matmul(sides[0], sides[1]);
  return inputs[0].x.rank() == 2 ? squeeze(y, 1) : inputs[1].x.rank() == 2 ? squeeze(y, 2) : y;
}

const Layers layers = {
    {"Add Average Subtract Multiply Maximum Minimum", elementwise},
    {"Concatenate", concatenated},
    {"Dot", dot},
};

}  // namespace
}  // namespace inloop::formats::keras
