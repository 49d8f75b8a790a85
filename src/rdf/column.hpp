// A frame's columns: their types when booking, and their values in the loop.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "inloop/tensor.hpp"

namespace inloop::rdf {

struct ColumnType {
  /// Built from fixed words and numbers, so that it is safe in generated code whatever the file says.
  std::string spelling;
  ElementType element = ElementType::undefined;
  bool is_collection = false;
};

/// Reads a type as ROOT names it. Nothing unless it is a number or a flat collection of numbers.
std::optional<ColumnType> parse_column_type(std::string_view name);

/// The type of a new column for a model's elements. Half precision becomes float.
ColumnType new_column_type(ElementType element, bool is_collection);

struct Column {
  std::string name;
  ColumnType type;
};

// The generated code declares these two again, and must agree.

/// A column's values in one event.
struct Values {
  const void* data;
  std::size_t size;
};

/// A new column's value in one event.
struct Sink {
  void* object;
  /// Returns the elements. Null for a scalar, whose element is `object`.
  void* (*resize)(void* object, std::size_t size);
};

}  // namespace inloop::rdf
