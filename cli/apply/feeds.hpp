// Which columns fill which of a model's inputs.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "apply/cells.hpp"
#include "commands.hpp"

namespace inloop::cli {

struct Feed {
  enum class Kind : std::uint8_t {
    features,  ///< One column for each value of a row, which is an event or an object.
    set,       ///< One column for each feature of the event's objects. A row held in one collection is a set too.
    mask,      ///< 1 for each object of another feed, and 0 for its padding.
  };

  const ValueInfo* info = nullptr;
  Kind kind = Kind::features;
  std::vector<std::string> columns;
  bool as_integers = false;
  Shape row;  ///< The input's shape in a call for one row, with 1 for a ragged axis.

  // A set or a mask is laid out as [outer, length, inner], with a column for each outer and inner position.
  std::optional<std::size_t> ragged_axis;
  std::size_t inner = 1;
  std::optional<std::size_t> pad_to;
  std::optional<std::size_t> truncate_to;
  Cell padding = {};
  std::size_t mask_of = 0;  ///< The position of its set among the feeds.

  std::size_t features() const { return kind == Kind::mask ? 1 : columns.size(); }
  /// Of a set or a mask that has no ragged axis.
  std::size_t fixed_length() const { return row.count() / features(); }
  bool has_batch_axis() const { return !row.empty() && row[0] == 1 && ragged_axis != 0; }
};

struct Feeds {
  std::vector<Feed> inputs;
  bool per_object = false;
};

/// Throws if the columns do not suit the model.
Feeds plan_feeds(const Model& model, CellSource& dataset, const Arguments& arguments);

/// Throws if there is none, or if it does not suit the feed.
const CellColumn& open_column(CellSource& dataset, const Feed& feed, const std::string& name);

[[noreturn]] void refuse(const Feed& feed, const std::string& why);

bool is_floating(ElementType type);

}  // namespace inloop::cli
