// RNN, GRU and LSTM in float64. Few models have them; they are here so that verify can evaluate any model in float64.
#include <algorithm>
#include <cmath>

#include "native/primitives/lines.hpp"
#include "native/primitives/recurrent.hpp"

namespace inloop::native {
namespace {

using Kind = Recurrence::Kind;

/// The positions of the step's operands. Each is one line for each row of the batch.
enum Position : std::uint8_t {
  inputs,
  weights,
  bias,
  peepholes,
  length,
  first_hidden,
  first_state,
  all_hidden,
  hidden,
  state,
  next_hidden,
  reset_hidden,
  operand_count,
};

/// The loop over time of one row.
class RowOverTime {
 public:
  RowOverTime(const Recurrence& layer, const Line* lines)
      : layer_(layer), lines_(lines), size_(lines[hidden].length), width_(lines[bias].length) {}

  void run() {
    const std::int64_t times = lines_[inputs].length / width_;
    const auto steps = lines_[length].at<std::int64_t>(0);
    if (steps < 0 || steps > times) fail("a sequence length of ", steps, " is not within 0 and ", times);
    for (std::int64_t k = steps * size_; k < times * size_; ++k) at(all_hidden, k) = 0;
    for (std::int64_t k = 0; k < size_; ++k) {
      at(hidden, k) = steps == 0 ? 0 : at(first_hidden, k);
      at(state, k) = steps == 0 ? 0 : at(first_state, k);
    }
    for (std::int64_t t = 0; t < steps; ++t) {
      now_ = layer_.reverse ? steps - 1 - t : t;
      for (std::int64_t k = 0; layer_.kind == Kind::gru_reset_first && k < size_; ++k) {
        at(reset_hidden, k) = activate(0, sum(1, k)) * at(hidden, k);
      }
      for (std::int64_t k = 0; k < size_; ++k) at(next_hidden, k) = cell(k);
      for (std::int64_t k = 0; k < size_; ++k) at(all_hidden, now_ * size_ + k) = at(hidden, k) = at(next_hidden, k);
    }
  }

 private:
  double& at(Position operand, std::int64_t index) const { return lines_[operand].at<double>(index); }

  double activate(int which, double x, bool clipped = true) const {
    if (clipped && layer_.clip > 0) x = std::clamp<double>(x, -layer_.clip, layer_.clip);
    const Gate& gate = layer_.gates[which];
    if (gate.op == Op::sigmoid) return 1 / (1 + std::exp(-x));
    if (gate.op == Op::tanh) return std::tanh(x);
    return gate.op == Op::relu ? std::max(x, 0.0) : std::clamp(gate.alpha * x + gate.beta, 0.0, 1.0);
  }

  // The two parts of what enters unit k of a gate, and both together.
  double from_input(std::int64_t gate, std::int64_t k) const { return at(inputs, now_ * width_ + gate * size_ + k); }
  double from_hidden(std::int64_t gate, std::int64_t k, Position source = hidden) const {
    double total = at(bias, gate * size_ + k);
    for (std::int64_t i = 0; i < size_; ++i) total += at(source, i) * at(weights, (gate * size_ + k) * size_ + i);
    return total;
  }
  double sum(std::int64_t gate, std::int64_t k) const { return from_input(gate, k) + from_hidden(gate, k); }

  /// Unit k's next hidden value.
  double cell(std::int64_t k) const {
    if (layer_.kind == Kind::rnn) return activate(0, sum(0, k));
    if (layer_.kind == Kind::lstm) {
      const auto gate = [&](std::int64_t which) {
        return activate(0, sum(which, k) + at(peepholes, which * size_ + k) * at(state, k));
      };
      at(state, k) = gate(2) * at(state, k) + gate(0) * activate(1, sum(3, k));
      return gate(1) * activate(2, at(state, k), false);
    }
    const double reset =
        layer_.kind == Kind::gru ? activate(0, sum(1, k)) * from_hidden(2, k) : from_hidden(2, k, reset_hidden);
    const double update = activate(0, sum(0, k));
    return (1 - update) * activate(1, from_input(2, k) + reset) + update * at(hidden, k);
  }

  const Recurrence& layer_;
  const Line* lines_;
  std::int64_t size_;
  std::int64_t width_;
  std::int64_t now_ = 0;
};

}  // namespace

Tensors recur_in_float64(const Recurrence& layer) {
  Graph& graph = layer.input.graph();
  const Dim& batch = layer.input.shape[0];
  const Dim& time = layer.input.shape[1];
  const Dim& size = layer.weights.shape[0];
  const Dim& width = layer.weights.shape[1];
  const auto for_all_rows = [&](const Tensor& given, const Dim& count) {
    return broadcast_to(given ? reshape(given, {count}) : scalar_like(layer.input, 0), {batch, count});
  };
  const auto lines_of = [&](const Dim& count) {
    return graph.allocate(ElementType::float64, graph.require_shape({batch, count}));
  };
  const Tensors given = {
      reshape(layer.input, {batch, time * width}),
      for_all_rows(transpose(layer.weights, {1, 0}), size * width),
      for_all_rows(layer.bias, width),
      for_all_rows(layer.peepholes, 3 * size),
      broadcast_to(layer.lengths ? insert_axis(layer.lengths, 1) : tensor_of(graph, time), {batch, 1}),
      layer.hidden,
      layer.state};
  const Tensors results = {lines_of(time * size), lines_of(size), lines_of(size), lines_of(size), lines_of(size)};
  const auto run = [layer](const Line* lines) { RowOverTime(layer, lines).run(); };
  for_each_line("recurrence in float64", line_by_line<operand_count>(run), given, results);
  return {reshape(results[0], {batch, time, 1, size}), insert_axis(results[1], 1), insert_axis(results[2], 1)};
}

}  // namespace inloop::native
