// Code that calls a model, for its user to start from.
#include "snippet.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "display.hpp"
#include "recipe/checks.hpp"
#include "recipe/inputs.hpp"

namespace inloop::cli {
namespace {

std::string cpp_type(ElementType type) {
  switch (type) {
    case ElementType::float32:
      return "float";
    case ElementType::float64:
      return "double";
    case ElementType::boolean:
      return "bool";
    case ElementType::string:
      return "std::string";
    case ElementType::float16:
      return "inloop::Float16";
    case ElementType::bfloat16:
      return "inloop::BFloat16";
    default:
      return "std::" + to_string(type) + "_t";
  }
}

std::string cpp_one(ElementType type) {
  if (type == ElementType::float16) return "{0x3c00}";
  if (type == ElementType::bfloat16) return "{0x3f80}";
  if (type == ElementType::string) return "\"1\"";
  return type == ElementType::boolean ? "true" : "1";
}

std::string numpy_type(ElementType type) {
  if (type == ElementType::string) return "str";
  return to_string(type == ElementType::bfloat16 ? ElementType::float32 : type);
}

/// A line comment's text. A backslash at its end would take the next line of C++ into it.
std::string comment(const ValueInfo& info) {
  std::string line = printable(to_string(info));
  std::ranges::replace(line, '\\', '/');
  return line;
}

/// Shapes that the model is known to take, or else a guess.
std::vector<Shape> example_shapes(const Model& model) {
  std::vector<Shape> shapes;
  for (const ValueInfo& info : model.inputs()) {
    Shape& shape = shapes.emplace_back();
    for (const Dimension& axis : info.shape) shape.push_back(axis.is_fixed() ? axis.length : 1);
  }
  // Only the native engine can be tried at no risk: a bad value can end the process on ONNX Runtime.
  if (model.engine() != Engine::native) return shapes;
  try {
    const Event event = model.generate({.events = 1, .max_batch = 1})[0];
    std::ranges::transform(event.inputs, shapes.begin(), &AnyTensor::shape);
  } catch (const Error&) {
    return shapes;
  }
  return shapes;
}

/// A list with a made-up name for each feature, and a comment.
std::string stand_ins(const ValueInfo& info, const char* end) {
  constexpr std::size_t most = 1'000'000;
  const std::size_t count = recipe::count_features(info, most);
  return text("[f\"column_{i}\" for i in range(", count, ")]", end, "  # yours, for ", comment(info));
}

}  // namespace

Snippets snippets(const Model& model, const std::string& path) {
  std::string cpp = text("#include <inloop/model.hpp>\n\nint main() {\n  const inloop::Model model(", literal(path),
                         ");\n  inloop::Context context = model.context();  // one for each thread\n");
  std::string python =
      text("import inloop\nimport numpy as np\n\nmodel = inloop.Model(", literal(path), ")\noutputs = model.run({\n");
  const std::vector<Shape> shapes = example_shapes(model);
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    const ValueInfo& info = model.inputs()[i];
    const std::string name = literal(info.name);
    if (info.kind != ValueKind::tensor) {
      const char* kind = info.kind == ValueKind::sequence ? "sequence" : info.kind == ValueKind::map ? "map" : "sparse";
      cpp += text("  // context.set_", kind, "(", name, ", ...);  ", comment(info), "\n");
      python += text("    # ", name, ": ...,  ", comment(info), "\n");
      continue;
    }
    const std::string list = to_string(shapes[i]);
    cpp += text("  for (auto& value : context.input<", cpp_type(info.type), ">(", name, ", {",
                list.substr(1, list.size() - 2), "})) value = ", cpp_one(info.type), ";  // ", comment(info), "\n");
    python += text("    ", name, ": np.ones(", list, ", \"", numpy_type(info.type), "\"),  # ", comment(info), "\n");
  }
  cpp += "  context.run();\n";
  python += "})\n";
  for (std::size_t i = 0; i < model.outputs().size(); ++i) {
    const ValueInfo& info = model.outputs()[i];
    const bool is_typed = info.kind == ValueKind::tensor && info.type != ElementType::undefined;
    const bool is_list = info.kind == ValueKind::sequence || info.kind == ValueKind::map;
    const std::string method = is_typed  ? text("output<", cpp_type(info.type), ">")
                               : is_list ? "any_sequence_output"
                                         : "any_output";
    cpp +=
        text("  const auto output", i, " = context.", method, "(", literal(info.name), ");  // ", comment(info), "\n");
    python += text("print(outputs[", literal(info.name), "])  # ", comment(info), "\n");
  }
  return {cpp + "}\n", python};
}

ColumnSnippets column_snippets(const recipe::Spec& spec, const std::string& path) {
  const Model& model = spec.models[0];
  const std::vector<ValueInfo> inputs = recipe::needed_inputs(model);
  const auto is_dense = [](const ValueInfo& info) { return info.kind == ValueKind::tensor; };
  if (inputs.empty() || !std::ranges::all_of(inputs, is_dense) || std::ranges::none_of(model.outputs(), is_dense)) {
    return {};
  }
  std::string start = "import inloop\n\n";
  std::string arguments = literal(path);
  if (!spec.is_whole && (inputs.size() > 1 || inputs[0].labels.empty())) {
    const auto named = [](const ValueInfo& info) {
      return text("    ", literal(info.name), ": ", stand_ins(info, ","), "\n");
    };
    start += inputs.size() == 1 ? text("columns = ", stand_ins(inputs[0], ""), "\n")
                                : text("columns = {\n", join(inputs, named, ""), "}\n");
    arguments += ", columns";
  }
  try {
    if (!spec.is_whole) recipe::find_output(model, "");
  } catch (const Error&) {
    arguments += ", output=" + literal(std::ranges::find_if(model.outputs(), is_dense)->name);
  }
  return {text(start, "df = inloop.rdf.define(df, ", spec.names_outputs ? "None" : "\"score\"", ", ", arguments, ")\n"),
          text(start, "scores = inloop.score(events, ", arguments, ")\n")};
}

}  // namespace inloop::cli
