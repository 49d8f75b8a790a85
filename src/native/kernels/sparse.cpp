// Sums of a few chosen rows: products with a constant matrix that is mostly zeros, and the edges of a graph.
#include <algorithm>
#include <array>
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

/// An epilogue's values for one vector of columns.
struct Finish {
  HWY_INLINE Finish(const Epilogue& epilogue, std::int64_t k)
      : is_affine(epilogue.shift != nullptr),
        rectifies(epilogue.relu),
        shift(is_affine ? hn::LoadU(math::Floats(), epilogue.shift + k) : math::set(0)),
        scale(is_affine ? hn::LoadU(math::Floats(), epilogue.scale + k) : shift),
        bias(is_affine ? hn::LoadU(math::Floats(), epilogue.bias + k) : shift) {}
  HWY_INLINE V operator()(V x) const {
    if (is_affine) x = hn::Add(hn::Mul(hn::Add(x, shift), scale), bias);
    return rectifies ? relu(x) : x;
  }

  bool is_affine;
  bool rectifies;
  V shift, scale, bias;
};

/// `Vectors` of each row, from the column k on. With `Terms`, every row has that many.
template <int Vectors, int Terms>
void sum_terms(const SparseProduct& given, std::int64_t k) {
  const SparseProduct p = given;
  const math::Floats tag;
  constexpr std::int64_t lanes = lanes_of<float>;
  const Finish finish[2] = {{p.epilogue, k}, {p.epilogue, k + (Vectors - 1) * lanes}};
  const SparseProduct::Term* term = p.terms;
  for (std::int64_t row = 0; row < p.out_rows; ++row) {
    V sums[2] = {hn::Zero(tag), hn::Zero(tag)};
    for (int left = Terms != 0 ? Terms : p.starts[row + 1] - p.starts[row]; left > 0; --left, ++term) {
      const float* const in = p.in + term->row * p.in_step + k;
      INLOOP_UNROLL
      for (int j = 0; j < Vectors; ++j) {
        sums[j] = hn::MulAdd(hn::LoadU(tag, in + j * lanes), math::set(term->weight), sums[j]);
      }
    }
    INLOOP_UNROLL
    for (int j = 0; j < Vectors; ++j) hn::StoreU(finish[j](sums[j]), tag, p.out + row * p.length + k + j * lanes);
  }
}

void sparse_product(const SparseProduct& p) {
  static constexpr std::array one = {sum_terms<1, 0>, sum_terms<1, 1>, sum_terms<1, 2>};
  static constexpr std::array two = {sum_terms<2, 0>, sum_terms<2, 1>, sum_terms<2, 2>};
  constexpr std::int64_t pair = 2 * lanes_of<float>;
  // A row's last vector may reach into the next row, so the last columns go first.
  for (std::int64_t k = (p.length - 1) / pair * pair; k >= 0; k -= pair) {
    (p.length - k > lanes_of<float> ? two : one)[p.terms_per_row](p, k);
  }
  if (!all_finite(p)) add_products_with_zero(p);
}

void gathered_sum(const GatheredSum& given) {
  const GatheredSum p = given;
  const math::Floats tag;
  constexpr std::int64_t together = 16;
  for (std::int64_t first = 0; first < p.rows; first += together) {
    const std::int64_t count = std::min(together, p.rows - first);
    const float* rows[together];
    for (std::int64_t i = 0; i < count; ++i) {
      rows[i] = p.table + wrap_index(p.indices[(first + i) * p.index_step], p.table_rows) * p.table_step;
    }
    for (std::int64_t k = 0; k < p.length; k += lanes_of<float>) {
      const Finish finish(p.epilogue, k);
      const float* addend = p.addend + first * p.addend_step + k;
      float* out = p.out + first * p.out_step + k;
      for (std::int64_t i = 0; i < count; ++i, addend += p.addend_step, out += p.out_step) {
        hn::StoreU(finish(hn::Add(hn::LoadU(tag, rows[i] + k), hn::LoadU(tag, addend))), tag, out);
      }
    }
  }
}

void fill(Kernels& kernels) {
  kernels.float32.sparse_product = sparse_product;
  kernels.float32.gathered_sum = gathered_sum;
}

}  // namespace
}  // namespace inloop::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void inloop::native::add_sparse_kernels(Kernels& kernels, InstructionSet set) { INLOOP_FOR_SET(set, fill)(kernels); }
#endif
