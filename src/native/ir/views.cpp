// Other ways to see a tensor.
#include "native/ir/views.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace inloop::native {

Axes first_axes(std::size_t count) {
  Axes axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Axes inverse(const Axes& permutation) {
  Axes result(permutation.size());
  for (std::size_t i = 0; i < permutation.size(); ++i) result[permutation[i]] = i;
  return result;
}

std::size_t resolve_axis(std::int64_t axis, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  if (axis < -count || axis >= count) throw ShapeError(text("axis ", axis, " is out of range for ", rank, " axes"));
  return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

Dims part(const Dims& dims, std::size_t first, std::size_t last) {
  last = std::min(last, dims.size());
  return {dims.data() + std::min(first, last), dims.data() + last};
}

Dims concatenated(Dims a, const Dims& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Tensor transpose(const Tensor& x, const Axes& permutation) {
  Tensor result = x;
  for (std::size_t i = 0; i < permutation.size(); ++i) {
    result.shape[i] = x.shape[permutation[i]];
    result.strides[i] = x.strides[permutation[i]];
  }
  return result;
}

Tensor move_axis(const Tensor& x, std::size_t from, std::size_t to) {
  Tensor result = insert_axis(index_axis(x, from), to, x.shape[from]);
  result.strides[to] = x.strides[from];
  return result;
}

Tensor slice(Tensor x, std::size_t axis, const Dim& start, const Dim& length, const Dim& step) {
  x.offset = x.offset + start * x.strides[axis];
  x.shape[axis] = length;
  x.strides[axis] = x.strides[axis] * step;
  return x;
}

Tensors split_into(const Tensor& x, std::size_t axis, const Dims& sizes) {
  const Dim& length = x.shape[axis];
  Tensors pieces;
  Dim start = 0;
  for (const Dim& size : sizes) {
    x.graph().require(at_most(0, size), "cannot split a length of {} into a part of {}", {{length}, {size}});
    pieces.push_back(slice(x, axis, start, max(size, 0)));
    start = start + size;
  }
  x.graph().require(equal(start, length), "cannot split a length of {} into [{}]", {{length}, sizes});
  return pieces;
}

Tensor insert_axis(Tensor x, std::size_t axis, const Dim& length) {
  x.shape.insert(x.shape.begin() + static_cast<std::ptrdiff_t>(axis), length);
  x.strides.insert(x.strides.begin() + static_cast<std::ptrdiff_t>(axis), 0);
  return x;
}

Tensor index_axis(Tensor x, std::size_t axis, const Dim& index) {
  x.offset = x.offset + index * x.strides[axis];
  x.shape.erase(x.shape.begin() + static_cast<std::ptrdiff_t>(axis));
  x.strides.erase(x.strides.begin() + static_cast<std::ptrdiff_t>(axis));
  return x;
}

Tensor broadcast_to(const Tensor& x, const Dims& shape) {
  if (x.shape == shape) return x;
  const auto require = [&](const Dim& holds) {
    x.graph().require(holds, "[{}] does not broadcast to [{}]", {x.shape, shape});
  };
  require(x.rank() <= shape.size() ? 1 : 0);
  Tensor result = {x.buffer, shape, Dims(shape.size()), x.offset};
  const std::size_t added = shape.size() - x.rank();
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    const Dim& length = x.shape[axis];
    if (length == shape[added + axis]) {
      result.strides[added + axis] = x.strides[axis];
    } else if (length != 1) {
      require(either(equal(length, 1), equal(length, shape[added + axis])));
      result.strides[added + axis] = select(equal(length, 1), 0, x.strides[axis]);
    }
  }
  return result;
}

Dims broadcast_shape(Graph& graph, const Dims& a, const Dims& b) {
  if (a.size() < b.size()) return broadcast_shape(graph, b, a);
  Dims result = a;
  for (std::size_t axis = 0; axis < b.size(); ++axis) {
    Dim& length = result[a.size() - b.size() + axis];
    const Dim& other = b[axis];
    if (other == length || other == 1) continue;
    graph.require(either(equal(length, other), either(equal(length, 1), equal(other, 1))),
                  "the shapes [{}] and [{}] do not broadcast", {a, b});
    length = other.known() ? other : select(equal(length, 1), other, length);
  }
  const auto spans = [&](const Dims& operand) { return product(operand) == product(result) && product(result) != 0; };
  if (result == a || result == b || spans(a) || spans(b)) return result;
  return graph.require_shape(result);
}

Tensor without_repeats(Tensor x) {
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    // An empty axis of a tensor that has no element cannot be given one.
    if (x.strides[axis] == 0 && x.buffer->size != 0) x.shape[axis] = 1;
  }
  return x;
}

Tensor with_shape(Tensor x, const Dims& shape) {
  if (x.shape == shape) return x;
  Dim same = x.rank() == shape.size() ? 1 : 0;
  for (std::size_t axis = 0; same != 0 && axis < shape.size(); ++axis) {
    same = both(same, equal(x.shape[axis], shape[axis]));
  }
  x.graph().require(same, "expected the shape [{}], got [{}]", {shape, x.shape});
  x.shape = shape;
  return x;
}

std::optional<Tensor> view_as(const Tensor& x, const Dims& shape) {
  if (x.shape == shape) return x;
  // The runs of axes that step through memory as one, from the innermost.
  struct Run {
    Dim length, stride;
  };
  std::vector<Run> runs;
  for (std::size_t axis = x.rank(); axis-- > 0;) {
    if (x.shape[axis] == 1) continue;
    if (!runs.empty() && x.strides[axis] == runs.back().length * runs.back().stride) {
      runs.back().length = runs.back().length * x.shape[axis];
    } else {
      runs.push_back({x.shape[axis], x.strides[axis]});
    }
  }
  if (runs.empty() || x.size() == 0) runs = {{x.size(), 1}};

  Tensor result = {x.buffer, shape, Dims(shape.size()), x.offset};
  std::size_t run = 0;
  Dim covered = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    result.strides[axis] = runs[run].stride * covered;
    covered = covered * shape[axis];
    if (covered == runs[run].length && run + 1 < runs.size()) {
      ++run;
      covered = 1;
    }
  }
  // The outermost run takes whatever is left, since the sizes are equal.
  if (run + 1 != runs.size()) return std::nullopt;
  return result;
}

