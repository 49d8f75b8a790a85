// Finding the combinations of an event.
#include "columns/formula/members.hpp"

namespace inloop::detail::columns {
namespace {

constexpr std::uint32_t no_object = UINT32_MAX;

[[noreturn]] void refuse_count(const Combinations& asked, const std::vector<std::vector<std::uint32_t>>& candidates) {
  std::size_t next = 0;
  const auto show = [&](const Choice& choice) { return text(candidates[next++].size(), " for ", quote(choice.names)); };
  fail("the event has more than the limit of ", Combinations::limit, " combinations, from the objects ",
       join(asked.choices, show), "; keep fewer with first or where in Objects");
}

}  // namespace

void FoundCombinations::clear() {
  has_refused_ = false;
  events_.clear();
  members_.clear();
  positions_.clear();
}

bool FoundCombinations::find_candidates(const Combinations& asked, const Coordinate& event) {
  candidates_.resize(asked.choices.size());
  collection_starts_.clear();
  for (std::size_t c = 0; c < asked.collections.size(); ++c) {
    collection_starts_.push_back(positions_.size());
    const std::int64_t length = length_at(asked.collections[c].lengths, 1, event);
    objects_by_position_.assign(length, no_object);
    for (std::size_t i = 0; i < asked.choices.size(); ++i) {
      const Choice& choice = asked.choices[i];
      if (choice.collection != c) continue;
      std::vector<std::uint32_t>& own = candidates_[i];
      own.clear();
      const auto add = [&](std::int64_t position, double passes) {
        if (passes == 0 || own.size() == choice.first) return;
        std::uint32_t& object = objects_by_position_[position];
        if (object == no_object) {
          object = static_cast<std::uint32_t>(positions_.size());
          positions_.push_back(position);
        }
        own.push_back(object);
      };
      if (choice.where) for_each_member(*choice.where, 1, event, length, add);
      for (std::int64_t k = 0; !choice.where && k < length; ++k) add(k, 1);
    }
  }
  collection_starts_.push_back(positions_.size());
  return std::ranges::all_of(asked.roles,
                             [&](const Role& role) { return role.place < candidates_[role.choice].size(); });
}

/// `from` is the first candidate that the role may take.
void FoundCombinations::enumerate(const Combinations& asked, std::size_t role, std::size_t from) {
  const Role& own = asked.roles[role];
  const std::vector<std::uint32_t>& candidates = candidates_[own.choice];
  const auto earlier = partial_.begin() + static_cast<std::ptrdiff_t>(role);
  // Dead ends count too, or roles that cannot all be filled could keep an event busy for ever.
  constexpr std::int64_t most_tried = 64 * Combinations::limit;
  tried_ += std::ssize(candidates) - static_cast<std::int64_t>(from);
  if (tried_ > most_tried) refuse_count(asked, candidates_);
  for (std::size_t i = from; i + own.later < candidates.size(); ++i) {
    if (std::find(partial_.begin(), earlier, candidates[i]) != earlier) continue;
    partial_[role] = candidates[i];
    if (role + 1 < partial_.size()) {
      enumerate(asked, role + 1, own.later > 0 ? i + 1 : 0);
      continue;
    }
    if (++found_ > Combinations::limit) refuse_count(asked, candidates_);
    for (const std::uint32_t object : partial_) members_.push_back(object);
  }
}

std::int64_t FoundCombinations::count(const Combinations& asked, const Coordinate& event) {
  if (event.event >= std::ssize(events_)) events_.resize(event.event + 1);
  if (const std::int64_t known = events_[event.event].count; known >= 0) return known;
  const std::size_t first = members_.size();
  found_ = tried_ = 0;
  partial_.resize(asked.roles.size());
  try {
    if (find_candidates(asked, event)) enumerate(asked, 0, 0);
    for (std::size_t c = 0; c < asked.collections.size() && found_ > 0; ++c) {
      add_vectors(asked.collections[c].vector, event, collection_starts_[c], collection_starts_[c + 1]);
    }
  } catch (const Error&) {
    members_.resize(first);
    has_refused_ = true;
    throw;
  }
  events_[event.event] = {static_cast<std::int64_t>(first), found_};
  return found_;
}

void FoundCombinations::find_rows(const Combinations& asked, const Coordinates& coordinates,
                                  const std::uint32_t** rows) {
  const std::int64_t* const events = coordinates.at[0];
  const std::int64_t roles = std::ssize(asked.roles);
  for (std::size_t i = 0; i < coordinates.count; ++i) {
    if (i == 0 || events[i] != events[i - 1]) count(asked, coordinates[i]);
  }
  for (std::size_t i = 0; i < coordinates.count; ++i) {
    rows[i] = members_.data() + events_[events[i]].first + coordinates.at[1][i] * roles;
  }
}

void FoundCombinations::find_positions(const Formula& role, const Coordinates& coordinates, std::int64_t* positions) {
  Block<const std::uint32_t*> rows;
  find_rows(*role.operands[0]->combinations, coordinates, rows.data());
  const auto which = static_cast<std::size_t>(role.integer);
  for (std::size_t i = 0; i < coordinates.count; ++i) positions[i] = positions_[rows[i][which]];
}

}  // namespace inloop::detail::columns
