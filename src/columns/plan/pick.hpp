// How one of the model's outputs fills a new column.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "columns/plan/feed.hpp"

namespace inloop::detail::columns {

struct Pick {
  /// The values that are kept of a result, row after row.
  struct Values {
    const std::byte* first;
    std::int64_t step;  ///< In bytes.
    std::int64_t per_row;
  };
  /// Throws if the result is not what booking took it for.
  Values find_values(const AnyTensor& result, std::int64_t rows) const;

  NewColumn column;
  const ValueInfo* info = nullptr;
  std::size_t output = 0;
  std::vector<std::string> labels;  ///< The output's own, or else weaver's.
  std::optional<std::size_t> index;
  /// The axes of length 1 that follow the classes. Nothing if the output has no axis of classes.
  std::optional<std::size_t> axes_after_classes;
  bool is_single = false;                  ///< One value for each row.
  std::optional<std::size_t> follows;      ///< The feed for each of whose members a ragged output has an item.
  std::optional<std::size_t> made_column;  ///< As which formulas read it.
  Element otherwise = {};
  CopyRow copy = nullptr;
  CopyRow repeat = nullptr;
  std::int64_t from_bytes = 0;
  std::int64_t to_bytes = 0;
};

/// Sets all but `otherwise` and the column's depth. The result points into `model`. `names` serve as the labels of an
/// output that has none, and as many classes.
Pick plan_pick(const Model& model, const std::vector<Feed>& feeds, const OutputSpec& spec,
               const std::vector<std::string>& names);
/// `value` as an element of a new column. `what` stands for that in an error.
Element otherwise_as(ElementType type, double value, const std::string& what);

}  // namespace inloop::detail::columns
