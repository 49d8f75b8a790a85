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
#include "native/kernels/transpose-inl.hpp"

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

/// A vector of rows, which start at `row(0)`, `row(1)` and so on. Writes up to three features past the last.
template <class T, class Row>
HWY_INLINE void take_vector(const Row& row, std::int64_t depth, T* to, std::int64_t pitch) {
  const hn::ScalableTag<T> tag;
  if constexpr (std::is_same_v<T, float>) {
    for (std::int64_t k = 0; k < depth; k += 4) {
      hn::Vec<decltype(tag)> features[4];
      load_columns(features, [&](std::int64_t i) { return row(i) + k; });
      INLOOP_UNROLL
      for (int i = 0; i < 4; ++i) hn::StoreU(features[i], tag, to + (k + i) * pitch);
    }
  } else {
    for (std::int64_t k = 0; k < depth; ++k) {
      INLOOP_UNROLL
      for (std::int64_t i = 0; i < lanes_of<T>; ++i) to[k * pitch + i] = row(i)[k];
    }
  }
}

/// Lanes past the last row repeat it.
template <class T>
HWY_INLINE void take_rows(const LaneProduct& p, std::int64_t first, T* to, std::int64_t pitch) {
  const std::int64_t depth = p.layers[0].depth;
  const std::int64_t step = p.in_step;
  for (std::int64_t row = first; row < first + pitch; row += lanes_of<T>, to += lanes_of<T>) {
    const T* const from = static_cast<const T*>(p.in) + row * step;
    if (const std::int64_t left = p.rows - row; left >= lanes_of<T>) {
      take_vector([=](std::int64_t i) { return from + i * step; }, depth, to, pitch);
    } else {
      take_vector([=](std::int64_t i) { return from + std::min(i, left - 1) * step; }, depth, to, pitch);
    }
  }
}

template <class T>
HWY_INLINE void scale_features(const LaneScaling& scaling, T* values, std::int64_t depth, std::int64_t pitch) {
  const hn::ScalableTag<T> tag;
  using V = hn::Vec<decltype(tag)>;
  const auto* const constants = static_cast<const T*>(scaling.constants);
  const auto each = [&](const auto& function) HWY_ATTR {
    for (std::int64_t k = 0; k < depth; ++k, values += pitch) {
      const V constant = hn::Set(tag, constants[k]);
      transform(values, values, pitch, [&](V x) HWY_ATTR { return function(x, constant); });
    }
  };
  if (scaling.op == Op::add) return each(Plus());
  if (scaling.op == Op::sub) return each([](V a, V b) HWY_ATTR { return hn::Sub(a, b); });
  if (scaling.op == Op::mul) return each([](V a, V b) HWY_ATTR { return hn::Mul(a, b); });
  each([](V a, V b) HWY_ATTR { return hn::Div(a, b); });
}

template <class T>
HWY_INLINE void give_rows(const LaneProduct& p, std::int64_t first, const T* from, std::int64_t pitch) {
  const std::int64_t count = std::min(pitch, p.rows - first);
  const std::int64_t step = p.out_step;
  T* const out = static_cast<T*>(p.out) + first * step;
  const std::int64_t columns = p.layers[p.layer_count - 1].columns;
  const hn::ScalableTag<T> tag;
  std::int64_t row = 0;
  if (step == 1) {
    for (; row + lanes_of<T> <= count; row += lanes_of<T>) hn::StoreU(hn::LoadU(tag, from + row), tag, out + row);
  } else if constexpr (std::is_same_v<T, float>) {
    for (; row + lanes_of<T> <= count && round_up(columns, 4) <= step; row += lanes_of<T>) {
      for (std::int64_t j = 0; j < columns; j += 4) {
        hn::Vec<decltype(tag)> results[4];
        INLOOP_UNROLL
        for (int i = 0; i < 4; ++i) results[i] = hn::LoadU(tag, from + std::min(j + i, columns - 1) * pitch + row);
        store_columns(results, [=](std::int64_t i) { return out + (row + i) * step + j; });
      }
    }
  }
  for (std::int64_t j = 0; j < columns; ++j, from += pitch) {
    INLOOP_UNROLL
    for (std::int64_t i = row; i < count; ++i) out[i * step + j] = from[i];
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
    for (std::int64_t i = 0; i < p.scaling_count; ++i) scale_features(p.scalings[i], in, p.layers[0].depth, pitch);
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
