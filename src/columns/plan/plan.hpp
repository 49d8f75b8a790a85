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

struct Fold {
  Model model;
  /// Takes many rows at once, and gives each the bits that it has alone. Null if there is none, or no need of one.
  const ModelState* batched = nullptr;
  bool selects_outputs = false;
};

/// Holds pointers into itself, so it stays where it is made.
struct Plan {
  /// Errors are thrown without the model's name.
  Plan(Spec asked, const Schema& schema, Calls how);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  ~Plan() = default;

  Spec spec;
  Calls calls;
  Formulas formulas;
  std::vector<Fold> folds;
  std::vector<Feed> feeds;       ///< In the model's order.
  std::deque<ValueInfo> pinned;  ///< The inputs that have a row_shape, with that.
  std::vector<Group> groups;
  std::vector<Pick> picks;
  std::vector<NewColumn> new_columns;
  std::vector<std::size_t> outputs;  ///< Those that are picked, each once.

  int row_depth = 0;
  std::array<Lengths, max_depth> row_lengths;  ///< For the levels 1 and 2, as far as the rows go.
  const Formula* fold = nullptr;
  const Formula* where = nullptr;
  bool adds_row_axis = false;  ///< The batched models have a first axis that the model itself lacks.
  bool reuses_scores = false;
};

/// The plan in the user's words.
std::string describe(const Plan& plan);

}  // namespace inloop::detail::columns
