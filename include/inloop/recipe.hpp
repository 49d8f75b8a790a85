// A recipe: models, and how columns fill their inputs and take their outputs. Needs no ROOT; see <inloop/rdf.hpp>.
//
// Functions are defined in the library, since ROOT's interpreter would spend 0.1 s on their bodies in every job.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "model.hpp"

namespace inloop {

class Recipe;

namespace detail::recipe {

struct Spec;
struct Arguments;

/// A formula whose value is exactly `value`.
INLOOP_API std::string constant(double value);

/// A column's name, a formula or a number, in a list in braces.
struct INLOOP_API Item {
  Item(const char* name);
  Item(std::string name);
  template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
  Item(T number)
      : text(std::is_integral_v<T> ? "(" + std::to_string(number) + ")" : constant(static_cast<double>(number))) {}
  std::string text;
};

/// Some of a recipe's settings. They are checked when the recipe is made.
class INLOOP_API Part {
 protected:
  Part();

 private:
  friend struct Arguments;
  std::shared_ptr<const void> settings_;
};

}  // namespace detail::recipe

namespace rdf {

/// What one call of the model scores when its features are collections.
enum class Per : std::uint8_t {
  automatic,    ///< The innermost values one by one, unless the model takes a set.
  event,        ///< The whole event: a dynamic first axis is its set of objects, and not a batch.
  object,       ///< Each object, with its set of constituents if it has one.
  constituent,  ///< Each value of a collection of collections.
};

/// Where a set has its features: [features, objects] or [objects, features].
enum class Features : std::uint8_t { automatic, first, last };

/// Shares out the members of flat collections among an event's objects, which gives each object a set.
class INLOOP_API Group : public inloop::detail::recipe::Part {
 public:
  /// `index` has each member's object, or is negative for none. `count` is the number of objects.
  explicit Group(const std::string& index, const std::string& count = {});
  /// For weaver(): no group, so that each object gets the members of its whole event.
  Group(std::nullopt_t none);
  /// Puts each set in falling order of this, before it is truncated.
  Group& sort_by(const std::string& key);
};

/// One of the model's inputs, and the columns or formulas that fill it. Or a variable of the model's file, or a column
/// of a recipe, and the one that stands for it.
class INLOOP_API Input : public inloop::detail::recipe::Part {
 public:
  explicit Input(std::string name, const std::vector<std::string>& columns);
  explicit Input(std::string name, std::initializer_list<inloop::detail::recipe::Item> columns);
  /// An input that is 1 for each object of the set `of`, and 0 for its padding; the opposite if `invert`.
  static Input mask(std::string name, const std::string& of, bool invert = false);

  /// Lengthens a shorter set.
  Input& pad_to(std::size_t length, double value = 0);
  /// The same, with a value for each column.
  Input& pad_to(std::size_t length, const std::vector<double>& values);
  /// Keeps the first objects of a longer set.
  Input& truncate_to(std::size_t length);
  /// Needed only where the model's shape allows both.
  Input& features(Features where);
  Input& group(const Group& by);
  /// Keeps the members of a set for which the formula is true.
  Input& where(const std::string& formula);
  /// Puts a set in falling order of this, before it is truncated.
  Input& sort_by(const std::string& key);
  /// Each value becomes `(x - mean) / std`. There is one of either for all the columns, or one for each.
  Input& mean(const std::vector<double>& values);
  Input& std(const std::vector<double>& values);

 private:
  friend class Inputs;
  explicit Input(std::string name);
  std::string name_;
};

/// A new column, and the model's output that fills it: by default its only one, or its only floating one. Any other
/// text is a formula of outputs, their labels and columns.
class INLOOP_API Output : public inloop::detail::recipe::Part {
 public:
  /// For a Recipe's one result, which gets its name where it is used.
  Output();
  explicit Output(std::string column, const std::string& output = {});

  /// Keeps one class: a position on the output's last axis.
  Output& index(std::size_t position);
  /// The same, by one of ValueInfo::labels.
  Output& label(const std::string& name);

