// Calls of a forest that compares its features in float64, though its input is float32.
//
// The context keeps such features twice: rounded, as its input, and as they came. If rounding has changed one, a second
// context scores their ranks, and lends this one its results.
#include <bit>
#include <span>

#include "model/context_state.hpp"

namespace inloop::detail {

double* ContextState::reserve_float64() {
  const std::size_t count = ports_.inputs[0].tensor.shape.count();
  special_ = true;
  return static_cast<double*>(float64_.reserve(ElementType::float64, count));
}

double* ContextState::float64_input(const Shape& shape) {
  input(0, ElementType::float32, shape);
  double* const values = reserve_float64();
  precise_ = Precise::only;
  return values;
}

void ContextState::keep_float64(const TensorRef& from) {
  if (fits_float32(from.type)) return;
  copy_in(from, reserve_float64(), ElementType::float64);
  precise_ = Precise::also;
}

bool ContextState::run_ranked() {
  if (precise_ == Precise::no || !is_given(0)) return false;
  special_ = true;
  const AnyTensor& tensor = ports_.inputs[0].tensor;
  const std::span rounded(static_cast<float*>(tensor.data), tensor.shape.count());
  double* const values = reserve_float64();
  bool are_exact = true;
  for (std::size_t i = 0; i < rounded.size(); ++i) {
    const auto nearest = static_cast<float>(values[i]);
    if (precise_ == Precise::only) rounded[i] = nearest;
    // The caller may have written to the input since, through a view that it has kept.
    if (std::bit_cast<std::uint32_t>(nearest) != std::bit_cast<std::uint32_t>(rounded[i])) values[i] = rounded[i];
    are_exact &= !(rounded[i] < values[i] || rounded[i] > values[i]);
  }
  if (are_exact || !model_.forest) return false;

  const auto& [ranks, model] = model_.forest->rereadings.ranked(*model_.forest);
  if (!ranked_) ranked_ = std::make_unique<ContextState>(*model);
  ranked_->begin_lease();
  auto* const to = static_cast<float*>(ranked_->input(0, ElementType::float32, tensor.shape));
  for (std::size_t feature = 0; feature < ranks.size(); ++feature) {
    for (std::size_t i = feature; i < rounded.size(); i += ranks.size()) to[i] = ranks[feature](values[i]);
  }
  ranked_->run();
  borrow_outputs(*ranked_);
  return true;
}

}  // namespace inloop::detail
