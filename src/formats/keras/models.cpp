// Sequential and functional models: which tensors each layer is called with.
#include <algorithm>
#include <ranges>

#include "formats/keras/call.hpp"

namespace inloop::formats::keras {
namespace {

/// One output of one use of a layer.
struct Reference {
  std::string layer;
  std::int64_t use;
  std::int64_t output;
};

std::optional<Reference> as_reference(const Json& value) {
  if (value.optional("class_name").string == "__keras_tensor__") return as_reference(value["config"]["keras_history"]);
  const std::vector<const Json*> entries = entries_of(value);
  if (entries.size() < 3 || entries[0]->kind != Json::Kind::string || entries[1]->kind != Json::Kind::number ||
      entries[0]->string == "_CONSTANT_VALUE") {
    return std::nullopt;
  }
  return Reference{entries[0]->string, integer_of(*entries[1]), integer_of(*entries[2])};
}

/// All within a value, in Keras's order: that of a dictionary is by its keys.
void collect(const Json& value, std::vector<Reference>& found) {
  if (const std::optional<Reference> one = as_reference(value)) return found.push_back(*one);
  std::vector<const Json*> parts;
  for (const Json& item : value.items) parts.push_back(&item);
  std::ranges::stable_sort(parts, {}, &Json::key);
  for (const Json* const part : parts) collect(*part, found);
}

std::vector<Reference> references_in(const Json& value) {
  std::vector<Reference> found;
  collect(value, found);
  return found;
}

/// A layer's arguments as the JSON has them. Keras 2 lists the tensors of the first, each with all the named ones.
struct Use {
  explicit Use(const Json& node) {
    if (node.kind == Json::Kind::object && node.find("args")) {
      for (const Json* const each : entries_of(node["args"])) positional.push_back(each);
      named = &node.optional("kwargs");
      return;
    }
    const Json* first = &node;
    while (!first->items.empty() && first->items[0].kind != Json::Kind::string) first = first->items.data();
    const bool is_constant = first->items.size() > 2 && first->items[0].string == "_CONSTANT_VALUE";
    positional = {is_constant ? &first->items[2] : &node};
    if (first->items.size() > 3) named = &first->items[3];
  }

  std::vector<const Json*> values() const {
    std::vector<const Json*> all = positional;
    for (std::size_t i = 0; named && i < named->items.size(); ++i) all.push_back(&named->items[i]);
    return all;
  }

  std::vector<const Json*> positional;
  const Json* named = nullptr;
};

class Functional {
 public:
  explicit Functional(Call& call) : call_(call) {
    for (Layer& layer : call.layer.parts) {
      if (!layers_.emplace(layer.name, &layer).second) fail("two layers are called ", quote(layer.name));
      for (const Json& node : layer.whole.optional("inbound_nodes").items) {
        for (const Json* const value : Use(node).values()) note(*value);
      }
    }
    note(call.layer.config["input_layers"]);
    note(call.layer.config["output_layers"]);
  }

  Signals run(const Signals& given) {
    const std::vector<Reference> inputs = references_in(call_.layer.config["input_layers"]);
    if (inputs.size() != given.size()) fail("it takes ", inputs.size(), " tensors, and has ", given.size());
    for (std::size_t i = 0; i < given.size(); ++i) results_[key_of(inputs[i])] = {given[i]};
    const std::vector<Reference> outputs = references_in(call_.layer.config["output_layers"]);
    for (const std::vector<Key>& stage : stages(outputs)) compute(stage);
    return signals_of(outputs);
  }

 private:
  using Key = std::pair<Layer*, std::int64_t>;

  /// Some releases count a nested model's uses from 1. Every use is referred to, so the least number is the first's.
  void note(const Json& value) {
    for (const Reference& each : references_in(value)) {
      call_.graph.spend();
      std::int64_t& first = first_uses_.try_emplace(each.layer, each.use).first->second;
      first = std::min(first, each.use);
    }
  }

