// How a frame's columns map to a model's inputs and outputs. Needs no ROOT; see <inloop/rdf.hpp>.
//
// Functions are defined in the library, since ROOT's interpreter would spend 0.1 s on their bodies in every job.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "../columns/spec.hpp"

namespace inloop::rdf {

namespace detail {

using inloop::detail::columns::GroupSpec;
using inloop::detail::columns::InputSpec;
using inloop::detail::columns::OutputSpec;
using inloop::detail::columns::Spec;

/// What booking needs of ROOT, which the library is not built against.
class Frame {
 public:
  virtual bool has_column(const std::string& column) const = 0;
  virtual std::vector<std::string> column_names() const = 0;
  /// Empty if ROOT gives none, and `why` is then its reason.
  virtual std::string column_type(const std::string& column, std::string& why) const = 0;
  virtual bool has_variations() const = 0;
  virtual unsigned slots() const = 0;
  /// Declares `code` to the interpreter, and returns the value of `expression`; 0 on failure.
  virtual std::uintptr_t interpret(const std::string& code, const std::string& expression) const = 0;

  void* node = nullptr;  ///< A ROOT::RDF::RNode, which booking replaces by the new one.
  /// Makes the loop throw a plain std::runtime_error: PyROOT drops the message of a type that it does not know.
  bool plain_errors = false;
  /// It is the client's or a worker's part of a distributed frame.
  bool is_distributed = false;

 protected:
  ~Frame() = default;
};

/// A column's name, a formula or a number, in a list in braces.
struct INLOOP_API Formula {
  Formula(const char* name);
  Formula(std::string name);
  template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
  Formula(T number)
      : text(std::is_integral_v<T> ? "(" + std::to_string(number) + ")"
                                   : inloop::detail::columns::constant(static_cast<double>(number))) {}
  std::string text;
};

}  // namespace detail

/// Shares out the members of flat collections among an event's objects, which gives each object a set.
class INLOOP_API Group {
 public:
  /// `index` has each member's object, or is negative for none. `count` is the number of objects.
  explicit Group(std::string index, std::string count = {});
  /// For weaver(): no group, so that each object gets the members of its whole event.
  Group(std::nullopt_t none);
  /// Puts each set in falling order of this, before it is truncated.
  Group& sort_by(std::string key);

  const detail::GroupSpec& spec() const { return spec_; }

 private:
  detail::GroupSpec spec_;
};

/// One of the model's inputs, and the columns or formulas that fill it. Or a variable of the model's file, and the one
/// that stands for it.
class INLOOP_API Input {
 public:
  explicit Input(std::string name, std::vector<std::string> columns);
  explicit Input(std::string name, std::initializer_list<detail::Formula> columns);
  /// An input that is 1 for each object of the set `of`, and 0 for its padding; the opposite if `invert`.
  static Input mask(std::string name, std::string of, bool invert = false);

  /// Lengthens a shorter set.
  Input& pad_to(std::size_t length, double value = 0);
  /// The same, with a value for each column.
  Input& pad_to(std::size_t length, std::vector<double> values);
  /// Keeps the first objects of a longer set.
  Input& truncate_to(std::size_t length);
  /// Needed only where the model's shape allows both.
  Input& features(Features where);
  Input& group(const Group& by);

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

/// A list of columns, formulas and numbers, or a list of Input. With none, the model's file names the columns.
class INLOOP_API Inputs {
 public:
  Inputs();
  Inputs(const std::vector<std::string>& columns);
  Inputs(std::initializer_list<detail::Formula> columns);
  // A template, so that names in braces choose the one above.
  template <class = void>
  Inputs(std::initializer_list<std::string> columns) : Inputs(std::vector<std::string>(columns)) {}
  Inputs(const std::vector<Input>& inputs);
  Inputs(std::initializer_list<Input> inputs);

  const std::vector<detail::InputSpec>& specs() const { return specs_; }

 private:
  friend INLOOP_API Inputs weaver(const std::string& path,
                                  const std::vector<std::pair<std::string, std::string>>& variables,
                                  const std::vector<std::pair<std::string, Group>>& groups);
  std::vector<detail::InputSpec> specs_;
};

/// The inputs that weaver's preprocess.json describes. `variables` gives some of them a column or a formula; the rest
/// are the columns of their names. `groups` gives a Group to the inputs whose names match a pattern, such as "pf_*",
/// or std::nullopt to those that are the whole event's.
INLOOP_API Inputs weaver(const std::string& path,
                         const std::vector<std::pair<std::string, std::string>>& variables = {},
                         const std::vector<std::pair<std::string, Group>>& groups = {});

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

/// A model or its path, or a list of either with one for each fold.
class INLOOP_API Models {
 public:
  Models(const Model& model);
  Models(const char* path);
  Models(const std::string& path);
  Models(const std::vector<Model>& models);
  Models(const std::vector<std::string>& paths);
  Models(std::initializer_list<Models> models);

  const std::vector<Model>& list() const { return models_; }

 private:
  std::vector<Model> models_;
};

/// Which rows are scored, and by which model: `Scoring().fold("event % 3").where("Jet_pt > 30")`.
class INLOOP_API Scoring {
 public:
  Scoring(Per per = Per::automatic);

  /// A formula for the position of the one model that runs.
  Scoring& fold(std::string formula);
  /// An event or an object for which the formula is false costs no call of the model.
  Scoring& where(std::string formula);
  /// What such a one gets: NaN by default.
  Scoring& otherwise(double value);

  detail::Spec spec(const Outputs& outputs, const Models& models, const Inputs& inputs) const;

 private:
  detail::Spec spec_;
};

namespace detail {
INLOOP_API void define(const Frame& frame, const Spec& spec);
INLOOP_API std::string explain(const Frame& frame, const Spec& spec);
}  // namespace detail

}  // namespace inloop::rdf
