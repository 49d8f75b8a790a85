// TensorFlow's frozen graphs and SavedModels.
#include <algorithm>
#include <unordered_set>

#include "formats/graph/ports.hpp"
#include "formats/readers.hpp"
#include "formats/tensorflow/checkpoint.hpp"
#include "formats/tensorflow/interpreter.hpp"
#include "onnx/wire.hpp"

namespace inloop::formats {
namespace {

using namespace tensorflow;
using onnx::Field;
using onnx::Fields;
using Port = graph::Emitter::Port;
using Named = std::vector<std::pair<std::string, Edge>>;

bool is_placeholder(const NodeDef& node) { return node.op.starts_with("Placeholder"); }

class Conversion {
 public:
  Conversion(std::string_view graph_def, const Options& options) : options_(options) {
    read_program(graph_def, program);
    for (const NodeDef& node : program.main.nodes) {
      if (is_placeholder(node) && node.name.find("learning_phase") != std::string_view::npos) {
        fed_[&node].items = {{graph.scalar(ElementType::boolean, 0)}};
      }
    }
  }

  bool is_fed(const NodeDef& node) const { return fed_.contains(&node); }

  /// A fault of an input counts only if an output needs it.
  void feed(const std::string& name, const NodeDef& node) {
    inputs_.push_back(name);
    Operation declared(graph, node.op, node.attributes, {});
    try {
      std::optional<Dims> shape = read_shape(declared.attribute("shape").message);
      // Until version 22 of the format, an empty shape stood for any.
      if (!node.attributes.contains("shape") || (shape == Dims() && program.producer < 22)) shape.reset();
      fed_[&node].items = {{graph.input(name, declared.type("dtype"), graph::input_shape(name, shape, options_))}};
    } catch (const Error& error) {
      fed_[&node].items = {{.failure = error.what()}};
    }
  }

  /// With `are_guesses`, those that are dead, or are no tensors that follow from the inputs, are left out.
  std::string finish(const Named& wanted, bool are_guesses, bool keeps_inputs, const char* format,
                     const std::string& summary) {
    graph::check_shapes(inputs_, options_);
    std::vector<Edge> edges;
    for (const auto& [name, edge] : wanted) edges.push_back(edge);
    const Items items = interpreter.run(edges, fed_);
    std::vector<Port> outputs;
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (are_guesses && items[i].failure.empty() && (!items[i].tensor || graph.is_constant(items[i].tensor))) continue;
      if (are_guesses && !items[i].failure.empty() && items.size() > 1) {
        fail(items[i].failure, "; if ", quote(wanted[i].first),
             " is not needed, name the outputs that are, as the option outputs");
      }
      outputs.push_back({wanted[i].first, items[i].as_tensor()});
    }
    for (const auto& [node, outcome] : fed_) {
      if (keeps_inputs) outcome.items[0].as_tensor();
    }
    interpreter.check_variables(outputs);
    return graph.model(outputs, keeps_inputs, format, summary);
  }

  Program program;
  graph::Emitter graph;
  Interpreter interpreter{program, graph};

 private:
  const Options& options_;
  Interpreter::Outcomes fed_;
  std::vector<std::string> inputs_;
};

Named unread_nodes(const GraphDef& graph) {
  std::unordered_set<const NodeDef*> read;
  for (const NodeDef& node : graph.nodes) {
    for (const Edge& edge : node.inputs) read.insert(edge.node);
  }
  Named unread;
  for (const NodeDef& node : graph.nodes) {
    const bool has_no_result = node.op == "NoOp" || node.op == "Assert" || node.op == "Const" || is_placeholder(node);
    if (!read.contains(&node) && !has_no_result) unread.push_back({std::string(node.name), {&node, 0}});
  }
  return unread;
}

/// The entries of a map of protobuf's, by their keys.
std::map<std::string, std::string_view> entries_of(std::string_view message, std::uint32_t number) {
  std::map<std::string, std::string_view> entries;
  for (const Field& field : Fields(message)) {
    if (field.number == number) entries[std::string(part_of(field.bytes(), 1))] = part_of(field.bytes(), 2);
  }
  return entries;
}

std::string_view serving_graph(std::string_view saved_model) {
  enum : std::uint8_t { meta_graph = 2, meta_info = 1, tag = 4 };
  std::vector<std::string_view> graphs;
  for (const Field& field : Fields(saved_model)) {
    if (field.number != meta_graph) continue;
    graphs.push_back(field.bytes());
    std::vector<std::string_view> tags;
    for (const Field& part : Fields(part_of(field.bytes(), meta_info))) {
      if (part.number == tag) tags.push_back(part.bytes());
    }
    if (tags == std::vector<std::string_view>{"serve"}) return field.bytes();
  }
  if (graphs.size() != 1) fail("the SavedModel has ", graphs.size(), " graphs, and none with the one tag \"serve\"");
  return graphs[0];
}

/// Removes a field's key and length from the front, if it has that key, and returns the length.
std::optional<std::uint64_t> take_head(std::string_view& start, char key) {
  constexpr std::size_t longest_number = 10;
  if (!start.starts_with(key)) return std::nullopt;
  start.remove_prefix(1);
  const std::string_view number = start.substr(0, longest_number);
  if (std::ranges::all_of(number, [](char byte) { return (byte & 0x80) != 0; })) return std::nullopt;
  return onnx::take_varint(start);
}

}  // namespace

