// Constant weights, laid out for the kernels that read them.
#include "native/primitives/packed_matrix.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace inloop::native {
namespace {

std::int64_t ceiling(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

/// The least width that holds `vectors` in as few panels as a width of `most` does.
std::int64_t balanced_width(std::int64_t vectors, std::int64_t most) {
  return ceiling(vectors, ceiling(vectors, most));
}

/// Writes panels of `width` columns, `panel_step` elements apart. Returns whether every weight is finite.
template <class T>
bool write_panels(const Tensor& matrix, const Scale& scale, std::int64_t width, std::int64_t panel_step, T* to) {
  const std::int64_t depth = matrix.shape[0].factor;
  const std::int64_t columns = matrix.shape[1].factor;
  const std::int64_t row_step = matrix.strides[0].factor;
  const std::int64_t column_step = matrix.strides[1].factor;
  const T* const from = reinterpret_cast<const T*>(matrix.buffer->constant.data()) + matrix.offset.factor;
  unsigned infinite = 0;
  for (std::int64_t first = 0; first < columns; first += width, to += panel_step) {
    const std::int64_t count = std::min(width, columns - first);
    for (std::int64_t k = 0; k < depth; ++k) {
      const T* const source = from + k * row_step + first * column_step;
      T* const row = to + k * width;
      if (column_step == 1) {
        std::copy_n(source, count, row);
      } else {
        for (std::int64_t j = 0; j < count; ++j) row[j] = source[j * column_step];
      }
      if (!scale.rows.empty() || !scale.columns.empty()) {
        const double factor = scale.rows.empty() ? 1 : scale.rows[k];
        for (std::int64_t j = 0; j < count; ++j) {
          row[j] = static_cast<T>(row[j] * factor * (scale.columns.empty() ? 1 : scale.columns[first + j]));
        }
      }
      for (std::int64_t j = 0; j < count; ++j) infinite |= std::isfinite(row[j]) ? 0 : 1;
    }
  }
  return infinite == 0;
}

template <class T>
bool has_long_weights(const Tensor& matrix) {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  const T* const weights = reinterpret_cast<const T*>(matrix.buffer->constant.data()) + matrix.offset.factor;
  std::vector<std::int64_t> lead(matrix.shape[1].factor);
  for (std::int64_t k = 0; k < matrix.shape[0].factor; ++k) {
    for (std::int64_t j = 0; j < std::ssize(lead); ++j) {
      const T weight = weights[k * matrix.strides[0].factor + j * matrix.strides[1].factor];
      if (weight != 0) lead[j] += (std::bit_cast<Bits>(weight) & 0xffU) != 0 ? 1 : -1;
    }
  }
  return std::ranges::min(lead) >= 0 && std::ranges::max(lead) > 0;
}

}  // namespace

bool looks_trained(const Tensor& matrix) {
  return matrix.type() == ElementType::float32 ? has_long_weights<float>(matrix) : has_long_weights<double>(matrix);
}

bool suits_integers(const Tensor& matrix, Usage usage) {
  // Below these, rounding the inputs takes about as long as the shorter product saves.
  constexpr std::int64_t least_depth = 48;
  constexpr std::int64_t fewest_columns = 16;
  // After a ReLU, float32 skips the zeros, and is as quick until its weights outgrow the cache.
  const std::int64_t fewest_weights = usage.many_zeros ? 100'000 : 4096;
  const std::int64_t depth = matrix.shape[0].factor;
  const std::int64_t columns = matrix.shape[1].factor;
  return matrix.type() == ElementType::float32 && depth >= least_depth && depth <= max_integer_depth &&
         columns >= fewest_columns && depth * columns >= fewest_weights && looks_trained(matrix);
}

bool skips_zeros_in_tables(const Tensor& matrix, Method method, Usage usage) {
  // In a smaller layer, listing the inputs costs what it saves. A larger one would be held once more for little.
  constexpr std::int64_t least_depth = 48;
  constexpr std::int64_t fewest_columns = 48;
  constexpr std::int64_t most_weights = 1 << 20;
  const std::int64_t depth = matrix.shape[0].factor;
  const std::int64_t columns = matrix.shape[1].factor;
  return usage.many_zeros && method == Method() && matrix.type() == ElementType::float32 && depth >= least_depth &&
         depth <= max_sparse_depth && columns >= fewest_columns && depth * columns <= most_weights;
}

Storage scaled_weights(const Tensor& matrix, const Scale& scale) {
  const std::int64_t columns = matrix.shape[1].factor;
  Storage weights(matrix.size().factor * matrix.buffer->element_bytes);
  if (matrix.type() == ElementType::float32) {
    write_panels(matrix, scale, columns, 0, reinterpret_cast<float*>(weights.data()));
  } else {
    write_panels(matrix, scale, columns, 0, reinterpret_cast<double*>(weights.data()));
  }
  return weights;
}

Method Method::of(ElementType type, std::int64_t depth, std::int64_t columns, bool one_row, std::int64_t channels) {
  if (channels != depth && (channels % 8 != 0 || type != ElementType::float32)) return {};
  // So few columns would leave most lanes empty, so the lanes run along the inputs, if there are enough of those.
  constexpr std::int64_t few_columns = 4;
  constexpr std::int64_t long_row = 16;
  if (columns == 1 || (columns <= few_columns && depth >= long_row)) return {Kind::dots};
  if (!one_row) return {};
  // Eight sums of 256 bits hide the latency of a multiply-add on every CPU, whatever its own vectors are.
  const std::int64_t vectors = ceiling(columns * static_cast<std::int64_t>(element_size(type)), 32);
  const std::int64_t splits = std::max<std::int64_t>(1, std::min(8 / vectors, depth / 3));
  return {Kind::columns, static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(splits)))};
}

