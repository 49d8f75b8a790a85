// One new column's values in a batch, whose rows are scored in any order.
#include "columns/run/scores.hpp"

#include <cstring>
#include <utility>

namespace inloop::detail::columns {

void Scores::reserve(std::int64_t count) {
  data_ = static_cast<std::byte*>(values_.reserve(pick_.column.element, 2 * count));
  capacity_ = 2 * count;
}

std::byte* Scores::add(std::int64_t row, std::int64_t count) {
  if (pick_.is_single) return data_ + (row * pick_.to_bytes);
  if (size_ + count > capacity_) reserve(size_ + count);
  pieces_[row] = {size_, count};
  size_ += count;
  return data_ + (pieces_[row].start * pick_.to_bytes);
}

void Scores::store(const Pick::Values& values, std::span<const std::int64_t> rows) {
  if (pick_.is_single && rows.back() - rows.front() + 1 == std::ssize(rows)) {
    return pick_.copy(values.first, values.step, add(rows.front(), 1), pick_.to_bytes, std::ssize(rows));
  }
  const std::byte* from = values.first;
  const bool is_one_float = values.per_row == 1 && pick_.info->type == ElementType::float32;
  for (const std::int64_t row : rows) {
    if (is_one_float) {
      std::memcpy(add(row, 1), from, sizeof(float));
    } else {
      pick_.copy(from, values.step, add(row, values.per_row), pick_.to_bytes, values.per_row);
    }
    from += values.per_row * values.step;
  }
}

void Scores::save(std::int64_t row, std::string& bytes) const {
  const auto append = [&](const void* data, std::size_t size) { bytes.append(static_cast<const char*>(data), size); };
  const Piece piece = pick_.is_single ? Piece{row, 1} : pieces_[row];
  append(&piece.count, sizeof piece.count);
  const std::byte* const values = data_ + (piece.start * pick_.to_bytes);
  if (pick_.column.element != ElementType::string) return append(values, piece.count * pick_.to_bytes);
  for (const std::string& value : std::span(reinterpret_cast<const std::string*>(values), piece.count)) {
    const std::int64_t size = std::ssize(value);
    append(&size, sizeof size);
    bytes += value;
  }
}

std::size_t Scores::restore(std::string_view bytes, std::int64_t row) {
  std::size_t at = 0;
  const auto next = [&](std::size_t size) { return bytes.data() + std::exchange(at, at + size); };
  const auto next_count = [&] {
    std::int64_t count = 0;
    std::memcpy(&count, next(sizeof count), sizeof count);
    return count;
  };
  const std::int64_t count = next_count();
  std::byte* const to = add(row, count);
  if (pick_.column.element != ElementType::string) {
    copy_bytes(to, next(count * pick_.to_bytes), count * pick_.to_bytes);
    return at;
  }
  for (std::string& value : std::span(reinterpret_cast<std::string*>(to), count)) {
    const std::int64_t size = next_count();
    value.assign(next(size), size);
  }
  return at;
}

void Scores::copy(std::int64_t from, std::int64_t to) {
  const std::int64_t count = pick_.is_single ? 1 : pieces_[from].count;
  std::byte* const place = add(to, count);
  pick_.repeat(values_of(from).data(), pick_.to_bytes, place, pick_.to_bytes, count);
}

void Scores::fill_skipped(const Rows& rows, SetMembers& members) {
  const Level& level = rows.level(plan_.row_depth);
  const std::string no_text;
  const std::byte* const value = pick_.column.element == ElementType::string
                                     ? reinterpret_cast<const std::byte*>(&no_text)
                                     : pick_.otherwise.data();
  auto next_active = level.active.begin();
  for (std::int64_t row = 0; row < rows_; ++row) {
    if (next_active != level.active.end() && *next_active == row) {
      ++next_active;
      continue;
    }
    std::int64_t items = pick_.column.ragged ? 0 : 1;
    if (pick_.follows) {
      const Feed& feed = plan_.models[0].feeds[*pick_.follows];
      items = feed.padded(members.lenient_count(feed, rows.coordinates(plan_.row_depth)[row])) / feed.unit;
    }
    const std::int64_t count =
        items * static_cast<std::int64_t>(pick_.column.outer.count() * pick_.column.shape.count());
    pick_.repeat(value, 0, add(row, count), pick_.to_bytes, count);
  }
}

const void* Scores::put_in_order() {
  starts_.resize(rows_ + 1);
  bool is_in_order = true;
  for (std::int64_t row = 0; row < rows_; ++row) {
    is_in_order = is_in_order && pieces_[row].start == starts_[row];
    starts_[row + 1] = starts_[row] + pieces_[row].count;
  }
  if (is_in_order) return data_;
  auto* const to = static_cast<std::byte*>(ordered_.reserve(pick_.column.element, size_));
  const std::int64_t bytes = pick_.to_bytes;
  for (std::int64_t row = 0; row < rows_; ++row) {
    pick_.repeat(data_ + (pieces_[row].start * bytes), bytes, to + (starts_[row] * bytes), bytes, pieces_[row].count);
  }
  return to;
}

ColumnView Scores::finish(const Rows& rows, SetMembers& members) {
  const int depth = plan_.row_depth;
  if (std::ssize(rows.level(depth).active) != rows_) fill_skipped(rows, members);
  const void* const values = pick_.is_single ? data_ : put_in_order();
  return view_of(pick_.column, values, rows, pick_.is_single ? nullptr : &starts_, offsets_);
}

ColumnView view_of(const NewColumn& column, const void* values, const Rows& rows,
                   const std::vector<std::int64_t>* starts, std::vector<std::int64_t>& offsets) {
  const int depth = column.row_depth;
  ColumnView view{.values = values};
  for (int level = 0; level < depth; ++level) view.offsets[level] = rows.level(level).offsets.data();
  if (column.depth > depth) {
    view.offsets[depth] = starts->data();
  } else if (starts) {
    offsets = rows.level(depth - 1).offsets;
    for (std::int64_t& offset : offsets) offset = (*starts)[offset];
    view.offsets[depth - 1] = offsets.data();
  }
  return view;
}

}  // namespace inloop::detail::columns
