// TMVA's Category: a method for each kind of event, and the cuts that tell them apart.
#include <algorithm>
#include <charconv>
#include <limits>

#include "core/tree_operators.hpp"
#include "formats/limits.hpp"
#include "formats/tmva.hpp"

namespace inloop::formats::tmva {
namespace {

using namespace tree_syntax;

/// The columns of `features`: the variables, and then the spectators that are read, in the file's order.
class Columns {
 public:
  explicit Columns(const Setup& setup) : all_(setup.variables), used_(setup.variables.size(), true) {
    for (const Element* const spectator : setup.root.children("Spectators", "Spectator")) all_.push_back(spectator);
    used_.resize(all_.size());
    for (const char* const key : {"Expression", "Label"}) {
      for (std::size_t i = 0; i < all_.size(); ++i) places_.emplace(tidied((*all_[i])[key]), i);
    }
  }

  /// A column is right only once all that are used have been looked for.
  std::optional<std::int64_t> find(std::string_view name) {
    const auto found = places_.find(tidied(name));
    if (found == places_.end()) return std::nullopt;
    used_[found->second] = true;
    return std::count(used_.begin(), used_.begin() + static_cast<std::ptrdiff_t>(found->second), true);
  }

  std::vector<const Element*> used() const {
    std::vector<const Element*> elements;
    for (std::size_t i = 0; i < all_.size(); ++i) {
      if (used_[i]) elements.push_back(all_[i]);
    }
    return elements;
  }

 private:
  std::vector<const Element*> all_;
  std::vector<bool> used_;
  std::map<std::string, std::size_t> places_;
};

Value picked(Builder& graph, const std::vector<std::int64_t>& columns) {
  return graph.op("Gather", {features_input, graph.list(columns)}, Attributes().integer("axis", 1));
}

/// As TTreeFormula computes it, in float64.
class CutWriter {
 public:
  CutWriter(Builder& graph, Columns& columns) : graph_(graph), columns_(columns) {}

  Value passes(std::string_view cut) {
    if (cut.size() > limits::cut_length) fail("a category's cut is past the limit of ", limits::cut_length, " letters");
    return graph_.op("Greater", {value(tidied(cut)), graph_.scalar(0.5)});
  }

 private:
  Value number(const Value& truth) { return graph_.cast(truth, ElementType::float64); }
  Value is_zero(const Value& x) { return graph_.op("Equal", {x, graph_.scalar(0.0)}); }

  Value value(std::string_view part) {
    while (part.starts_with('(') && closing_bracket(part, 0) == part.size() - 1) part = part.substr(1, part.size() - 2);
    if (const std::optional<std::int64_t> column = columns_.find(part)) return number(picked(graph_, {*column}));
    if (const std::optional<Cut> cut = outermost_cut(part)) return operation(*cut);
    if (part.starts_with('!')) return number(is_zero(value(part.substr(1))));
    for (const std::string_view name : {"abs(", "fabs(", "TMath::Abs("}) {
      if (part.starts_with(name)) return graph_.op("Abs", {value(part.substr(name.size() - 1))});
    }
    double constant = 0;
    const auto [end, error] = std::from_chars(part.data(), part.data() + part.size(), constant);
    if (error == std::errc() && end == part.data() + part.size()) return graph_.scalar(constant);
    fail(quote(part), " in a category's cut is no variable or spectator, and no function that is supported there");
  }

  Value operation(const Cut& cut) {
    static const std::map<std::string_view, std::string_view> names = {
        {"+", "Add"},    {"-", "Sub"},  {"*", "Mul"},     {"/", "Div"},          {"==", "Equal"},
        {"!=", "Equal"}, {"<", "Less"}, {">", "Greater"}, {"<=", "LessOrEqual"}, {">=", "GreaterOrEqual"},
        {"&&", "Or"},    {"||", "And"}};
    if (!names.contains(cut.sign)) fail("the operator ", quote(cut.sign), " is not supported in a category's cut");
    const std::string_view op = names.at(cut.sign);
    const Value a = value(cut.parts[0]);
    if (cut.parts.size() == 1) return graph_.op("Neg", {a});
    const Value b = value(cut.parts[1]);
    if (op == "And" || op == "Or") return number(graph_.op("Not", {graph_.op(op, {is_zero(a), is_zero(b)})}));
    const Value result = graph_.op(op, {a, b});
    if (op == "Div") return graph_.op("Where", {is_zero(b), graph_.scalar(0.0), result});
    return op == "Add" || op == "Sub" || op == "Mul" ? result
                                                     : number(cut.sign == "!=" ? graph_.op("Not", {result}) : result);
  }

  Builder& graph_;
  Columns& columns_;
};

Value own_variables(Builder& graph, const Setup& part, Columns& columns) {
  std::vector<std::int64_t> places;
  for (const Element* const variable : part.variables) {
    const std::optional<std::int64_t> column = columns.find((*variable)["Expression"]);
    if (!column || variable->find("Type").value_or("").ends_with("[]")) {
      fail("a category's variable ", quote((*variable)["Expression"]), " is none of the model's, or is an array");
    }
    places.push_back(*column);
  }
  return picked(graph, places);
}

}  // namespace

Response category(Builder& graph, const Setup& setup, std::vector<const Element*>& features) {
  if (setup.analysis != Analysis::classification || !setup.root.children("Transformations", "Transform").empty()) {
    fail("TMVA's Category is supported only for classification, and with no transform of its own");
  }
  const std::vector<const Element*> parts = setup.root.children("Weights", "SubMethod");
  if (parts.empty() || parts.size() > limits::categories) {
    fail("there must be from 1 to ", limits::categories, " categories");
  }
  Columns columns(setup);
  for (const Element* const part : parts) {
    Builder trial;
    CutWriter(trial, columns).passes((*part)["Cut"]);
    own_variables(trial, Setup(*part), columns);
  }
  features = columns.used();

  // The Reader gives 0 for an event in no category, and stops the program at one in several.
  Value y = graph.scalar(0.0F);
  Value count = graph.scalar(0.0F);
  for (const Element* const part : parts) {
    const Setup own(*part);
    const Value x = transform_variables(graph, own, own_variables(graph, own, columns));
    const Value passes = CutWriter(graph, columns).passes((*part)["Cut"]);
    y = graph.op("Where", {passes, respond(graph, own, x).value, y});
    count = graph.op("Add", {count, graph.cast(passes, ElementType::float32)});
  }
  const Value is_in_several = graph.op("Greater", {count, graph.scalar(1.0F)});
  return {graph.op("Where", {is_in_several, graph.scalar(std::numeric_limits<float>::quiet_NaN()), y}), 1,
          text(parts.size(), " methods")};
}

}  // namespace inloop::formats::tmva
