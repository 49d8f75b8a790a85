// TFLite's files: their subgraphs, tensors and signatures.
#include <flatbuffers/flexbuffers.h>

#include <algorithm>

#include "formats/graph/ports.hpp"
#include "formats/limits.hpp"
#include "formats/readers.hpp"
#include "formats/tensorflow/items.hpp"
#include "formats/tflite/builtins.hpp"

namespace inloop::formats {
namespace {

using graph::Dims;
using graph::Tensor;
using tensorflow::Item;
using tensorflow::Items;
using tflite::check;
using tflite::Table;

namespace model_field {
enum : std::uint8_t { codes = 1, subgraphs, buffers = 4, signatures = 7 };
}
namespace subgraph_field {
enum : std::uint8_t { tensors, inputs, outputs, operators };
}
namespace tensor_field {
enum : std::uint8_t { shape, type, buffer, name, quantisation, is_variable, sparsity, open_shape };
}
namespace operator_field {
enum : std::uint8_t { code, inputs, outputs, options = 4, custom_options };
}

ElementType type_of(const Table& tensor) {
  using enum ElementType;
  constexpr int scales = 2;
  static const std::map<int, ElementType> types = {{0, float32}, {1, float16}, {2, int32}, {3, uint8},
                                                   {4, int64},   {6, boolean}, {9, int8},  {10, float64}};
  const int code = tensor.number<std::uint8_t>(tensor_field::type);
  const auto refuse = [&](const auto&... why) { fail("tensor ", quote(tensor.bytes(tensor_field::name)), why...); };
  if (!tensor.table(tensor_field::quantisation).integers(scales).empty() && code != 0) {
    refuse(" is quantised, which is not supported; convert the model without optimizations");
  }
  if (tensor.table(tensor_field::sparsity)) refuse(" is sparse, which is not supported");
  if (!types.contains(code)) refuse(" has TFLite's type ", code, ", which is not supported");
  return types.at(code);
}

/// The NodeDef that a Flex operator holds, after its name.
std::string flex_node(std::string_view options) {
  const std::vector<std::uint8_t> aligned(options.begin(), options.end());
  std::vector<std::uint8_t> seen;
  check(flexbuffers::VerifyBuffer(aligned.data(), aligned.size(), &seen));
  const flexbuffers::Reference node = flexbuffers::GetRoot(aligned).AsVector()[1];
  check(node.IsString());
  return node.AsString().str();
}

class Reader {
 public:
  explicit Reader(std::string_view file) : model(file) {}

  /// Gives the tensors at `wanted`, from those at `given`.
  Items run(std::size_t number, const Dims& given, const Items& values, const Dims& wanted) {
    const auto level = graph.nest();
    const Table subgraph = model.table(model_field::subgraphs, number);
    check(given.size() == values.size());
    std::map<std::int64_t, Item> known;
    for (std::size_t i = 0; i < given.size(); ++i) known[given[i]] = values[i];
    const auto items_at = [&](const Dims& places) {
      Items items;
      graph.spend(1 + places.size());
      for (const std::int64_t i : places) {
        items.push_back(i < 0 ? Item() : known.contains(i) ? known[i] : constant(subgraph, number, i));
      }
      return items;
    };
    for (std::size_t i = 0; i < subgraph.count(subgraph_field::operators); ++i) {
      const Table step = subgraph.table(subgraph_field::operators, i);
      const Dims outputs = step.integers(operator_field::outputs);
      const Items results = attempt(subgraph, step, items_at(step.integers(operator_field::inputs)));
      graph.spend(outputs.size());
      for (std::size_t k = 0; k < outputs.size(); ++k) known[outputs[k]] = results[std::min(k, results.size() - 1)];
    }
    return items_at(wanted);
  }

  Table model;
  graph::Emitter graph;

 private:
  Item constant(const Table& subgraph, std::size_t number, std::int64_t place) {
    const auto [found, is_new] = constants_.try_emplace({number, place});
    if (!is_new) return found->second;
    const Table tensor = subgraph.table(subgraph_field::tensors, place);
    const std::string_view bytes =
        model.table(model_field::buffers, tensor.number<std::uint32_t>(tensor_field::buffer)).bytes(0);
    // Only an LSTM has such, for its state.
    if (tensor.number<std::uint8_t>(tensor_field::is_variable) != 0) return {};
    return found->second = guarded("", [&] {
             return Items{{graph.constant(type_of(tensor), tensor.integers(tensor_field::shape), std::string(bytes))}};
           })[0];
  }

  /// A fault counts only if an output needs the results.
  template <class Compute>
  static Items guarded(const std::string& subject, const Compute& compute) {
    try {
      return compute();
    } catch (const graph::LimitError&) {
      throw;
    } catch (const tensorflow::Failed& earlier) {
      return {{.failure = earlier.what()}};
    } catch (const Error& error) {
      return {{.failure = subject + error.what()}};
    }
  }

