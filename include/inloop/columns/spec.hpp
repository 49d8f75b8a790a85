// What a user asks of columns and a model, in the one form that every front end hands on. Only `Per` and `Features` are
// public; the rest may change in any release.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "../model.hpp"

namespace inloop::rdf {

/// What one call of the model scores when its features are collections.
enum class Per : std::uint8_t {
  automatic,    ///< The innermost values one by one, unless the model takes a set.
  event,        ///< The whole event: a dynamic first axis is its set of objects, and not a batch.
  object,       ///< Each object, with its set of constituents if it has one.
  constituent,  ///< Each value of a collection of collections.
};

/// Where a set has its features: [features, objects] or [objects, features].
enum class Features : std::uint8_t { automatic, first, last };

}  // namespace inloop::rdf

namespace inloop::detail::columns {

using rdf::Features;
using rdf::Per;

/// A length or an index that was not given.
inline constexpr std::size_t unset = SIZE_MAX;

/// Shares out the members of flat collections among an event's objects. Each text is a column or a formula.
struct GroupSpec {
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
};

struct InputSpec {
  /// An input, or a variable that the model's file names. Empty for a plain list, which is shared out among the inputs.
  std::string name;
  std::vector<std::string> columns;  ///< Names or formulas.
  std::size_t pad_to = unset;
  std::vector<double> pad_values;  ///< None for 0, one for all the columns, or one for each.
  std::size_t truncate_to = unset;
  Features features = Features::automatic;
  GroupSpec group;
  std::vector<Scaling> scalings;  ///< None, or one for each column.
  std::string mask_of;            ///< Empty unless this is a mask.
  bool invert = false;
  /// The columns are those that the model's file names, and not the user's.
  bool are_defaults = false;
  /// None, or one for each column: whether it is a name from weaver's file, which is never a formula.
  std::vector<bool> are_names;
  std::vector<std::string> output_names;  ///< weaver's labels for an output that has none.
};

struct OutputSpec {
  std::string column;
  std::string output;  ///< Empty for the default.
  std::size_t index = unset;
  std::string label;
  bool has_label = false;
  bool label_may_be_index = false;  ///< If the output has no labels, `label` is read as a position.
};

struct Spec {
  std::vector<Model> models;  ///< One, or one for each fold.
  /// If empty: the variables that the model's file names, or else the columns that are named as its inputs.
  std::vector<InputSpec> inputs;
  std::vector<OutputSpec> outputs;
  Per per = Per::automatic;
  std::string fold;   ///< Empty if not given.
  std::string where;  ///< Empty if not given.
  double otherwise = std::numeric_limits<double>::quiet_NaN();
};

/// A formula whose value is exactly `value`.
INLOOP_API std::string constant(double value);

/// The inputs that weaver's preprocess.json describes. `variables` gives some of its variables a column or a formula.
/// `groups` gives a group to the inputs whose names match a shell pattern.
INLOOP_API std::vector<InputSpec> read_weaver(const std::string& path,
                                              const std::vector<std::pair<std::string, std::string>>& variables,
                                              const std::vector<std::pair<std::string, GroupSpec>>& groups);

}  // namespace inloop::detail::columns
