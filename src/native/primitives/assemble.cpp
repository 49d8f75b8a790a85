// Building a tensor from pieces: copies, concatenation, padding, and the result of a branch.
#include <algorithm>

#include "native/limits.hpp"
#include "native/primitives/copier.hpp"
#include "native/primitives/primitives.hpp"

namespace inloop::native {
namespace {

/// Copies each input to the output of the same position, in order. The outputs are views of one buffer. If the step has
/// dims, a piece is copied only where its own is not 0.
class Assemble final : public Primitive {
 public:
  explicit Assemble(const char* name) : name_(name) {}
  std::string describe() const override { return name_; }
  Action action() const override { return Action::move; }
  std::unique_ptr<Task> task(const Step& step) const override { return std::make_unique<Work>(step); }

 private:
  class Work final : public Task {
   public:
    explicit Work(const Step& step) : step_(step) {
      for (std::size_t i = 0; i < step.inputs.size(); ++i) pieces_.emplace_back(step.inputs[i], step.outputs[i]);
      calls_.reserve(pieces_.size());
    }

    Call bind(Frame& frame) override {
      calls_.clear();
      for (std::size_t i = 0; i < pieces_.size(); ++i) {
        if (!step_.dims.empty() && frame(step_.dims[i]) == 0) continue;
        if (const Call call = pieces_[i].bind(frame); call.function) calls_.push_back(call);
      }
      return calls_.size() == 1 ? calls_[0] : call_run(this);
    }

    void run() {
      for (const Call& call : calls_) call.function(call.argument);
    }

   private:
    const Step& step_;
    std::vector<Copier> pieces_;
    std::vector<Call> calls_;
  };

  const char* name_;
};

/// `order` is the memory order of the outputs.
void assemble(const char* name, Tensors from, Tensors to, const Axes& order, Dims conditions = {}) {
  Graph& graph = to[0].graph();
  for (std::size_t i = 0; i < from.size(); ++i) {
    if (from[i].type() != to[i].type()) fail("cannot join ", from[i].type(), " and ", to[i].type());
    from[i] = transpose(from[i], order);
    to[i] = transpose(to[i], order);
  }
  const std::size_t rank = to[0].rank();
  graph.add({std::make_shared<Assemble>(name), std::move(from), std::move(to), rank, std::move(conditions)});
}

Tensor copy(const Tensor& x, const Axes& order) {
  Tensor result = x.graph().allocate(x.type(), x.shape, order);
  assemble("copy", {x}, {result}, order);
  return result;
}

/// If every part is a list of lengths, so is the result, and it can still serve as a shape at load.
void join_symbolic(const Tensors& pieces, const Tensors& places) {
  Buffer& buffer = *places[0].buffer;
  if (buffer.constant.data() ||
      !std::ranges::all_of(pieces, [](const Tensor& piece) { return piece.buffer->symbolic || piece.is_constant(); })) {
    return;
  }
  Dims values;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    const std::optional<Dims> known = known_dims(pieces[i]);
    if (!known || !places[i].has_known_layout() || !buffer.size.known() || buffer.size.factor > limits::shape_values) {
      return;
    }
    values.resize(buffer.size.factor);
    const std::vector<std::int64_t> offsets = element_offsets(places[i]);
    for (std::size_t j = 0; j < offsets.size(); ++j) values[offsets[j]] = (*known)[j];
  }
  buffer.symbolic = std::move(values);
}

}  // namespace

Step copy_step(const Tensor& from, const Tensor& to) {
  return {std::make_shared<Assemble>("copy"), {from}, {to}, to.rank()};
}

Tensor contiguous(const Tensor& x) {
  if (is_contiguous(x)) return x;
  Tensor result = copy(x, first_axes(x.rank()));
  join_symbolic({x}, {result});
  set_origin({.kind = Origin::Kind::copy, .result = result, .args = {x}});
  return result;
}

Tensor with_contiguous_rows(const Tensor& x) {
  if (has_contiguous_rows(x)) return x;
  // What repeats along other axes is copied once.
  Tensor once = without_repeats(x);
  once.shape.back() = x.shape.back();
  Axes order = memory_order({once});
  std::erase(order, x.rank() - 1);
  order.push_back(x.rank() - 1);
  Tensor result = broadcast_to(copy(once, order), x.shape);
  set_origin({.kind = Origin::Kind::copy, .result = result, .args = {x}});
  return result;
}

Tensor reshape(const Tensor& x, const Dims& shape) {
  x.graph().require(equal(x.size(), product(shape)), "cannot reshape [{}] to [{}]", {x.shape, shape});
  // Exporters flatten a batch for a product, and restore it afterwards.
  const Origin* const copied = origin_of(x, Origin::Kind::flattened);
  if (copied && copied->args[0].shape == shape) return copied->args[0];
  if (std::optional<Tensor> view = view_as(x, shape)) return std::move(*view);
  return view_as(contiguous(x), shape).value();
}

