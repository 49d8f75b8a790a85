// Choosing how a product is computed.
#include <algorithm>

#include "core/element.hpp"
#include "native/primitives/primitives.hpp"
#include "native/primitives/products.hpp"

namespace inloop::native {
namespace {

/// The one matrix of an operand whose batch axes all repeat it, if it is a constant that is not empty.
std::optional<Tensor> constant_matrix(Tensor x) {
  while (x.rank() > 2 && (x.shape[0] == 1 || x.strides[0] == 0)) x = index_axis(x, 0);
  if (x.rank() != 2 || !x.is_constant() || x.size() == 0 || x.buffer->size == 0 || !is_floating(x.type())) {
    return std::nullopt;
  }
  return x;
}

}  // namespace

Tensor without_repeated_rows(const Tensor& x) {
  Tensor once = without_repeats(x);
  once.shape.back() = x.shape.back();
  return once;
}

Tensor contract(const Tensor& x, std::size_t axes, const Tensor& w) {
  if (x.type() != w.type()) fail("cannot multiply ", x.type(), " by ", w.type());
  const Dims rows = part(x.shape, 0, x.rank() - axes);
  const Dims window = part(x.shape, x.rank() - axes);
  x.graph().require(equal(product(window), w.shape[0]), "cannot multiply [{}] by [{}]", {x.shape, w.shape});
  const bool packs = constant_matrix(w).has_value();
  if (packs && axes > 1 && std::ranges::all_of(window, &Dim::known) && product(part(window, 0, axes - 1)) != 1) {
    return dense(x, axes, w);
  }
  const Tensor flat = reshape(x, concatenated(rows, {w.shape[0]}));
  if (!packs) return matmul(flat, w);
  if (std::optional<Tensor> sum = product_by_pieces(flat, w)) return std::move(*sum);
  const Tensor once = without_repeated_rows(flat);
  const std::optional<Tensor> sparse = sparse_product(once, w);
  return broadcast_to(sparse ? *sparse : dense(once, 1, w), concatenated(rows, {w.shape[1]}));
}

Tensor contract_depthwise(const Tensor& x, std::size_t axes, const Tensor& w) { return dense(x, axes + 1, w, true); }

Tensor matmul(const Tensor& a, const Tensor& b) {
  Graph& graph = a.graph();
  if (a.type() != b.type()) fail("cannot multiply ", a.type(), " by ", b.type());
  const auto require = [&](const Dim& holds) {
    graph.require(holds, "cannot multiply [{}] by [{}]", {a.shape, b.shape});
  };
  require(a.rank() > 0 && b.rank() > 0 ? 1 : 0);
  if (b.rank() == 1) return index_axis(matmul(a, insert_axis(b, 1)), a.rank() - 1);
  if (a.rank() == 1) return index_axis(matmul(insert_axis(a, 0), b), b.rank() - 2);

  const Dim& depth = a.shape.back();
  require(equal(depth, b.shape[b.rank() - 2]));
  const Dims batch = broadcast_shape(graph, part(a.shape, 0, a.rank() - 2), part(b.shape, 0, b.rank() - 2));
  const Tensor left = broadcast_to(a, concatenated(batch, part(a.shape, a.rank() - 2)));
  Tensor right = broadcast_to(b, concatenated(batch, part(b.shape, b.rank() - 2)));
  if (const std::optional<Tensor> w = constant_matrix(right)) return contract(left, 1, *w);
  if (const std::optional<Tensor> w = constant_matrix(left)) {
    return swap_last_two(contract(swap_last_two(right), 1, swap_last_two(*w)));
  }
  right.shape[batch.size()] = depth;
  if (is_floating(a.type())) return batched_product(left, right);
  const std::size_t axis = batch.size() + 1;
  return index_axis(reduce(insert_axis(left, axis + 1) * insert_axis(right, axis - 1), {axis}, Reduction::sum), axis);
}

}  // namespace inloop::native
