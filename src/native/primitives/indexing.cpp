// Reading and writing at indices that are data.
#include <algorithm>
#include <optional>

#include "native/primitives/copier.hpp"
#include "native/primitives/indexed.hpp"
#include "native/primitives/primitives.hpp"
#include "native/primitives/progression.hpp"

namespace inloop::native {
namespace {

/// The step's dims are the length and the stride of the indexed axis, along which the table's view does not move.
/// A gather reads {indices, table} and writes {values}. A scatter reads {indices, values, data}, copies the data to its
/// first output, and has a view of that as the table.
class Indexing final : public Primitive {
 public:
  Indexing(const Buffer& table, std::optional<Update> update)
      : kernel_(indexed_kernel(table.type, table.element_bytes, update)), scatters_(update) {}

  std::string describe() const override { return scatters_ ? "scatter" : "gather"; }
  Action action() const override { return scatters_ ? Action::in_order : Action::move; }
  std::unique_ptr<Task> task(const Step& step) const override { return std::make_unique<Work>(*this, step); }

 private:
  class Work final : public Task {
   public:
    Work(const Indexing& how, const Step& step)
        : kernel_(how.kernel_),
          step_(step),
          loops_({how.scatters_ ? &step.inputs[1] : &step.outputs[0], &step.inputs[0],
                  how.scatters_ ? &step.outputs[1] : &step.inputs[1]},
                 step.parallel_axes) {
      if (how.scatters_) {
        copier_.emplace(step.inputs[2], step.outputs[0]);
      } else if (step.outputs[0].type() == ElementType::float32) {
        picker_ = &step.outputs[0].graph().kernels;
      }
    }

    Call bind(Frame& frame) override {
      if (copier_) copy_ = copier_->bind(frame);
      if (!loops_.bind(frame)) return copy_;
      indexed_ = {.rows = loops_.length(1),
                  .columns = loops_.length(0),
                  .length = frame(step_.dims[0]),
                  .stride = frame(step_.dims[1])};
      for (std::size_t i = 0; i < 3; ++i) {
        indexed_.row_step[i] = loops_.step(i, 1);
        indexed_.column_step[i] = loops_.step(i, 0);
      }
      return call_run(this);
    }

    void run() {
      if (copy_.function) copy_.function(copy_.argument);
      loops_.for_each(2, [&](std::byte* const* at) {
        indexed_.at = at;
        if (!picker_ || !pick_columns(*picker_, indexed_)) kernel_(indexed_);
      });
    }

   private:
    IndexedKernel kernel_;
    const Step& step_;
    Loops loops_;
    std::optional<Copier> copier_;
    const Kernels* picker_ = nullptr;
    Call copy_;
    Indexed indexed_ = {};
  };

