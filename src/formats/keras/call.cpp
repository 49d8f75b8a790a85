// One use of a Keras layer on tensors, and the table of those layers.
#include "formats/keras/call.hpp"

#include <algorithm>

#include "core/element.hpp"
#include "formats/numbers.hpp"

namespace inloop::formats::keras {
namespace {

std::map<std::string_view, Outputs (*)(Call&)>& table() {
  static std::map<std::string_view, Outputs (*)(Call&)> layers;
  return layers;
}

/// These name the layer, describe its input, tune speed or serve training.
bool changes_nothing(const Json& setting) {
  static const std::vector<std::string> keys = split(
      "name trainable dtype batch_input_shape batch_shape input_length input_shape autocast seed rate stddev dropout "
      "recurrent_dropout noise_shape momentum synchronized fused implementation unroll unit_forget_bias use_cudnn l1 "
      "l2",
      ' ');
  const std::string& key = setting.key;
  // An option of a later release is taken to do nothing where it is off.
  const bool is_off =
      setting.kind == Json::Kind::null ||
      (setting.kind == Json::Kind::number && setting.number == 0 &&
       (key == "use_gate" || key == "rms_scaling" || key == "renorm" || key == "stateful" || key == "time_major"));
  return is_off || key.ends_with("_initializer") || key.ends_with("_regularizer") || key.ends_with("_constraint") ||
         key == "renorm_momentum" || std::ranges::count(keys, key) != 0;
}

/// Keras 2 gives its first layer the type of its input, which is no type to compute in.
ElementType type_of(const Json& dtype) {
  const std::string& name = dtype.kind == Json::Kind::object ? dtype["config"].optional("name").string : dtype.string;
  if (name == "float64") return ElementType::float64;
  if (name.find("float16") != std::string::npos || name.find("_from_") != std::string::npos ||
      (name.empty() && dtype.kind != Json::Kind::null)) {
    fail("the type ", quote(name), " is not supported, only float32 and float64");
  }
  return ElementType::float32;
}

/// Keras 3 has an operation under the name of some layers, such as Add.
bool is_operation(const Layer& layer, const Version& version) {
  return layer.kind == "TFOpLambda" || layer.kind == "SlicingOpLambda" ||
         (version.major >= 3 && !layer.is_model() && layer.kind != "InputLayer" && !layer.config.find("trainable"));
}

/// Has the name of the layer in it.
class LayerError : public Error {
 public:
  using Error::Error;
};

}  // namespace

Layers::Layers(std::initializer_list<std::pair<std::string_view, Outputs (*)(Call&)>> layers) noexcept {
  for (const auto& entry : layers) {
    for_each_word(entry.first, [&](std::string_view name) { table()[name] = entry.second; });
  }
}

const Tensor& Signal::sure_mask() const {
  if (is_in_doubt) {
    fail("whether a mask reaches it depends on the release of Keras or on its order of work, which are not known; ",
         "export the model as a SavedModel");
  }
  return mask;
}

Call::Call(graph::Emitter& emitter, const Version& release, Layer& own, Arguments arguments)
    : graph(emitter), version(release), layer(own), arguments_(std::move(arguments)) {}

Signals Call::run() {
  try {
    graph.spend(1 + layer.parts.size());
    const auto found = table().find(layer.kind);
    if (layer.kind == "Lambda") fail("its code is never run; export the model as a SavedModel");
    const bool is_layer = !is_operation(layer, version);
    if (is_layer && found == table().end()) {
      fail("this layer is not supported, or its code is not in the file; export the model as a SavedModel");
    }
    if (is_layer && !layer.is_model()) type = type_of(layer.config.optional("dtype"));
    if (flag_argument("training")) fail("it is called with training=True, so its results are not those of inference");
    Signals results = (is_layer ? found->second : operation)(*this).signals;
    for (const Json& each : layer.config.items) {
      if (layer.is_model() || read_.contains(each.key) || changes_nothing(each)) continue;
      fail("the setting ", quote(each.key), " is not supported");
    }
    // A layer that takes no mask is not handed one.
    argument(SIZE_MAX, "mask");
    for (const auto& [name, given] : arguments_.named) {
      if (!given.signals.empty() || given.value) fail("the argument ", quote(name), " is not supported");
    }
    if (arguments_.positional.size() > positions_read_) fail("it has more arguments than are supported");
    return results;
  } catch (const LayerError&) {
    throw;
  } catch (const Error& error) {
    throw LayerError(text("layer ", quote(layer.name), " (", printable(layer.kind), "): ", error.what()));
  }
}

Argument Call::argument(std::size_t position, std::string_view name) {
  if (position < arguments_.positional.size()) {
    positions_read_ = std::max(positions_read_, position + 1);
    return arguments_.positional[position];
  }
  const auto found = arguments_.named.find(name);
  return found == arguments_.named.end() ? Argument() : std::exchange(found->second, {});
}

bool Call::flag_argument(std::string_view name) {
  const Argument given = argument(SIZE_MAX, name);
  if (!given.signals.empty()) fail("the argument ", quote(name), " cannot be a tensor");
  return given.value && integer_of(*given.value) != 0;
}

Signal Call::typed(const Signal& signal) const {
  return is_floating(signal.x.type) ? signal.with(graph::cast(signal.x, type)) : signal;
}

Signals Call::inputs() {
  Signals signals = argument(0, "inputs").signals;
  if (signals.empty()) fail("it has no input");
  const Argument masks = argument(SIZE_MAX, "mask");
  if (!masks.signals.empty() && masks.signals.size() != signals.size()) fail("its masks do not match its inputs");
  for (std::size_t i = 0; i < masks.signals.size(); ++i) signals[i] = {signals[i].x, masks.signals[i].x};
  for (Signal& signal : signals) signal = layer.is_model() ? signal : typed(signal);
  return signals;
}

Signal Call::input() {
  const Signals signals = inputs();
  if (signals.size() != 1) fail("it takes one tensor, and has ", signals.size());
  return signals[0];
}

const Json* Call::setting(std::string_view key) {
  read_.emplace(key);
  const Json* const found = layer.config.find(key);
  return found && found->kind != Json::Kind::null ? found : nullptr;
}

std::int64_t Call::integer(std::string_view key, std::optional<std::int64_t> otherwise) {
  return integers(key, 1, otherwise)[0];
}

double Call::real(std::string_view key, std::optional<double> otherwise) {
  const Json* given = setting(key);
  if (!given && otherwise) return *otherwise;
  // A NumPy scalar is written as an object.
  if (given && given->find("config")) given = &(*given)["config"];
  if (given && given->find("value")) given = &(*given)["value"];
  if (!given || given->kind != Json::Kind::number) fail("the setting ", quote(key), " must be a number");
  return given->exact_number;
}

std::string Call::string(std::string_view key, std::string_view otherwise) {
  const Json* const given = setting(key);
  if (given && given->kind != Json::Kind::string) fail("the setting ", quote(key), " must be a string");
  return given ? given->string : std::string(otherwise);
}

Dims Call::integers(std::string_view key, std::size_t count, std::optional<std::int64_t> otherwise) {
  const Json* const given = setting(key);
  if (!given && !otherwise) fail("the setting ", quote(key), " is missing");
  if (!given) return Dims(std::max<std::size_t>(count, 1), *otherwise);
  Dims values;
  for (const Json* const entry : entries_of(*given)) {
    for (const Json* const each : entries_of(*entry)) values.push_back(integer_of(*each));
  }
  if (values.size() == 1 && count > 1) values.resize(count, values[0]);
  if (count != 0 && values.size() != count) fail("the setting ", quote(key), " must have ", count, " numbers");
  return values;
}

Tensor Call::weight(const std::string& name, const Dims& shape, const std::string& part, bool is_trainable) {
  if (graph::count_of(shape) < 0) {
    fail("its ", name, " would have the shape ", graph::to_text(shape), ", which is open");
  }
  for (const Layer::Weight& known : layer.weights) {
    if (known.name != name || known.part != part) continue;
    if (known.tensor.shape != shape) fail("it is shared by inputs of different sizes");
    return known.tensor;
  }
  return layer.weights.emplace_back(Layer::Weight{name, part, graph.reserve(type, shape), is_trainable}).tensor;
}

Tensor Call::biased(const Tensor& x) { return flag("use_bias", true) ? x + weight("bias", {x.shape.back()}) : x; }

}  // namespace inloop::formats::keras
