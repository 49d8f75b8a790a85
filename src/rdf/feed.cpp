#include "rdf/feed.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace inloop::rdf {
namespace {

void copy_column(const Source& source, const Values* columns, std::int64_t count, std::byte* to, std::int64_t step) {
  try {
    source.copy(static_cast<const std::byte*>(columns[source.position].data), source.step, to, step, count);
  } catch (const Error& error) {
    fail("column ", quote(source.column.name), ": ", error.what());
  }
}

}  // namespace

void Feed::match_lengths(const Values* columns, const Source*& first) const {
  for (const Source& source : sources) {
    if (source.step == 0) continue;
    if (!first) first = &source;
    if (columns[source.position].size != columns[first->position].size) {
      fail("the collections ", quote(first->column.name), " and ", quote(source.column.name),
           " must have one length, but have ", columns[first->position].size, " and ", columns[source.position].size);
    }
  }
}

Feed::Extent Feed::extent(const Values* columns) const {
  const Source* first = nullptr;
  match_lengths(columns, first);
  const std::int64_t objects =
      first ? std::min(static_cast<std::int64_t>(columns[first->position].size), max_length) : 0;
  return {objects, std::max(objects, min_length)};
}

Shape Feed::shape_for(std::int64_t length) const {
  if (ragged_axis ? length % unit != 0 : length != unit) {
    fail("input ", quote(info->name), " expects ", *info, ", so ",
         join(sources, [](const Source& source) { return quote(source.column.name); }), " must have ",
         ragged_axis ? "a multiple of " : "", unit, unit == 1 ? " value" : " values", ", not ", length,
         ragged_axis ? "" : " (nothing is padded or truncated without pad_to or truncate_to)");
  }
  Shape result = shape;
  if (ragged_axis) result[*ragged_axis] = length / unit;
  return result;
}

void Feed::fill_rows(const Values* columns, std::int64_t rows, std::byte* to) const {
  const std::int64_t row_bytes = std::ssize(sources) * element_bytes;
  for (const Source& source : sources) {
    copy_column(source, columns, rows, to, row_bytes);
    to += element_bytes;
  }
}

void Feed::fill_set(const Values* columns, Extent extent, std::byte* to) const {
  const std::int64_t step = inner * element_bytes;
  for (std::int64_t feature = 0; feature < (is_mask ? 1 : std::ssize(sources)); ++feature) {
    std::byte* const first = to + (feature / inner * extent.length * step) + (feature % inner * element_bytes);
    if (is_mask) {
      repeat(present.data(), 0, first, step, extent.objects);
    } else {
      copy_column(sources[feature], columns, extent.objects, first, step);
    }
    if (extent.length > extent.objects) {
      repeat(padding.data(), 0, first + (extent.objects * step), step, extent.length - extent.objects);
    }
  }
}

}  // namespace inloop::rdf