  IndexedKernel kernel_;
  bool scatters_;
};

Tensor as_indices(const Tensor& indices) {
  if (indices.type() != ElementType::int32 && indices.type() != ElementType::int64) {
    fail("indices must be integers, got ", indices);
  }
  return cast(indices, ElementType::int64);
}

/// Requires that the indices lie within `table` on every other axis, and returns the part that they span.
Tensor spanned(Tensor table, const Tensor& indices, std::size_t axis) {
  Dim fits = table.rank() == indices.rank() ? 1 : 0;
  for (std::size_t i = 0; fits != 0 && i < table.rank(); ++i) {
    fits = i == axis ? fits : both(fits, at_most(indices.shape[i], table.shape[i]));
  }
  table.graph().require(fits, "indices of shape [{}] do not fit data of shape [{}]", {indices.shape, table.shape});
  table.shape = indices.shape;
  table.strides[axis] = 0;
  return table;
}

bool are_surely_within(const Tensor& indices, const Dim& length) {
  const std::optional<Dim>& bound = indices.buffer->positions_below;
  return bound && at_most(*bound, length) == 1;
}

void note_indices(const Tensor& indices, const Dim& length) {
  if (!indices.is_constant() && !are_surely_within(indices, length)) indices.graph().may_refuse_values = true;
}

/// If the table is a large slice of a constant that one index has chosen, as a map for a particle's charge is, makes
/// the arguments of take() read that constant itself. The slice then need not be copied.
void look_through_slice(Tensor& table, Tensor& indices, Dims& indexed) {
  constexpr std::int64_t fewest_per_value = 16;
  const Origin* const origin = table.buffer->origin.get();
  if (!origin || origin->kind != Origin::Kind::gather || !origin->args[0].is_constant() ||
      origin->args[1].size() != 1 || less(table.size() * fewest_per_value, table.buffer->size) != 1 ||
      indexed[1].low() < 0) {
    return;
  }
  Axes order = memory_order({origin->args[0]});
  std::erase(order, origin->axis);
  order.insert(order.begin(), origin->axis);
  const Tensor slices = contiguous(transpose(origin->args[0], order));
  const auto place = [&](const Tensor& index, const Dim& length, const Dim& stride) {
    return apply(Op::wrap_index, index, tensor_of(table.graph(), length)) * tensor_of(table.graph(), stride);
  };
  indices = place(indices, indexed[0], indexed[1]) +
            place(reshape(as_indices(origin->args[1]), {}), slices.shape[0], table.buffer->size);
  table.buffer = slices.buffer;
  table.offset = table.offset + slices.offset;
  indexed = {slices.size(), 1};
}

/// `table` and `indices` have one shape; `indexed` has the length and the stride of the indexed axis.
Tensor take(Tensor table, Tensor indices, Dims indexed, const Axes& order) {
  Graph& graph = table.graph();
  look_through_slice(table, indices, indexed);
  note_indices(indices, indexed[0]);
  Tensor result = graph.allocate(table.type(), table.shape, order);
  graph.add({std::make_shared<Indexing>(*table.buffer, std::nullopt),
             {transpose(indices, order), transpose(table, order)},
             {transpose(result, order)},
             table.rank(),
             std::move(indexed)});
  return result;
}

/// The shape of a gather's result.
Dims gathered_shape(const Tensor& data, const Tensor& indices, std::size_t axis) {
  return concatenated(concatenated(part(data.shape, 0, axis), indices.shape), part(data.shape, axis + 1));
}

/// A gather at one index, or at evenly spaced ones, is a view.
std::optional<Tensor> gather_as_view(const Tensor& data, const Tensor& indices, std::size_t axis) {
  std::optional<Dims> known = known_dims(indices);
  if (!known || known->empty() || (indices.rank() > 1 && known->size() > 1)) return std::nullopt;
  const Dim& length = data.shape[axis];
  Dims positions;
  for (const Dim& index : *known) positions.push_back(index + select(less(index, 0), length, 0));
  const Dim step = positions.size() > 1 ? positions[1] - positions[0] : 1;
  for (std::size_t i = 2; i < positions.size(); ++i) {
    if (positions[i] - positions[i - 1] != step) return std::nullopt;
  }
  for (const std::size_t i : {std::size_t{0}, positions.size() - 1}) {
    data.graph().require(both(at_most(0, positions[i]), less(positions[i], length)),
                         "index {} is out of range for an axis of length {}", {{(*known)[i]}, {length}});
  }
  const Tensor view = slice(data, axis, positions[0], std::ssize(positions), step);
  return reshape(view, gathered_shape(data, indices, axis));
}

/// So is one at constant indices that are evenly spaced along each of their axes, as those of sliding windows are.
std::optional<Tensor> gather_as_windows(const Tensor& data, const Tensor& indices, std::size_t axis) {
  const std::optional<Progression> found = progression_of(indices, data.shape[axis]);
  return found ? view_as(found->along(data, axis), gathered_shape(data, indices, axis)) : std::nullopt;
}

/// A scatter at such indices, if none repeats, is a copy. That is how exporters write the assignment to a slice.
std::optional<Tensor> put_as_copy(const Tensor& data, const Tensor& indices, const Tensor& updates, std::size_t axis) {
  const Tensor list = without_repeats(indices);
  if (list.size() != indices.shape[axis] || list.shape[axis] != indices.shape[axis]) return std::nullopt;
  const std::optional<Progression> found = progression_of(list, data.shape[axis]);
  if (!found || found->may_repeat()) return std::nullopt;
  const Dims shape = found->along(updates, axis).shape;
  return overwrite(data, reshape(updates, shape), [&](const Tensor& result) {
    Tensor places = spanned(result, indices, axis);
    places.strides[axis] = result.strides[axis];
    return found->along(places, axis);
  });
}

}  // namespace

Tensor gather(const Tensor& data, const Tensor& indices, std::size_t axis) {
  Graph& graph = data.graph();
  Tensor spread = as_indices(indices);
  if (std::optional<Tensor> view = gather_as_view(data, spread, axis)) return std::move(*view);
  if (const auto lengths =
          data.buffer->symbolic && data.rank() == 1 && spread.is_constant() ? known_dims(data) : std::nullopt) {
    if (const std::optional<Dims> positions = known_dims(spread)) {
      Dims values;
      for (const Dim& position : *positions) {
        values.push_back((*lengths)[resolve_axis(position.factor, lengths->size())]);
      }
      return tensor_of(graph, values, indices.shape, data.type());
    }
  }
  if (are_surely_within(spread, data.shape[axis]) && counts_from_zero(data)) return cast(spread, data.type());
  if (std::optional<Tensor> view = gather_as_windows(data, spread, axis)) return std::move(*view);
  Tensor table = index_axis(data, axis);
  for (std::size_t i = 0; i < indices.rank(); ++i) table = insert_axis(table, axis + i, indices.shape[i]);
  while (spread.rank() < table.rank() - axis) spread = insert_axis(spread, spread.rank());
  // The result is laid out as the data is, with the indices' axes in place of the indexed one.
  Axes order;
  for (const std::size_t each : memory_order({data})) {
    for (std::size_t i = 0; each == axis && i < indices.rank(); ++i) order.push_back(axis + i);
    if (each != axis) order.push_back(each < axis ? each : each + indices.rank() - 1);
  }
  Tensor result = take(table, broadcast_to(spread, table.shape), {data.shape[axis], data.strides[axis]}, order);
  set_origin({.kind = Origin::Kind::gather, .result = result, .args = {data, indices}, .axis = axis});
  return result;
}

Tensor take_along(const Tensor& data, const Tensor& indices, std::size_t axis) {
  return take(spanned(data, indices, axis), as_indices(indices), {data.shape[axis], data.strides[axis]},
              first_axes(data.rank()));
}

Tensor put_along(const Tensor& data, const Tensor& indices, const Tensor& updates, std::size_t axis, Update update) {
  if (updates.type() != data.type()) fail("cannot write ", updates.type(), " into ", data.type());
  Graph& graph = data.graph();
  const Tensor positions = as_indices(indices);
  const Tensor values = with_shape(updates, indices.shape);
  if (update == Update::replace && data.rank() == indices.rank()) {
    if (std::optional<Tensor> copied = put_as_copy(data, positions, values, axis)) return std::move(*copied);
  }
  note_indices(positions, data.shape[axis]);
  const Tensor result = graph.allocate(data.type(), data.shape);
  return graph.add({std::make_shared<Indexing>(*data.buffer, update),
                    {positions, values, data},
                    {result, spanned(result, indices, axis)},
                    data.rank(),
                    {result.shape[axis], result.strides[axis]}});
}

}  // namespace inloop::native
