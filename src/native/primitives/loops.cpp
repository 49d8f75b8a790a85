#include "native/primitives/loops.hpp"

namespace inloop::native {

Loops::Loops(std::vector<const Tensor*> operands, std::size_t axes)
    : width_(operands.size() + 1), cursors_(operands.size()) {
  for (const Tensor* tensor : operands) operands_.push_back({tensor, tensor->buffer->element_bytes});
  for (std::size_t axis = axes; axis-- > 0;) {
    if (operands[0]->shape[axis] == 1) continue;
    dims_.push_back(operands[0]->shape[axis]);
    for (const Tensor* tensor : operands) dims_.push_back(tensor->strides[axis]);
  }
  table_.resize(std::max(dims_.size(), 2 * width_));
  counters_.resize(table_.size() / width_);
}

bool Loops::bind(const Frame& frame) {
  const std::size_t width = width_;
  std::int64_t* next = table_.data();
  std::size_t depth = 0;
  for (const Dim* axis = dims_.data(); axis != dims_.data() + dims_.size(); axis += width) {
    const std::int64_t length = frame(axis[0]);
    if (length == 1) continue;
    if (length == 0) return false;
    for (std::size_t i = 1; i < width; ++i) next[i] = frame(axis[i]);
    std::int64_t* const inner = depth == 0 ? nullptr : next - width;
    bool merges = inner != nullptr;
    for (std::size_t i = 1; merges && i < width; ++i) merges = next[i] == inner[i] * inner[0];
    if (merges) {
      inner[0] *= length;
    } else {
      next[0] = length;
      next += width;
      ++depth;
    }
  }
  for (std::size_t loop = depth; loop < 2; ++loop, next += width) {
    next[0] = 1;
  }
  depth_ = depth;
  for (Operand& operand : operands_) operand.start = frame(*operand.tensor);
  return true;
}

}  // namespace inloop::native
