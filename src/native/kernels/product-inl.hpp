// What the matrix product kernels share. Included once for each target.
#if defined(INLOOP_KERNELS_PRODUCT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef INLOOP_KERNELS_PRODUCT_INL
#undef INLOOP_KERNELS_PRODUCT_INL
#else
#define INLOOP_KERNELS_PRODUCT_INL
#endif

#include <algorithm>

#include "native/kernels/kernels.hpp"
#include "native/kernels/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace inloop::native::HWY_NAMESPACE {

/// The most vectors of columns in a tile. Four need 29 registers, and save a fifth of the instructions.
inline constexpr int widest_tile = lanes_of<float> == 16 ? 4 : 2;

/// Some rows of a product, the same in each of some groups.
struct RowBlock {
  std::int64_t group, groups, row, rows;
};

/// Cuts a product's rows into blocks of about `usual`, and at most one and a half times that.
template <class Use>
HWY_INLINE void for_each_block(const Product& p, std::int64_t usual, const Use& use) {
  const std::int64_t most = usual * 3 / 2;
  const std::int64_t together = p.more_groups == 0 ? 1 : std::max<std::int64_t>(1, most / p.rows);
  for (std::int64_t group = 0; group <= p.more_groups; group += together) {
    for (std::int64_t row = 0; row < p.rows;) {
      const std::int64_t rows = p.rows - row <= most ? p.rows - row : usual;
      use(RowBlock{group, std::min(together, p.more_groups + 1 - group), row, rows});
      row += rows;
    }
  }
}

/// Where a tile's results go, and what is added to them.
template <class T>
struct Destination {
  static HWY_INLINE Destination at(const Product& p, std::int64_t row, std::int64_t column, std::int64_t group = 0) {
    return {static_cast<T*>(p.out) + (group * p.rows + row) * p.out_step + column, column,
            group * p.addend_group_step + row * p.addend_step + column};
  }
  HWY_INLINE Destination below(const Product& p, std::int64_t rows) const {
    return {out + rows * p.out_step, column, addend + rows * p.addend_step};
  }

  T* out;
  std::int64_t column;
  /// An offset, since there may be no addend.
  std::int64_t addend;
};

#define INLOOP_EACH_SUM INLOOP_UNROLL for (int i = 0; i < Height; ++i) INLOOP_UNROLL for (int j = 0; j < Width; ++j)

template <class T, int Height, int Width>
HWY_INLINE void rectify(Rectifier rectifier, const double& parameter,
                        hn::Vec<hn::ScalableTag<T>> (&sums)[Height][Width]) {
  if (rectifier == Rectifier::relu) {
    INLOOP_EACH_SUM sums[i][j] = relu(sums[i][j]);
  } else if (rectifier != Rectifier::none) {
    const auto value = hn::Set(hn::ScalableTag<T>(), static_cast<T>(parameter));
    if (rectifier == Rectifier::leaky) {
      INLOOP_EACH_SUM sums[i][j] = prelu(sums[i][j], value);
    } else {
      INLOOP_EACH_SUM sums[i][j] = at_most(relu(sums[i][j]), value);
    }
  }
}

/// Adds the bias and the addend to a tile of sums, rectifies it and stores it.
template <class T, int Height, int Width>
HWY_INLINE void finish(const Product& p, const Destination<T>& to, hn::Vec<hn::ScalableTag<T>> (&sums)[Height][Width]) {
  const hn::ScalableTag<T> tag;
  constexpr std::int64_t lanes = lanes_of<T>;
  if (p.bias) {
    const T* const bias = static_cast<const T*>(p.bias) + to.column;
    INLOOP_EACH_SUM sums[i][j] = hn::Add(sums[i][j], hn::LoadU(tag, bias + j * lanes));
  }
  if (HWY_UNLIKELY(p.addend)) {
    const T* const addend = static_cast<const T*>(p.addend) + to.addend;
    INLOOP_EACH_SUM sums[i][j] = hn::Add(sums[i][j], hn::LoadU(tag, addend + i * p.addend_step + j * lanes));
  }
  rectify<T>(p.rectifier, p.parameter, sums);
  const std::int64_t step = p.out_step;
  T* const out = to.out;
  INLOOP_EACH_SUM hn::StoreU(sums[i][j], tag, out + i * step + j * lanes);
}

#undef INLOOP_EACH_SUM

/// Applies the activation to rows that have just been written. Later rows may be overwritten.
template <class T>
HWY_INLINE void activate(const Product& p, std::int64_t row, std::int64_t rows) {
  T* const out = static_cast<T*>(p.out) + row * p.out_step;
  if (p.activation) p.activation(out, out, nullptr, nullptr, (rows - 1) * p.out_step + p.columns);
}

template <class T, int Height, int Width>
HWY_INLINE void clear(hn::Vec<hn::ScalableTag<T>> (&sums)[Height][Width]) {
  INLOOP_UNROLL
  for (int i = 0; i < Height; ++i) {
    INLOOP_UNROLL
    for (int j = 0; j < Width; ++j) sums[i][j] = hn::Zero(hn::ScalableTag<T>());
  }
}

}  // namespace inloop::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
