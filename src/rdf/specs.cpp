#include "inloop/rdf/columns.hpp"

#include <utility>

#include "core/text.hpp"

namespace inloop::rdf {
namespace {

/// Refuses what can only be a negative number, converted.
std::size_t checked(const char* what, std::size_t value) {
  if (value > INT32_MAX) fail(what, " cannot be ", static_cast<std::int64_t>(value));
  return value;
}

}  // namespace

Input::Input(std::string name, std::vector<std::string> columns)
    : spec_{.name = std::move(name), .columns = std::move(columns)} {}

Input Input::mask(std::string name, std::string of, bool invert) {
  Input input(std::move(name), {});
  input.spec_.mask_of = std::move(of);
  input.spec_.invert = invert;
  return input;
}

Input& Input::pad_to(std::size_t length, double value) {
  spec_.pad_to = checked("pad_to", length);
  spec_.pad_value = value;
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

Inputs::Inputs(const std::vector<std::string>& columns) : specs_{{.columns = columns}} {}
Inputs::Inputs(std::initializer_list<std::string> columns) : Inputs(std::vector(columns)) {}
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

}  // namespace inloop::rdf
