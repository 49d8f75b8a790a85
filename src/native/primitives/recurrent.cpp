// The loop over time of RNN, GRU and LSTM. A block of the batch's rows takes each step together, in both directions.
#include "native/primitives/recurrent.hpp"

#include <algorithm>
#include <array>

#include "native/primitives/packed_matrix.hpp"

namespace inloop::native {
namespace {

using Kind = Recurrence::Kind;

/// The positions of one direction's operands. The step has them for each direction in turn. An omitted one is empty.
enum Input : std::uint8_t { input, first_hidden, first_state, lengths, bias, peepholes, weights, inputs_per_direction };
enum Output : std::uint8_t { all_hidden, last_hidden, last_state, scratch, integer_scratch };

/// Four tiles. More rows would push the weights out of the second cache.
constexpr std::int64_t block_rows = 24;
constexpr std::int64_t most_directions = 2;
/// The hidden state, the cell state and four gates.
constexpr std::int64_t planes = 6;
constexpr std::int64_t widest_vector = Storage::slack / sizeof(float);

class Recurrent final : public Primitive {
 public:
  explicit Recurrent(std::span<const Recurrence> directions)
      : directions_(directions.begin(), directions.end()),
        size_(directions[0].weights.shape[0].factor),
        gates_(directions[0].weights.shape[1].factor) {}

  std::string describe() const override {
    const char* const name = kind() == Kind::rnn ? "rnn " : kind() == Kind::lstm ? "lstm " : "gru ";
    const char* const way = directions_.size() > 1 ? " both ways" : directions_[0].reverse ? " in reverse" : "";
    return text(name, size_, way, in_integers_ ? " in int16" : "");
  }
  Action action() const override { return Action::recurrence; }
  std::vector<std::int64_t> settings() const override {
    return {static_cast<std::int64_t>(kind()), size_, std::ssize(directions_), in_integers_ ? 1 : 0};
  }
  std::unique_ptr<Task> task(const Step& step) const override { return std::make_unique<Work>(*this, step); }
  double work_per_element(const Step& /*step*/) const override { return static_cast<double>(size_); }

  void allow_integers() override {
    in_integers_ = std::ranges::all_of(
        directions_, [](const Recurrence& each) { return each.weights.is_constant() && suits_integers(each.weights); });
  }

  void pack(Step& step) override {
    const Dim& batch = step.inputs[input].shape[0];
    Dim integer_bytes = 0;
    for (std::size_t d = 0; d < directions_.size(); ++d) {
      for (int i = 0; i < products() && directions_[d].weights.is_constant(); ++i) {
        const Method method = in_integers_ ? Method{Method::Kind::integers}
                                           : Method::of(ElementType::float32, size_, columns(i), true, size_);
        const Tensor matrix = slice(directions_[d].weights, 1, first_column(i), columns(i));
        packed_[d][i] = PackedMatrix::of(matrix, {}, method, Usage::of(batch));
        integer_bytes = max(integer_bytes, packed_[d][i]->scratch_bytes(min(batch, block_rows)));
      }
    }
    Graph& graph = step.inputs[input].graph();
    const Dim rows = min(batch, block_rows) * std::ssize(directions_);
    const Dim floats = rows * (planes * pitch() + sums_pitch()) + (planes + 2) * widest_vector;
    step.outputs.push_back(graph.scratch(ElementType::float32, floats));
    step.outputs.push_back(graph.scratch(ElementType::uint8, integer_bytes));
  }

 private:
  Kind kind() const { return directions_[0].kind; }
  std::int64_t pitch() const { return round_up(size_, 8); }
  std::int64_t sums_pitch() const { return round_up(gates_, widest_vector); }
  // A GRU that resets first has a second product, for its last gate.
  int products() const { return kind() == Kind::gru_reset_first ? 2 : 1; }
  std::int64_t first_column(int product) const { return product == 0 ? 0 : 2 * size_; }
  std::int64_t columns(int product) const { return products() == 1 ? gates_ : product == 0 ? 2 * size_ : size_; }

  class Work final : public Task {
   public:
    Work(const Recurrent& layer, const Step& step)
        : self_(layer), step_(step), directions_(std::ssize(layer.directions_)) {}

    Call bind(Frame& frame) override {
      frame_ = &frame;
      batch_ = frame(step_.inputs[input].shape[0]);
      time_ = frame(step_.inputs[input].shape[1]);
      rows_ = 0;
      return batch_ == 0 ? Call{} : call_run(this);
    }

    void run() {
      const Tensor& given = step_.inputs[lengths];
      lengths_ = given.shape[0] == 0 ? nullptr : reinterpret_cast<const std::int64_t*>((*frame_)(given));
      for (std::int64_t first = 0, blocks = (batch_ + block_rows - 1) / block_rows; blocks > 0; --blocks) {
        const std::int64_t rows = blocks == 1 ? batch_ - first : (batch_ - first) / blocks;
        if (rows != rows_) arrange(rows);
        run_block(first);
        first += rows;
      }
    }

