// The rows of a batch: where they are, and which of them are scored.
#include "columns/run/rows.hpp"

#include <numeric>

namespace inloop::detail::columns {

void Rows::find(const ColumnView* columns, std::int64_t first_event, std::int64_t events) {
  columns_ = columns;
  first_event_ = first_event;
  Level& top = levels_[0];
  top.coordinates.resize(events);
  for (std::int64_t i = 0; i < events; ++i) top.coordinates.set(i, first_event + i, 0, 0);
  top.active.resize(events);
  std::iota(top.active.begin(), top.active.end(), 0);
  for (int depth = 0; depth <= plan_.row_depth; ++depth) {
    if (depth > 0) expand(depth);
    if (plan_.calls == Calls::batches) mark_missing(depth);
    if (plan_.where && plan_.where->depth == depth) apply_where(depth);
  }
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

/// An event lacks a score if it lacks any column, and an object if it lacks one of those that it has a value in.
void Rows::mark_missing(int depth) {
  Level& level = levels_[depth];
  level.missing.clear();
  const auto mark = [&](const ColumnView& column) {
    if (!column.missing[depth]) return;
    level.missing.resize(level.coordinates.size());
    const Coordinates all = coordinates(depth);
    std::erase_if(level.active, [&](std::int64_t i) {
      level.missing[i] = column.missing[depth][position_in(column, depth, all[i])] ? 1 : 0;
      return level.missing[i] != 0;
    });
  };
  if (depth == 0) {
    std::for_each_n(columns_, plan_.formulas.columns().size(), mark);
    return;
  }
  for (const Node* source : plan_.row_lengths[depth - 1]) {
    if (source->kind == Node::Kind::column) mark(columns_[source->column]);
  }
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