  Items attempt(const Table& subgraph, const Table& step, const Items& inputs) {
    enum : std::uint8_t { short_code, custom_name, long_code = 3 };
    const Table kind = model.table(model_field::codes, step.number<std::uint32_t>(operator_field::code));
    const int code = std::max<int>(kind.number<std::uint8_t>(short_code), kind.number<std::int32_t>(long_code));
    const std::string builtin = tflite::name_of_builtin(code);
    const std::string name = builtin == "CUSTOM" ? printable(kind.bytes(custom_name)) : builtin;
    const Dims outputs = step.integers(operator_field::outputs);
    if (outputs.empty()) return {};
    const Table first = subgraph.table(subgraph_field::tensors, outputs[0]);
    return guarded(text("operator ", name, ": "), [&] {
      const Table options = step.table(operator_field::options);
      Items results = name == "WHILE" || name == "IF" ? control(name, options, inputs)
                      : builtin == "CUSTOM"
                          ? custom(name, step, inputs)
                          : as_items(tflite::run_builtin(graph, code, options, as_tensors(inputs), type_of(first)));
      if (results.size() < outputs.size()) fail("it has more outputs than are supported");
      return results;
    });
  }

  static graph::Tensors as_tensors(const Items& items) {
    graph::Tensors tensors;
    for (const Item& item : items) tensors.push_back(item.is_same({}) ? Tensor() : item.as_tensor());
    return tensors;
  }
  static Items as_items(const graph::Tensors& tensors) {
    Items items;
    for (const Tensor& tensor : tensors) items.push_back({tensor});
    return items;
  }

  Items custom(const std::string& name, const Table& step, const Items& inputs) {
    if (!name.starts_with("Flex")) fail("a custom operator's code is not in the file");
    const std::string message = flex_node(step.bytes(operator_field::custom_options));
    const tensorflow::NodeDef node = tensorflow::read_node(message);
    if (std::optional<Items> results = tensorflow::list_operation(node.op, inputs)) return std::move(*results);
    return as_items(tensorflow::Operation(graph, node.op, node.attributes, as_tensors(inputs)).run());
  }

  Items control(const std::string& name, const Table& options, const Items& inputs) {
    const auto subgraph_at = [&](int field) -> tensorflow::LoopPart {
      return [this, number = options.number<std::uint32_t>(field)](const Items& given) {
        const Table subgraph = model.table(model_field::subgraphs, number);
        return run(number, subgraph.integers(subgraph_field::inputs), given,
                   subgraph.integers(subgraph_field::outputs));
      };
    };
    return name == "WHILE" ? tensorflow::repeat(graph, inputs, subgraph_at(0), subgraph_at(1))
                           : tensorflow::branch(inputs, subgraph_at(0), subgraph_at(1));
  }

  std::map<std::pair<std::size_t, std::int64_t>, Item> constants_;
};

struct Ports {
  std::vector<std::string> names;
  Dims places;
};

struct Signature {
  std::string name;
  std::size_t subgraph = 0;
  Ports inputs;
  Ports outputs;
};

/// A file without signatures has the names of its first subgraph's tensors.
Signature signature_of(const Table& model, const Options& options) {
  enum : std::uint8_t { inputs, outputs, key, subgraph = 4 };
  std::vector<std::string> names;
  while (names.size() < std::min(model.count(model_field::signatures), limits::ports)) {
    names.emplace_back(model.table(model_field::signatures, names.size()).bytes(key).substr(0, limits::ports));
  }
  const bool has_none = names.empty();
  if (has_none) names = {"serving_default"};
  const std::size_t chosen = graph::choose_signature(names, options);
  const Table own = has_none ? model.table(model_field::subgraphs, 0) : model.table(model_field::signatures, chosen);
  Signature signature{names[chosen], has_none ? 0 : own.number<std::uint32_t>(subgraph)};
  for (const int side : {inputs, outputs}) {
    Ports& ports = side == inputs ? signature.inputs : signature.outputs;
    if (has_none) ports.places = own.integers(side + subgraph_field::inputs);
    const std::size_t count = has_none ? ports.places.size() : own.count(side);
    if (count > limits::ports) fail("the signature is past the limit of ", limits::ports, " inputs or outputs");
    for (std::size_t i = 0; i < count; ++i) {
      if (!has_none) ports.places.push_back(own.table(side, i).number<std::uint32_t>(1));
      std::string_view name = has_none ? own.table(subgraph_field::tensors, ports.places[i]).bytes(tensor_field::name)
                                       : own.table(side, i).bytes(0);
      if (has_none && name.ends_with(":0")) name.remove_suffix(2);
      check(name.size() <= limits::ports);
      ports.names.emplace_back(name);
    }
  }
  return signature;
}

}  // namespace

std::string read_tflite(std::string_view bytes, const Options& options) {
  Reader reader(bytes);
  const Signature signature = signature_of(reader.model, options);
  const Table subgraph = reader.model.table(model_field::subgraphs, signature.subgraph);
  graph::check_shapes(signature.inputs.names, options);
  Items inputs;
  for (const std::string& name : signature.inputs.names) {
    const Table tensor = subgraph.table(subgraph_field::tensors, signature.inputs.places[inputs.size()]);
    const Dims open = tensor.integers(tensor_field::open_shape);
    const Dims shape = graph::input_shape(name, open.empty() ? tensor.integers(tensor_field::shape) : open, options);
    inputs.push_back({reader.graph.input(name, type_of(tensor), shape)});
  }
  const Items results = reader.run(signature.subgraph, signature.inputs.places, inputs, signature.outputs.places);
  std::vector<graph::Emitter::Port> outputs;
  for (const std::size_t i : graph::choose_outputs(signature.outputs.names, options)) {
    outputs.push_back({signature.outputs.names[i], results[i].as_tensor()});
  }
  return reader.graph.model(outputs, options.outputs.empty(), "TFLite", "the signature " + signature.name);
}

}  // namespace inloop::formats
