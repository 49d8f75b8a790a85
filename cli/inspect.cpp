// `inloop inspect`: what a model takes and gives, and how it runs; or what a recipe does.
#include <filesystem>

#include "core/text.hpp"
#include "display.hpp"
#include "inloop/system.hpp"
#include "recipe/file.hpp"
#include "report.hpp"
#include "snippet.hpp"

namespace inloop::cli {
namespace {

Json to_json(const std::vector<ValueInfo>& values) {
  constexpr std::array kinds{"tensor", "sparse_tensor", "sequence", "map"};
  Json list = Json::array();
  for (const ValueInfo& info : values) {
    Json shape = info.has_shape ? Json::array() : Json();
    for (const Dimension& axis : info.shape) {
      shape.push_back(axis.is_fixed() ? Json(axis.length) : axis.name.empty() ? Json() : Json(axis.name));
    }
    list.push_back({{"name", info.name},
                    {"type", to_string(info.type)},
                    {"shape", shape},
                    {"kind", kinds.at(static_cast<std::size_t>(info.kind))},
                    {"optional", info.optional},
                    {"labels", info.labels}});
  }
  return list;
}

std::string describe(const std::vector<ValueInfo>& values, bool are_inputs) {
  Rows rows;
  for (const ValueInfo& info : values) {
    const bool has_labels = !info.labels.empty() && !are_inputs;
    rows.push_back({printable(info.name), to_string(info), has_labels ? "labels " + listed(info.labels) : ""});
  }
  return table(rows, "  ");
}

/// Every one of them, since a user needs a column for each.
std::string describe_variables(const Model& model) {
  std::string words;
  for (const ValueInfo& input : model.inputs()) {
    Rows rows;
    for (const std::string& label : input.labels) rows.push_back({text(rows.size()), printable(label)});
    if (!rows.empty()) words += text("\nvariables of ", printable(input.name), "\n", table(rows, "  "));
  }
  return words;
}

std::string metadata_or(const Model& model, const std::string& key, const std::string& otherwise) {
  return model.metadata().contains(key) ? model.metadata().at(key) : otherwise;
}

Json to_json(const Model& model, const std::vector<PlanStep>& plan) {
  Json list = Json::array();
  for (const PlanStep& step : plan) {
    Json inputs = Json::array();
    for (const std::size_t input : step.inputs) inputs.push_back(model.inputs()[input].name);
    list.push_back(
        {{"description", step.description}, {"nodes", step.nodes}, {"after", step.after}, {"inputs", inputs}});
  }
  return list;
}

std::string describe(const Model& model, const std::vector<PlanStep>& plan) {
  Rows rows{{"step", "reads", "does"}};
  for (const PlanStep& step : plan) {
    std::vector<std::string> reads;
    for (const std::size_t input : step.inputs) reads.push_back(printable(model.inputs()[input].name));
    for (const std::size_t earlier : step.after) reads.push_back(text(earlier));
    rows.push_back({text(rows.size() - 1), joined(reads), printable(step.description)});
  }
  return table(rows, "  ");
}

std::string draw(const Model& model, const std::vector<PlanStep>& plan) {
  const auto label = [](const std::string& words) { return "[label=" + literal(printable(words)); };
  std::string dot = "digraph plan {\n  node [shape=box, fontname=sans];\n";
  for (std::size_t i = 0; i < model.inputs().size(); ++i) {
    const ValueInfo& info = model.inputs()[i];
    dot += text("  input", i, " ", label(info.name + " " + to_string(info)), ", shape=ellipse];\n");
  }
  for (std::size_t i = 0; i < plan.size(); ++i) {
    dot += text("  step", i, " ", label(plan[i].description), "];\n");
    for (const std::size_t input : plan[i].inputs) dot += text("  input", input, " -> step", i, ";\n");
    for (const std::size_t earlier : plan[i].after) dot += text("  step", earlier, " -> step", i, ";\n");
  }
  return dot + "}\n";
}

std::string indented(const std::string& code) {
  Rows lines;
  for (const std::string& line : split(code.substr(0, code.size() - 1), '\n')) lines.push_back({line});
  return table(lines, "  ");
}

std::string describe(const ColumnSnippets& code) {
  if (code.define.empty()) return {};
  return text("\nin an RDataFrame\n", indented(code.define), "\non arrays of events\n", indented(code.score));
}

Status inspect_recipe(const Arguments& arguments, const recipe::Spec& spec) {
  if (arguments.dot) fail("--dot draws a model's steps; give it one of the recipe's models");
  const ColumnSnippets code = column_snippets(spec, arguments.model);
  const std::string plan = recipe::describe(spec);
  report(arguments,
         {{"recipe", recipe::record_of(spec)},
          {"plan", plan},
          {"snippets", {{"define", code.define}, {"score", code.score}}}},
         text("recipe  ", printable(arguments.model), "\n\n", plan, arguments.plan ? "" : describe(code)));
  return Status::success;
}

}  // namespace

Status inspect(const Arguments& arguments) {
  const recipe::Spec spec = recipe::open(arguments.model, arguments.named_options);
  if (spec.is_whole) return inspect_recipe(arguments, spec);
  const Model& model = spec.models[0];
  const ColumnSnippets on_columns = column_snippets(spec, arguments.model);
  const bool is_native = model.engine() == Engine::native;
  const std::vector<PlanStep> plan = model.plan();
  if (!is_native && (arguments.plan || arguments.dot)) note("only the native engine has a plan of steps");

  std::error_code not_regular;
  const std::uintmax_t file_size = std::filesystem::file_size(arguments.model, not_regular);
  const std::uintmax_t size = not_regular ? model.serialize().size() : file_size;
  const std::string reason = is_native ? "it supports every operator and type of the model" : model.engine_reason();
  const Snippets code = snippets(model, arguments.model);
  const std::string format = metadata_or(model, "inloop.format", "ONNX");
  const std::string summary = metadata_or(model, "inloop.summary", "");
  Json json{{"model", arguments.model},
            {"format", format},
            {"summary", summary},
            {"size_bytes", size},
            {"engine", to_string(model.engine())},
            {"engine_reason", reason},
            {"inputs", to_json(model.inputs())},
            {"outputs", to_json(model.outputs())},
            {"snippets",
             {{"define", on_columns.define}, {"score", on_columns.score}, {"python", code.python}, {"cpp", code.cpp}}}};
  std::string words = table({{"model", printable(arguments.model)},
                             {"format", printable(summary.empty() ? format : format + ": " + summary)},
                             {"size", show_bytes(static_cast<double>(size))},
                             {"engine", text(to_string(model.engine()), ": ", reason)}});
  words += text("\ninputs\n", describe(model.inputs(), true), describe_variables(model), "\noutputs\n",
                describe(model.outputs(), false));
  if (arguments.plan) {
    json["plan"] = to_json(model, plan);
    if (is_native) words += "\nplan\n" + describe(model, plan);
  } else {
    words += text(describe(on_columns), "\none call, from Python\n", indented(code.python), "\none call, from C++\n",
                  indented(code.cpp));
  }
  if (arguments.dot) {
    PlanStep whole{.description = "ONNX Runtime"};
    while (whole.inputs.size() < model.inputs().size()) whole.inputs.push_back(whole.inputs.size());
    json["dot"] = words = draw(model, is_native ? plan : std::vector{whole});
  }
  report(arguments, json, words);
  return Status::success;
}

}  // namespace inloop::cli
