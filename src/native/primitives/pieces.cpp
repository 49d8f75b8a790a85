// Applying a layer before rows are repeated, gathered or selected, and not after.
//
// [a, b] w is a w1 + b w2, and a piece that repeats the rows of a smaller matrix needs only that one's product. This
// changes the order of a sum, which ONNX leaves open: every term is the same product.
#include <algorithm>

#include "native/primitives/packed_matrix.hpp"
#include "native/primitives/primitives.hpp"
#include "native/primitives/products.hpp"
#include "native/primitives/provenance.hpp"

namespace inloop::native {
namespace {

/// The step that made a tensor, whose result it is once that has been transposed and its leading axes reshaped.
struct Made {
  Tensor seen(const Tensor& operand) const { return transpose(operand, permutation); }
  std::size_t column_axis() const { return permutation.back(); }

  Origin* origin = nullptr;
  Axes permutation;
};

bool walks_alike(const Tensor& a, const Tensor& b) {
  for (std::size_t axis = 0; axis < a.rank(); ++axis) {
    if (a.shape[axis] != 1 && a.strides[axis] != b.strides[axis]) return false;
  }
  return a.offset == b.offset;
}

/// Looks through copies.
Made made_by(const Tensor& x) {
  Origin* const origin = x.buffer->origin.get();
  if (!origin || origin->result.size() != x.size()) return {};
  for (std::size_t axis = 0; axis < origin->result.rank(); ++axis) {
    if (origin->result.shape[axis] != x.shape.back()) continue;
    Made made = {origin, first_axes(origin->result.rank())};
    std::erase(made.permutation, axis);
    made.permutation.push_back(axis);
    const std::optional<Tensor> view = view_as(made.seen(origin->result), x.shape);
    if (!view || !walks_alike(*view, x)) continue;
    return origin->kind == Origin::Kind::copy ? made_by(made.seen(origin->args[0])) : made;
  }
  return {};
}

bool is(const Made& made, Origin::Kind kind) { return made.origin && made.origin->kind == kind; }

Dims rows_of(const Tensor& x) { return part(x.shape, 0, x.rank() - 1); }

/// Some columns of the input, and their rows of the weights.
struct Piece {
  Tensor values;
  Tensor weights;
};

/// A piece that gathers whole rows of a tensor.
struct Gathered {
  Tensor source;  ///< With the columns last.
  Tensor indices;
  std::size_t axis;
};

std::optional<Gathered> as_gathered(const Tensor& x) {
  const Made made = made_by(x);
  if (!is(made, Origin::Kind::gather) || made.origin->args[0].is_constant()) return std::nullopt;
  const Tensor& data = made.origin->args[0];
  const Tensor& indices = made.origin->args[1];
  const std::size_t axis = made.origin->axis;
  const std::size_t column = made.column_axis();
  if (column < axis) return Gathered{move_axis(data, column, data.rank() - 1), indices, axis - 1};
  if (column < axis + indices.rank()) return std::nullopt;
  return Gathered{move_axis(data, column + 1 - indices.rank(), data.rank() - 1), indices, axis};
}

class Splitter {
 public:
  Splitter(std::vector<Piece> pieces, Origin* joined) : pieces_(std::move(pieces)), joined_(joined) {}

  std::optional<Tensor> multiply() {
    rows_ = rows_of(pieces_[0].values);
    for (const Piece& piece : pieces_) {
      const bool is_apart =
          piece.values.shape.back().factor >= fewest_columns_of_a_piece && !piece.values.is_constant() &&
          (take_repeated(piece) || take_gathered(piece) || take_selected(piece) || take_difference(piece));
      if (!is_apart) others_.push_back(piece);
    }
    if (others_.size() == pieces_.size()) return std::nullopt;
    Tensor sum;
    const auto add = [&](const Tensor& term) { sum = sum ? sum + term : term; };
    for (const Piece& piece : repeated_) add(contract(piece.values, 1, piece.weights));
    if (!selected_.empty()) add(multiply_selected());
    for (const Piece& piece : gathered_) {
      const Gathered how = as_gathered(piece.values).value();
      const Tensor table = contract(how.source, 1, piece.weights);
      if (sum && table.rank() == 2 && table.type() == ElementType::float32) {
        sum = gathered_sum(table, reshape(how.indices, rows_), sum);
      } else {
        add(reshape(gather(table, how.indices, how.axis), concatenated(rows_, {table.shape.back()})));
      }
    }
    return others_.empty() ? broadcast_to(sum, concatenated(rows_, {sum.shape.back()})) : multiply_others() + sum;
  }

 private:
  static bool repeats(const Tensor& x) { return without_repeated_rows(x) != x; }

  bool take_repeated(const Piece& piece) {
    // Without a concatenation, contract() sees to that.
    if (!repeats(piece.values) || !joined_) return false;
    repeated_.push_back({without_repeated_rows(piece.values), piece.weights});
    return true;
  }

