// The members of each row's sets.
#pragma once

#include <utility>
#include <vector>

#include "columns/run/rows.hpp"

namespace inloop::detail::columns {

class SetMembers {
 public:
  SetMembers(const Plan& plan, const Rows& rows) : plan_(plan), rows_(rows), groups_(plan.groups.size()) {}

  /// Shares out and sorts the members of the groups, once the rows have been found.
  void find();

  /// After truncation, and before padding.
  std::int64_t count(const Feed& feed, const Coordinate& row);
  /// The same for a row that is skipped, and so has no faults.
  std::int64_t lenient_count(const Feed& feed, const Coordinate& row);
  /// The first `count` members. They last until the next call.
  Coordinates coordinates(const Feed& feed, const Coordinate& row, std::int64_t count);

 private:
  struct Shares {
    std::vector<std::int64_t> starts;   ///< For each object of the batch, and then their number.
    std::vector<std::int64_t> members;  ///< Positions in the event's flat collections.
  };

  void share_out(const Group& group, const Coordinate& event, std::int64_t first, std::int64_t objects, Shares& shares);
  /// Sorts positions at the level 1 or 2, below the coordinate.
  void sort(const Formula& by, int level, const Coordinate& row, std::span<std::int64_t> members);
  void choose(const Members& members, const Coordinate& row);
  void set_places(int level, const Coordinate& row, std::span<const std::int64_t> members);

  const Plan& plan_;
  const Rows& rows_;
  std::vector<Shares> groups_;
  PlaceList places_;
  std::vector<std::int64_t> chosen_;
  std::vector<std::int64_t> owners_;
  std::vector<std::int64_t> next_;
  std::vector<std::pair<double, std::int64_t>> keys_;
};

}  // namespace inloop::detail::columns