   private:
    /// One row of the batch, in one direction.
    struct Series {
      const float* input;  ///< At the first step that it takes.
      float* output;
      std::int64_t input_step, output_step, length;
      /// Of its last states.
      std::int64_t offset;
    };

    const Tensor& operand(std::int64_t direction, Input which) const {
      return step_.inputs[direction * inputs_per_direction + which];
    }
    float* floats(const Tensor& tensor) const {
      return tensor.shape[0] == 0 ? nullptr : reinterpret_cast<float*>((*frame_)(tensor));
    }

    /// Lays out the working memory for blocks of so many rows.
    void arrange(std::int64_t rows) {
      rows_ = rows;
      const Recurrence& layer = self_.directions_[0];
      const TypedKernels& all = layer.input.graph().kernels.float32;
      const std::int64_t values = directions_ * rows * self_.pitch();
      const TypedKernels& kernels = all.for_rows(self_.size_).for_one_row(values);
      const std::int64_t plane = round_up(values, kernels.lanes);
      float* const memory = floats(step_.outputs[scratch]);
      sums_ = memory + round_up(planes * plane, widest_vector) + widest_vector;
      cells_ = {inputs_.data(),
                sums_,
                floats(step_.inputs[peepholes]),
                memory,
                memory + plane,
                memory + 2 * plane,
                directions_ * rows,
                self_.size_,
                self_.pitch(),
                plane,
                self_.sums_pitch(),
                layer.clip};
      std::ranges::copy(layer.gates, cells_.activations);
      stages_[0] = layer.kind == Kind::rnn    ? kernels.rnn
                   : layer.kind == Kind::lstm ? kernels.lstm
                   : layer.kind == Kind::gru  ? kernels.gru
                                              : kernels.gru_reset;
      stages_[1] = kernels.gru_update;
      for (std::int64_t d = 0; d < directions_; ++d) {
        for (int i = 0; i < self_.products(); ++i) arrange_product(d, i, all);
      }
    }

    void arrange_product(std::int64_t d, int i, const TypedKernels& kernels) {
      Product& product = products_[d][i];
      product = {.a = (i == 0 ? cells_.hidden : cells_.state) + d * rows_ * cells_.pitch,
                 .out = sums_ + d * rows_ * cells_.recurrent_step,
                 .bias = floats(operand(d, bias)),
                 .rows = rows_,
                 .columns = self_.columns(i),
                 .depth = self_.size_,
                 .tap_count = 1,
                 .taps = &tap_,
                 .a_step = cells_.pitch,
                 .out_step = cells_.recurrent_step,
                 .scratch = (*frame_)(step_.outputs[integer_scratch])};
      kernels_[d][i] = self_.packed_[d][i] ? self_.packed_[d][i]->bind(product) : kernels.tiles;
      if (self_.packed_[d][i]) return;
      product.weights = floats(operand(d, weights)) + self_.first_column(i);
      product.weight_step = (*frame_)(operand(d, weights).strides[0]);
      product.panel_vectors = self_.gates_ + 1;
    }

    /// Sets up a sequence, as row `row` of the planes.
    void start(std::int64_t d, std::int64_t b, std::int64_t row) {
      const std::int64_t size = self_.size_;
      const std::int64_t length = lengths_ ? lengths_[b] : time_;
      if (length < 0 || length > time_) fail("a sequence length of ", length, " is not within 0 and ", time_);
      const Tensor& x = operand(d, input);
      const std::int64_t time_step = (*frame_)(x.strides[1]);
      const std::int64_t step = directions_ * size;
      float* const all = floats(step_.outputs[all_hidden]) + b * time_ * step + d * size;
      for (std::int64_t t = length; t < time_; ++t) std::fill_n(all + t * step, size, 0.0F);
      const bool reverse = self_.directions_[d].reverse && length > 0;
      const std::int64_t first = reverse ? length - 1 : 0;
      series_[row] = {floats(x) + b * (*frame_)(x.strides[0]) + first * time_step,
                      all + first * step,
                      reverse ? -time_step : time_step,
                      reverse ? -step : step,
                      length,
                      b * step + d * size};
      inputs_[row] = series_[row].input;
      for (const Input which : {first_hidden, first_state}) {
        const Tensor& initial = operand(d, which);
        const float* const from = floats(initial) + b * (*frame_)(initial.strides[0]);
        const std::int64_t stride = (*frame_)(initial.strides[1]);
        float* const to = (which == first_hidden ? cells_.hidden : cells_.state) + row * cells_.pitch;
        // As in ONNX Runtime, the last state of an empty sequence is zero.
        for (std::int64_t k = 0; k < size; ++k) to[k] = length == 0 ? 0 : from[k * stride];
        std::fill(to + size, to + cells_.pitch, 0.0F);
      }
      if (length == 0) finish(row);
    }

