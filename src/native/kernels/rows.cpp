// Matrix products taken one row at a time, for one event's own vector.
#include <algorithm>
#include <array>
#include <bit>

#include "native/kernels/kernels.hpp"
#include "native/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "native/kernels/rows.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep

#include "native/kernels/product-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace inloop::native::HWY_NAMESPACE {
namespace {

template <class T, int Width>
HWY_INLINE void accumulate(hn::Vec<hn::ScalableTag<T>> (&sums)[Width], T x, const T* weights) {
  const hn::ScalableTag<T> tag;
  const auto value = hn::Set(tag, x);
  INLOOP_UNROLL
  for (int j = 0; j < Width; ++j) sums[j] = hn::MulAdd(value, hn::LoadU(tag, weights + j * lanes_of<T>), sums[j]);
}

/// One panel of one row. `step` is the distance between the panel's rows.
template <class T, int Splits, int Width>
HWY_INLINE void panel(const Product& p, std::int64_t row, std::int64_t column, const T* w, std::int64_t step) {
  using V = hn::Vec<hn::ScalableTag<T>>;
  V partial[Splits][Width];
  clear<T>(partial);
  const T* a = static_cast<const T*>(p.a) + row * p.a_step;
  for (const T* const end = a + (p.depth & -Splits); a != end; a += Splits, w += Splits * step) {
    INLOOP_UNROLL
    for (int i = 0; i < Splits; ++i) accumulate(partial[i], a[i], w + i * step);
  }
  const std::int64_t rest = p.depth & (Splits - 1);
  INLOOP_UNROLL
  for (int i = 0; i < Splits - 1; ++i) {
    if (i >= rest) break;
    accumulate(partial[i], a[i], w + i * step);
  }
  V sums[1][Width];
  INLOOP_UNROLL
  for (int j = 0; j < Width; ++j) {
    V parts[Splits];
    INLOOP_UNROLL
    for (int i = 0; i < Splits; ++i) parts[i] = partial[i][j];
    sums[0][j] = fold_halves(parts, Plus());
  }
  finish(p, Destination<T>::at(p, row, column), sums);
}

/// A whole layer that is one panel wide, for one row: the path of a small network.
template <class T, int Splits, int Width>
void one_panel(const void* argument) {
  const Product& p = *static_cast<const Product*>(argument);
  panel<T, Splits, Width>(p, 0, 0, static_cast<const T*>(p.weights), Width * lanes_of<T>);
  activate<T>(p, 0, 1);
}

template <class T, int Splits, int Width>
void panel_of_rows(const Product& p, std::int64_t column, const T* weights) {
  for (std::int64_t row = 0; row < p.rows; ++row) panel<T, Splits, Width>(p, row, column, weights, p.weight_step);
}

template <class T, int Width>
void sparse_panel(const Product& p, std::int64_t row, std::int64_t column, const T* weights,
                  const std::uint64_t* nonzero) {
  hn::Vec<hn::ScalableTag<T>> sums[1][Width];
  clear<T>(sums);
  const T* a = static_cast<const T*>(p.a) + row * p.a_step;
  const std::int64_t step = p.weight_step;
  for (std::int64_t first = 0; first < p.depth; first += 64, a += 64, weights += 64 * step) {
    for (std::uint64_t bits = *nonzero++; bits != 0; bits &= bits - 1) {
      const int k = std::countr_zero(bits);
      accumulate(sums[0], a[k], weights + k * step);
    }
  }
  finish(p, Destination<T>::at(p, row, column), sums);
}

template <class T, int Splits, class = std::make_integer_sequence<int, max_row_vectors(Splits)>>
struct ByWidth;

template <class T, int Splits, int... Widths>
struct ByWidth<T, Splits, std::integer_sequence<int, Widths...>> {
  static constexpr std::array whole = {one_panel<T, Splits, Widths + 1>...};
  static constexpr std::array rows = {panel_of_rows<T, Splits, Widths + 1>...};
  [[maybe_unused]] static constexpr std::array sparse = {sparse_panel<T, Widths + 1>...};
};

/// The position in a ByWidth table of the kernel for the panel that starts at a column.
template <class T>
HWY_INLINE std::int64_t width_index(const Product& p, std::int64_t column) {
  return std::min(p.panel_vectors - 1, (p.columns - column - 1) / lanes_of<T>);
}

template <class T, int Splits>
void panels(const void* argument) {
  const Product& p = *static_cast<const Product*>(argument);
  const std::int64_t width = p.panel_vectors * lanes_of<T>;
  const std::int64_t last = p.backwards ? (p.columns - 1) / width : 0;
  for (std::int64_t i = 0; i * width < p.columns; ++i) {
    const std::int64_t which = p.backwards ? last - i : i;
    ByWidth<T, Splits>::rows[width_index<T>(p, which * width)](p, which * width,
                                                               static_cast<const T*>(p.weights) + which * p.panel_step);
  }
  activate<T>(p, 0, p.rows);
}

template <class T, int Splits = 1>
ProductKernel by_row(std::int64_t splits, std::int64_t panel_vectors, bool one_panel_and_row) {
  if constexpr (Splits < 8) {
    if (splits != Splits) return by_row<T, 2 * Splits>(splits, panel_vectors, one_panel_and_row);
  }
  return one_panel_and_row ? ByWidth<T, Splits>::whole[panel_vectors - 1] : panels<T, Splits>;
}

template <class T>
void sparse_rows(const void* argument) {
  const Product& p = *static_cast<const Product*>(argument);
  const hn::ScalableTag<T> tag;
  std::uint64_t nonzero[max_sparse_depth / 64];
  for (std::int64_t row = 0; row < p.rows; ++row) {
    const T* const a = static_cast<const T*>(p.a) + row * p.a_step;
    for (std::int64_t first = 0; first < p.depth; first += 64) {
      const std::int64_t count = std::min<std::int64_t>(64, p.depth - first);
      std::uint64_t zero = 0;
      for (std::int64_t k = 0; k < count; k += lanes_of<T>) {
        std::uint8_t bits[8] = {};
        hn::StoreMaskBits(tag, hn::Eq(hn::LoadU(tag, a + first + k), hn::Zero(tag)), bits);
        zero |= std::bit_cast<std::uint64_t>(bits) << k;
      }
      nonzero[first / 64] = ~zero & (~std::uint64_t{0} >> (64 - count));
    }
    const T* weights = static_cast<const T*>(p.weights);
    for (std::int64_t column = 0; column < p.columns; column += p.weight_step, weights += p.panel_step) {
      ByWidth<T, 1>::sparse[width_index<T>(p, column)](p, row, column, weights, nonzero);
    }
  }
  activate<T>(p, 0, p.rows);
}

template <class V>
HWY_INLINE V rectified(const Product& p, V value) {
  if (p.rectifier == Rectifier::none) return value;
  if (p.rectifier == Rectifier::relu) return relu(value);
  const V parameter = splat(value, p.parameter);
  return p.rectifier == Rectifier::leaky ? prelu(value, parameter) : at_most(relu(value), parameter);
}

template <int Columns, bool InTaps>
void few_dots(const Product& given) {
  const Product p = given;
  const Four tag;
  for (std::int64_t row = 0; row < p.rows; ++row) {
    const float* const a = static_cast<const float*>(p.a) + row * p.a_step;
    const auto step = [&](auto sum, std::int64_t k, int column) HWY_ATTR {
      return hn::MulAdd(Eight<float>::load(a + (InTaps ? p.taps[k / 8] + k % 8 : k)),
                        Eight<float>::load(static_cast<const float*>(p.weights) + column * p.weight_step + k), sum);
    };
    Eight<float>::V sums[Columns];
    Eight<float>::gather(sums, p.depth * p.tap_count, 0, step, Plus());
    auto value = fold_four(sums, Plus());
    if (p.bias) value = hn::Add(value, hn::LoadU(tag, static_cast<const float*>(p.bias)));
    if (p.addend) value = hn::Add(value, hn::LoadU(tag, static_cast<const float*>(p.addend) + row * p.addend_step));
    hn::StoreU(rectified(p, value), tag, static_cast<float*>(p.out) + row * p.out_step);
  }
  activate<float>(p, 0, p.rows);
}

/// A product with one column, four rows at a time, since each sum waits for its own last term. The results must be
/// neighbours, with no addend.
HWY_NOINLINE void dots_of_four_rows(const Product& given) {
  const Product p = given;
  const Four tag;
  const float* const weights = static_cast<const float*>(p.weights);
  for (std::int64_t next = 0; next < p.rows; next += 4) {
    const std::int64_t row = std::min(next, p.rows - 4);
    const float* const a = static_cast<const float*>(p.a) + row * p.a_step;
    const auto step = [&](auto sum, std::int64_t k, int i) HWY_ATTR {
      return hn::MulAdd(Eight<float>::load(a + i * p.a_step + k), Eight<float>::load(weights + k), sum);
    };
    Eight<float>::V sums[4];
    Eight<float>::gather(sums, p.depth, 0, step, Plus());
    auto value = fold_four(sums, Plus());
    if (p.bias) value = hn::Add(value, hn::Set(tag, *static_cast<const float*>(p.bias)));
    hn::StoreU(rectified(p, value), tag, static_cast<float*>(p.out) + row);
  }
  activate<float>(p, 0, p.rows);
}

template <class T>
void dots(const void* argument) {
  const Product& p = *static_cast<const Product*>(argument);
  static constexpr std::array by_columns = {few_dots<2, false>, few_dots<3, false>, few_dots<4, false>};
  static constexpr std::array in_taps = {few_dots<1, true>, few_dots<2, true>, few_dots<3, true>, few_dots<4, true>};
  if (p.tap_count > 1) return in_taps[p.columns - 1](p);
  if (std::is_same_v<T, float> && p.columns > 1) return by_columns[p.columns - 2](p);
  if (std::is_same_v<T, float> && p.rows >= 4 && p.out_step == 1 && !p.addend) return dots_of_four_rows(p);
  const hn::ScalableTag<T> tag;
  for (std::int64_t row = 0; row < p.rows; ++row) {
    const T* const a = static_cast<const T*>(p.a) + row * p.a_step;
    for (std::int64_t column = 0; column < p.columns; ++column) {
      const T* const w = static_cast<const T*>(p.weights) + column * p.weight_step;
      const auto step = [&](auto sum, std::int64_t k)
                            HWY_ATTR { return hn::MulAdd(Eight<T>::load(a + k), Eight<T>::load(w + k), sum); };
      T sum = Eight<T>::reduce(p.depth, 0, step, Plus());
      if (p.bias) sum += static_cast<const T*>(p.bias)[column];
      if (p.addend) sum += static_cast<const T*>(p.addend)[row * p.addend_step + column];

      // A whole vector, which the next step's load can take straight from the store.
      hn::StoreU(rectified(p, hn::Set(tag, sum)), tag, static_cast<T*>(p.out) + row * p.out_step + column);
    }
  }
  activate<T>(p, 0, p.rows);
}

template <class T>
void fill_type(TypedKernels& kernels) {
  kernels.by_row = by_row<T>;
  kernels.sparse_rows = sparse_rows<T>;
  kernels.dots = dots<T>;
}

void fill(Kernels& kernels) {
  fill_type<float>(kernels.float32);
  fill_type<double>(kernels.float64);
}

}  // namespace
}  // namespace inloop::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void inloop::native::add_row_kernels(Kernels& kernels, InstructionSet set) { INLOOP_FOR_SET(set, fill)(kernels); }
#endif
