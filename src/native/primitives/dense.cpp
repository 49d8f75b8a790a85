// A product with constant weights: dense layers and convolutions, with what follows them fused in.
#include <algorithm>

#include "native/limits.hpp"
#include "native/primitives/lane_chain.hpp"
#include "native/primitives/loops.hpp"
#include "native/primitives/primitives.hpp"
#include "native/primitives/products.hpp"
#include "native/primitives/repeats.hpp"

namespace inloop::native {
namespace {

/// From so many weights on, comparing a row with the one before it costs under 1% of its product.
constexpr std::int64_t fewest_weights_to_compare = 2048;
/// A layer of so many weights takes a good part of the second cache, and may not all be there in the next call.
constexpr std::int64_t fewest_weights_to_turn = 65536;
/// Repeats are looked for among groups of up to so many rows, such as a particle's edges, and otherwise among rows.
constexpr std::int64_t largest_unit = 32;

/// The first input is [rows..., taps..., run], and a second is added to the result. A second output is working memory.
class Dense final : public Primitive {
 public:
  explicit Dense(Layer layer)
      : layer_(std::move(layer)),
        kernels_(layer_.matrix.graph().kernels.of(layer_.matrix.type()).for_rows(columns())) {}

  std::string describe() const override {
    std::string words = text("dense ", depth(), "x", columns(), layer_.method);
    for (const auto& [op, where] : layer_.folded) {
      using enum Layer::Folded::Where;
      words += text(where == input ? " after " : " + ", where == bias && op == Op::add ? "bias" : name_of(op));
    }
    return words;
  }
  Action action() const override { return Action::dense; }
  std::vector<std::int64_t> settings() const override {
    std::vector<std::int64_t> all = {depth(), columns(), static_cast<std::int64_t>(layer_.method.kind),
                                     layer_.method.splits};
    for (const auto& [op, where] : layer_.folded) {
      all.insert(all.end(), {static_cast<std::int64_t>(op), static_cast<std::int64_t>(where)});
    }
    return all;
  }
  std::unique_ptr<Task> task(const Step& step) const override { return std::make_unique<Work>(*this, step); }
  std::int64_t row_multiple() const override { return layer_.method.kind == Method::Kind::dots ? 1 : kernels_.lanes; }
  double work_per_element(const Step& /*step*/) const override {
    return static_cast<double>(std::min(depth(), columns()));
  }

  Layer* layer() override { return &layer_; }
  bool makes_zeros() const override {
    return (layer_.rectifier == Rectifier::relu || layer_.rectifier == Rectifier::capped) && !layer_.activation;
  }
  void allow_integers() override {
    if (layer_.method.kind == Method::Kind::columns && suits_integers(layer_.matrix, layer_.usage)) {
      layer_.method = {Method::Kind::integers};
    }
  }

  void pack(Step& step) override {
    Graph& graph = layer_.matrix.graph();
    const ElementType type = layer_.matrix.type();
    packed_ = PackedMatrix::of(layer_.matrix, layer_.scale, layer_.method, layer_.usage);
    if (layer_.method.kind == Method::Kind::integers) {
      const Dim rows = product(part(step.outputs[0].shape, 0, step.parallel_axes));
      step.outputs.push_back(graph.scratch(ElementType::uint8, packed_->scratch_bytes(rows)));
    }
    if (layer_.activation) activation_ = graph.kernels.elementwise(*layer_.activation, type, type);
    if (layer_.bias.empty()) return;
    with_native_type(type, [&]<class T>(T) {
      bias_.reserve(layer_.bias.size() * sizeof(T));
      std::ranges::transform(layer_.bias, reinterpret_cast<T*>(bias_.data()), cast_element<T, double>);
    });
  }

 private:
  std::int64_t depth() const { return layer_.matrix.shape[0].factor; }
  std::int64_t columns() const { return layer_.matrix.shape[1].factor; }

