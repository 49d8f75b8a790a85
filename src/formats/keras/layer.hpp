// The layers of a Keras model, as its JSON nests them, and the weights that each has asked for.
#pragma once

#include <optional>

#include "archives/archive.hpp"
#include "formats/graph/emitter.hpp"
#include "formats/json.hpp"

namespace inloop::formats::keras {

using graph::Dims;
using graph::Tensor;

/// Of the Keras that wrote the file. Keras 3's JSON alone does not tell the release.
struct Version {
  /// Whether it is 3.`least` or later. Throws if that is not known.
  bool is_since(int least) const;

  int major = 2;
  std::optional<int> minor;
  bool is_theano = false;
  /// Keras 2.3 or earlier, and not that within TensorFlow.
  bool is_standalone = false;
};

struct Layer {
  struct Weight {
    std::string name;
    std::string part;  ///< The group within the layer's own, in a .keras file.
    Tensor tensor;
    bool is_trainable;
  };

  explicit Layer(const Json& description, std::size_t depth = 0);
  bool is_model() const { return kind == "Sequential" || kind == "Functional" || kind == "Model"; }

  const Json& whole;
  const Json& config;
  std::string kind;
  std::string name;
  /// A model's layers, or what a wrapper wraps.
  std::vector<Layer> parts;
  /// In Keras's order.
  std::vector<Weight> weights;
};

/// A list's entries, a tuple's, or else the value alone.
std::vector<const Json*> entries_of(const Json& value);
/// Null is `graph::unknown`.
std::int64_t integer_of(const Json& value);

/// Gives each weight its values. Throws unless the archive has exactly those that the layers have asked for.
void fill_weights(const Layer& model, const Archive& archive);

}  // namespace inloop::formats::keras
