// How a model is loaded.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <vector>

struct OrtCustomOpDomain;

namespace inloop {

enum class Engine : std::uint8_t {
  automatic,  ///< native if it can run the model and no option asks for ONNX Runtime; else ort.
  native,
  ort,
};

/// The native engine's kernels, from the narrowest to the widest.
enum class InstructionSet : std::uint8_t { portable, neon, avx2, avx512 };

/// An execution provider of ONNX Runtime.
struct Provider {
  std::string name;
  std::map<std::string, std::string> options = {};
  std::string library = {};  ///< The path of a plugin provider; empty for a built-in one.
};

enum class Optimization : std::uint8_t { none, basic, extended, all };

/// Settings of the ort engine.
struct OrtOptions {
  int intra_op_threads = 1;
  int inter_op_threads = 1;
  Optimization optimization = Optimization::all;
  std::vector<Provider> providers;  ///< In order of preference.
  std::vector<std::string> custom_op_libraries;
  std::vector<OrtCustomOpDomain*> custom_op_domains;  ///< Must outlive the model.
  std::string profile_prefix;                         ///< If set, ONNX Runtime writes its profile there.
  std::map<std::string, std::string> config;          ///< ONNX Runtime's session configuration keys.
};

/// Which of an XGBoost model's rounds are used, where its file records a best one that is not the last.
enum class Rounds : std::uint8_t { unspecified, all, best };

/// The arithmetic of the native engine's large layers. The ort engine ignores it.
enum class Precision : std::uint8_t {
  exact,  ///< As the model says.
  fast,   ///< 16-bit integers where they pay and are safe. Model::verify() reports what that costs.
};

struct Options {
  Engine engine = Engine::automatic;
  /// Pins named axes to a length.
  std::map<std::string, std::int64_t> dimensions = {};
  /// The native engine uses the widest instruction set that the CPU has, up to this one.
  InstructionSet max_instruction_set = InstructionSet::avx512;
  /// A call is refused if one context's inputs, or its native intermediate values, would need more.
  std::size_t max_workspace_bytes = std::size_t{1} << 30;
  OrtOptions ort = {};
  Rounds rounds = Rounds::unspecified;
  Precision precision = Precision::exact;
  /// The value that XGBoost was trained to take for a missing one, beside NaN. Most of its files do not record it.
  double missing = std::numeric_limits<double>::quiet_NaN();
  /// The variables of a LightGBM model that were pandas categories in training, where its file leaves that in doubt.
  std::vector<std::string> categories = {};
  /// The tensors wanted of a network of TensorFlow, TFLite, Keras or lwtnn, in place of its own outputs.
  std::vector<std::string> outputs = {};
  /// For the inputs of such a network, where its file omits their shapes or leaves lengths open. -1 is an open length.
  std::map<std::string, std::vector<std::int64_t>> shapes = {};
  /// Of a SavedModel or a TFLite file. By default "serving_default", or the only one.
  std::string signature = {};
  /// The file of the weights of a Keras model, whose own is JSON or holds others.
  std::string weights = {};
};

}  // namespace inloop
