// The rows of a batch: where they are, and which of them are scored.
#include "columns/run/rows.hpp"

#include <numeric>

namespace inloop::detail::columns {

void Rows::find(const ColumnView* columns, std::int64_t events) {
  columns_ = {columns, &scratch_};
  scratch_.forget();
  const bool may_lack =
      plan_.calls == Calls::batches && std::any_of(columns, columns + plan_.formulas.columns().size(), has_missing);
  Level& top = levels_[0];
  top.coordinates.resize(events);
  for (std::int64_t i = 0; i < events; ++i) top.coordinates.set(i, i, 0, 0);
  top.active.resize(events);
  std::iota(top.active.begin(), top.active.end(), 0);
  for (int depth = 0; depth <= plan_.row_depth; ++depth) {
    if (depth > 0) expand(depth);
    levels_[depth].missing.clear();
    if (may_lack && plan_.where && plan_.where->depth >= depth) mark_missing(depth, true);
    if (plan_.where && plan_.where->depth == depth) apply_where(depth);
    if (may_lack) mark_missing(depth, false);
  }
}

std::int64_t Rows::count_fitting(const ColumnView* columns, std::int64_t events) {
  // Many calls of the model, whose lists of rows still stay in the cache.
  constexpr std::int64_t most_rows = 8192;
  scratch_.forget();
  const bool has_objects = plan_.row_depth > (plan_.points != 0 ? 1 : 0);
  std::int64_t rows = 0;
  for (std::int64_t event = 0; event < events; ++event) {
    const Coordinate coordinate = {{columns, &scratch_}, event};
    const std::int64_t objects = plan_.combinations ? lenient_length_at(plan_.combinations->lengths[0], 1, coordinate)
                                 : has_objects      ? lenient_length_at(plan_.row_lengths[0], 1, coordinate)
                                                    : 1;
    rows += objects * std::max<std::int64_t>(plan_.points, 1);
    // An event with too many combinations has none here, and ends the batch, so that it is soon found out.
    if (rows >= most_rows || scratch_.combinations.has_refused()) return event + 1;
  }
  return events;
}

Coordinates Rows::select(int depth, std::span<const std::int64_t> positions) {
  if (positions.empty()) return coordinates(depth).slice(0, 0);
  if (positions.back() - positions.front() + 1 == std::ssize(positions)) {
    return coordinates(depth).slice(positions.front(), positions.size());
  }
  selected_.select(coordinates(depth), depth, positions);
  return selected_.view(columns_);
}

void Rows::expand(int depth) {
  Level& parents = levels_[depth - 1];
  Level& children = levels_[depth];
  const Coordinates above = coordinates(depth - 1);
  const Lengths& lengths = plan_.row_lengths[depth - 1];
  parents.offsets.resize(above.count + 1);
  children.active.clear();
  auto next_active = parents.active.begin();
  std::int64_t total = 0;
  for (std::size_t i = 0; i < above.count; ++i) {
    const Coordinate coordinate = above[i];
    const bool is_active = next_active != parents.active.end() && *next_active == static_cast<std::int64_t>(i);
    const bool is_missing = !parents.missing.empty() && parents.missing[i] != 0;
    const std::int64_t length = is_active    ? length_at(lengths, depth, coordinate)
                                : is_missing ? 0
                                             : lenient_length_at(lengths, depth, coordinate);
    next_active += is_active ? 1 : 0;
    parents.offsets[i] = total;
    children.coordinates.resize(total + length);
    for (std::int64_t k = 0; k < length; ++k, ++total) {
      children.coordinates.set(total, coordinate.event, depth == 1 ? k : coordinate.object, depth == 1 ? 0 : k);
      if (is_active) children.active.push_back(total);
    }
  }
  parents.offsets.back() = total;
  children.coordinates.resize(total);
}

/// Until `where` has been applied, only the lengths of the rows are needed beside it.
void Rows::find_needs(int depth, bool is_for_where) {
  needs_.clear();
  const auto need = [&](const Formula* node, int level) {
    const auto may_lack = [&](const Formula& column) { return has_missing(columns_[column.column]); };
    if (node && reads_any(*node, may_lack)) {
      const Need own = {node, std::min(level, depth)};
      if (plan_.models.size() == 1 || std::ranges::count(needs_, own) == 0) needs_.push_back(own);
    }
  };
  if (is_for_where) return need(plan_.where, depth);
  for (const Formula* source : depth < plan_.row_depth ? plan_.row_lengths[depth] : Lengths()) need(source, depth);
  if (plan_.where && plan_.where->depth > depth) return;
  need(plan_.fold, depth);
  for (const Group& group : plan_.groups) {
    for (const Formula* node : {group.index, group.sort_by}) need(node, 0);
  }
  for (const FedModel& fed : plan_.models) {
    for (const Feed& feed : fed.feeds) {
      const int level = feed.members.group ? 0 : feed.is_set ? feed.members.level - 1 : depth;
      for (const Feature& feature : feed.features) need(feature.node, level);
      for (const Formula* source : feed.members.lengths) need(source, level);
      for (const Formula* node : {feed.members.where, feed.members.sort_by}) need(node, level);
    }
  }
}

/// An event or an object has no score if it lacks a value that is needed for it.
void Rows::mark_missing(int depth, bool is_for_where) {
  find_needs(depth, is_for_where);
  if (needs_.empty()) return;
  Level& level = levels_[depth];
  level.missing.resize(level.coordinates.size());
  const Coordinates all = coordinates(depth);
  const bool is_final = depth == (is_for_where ? plan_.where->depth : plan_.row_depth);
  std::erase_if(level.active, [&](std::int64_t i) {
    const auto lacks = [&](const Need& need) { return lacks_value(*need.node, need.level, all[i], is_final); };
    level.missing[i] = std::ranges::any_of(needs_, lacks) ? 1 : 0;
    return level.missing[i] != 0;
  });
  if (std::ranges::count(level.missing, 1) == 0) level.missing.clear();
}

void Rows::apply_where(int depth) {
  std::vector<std::int64_t>& active = levels_[depth].active;
  std::size_t kept = 0;
  for_each_value<double>(*plan_.where, select(depth, active), [&](std::size_t i, double value) {
    active[kept] = active[i];
    kept += value != 0 ? 1 : 0;
  });
  active.resize(kept);
}

}  // namespace inloop::detail::columns