 private:
  friend class Outputs;
  std::string column_;
  bool is_named_;
};

/// A list of columns, formulas and numbers, or a list of Input. With none, the model's file names the columns.
class INLOOP_API Inputs : public inloop::detail::recipe::Part {
 public:
  Inputs();
  Inputs(const std::vector<std::string>& columns);
  Inputs(std::initializer_list<inloop::detail::recipe::Item> columns);
  Inputs(const std::vector<Input>& inputs);
  Inputs(std::initializer_list<Input> inputs);
};

/// The inputs that weaver's preprocess.json describes. `variables` gives some of them a column or a formula; the rest
/// are the columns of their names. `groups` gives a Group to the inputs whose names match a pattern, such as "pf_*",
/// or std::nullopt to those that are the whole event's.
INLOOP_API Inputs weaver(const std::string& path,
                         const std::vector<std::pair<std::string, std::string>>& variables = {},
                         const std::vector<std::pair<std::string, Group>>& groups = {});

/// A new column's name, an Output, or a list of Output. With none, a recipe's own names stand.
class INLOOP_API Outputs : public inloop::detail::recipe::Part {
 public:
  Outputs();
  Outputs(const char* column);
  Outputs(const std::string& column);
  Outputs(const Output& output);
  Outputs(const std::vector<Output>& outputs);
  Outputs(std::initializer_list<Output> outputs);
};

/// A model or its path, or a list of either: the folds, or an ensemble. A list of lists has an ensemble for each fold.
/// Or a recipe, or its path.
class INLOOP_API Models {
 public:
  Models(const Model& model);
  Models(const Recipe& recipe);
  Models(const char* path);
  Models(const std::string& path);
  Models(const std::vector<Model>& models);
  Models(const std::vector<std::string>& paths);
  Models(std::initializer_list<Models> models);
  /// The same, for a list that is made at run time.
  static Models list(const std::vector<Models>& models);

  /// One model with columns of its own, as one of several.
  Models with(const Inputs& columns) const;

 private:
  friend class inloop::Recipe;
  explicit Models(std::shared_ptr<const inloop::detail::recipe::Spec> spec);
  std::shared_ptr<const inloop::detail::recipe::Spec> spec_;
};

/// The objects of a collection, such as "Jet", that may take part in combinations.
class INLOOP_API Objects : public inloop::detail::recipe::Part {
 public:
  Objects(const char* collection);
  Objects(const std::string& collection);

  Objects& where(const std::string& formula);
  /// Keeps the first so many of those that pass.
  Objects& first(std::size_t number);
};

/// Every way to give objects these names: `Combinations{{"w1 w2", jets}, {"b", jets}, {"mu", "Muon"}}`. Names in one
/// key are interchangeable, and no object is used twice.
class INLOOP_API Combinations : public inloop::detail::recipe::Part {
 public:
  explicit Combinations(const std::vector<std::pair<std::string, Objects>>& names);
  Combinations(std::initializer_list<std::pair<std::string, Objects>> names);
};

/// Parameters that formulas can read, with a value for each point.
class INLOOP_API Scan : public inloop::detail::recipe::Part {
 public:
  Scan(const std::string& name, const std::vector<double>& values);
  /// A further parameter of the same points.
  Scan& with(const std::string& name, const std::vector<double>& values);
};

/// Which rows are scored, and by which model: `Scoring().fold("event % 3").where("Jet_pt > 30")`.
class INLOOP_API Scoring : public inloop::detail::recipe::Part {
 public:
  Scoring(Per per = Per::automatic);

  /// A formula for the position of the one model that runs.
  Scoring& fold(const std::string& formula);
  /// An event or an object for which the formula is false costs no call of the model.
  Scoring& where(const std::string& formula);
  /// What such a one gets: NaN by default.
  Scoring& otherwise(double value);
  /// Scores each combination of an event.
  Scoring& over(const Combinations& combinations);
  /// Scores each point. A new column whose name has a parameter in braces becomes one for each.
  Scoring& over(const Scan& scan);
  /// Keeps the first combination, object or point of an event for which the formula is largest.
  Scoring& best(const std::string& formula);
  /// "mean" or "median", of the outputs of all the models.
  Scoring& combine(const std::string& how);
};

}  // namespace rdf

/// Immutable and cheap to copy. It keeps its models alive.
class INLOOP_API Recipe {
 public:
  /// `Recipe("tagger.json")` loads a file. After a recipe or its file, `inputs` rename its columns, and the rest
  /// replace its settings. Throws for every mistake that shows without columns.
  explicit Recipe(const rdf::Models& models, const rdf::Inputs& inputs = {}, const rdf::Scoring& scoring = {},
                  const rdf::Outputs& outputs = {});

  /// Writes JSON that names each model by its path from the file's folder, and by its SHA-256.
  void save(const std::string& path) const;
  const std::vector<Model>& models() const;
  /// What it does, as far as that shows without columns.
  std::string describe() const;

  const detail::recipe::Spec& spec() const { return *spec_; }

 private:
  friend class rdf::Models;
  std::shared_ptr<const detail::recipe::Spec> spec_;
};

}  // namespace inloop
