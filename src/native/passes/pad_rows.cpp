// Padding the rows of products to whole vectors, so that their kernels need no masked store.
#include <algorithm>

#include "native/passes/passes.hpp"
#include "native/primitives/primitives.hpp"

namespace inloop::native {
namespace {

/// A view of rows of `length` elements as a view of the same rows `pitch` apart, unless it runs across a row's end.
std::optional<Tensor> on_padded_rows(Tensor view, const Dim& length, const Dim& pitch) {
  const bool had_contiguous_rows = has_contiguous_rows(view);
  const bool known = view.offset.known() && length.known();
  const std::optional<Dim> row = known ? view.offset / length : exact_quotient(view.offset, length);
  if (!row) return std::nullopt;
  Dim first = view.offset - *row * length;
  Dim last = first;
  view.offset = *row * pitch + first;
  for (std::size_t axis = 0; axis < view.rank(); ++axis) {
    Dim& stride = view.strides[axis];
    if (const std::optional<Dim> rows = exact_quotient(stride, length)) {
      stride = *rows * pitch;
    } else if (stride.known()) {
      Dim& end = stride.factor < 0 ? first : last;
      end = end + (view.shape[axis] - 1) * stride;
    } else if (view.shape[axis] != 1) {
      return std::nullopt;
    }
  }
  if (first.low() < 0 || (length - last).low() < 1 || had_contiguous_rows != has_contiguous_rows(view)) {
    return std::nullopt;
  }
  return view;
}

struct Read {
  const Step* step;
  Tensor* view;
};

/// Changes all the reads, or none.
bool redirect(const std::vector<Read>& reads, const Tensor& padded, const Dim& pitch) {
  Tensors views;
  for (const Read& read : reads) {
    // Such a step may address memory by more than its views' strides.
    if (!read.step->dims.empty() || !read.step->defines.empty()) return false;
    const std::optional<Tensor> view = on_padded_rows(*read.view, padded.shape.back(), pitch);
    if (!view) return false;
    views.emplace_back(*view).buffer = padded.buffer;
  }
  for (std::size_t i = 0; i < reads.size(); ++i) *reads[i].view = views[i];
  return true;
}

}  // namespace

void pad_rows(Graph& graph) {
  std::vector<std::vector<Read>> reads(graph.buffers.size());
  for (Step& step : graph.steps) {
    for (Tensor& input : step.inputs) reads[input.buffer->id].push_back({&step, &input});
  }
  std::vector<Step> steps;
  for (Step& original : graph.steps) {
    Step& step = steps.emplace_back(std::move(original));
    const std::int64_t multiple = step.primitive->row_multiple();
    if (multiple == 1 || !is_whole(step.outputs[0]) || exact_quotient(step.outputs[0].shape.back(), multiple)) continue;
    const Tensor plain = step.outputs[0];
    const Dim pitch = ceil_div(plain.shape.back(), multiple) * multiple;
    Tensor& padded = step.outputs[0];
    padded = graph.allocate(plain.type(), concatenated(part(plain.shape, 0, plain.rank() - 1), {pitch}));
    padded.shape = plain.shape;
    if (redirect(reads[plain.buffer->id], padded, pitch)) continue;
    Step copy = copy_step(padded, plain);
    copy.guard = step.guard;
    copy.nodes = step.nodes;
    steps.push_back(std::move(copy));
  }
  graph.steps = std::move(steps);
}

}  // namespace inloop::native
