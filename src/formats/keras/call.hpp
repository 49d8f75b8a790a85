// One use of a Keras layer on tensors, and the table of those layers.
#pragma once

#include <functional>

#include "formats/graph/arithmetic.hpp"
#include "formats/graph/shapes.hpp"
#include "formats/keras/layer.hpp"

namespace inloop::formats::keras {

using graph::Tensors;

/// A tensor, and the mask that Keras hands on with it.
struct Signal {
  /// Throws if it is in doubt.
  const Tensor& sure_mask() const;
  /// Another tensor with this one's mask.
  Signal with(Tensor other) const { return {std::move(other), mask, is_in_doubt}; }

  Tensor x;
  Tensor mask = {};
  /// Whether the mask has come this far depends on what the file does not tell.
  bool is_in_doubt = false;
};
using Signals = std::vector<Signal>;

/// What a layer is called with: tensors, or else a plain value.
struct Argument {
  Signals signals;
  const Json* value = nullptr;
};

struct Arguments {
  std::vector<Argument> positional;
  std::map<std::string, Argument, std::less<>> named = {};
};

/// A setting or an argument that its layer never asks for is an error, so nothing is silently ignored.
class Call {
 public:
  Call(graph::Emitter& emitter, const Version& release, Layer& own, Arguments arguments);
  /// Of a part of the same model.
  Call inner(Layer& part, Signals given) const { return {graph, version, part, {{{std::move(given)}}}}; }

  /// Throws if there is no such layer, or it has left something unread.
  Signals run();

  /// The one tensor of the first argument, in the layer's own type, with the mask that is given or comes with it.
  Signal input();
  /// All of the first argument.
  Signals inputs();
  /// At that position, or by that name. Empty if it is absent or None.
  Argument argument(std::size_t position, std::string_view name);
  bool flag_argument(std::string_view name);
  /// Floats take the layer's type, as in Keras.
  Signal typed(const Signal& signal) const;

  /// Null if it is absent or None.
  const Json* setting(std::string_view key);
  // Without a default, the setting is required.
  std::int64_t integer(std::string_view key, std::optional<std::int64_t> otherwise = {});
  double real(std::string_view key, std::optional<double> otherwise = {});
  bool flag(std::string_view key, bool otherwise = false) { return integer(key, otherwise ? 1 : 0) != 0; }
  std::string string(std::string_view key, std::string_view otherwise);
  /// One number serves for all `count`; with a count of 0, any number of them may be given.
  Dims integers(std::string_view key, std::size_t count, std::optional<std::int64_t> otherwise = {});

  /// Its values come later. A shared layer gets the same again.
  Tensor weight(const std::string& name, const Dims& shape, const std::string& part = {}, bool is_trainable = true);
  /// Adds the bias along the last axis, if the layer has one.
  Tensor biased(const Tensor& x);
  /// The setting "activation".
  Tensor activated(const Tensor& x);

  graph::Emitter& graph;
  const Version& version;
  Layer& layer;
  ElementType type = ElementType::float32;

 private:
  Arguments arguments_;
  std::set<std::string, std::less<>> read_;
  std::size_t positions_read_ = 0;
};

struct Outputs {
  Outputs(Tensor one) : signals{{std::move(one)}} {}   // NOLINT(google-explicit-constructor)
  Outputs(Signal one) : signals{std::move(one)} {}     // NOLINT(google-explicit-constructor)
  Outputs(Signals many) : signals(std::move(many)) {}  // NOLINT(google-explicit-constructor)
  Signals signals;
};

/// Define one at namespace scope to add layers. Each entry has one name, or several between spaces.
struct Layers {
  Layers(std::initializer_list<std::pair<std::string_view, Outputs (*)(Call&)>> layers) noexcept;
};

/// The name of a function that Keras has, from any of the ways in which it is written.
std::string function_name(const Json& activation);
/// The slope of hard_sigmoid.
float hard_slope(const Version& version);
Tensor softmax(const Tensor& x, std::int64_t axis);
/// To a length of 1 along those axes. The sum of squares counts as at least `least`.
Tensor unit_length(const Tensor& x, const Dims& axes, double least);
/// What a recurrent layer or TimeDistributed gives for a sequence that had this mask.
Signal as_sequence(const Call& call, const Signal& input, Tensor output);
/// A function of TensorFlow or of keras.ops, used between layers.
Outputs operation(Call& call);

/// The tensors that a model takes, made inputs of the graph by `make(name, type, shape)`, and the names of its outputs.
using MakeInput = std::function<Tensor(const std::string&, ElementType, const std::optional<Dims>&)>;
Signals inputs_of(Layer& model, const MakeInput& make);
std::vector<std::string> output_names(const Layer& model, std::size_t count);

}  // namespace inloop::formats::keras
