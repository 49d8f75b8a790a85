// How a frame's columns map to a model's inputs and outputs. Needs no ROOT; see <inloop/rdf.hpp>.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "../model.hpp"

namespace inloop::rdf {

/// What one call of the model scores when its features are collections.
enum class Per : std::uint8_t {
  automatic,  ///< Each object, unless the model's shapes show that it takes a set.
  event,      ///< The whole event: a dynamic first axis is the set, and not a batch.
  object,
};

/// Where a set has its features: [features, objects] or [objects, features].
enum class Features : std::uint8_t { automatic, first, last };

namespace detail {

struct InputSpec {
  std::string name;
  std::vector<std::string> columns;
  std::optional<std::size_t> pad_to;
  double pad_value = 0;
  std::optional<std::size_t> truncate_to;
  Features features = Features::automatic;
  std::optional<std::string> mask_of;
  bool invert = false;
};

struct OutputSpec {
  std::string column;
  std::string output;  ///< Empty for the default.
  std::optional<std::size_t> index;
  std::optional<std::string> label;
};

/// What booking needs of ROOT, which the library is not built against.
struct Frame {
  void* node;  ///< A ROOT::RDF::RNode, which is replaced by the new one.
  /// Empty if there is no such column.
  std::function<std::string(const std::string& column)> column_type;
  /// Declares `code` to the interpreter, and returns the value of `expression`; 0 on failure.
  std::function<std::uintptr_t(const std::string& code, const std::string& expression)> interpret;
  /// Makes the loop throw a plain std::runtime_error: PyROOT drops the message of a type that it does not know.
  bool plain_errors = false;
};

/// A single input with no name stands for a plain list of columns.
INLOOP_API void define(const Frame& frame, const std::vector<OutputSpec>& outputs, const Model& model,
                       const std::vector<InputSpec>& inputs, Per per);

}  // namespace detail

/// One of the model's inputs, and the columns that fill it.
class Input {
 public:
  explicit Input(std::string name, std::vector<std::string> columns) {
    spec_.name = std::move(name);
    spec_.columns = std::move(columns);
  }
  /// An input that is 1 for each object of the set `of`, and 0 for its padding; the opposite if `invert`.
  static Input mask(std::string name, std::string of, bool invert = false) {
    Input input(std::move(name), {});
    input.spec_.mask_of = std::move(of);
    input.spec_.invert = invert;
    return input;
  }

  /// Lengthens a shorter set.
  Input& pad_to(std::size_t length, double value = 0) {
    spec_.pad_to = length;
    spec_.pad_value = value;
    return *this;
  }
  /// Keeps the first objects of a longer set.
  Input& truncate_to(std::size_t length) {
    spec_.truncate_to = length;
    return *this;
  }
  /// Needed only where the model's shape allows both.
  Input& features(Features where) {
    spec_.features = where;
    return *this;
  }

 private:
  friend struct Inputs;
  detail::InputSpec spec_;
};

/// A new column, and the model's output that fills it: by default its only one, or its only floating one.
class Output {
 public:
  explicit Output(std::string column, std::string output = {}) {
    spec_.column = std::move(column);
    spec_.output = std::move(output);
  }

  /// Keeps one class: a position on the output's last axis.
  Output& index(std::size_t position) {
    spec_.index = position;
    return *this;
  }
  /// The same, by one of ValueInfo::labels.
  Output& label(std::string name) {
    spec_.label = std::move(name);
    return *this;
  }

 private:
  friend struct Outputs;
  detail::OutputSpec spec_;
};

/// A list of column names, or a list of Input.
struct Inputs {
  Inputs(const std::vector<std::string>& columns) : specs{Input({}, columns).spec_} {}
  Inputs(std::initializer_list<std::string> columns) : Inputs(std::vector<std::string>(columns)) {}
  Inputs(const std::vector<Input>& inputs) {
    for (const Input& input : inputs) specs.push_back(input.spec_);
  }
  Inputs(std::initializer_list<Input> inputs) : Inputs(std::vector<Input>(inputs)) {}

  std::vector<detail::InputSpec> specs;
};

/// A new column's name, an Output, or a list of Output.
struct Outputs {
  Outputs(const char* column) : Outputs(Output(column)) {}
  Outputs(const std::string& column) : Outputs(Output(column)) {}
  Outputs(const Output& output) : specs{output.spec_} {}
  Outputs(const std::vector<Output>& outputs) {
    for (const Output& output : outputs) specs.push_back(output.spec_);
  }
  Outputs(std::initializer_list<Output> outputs) : Outputs(std::vector<Output>(outputs)) {}

  std::vector<detail::OutputSpec> specs;
};

}  // namespace inloop::rdf
