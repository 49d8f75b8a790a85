// How columns fill one of the model's inputs.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "columns/formula/formula.hpp"
#include "core/convert.hpp"

namespace inloop::detail::columns {

/// One element of an input's type.
using Element = std::array<std::byte, 8>;

struct Feature {
  const Formula* node = nullptr;
  std::string text;
  std::string note;  ///< What has replaced a variable of the model's file, or parts of it.
  std::optional<Scaling> scaling;
  CopyRow copy = nullptr;  ///< From the column's own elements. Null unless the feature is a column as it stands.
  std::int64_t column_bytes = 0;
  Element padding = {};
};

/// The members of a set.
struct Members {
  bool operator==(const Members&) const = default;

  int level = 0;    ///< 1 for an event's objects, 2 for an object's constituents.
  Lengths lengths;  ///< At that level; empty for a group.
  std::optional<std::size_t> group;
  /// Without a group: which members are kept, and their falling order. Either may be null.
  const Formula* where = nullptr;
  const Formula* sort_by = nullptr;
};

/// A feed that is not a set has one feature for each value of a row. A set is laid out as [outer, length, inner], with
/// one feature for each pair of an outer and an inner position; a whole row in one collection is a set of one feature.
struct Feed {
  /// The shape that the input takes for a set of this length. Throws if it has none.
  Shape shape_for(std::int64_t length) const;
  /// Those of all the features, at the level 1 or 2.
  Lengths lengths_at(int level) const;
  std::int64_t padded(std::int64_t members) const { return std::max(members, min_length); }

  const ValueInfo* info = nullptr;
  std::size_t input = 0;
  /// The input's own; or float64, for a forest that compares in that, and features that float32 cannot hold.
  ElementType type = ElementType::undefined;
  std::int64_t element_bytes = 0;
  CopyRow repeat = nullptr;
  CopyRow from_reals = nullptr;  ///< Null for an input of integers.
  CopyRow from_signed = nullptr;
  CopyRow from_unsigned = nullptr;

  std::vector<Feature> features;  ///< For a mask, one constant.
  bool copies_floats = false;     ///< Its features are float32 columns, and the input is float32.
  int depth = 0;                  ///< Of the deepest feature, or 2 with a group.
  Shape shape;                    ///< With 1 for a batch axis and for a ragged one.
  bool has_batch_axis = false;

  bool is_set = false;
  std::string mask_of;
  Members members;
  std::optional<std::size_t> ragged_axis;
  /// With a ragged axis: the collections' values for each position on it. Without: the one length that fits.
  std::int64_t unit = 1;
  std::int64_t inner = 1;
  std::int64_t min_length = 0;
  std::int64_t max_length = std::numeric_limits<std::int64_t>::max();
};

}  // namespace inloop::detail::columns
