// RNN, GRU and LSTM, once their inputs have been multiplied by their weights.
#pragma once

#include <span>

#include "native/primitives/primitives.hpp"

namespace inloop::native {

/// One direction of a recurrent layer. The gates lie side by side, in ONNX's order.
struct Recurrence {
  enum class Kind : std::uint8_t { rnn, gru, gru_reset_first, lstm };

  Kind kind;
  bool reverse;
  Tensor input;      ///< [batch, time, gates]: the input's part of the gates, with the biases.
  Tensor weights;    ///< [hidden, gates]
  Tensor bias;       ///< [gates], added to the hidden state's part. Optional.
  Tensor peepholes;  ///< [3 * hidden]. Optional.
  Tensor lengths;    ///< int64[batch]. Optional.
  Tensor hidden;     ///< [batch, hidden]
  Tensor state;      ///< [batch, hidden]
  float clip;
  Gate gates[3];
};

/// The hidden states [batch, time, directions, hidden], and the last hidden and cell states [batch, directions,
/// hidden].
Tensors recur(std::span<const Recurrence> directions);
/// The same for one direction in float64, in plain loops.
Tensors recur_in_float64(const Recurrence& layer);

}  // namespace inloop::native
