// Products with a constant matrix that is mostly zeros.
#include <cmath>

#include "native/kernels/kernels.hpp"
#include "native/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "native/kernels/sparse.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep

#include "native/kernels/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace inloop::native::HWY_NAMESPACE {
namespace {

using math::V;

bool all_finite(const SparseProduct& p) {
  const math::Floats tag;
  const bool is_one_run = p.in_step == p.length;
  const std::int64_t length = is_one_run ? p.in_rows * p.length : p.length;
  auto found = hn::FirstN(tag, 0);
  for (std::int64_t row = 0; row < (is_one_run ? 1 : p.in_rows); ++row) {
    for (std::int64_t k = 0; k < length; k += lanes_of<float>) {
      const auto inside = hn::FirstN(tag, HWY_MIN(length - k, lanes_of<float>));
      found = hn::Or(found, hn::AndNot(hn::IsFinite(hn::LoadU(tag, p.in + row * p.in_step + k)), inside));
    }
  }
  return hn::AllFalse(tag, found);
}

/// Zero times an infinity or a NaN is NaN.
HWY_NOINLINE void add_products_with_zero(const SparseProduct& p) {
  for (std::int64_t k = 0; k < p.length; ++k) {
    const auto is_odd = [&](std::int64_t row) { return std::isfinite(p.in[row * p.in_step + k]) ? 0 : 1; };
    std::int64_t all = 0;
    for (std::int64_t row = 0; row < p.in_rows; ++row) all += is_odd(row);
    for (std::int64_t row = 0; row < p.out_rows; ++row) {
      std::int64_t weighted = 0;
      for (std::int32_t i = p.starts[row]; i < p.starts[row + 1]; ++i) weighted += is_odd(p.terms[i].row);
      if (weighted != all) p.out[row * p.length + k] = NAN;
    }
  }
}

void sparse_product(const SparseProduct& given) {
  const SparseProduct p = given;
  const math::Floats tag;
  for (std::int64_t row = 0; row < p.out_rows; ++row) {
    const SparseProduct::Term* const first = p.terms + p.starts[row];
    const SparseProduct::Term* const end = p.terms + p.starts[row + 1];
    for (std::int64_t k = 0; k < p.length; k += lanes_of<float>) {
      V sum = hn::Zero(tag);
      for (const SparseProduct::Term* term = first; term != end; ++term) {
        sum = hn::MulAdd(hn::LoadU(tag, p.in + term->row * p.in_step + k), math::set(term->weight), sum);
      }
      hn::StoreU(sum, tag, p.out + row * p.length + k);
    }
  }
  if (!all_finite(p)) add_products_with_zero(given);
}

void fill(Kernels& kernels) { kernels.float32.sparse_product = sparse_product; }

}  // namespace
}  // namespace inloop::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void inloop::native::add_sparse_kernels(Kernels& kernels, InstructionSet set) { INLOOP_FOR_SET(set, fill)(kernels); }
#endif
