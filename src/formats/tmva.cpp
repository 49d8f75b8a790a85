// A TMVA weight file's header, and what the Reader does around each method.
#include "formats/tmva.hpp"

#include "formats/limits.hpp"
#include "formats/readers.hpp"

namespace inloop::formats {
namespace tmva {
namespace {

std::vector<std::string> attribute_of_each(const std::vector<const Element*>& elements, std::string_view name) {
  std::vector<std::string> values;
  for (const Element* const element : elements) values.emplace_back((*element)[name]);
  return values;
}

/// TMVA writes titles, units and users' names as raw bytes, which XML need not allow. None bears on a score.
std::string with_valid_characters(std::string_view xml) {
  std::string valid;
  valid.reserve(xml.size());
  const auto is_plain = [](char c) { return (c >= ' ' && c <= '~') || is_space(c); };
  for (const auto* at = xml.begin(); at != xml.end();) {
    const auto* const odd = std::find_if_not(at, xml.end(), is_plain);
    const auto* const end = std::find_if(odd, xml.end(), is_plain);
    valid.append(at, odd).append(printable({odd, end}));
    if (valid.size() > limits::bytes) fail("the XML is corrupt: much of it is not text");
    at = end;
  }
  return valid;
}

/// AddVariablesArray writes its expression once for each element, with a type such as "F[]" and the element's index at
/// the end of the internal name.
std::string expression_of(const Element& variable) {
  std::string expression(variable["Expression"]);
  if (!variable.find("Type").value_or("").ends_with("[]")) return expression;
  const std::string_view internal = variable["Internal"];
  if (!internal.ends_with(']') || internal.rfind('[') == std::string_view::npos) {
    fail("the file is corrupt: an element of the array ", quote(expression), " has no index");
  }
  const bool is_name = expression.find_first_of("+-*/%^&|<>=!?()[]") == std::string::npos;
  return text(is_name ? expression : text("(", expression, ")"), internal.substr(internal.rfind('[')));
}

/// From "6.38/04 [402948]".
std::string root_version_of(const Setup& setup) {
  const std::string_view release = setup.info("ROOT Release");
  const std::size_t open = release.rfind('[');
  if (open == std::string_view::npos || !release.ends_with(']')) return {};
  return std::string(release.substr(open + 1, release.size() - open - 2));
}

std::string_view method_of(const Element& setup) { return setup["Method"].substr(0, setup["Method"].find("::")); }

void check_method(const Element& setup) {
  const std::string_view method = method_of(setup);
  if (std::ranges::count(split("BDT MLP DL Fisher LD Category", ' '), method) != 0) return;
  fail("the TMVA method ", quote(method), " is not supported, only BDT, MLP, DL, Fisher, LD and Category; ",
       method == "CrossValidation" ? "give the weight file of each of its parts, and choose among them with fold"
                                   : "score it with TMVA::Reader, or train one of those");
}

/// EvaluateMVA gives -999 for an event that has a NaN once it is transformed.
Value with_nan_flagged(Builder& graph, const Value& x, const Value& score) {
  // A sum of sizes is NaN only if one of them is.
  const Value size = graph.op("ReduceL1", {x}, Attributes().integers("axes", {1}));
  return graph.op("Where", {graph.op("IsNaN", {size}), graph.scalar(-999.0F), score});
}

}  // namespace

Setup::Setup(const Element& method_setup)
    : root(method_setup),
      variables(root.children("Variables", "Variable")),
      targets(root.children("Targets", "Target")),
      classes(attribute_of_each(root.children("Classes", "Class"), "Name")) {
  if (root.child("Variables").number<std::size_t>("NVar") != variables.size()) {
    fail("the file is corrupt: NVar does not fit its ", variables.size(), " variables");
  }
  const std::string type = lower_case(info("AnalysisType"));
  if (type == "regression") {
    analysis = Analysis::regression;
  } else if (type == "multiclass") {
    analysis = Analysis::multiclass;
    if (classes.size() < 2) fail("the file is corrupt: it is multiclass, but lists no classes");
  } else if (type != "classification" && !type.empty()) {
    fail("the TMVA analysis type ", quote(type), " is not supported");
  }
}

std::string_view Setup::info(std::string_view name) const {
  for (const Element* const line : root.children("GeneralInfo", "Info")) {
    if (line->find("name") == name) return trimmed((*line)["value"]);
  }
  return {};
}

std::string Setup::option(std::string_view name, std::string_view if_absent) const {
  for (const Element* const line : root.children("Options", "Option")) {
    if (lower_case((*line)["name"]) == lower_case(name)) return lower_case(line->content);
  }
  return std::string(if_absent);
}

bool Setup::flag(std::string_view name, bool if_absent) const {
  const std::string value = option(name, if_absent ? "true" : "false");
  if (value == "true" || value == "t" || value == "ktrue" || value == "1") return true;
  if (value == "false" || value == "f" || value == "kfalse" || value == "0") return false;
  fail("the option ", name, " is ", quote(value), ", which is neither True nor False");
}

void Setup::check_outputs(std::size_t count) const {
  const std::size_t expected = analysis == Analysis::multiclass   ? classes.size()
                               : analysis == Analysis::regression ? count
                                                                  : 1;
  if (count != expected) fail("the file is corrupt: the network has ", count, " outputs, expected ", expected);
}

Response respond(Builder& graph, const Setup& setup, const Value& x) {
  check_method(setup.root);
  const std::string_view method = method_of(setup.root);
  if (method == "Category") fail("a Category within a Category is not supported");
  if (setup.flag("Normalise", false)) fail("TMVA 3's option Normalise is not supported; train with VarTransform=N");
  return (method == "BDT" ? bdt : method == "MLP" ? mlp : method == "DL" ? deep : linear)(graph, setup, x);
}

}  // namespace tmva

std::string read_tmva(std::string_view xml, const Options& options) {
  using namespace tmva;
  const XmlDocument document(with_valid_characters(xml));
  const Element& root = document.root();
  if (root.name != "MethodSetup") fail("this is XML, but not a TMVA weight file, whose root is <MethodSetup>");
  check_method(root);
  const std::string_view method = method_of(root);
  const Setup setup(root);

  Builder graph;
  std::vector<const Element*> features = setup.variables;
  Value x = transform_variables(graph, setup, features_input);
  Response response = method == "Category" ? category(graph, setup, features) : respond(graph, setup, x);
  if (features.size() > setup.variables.size()) {
    const auto one = [&](std::size_t value) { return graph.list(std::vector{static_cast<std::int64_t>(value)}); };
    x = graph.op("Slice", {x, one(0), one(setup.variables.size()), one(1)});
  }
  Description about{.format = "TMVA",
                    .summary = text(method, ", ", response.summary),
                    .features = features.size(),
                    .scores = response.scores,
                    .notes = {{root_version_key, root_version_of(setup)}},
                    .margin = response.margin,
                    .margins = response.scores};
  for (const Element* const variable : features) about.variables.push_back(expression_of(*variable));
  if (setup.analysis == Analysis::classification) {
    response.value = with_nan_flagged(graph, x, response.value);
    if (!options.outputs.empty() && !about.margin.empty()) about.margin = with_nan_flagged(graph, x, about.margin);
    if (!setup.classes.empty()) about.summary += "; separates " + join(setup.classes, std::identity());
  } else if (setup.analysis == Analysis::multiclass) {
    if (!response.has_softmax) response.value = graph.op("Softmax", {response.value});
    about.classes = setup.classes;
  } else {
    response.value = restore_targets(graph, setup, response.value, response.scores);
    about.summary += "; regression";
    if (about.scores > 1 && setup.targets.size() == about.scores) {
      about.classes = attribute_of_each(setup.targets, "Expression");
    }
  }
  return table_model(graph, response.value, about, options);
}

}  // namespace inloop::formats
