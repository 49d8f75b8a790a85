// The loop over time of RNN, GRU and LSTM.
#include <algorithm>

#include "native/primitives/packed_matrix.hpp"
#include "native/primitives/primitives.hpp"

namespace inloop::native {
namespace {

using Kind = Recurrence::Kind;

/// The positions of the step's operands. An omitted one is empty.
enum Input : std::uint8_t { input, first_hidden, first_state, lengths, bias, peepholes, weights };
enum Output : std::uint8_t { all_hidden, last_hidden, last_state, scratch };

/// Rows of working memory are whole vectors on every instruction set, with one to spare.
std::int64_t padded(std::int64_t count) { return (count + 31) / 16 * 16; }

class Recurrent final : public Primitive {
 public:
  Recurrent(const Recurrence& layer, const TypedKernels& kernels)
      : layer_(layer), kernels_(kernels), size_(layer.weights.shape[0].factor), gates_(layer.weights.shape[1].factor) {}

  std::string describe() const override {
    return text(layer_.kind == Kind::rnn    ? "rnn "
                : layer_.kind == Kind::lstm ? "lstm "
                                            : "gru ",
                size_, layer_.reverse ? " in reverse" : "");
  }
  std::unique_ptr<Task> task(const Step& step) const override { return std::make_unique<Work>(*this, step); }
  double work_per_element(const Step& /*step*/) const override { return static_cast<double>(size_); }

  void pack(Step& step) override {
    if (!layer_.weights.is_constant()) return;
    const Dim& batch = step.inputs[input].shape[0];
    const Usage usage = {.few_rows = batch.hint() <= 3, .many_rows = batch.high() > 3};
    for (int i = 0; i < products(); ++i) {
      const Tensor matrix = slice(layer_.weights, 1, first_column(i), columns(i));
      packed_[i] =
          PackedMatrix::of(matrix, {}, Method::of(ElementType::float32, size_, columns(i), true, size_), usage);
    }
  }

  /// The floats of working memory for each row of the batch.
  std::int64_t row_floats() const { return 4 * padded(size_) + padded(gates_); }

 private:
  // A GRU that resets first has a second product, for its last gate.
  int products() const { return layer_.kind == Kind::gru_reset_first ? 2 : 1; }
  std::int64_t first_column(int product) const { return product == 0 ? 0 : 2 * size_; }
  std::int64_t columns(int product) const { return products() == 1 ? gates_ : product == 0 ? 2 * size_ : size_; }

  class Work final : public Task {
   public:
    Work(const Recurrent& layer, const Step& step) : self_(layer), step_(step) {}

    Call bind(Frame& frame) override {
      const Tensor& x = step_.inputs[input];
      frame_ = &frame;
      batch_ = frame(x.shape[0]);
      time_ = frame(x.shape[1]);
      if (batch_ == 0) return {};
      const std::int64_t size = self_.size_;
      const std::int64_t row = self_.row_floats();
      hidden_ = floats(step_.outputs[scratch]);
      state_ = hidden_ + padded(size);
      reset_ = state_ + padded(size);
      candidate_ = reset_ + padded(size);
      sums_ = candidate_ + padded(size);
      for (int i = 0; i < self_.products(); ++i) {
        products_[i] = {.a = i == 0 ? hidden_ : reset_,
                        .out = i == 0 ? sums_ : candidate_,
                        .bias = floats(step_.inputs[bias]),
                        .rows = batch_,
                        .columns = self_.columns(i),
                        .depth = size,
                        .tap_count = 1,
                        .taps = &tap_,
                        .a_step = row,
                        .out_step = row};
        kernels_[i] = self_.packed_[i] ? self_.packed_[i]->bind(products_[i]) : self_.kernels_.tiles;
        if (self_.packed_[i]) continue;
        products_[i].weights = floats(step_.inputs[weights]) + self_.first_column(i);
        products_[i].weight_step = frame(step_.inputs[weights].strides[0]);
        products_[i].panel_vectors = self_.gates_ + 1;
      }
      return call_run(this);
    }

    void run() {
      const std::int64_t size = self_.size_;
      const std::int64_t row = self_.row_floats();
      const Tensor& given = step_.inputs[lengths];
      lengths_ = given.shape[0] == 0 ? nullptr : reinterpret_cast<const std::int64_t*>((*frame_)(given));
      float* const all = floats(step_.outputs[all_hidden]);
      for (std::int64_t b = 0; b < batch_; ++b) {
        if (length(b) < 0 || length(b) > time_) {
          fail("a sequence length of ", length(b), " is not within 0 and ", time_);
        }
        std::fill(all + (b * time_ + length(b)) * size, all + (b + 1) * time_ * size, 0.0F);
        start(step_.inputs[first_hidden], b, hidden_ + b * row);
        start(step_.inputs[first_state], b, state_ + b * row);
      }
      run_steps(all);
      for (std::int64_t b = 0; b < batch_; ++b) {
        std::copy_n(hidden_ + b * row, size, floats(step_.outputs[last_hidden]) + b * size);
        std::copy_n(state_ + b * row, size, floats(step_.outputs[last_state]) + b * size);
      }
    }