  Key key_of(const Reference& reference) const {
    if (!layers_.contains(reference.layer)) fail("the file is corrupt: it has no layer ", quote(reference.layer));
    return {layers_.at(reference.layer), reference.use - first_uses_.at(reference.layer)};
  }

  static Use use_of(const Key& key) {
    const std::vector<Json>& nodes = key.first->whole.optional("inbound_nodes").items;
    if (key.second >= std::ssize(nodes)) fail("the file is corrupt: nothing goes into ", quote(key.first->name));
    return Use(nodes[key.second]);
  }

  Signals signals_of(const std::vector<Reference>& references) const {
    Signals signals;
    for (const Reference& each : references) {
      const Signals& all = results_.at(key_of(each));
      if (each.output < 0 || each.output >= std::ssize(all)) fail(quote(each.layer), " has no output ", each.output);
      const Signal& signal = all[each.output];
      signals.push_back(unmasked_.contains(signal.x.name) ? Signal{signal.x} : signal);
    }
    return signals;
  }

  Argument argument_of(const Json& value) const {
    Argument argument{signals_of(references_in(value))};
    const auto is_none = [](const Json* each) { return each->kind == Json::Kind::null; };
    const std::vector<const Json*> entries = entries_of(value);
    // A list of masks keeps its gaps.
    for (std::size_t i = 0; value.key == "mask" && !argument.signals.empty() && i < entries.size(); ++i) {
      if (is_none(entries[i]) && i <= argument.signals.size()) {
        argument.signals.emplace(argument.signals.begin() + static_cast<std::ptrdiff_t>(i));
      }
    }
    if (argument.signals.empty() && (entries.empty() || !std::ranges::all_of(entries, is_none))) {
      argument.value = &value;
    }
    return argument;
  }

  static std::vector<Reference> sources_of(const Key& key) {
    std::vector<Reference> sources;
    for (const Json* const value : use_of(key).values()) collect(*value, sources);
    return sources;
  }

  /// Keras's order: by the longest way to an output. Its own stack lets a model be of any depth.
  std::vector<std::vector<Key>> stages(const std::vector<Reference>& outputs) const {
    std::vector<Key> pending;
    std::vector<Key> order;
    std::map<Key, bool> is_done;
    for (const auto& [key, given] : results_) is_done[key] = true;
    for (const Reference& output : outputs) pending.push_back(key_of(output));
    while (!pending.empty()) {
      const Key key = pending.back();
      if (!is_done.emplace(key, false).second) {
        if (!std::exchange(is_done[key], true)) order.push_back(key);
        pending.pop_back();
        continue;
      }
      for (const Reference& source : sources_of(key)) {
        const auto found = is_done.find(pending.emplace_back(key_of(source)));
        if (found != is_done.end() && !found->second) fail("the model has a cycle through ", quote(source.layer));
      }
    }
    std::map<Key, std::size_t> depths;
    std::vector<std::vector<Key>> all;
    for (const Key& key : std::views::reverse(order)) {
      const std::size_t depth = depths[key];
      all.resize(std::max(all.size(), depth + 1));
      all[depth].push_back(key);
      for (const Reference& source : sources_of(key)) {
        depths[key_of(source)] = std::max(depths[key_of(source)], depth + 1);
      }
    }
    std::ranges::reverse(all);
    return all;
  }

  /// Since Keras 3.8, MultiHeadAttention takes the masks off the tensors that it is given, for all later layers.
  void compute(const std::vector<Key>& stage) {
    std::map<onnx::Value, std::set<Key>> takers;
    for (const Key& key : stage) {
      if (key.first->kind != "MultiHeadAttention") continue;
      for (const Signal& each : signals_of(sources_of(key))) {
        if ((each.mask || each.is_in_doubt) && call_.version.is_since(8)) takers[each.x.name].insert(key);
      }
    }
    for (const Key& key : stage) {
      const auto argument = [&](const Json* value) {
        Argument given = argument_of(*value);
        for (Signal& each : given.signals) {
          const auto found = takers.find(each.x.name);
          // Within a stage, the order is not in the file.
          if (found != takers.end() && found->second != std::set{key}) each.is_in_doubt = true;
        }
        return given;
      };
      const Use use = use_of(key);
      Arguments arguments;
      for (const Json* const value : use.positional) arguments.positional.push_back(argument(value));
      for (const Json* const value : use.values() | std::views::drop(use.positional.size())) {
        arguments.named[value->key] = argument(value);
      }
      results_[key] = Call(call_.graph, call_.version, *key.first, arguments).run();
    }
    for (const auto& [name, keys] : takers) unmasked_.insert(name);
  }