  class Work final : public Task {
   public:
    Work(const Dense& dense, const Step& step) : dense_(dense), step_(step), loops_(looped(step), step.parallel_axes) {
      const Tensor& x = step.inputs[0];
      taps_.resize(product(part(x.shape, step.parallel_axes, x.rank() - 1)).factor);
      product_ = {.bias = dense.bias_.data(),
                  .columns = dense.columns(),
                  .depth = x.shape.back().factor,
                  .tap_count = std::ssize(taps_),
                  .taps = taps_.data(),
                  .parameter = dense.layer_.parameter,
                  .rectifier = dense.layer_.rectifier};
      compares_ = dense.depth() * dense.columns() >= fewest_weights_to_compare &&
                  dense.layer_.method.kind != Method::Kind::depthwise;
      turns_ = dense.depth() * dense.columns() >= fewest_weights_to_turn;
      const Dim inner = step.parallel_axes >= 3 ? x.shape[step.parallel_axes - 1] : 1;
      if (inner.known() && inner.factor > 0 && inner.factor <= largest_unit) usual_unit_ = inner.factor;
    }

    Call bind(Frame& frame) override {
      if (!loops_.bind(frame)) return {};
      const Tensor& x = step_.inputs[0];
      std::size_t known = 1;
      for (std::size_t axis = x.rank() - 1; axis-- > step_.parallel_axes; known *= x.shape[axis].factor) {
        const std::int64_t stride = frame(x.strides[axis]);
        for (std::size_t i = known; i < known * x.shape[axis].factor; ++i) taps_[i] = taps_[i - known] + stride;
      }
      product_.rows = loops_.length(0);
      product_.out_step = loops_.step(0, 0);
      product_.a_step = loops_.step(1, 0);
      product_.out = loops_.start(0);
      product_.a = loops_.start(1);
      if (step_.inputs.size() > 1) {
        product_.addend_step = loops_.step(2, 0);
        product_.addend_group_step = loops_.step(2, 1);
        product_.addend = loops_.start(2);
      }
      if (step_.outputs.size() > 1) product_.scratch = frame(step_.outputs[1]);
      if (const LaneChain* const chain = dense_.layer_.chain.get()) {
        if (const std::int64_t taken = chain->rows_taken(product_.rows); taken != 0) return bind_chain(frame, taken);
      }
      kernel_ = dense_.packed_->bind(product_);
      const bool takes_groups = dense_.packed_->takes_groups(kernel_) && (!compares_ || product_.rows <= largest_unit);
      inner_ = takes_groups ? 2 : 1;
      product_.more_groups = takes_groups ? loops_.length(1) - 1 : 0;
      product_.a_group_step = loops_.step(1, 1);
      product_.activation = dense_.activation_.for_count(product_.rows * loops_.length(1) * product_.columns);
      unit_ = compares_ ? rows_of_a_unit() : 0;
      if (loops_.depth() == 0 && turns_) return {run_and_turn, this};
      return loops_.depth() <= inner_ && unit_ == 0 ? Call{kernel_, &product_} : call_run(this);
    }

    void run() {
      loops_.for_each(inner_, [&](std::byte* const* at) {
        product_.out = at[0];
        product_.a = at[1];
        if (product_.addend) product_.addend = at[2];
        if (unit_ == 0) return kernel_(&product_);
        multiply_distinct(kernel_, product_, {unit_, step_.inputs[0].buffer->element_bytes});
      });
    }

   private:
    static std::vector<const Tensor*> looped(const Step& step) {
      std::vector<const Tensor*> operands = {step.outputs.data()};
      for (const Tensor& input : step.inputs) operands.push_back(&input);
      return operands;
    }

    /// The step's rows are one loop, of which the chain takes the first.
    Call bind_chain(Frame& frame, std::int64_t taken) {
      const bool is_last = !step_.borrowed.empty();
      if (is_last) {
        lanes_ = dense_.layer_.chain->product(frame(step_.outputs[1]));
        lanes_.in = frame(step_.borrowed[0]);
        lanes_.in_step = frame(step_.borrowed[0].strides[0]);
        lanes_.out = product_.out;
        lanes_.out_step = product_.out_step;
        lanes_.rows = taken;
      }
      const std::int64_t bytes = taken * step_.inputs[0].buffer->element_bytes;
      product_.rows -= taken;
      product_.a = loops_.start(1) + bytes * product_.a_step;
      product_.out = loops_.start(0) + bytes * product_.out_step;
      product_.more_groups = 0;
      product_.activation = dense_.activation_.for_count(product_.rows * product_.columns);
      kernel_ = product_.rows == 0 ? nullptr : dense_.packed_->bind(product_);
      return is_last ? Call{run_chain, this} : Call{kernel_, &product_};
    }

    static void run_chain(const void* task) {
      const Work& self = *static_cast<const Work*>(task);
      self.dense_.layer_.chain->run(self.lanes_);
      if (self.kernel_) self.kernel_(&self.product_);
    }

