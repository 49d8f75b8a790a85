// Whether a formula needs a value that is missing.
#include "columns/formula/evaluate.hpp"

namespace inloop::detail::columns {
namespace {

using Kind = Formula::Kind;

bool column_lacks(const Formula& node, int level, const Coordinate& coordinate) {
  const ColumnView& column = coordinate.columns[node.column];
  for (int own = 0; own <= std::min(level, node.depth); ++own) {
    if (column.missing[own] && column.missing[own][position_in(column, own, coordinate)]) return true;
  }
  return false;
}

bool choice_lacks(const Formula& node, int level, const Coordinate& coordinate, bool is_final) {
  const auto& [condition, yes, no] = node.operands;
  const auto lacks = [&](const Formula* part) { return lacks_value(*part, level, coordinate, is_final); };
  if (lacks(condition)) return true;
  // What or_nan() guards has a value wherever it has a place.
  if (condition->depth > level) return condition->kind != Kind::lacks && is_final && (lacks(yes) || lacks(no));
  try {
    return lacks(value_at<double>(*condition, coordinate) != 0 ? yes : no);
  } catch (const Error&) {
    return false;  // It is thrown again if the value is needed.
  }
}

}  // namespace

bool lacks_value(const Formula& node, int level, const Coordinate& coordinate, bool is_final) {
  const auto& [first, second, third] = node.operands;
  const auto lacks = [&](const Formula* part, int at) { return part && lacks_value(*part, at, coordinate, is_final); };
  switch (node.kind) {
    case Kind::column:
      return column_lacks(node, level, coordinate);
    case Kind::choice:
      return choice_lacks(node, level, coordinate, is_final);
    // These read other members than the coordinate's. If one of those is missing, that is an error.
    case Kind::index:
      return lacks(first, 0) || lacks(second, level);
    case Kind::selection:
      return lacks(first, std::min(level, second->depth - 1)) || lacks(second, std::min(level, second->depth - 1));
    case Kind::size:
    case Kind::count:
    case Kind::reduction:
      return std::ranges::any_of(node.operands, [&](const Formula* part) {
        return lacks(part, node.kind == Kind::size ? std::min(level, node.depth) : 0);
      });
    case Kind::aggregate:
      return lacks(first, std::min(level, node.depth));
    case Kind::combinations:
      return std::ranges::any_of(node.parts, [&](const Formula* part) { return lacks(part, 0); });
    case Kind::lacks:
      return false;
    default:
      return lacks(first, level) || lacks(second, level);
  }
}

}  // namespace inloop::detail::columns
