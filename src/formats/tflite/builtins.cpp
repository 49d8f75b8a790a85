// TFLite's own operators, most of which are TensorFlow's with their attributes in another form.
#include "formats/tflite/builtins.hpp"

#include <cmath>

#include "formats/graph/windows.hpp"

namespace inloop::formats::tflite {
namespace {

using namespace graph;

/// In the order of their codes.
constexpr std::string_view all_names =
    "ADD AVERAGE_POOL_2D CONCATENATION CONV_2D DEPTHWISE_CONV_2D DEPTH_TO_SPACE DEQUANTIZE EMBEDDING_LOOKUP FLOOR "
    "FULLY_CONNECTED HASHTABLE_LOOKUP L2_NORMALIZATION L2_POOL_2D LOCAL_RESPONSE_NORMALIZATION LOGISTIC "
    "LSH_PROJECTION LSTM MAX_POOL_2D MUL RELU RELU_N1_TO_1 RELU6 RESHAPE RESIZE_BILINEAR RNN SOFTMAX SPACE_TO_DEPTH "
    "SVDF TANH CONCAT_EMBEDDINGS SKIP_GRAM CALL CUSTOM EMBEDDING_LOOKUP_SPARSE PAD UNIDIRECTIONAL_SEQUENCE_RNN GATHER "
    "BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND TRANSPOSE MEAN SUB DIV SQUEEZE UNIDIRECTIONAL_SEQUENCE_LSTM STRIDED_SLICE "
    "BIDIRECTIONAL_SEQUENCE_RNN EXP TOPK_V2 SPLIT LOG_SOFTMAX DELEGATE BIDIRECTIONAL_SEQUENCE_LSTM CAST PRELU MAXIMUM "
    "ARG_MAX MINIMUM LESS NEG PADV2 GREATER GREATER_EQUAL LESS_EQUAL SELECT SLICE SIN TRANSPOSE_CONV SPARSE_TO_DENSE "
    "TILE EXPAND_DIMS EQUAL NOT_EQUAL LOG SUM SQRT RSQRT SHAPE POW ARG_MIN FAKE_QUANT REDUCE_PROD REDUCE_MAX PACK "
    "LOGICAL_OR ONE_HOT LOGICAL_AND LOGICAL_NOT UNPACK REDUCE_MIN FLOOR_DIV REDUCE_ANY SQUARE ZEROS_LIKE FILL "
    "FLOOR_MOD RANGE RESIZE_NEAREST_NEIGHBOR LEAKY_RELU SQUARED_DIFFERENCE MIRROR_PAD ABS SPLIT_V UNIQUE CEIL "
    "REVERSE_V2 ADD_N GATHER_ND COS WHERE RANK ELU REVERSE_SEQUENCE MATRIX_DIAG QUANTIZE MATRIX_SET_DIAG ROUND "
    "HARD_SWISH IF WHILE NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5 SCATTER_ND SELECT_V2 DENSIFY SEGMENT_SUM "
    "BATCH_MATMUL PLACEHOLDER_FOR_GREATER_OP_CODES CUMSUM CALL_ONCE BROADCAST_TO RFFT2D CONV_3D IMAG REAL COMPLEX_ABS "
    "HASHTABLE HASHTABLE_FIND HASHTABLE_IMPORT HASHTABLE_SIZE REDUCE_ALL CONV_3D_TRANSPOSE VAR_HANDLE READ_VARIABLE "
    "ASSIGN_VARIABLE BROADCAST_ARGS RANDOM_STANDARD_NORMAL BUCKETIZE RANDOM_UNIFORM MULTINOMIAL GELU "
    "DYNAMIC_UPDATE_SLICE RELU_0_TO_1 UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_SUM ATAN2 "
    "UNSORTED_SEGMENT_MIN SIGN";

/// TensorFlow's operator, and its attributes in the order of the options' fields. A bool's name has a "?" before it.
struct Twin {
  std::string_view op;
  std::vector<std::string_view> attributes = {};
};

/// Any other has TensorFlow's name, in capitals and with underscores.
const std::map<std::string_view, Twin> twins = {
    {"BATCH_MATMUL", {"BatchMatMulV2", {"?adj_x", "?adj_y"}}},
    {"BATCH_TO_SPACE_ND", {"BatchToSpaceND"}},
    {"CUMSUM", {"Cumsum", {"?exclusive", "?reverse"}}},
    {"LOGISTIC", {"Sigmoid"}},
    {"MEAN", {"Mean", {"?keep_dims"}}},
    {"ONE_HOT", {"OneHot", {"axis"}}},
    {"PACK", {"Pack", {"N", "axis"}}},
    {"PADV2", {"PadV2"}},
    {"REDUCE_ALL", {"All", {"?keep_dims"}}},
    {"REDUCE_ANY", {"Any", {"?keep_dims"}}},
    {"REDUCE_MAX", {"Max", {"?keep_dims"}}},
    {"REDUCE_MIN", {"Min", {"?keep_dims"}}},
    {"REDUCE_PROD", {"Prod", {"?keep_dims"}}},
    {"RESIZE_BILINEAR", {"ResizeBilinear", {"", "", "?align_corners", "?half_pixel_centers"}}},
    {"RESIZE_NEAREST_NEIGHBOR", {"ResizeNearestNeighbor", {"?align_corners", "?half_pixel_centers"}}},
    {"REVERSE_SEQUENCE", {"ReverseSequence", {"seq_dim", "batch_dim"}}},
    {"SPACE_TO_BATCH_ND", {"SpaceToBatchND"}},
    {"SPLIT", {"Split", {"num_split"}}},
    {"SPLIT_V", {"SplitV", {"num_split"}}},
    // TensorFlow has no attribute "offset", so one that is set is refused.
    {"STRIDED_SLICE",
     {"StridedSlice", {"begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask", "?offset"}}},
    {"SUM", {"Sum", {"?keep_dims"}}},
    {"TOPK_V2", {"TopKV2"}},
    {"UNPACK", {"Unpack", {"num", "axis"}}},
};

std::string in_camel_case(std::string_view name) {
  std::string result;
  for (const std::string& word : split(name, '_')) result += word.substr(0, 1) + lower_case(word.substr(1));
  return result;
}

class Builtin {
 public:
  Builtin(Emitter& graph, const Table& options, Tensors inputs)
      : graph_(graph), options_(options), inputs_(std::move(inputs)) {}

