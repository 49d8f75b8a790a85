// The normalisation, bias and ReLU that a step which only sums rows can take over, with the same bits.
#include "native/primitives/epilogue.hpp"

#include "native/ir/values.hpp"

namespace inloop::native {

bool EpilogueOperations::absorb(Op op, const Tensor& other) {
  if (relu_) return false;
  if (op == Op::relu) {
    relu_ = true;
  } else {
    const std::optional<Tensor> row = op >= Op::add && op <= Op::mul ? constant_row(other) : std::nullopt;
    const std::size_t place = op == Op::mul ? 1 : next_row_ == 0 ? 0 : 2;
    if (!row || place < next_row_) return false;
    const std::vector<double> values = constant_values(*row);
    // Adding -0 changes nothing, not even the sign of a zero.
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      rows_[i].resize(values.size() + Storage::slack / sizeof(float), i == 1 ? 1.0F : -0.0F);
    }
    for (std::size_t j = 0; j < values.size(); ++j) {
      rows_[place][j] = static_cast<float>(op == Op::sub ? -values[j] : values[j]);
    }
    next_row_ = place + 1;
  }
  operations_.push_back(op);
  return true;
}

std::string EpilogueOperations::describe() const {
  std::string words;
  for (const Op op : operations_) words += text(" + ", name_of(op));
  return words;
}

std::vector<std::int64_t> EpilogueOperations::settings(std::vector<std::int64_t> own) const {
  for (const Op op : operations_) own.push_back(static_cast<std::int64_t>(op));
  return own;
}

Epilogue EpilogueOperations::values() const {
  if (next_row_ == 0) return {.relu = relu_};
  return {rows_[0].data(), rows_[1].data(), rows_[2].data(), relu_};
}

}  // namespace inloop::native
