// The arguments of the C++ define(), which together make a spec.
#include <utility>

#include "core/text.hpp"
#include "inloop/rdf/columns.hpp"

namespace inloop::rdf {
namespace {

/// Refuses what can only be a negative number, converted.
std::size_t checked(const char* what, std::size_t value) {
  if (value > INT32_MAX) fail(what, " cannot be ", static_cast<std::int64_t>(value));
  return value;
}

std::vector<std::string> texts_of(std::initializer_list<detail::Formula> formulas) {
  std::vector<std::string> texts;
  for (const detail::Formula& formula : formulas) texts.push_back(formula.text);
  return texts;
}

std::string not_empty(const char* what, std::string formula) {
  if (formula.empty()) fail(what, " cannot be empty");
  return formula;
}

}  // namespace

detail::Formula::Formula(const char* name) : text(name) {}
detail::Formula::Formula(std::string name) : text(std::move(name)) {}

Group::Group(std::string index, std::string count)
    : spec_{.index = not_empty("a group's index", std::move(index)), .count = std::move(count)} {}

Group::Group(std::nullopt_t /*none*/) : spec_{.whole_event = true} {}

Group& Group::sort_by(std::string key) {
  spec_.sort_by = std::move(key);
  return *this;
}

Input::Input(std::string name, std::initializer_list<detail::Formula> columns)
    : Input(std::move(name), texts_of(columns)) {}

Input::Input(std::string name, std::vector<std::string> columns)
    : spec_{.name = std::move(name), .columns = std::move(columns)} {}

Input Input::mask(std::string name, std::string of, bool invert) {
  Input input(std::move(name), {});
  input.spec_.mask_of = std::move(of);
  input.spec_.invert = invert;
  return input;
}

Input& Input::pad_to(std::size_t length, double value) { return pad_to(length, std::vector{value}); }

Input& Input::pad_to(std::size_t length, std::vector<double> values) {
  spec_.pad_to = checked("pad_to", length);
  spec_.pad_values = std::move(values);
  return *this;
}

Input& Input::group(const Group& by) {
  spec_.group = by.spec();
  return *this;
}

Input& Input::truncate_to(std::size_t length) {
  spec_.truncate_to = checked("truncate_to", length);
  return *this;
}

Input& Input::features(Features where) {
  spec_.features = where;
  return *this;
}

Output::Output(std::string column) : Output(std::move(column), {}) {}
Output::Output(std::string column, std::string output)
    : spec_{.column = std::move(column), .output = std::move(output)} {}

Output& Output::index(std::size_t position) {
  spec_.index = checked("index", position);
  return *this;
}

Output& Output::label(std::string name) {
  spec_.label = std::move(name);
  spec_.has_label = true;
  return *this;
}

Inputs::Inputs() = default;
Inputs::Inputs(const std::vector<std::string>& columns) : specs_{{.columns = columns}} {}
Inputs::Inputs(std::initializer_list<detail::Formula> columns) : Inputs(texts_of(columns)) {}
Inputs::Inputs(std::initializer_list<Input> inputs) : Inputs(std::vector(inputs)) {}
Inputs::Inputs(const std::vector<Input>& inputs) {
  for (const Input& input : inputs) specs_.push_back(input.spec_);
}

Outputs::Outputs(const char* column) : Outputs(Output(column)) {}
Outputs::Outputs(const std::string& column) : Outputs(Output(column)) {}
Outputs::Outputs(const Output& output) : specs_{output.spec_} {}
Outputs::Outputs(std::initializer_list<Output> outputs) : Outputs(std::vector(outputs)) {}
Outputs::Outputs(const std::vector<Output>& outputs) {
  for (const Output& output : outputs) specs_.push_back(output.spec_);
}

Inputs weaver(const std::string& path, const std::vector<std::pair<std::string, std::string>>& variables,
              const std::vector<std::pair<std::string, Group>>& groups) {
  std::vector<std::pair<std::string, detail::GroupSpec>> specs;
  for (const auto& [pattern, group] : groups) specs.emplace_back(pattern, group.spec());
  Inputs inputs;
  inputs.specs_ = inloop::detail::columns::read_weaver(path, variables, specs);
  return inputs;
}

Models::Models(const Model& model) : models_{model} {}
Models::Models(const char* path) : Models(Model(path)) {}
Models::Models(const std::string& path) : Models(Model(path)) {}
Models::Models(const std::vector<Model>& models) : models_(models) {}
Models::Models(const std::vector<std::string>& paths) : models_(paths.begin(), paths.end()) {}
Models::Models(std::initializer_list<Models> models) {
  for (const Models& some : models) models_.insert(models_.end(), some.models_.begin(), some.models_.end());
}

Scoring::Scoring(Per per) : spec_{.per = per} {}

Scoring& Scoring::fold(std::string formula) {
  spec_.fold = not_empty("fold", std::move(formula));
  return *this;
}

Scoring& Scoring::where(std::string formula) {
  spec_.where = not_empty("where", std::move(formula));
  return *this;
}

Scoring& Scoring::otherwise(double value) {
  spec_.otherwise = value;
  return *this;
}

detail::Spec Scoring::spec(const Outputs& outputs, const Models& models, const Inputs& inputs) const {
  detail::Spec result = spec_;
  result.models = models.list();
  result.inputs = inputs.specs();
  result.outputs = outputs.specs();
  return result;
}

}  // namespace inloop::rdf