bool is_graph_def(std::string_view start) {
  // A node, its name, and then its operator.
  const std::optional<std::uint64_t> name = take_head(start, '\n') ? take_head(start, '\n') : std::nullopt;
  return name && *name < start.size() && start[*name] == '\x12';
}

bool is_saved_model(std::string_view start) {
  // ONNX starts alike only in IR version 1, and then has its producer's name in place of a message.
  if (start.starts_with("\x08\x01")) start.remove_prefix(2);
  return take_head(start, '\x12') && (start.starts_with('\n') || start.starts_with('\x12'));
}

std::string read_graph_def(std::string_view bytes, const Options& options) {
  Conversion conversion(bytes, options);
  const GraphDef& main = conversion.program.main;
  for (const NodeDef& node : main.nodes) {
    const std::string name(node.name);
    const bool is_input = node.op == "PlaceholderWithDefault" ? options.shapes.contains(name) : is_placeholder(node);
    if (is_input && !conversion.is_fed(node)) conversion.feed(name, node);
  }
  Named wanted = options.outputs.empty() ? unread_nodes(main) : Named();
  for (const std::string& name : options.outputs) {
    wanted.emplace_back(name.ends_with(":0") ? name.substr(0, name.size() - 2) : name, main.find(name));
  }
  return conversion.finish(wanted, options.outputs.empty(), false, "TensorFlow",
                           text("a frozen graph of ", main.nodes.size(), " nodes"));
}

std::string read_saved_model(std::string_view bytes, const Options& options, const ReadPart& read_part) {
  enum : std::uint8_t { graph_def = 2, saver, signature = 5, restore_op = 3, inputs = 1, outputs = 2, tensor_name = 1 };
  const std::string_view meta_graph = serving_graph(bytes);
  std::map<std::string, std::string_view> signatures = entries_of(meta_graph, signature);
  std::vector<std::string> names;
  for (const auto& [name, message] : signatures) {
    if (!name.starts_with("__saved_model")) names.push_back(name);
  }
  const std::string name = names[graph::choose_signature(names, options)];

  Conversion conversion(part_of(meta_graph, graph_def), options);
  const GraphDef& main = conversion.program.main;
  Checkpoint checkpoint(read_part);
  if (const std::string_view restore = part_of(part_of(meta_graph, saver), restore_op); !restore.empty()) {
    conversion.interpreter.restore(main.find(restore),
                                   [&](const std::string& key) { return checkpoint.tensor(conversion.graph, key); });
  }
  for (const auto& [input, info] : entries_of(signatures[name], inputs)) {
    const NodeDef& node = *main.find(part_of(info, tensor_name)).node;
    if (!is_placeholder(node)) fail("input ", quote(input), " of the signature is no placeholder");
    if (!conversion.is_fed(node)) conversion.feed(input, node);
  }
  std::map<std::string, std::string_view> offered = entries_of(signatures[name], outputs);
  names.clear();
  for (const auto& [output, info] : offered) names.push_back(output);
  Named wanted;
  for (const std::size_t i : graph::choose_outputs(names, options)) {
    wanted.emplace_back(names[i], main.find(part_of(offered[names[i]], tensor_name)));
  }
  return conversion.finish(wanted, false, options.outputs.empty(), "TensorFlow",
                           text("a SavedModel's signature ", name));
}

}  // namespace inloop::formats