  Call& call_;
  std::map<std::string, Layer*> layers_;
  std::map<std::string, std::int64_t> first_uses_;
  std::map<Key, Signals> results_;
  std::set<onnx::Value> unmasked_;
};

Outputs sequential(Call& call) {
  Signals signals = call.inputs();
  for (Layer& layer : call.layer.parts) signals = call.inner(layer, signals).run();
  return signals;
}

ElementType input_type(const Layer& layer) {
  using enum ElementType;
  static const std::map<std::string, ElementType> types = {{"", float32},    {"float32", float32}, {"float64", float64},
                                                           {"int8", int8},   {"uint8", uint8},     {"int16", int16},
                                                           {"int32", int32}, {"int64", int64},     {"bool", boolean}};
  const std::string& name = layer.config.optional("dtype").string;
  if (!types.contains(name)) {
    fail("input ", quote(layer.name), " has the type ", quote(name), ", which is not supported");
  }
  return types.at(name);
}

std::optional<Dims> shape_in(const Json& config, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) {
    if (config.optional(key).kind == Json::Kind::null) continue;
    Dims shape;
    for (const Json* const length : entries_of(config[key])) shape.push_back(integer_of(*length));
    return shape;
  }
  return std::nullopt;
}

std::optional<Dims> declared_shape(const Layer& layer) {
  const std::optional<Dims> own = shape_in(layer.config, {"batch_input_shape", "batch_shape", "build_input_shape"});
  // A wrapper's part has no axis of time, but a nested model's first layer has the whole shape.
  return own || !layer.is_model() || layer.parts.empty() ? own : declared_shape(layer.parts[0]);
}

const Layers layers = {
    {"Sequential", sequential},
    {"Functional Model", [](Call& call) -> Outputs { return Functional(call).run(call.inputs()); }},
    {"InputLayer",
     [](Call& call) -> Outputs {
       for (const char* const key : {"sparse", "ragged", "optional"}) {
         if (call.flag(key)) fail("an input that is ", key, " is not supported");
       }
       return call.argument(0, "inputs").signals;
     }},
};

}  // namespace

Signals inputs_of(Layer& model, const MakeInput& make) {
  if (!model.is_model()) {
    fail("the code of the model's class ", quote(model.kind), " is not in the file; export it as a SavedModel");
  }
  if (model.parts.empty()) fail("the model has no layers");
  if (model.kind == "Sequential") {
    const Layer& first = model.parts[0];
    const std::optional<Dims> shape = declared_shape(first) ? declared_shape(first) : declared_shape(model);
    return {{make(first.kind == "InputLayer" ? first.name : first.name + "_input", input_type(first), shape)}};
  }
  Signals signals;
  for (const Reference& input : references_in(model.config["input_layers"])) {
    const auto layer = std::ranges::find(model.parts, input.layer, &Layer::name);
    if (layer == model.parts.end()) fail("the file is corrupt: it has no layer ", quote(input.layer));
    signals.push_back({make(layer->name, input_type(*layer), declared_shape(*layer))});
  }
  return signals;
}

std::vector<std::string> output_names(const Layer& model, std::size_t count) {
  std::vector<std::string> names(model.kind == "Sequential" ? count : 0, model.parts.back().name);
  if (names.empty()) {
    for (const Reference& output : references_in(model.config["output_layers"])) names.push_back(output.layer);
  }
  std::map<std::string, int> uses;
  for (std::string& name : names) {
    if (const int earlier = uses[name]++; earlier > 0) name += text("_", earlier);
  }
  return names;
}

}  // namespace inloop::formats::keras
