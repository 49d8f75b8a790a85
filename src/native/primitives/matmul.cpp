// Choosing how a product is computed, and sparing it the work that repeats.
#include <algorithm>

#include "core/element.hpp"
#include "native/primitives/primitives.hpp"
#include "native/primitives/products.hpp"

namespace inloop::native {
namespace {

Tensor without_repeated_rows(const Tensor& x) {
  Tensor once = without_repeats(x);
  once.shape.back() = x.shape.back();
  return once;
}

/// The concatenation along x's last axis that x is a transposition of, with the permutation.
std::pair<Origin*, Axes> joined_columns(const Tensor& x) {
  Origin* origin = x.buffer->origin.get();
  if (!origin || origin->kind != Origin::Kind::concat || origin->result.rank() != x.rank() || x.graph().guard != 1) {
    return {};
  }
  Axes permutation = first_axes(x.rank());
  std::erase(permutation, origin->axis);
  permutation.push_back(origin->axis);
  if (transpose(origin->result, permutation) != x) return {};
  return {origin, permutation};
}

/// The origin of a piece that gathers rows of a matrix from which another piece gathers too, as the edges of a graph
/// gather its nodes. There are then more rows after the gather than before.
const Origin* shared_gather(const Tensor& piece, const Tensors& pieces) {
  const Origin* origin = origin_of(piece, Origin::Kind::gather);
  if (!origin || origin->axis + 1 == origin->args[0].rank() || origin->args[0].is_constant()) return nullptr;
  const auto same_source = [&](const Tensor& other) {
    const Origin* its = origin_of(other, Origin::Kind::gather);
    return its && its->args[0] == origin->args[0];
  };
  return std::ranges::count_if(pieces, same_source) > 1 ? origin : nullptr;
}

/// [a, b] w is a w1 + b w2. That pays where a repeats or is gathered, since its part is computed before that.
/// It only changes the order of a sum, which ONNX leaves open: every term is the same product.
std::optional<Tensor> product_by_pieces(const Tensor& x, const Tensor& w) {
  const auto [origin, permutation] = joined_columns(x);
  if (!origin) return std::nullopt;
  Tensors pieces;
  for (const Tensor& piece : origin->args) pieces.push_back(transpose(piece, permutation));
  if (!std::ranges::all_of(pieces, [](const Tensor& piece) { return piece.shape.back().known(); })) return std::nullopt;
  Tensors parts;
  Tensors others;
  Tensors other_rows;
  Dim start = 0;
  for (const Tensor& piece : pieces) {
    const Tensor rows = slice(w, 0, start, piece.shape.back());
    start = start + piece.shape.back();
    constexpr std::int64_t worthwhile = 4;
    const Origin* gathered = shared_gather(piece, pieces);
    if (piece.shape.back().factor < worthwhile || piece.is_constant() ||
        (!gathered && without_repeated_rows(piece) == piece)) {
      others.push_back(piece);
      other_rows.push_back(rows);
    } else if (gathered) {
      parts.push_back(gather(contract(gathered->args[0], 1, rows), gathered->args[1], gathered->axis));
    } else {
      parts.push_back(contract(without_repeated_rows(piece), 1, rows));
    }
  }
  if (parts.empty()) return std::nullopt;
  Tensor sum = parts[0];
  for (std::size_t i = 1; i < parts.size(); ++i) sum = sum + parts[i];
  if (others.empty()) return broadcast_to(sum, concatenated(part(x.shape, 0, x.rank() - 1), {w.shape[1]}));
  if (!origin->remainder) origin->remainder = concat(others, x.rank() - 1);
  const Tensor rows = concat(other_rows, 0);
  return (rows.is_constant() && rows.size() != 0 ? dense(origin->remainder, 1, rows)
                                                 : matmul(origin->remainder, rows)) +
         sum;
}

/// The one matrix of an operand whose batch axes all repeat it, if it is a constant that is not empty.
std::optional<Tensor> constant_matrix(Tensor x) {
  while (x.rank() > 2 && (x.shape[0] == 1 || x.strides[0] == 0)) x = index_axis(x, 0);
  if (x.rank() != 2 || !x.is_constant() || x.size() == 0 || x.buffer->size == 0 || !is_floating(x.type())) {
    return std::nullopt;
  }
  return x;
}

}  // namespace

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
