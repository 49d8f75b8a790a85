// The rows of a batch: where they are, and which of them are scored.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "columns/formula/evaluate.hpp"
#include "columns/plan/plan.hpp"

namespace inloop::detail::columns {

/// Coordinates with memory of their own, which only grows.
class PlaceList {
 public:
  std::size_t size() const { return size_; }
  void resize(std::size_t size) {
    for (std::size_t level = 0; size > at_[max_depth].size() && level < at_.size(); ++level) {
      at_[level].resize(2 * size);
    }
    size_ = size;
  }
  void set(std::size_t i, std::int64_t event, std::int64_t object, std::int64_t constituent) {
    at_[0][i] = event;
    at_[1][i] = object;
    at_[2][i] = constituent;
  }
  /// Becomes the coordinates of `all` at these positions, as far as the level `depth`.
  void select(const Coordinates& all, int depth, std::span<const std::int64_t> positions) {
    resize(positions.size());
    for (int level = 0; level <= depth; ++level) {
      std::ranges::transform(positions, at_[level].begin(), [from = all.at[level]](auto i) { return from[i]; });
    }
  }
  Coordinates view(Views columns) const { return {columns, {at_[0].data(), at_[1].data(), at_[2].data()}, size_}; }

 private:
  std::array<std::vector<std::int64_t>, max_depth + 1> at_;
  std::size_t size_ = 0;
};

/// Calls `use(i, value)` with the value of a node at each of any number of coordinates.
template <class T, class Use>
void for_each_value(const Formula& node, const Coordinates& coordinates, const Use& use) {
  Block<T> values;
  for (std::size_t first = 0; first < coordinates.count; first += block_size) {
    const std::size_t count = std::min(block_size, coordinates.count - first);
    evaluate(node, coordinates.slice(first, count), values.data());
    for (std::size_t i = 0; i < count; ++i) use(first + i, values[i]);
  }
}

/// The events of a batch, or their objects, or those objects' constituents.
struct Level {
  PlaceList coordinates;
  std::vector<std::int64_t> active;   ///< The positions of those that are neither skipped nor missing, in order.
  std::vector<std::int64_t> offsets;  ///< Where the children of each start in the next level, and then their number.
  std::vector<std::uint8_t> missing;  ///< Empty if nothing can be.
};

class Rows {
 public:
  explicit Rows(const Plan& plan) : plan_(plan) { scratch_.slots.resize(plan.formulas.slots()); }

  /// Finds the rows of some events.
  void find(const ColumnView* columns, std::int64_t events);
  /// How many of the events, from the first on, have few enough rows to be scored together. At least one.
  std::int64_t count_fitting(const ColumnView* columns, std::int64_t events);

  const Level& level(int depth) const { return levels_[depth]; }
  Coordinates coordinates(int depth) const { return levels_[depth].coordinates.view(columns_); }
  /// The coordinates at some ascending positions of a level. They last until the next call.
  Coordinates select(int depth, std::span<const std::int64_t> positions);
  /// The position of a coordinate's object in the level 1.
  std::int64_t object_position(const Coordinate& coordinate) const {
    return levels_[0].offsets[coordinate.event] + coordinate.object;
  }

 private:
  void expand(int depth);
  void mark_missing(int depth, bool is_for_where);
  void find_needs(int depth, bool is_for_where);
  void apply_where(int depth);

  const Plan& plan_;
  Scratch scratch_;
  Views columns_;
  std::array<Level, max_depth + 1> levels_;
  PlaceList selected_;

  /// A formula that may lack a value, and the level down to which it follows the rows.
  struct Need {
    bool operator==(const Need&) const = default;
    const Formula* node;
    int level;
  };
  std::vector<Need> needs_;
};

}  // namespace inloop::detail::columns