   private:
    float* floats(const Tensor& tensor) const {
      return tensor.shape[0] == 0 ? nullptr : reinterpret_cast<float*>((*frame_)(tensor));
    }
    std::int64_t length(std::int64_t b) const { return lengths_ ? lengths_[b] : time_; }

    /// As in ONNX Runtime, the last state of an empty sequence is zero.
    void start(const Tensor& initial, std::int64_t b, float* to) const {
      const float* const from = floats(initial) + b * (*frame_)(initial.strides[0]);
      const std::int64_t step = (*frame_)(initial.strides[1]);
      for (std::int64_t k = 0; k < self_.size_; ++k) to[k] = length(b) == 0 ? 0 : from[k * step];
    }

    void run_steps(float* all) {
      const Recurrence& layer = self_.layer_;
      const std::int64_t size = self_.size_;
      const TypedKernels& kernels = self_.kernels_.for_rows(size);
      const std::int64_t row = self_.row_floats();
      const Tensor& x = step_.inputs[input];
      const float* const inputs = floats(x);
      const std::int64_t batch_step = (*frame_)(x.strides[0]);
      const std::int64_t time_step = (*frame_)(x.strides[1]);
      const auto finish = layer.kind == Kind::rnn ? kernels.rnn : layer.kind == Kind::lstm ? kernels.lstm : kernels.gru;
      Cell cell = {.peepholes = floats(step_.inputs[peepholes]), .size = size, .clip = layer.clip};
      std::ranges::copy(layer.gates, cell.gates);
      for (std::int64_t t = 0; t < time_; ++t) {
        for (int i = 0; i < self_.products(); ++i) {
          const bool last = i + 1 == self_.products();
          kernels_[i](&products_[i]);
          for (std::int64_t b = 0; b < batch_; ++b) {
            if (t >= length(b)) continue;
            const std::int64_t now = layer.reverse ? length(b) - 1 - t : t;
            cell.input = inputs + b * batch_step + now * time_step;
            cell.recurrent = sums_ + b * row;
            cell.candidate = i == 1 ? candidate_ + b * row : nullptr;
            cell.previous = hidden_ + b * row;
            cell.hidden = (last ? hidden_ : reset_) + b * row;
            cell.state = state_ + b * row;
            (last ? finish : kernels.gru_reset)(cell);
            if (last) std::copy_n(cell.hidden, size, all + (b * time_ + now) * size);
          }
        }
      }
    }

    const Recurrent& self_;
    const Step& step_;
    const Frame* frame_ = nullptr;
    std::int64_t batch_ = 0;
    std::int64_t time_ = 0;
    std::int64_t tap_ = 0;
    const std::int64_t* lengths_ = nullptr;
    float* hidden_ = nullptr;
    float* state_ = nullptr;
    float* reset_ = nullptr;
    float* candidate_ = nullptr;
    float* sums_ = nullptr;
    Product products_[2] = {};
    ProductKernel kernels_[2] = {};
  };

  Recurrence layer_;
  const TypedKernels& kernels_;
  std::int64_t size_;
  std::int64_t gates_;
  std::shared_ptr<const PackedMatrix> packed_[2];  ///< Null unless the weights are constant.
};

}  // namespace

Tensors recur(const Recurrence& layer) {
  Graph& graph = layer.input.graph();
  constexpr ElementType type = ElementType::float32;
  const auto primitive = std::make_shared<Recurrent>(layer, graph.kernels.float32);
  const Tensor omitted = graph.constant(std::vector<float>());
  const auto optional = [&](const Tensor& given) { return given ? contiguous(given) : omitted; };
  const Dim& batch = layer.input.shape[0];
  const Dim& size = layer.weights.shape[0];
  const Tensors results = {graph.allocate(type, graph.require_shape({batch, layer.input.shape[1], size})),
                           graph.allocate(type, {batch, size}), graph.allocate(type, {batch, size}),
                           graph.scratch(type, batch * primitive->row_floats())};
  graph.add(
      {primitive,
       {with_contiguous_rows(layer.input), layer.hidden, layer.state, optional(layer.lengths), optional(layer.bias),
        optional(layer.peepholes), layer.weights.is_constant() ? omitted : with_contiguous_rows(layer.weights)},
       results,
       1});
  return {results.begin(), results.begin() + scratch};
}

}  // namespace inloop::native