std::string to_string(const Method& method) {
  if (method.kind == Method::Kind::integers) return " in int16";
  if (method.kind != Method::Kind::columns) return method.kind == Method::Kind::dots ? " by dots" : " depthwise";
  return method.splits == 1 ? "" : text(" in ", method.splits, " sums");
}

std::shared_ptr<const PackedMatrix> PackedMatrix::of(const Tensor& matrix, const Scale& scale, Method method,
                                                     Usage usage) {
  auto& latest = matrix.buffer->packed;
  const auto found = std::ranges::find_if(latest, [&](const auto& other) {
    return other->matrix_ == matrix && other->method_ == method && other->usage_ == usage && other->scale_ == scale;
  });
  if (found != latest.end()) return *found;
  constexpr std::size_t most = 64;  // Keeps the search from making loading quadratic.
  if (latest.size() == most) latest.erase(latest.begin());
  return latest.emplace_back(std::make_shared<PackedMatrix>(matrix, scale, method, usage));
}

PackedMatrix::PackedMatrix(const Tensor& matrix, const Scale& scale, Method method, Usage usage)
    : matrix_(matrix), scale_(scale), method_(method), usage_(usage) {
  const std::int64_t depth = matrix.shape[0].factor;
  const std::int64_t columns = matrix.shape[1].factor;
  const TypedKernels& kernels = matrix.graph().kernels.of(matrix.type()).for_rows(columns);
  const std::int64_t vectors = ceiling(columns, kernels.lanes);
  tiles_ = kernels.tiles;
  const auto write = [&](Layout& layout, std::int64_t width, std::int64_t panel_step) {
    const std::int64_t bytes = ceiling(columns, width) * panel_step * matrix.buffer->element_bytes;
    matrix.graph().count_packed(bytes);
    layout.storage.reserve(bytes);
    std::byte* const to = layout.storage.data();
    is_finite_ = matrix.type() == ElementType::float32
                     ? write_panels(matrix, scale, width, panel_step, reinterpret_cast<float*>(to))
                     : write_panels(matrix, scale, width, panel_step, reinterpret_cast<double*>(to));
  };
  const auto lay_out = [&](Layout& layout, const TypedKernels& table, std::int64_t panel_vectors) {
    layout.panel_vectors = panel_vectors;
    layout.weight_step = panel_vectors * table.lanes;
    layout.panel_step = depth * layout.weight_step;
    write(layout, layout.weight_step, layout.panel_step);
  };
  const auto lay_out_by_row = [&](Layout& layout, const TypedKernels& table) {
    const std::int64_t all = ceiling(columns, table.lanes);
    const std::int64_t width = balanced_width(all, max_row_vectors(method.splits));
    // Panels of whole cache lines, where that is a choice.
    lay_out(layout, table, width < all && method.splits == 1 ? width + width % 2 : width);
    return table.by_row(method.splits, layout.panel_vectors, false);
  };

  const auto lay_out_for_zeros = [&] {
    if (!usage.many_rows || !is_finite_ || !skips_zeros_in_tables(matrix, method, usage)) return;
    lay_out(wide_, kernels, balanced_width(vectors, kernels.sparse_tile_vectors));
    sparse_tiles_ = kernels.sparse_tiles;
  };

  if (method.kind == Method::Kind::dots) {
    few_.weight_step = ceiling(depth, 8) * 8;
    write(few_, 1, few_.weight_step);
    one_row_ = two_rows_ = many_rows_ = kernels.dots;
    return;
  }
  if (method.kind == Method::Kind::depthwise) {
    lay_out(few_, kernels, vectors);
    one_row_ = two_rows_ = many_rows_ = kernels.depthwise;
    return;
  }
  one_row_ = two_rows_ = many_rows_ = kernels.tiles;
  const std::int64_t tile_vectors = balanced_width(vectors, kernels.tile_vectors);
  if ((!usage.one_row && method.splits == 1) || method.kind == Method::Kind::integers) {
    lay_out(many_, kernels, tile_vectors);
    lay_out_for_zeros();
    if (method.kind != Method::Kind::integers || !is_finite_) return;
    const Panels panels = {reinterpret_cast<const float*>(many_.storage.data()), depth, columns, many_.weight_step};
    integers_ = std::make_unique<IntegerMatrix>(panels, kernels, usage.one_row && usage.many_zeros);
    one_row_ = two_rows_ = many_rows_ = kernels.integer_tiles;
    return;
  }
  const TypedKernels& for_one = kernels.for_one_row(columns);
  ProductKernel by_row = lay_out_by_row(few_, for_one);
  one_row_ = for_one.by_row(method.splits, few_.panel_vectors, few_.weight_step >= columns);
  // Finding the zeros, and the branches that they make unpredictable, pay only in a layer of some size.
  constexpr std::int64_t least_sparse_depth = 32;
  constexpr std::int64_t fewest_sparse_weights = 4096;
  const bool skips_zeros = usage.many_zeros && is_finite_ && method.splits == 1 && depth <= max_sparse_depth &&
                           depth >= least_sparse_depth && depth * columns >= fewest_sparse_weights;
  if (skips_zeros) one_row_ = by_row = for_one.sparse_rows;
  const bool other_width = &for_one != &kernels;
  if (!usage.many_rows || (method.splits > 1 && !other_width)) {
    many_rows_ = by_row;
  } else if (method.splits > 1) {
    many_rows_ = lay_out_by_row(many_, kernels);
  } else if (vectors > tile_vectors || other_width) {
    lay_out(many_, kernels, tile_vectors);
  }
  lay_out_for_zeros();
  // A tile reads the weights once for both rows, and so do two rows that each skip half of them.
  two_rows_ = skips_zeros || method.splits > 1 ? by_row : many_rows_;
}

Dim PackedMatrix::scratch_bytes(const Dim& rows) const {
  if (!integers_) return 0;
  const std::int64_t depth = matrix_.shape[0].factor;
  return IntegerScratch::rows_offset(depth) + min(rows, IntegerScratch::most_rows) * (2 * IntegerScratch::pitch(depth));
}

ProductKernel PackedMatrix::bind(Product& product) const {
  const ProductKernel kernel = product.rows == 1 ? one_row_ : product.rows == 2 ? two_rows_ : many_rows_;
  product.integers = integers_ ? &integers_->weights() : nullptr;
  const Layout& layout = kernel == many_rows_ && many_.storage.data() ? many_ : few_;
  product.weights = layout.storage.data();
  product.panel_vectors = layout.panel_vectors;
  product.weight_step = layout.weight_step;
  product.panel_step = layout.panel_step;
  product.wide = {reinterpret_cast<const float*>(wide_.storage.data()), wide_.panel_vectors};
  return sparse_tiles_ && kernel == tiles_ && product.tap_count == 1 ? sparse_tiles_ : kernel;
}

}  // namespace inloop::native
