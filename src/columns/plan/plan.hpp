// All that is decided when booking.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "columns/plan/pick.hpp"

namespace inloop::detail::columns {

inline constexpr std::array<const char*, max_depth + 1> level_names = {"event", "object", "constituent"};

struct Group {
  GroupSpec spec;
  const Formula* index = nullptr;
  const Formula* sort_by = nullptr;  ///< May be null.
  Lengths lengths;                   ///< Of the flat collections.
};

/// A model, and how columns fill it.
struct FedModel {
  Model model;
  std::vector<InputSpec> inputs;
  std::vector<Feed> feeds;  ///< One for each of those, in the model's order.
  /// Takes many rows at once, and gives each the bits that it has alone. Null if there is none, or no need of one.
  const ModelState* batched = nullptr;
  bool adds_row_axis = false;  ///< That has a first axis which the model itself lacks.
  bool selects_outputs = false;
};

/// A new column that is more than one of the picks as it stands.
struct Result {
  NewColumn column;
  /// Where its values come from. With no formula, it is the pick.
  const Formula* formula = nullptr;
  std::string text;
  std::size_t pick = 0;
  /// The level of the places that it has values for. The formula may have one more, for several values at each.
  int level = 0;
  bool has_lists = false;
  std::int64_t width = 1;  ///< The values at a place, unless the column is ragged.
  /// The formula's lengths and the rows', at the levels where they are not known to agree.
  std::array<Lengths, max_depth> lengths;
  std::optional<std::int64_t> point;  ///< It keeps only this one of a scan.
  Element otherwise = {};
  CopyRow copy = nullptr;
};

/// Holds pointers into itself, so it stays where it is made.
struct Plan {
  /// Errors are thrown without the model's name.
  Plan(Spec asked, const Schema& schema, Calls how);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  ~Plan() = default;

  std::size_t folds() const { return fold_starts.size() - 1; }
  /// "object", "combination", "point"
  const char* level_name(int level) const;

  Spec spec;
  Calls calls;
  Formulas formulas;
  std::vector<Column> columns;  ///< Those of the formulas that the front end has.
  /// What the front end has answered, so that the plan can be made again without it.
  std::map<std::string, ColumnType> found;
  std::vector<std::string> listed;

  std::vector<FedModel> models;
  std::vector<std::size_t> fold_starts;  ///< Among those, and then their number.
  std::deque<ValueInfo> pinned;          ///< The inputs that have a row_shape, with that.
  std::vector<Group> groups;
  std::vector<std::size_t> outputs;  ///< Those that may be picked, each once.
  std::vector<Pick> picks;
  std::vector<Result> results;  ///< Empty if the new columns are the picks.
  std::vector<NewColumn> new_columns;

  int row_depth = 0;
  std::array<Lengths, max_depth> row_lengths;  ///< For the levels 1 and 2, as far as the rows go.
  const Formula* combinations = nullptr;
  std::int64_t points = 0;  ///< Of a scan, which is then the rows' own level.
  const Formula* fold = nullptr;
  const Formula* where = nullptr;
  const Formula* best = nullptr;
  const Formula* scored = nullptr;  ///< The column that tells which rows have been, if a formula reads outputs.
  bool reuses_scores = false;
};

/// The plan in the user's words.
std::string describe(const Plan& plan);

}  // namespace inloop::detail::columns
