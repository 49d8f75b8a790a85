// Between a table's rows and vectors that hold one column of many rows. Included once for each target.
#if defined(INLOOP_KERNELS_TRANSPOSE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef INLOOP_KERNELS_TRANSPOSE_INL
#undef INLOOP_KERNELS_TRANSPOSE_INL
#else
#define INLOOP_KERNELS_TRANSPOSE_INL
#endif

#include "native/kernels/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace inloop::native::HWY_NAMESPACE {

/// Each 128 bits of four vectors is a square of its own.
template <class V>
HWY_INLINE void transpose_squares(V* quads) {
  const hn::DFromV<V> tag;
  const V low_even = hn::InterleaveLower(tag, quads[0], quads[2]);
  const V low_odd = hn::InterleaveLower(tag, quads[1], quads[3]);
  const V high_even = hn::InterleaveUpper(tag, quads[0], quads[2]);
  const V high_odd = hn::InterleaveUpper(tag, quads[1], quads[3]);
  quads[0] = hn::InterleaveLower(tag, low_even, low_odd);
  quads[1] = hn::InterleaveUpper(tag, low_even, low_odd);
  quads[2] = hn::InterleaveLower(tag, high_even, high_odd);
  quads[3] = hn::InterleaveUpper(tag, high_even, high_odd);
}

/// Four floats of every fourth row, from `first` on.
template <class D, class Row>
HWY_INLINE hn::Vec<D> load_quads(D tag, const Row& row, std::int64_t first) {
  if constexpr (hn::MaxLanes(D()) == 4) {
    return hn::LoadU(tag, row(first));
  } else {
    const hn::Half<D> half;
    return hn::Combine(tag, load_quads(half, row, first + hn::MaxLanes(half)), load_quads(half, row, first));
  }
}

template <class V, class Row>
HWY_INLINE void store_quads(V quads, const Row& row, std::int64_t first) {
  if constexpr (hn::MaxLanes(hn::DFromV<V>()) == 4) {
    hn::StoreU(quads, hn::DFromV<V>(), row(first));
  } else {
    const hn::Half<hn::DFromV<V>> half;
    store_quads(hn::LowerHalf(half, quads), row, first);
    store_quads(hn::UpperHalf(half, quads), row, first + hn::MaxLanes(half));
  }
}

/// Four columns of a vector of rows, which start at `row(0)`, `row(1)` and so on.
template <class V, class Row>
HWY_INLINE void load_columns(V* columns, const Row& row) {
  INLOOP_UNROLL
  for (int i = 0; i < 4; ++i) columns[i] = load_quads(hn::DFromV<V>(), row, i);
  transpose_squares(columns);
}

/// The reverse, which spoils `columns`. The rows must not overlap.
template <class V, class Row>
HWY_INLINE void store_columns(V* columns, const Row& row) {
  transpose_squares(columns);
  INLOOP_UNROLL
  for (int i = 0; i < 4; ++i) store_quads(columns[i], row, i);
}

}  // namespace inloop::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