Tensor concat(Tensors pieces, std::size_t axis) {
  if (pieces.size() == 1) return pieces[0];
  Graph& graph = pieces[0].graph();
  Dims shape = pieces[0].shape;
  Dim total = 0;
  for (const Tensor& piece : pieces) {
    graph.require(piece.rank() == shape.size() ? 1 : 0, "cannot join [{}] and [{}]", {pieces[0].shape, piece.shape});
    for (std::size_t i = 0; i < shape.size(); ++i) shape[i] = piece.shape[i].known() ? piece.shape[i] : shape[i];
    total = total + piece.shape[axis];
  }
  for (Tensor& piece : pieces) {
    shape[axis] = piece.shape[axis];
    piece = with_shape(piece, shape);
  }
  shape[axis] = total;
  const Axes order = memory_order(pieces);
  Tensor result = graph.allocate(pieces[0].type(), shape, order);
  Tensors places;
  Dim start = 0;
  for (const Tensor& piece : pieces) {
    places.push_back(slice(result, axis, start, piece.shape[axis]));
    start = start + piece.shape[axis];
  }
  assemble("concat", pieces, places, order);
  join_symbolic(pieces, places);
  set_origin({.kind = Origin::Kind::concat, .result = result, .args = std::move(pieces), .axis = axis});
  return result;
}

Tensor embed(const Tensor& x, const Dims& shape, const Dims& starts, const Tensor& fill, const Axes& given_order) {
  const Axes order = given_order.empty() ? first_axes(x.rank()) : given_order;
  Tensor result = x.graph().allocate(x.type(), x.graph().require_shape(shape), order);
  // The margins are cut off from the outermost axis inwards, and what is left is x's place.
  Tensors from;
  Tensors to;
  Tensor rest = result;
  for (const std::size_t axis : order) {
    const Dim end = starts[axis] + x.shape[axis];
    for (const Tensor& margin : {slice(rest, axis, 0, starts[axis]), slice(rest, axis, end, shape[axis] - end)}) {
      if (margin.shape[axis] == 0) continue;
      from.push_back(broadcast_to(fill, margin.shape));
      to.push_back(margin);
    }
    rest = slice(rest, axis, starts[axis], x.shape[axis]);
  }
  from.push_back(x);
  to.push_back(rest);
  assemble("pad", std::move(from), std::move(to), order);
  return result;
}

Tensor crop(Tensor x, const Dims& before, const Dims& after) {
  const Dims whole = x.shape;
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    const Dim cut = max(-before[axis], 0);
    const Dim kept = whole[axis] - cut - max(-after[axis], 0);
    x.graph().require(at_most(0, kept), "the pads [{}] and [{}] cut more than [{}] has", {before, after, whole});
    x = slice(x, axis, cut, max(kept, 0));
  }
  return x;
}

Tensor pad(Tensor x, const Dims& before, const Dims& after, const Tensor& fill) {
  const Dims whole = x.shape;
  Dims shape;
  Dims starts;
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    const Dim length = whole[axis] + before[axis] + after[axis];
    x.graph().require(at_most(0, length), "the pads [{}] and [{}] cut more than [{}] has", {before, after, whole});
    if (before[axis].low() >= 0 && after[axis].low() >= 0) {
      starts.push_back(before[axis]);
      shape.push_back(length);
      continue;
    }
    // A cut at one end may reach into the padding of the other.
    const Dim cut = min(max(-before[axis], 0), whole[axis]);
    x = slice(x, axis, cut, max(whole[axis] - cut - max(-after[axis], 0), 0));
    shape.push_back(max(length, 0));
    starts.push_back(min(max(before[axis], 0), shape.back()));
  }
  return shape == x.shape ? x : embed(x, shape, starts, fill, memory_order({x}));
}

Tensor overwrite(const Tensor& data, const Tensor& updates, const std::function<Tensor(const Tensor&)>& within) {
  const Tensor result = data.graph().allocate(data.type(), data.shape);
  return data.graph().add({std::make_shared<Assemble>("overwrite"),
                           {data, updates},
                           {result, within(result)},
                           std::max(data.rank(), updates.rank())});
}

Tensor choose(const Dim& condition, const Tensor& then, const Tensor& otherwise) {
  Dims shape;
  for (std::size_t axis = 0; axis < then.rank(); ++axis) {
    shape.push_back(select(condition, then.shape[axis], otherwise.shape[axis]));
  }
  Tensor result = then.graph().allocate(then.type(), shape);
  Tensors sources = {then, otherwise};
  for (Tensor& source : sources) source.shape = shape;
  assemble("branch", std::move(sources), {result, result}, first_axes(shape.size()), {condition, negate(condition)});
  return result;
}

}  // namespace inloop::native
