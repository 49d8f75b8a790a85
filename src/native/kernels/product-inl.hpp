// What the matrix product kernels share. Included once for each target.
#if defined(INLOOP_KERNELS_PRODUCT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef INLOOP_KERNELS_PRODUCT_INL
#undef INLOOP_KERNELS_PRODUCT_INL
#else
#define INLOOP_KERNELS_PRODUCT_INL
#endif

#include "native/kernels/kernels.hpp"
#include "native/kernels/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace inloop::native::HWY_NAMESPACE {

/// Where a tile's results go, and what is added to them.
template <class T>
struct Destination {
  static HWY_INLINE Destination at(const Product& p, std::int64_t row, std::int64_t column, std::int64_t group = 0) {
    return {static_cast<T*>(p.out) + (group * p.rows + row) * p.out_step + column, column,
            group * p.addend_group_step + row * p.addend_step + column};
  }
  HWY_INLINE Destination below(const Product& p, std::int64_t rows) const {
    return {out + rows * p.out_step, bias, addend + rows * p.addend_step};
  }

  T* out;
  /// Offsets, since the arrays may be missing.
  std::int64_t bias;
  std::int64_t addend;
};

/// Adds the bias and the addend to a tile of sums, rectifies it and stores it.
template <class T, int Height, int Width>
HWY_INLINE void finish(const Product& p, const Destination<T>& to, hn::Vec<hn::ScalableTag<T>> (&sums)[Height][Width]) {
  const hn::ScalableTag<T> tag;
  constexpr std::int64_t lanes = lanes_of<T>;
#define INLOOP_EACH_SUM INLOOP_UNROLL for (int i = 0; i < Height; ++i) INLOOP_UNROLL for (int j = 0; j < Width; ++j)
  if (p.bias) {
    const T* const bias = static_cast<const T*>(p.bias) + to.bias;
    INLOOP_EACH_SUM sums[i][j] = hn::Add(sums[i][j], hn::LoadU(tag, bias + j * lanes));
  }
  if (HWY_UNLIKELY(p.addend)) {
    const T* const addend = static_cast<const T*>(p.addend) + to.addend;
    INLOOP_EACH_SUM sums[i][j] = hn::Add(sums[i][j], hn::LoadU(tag, addend + i * p.addend_step + j * lanes));
  }
  if (p.rectifier == Rectifier::relu) {
    INLOOP_EACH_SUM sums[i][j] = relu(sums[i][j]);
  } else if (p.rectifier != Rectifier::none) {
    const auto parameter = hn::Set(tag, static_cast<T>(p.parameter));
    if (p.rectifier == Rectifier::leaky) {
      INLOOP_EACH_SUM sums[i][j] = prelu(sums[i][j], parameter);
    } else {
      INLOOP_EACH_SUM sums[i][j] = at_most(relu(sums[i][j]), parameter);
    }
  }
  const std::int64_t step = p.out_step;
  T* const out = to.out;
  INLOOP_EACH_SUM hn::StoreU(sums[i][j], tag, out + i * step + j * lanes);
#undef INLOOP_EACH_SUM
}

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
