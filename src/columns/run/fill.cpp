// Writing features straight into a model's input.
#include "columns/run/fill.hpp"

#include <cmath>
#include <cstring>
#include <span>
#include <utility>

#include "core/text.hpp"

namespace inloop::detail::columns {
namespace {

/// The values at ascending coordinates of a column's own depth, if they lie side by side and none can be missing.
const std::byte* find_run(const Feature& feature, const Coordinates& coordinates) {
  const ColumnView& column = coordinates.columns[feature.node->column];
  const int depth = feature.node->depth;
  if (has_missing(column)) return nullptr;
  const Coordinate first = coordinates[0];
  const std::int64_t start = position_in(column, depth, first);
  const Coordinate last = coordinates[coordinates.count - 1];
  if (position_in(column, depth, last) - start + 1 != static_cast<std::int64_t>(coordinates.count)) return nullptr;
  if (!column.lists) return static_cast<const std::byte*>(column.values) + (start * feature.column_bytes);
  const std::int64_t list = position_in(column, 1, first);
  if (position_in(column, 1, last) != list) return nullptr;
  return static_cast<const std::byte*>(column.lists[list]) + (first.constituent * feature.column_bytes);
}

/// For a float32 column of scalars or of flat collections, and a float32 input.
void gather_floats(const Formula& node, const Coordinates& coordinates, std::byte* to, std::int64_t step) {
  const ColumnView& column = coordinates.columns[node.column];
  const auto* const from = static_cast<const std::byte*>(column.values);
  const std::int64_t* const events = coordinates.at[0];
  const std::int64_t* const objects = coordinates.at[1];
  const std::int64_t* const starts = node.depth == 0 ? nullptr : column.offsets[0];
  for (std::size_t i = 0, count = coordinates.count; i < count; ++i) {
    const std::int64_t position = starts ? starts[events[i]] + objects[i] : events[i];
    std::memcpy(to + (i * step), from + (position * sizeof(float)), sizeof(float));
  }
}

void scale(const Scaling& scaling, double* values, std::size_t count) {
  // CMSSW takes a larger one for a placeholder, as FLT_MAX often is.
  constexpr double largest = 1e32;
  const auto [median, factor, lower, upper, replacement, is_name] = scaling;
  for (std::size_t i = 0; i < count; ++i) {
    const double value = ((std::abs(values[i]) <= largest ? values[i] : replacement) - median) * factor;
    values[i] = std::min(std::max(value, lower), upper);
  }
}

[[noreturn]] void refuse_value(const Feature& feature, const Error& error) {
  fail(feature.node->kind == Formula::Kind::column ? "column " : "", quote(feature.text), ": ", error.what());
}

/// Only scaled values come here for an input of integers.
[[gnu::noinline]] void write_whole_numbers(const Feed& feed, const Feature& feature, std::span<const double> values,
                                           std::byte* to, std::int64_t step) try {
  for (const double value : values) {
    if (value != std::trunc(value) || std::abs(value) >= 0x1p63) fail(to_text(value), " cannot be ", feed.type);
    const auto whole = static_cast<std::int64_t>(value);
    feed.from_signed(reinterpret_cast<const std::byte*>(&whole), 0, std::exchange(to, to + step), 0, 1);
  }
} catch (const Error& error) {
  refuse_value(feature, error);
}

void write_reals(const Feed& feed, const Feature& feature, const Coordinates& coordinates, std::byte* to,
                 std::int64_t step) {
  Block<double> values;
  evaluate(*feature.node, coordinates, values.data());
  if (feature.scaling) scale(*feature.scaling, values.data(), coordinates.count);
  if (!feed.from_reals) return write_whole_numbers(feed, feature, std::span(values).first(coordinates.count), to, step);
  feed.from_reals(reinterpret_cast<std::byte*>(values.data()), sizeof(double), to, step,
                  static_cast<std::int64_t>(coordinates.count));
}

void write_integers(const Feed& feed, const Feature& feature, const Coordinates& coordinates, std::byte* to,
                    std::int64_t step) {
  Block<Integer> values;
  evaluate(*feature.node, coordinates, values.data());
  Block<std::uint64_t> bits;
  bool are_signed = true;
  for (std::size_t i = 0; i < coordinates.count; ++i) {
    bits[i] = static_cast<std::uint64_t>(values[i]);
    are_signed = are_signed && values[i] <= INT64_MAX;
  }
  const auto* const from = reinterpret_cast<const std::byte*>(bits.data());
  try {
    if (are_signed) {
      return feed.from_signed(from, sizeof bits[0], to, step, static_cast<std::int64_t>(coordinates.count));
    }
    for (std::size_t i = 0; i < coordinates.count; ++i) {
      (values[i] < 0 ? feed.from_signed : feed.from_unsigned)(from + (i * sizeof bits[0]), 0, to + (i * step), 0, 1);
    }
  } catch (const Error& error) {
    refuse_value(feature, error);
  }
}

[[gnu::noinline]] void write_strings(const Formula& column, const Coordinates& coordinates, std::byte* to,
                                     std::int64_t step) {
  const ColumnView& view = coordinates.columns[column.column];
  for (std::size_t i = 0; i < coordinates.count; ++i, to += step) {
    *reinterpret_cast<std::string*>(to) =
        column.strings ? column.strings->at(static_cast<std::size_t>(value_at<double>(column, coordinates[i])))
                       : static_cast<const std::string*>(view.values)[position_in(view, column.depth, coordinates[i])];
  }
}

/// `ascending` is the level at which the coordinates ascend, or -1.
void write(const Feed& feed, const Feature& feature, const Coordinates& coordinates, int ascending, std::byte* to,
           std::int64_t step) {
  if (coordinates.count == 0) return;
  if (const std::byte* const run =
          feature.copy && feature.node->depth == ascending ? find_run(feature, coordinates) : nullptr) {
    try {
      return feature.copy(run, feature.column_bytes, to, step, static_cast<std::int64_t>(coordinates.count));
    } catch (const Error& error) {
      refuse_value(feature, error);
    }
  }
  const Formula& node = *feature.node;
  if (feed.copies_floats && node.depth < 2 && !has_missing(coordinates.columns[node.column])) {
    return gather_floats(node, coordinates, to, step);
  }
  if (feed.type == ElementType::string) return write_strings(node, coordinates, to, step);
  for (std::size_t first = 0; first < coordinates.count; first += block_size) {
    const Coordinates block = coordinates.slice(first, std::min(block_size, coordinates.count - first));
    (feature.node->is_real || feature.scaling ? write_reals : write_integers)(feed, feature, block, to + (first * step),
                                                                              step);
  }
}

}  // namespace

void fill_rows(const Feed& feed, const Coordinates& rows, int depth, std::byte* to) {
  const std::int64_t row_bytes = std::ssize(feed.features) * feed.element_bytes;
  for (const Feature& feature : feed.features) {
    write(feed, feature, rows, depth, to, row_bytes);
    to += feed.element_bytes;
  }
}

void fill_set(const Feed& feed, const Coordinates& members, std::int64_t length, std::byte* to) {
  const std::int64_t step = feed.inner * feed.element_bytes;
  const auto count = static_cast<std::int64_t>(members.count);
  const bool ascend = !feed.members.group && !feed.members.sort_by;
  std::int64_t inner = 0;
  for (const Feature& feature : feed.features) {
    std::byte* const first = to + (inner * feed.element_bytes);
    write(feed, feature, members, ascend ? feed.members.level : -1, first, step);
    if (length > count) feed.repeat(feature.padding.data(), 0, first + (count * step), step, length - count);
    if (++inner < feed.inner) continue;
    inner = 0;
    to += length * step;
  }
}

}  // namespace inloop::detail::columns
