// From the rows' scores to the new columns that are more than those.
#include "columns/run/results.hpp"

#include <cmath>

#include "core/element.hpp"

namespace inloop::detail::columns {
namespace {

bool is_single(const NewColumn& column) { return !column.ragged && column.shape.empty(); }

template <class T>
void store(ElementType type, T value, std::byte* to) {
  with_numeric_type(type, [&]<class Stored>(Stored) {
    if constexpr (!std::is_class_v<Stored>) *reinterpret_cast<Stored*>(to) = static_cast<Stored>(value);
  });
}

}  // namespace

void Results::compute(ColumnView* columns, const ColumnView* picked, const std::vector<Scores>& scores,
                      ColumnView* results) {
  for (int depth = 0; depth <= plan_.row_depth; ++depth) {
    const Level& level = rows_.level(depth);
    is_active_[depth].assign(level.coordinates.size(), 0);
    for (const std::int64_t position : level.active) is_active_[depth][position] = 1;
  }
  if (plan_.scored) {
    ColumnView& scored = columns[plan_.scored->column];
    scored.values = is_active_[plan_.row_depth].data();
    for (int depth = 0; depth < plan_.row_depth; ++depth) scored.offsets[depth] = rows_.level(depth).offsets.data();
  }
  for (std::size_t i = 0; i < plan_.picks.size(); ++i) {
    if (const std::optional<std::size_t> made = plan_.picks[i].made_column) columns[*made] = picked[i];
  }
  if (plan_.best) find_best();
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const Result& result = plan_.results[i];
    results[i] =
        write(result, picked[result.pick].values, result.formula ? nullptr : &scores[result.pick], columns_[i]);
  }
}

const std::int64_t* Results::row_starts(std::size_t new_column) const {
  return is_single(plan_.results[new_column].column) ? nullptr : columns_[new_column].starts.data();
}

/// NaN is less than any number, as it is in a sort.
void Results::find_best() {
  const int depth = plan_.row_depth;
  const std::int64_t points = depth == 2 ? plan_.points : 1;
  best_.assign(rows_.level(0).coordinates.size() * points, none);
  best_values_.resize(best_.size());
  const std::vector<std::int64_t>& active = rows_.level(depth).active;
  const Coordinates coordinates = rows_.select(depth, active);
  for_each_value<double>(*plan_.best, coordinates, [&](std::size_t i, double value) {
    const std::int64_t own = coordinates.at[0][i] * points + (depth == 2 ? coordinates.at[2][i] : 0);
    if (best_[own] != none && (value <= best_values_[own] || std::isnan(value))) return;
    best_[own] = active[i];
    best_values_[own] = value;
  });
}

/// One position at the result's level for each row of its column, or for each point of each.
void Results::find_places(const Result& result) {
  const std::vector<std::uint8_t>& is_active = is_active_[result.level];
  const bool has_points = plan_.points != 0 && result.level == plan_.row_depth && (!plan_.best || result.level == 2);
  const std::int64_t points = has_points ? plan_.points : 1;
  const std::int64_t first = result.point.value_or(0);
  const std::int64_t end = result.point ? first + 1 : points;
  const Level& rows = rows_.level(result.column.row_depth);
  places_.clear();
  for (std::size_t row = 0; row < rows.coordinates.size(); ++row) {
    for (std::int64_t point = first; point < end; ++point) {
      auto place = static_cast<std::int64_t>(row);
      if (plan_.best) {
        place = best_[row * points + point];
      } else if (has_points) {
        place = rows.offsets[row + 1] == rows.offsets[row] ? none : rows.offsets[row] + point;
      }
      places_.push_back(place != none && is_active[place] != 0 ? place : none);
    }
  }
}

std::int64_t Results::count_at(const Result& result, const Scores* scores, std::int64_t place) const {
  if (place == none) return result.column.ragged ? 0 : result.width;
  if (scores) return scores->row_starts() ? scores->row_starts()[place + 1] - scores->row_starts()[place] : 1;
  const Coordinate coordinate = rows_.coordinates(result.level)[place];
  for (int level = 0; level < max_depth; ++level) {
    if (!result.lengths[level].empty()) length_at(result.lengths[level], level + 1, coordinate);
  }
  const int inner = result.formula->depth;
  return result.has_lists ? length_at(result.formula->lengths[inner - 1], inner, coordinate) : 1;
}

void Results::write_formula(const Result& result, std::byte* to) {
  const Coordinates all = rows_.coordinates(result.level);
  const Formula& formula = *result.formula;
  needed_.resize(starts_.back());
  targets_.clear();
  for (std::size_t i = 0; i < places_.size(); ++i) {
    for (std::int64_t at = starts_[i]; places_[i] != none && at < starts_[i + 1]; ++at) {
      Coordinate own = all[places_[i]];
      if (result.has_lists) (formula.depth == 1 ? own.object : own.constituent) = at - starts_[i];
      needed_.set(targets_.size(), own.event, own.object, own.constituent);
      targets_.push_back(at);
    }
  }
  needed_.resize(targets_.size());
  const ElementType type = result.column.element;
  const std::size_t bytes = element_size(type);
  if (formula.is_real) {
    return for_each_value<double>(formula, needed_.view(all.columns),
                                  [&](std::size_t i, double value) { store(type, value, to + targets_[i] * bytes); });
  }
  for_each_value<Integer>(formula, needed_.view(all.columns), [&](std::size_t i, Integer value) {
    if (value > INT64_MAX && type != ElementType::uint64) {
      fail(quote(result.text), " is ", to_text(value), ", which is too large for ", type);
    }
    store(type, value, to + targets_[i] * bytes);
  });
}

ColumnView Results::write(const Result& result, const void* picked, const Scores* scores, Values& values) {
  find_places(result);
  starts_.assign(1, 0);
  for (const std::int64_t place : places_) starts_.push_back(starts_.back() + count_at(result, scores, place));

  const NewColumn& column = result.column;
  const auto bytes = static_cast<std::int64_t>(element_size(column.element));
  if (!values.storage.holds_numbers(starts_.back() * bytes)) values.storage.reserve(column.element, 2 * starts_.back());
  auto* const to = static_cast<std::byte*>(values.storage.reserve(column.element, starts_.back()));
  const std::string no_text;
  const std::byte* const otherwise =
      column.element == ElementType::string ? reinterpret_cast<const std::byte*>(&no_text) : result.otherwise.data();
  for (std::size_t i = 0; i < places_.size(); ++i) {
    const std::int64_t count = starts_[i + 1] - starts_[i];
    if (places_[i] == none) {
      result.copy(otherwise, 0, to + starts_[i] * bytes, bytes, count);
    } else if (scores) {
      const std::int64_t first = scores->row_starts() ? scores->row_starts()[places_[i]] : places_[i];
      result.copy(static_cast<const std::byte*>(picked) + first * bytes, bytes, to + starts_[i] * bytes, bytes, count);
    }
  }
  if (!scores) write_formula(result, to);

  if (!is_single(column)) {
    const std::size_t rows = rows_.level(column.row_depth).coordinates.size();
    values.starts.resize(rows + 1);
    for (std::size_t row = 0; row <= rows; ++row) {
      values.starts[row] = starts_[rows == 0 ? 0 : row * (places_.size() / rows)];
    }
  }
  return view_of(column, to, rows_, is_single(column) ? nullptr : &values.starts, values.offsets);
}

}  // namespace inloop::detail::columns
