// Small layers for a table, whose rows lie across the lanes. Each sum keeps the order that it has for one row.
#include <algorithm>
#include <array>
#include <bit>

#include "native/kernels/kernels.hpp"
#include "native/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "native/kernels/lanes.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep

#include "native/kernels/product-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace inloop::native::HWY_NAMESPACE {
namespace {

/// The sums that fit the registers beside their operands.
constexpr int most_sums = lanes_of<float> == 16 ? 24 : 12;
/// Of a whole block.
constexpr int block_vectors = lanes_of<float> == 16 ? 4 : 2;
static_assert(block_vectors * lanes_of<float> * sizeof(float) <= LaneProduct::block_bytes);

/// The inputs and the results of a layer, which have `pitch` elements for each feature.
template <class T>
struct Planes {
  const T* in;
  T* out;
  std::int64_t pitch;
  /// Where zeros are skipped: the inputs that are not zero in every row.
  const std::int32_t* live;
  const std::int32_t* live_end;
};

/// In place of the number of partial sums: one, which skips zeros.
constexpr int skipping = 0;

template <class T, int Sums, int Columns, int Vectors>
HWY_INLINE void tile(const LaneLayer& layer, const Planes<T>& planes, std::int64_t column, std::int64_t row) {
  constexpr int Splits = std::max(Sums, 1);
  const hn::ScalableTag<T> tag;
  using V = hn::Vec<decltype(tag)>;
  constexpr std::int64_t lanes = lanes_of<T>;
  const std::int64_t pitch = planes.pitch;
  const std::int64_t step = layer.columns;
  const T* in = planes.in + row;
  const T* w = static_cast<const T*>(layer.weights) + column;
  V partial[Splits][Columns][Vectors];
  INLOOP_UNROLL
  for (int s = 0; s < Splits; ++s) clear<T>(partial[s]);
#define INLOOP_ADD_TERM(s)                                                                              \
  {                                                                                                     \
    V x[Vectors];                                                                                       \
    INLOOP_UNROLL for (int i = 0; i < Vectors; ++i) x[i] = in_register(hn::LoadU(tag, in + i * lanes)); \
    INLOOP_UNROLL for (int j = 0; j < Columns; ++j) {                                                   \
      const V weight = hn::Set(tag, w[j]);                                                              \
      INLOOP_UNROLL for (int i = 0; i < Vectors; ++i) {                                                 \
        partial[s][j][i] = hn::MulAdd(x[i], weight, partial[s][j][i]);                                  \
      }                                                                                                 \
    }                                                                                                   \
    in += pitch;                                                                                        \
    w += step;                                                                                          \
  }
  if constexpr (Sums == skipping) {
    for (const std::int32_t* k = planes.live; k != planes.live_end; ++k) {
      in = planes.in + row + *k * (block_vectors * lanes);
      w = static_cast<const T*>(layer.weights) + column + *k * step;
      INLOOP_ADD_TERM(0)
    }
  }
  std::int64_t left = Sums == skipping ? 0 : layer.depth;
  for (; left >= Splits; left -= Splits) {
    INLOOP_UNROLL
    for (int s = 0; s < Splits; ++s) INLOOP_ADD_TERM(s)
  }
  INLOOP_UNROLL
  for (int s = 0; s < Splits - 1; ++s) {
    if (s >= left) break;
    INLOOP_ADD_TERM(s)
  }
#undef INLOOP_ADD_TERM
  V sums[Columns][Vectors];
  INLOOP_UNROLL
  for (int j = 0; j < Columns; ++j) {
    INLOOP_UNROLL
    for (int i = 0; i < Vectors; ++i) {
      V parts[Splits];
      INLOOP_UNROLL
      for (int s = 0; s < Splits; ++s) parts[s] = partial[s][j][i];
      sums[j][i] = hn::Add(fold_halves(parts, Plus()), hn::Set(tag, static_cast<const T*>(layer.bias)[column + j]));
    }
  }
  rectify<T>(layer.rectifier, layer.parameter, sums);
  T* const out = planes.out + column * pitch + row;
  INLOOP_UNROLL
  for (int j = 0; j < Columns; ++j) {
    INLOOP_UNROLL
    for (int i = 0; i < Vectors; ++i) hn::StoreU(sums[j][i], tag, out + j * pitch + i * lanes);
  }
}

/// The columns from `column` on, in tiles that get narrower at the end.
template <class T, int Splits, int Columns, int Vectors>
HWY_INLINE void cover(const LaneLayer& layer, const Planes<T>& planes, std::int64_t column) {
  for (; column + Columns <= layer.columns; column += Columns) {
    for (std::int64_t row = 0; row < planes.pitch; row += Vectors * lanes_of<T>) {
      tile<T, Splits, Columns, Vectors>(layer, planes, column, row);
    }
  }
  if constexpr (Columns > 1) cover<T, Splits, (Columns > 2 ? 2 : 1), Vectors>(layer, planes, column);
}

template <class T, int Splits, bool IsWhole>
void multiply(const LaneLayer& given, const Planes<T>& planes) {
  const LaneLayer layer = given;
  constexpr int vectors = IsWhole ? std::max(block_vectors / std::max(Splits / 2, 1), 1) : 1;
  cover<T, Splits, std::clamp(most_sums / (std::max(Splits, 1) * vectors), 1, 8), vectors>(layer, planes, 0);
}

/// A trained layer often has units that are zero for all like rows.
template <class T>
void multiply_live(const LaneLayer& layer, const T* in, T* out) {
  const hn::ScalableTag<T> tag;
  constexpr std::int64_t pitch = block_vectors * lanes_of<T>;
  std::int32_t live[LaneLayer::most_features];
  std::int32_t* end = live;
  for (std::int32_t k = 0; k < layer.depth; ++k) {
    auto any = hn::LoadU(tag, in + k * pitch);
    INLOOP_UNROLL
    for (int i = 1; i < block_vectors; ++i) any = hn::Or(any, hn::LoadU(tag, in + k * pitch + i * lanes_of<T>));
    *end = k;
    end += hn::AllTrue(tag, hn::Eq(any, hn::Zero(tag))) ? 0 : 1;
  }
  (end - live < layer.depth ? multiply<T, skipping, true> : multiply<T, 1, true>)(layer, {in, out, pitch, live, end});
}

/// Four features of a vector of rows. Each 128 bits has four rows, and is transposed by itself.
template <class D>
HWY_INLINE hn::Vec<D> load_quads(D tag, const float* const* rows, std::int64_t k) {
  if constexpr (hn::MaxLanes(D()) == 4) {
    return hn::LoadU(tag, rows[0] + k);
  } else {
    const hn::Half<D> half;
    return hn::Combine(tag, load_quads(half, rows + hn::MaxLanes(half), k), load_quads(half, rows, k));
  }
}

/// Lanes past the last row repeat it. Writes up to three features past the last.
template <class T>
HWY_INLINE void take_rows(const LaneProduct& p, std::int64_t first, T* to, std::int64_t pitch) {
  const hn::ScalableTag<T> tag;
  constexpr std::int64_t lanes = lanes_of<T>;
  const std::int64_t depth = p.layers[0].depth;
  for (std::int64_t row = 0; row < pitch; row += lanes, to += lanes) {
    const T* rows[lanes];
    for (std::int64_t i = 0; i < lanes; ++i) {
      rows[i] = static_cast<const T*>(p.in) + std::min(first + row + i, p.rows - 1) * p.in_step;
    }
    if constexpr (std::is_same_v<T, float>) {
      for (std::int64_t k = 0; k < depth; k += 4) {
        hn::Vec<decltype(tag)> quads[4];
        INLOOP_UNROLL
        for (int i = 0; i < 4; ++i) quads[i] = load_quads(tag, rows + i, k);
        const auto low_even = hn::InterleaveLower(tag, quads[0], quads[2]);
        const auto low_odd = hn::InterleaveLower(tag, quads[1], quads[3]);
        const auto high_even = hn::InterleaveUpper(tag, quads[0], quads[2]);
        const auto high_odd = hn::InterleaveUpper(tag, quads[1], quads[3]);
        hn::StoreU(hn::InterleaveLower(tag, low_even, low_odd), tag, to + k * pitch);
        hn::StoreU(hn::InterleaveUpper(tag, low_even, low_odd), tag, to + (k + 1) * pitch);
        hn::StoreU(hn::InterleaveLower(tag, high_even, high_odd), tag, to + (k + 2) * pitch);
        hn::StoreU(hn::InterleaveUpper(tag, high_even, high_odd), tag, to + (k + 3) * pitch);
      }
    } else {
      for (std::int64_t k = 0; k < depth; ++k) {
        INLOOP_UNROLL
        for (std::int64_t i = 0; i < lanes; ++i) to[k * pitch + i] = rows[i][k];
      }
    }
  }
}

template <class T>
HWY_INLINE void give_rows(const LaneProduct& p, std::int64_t first, const T* from, std::int64_t pitch) {
  const std::int64_t count = std::min(pitch, p.rows - first);
  const std::int64_t step = p.out_step;
  T* const out = static_cast<T*>(p.out) + first * step;
  if (step == 1) return static_cast<void>(std::copy_n(from, count, out));
  for (std::int64_t j = 0, columns = p.layers[p.layer_count - 1].columns; j < columns; ++j, from += pitch) {
    INLOOP_UNROLL
    for (std::int64_t row = 0; row < count; ++row) out[row * step + j] = from[row];
  }
}

template <class T>
void across_lanes(const LaneProduct& p) {
  static constexpr std::array whole = {multiply<T, 1, true>, multiply<T, 2, true>, multiply<T, 4, true>,
                                       multiply<T, 8, true>};
  static constexpr std::array part = {multiply<T, 1, false>, multiply<T, 2, false>, multiply<T, 4, false>,
                                      multiply<T, 8, false>};
  constexpr std::int64_t usual = block_vectors * lanes_of<T>;
  for (std::int64_t first = 0; first < p.rows; first += usual) {
    const std::int64_t pitch = std::min(usual, round_up(p.rows - first, lanes_of<T>));
    T* in = static_cast<T*>(p.blocks[0]);
    T* out = static_cast<T*>(p.blocks[1]);
    take_rows(p, first, in, pitch);
    for (const LaneLayer* layer = p.layers; layer != p.layers + p.layer_count; ++layer, std::swap(in, out)) {
      if (pitch == usual && layer->skips_zeros) {
        multiply_live(*layer, in, out);
      } else {
        (pitch == usual ? whole : part)[std::countr_zero(static_cast<unsigned>(layer->splits))](*layer,
                                                                                                {in, out, pitch});
      }
      if (layer->activation) layer->activation(out, out, nullptr, nullptr, layer->columns * pitch);
    }
    give_rows(p, first, in, pitch);
  }
}

void fill(Kernels& kernels) {
  kernels.float32.across_lanes = across_lanes<float>;
  kernels.float64.across_lanes = across_lanes<double>;
}

}  // namespace
}  // namespace inloop::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void inloop::native::add_lane_kernels(Kernels& kernels, InstructionSet set) { INLOOP_FOR_SET(set, fill)(kernels); }
#endif
