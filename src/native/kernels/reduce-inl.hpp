// Reducing a row, in one order on every target. Included once for each target.
#if defined(INLOOP_KERNELS_REDUCE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef INLOOP_KERNELS_REDUCE_INL
#undef INLOOP_KERNELS_REDUCE_INL
#else
#define INLOOP_KERNELS_REDUCE_INL
#endif

#include <limits>

#include "native/kernels/kernels.hpp"
#include "native/kernels/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace inloop::native::HWY_NAMESPACE {

template <Reduction Kind>
struct Combine {
  template <class T>
  static constexpr T start =
      Kind == Reduction::sum ? 0 : std::numeric_limits<T>::infinity() * (Kind == Reduction::min ? 1 : -1);

  template <class V>
  HWY_INLINE V operator()(V a, V b) const {
    if constexpr (Kind == Reduction::sum) return hn::Add(a, b);
    return Kind == Reduction::min ? smaller(a, b) : larger(a, b);
  }
};

template <class T, class Operation>
HWY_INLINE T reduce_row(const T* row, std::int64_t length, const Operation& combine) {
  const auto step = [&](auto partial, std::int64_t k) HWY_ATTR { return combine(partial, Eight<T>::load(row + k)); };
  return Eight<T>::reduce(length, Operation::template start<T>, step, combine);
}

/// reduce_row() of one row, or of four at once.
template <int Count, class Operation>
HWY_INLINE void reduce_together(float* results, const float* rows, std::int64_t row_step, std::int64_t length,
                                const Operation& combine) {
  if constexpr (Count == 1) {
    results[0] = reduce_row(rows, length, combine);
  } else {
    const auto step = [&](auto partial, std::int64_t k, int i)
                          HWY_ATTR { return combine(partial, Eight<float>::load(rows + i * row_step + k)); };
    Eight<float>::V partial[4];
    Eight<float>::gather(partial, length, Operation::template start<float>, step, combine);
    hn::StoreU(fold_four(partial, combine), Four(), results);
  }
}

}  // namespace inloop::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
