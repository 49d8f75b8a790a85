// Walking several strided operands together.
#include "native/primitives/loops.hpp"

namespace inloop::native {

Loops::Loops(std::vector<const Tensor*> operands, std::size_t axes)
    : width_(operands.size() + 1), cursors_(operands.size()) {
  for (const Tensor* tensor : operands) {
    operands_.push_back({tensor, tensor->buffer->element_bytes});
    offsets_vary_ = offsets_vary_ || !tensor->offset.known();
  }
  for (std::size_t axis = axes; axis-- > 0;) {
    if (operands[0]->shape[axis] == 1) continue;
    dims_.push_back(operands[0]->shape[axis]);
    for (const Tensor* tensor : operands) dims_.push_back(tensor->strides[axis]);
  }
  table_.resize(std::max(dims_.size(), 2 * width_));
  counters_.resize(table_.size() / width_);
}

template <class Width>
bool Loops::merge_axes(const Frame& frame, Width width) {
  const std::int64_t* const registers = frame.registers;
  std::int64_t* next = table_.data();
  next[0] = next[width] = 1;
  std::size_t depth = 0;
  const Dim* const end = dims_.data() + dims_.size();
  for (const Dim* axis = dims_.data(); axis != end; axis += width) {
    const std::int64_t length = evaluate(axis[0], registers);
    if (length == 1) continue;
    if (length == 0) return false;
    bool merges = depth != 0;
    std::int64_t* const inner = merges ? next - width : next;
    for (std::size_t i = 1; i < width; ++i) {
      next[i] = evaluate(axis[i], registers);
      merges = merges && next[i] == inner[i] * inner[0];
    }
    if (merges) {
      inner[0] *= length;
    } else {
      next[0] = length;
      next += width;
      ++depth;
    }
  }
  depth_ = depth;
  return true;
}

bool Loops::bind(const Frame& frame) {
  if (moves_ != frame.moves || offsets_vary_) {
    for (Operand& operand : operands_) operand.start = frame(*operand.tensor);
    moves_ = frame.moves;
  }
  // The usual numbers of operands are unrolled, since this is most of what a change of length costs.
  if (width_ == 3) return merge_axes(frame, std::integral_constant<std::size_t, 3>());
  if (width_ == 4) return merge_axes(frame, std::integral_constant<std::size_t, 4>());
  return merge_axes(frame, width_);
}

}  // namespace inloop::native
