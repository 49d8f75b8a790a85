// A recipe's value: what a user asks of columns and models, checked as far as it can be without columns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "inloop/recipe.hpp"

namespace inloop::detail::recipe {

using rdf::Features;
using rdf::Per;

/// A length or an index that was not given.
inline constexpr std::size_t unset = SIZE_MAX;

/// The column or the formula that stands for each of some names.
using Renames = std::map<std::string, std::string>;

/// Shares out the members of flat collections among an event's objects. Each text is a column or a formula.
struct GroupSpec {
  bool operator==(const GroupSpec&) const = default;

  std::string index;    ///< Empty if there is no group.
  std::string count;    ///< The number of objects, or a collection with one value for each. May be empty.
  std::string sort_by;  ///< May be empty.
  /// Says, of an input of weaver's that has no index, that each object is meant to get its whole event's set.
  bool whole_event = false;
};

/// `clip((x - median) * factor, lower, upper)`, after an `x` that is NaN or beyond ±1e32 has become `replacement`.
struct Scaling {
  double median = 0;
  double factor = 1;
  double lower = -std::numeric_limits<double>::infinity();
  double upper = std::numeric_limits<double>::infinity();
  double replacement = 0;
  /// The column is a name from weaver's file, which is never a formula.
  bool is_name = false;
};

struct InputSpec {
  std::string name;
  std::vector<std::string> columns;  ///< Names or formulas.
  /// None were given, so the model's file names them. The planner fills them in.
  bool are_defaults = false;
  std::size_t pad_to = unset;
  std::vector<double> pad_values;  ///< None for 0, one for all the columns, or one for each.
  std::size_t truncate_to = unset;
  Features features = Features::automatic;
  GroupSpec group;
  std::string where;  ///< Chooses the set's members. May be empty, as may the next.
  std::string sort_by;
  /// None, one for all the columns, or one for each.
  std::vector<double> means;
  std::vector<double> deviations;
  std::vector<std::size_t> row_shape;  ///< None, or the lengths of the input's last axes.
  std::vector<Scaling> scalings;       ///< None, or one for each column.
  std::string mask_of;                 ///< Empty unless this is a mask.
  bool invert = false;
  std::vector<std::string> output_names;  ///< weaver's labels for an output that has none.
};

struct OutputSpec {
  std::string column = "score";
  std::string output;  ///< An output's name or a formula. Empty for the default.
  std::size_t index = unset;
  std::optional<std::string> label;
};

/// The objects of a collection that may take part in combinations.
struct ObjectsSpec {
  std::string collection;
  std::string where;  ///< May be empty.
  std::size_t first = unset;
};

/// Names for interchangeable objects.
struct RolesSpec {
  std::vector<std::string> names;
  ObjectsSpec objects;
};

struct ParameterSpec {
  std::string name;
  std::vector<double> values;  ///< One for each point.
};

/// What is scored in place of an event, or several times for each row. Either list may be empty.
struct OverSpec {
  std::vector<RolesSpec> combinations;
  std::vector<ParameterSpec> scan;
};

enum class Combine : std::uint8_t { none, mean, median };

/// The columns of one model.
struct OwnColumns {
  std::vector<InputSpec> inputs;
  Renames variables;
};

struct Spec {
  std::vector<Model> models;  ///< Fold after fold.
  /// How many models each fold has. If empty, each has one; or with `combine`, all are one ensemble.
  std::vector<std::size_t> ensembles;
  /// Empty if the models share `inputs` and `variables`. Otherwise one for each, and those two are the first model's.
  std::vector<OwnColumns> own_columns;
  /// Otherwise there are only the models so far, and columns are still to be given, and not renamed.
  bool is_whole = false;
  /// One for each input that is filled, in the model's order. Those that have a default come last.
  std::vector<InputSpec> inputs;
  Renames variables;  ///< Of the model's file.
  /// Of the columns that all the rest reads. Each renames those that the one before it reads.
  std::vector<Renames> renames;
  std::vector<OutputSpec> outputs = {{}};
  bool names_outputs = false;  ///< Otherwise there is one, which gets its name where it is used.
  Per per = Per::automatic;
  std::string fold;   ///< Empty if not given.
  std::string where;  ///< Empty if not given.
  double otherwise = std::numeric_limits<double>::quiet_NaN();
  OverSpec over;
  std::string best;  ///< Empty if not given.
  Combine combine = Combine::none;
  std::vector<std::string> files;  ///< Those that it was read from, but for the models' own.
};

}  // namespace inloop::detail::recipe