  /// Whether there are more rows after the gather than before. There are if another piece gathers the same rows, as
  /// the two ends of a graph's edges do.
  bool spreads_rows(const Tensor& x) const {
    const std::optional<Gathered> how = as_gathered(x);
    const auto has_same_source = [&](const Piece& other) {
      const std::optional<Gathered> its = as_gathered(other.values);
      return its && its->source == how->source;
    };
    return how && (less(how->source.size() * 2, x.size()) == 1 || is_multiple(x.size(), how->source.size()) ||
                   std::ranges::count_if(pieces_, has_same_source) > 1);
  }
  static bool is_multiple(const Dim& larger, const Dim& smaller) {
    const std::optional<Dim> times = smaller == 0 ? std::nullopt : exact_quotient(larger, smaller);
    return times && times->hint() > 2;
  }

  bool take_gathered(const Piece& piece) {
    if (!spreads_rows(piece.values)) return false;
    gathered_.push_back(piece);
    return true;
  }

  bool take_selected(const Piece& piece) {
    const Made made = made_by(piece.values);
    if (!is(made, Origin::Kind::selection) || made.column_axis() + 1 != made.permutation.size()) return false;
    if (!selected_.empty() && rows_of(made_by(selected_[0].values).origin->result) != rows_of(made.origin->result)) {
      return false;
    }
    selected_.push_back(piece);
    return true;
  }

  /// (a - b) w is a w - b w, as for a neighbour's features less a particle's own. What cancels then has been rounded
  /// before, which costs nothing only if a trained layer had rounded it anyway.
  bool take_difference(const Piece& piece) {
    const Made made = made_by(piece.values);
    if (!is(made, Origin::Kind::elementwise) || made.origin->op != Op::sub) return false;
    Piece sides[2];
    for (std::size_t i = 0; i < 2; ++i) {
      const std::optional<Tensor> side =
          view_as(made.seen(broadcast_to(made.origin->args[i], made.origin->result.shape)), piece.values.shape);
      if (!side || (!repeats(*side) && !spreads_rows(*side))) return false;
      sides[i].values = *side;
    }
    const auto is_learned = [](const Piece& side) { return provenance_of(side.values) == Provenance::learned; };
    if (!std::ranges::all_of(sides, is_learned) || !looks_trained(piece.weights)) return false;
    sides[0].weights = piece.weights;
    sides[1].weights = apply(Op::neg, piece.weights);
    for (Piece& side : sides) {
      std::vector<Piece>& kind = repeats(side.values) ? repeated_ : gathered_;
      side.values = without_repeated_rows(side.values);
      const auto same = std::ranges::find_if(kind, [&](const Piece& other) {
        return other.values.buffer == side.values.buffer && other.values.shape == side.values.shape &&
               walks_alike(other.values, side.values);
      });
      if (same == kind.end()) {
        kind.push_back(side);
      } else {
        same->weights = same->weights + side.weights;
      }
    }
    return true;
  }

  /// One selection takes the rows of all the pieces' products, and adds them.
  Tensor multiply_selected() const {
    Tensors tables;
    Tensors matrices;
    for (const Piece& piece : selected_) {
      const Origin& origin = *made_by(piece.values).origin;
      tables.push_back(contract(origin.args[0], 1, piece.weights));
      matrices.push_back(origin.args[1]);
    }
    const Tensor table = concat(tables, tables[0].rank() - 2);
    const Tensor sums = swap_last_two(contract(swap_last_two(table), 1, concat(matrices, 0)));
    return reshape(sums, concatenated(rows_, {sums.shape.back()}));
  }

  Tensor multiply_others() const {
    Tensors values;
    Tensors weights;
    for (const Piece& piece : others_) {
      values.push_back(piece.values);
      weights.push_back(piece.weights);
    }
    const Tensor rows = concat(weights, 0);
    // Another layer on the same input may have joined the same pieces.
    if (joined_->kept != values) joined_->remainder = concat(values, rows_.size());
    joined_->kept = values;
    return rows.is_constant() && rows.size() != 0 ? dense(joined_->remainder, 1, rows)
                                                  : matmul(joined_->remainder, rows);
  }

  std::vector<Piece> pieces_;
  Origin* joined_;
  Dims rows_;
  std::vector<Piece> repeated_;
  std::vector<Piece> gathered_;
  std::vector<Piece> selected_;
  std::vector<Piece> others_;
};

}  // namespace

std::optional<Tensor> product_by_pieces(const Tensor& x, const Tensor& matrix) {
  if (x.graph().guard != 1) return std::nullopt;
  const Made made = made_by(x);
  if (!made.origin) return std::nullopt;
  if (!is(made, Origin::Kind::concat)) return Splitter({{x, matrix}}, nullptr).multiply();
  if (made.column_axis() != made.origin->axis) return std::nullopt;
  std::vector<Piece> pieces;
  Dim start = 0;
  for (const Tensor& operand : made.origin->args) {
    const Tensor values = made.seen(operand);
    if (!values.shape.back().known()) return std::nullopt;
    pieces.push_back({values, slice(matrix, 0, start, values.shape.back())});
    start = start + values.shape.back();
  }
  const std::optional<Tensor> result = Splitter(std::move(pieces), made.origin).multiply();
  return result ? std::optional(reshape(*result, concatenated(rows_of(x), {matrix.shape[1]}))) : std::nullopt;
}

}  // namespace inloop::native