    void finish(std::int64_t row) const {
      const std::int64_t offset = series_[row].offset;
      std::copy_n(cells_.hidden + row * cells_.pitch, cells_.size, floats(step_.outputs[last_hidden]) + offset);
      std::copy_n(cells_.state + row * cells_.pitch, cells_.size, floats(step_.outputs[last_state]) + offset);
    }

    /// A sequence that has ended goes on with its last input, and its results are ignored.
    void run_block(std::int64_t first) {
      std::int64_t longest = 0;
      for (std::int64_t d = 0, row = 0; d < directions_; ++d) {
        for (std::int64_t b = first; b < first + rows_; ++b, ++row) {
          start(d, b, row);
          longest = std::max(longest, series_[row].length);
        }
      }
      for (std::int64_t t = 0; t < longest; ++t) {
        for (int i = 0; i < self_.products(); ++i) {
          for (std::int64_t turn = 0; turn < directions_; ++turn) {
            // Each step starts with the weights that the last one ended with.
            const std::int64_t d = t % 2 == 0 ? turn : directions_ - 1 - turn;
            products_[d][i].backwards = t % 2 != 0;
            kernels_[d][i](&products_[d][i]);
          }
          stages_[i](cells_);
        }
        for (std::int64_t row = 0; row < cells_.rows; ++row) {
          const Series& each = series_[row];
          if (t >= each.length) continue;
          std::copy_n(cells_.hidden + row * cells_.pitch, cells_.size, each.output + t * each.output_step);
          if (t + 1 < each.length) {
            inputs_[row] += each.input_step;
          } else {
            finish(row);
          }
        }
      }
    }

    const Recurrent& self_;
    const Step& step_;
    std::int64_t directions_;
    const Frame* frame_ = nullptr;
    std::int64_t batch_ = 0;
    std::int64_t time_ = 0;
    /// Those of the batch that the working memory is laid out for.
    std::int64_t rows_ = 0;
    std::int64_t tap_ = 0;
    const std::int64_t* lengths_ = nullptr;
    float* sums_ = nullptr;
    Cells cells_ = {};
    void (*stages_[2])(const Cells&) = {};
    Product products_[most_directions][2] = {};
    ProductKernel kernels_[most_directions][2] = {};
    std::array<Series, most_directions * block_rows> series_ = {};
    std::array<const float*, most_directions * block_rows> inputs_ = {};
  };

  std::vector<Recurrence> directions_;
  std::int64_t size_;
  std::int64_t gates_;
  bool in_integers_ = false;
  std::shared_ptr<const PackedMatrix> packed_[most_directions][2];  ///< Null unless the weights are constant.
};

/// Directions that have the same activations, and no peepholes.
Tensors recur_together(std::span<const Recurrence> directions) {
  const Recurrence& first = directions[0];
  Graph& graph = first.input.graph();
  const Tensor omitted = graph.constant(std::vector<float>());
  const auto optional = [&](const Tensor& given) { return given ? contiguous(given) : omitted; };
  Tensors operands;
  for (const Recurrence& each : directions) {
    operands.insert(operands.end(), {with_contiguous_rows(each.input), each.hidden, each.state, optional(each.lengths),
                                     optional(each.bias), optional(each.peepholes),
                                     each.weights.is_constant() ? omitted : with_contiguous_rows(each.weights)});
  }
  const Dims last = {first.input.shape[0], std::ssize(directions), first.weights.shape[0]};
  Tensors results = {
      graph.allocate(ElementType::float32, graph.require_shape({last[0], first.input.shape[1], last[1], last[2]})),
      graph.allocate(ElementType::float32, last), graph.allocate(ElementType::float32, last)};
  graph.add({std::make_shared<Recurrent>(directions), operands, results, 1});
  return results;
}

}  // namespace

Tensors recur(std::span<const Recurrence> directions) {
  const Recurrence& first = directions[0];
  const bool is_float32 = first.input.type() == ElementType::float32;
  if (directions.size() == 1) return is_float32 ? recur_together(directions) : recur_in_float64(first);
  if (is_float32 && !first.peepholes && std::ranges::equal(first.gates, directions[1].gates)) {
    return recur_together(directions);
  }
  Tensors results = recur(directions.first(1));
  const Tensors others = recur(directions.last(1));
  for (std::size_t i = 0; i < results.size(); ++i) results[i] = concat({results[i], others[i]}, results[i].rank() - 2);
  return results;
}

}  // namespace inloop::native
