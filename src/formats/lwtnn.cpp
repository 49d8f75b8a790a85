// lwtnn's JSON files, sequential and graph. A sequence is [batch, n, features].
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "formats/graph/ports.hpp"
#include "formats/limits.hpp"
#include "formats/lwtnn_layers.hpp"
#include "formats/readers.hpp"

namespace inloop::formats {
namespace {

using namespace graph;
using namespace lwtnn;

/// The variables with their defaults, offsets and scales. `defaults` replace the variables' own, if there are any.
Tensor prepared(Emitter& graph, const std::string& name, const Json& variables, const Json* defaults, bool is_sequence,
                const Options& options) {
  std::vector<std::string> labels;
  std::vector<double> offsets;
  std::vector<double> scales;
  std::vector<double> replacements;
  for (const Json& variable : variables.items) {
    const Json* const replacement = defaults ? defaults->find(variable["name"].string) : variable.find("default");
    labels.push_back(variable["name"].string);
    offsets.push_back(real_of(variable["offset"]));
    scales.push_back(real_of(variable["scale"]));
    replacements.push_back(replacement ? real_of(*replacement) : std::numeric_limits<double>::quiet_NaN());
  }
  if (labels.empty()) fail("input ", quote(name), " has no variables");
  const Dims shape = is_sequence ? Dims{unknown, unknown, std::ssize(labels)} : Dims{unknown, std::ssize(labels)};
  Tensor x = graph.input(name, ElementType::float32, input_shape(name, shape, options), labels);
  if (!std::ranges::all_of(replacements, [](double value) { return std::isnan(value); })) {
    x = where(is_nan(x), graph.numbers(x.type, replacements), x);
  }
  // A large offset would cancel in float32, so what that type cannot hold of it is added apart.
  std::vector<double> rests;
  for (const double offset : offsets) rests.push_back(offset - static_cast<float>(offset));
  return (x + graph.numbers(x.type, offsets) + graph.numbers(x.type, rests)) * graph.numbers(x.type, scales);
}

std::vector<std::string> labels_for(const Tensor& y, const Json& given) {
  std::vector<std::string> labels = given.names();
  if (std::ssize(labels) != y.shape.back()) {
    fail("there are ", labels.size(), " labels for ", y.shape.back(), " outputs");
  }
  return labels;
}

std::string read_sequential(const Json& file, const Options& options) {
  const std::vector<Json>& layers = file["layers"].items;
  const auto first_plain = std::ranges::find_if_not(layers, takes_a_sequence);
  if (std::any_of(first_plain, layers.end(), takes_a_sequence)) {
    fail("a recurrent layer after a plain one is not supported");
  }
  check_shapes({"features"}, options);
  choose_outputs({"score"}, options);
  Emitter graph;
  Signal x{prepared(graph, "features", file["inputs"], file.find("defaults"), first_plain != layers.begin(), options)};
  if (first_plain != layers.begin()) x = {.all = x.last};
  for (const Json& layer : layers) {
    x = takes_a_sequence(layer) ? recurrent_layer(layer, x.all) : Signal{plain_layer(layer, x.vector())};
  }
  return graph.model({{"score", x.vector(), labels_for(x.vector(), file["outputs"])}}, true, "lwtnn",
                     text("sequential, ", layers.size(), " layers"));
}

class GraphReader {
 public:
  GraphReader(const Json& file, const Options& options) : file_(file), signals_(file["nodes"].items.size()) {
    std::vector<std::string> names;
    for (const bool is_sequence : {false, true}) {
      for (const Json& input : file[is_sequence ? "input_sequences" : "inputs"].items) {
        const std::string& own = input["name"].string;
        names.push_back(is_sequence && std::ranges::count(names, own) != 0 ? own + "_sequence" : own);
        const Tensor& x =
            (is_sequence ? sequences_ : inputs_)
                .emplace_back(prepared(graph, names.back(), input["variables"], nullptr, is_sequence, options));
        batch_ = graph.same(batch_, x.shape[0]);
      }
    }
    check_shapes(names, options);
  }

  const Signal& signal(double number, std::size_t depth = 0) {
    constexpr std::size_t deepest = 1000;
    if (depth > deepest) fail("the graph has a cycle, or more than the limit of ", deepest, " nodes in a row");
    std::optional<Signal>& known = entry(signals_, number);
    if (!known) known = compute(entry(file_["nodes"].items, number), depth + 1);
    return *known;
  }

  Emitter graph;

 private:
  template <class List>
  static auto entry(List& list, double position) -> decltype(list[0]) {
    if (!(position >= 0 && position < static_cast<double>(list.size()))) {
      fail("the file is corrupt: it has no part ", inloop::to_text(position));
    }
    return list[static_cast<std::size_t>(position)];
  }

  Signal compute(const Json& node, std::size_t depth) {
    const std::string& type = node["type"].string;
    const std::vector<double> sources = reals_of(node["sources"]);
    const bool merges = type == "concatenate" || type == "add";
    if (sources.empty() || (sources.size() > 1 && !merges)) {
      fail("a node of the type ", quote(type), " has ", sources.size(), " sources");
    }
    if (type == "input") return {entry(inputs_, sources[0])};
    if (type == "input_sequence") return {.all = entry(sequences_, sources[0])};
    if (merges) {
      Tensors parts;
      for (const double source : sources) parts.push_back(signal(source, depth).vector());
      return {type == "add" ? std::accumulate(parts.begin() + 1, parts.end(), parts[0]) : concat(parts, -1)};
    }
    const Signal& x = signal(sources[0], depth);
    if (type == "sum") return {reduce("Sum", x.sequence(), {1}, false)};
    const Json& layer = entry(file_["layers"].items, real_of(node["layer_index"]));
    if (type == "feed_forward") return {plain_layer(layer, x.vector())};
    if (type == "time_distributed") return {.all = plain_layer(layer, x.sequence())};
    if (type != "sequence") fail("the type of node ", quote(type), " is not supported");
    return recurrent_layer(layer, x.sequence());
  }

  const Json& file_;
  Tensors inputs_;
  Tensors sequences_;
  std::int64_t batch_ = unknown;
  std::vector<std::optional<Signal>> signals_;
};

}  // namespace

std::string read_lwtnn(std::string_view json, const Options& options) {
  const Json file = parse_json(json, Json::Lists::exact);
  if (file.find("nodes") == nullptr) return read_sequential(file, options);
  GraphReader reader(file, options);
  std::vector<std::string> names;
  for (const Json& output : file["outputs"].items) names.push_back(output.key);
  std::ranges::sort(names);
  std::vector<Emitter::Port> outputs;
  for (const std::size_t i : choose_outputs(names, options)) {
    const Json& output = file["outputs"][names[i]];
    const Signal& y = reader.signal(real_of(output["node_index"]));
    outputs.push_back({names[i], y.last ? y.last : y.all, labels_for(y.last ? y.last : y.all, output["labels"])});
  }
  return reader.graph.model(outputs, false, "lwtnn", text("a graph of ", file["nodes"].items.size(), " nodes"));
}

}  // namespace inloop::formats