  Tensors run(const std::string& name, ElementType type) {
    if (const Tensor result = layer(name)) return {result};
    if (const Tensor result = function(name, type)) return {result};
    const std::string plain = in_camel_case(name);
    const Twin twin = twins.contains(name) ? twins.at(name) : Twin{plain};
    tensorflow::AttrValues attributes;
    for (int i = 0; i < std::ssize(twin.attributes); ++i) {
      const std::string_view key = twin.attributes[i];
      if (key.starts_with('?') && byte(i) != 0) attributes[key.substr(1)].integers = {1};
      if (!key.empty() && !key.starts_with('?')) attributes[key].integers = {integer(i)};
    }
    if (name == "SQUEEZE") attributes["squeeze_dims"].integers = options_.integers(0);
    if (name == "MIRROR_PAD") attributes["mode"].strings = {byte(0) == 0 ? "REFLECT" : "SYMMETRIC"};
    if (name == "LEAKY_RELU") attributes["alpha"].reals = {options_.number<float>(0)};
    if (name == "GATHER") {
      attributes["batch_dims"].integers = {integer(1)};
      inputs_ = {input(0), input(1), graph_.integers({integer(0)})};
    }
    if (!tensorflow::has_operator(twin.op)) fail("the TFLite operator ", name, " is not supported");
    Tensors results = tensorflow::Operation(graph_, twin.op, attributes, inputs_).run();
    if (name == "ADD" || name == "SUB" || name == "MUL" || name == "DIV") results[0] = activated(results[0], 0);
    if (name == "SHAPE" || name.starts_with("ARG_")) results[0] = cast(results[0], type);
    return results;
  }

 private:
  std::int64_t integer(int field, std::int32_t otherwise = 0) const { return options_.number(field, otherwise); }
  int byte(int field) const { return options_.number<std::uint8_t>(field); }
  Tensor optional(std::size_t i) const { return i < inputs_.size() ? inputs_[i] : Tensor(); }
  Tensor input(std::size_t i) const {
    if (!optional(i)) fail("its input ", i, " is missing");
    return inputs_[i];
  }

  Tensor activated(const Tensor& x, int field) const {
    enum : std::uint8_t { none, relu, within_one, relu6, tanh };
    switch (byte(field)) {
      case none:
        return x;
      case relu:
        return unary("Relu", x);
      case within_one:
        return clip(x, -1, 1);
      case relu6:
        return clip(x, 0, 6);
      case tanh:
        return unary("Tanh", x);
      default:
        fail("the fused activation ", byte(field), " is not supported");
    }
  }
  Tensor finished(const Tensor& x, std::size_t bias, int activation) const {
    return activated(optional(bias) ? x + inputs_[bias] : x, activation);
  }
  /// The padding and the strides come first, the width before the height.
  Window window(Dims dilations = {1, 1}) const {
    return {{integer(2), integer(1)}, std::move(dilations), byte(0) == 0};
  }

