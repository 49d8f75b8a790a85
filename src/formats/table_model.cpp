// A converted model that takes a table, `features`, and gives one, `score`.
#include "formats/table_model.hpp"

#include "core/text.hpp"
#include "formats/formats.hpp"
#include "formats/graph/ports.hpp"
#include "formats/limits.hpp"
#include "onnx/labels.hpp"

namespace inloop::formats {
namespace {

ValueInfo table(const std::string& name, std::size_t columns) {
  return {.name = name,
          .type = ElementType::float32,
          .shape = {{.name = "batch"}, {.length = static_cast<std::int64_t>(columns)}}};
}

}  // namespace

std::vector<std::string> numbered_classes(std::size_t count) {
  std::vector<std::string> names;
  while (names.size() < count) names.push_back(text(names.size()));
  return names;
}

void check_variable_count(std::size_t count) {
  if (count == 0 || count > limits::columns) {
    fail("the model has ", count, " variables; there must be from 1 to ", limits::columns);
  }
}

onnx::Values sort_rows(Builder& graph, const Value& x, std::size_t length) {
  const Value count = graph.list(std::vector{static_cast<std::int64_t>(length)});
  return graph.op("TopK", {x, count}, Attributes().integer("largest", 0), 2);
}

std::string table_model(Builder& graph, const Value& score, const Description& description, const Options& options) {
  check_variable_count(description.features);
  graph.input(table(features_input, description.features));
  onnx::Metadata metadata = {{format_key, description.format}, {summary_key, description.summary}};
  const auto label = [&](const std::string& value, const std::vector<std::string>& labels) {
    if (!labels.empty()) metadata.emplace_back(onnx::labels_key(value), onnx::write_labels(labels));
  };
  label(features_input, description.variables);
  const bool offers_margin = !options.outputs.empty() && !description.margin.empty();
  const std::vector<std::string> names = split(offers_margin ? "score margin" : "score", ' ');
  for (const std::size_t i : graph::choose_outputs(names, options)) {
    const std::size_t columns = i == 0 ? description.scores : description.margins;
    graph.output(i == 0 ? score : description.margin, table(names[i], columns));
    if (columns == description.classes.size()) label(names[i], description.classes);
  }
  for (const auto& [key, value] : description.notes) {
    if (!value.empty()) metadata.emplace_back(key, value);
  }
  return graph.model(description.format, metadata);
}

}  // namespace inloop::formats
