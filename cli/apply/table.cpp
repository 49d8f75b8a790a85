#include "apply/table.hpp"

#include <algorithm>
#include <numeric>

#include "text.hpp"

namespace inloop::cli {

std::size_t common_length(std::span<const CellColumn* const> columns, std::size_t entry) {
  const CellColumn* first = nullptr;
  std::size_t length = 1;
  for (const CellColumn* column : columns) {
    if (!column->is_collection) continue;
    const std::size_t own = column->values.of(entry).size();
    if (first != nullptr && own != length) {
      fail("column ", in_quotes(first->name), " has ", length, " values, but ", in_quotes(column->name), " has ", own);
    }
    first = first != nullptr ? first : column;
    length = own;
  }
  return length;
}

std::size_t Table::objects(std::size_t entry) const {
  return std::min(common_length(columns_, entry), source_->truncate_to.value_or(SIZE_MAX));
}

std::size_t Table::length(std::size_t entry) const {
  const std::size_t found = std::max(objects(entry), source_->pad_to.value_or(0));
  const std::size_t fixed = feed_->fixed_length();
  if (!feed_->ragged_axis && found != fixed) {
    refuse(*feed_,
           text("but column ", in_quotes((*std::ranges::max_element(columns_, {}, &CellColumn::is_collection))->name),
                " gives ", found, " values; --pad-to and --truncate-to can make them ", fixed));
  }
  return found;
}

TensorRef Table::fill(std::size_t first, std::span<const std::size_t> rows) {
  const std::size_t total = std::accumulate(rows.begin(), rows.end(), std::size_t{0});
  Shape row = feed_->row;
  if (feed_->kind == Feed::Kind::features) {
    cells_.resize(total * columns_.size());
    fill_features(first, rows);
  } else {
    const std::size_t common = length(first);
    if (feed_->ragged_axis) row[*feed_->ragged_axis] = static_cast<std::int64_t>(common);
    cells_.clear();
    for (std::size_t i = 0; i < rows.size(); ++i) {
      for (std::size_t copy = 0; copy < rows[i]; ++copy) append_set(first + i, common);
    }
  }
  TensorRef table{
      .data = cells_.data(), .type = feed_->as_integers ? ElementType::int64 : ElementType::float64, .shape = {total}};
  for (std::size_t axis = feed_->has_batch_axis() ? 1 : 0; axis < row.size(); ++axis) table.shape.push_back(row[axis]);
  return table;
}

void Table::fill_features(std::size_t first, std::span<const std::size_t> rows) {
  const std::size_t width = columns_.size();
  for (std::size_t feature = 0; feature < width; ++feature) {
    const CellColumn& column = *columns_[feature];
    const Cell* from = column.values.of(first).data();
    std::size_t at = feature;
    if (column.is_collection) {
      for (; at < cells_.size(); at += width) cells_[at] = *from++;
      continue;
    }
    // A scalar is the same for every object.
    for (const std::size_t count : rows) {
      for (std::size_t row = 0; row < count; ++row, at += width) cells_[at] = *from;
      ++from;
    }
  }
}

void Table::append_set(std::size_t entry, std::size_t length) {
  const std::size_t present = objects(entry);
  if (feed_->kind == Feed::Kind::mask) {
    cells_.insert(cells_.end(), present, feed_->as_integers ? Cell{.integer = 1} : Cell{.real = 1});
    cells_.insert(cells_.end(), length - present, Cell{});
    return;
  }
  const std::size_t start = cells_.size();
  const std::size_t inner = feed_->inner;
  cells_.resize(start + columns_.size() * length, feed_->padding);
  for (std::size_t feature = 0; feature < columns_.size(); ++feature) {
    const CellColumn& column = *columns_[feature];
    const std::span<const Cell> from = column.values.of(entry);
    const std::size_t at = start + feature / inner * length * inner + feature % inner;
    for (std::size_t i = 0; i < present; ++i) cells_[at + i * inner] = from[column.is_collection ? i : 0];
  }
}

}  // namespace inloop::cli
