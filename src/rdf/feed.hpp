// How columns fill one of the model's inputs.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "core/convert.hpp"
#include "inloop/rdf/columns.hpp"
#include "rdf/column.hpp"

namespace inloop::rdf {

struct Source {
  std::size_t position;  ///< Among the columns that the call reads.
  Column column;
  CopyRow copy;
  std::int64_t step;  ///< In bytes. 0 for a scalar, which is thereby broadcast.
};

/// A feed that is not a set has one column for each value of a row. A set is laid out as [outer, length, inner], with
/// one column for each pair of an outer and an inner position; a whole row in one collection is a set of one column.
struct Feed {
  /// The lengths of one event's set.
  struct Extent {
    std::int64_t objects;  ///< After truncation.
    std::int64_t length;   ///< After padding.
  };

  /// Checks each collection against `first`, which is set to the first one met if it is null.
  void match_lengths(const Values* columns, const Source*& first) const;
  Extent extent(const Values* columns) const;
  /// The shape that the input takes. Throws if it has none for that length.
  Shape shape_for(std::int64_t length) const;

  void fill_rows(const Values* columns, std::int64_t rows, std::byte* to) const;
  void fill_set(const Values* columns, Extent extent, std::byte* to) const;

  const ValueInfo* info = nullptr;
  std::size_t input = 0;
  std::int64_t element_bytes = 0;
  std::vector<Source> sources;  ///< For a mask, those of its set.
  Shape shape;                  ///< With 1 for a batch axis and for a ragged one.
  bool has_batch_axis = false;

  bool is_set = false;
  bool is_mask = false;
  std::optional<std::size_t> ragged_axis;
  /// With a ragged axis: the collections' values for each position on it. Without: the one length that fits.
  std::int64_t unit = 1;
  std::int64_t inner = 1;
  std::int64_t min_length = 0;
  std::int64_t max_length = std::numeric_limits<std::int64_t>::max();
  /// Elements of the input's type.
  std::array<std::byte, 8> padding = {};
  std::array<std::byte, 8> present = {};
  CopyRow repeat = nullptr;
};

/// All the inputs of one call.
struct Feeds {
  std::vector<Column> columns;
  std::vector<Feed> feeds;  ///< In the model's order.
  bool per_object = false;
};

/// Throws if the columns cannot fill the model's inputs. The result points into `model`.
Feeds plan_feeds(const detail::Frame& frame, const Model& model, const std::vector<detail::InputSpec>& inputs, Per per);

}  // namespace inloop::rdf
