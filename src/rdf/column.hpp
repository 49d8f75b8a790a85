// The types of a frame's columns, as ROOT spells them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "columns/scorer.hpp"

namespace inloop::rdf {

namespace columns = inloop::detail::columns;

struct RootType {
  /// Built from fixed words and numbers, so that it is safe in generated code whatever the file says.
  std::string spelling;
  columns::ColumnType type;
};

/// Reads a type as ROOT names it. Nothing unless it is a number or a string, a collection of such, or one of those.
std::optional<RootType> parse_column_type(std::string_view name);

/// The type of a new column.
RootType root_type_of(const columns::NewColumn& column);

}  // namespace inloop::rdf
