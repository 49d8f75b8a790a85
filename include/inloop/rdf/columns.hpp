// How a frame's columns map to a model's inputs and outputs. Needs no ROOT; see <inloop/rdf.hpp>.
//
// Functions are defined in the library, since ROOT's interpreter would spend 0.1 s on their bodies in every job.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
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

/// A length or an index that was not given.
inline constexpr std::size_t unset = SIZE_MAX;

struct InputSpec {
  std::string name;  ///< Empty for a plain list of columns.
  std::vector<std::string> columns;
  std::size_t pad_to = unset;
  double pad_value = 0;
  std::size_t truncate_to = unset;
  Features features = Features::automatic;
  std::string mask_of;  ///< Empty unless this is a mask.
  bool invert = false;
};

struct OutputSpec {
  std::string column;
  std::string output;  ///< Empty for the default.
  std::size_t index = unset;
  std::string label;
  bool has_label = false;
};

/// What booking needs of ROOT, which the library is not built against.
class Frame {
 public:
  /// Empty if there is no such column.
  virtual std::string column_type(const std::string& column) const = 0;
  /// Declares `code` to the interpreter, and returns the value of `expression`; 0 on failure.
  virtual std::uintptr_t interpret(const std::string& code, const std::string& expression) const = 0;

  void* node = nullptr;  ///< A ROOT::RDF::RNode, which booking replaces by the new one.
  /// Makes the loop throw a plain std::runtime_error: PyROOT drops the message of a type that it does not know.
  bool plain_errors = false;

 protected:
  ~Frame() = default;
};

}  // namespace detail

/// One of the model's inputs, and the columns that fill it.
class INLOOP_API Input {
 public:
  explicit Input(std::string name, std::vector<std::string> columns);
  /// An input that is 1 for each object of the set `of`, and 0 for its padding; the opposite if `invert`.
  static Input mask(std::string name, std::string of, bool invert = false);

  /// Lengthens a shorter set.
  Input& pad_to(std::size_t length, double value = 0);
  /// Keeps the first objects of a longer set.
  Input& truncate_to(std::size_t length);
  /// Needed only where the model's shape allows both.
  Input& features(Features where);

 private:
  friend class Inputs;
  detail::InputSpec spec_;
};

/// A new column, and the model's output that fills it: by default its only one, or its only floating one.
class INLOOP_API Output {
 public:
  explicit Output(std::string column);
  explicit Output(std::string column, std::string output);

  /// Keeps one class: a position on the output's last axis.
  Output& index(std::size_t position);
  /// The same, by one of ValueInfo::labels.
  Output& label(std::string name);

 private:
  friend class Outputs;
  detail::OutputSpec spec_;
};

/// A list of column names, or a list of Input.
class INLOOP_API Inputs {
 public:
  Inputs(const std::vector<std::string>& columns);
  Inputs(std::initializer_list<std::string> columns);
  Inputs(const std::vector<Input>& inputs);
  Inputs(std::initializer_list<Input> inputs);

  const std::vector<detail::InputSpec>& specs() const { return specs_; }

 private:
  std::vector<detail::InputSpec> specs_;
};

/// A new column's name, an Output, or a list of Output.
class INLOOP_API Outputs {
 public:
  Outputs(const char* column);
  Outputs(const std::string& column);
  Outputs(const Output& output);
  Outputs(const std::vector<Output>& outputs);
  Outputs(std::initializer_list<Output> outputs);

  const std::vector<detail::OutputSpec>& specs() const { return specs_; }

 private:
  std::vector<detail::OutputSpec> specs_;
};

namespace detail {
INLOOP_API void define(const Frame& frame, const Outputs& outputs, const Model& model, const Inputs& inputs, Per per);
}

}  // namespace inloop::rdf