  /// False if it is none.
  Tensor layer(const std::string& name) {
    if (name == "FULLY_CONNECTED") {
      if (byte(1) != 0) fail("shuffled weights are not supported");
      const Tensor weights = transpose(input(1), {1, 0});
      const bool keeps_axes = byte(2) != 0 && input(0).rank() > 1;
      const Tensor y = finished(
          matmul(keeps_axes ? input(0) : reshape(input(0), Dims{unknown, weights.length(0, "the weights")}), weights),
          2, 0);
      return byte(2) != 0 && !keeps_axes ? squeeze(y, 0) : y;
    }
    if (name == "CONV_2D") {
      return finished(convolve(input(0), move_axis(input(1), 0, -1), window({integer(5, 1), integer(4, 1)})), 2, 3);
    }
    if (name == "DEPTHWISE_CONV_2D") {
      return finished(convolve(input(0), move_axis(input(1), 0, -2), window({integer(6, 1), integer(5, 1)})), 2, 4);
    }
    if (name == "TRANSPOSE_CONV") {
      const Dims lengths = dims_in(slice(input(0), 0, 1, 3));
      return finished(convolve_transposed(input(2), move_axis(input(1), 0, -2), window(), lengths), 3, 3);
    }
    if (name == "MAX_POOL_2D" || name == "AVERAGE_POOL_2D") {
      return activated(
          pool(name == "MAX_POOL_2D" ? "MaxPool" : "AveragePool", input(0), {integer(4), integer(3)}, window()), 5);
    }
    if (name == "EMBEDDING_LOOKUP") return gather(input(1), refusing_negatives(input(0)), 0);
    return name == "UNIDIRECTIONAL_SEQUENCE_LSTM" ? lstm() : Tensor();
  }

  /// False if it is none.
  Tensor function(const std::string& name, ElementType type) {
    const Tensor x = optional(0);
    if (!x) return {};
    if (name == "CAST" || (name == "DEQUANTIZE" && x.type == ElementType::float16)) return cast(x, type);
    if (name == "RESHAPE") return optional(1).rank() == 1 ? reshape(x, input(1)) : reshape(x, options_.integers(0));
    if (name == "SOFTMAX") {
      return unary("Softmax", options_.number<float>(0) == 1 ? x : x * like(x, options_.number<float>(0)));
    }
    if (name == "RELU_N1_TO_1" || name == "RELU_0_TO_1") return clip(x, name == "RELU_0_TO_1" ? 0 : -1, 1);
    if (name == "PRELU") return where(binary("Less", x, like(x, 0)), x * input(1), x);
    if (name == "HARD_SWISH") return unary("HardSwish", x);
    if (name == "L2_NORMALIZATION") {
      return activated(x / binary("Max", unary("Sqrt", reduce("Sum", x * x, {-1}, true)), like(x, 1e-6)), 0);
    }
    if (name == "CONCATENATION") {
      for (std::size_t i = 0; i < inputs_.size(); ++i) input(i);
      return activated(concat(inputs_, integer(0)), 1);
    }
    return name == "GELU" ? gelu(x, byte(0) != 0) : Tensor();
  }

  /// Each call starts from zeros, as in training. It is unrolled, since ONNX's own cannot clip the cell.
  Tensor lstm() {
    enum : std::uint8_t { weights = 1, recurrent = 5, peepholes = 9, biases = 12, projection = 16, norms = 20 };
    if (!optional(weights) || optional(peepholes + 1) || optional(projection) || optional(norms + 1) || byte(5) != 0) {
      fail("an LSTM with coupled gates, peepholes, a projection or normalisation is not supported");
    }
    // The gates are those of the input, of forgetting, of the cell and of the output.
    const auto gates = [&](std::size_t first) {
      return move_axis(concat({input(first), input(first + 1), input(first + 2), input(first + 3)}, 0), 0, -1);
    };
    const std::int64_t time = byte(3) != 0 ? 0 : 1;
    const Tensor projected = matmul(input(0), gates(weights)) + gates(biases);
    const Tensor feedback = gates(recurrent);
    const std::int64_t size = feedback.length(0, "the size of the cell");
    const float bound = options_.number<float>(1);
    Tensors states;
    Tensor cell;
    for (std::int64_t t = 0; t < projected.length(time, "the length of an LSTM's sequence"); ++t) {
      const Tensor sums = t == 0 ? at(projected, time, t) : at(projected, time, t) + matmul(states.back(), feedback);
      const auto sum = [&](std::int64_t gate) { return slice(sums, 1, gate * size, (gate + 1) * size); };
      const Tensor added = unary("Sigmoid", sum(0)) * activated(sum(2), 0);
      cell = t == 0 ? added : (unary("Sigmoid", sum(1)) * cell) + added;
      if (bound > 0) cell = clip(cell, -bound, bound);
      states.push_back(unary("Sigmoid", sum(3)) * activated(cell, 0));
    }
    return stack(states, time);
  }

  Emitter& graph_;
  const Table& options_;
  Tensors inputs_;
};

}  // namespace

std::string name_of_builtin(int code) {
  static const std::vector<std::string> names = split(all_names, ' ');
  return code >= 0 && code < std::ssize(names) ? names[code] : text("NUMBER_", code);
}

Tensors run_builtin(Emitter& graph, int code, const Table& options, Tensors inputs, ElementType type) {
  return Builtin(graph, options, std::move(inputs)).run(name_of_builtin(code), type);
}

}  // namespace inloop::formats::tflite