bool is_contiguous(const Tensor& x) {
  Dim expected = 1;
  for (std::size_t axis = x.rank(); axis-- > 0;) {
    if (x.shape[axis] != 1 && x.strides[axis] != expected) return false;
    expected = expected * x.shape[axis];
  }
  return true;
}

bool is_whole(const Tensor& x) { return x.offset == 0 && is_contiguous(x) && x.size() == x.buffer->size; }

bool has_contiguous_rows(const Tensor& x) { return x.rank() == 0 || x.shape.back() == 1 || x.strides.back() == 1; }

Axes memory_order(const Tensors& operands) {
  const Tensor* leader = &operands[0];
  Axes telling;
  for (const Tensor& operand : operands) {
    Axes axes;
    for (std::size_t axis = 0; axis < operand.rank(); ++axis) {
      if (operand.shape[axis] != 1 && operand.strides[axis] != 0) axes.push_back(axis);
    }
    if (axes.size() > telling.size() || (axes.size() == telling.size() && leader->is_constant())) {
      leader = &operand;
      telling = std::move(axes);
    }
  }
  Axes sorted = telling;
  std::ranges::stable_sort(sorted, std::greater{},
                           [&](std::size_t axis) { return std::abs(leader->strides[axis].hint()); });
  if (sorted == telling) return first_axes(leader->rank());
  // The axes that say nothing go just outside the innermost one, which is what keeps channels last.
  Axes order(sorted.begin(), sorted.end() - 1);
  for (std::size_t axis = 0; axis < leader->rank(); ++axis) {
    if (!std::ranges::binary_search(telling, axis)) order.insert(axis == 0 ? order.begin() : order.end(), axis);
  }
  order.push_back(sorted.back());
  return order;
}

}  // namespace inloop::native
