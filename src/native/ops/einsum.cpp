// Einsum, as a chain of matrix products.
#include <algorithm>
#include <string>

#include "native/limits.hpp"
#include "native/lower/node_reader.hpp"

namespace inloop::native {
namespace {

/// A tensor with a letter for each axis. The axes of an ellipsis get the codes 1, 2, ... from the last one back.
struct Labelled {
  Tensor tensor;
  std::string labels;

  const Dim& length(char label) const { return tensor.shape[labels.find(label)]; }
};

bool has(const std::string& labels, char label) { return labels.find(label) != std::string::npos; }

template <class Keep>
std::string filtered(std::string labels, const Keep& keep) {
  std::erase_if(labels, [&](char label) { return !keep(label); });
  return labels;
}

std::string ellipsis(std::size_t axes) {
  std::string labels;
  for (; axes > 0; --axes) labels += static_cast<char>(axes);
  return labels;
}

std::string expand(std::string term, std::size_t ellipsis_axes) {
  const std::size_t dots = term.find("...");
  if (dots != std::string::npos) term.erase(dots, 3);
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  if (!std::ranges::all_of(term, is_letter)) fail("the equation is not valid");
  return dots == std::string::npos ? term : term.insert(dots, ellipsis(ellipsis_axes));
}

/// A letter that repeats takes the diagonal.
Labelled label(Tensor x, const std::string& term) {
  std::string labels = expand(term, std::min(x.rank() + 3 - std::min(term.size(), x.rank() + 3), x.rank()));
  if (labels.size() != x.rank()) throw ShapeError(text("the term ", quote(term), " does not suit ", x));
  for (std::size_t axis = labels.size(); axis-- > 0;) {
    const std::size_t first = labels.find(labels[axis]);
    if (first == axis) continue;
    x.graph().require(equal(x.shape[first], x.shape[axis]), "[{}] has no such diagonal", {x.shape});
    x.strides[first] = x.strides[first] + x.strides[axis];
    x = index_axis(x, axis);
    labels.erase(axis, 1);
  }
  return {x, labels};
}

Tensor arranged(const Labelled& x, const std::string& labels) {
  Axes permutation;
  for (const char each : labels) permutation.push_back(x.labels.find(each));
  return transpose(x.tensor, permutation);
}

/// Sums over the axes that are not `needed`.
Labelled summed(const Labelled& x, const std::string& needed) {
  Axes axes;
  for (std::size_t axis = 0; axis < x.labels.size(); ++axis) {
    if (!has(needed, x.labels[axis])) axes.push_back(axis);
  }
  Tensor sum = reduce(x.tensor, axes, Reduction::sum);
  for (std::size_t i = axes.size(); i-- > 0;) sum = index_axis(sum, axes[i]);
  return {sum, filtered(x.labels, [&](char each) { return has(needed, each); })};
}

Labelled multiply(Labelled a, Labelled b, const std::string& needed) {
  a = summed(a, needed + b.labels);
  b = summed(b, needed + a.labels);
  const std::string batch = filtered(a.labels, [&](char c) { return has(b.labels, c) && has(needed, c); });
  const std::string inner = filtered(a.labels, [&](char c) { return has(b.labels, c) && !has(needed, c); });
  const std::string rows = filtered(a.labels, [&](char c) { return !has(b.labels, c); });
  const std::string columns = filtered(b.labels, [&](char c) { return !has(a.labels, c); });
  const auto lengths = [](const Labelled& x, const std::string& labels) {
    Dims shape;
    for (const char each : labels) shape.push_back(x.length(each));
    return shape;
  };
  const Dims depth = broadcast_shape(a.tensor.graph(), lengths(a, inner), lengths(b, inner));
  const auto matrices = [&](const Labelled& x, const std::string& own) {
    const Tensor spread = broadcast_to(arranged(x, batch + own + inner), concatenated(lengths(x, batch + own), depth));
    return reshape(spread, concatenated(lengths(x, batch), {product(lengths(x, own)), product(depth)}));
  };
  const Tensor left = matrices(a, rows);
  const Tensor right = move_axis(matrices(b, columns), batch.size(), batch.size() + 1);
  const Tensor result = inner.empty() ? left * right : matmul(left, right);
  const Dims shape =
      concatenated(part(result.shape, 0, batch.size()), concatenated(lengths(a, rows), lengths(b, columns)));
  check_rank(shape);
  return {reshape(result, shape), batch + rows + columns};
}

Results einsum(NodeReader& node) {
  const std::string equation = filtered(std::string(node.string("equation")), [](char c) { return c != ' '; });
  const std::size_t arrow = equation.find("->");
  const std::string terms = equation.substr(0, arrow) + ",";
  std::vector<Labelled> operands;
  std::string all;
  for (std::size_t start = 0; start < terms.size(); start = terms.find(',', start) + 1) {
    operands.push_back(label(node[operands.size()], terms.substr(start, terms.find(',', start) - start)));
    all += operands.back().labels;
  }
  std::size_t ellipsis_axes = 0;
  while (ellipsis_axes < limits::rank && has(all, static_cast<char>(ellipsis_axes + 1))) ++ellipsis_axes;
  std::string once = filtered(terms, [&](char c) { return c != '.' && c != ',' && std::ranges::count(terms, c) == 1; });
  std::ranges::sort(once);
  const std::string output =
      expand(arrow == std::string::npos ? "..." + once : equation.substr(arrow + 2), ellipsis_axes);

  Labelled result = operands[0];
  all.erase(0, result.labels.size());
  for (std::size_t i = 1; i < operands.size(); ++i) {
    all.erase(0, operands[i].labels.size());
    result = multiply(result, operands[i], output + all);
  }
  result = summed(result, output);
  if (!std::ranges::is_permutation(result.labels, output)) fail("the equation is not valid");
  return arranged(result, output);
}

const Operators operators = {{"Einsum", einsum}};

}  // namespace
}  // namespace inloop::native
