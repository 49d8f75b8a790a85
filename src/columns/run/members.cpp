// The members of each row's sets.
#include "columns/run/members.hpp"

#include <cmath>
#include <limits>
#include <numeric>

#include "columns/formula/members.hpp"
#include "core/text.hpp"

namespace inloop::detail::columns {

void SetMembers::find() {
  if (groups_.empty()) return;
  const Level& events = rows_.level(0);
  const Level& objects = rows_.level(1);
  const bool sizes_skipped_sets = std::ranges::any_of(plan_.picks, [](const Pick& pick) { return !!pick.follows; });
  for (std::size_t g = 0; g < groups_.size(); ++g) {
    const Group& group = plan_.groups[g];
    Shares& shares = groups_[g];
    shares.starts.resize(objects.coordinates.size() + 1);
    shares.members.clear();
    for (std::size_t event = 0; event < events.coordinates.size(); ++event) {
      const std::int64_t first = events.offsets[event];
      const std::int64_t count = events.offsets[event + 1] - first;
      std::fill_n(shares.starts.begin() + first, count + 1, std::ssize(shares.members));
      const auto active = std::ranges::lower_bound(objects.active, first);
      const bool is_needed = (active != objects.active.end() && *active < first + count) ||
                             (count == 0 && std::ranges::binary_search(events.active, event));
      if (!is_needed && !sizes_skipped_sets) continue;
      try {
        share_out(group, rows_.coordinates(0)[event], first, count, shares);
      } catch (const Error&) {
        if (is_needed) throw;
      }
    }
    if (!group.sort_by) continue;
    for (const std::int64_t object : objects.active) {
      const std::int64_t* const start = &shares.starts[object];
      sort(*group.sort_by, 1, rows_.coordinates(1)[object],
           std::span(shares.members).subspan(start[0], start[1] - start[0]));
    }
  }
}

/// Changes `shares` only if it succeeds.
void SetMembers::share_out(const Group& group, const Coordinate& event, std::int64_t first, std::int64_t objects,
                           Shares& shares) {
  const std::int64_t length = length_at(group.lengths, 1, event);
  places_.resize(length);
  for (std::int64_t k = 0; k < length; ++k) places_.set(k, event.event, k, 0);
  owners_.resize(length);
  next_.assign(objects + 1, 0);
  for_each_value<double>(*group.index, places_.view(event.columns), [&](std::size_t k, double owner) {
    if (!(owner < static_cast<double>(objects)) || owner != std::trunc(owner)) {
      fail("the group's index ", quote(group.spec.index), " is ", to_text(owner), ", but the event has ", objects,
           objects == 1 ? " object" : " objects");
    }
    owners_[k] = owner < 0 ? -1 : static_cast<std::int64_t>(owner);
    if (owner >= 0) ++next_[owners_[k] + 1];
  });
  next_[0] = std::ssize(shares.members);
  for (std::int64_t i = 0; i < objects; ++i) next_[i + 1] += next_[i];
  std::ranges::copy(next_, shares.starts.begin() + first);
  shares.members.resize(next_.back());
  for (std::int64_t k = 0; k < length; ++k) {
    if (owners_[k] >= 0) shares.members[next_[owners_[k]]++] = k;
  }
}

void SetMembers::set_places(int level, const Coordinate& row, std::span<const std::int64_t> members) {
  places_.resize(members.size());
  for (std::size_t k = 0; k < members.size(); ++k) {
    places_.set(k, row.event, level == 1 ? members[k] : row.object, level == 1 ? 0 : members[k]);
  }
}

void SetMembers::choose(const Members& members, const Coordinate& row) {
  const std::int64_t length = length_at(members.lengths, members.level, row);
  chosen_.resize(length);
  std::iota(chosen_.begin(), chosen_.end(), 0);
  if (!members.where) return;
  std::size_t kept = 0;
  for_each_member(*members.where, members.level, row, length, [&](std::int64_t k, double passes) {
    chosen_[kept] = k;
    kept += passes != 0 ? 1 : 0;
  });
  chosen_.resize(kept);
}

void SetMembers::sort(const Formula& by, int level, const Coordinate& row, std::span<std::int64_t> members) {
  set_places(level, row, members);
  keys_.resize(members.size());
  // Ties keep their order through the second half of the key. NaN ties with minus infinity, and is put after it there.
  constexpr std::int64_t nan_mark = std::int64_t{1} << 62U;
  for_each_value<double>(by, places_.view(row.columns), [&](std::size_t k, double key) {
    keys_[k] = {-key, members[k]};
    if (std::isnan(key)) keys_[k] = {std::numeric_limits<double>::infinity(), members[k] | nan_mark};
  });
  std::ranges::sort(keys_);
  for (std::size_t k = 0; k < members.size(); ++k) members[k] = keys_[k].second & ~nan_mark;
}

std::int64_t SetMembers::count(const Feed& feed, const Coordinate& row) {
  const Members& members = feed.members;
  if (members.where) {
    choose(members, row);
    return std::min<std::int64_t>(std::ssize(chosen_), feed.max_length);
  }
  if (!members.group) return std::min(length_at(members.lengths, members.level, row), feed.max_length);
  const std::int64_t* const start = &groups_[*members.group].starts[rows_.object_position(row)];
  return std::min(start[1] - start[0], feed.max_length);
}

std::int64_t SetMembers::lenient_count(const Feed& feed, const Coordinate& row) {
  if (feed.members.group) return count(feed, row);
  if (feed.members.where && lenient_length_at(feed.members.lengths, feed.members.level, row) != 0) {
    try {
      return count(feed, row);
    } catch (const Error&) {
      return 0;
    }
  }
  return std::min(lenient_length_at(feed.members.lengths, feed.members.level, row), feed.max_length);
}

Coordinates SetMembers::coordinates(const Feed& feed, const Coordinate& row, std::int64_t count) {
  places_.resize(count);
  if (feed.members.group) {
    const Shares& shares = groups_[*feed.members.group];
    const std::int64_t* const members = shares.members.data() + shares.starts[rows_.object_position(row)];
    set_places(1, row, {members, members + count});
  } else if (feed.members.where || feed.members.sort_by) {
    choose(feed.members, row);
    if (feed.members.sort_by) sort(*feed.members.sort_by, feed.members.level, row, chosen_);
    set_places(feed.members.level, row, std::span(chosen_).first(count));
  } else if (feed.members.level == 1) {
    for (std::int64_t k = 0; k < count; ++k) places_.set(k, row.event, k, 0);
  } else {
    for (std::int64_t k = 0; k < count; ++k) places_.set(k, row.event, row.object, k);
  }
  return places_.view(row.columns);
}

}  // namespace inloop::detail::columns
