// Which columns fill which of a model's inputs.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "apply/files.hpp"
#include "commands.hpp"

namespace inloop::cli {

struct Feed {
  enum class Kind : std::uint8_t {
    features,  ///< One column for each value of a row, which is an event or an object.
    whole,     ///< One collection that is the event's row.
    set,       ///< One column for each feature of the objects along a ragged axis.
    mask,      ///< Ones, along the ragged axis of another feed.
  };

  const ValueInfo* info = nullptr;
  Kind kind = Kind::features;
  std::vector<std::string> columns;
  bool as_integers = false;
  Shape row;                    ///< The input's shape in a call for one row.
  std::size_t ragged_axis = 0;  ///< Of a set or a mask.
  std::size_t mask_of = 0;      ///< The position of its set among the feeds.

  bool is_ragged() const { return kind == Kind::set || kind == Kind::mask; }
  bool has_batch_axis() const { return !row.empty() && row[0] == 1 && !(is_ragged() && ragged_axis == 0); }
};

struct Feeds {
  std::vector<Feed> inputs;
  bool per_object = false;
  /// Events then differ in shape, so each has a call of its own.
  bool has_set = false;
};

/// Throws if the columns do not suit the model.
Feeds plan_feeds(const Model& model, Dataset& dataset, const Arguments& arguments);

/// Throws if there is none, or if it does not suit the feed.
std::unique_ptr<Column> open_column(Dataset& dataset, const Feed& feed, const std::string& name);

bool is_floating(ElementType type);

}  // namespace inloop::cli