    /// Each call starts with the weights that the last one ended with.
    static void run_and_turn(const void* task) {
      Work& self = *static_cast<Work*>(const_cast<void*>(task));
      self.product_.backwards = !self.product_.backwards;
      self.kernel_(&self.product_);
    }

    /// 0 if there are too few rows to look for repeats.
    std::int64_t rows_of_a_unit() const {
      constexpr std::int64_t fewest_rows = 12;
      if (product_.rows * (product_.more_groups + 1) < fewest_rows) return 0;
      if (product_.more_groups != 0) return product_.rows;
      return product_.rows % usual_unit_ == 0 ? usual_unit_ : 1;
    }

    Product product_ = {};
    const Dense& dense_;
    const Step& step_;
    Loops loops_;
    std::vector<std::int64_t> taps_;
    ProductKernel kernel_ = nullptr;
    /// How many of the loops the kernel takes.
    std::size_t inner_ = 1;
    bool compares_ = false;
    bool turns_ = false;
    std::int64_t usual_unit_ = 1;
    std::int64_t unit_ = 0;
    LaneProduct lanes_ = {};
  };

  Layer layer_;
  const TypedKernels& kernels_;
  ElementKernels activation_;
  std::shared_ptr<const PackedMatrix> packed_;
  Storage bias_;
};

/// x as [rows..., taps..., run], with the run contiguous and as long as the layout allows.
Tensor in_runs(const Tensor& x, std::size_t row_axes) {
  const Tensor windows = with_contiguous_rows(x);
  for (std::size_t axis = row_axes;; ++axis) {
    const std::optional<Tensor> merged =
        view_as(windows, concatenated(part(x.shape, 0, axis), {product(part(x.shape, axis))}));
    if (merged && has_contiguous_rows(*merged)) return *merged;
  }
}

}  // namespace

Tensor dense(const Tensor& x, std::size_t axes, const Tensor& matrix, bool depthwise) {
  Graph& graph = x.graph();
  // Weights that are one value repeated cost the file nothing, but fusing and packing spell them out.
  if (matrix.size().factor > matrix.buffer->size.factor) {
    graph.count_packed(4 * matrix.size().factor * matrix.buffer->element_bytes);
  }
  const std::size_t row_axes = x.rank() - axes;
  const Dims rows = part(x.shape, 0, row_axes);
  const Dim count = product(rows);
  // One row for each event: there is no axis but the batch.
  const bool one_row = axes == 1 && product(part(rows, 1)) == 1 &&
                       (count.known() || (count.factor == 1 && count.term->kind == Term::Kind::root));
  Tensor input = depthwise ? with_contiguous_rows(x) : in_runs(x, row_axes);
  const std::int64_t depth = matrix.shape[0].factor;
  // A long window along a waveform is as good as a row. With more channels, whether it is in one piece could depend
  // on padding, and so on the instruction set.
  constexpr std::int64_t long_window = 16;
  const bool waveform = x.shape.back() == 1 && input.shape.back() == depth && depth >= long_window;
  const std::int64_t channels = waveform ? depth : x.shape.back().factor;
  const Method method = depthwise ? Method{Method::Kind::depthwise}
                                  : Method::of(x.type(), depth, matrix.shape[1].factor, one_row, channels);
  const Usage usage = axes == 1 ? Usage::of(count) : Usage{.many_rows = true};

  if (method.kind == Method::Kind::dots && input.rank() > row_axes + 1) {
    input = reshape(input, concatenated(part(input.shape, 0, input.rank() - 1), {input.shape.back() / 8, 8}));
  }
  if (product(part(input.shape, row_axes, input.rank() - 1)).factor > limits::taps) fail("the window is too large");
  // The rows are taken in the order in which they lie, so that they form as few loops as possible.
  Axes order = axes == 1 ? memory_order({index_axis(input, row_axes)}) : first_axes(row_axes);
  order.push_back(row_axes);
  input = transpose(input, order);

  const auto primitive = std::make_shared<Dense>(Layer{matrix, method, usage});
  const Dims shape = concatenated(part(input.shape, 0, row_axes), {matrix.shape[1]});
  const Tensor result = allocate_product({input}, shape, primitive->row_multiple());
  return transpose(graph.add({primitive, {input}, {result}, row_axes}), inverse(order));
}

}  // namespace inloop::native
