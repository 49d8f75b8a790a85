// How one of the model's outputs fills a new column.
#pragma once

#include <cstddef>
#include <optional>

#include "rdf/feed.hpp"

namespace inloop::rdf {

struct Pick {
  /// The first `row_axes` axes of the result, 0 or 1, count the objects and are never its classes.
  void store(const void* data, ElementType type, const Shape& shape, std::size_t row_axes, const Sink& sink) const;

  Column column;
  const ValueInfo* info = nullptr;
  std::size_t output = 0;
  std::optional<std::size_t> index;
  /// The axes of length 1 that follow the classes. Nothing if the output has no axis of classes.
  std::optional<std::size_t> axes_after_classes;
  CopyRow copy = nullptr;
  std::int64_t from_bytes = 0;
  std::int64_t to_bytes = 0;
};

/// Throws if the model has no such output. The result points into `model`.
Pick plan_pick(const Model& model, const Feeds& feeds, const detail::OutputSpec& spec);

}  // namespace inloop::rdf
