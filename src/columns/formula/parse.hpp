// From a user's text to a formula.
#pragma once

#include <string>
#include <vector>

#include "columns/formula/formula.hpp"

namespace inloop::detail::columns {

// Of any formula.
inline constexpr std::size_t max_length = 4096;

/// The column that is named `text`, or else the formula that it spells. An error shows the place of the mistake.
const Formula* parse(Formulas& formulas, const Schema& schema, const std::string& text);

/// The schema's message for a column that is not there, with the nearest name that it has.
std::string no_column(const Schema& schema, const std::string& name);
/// The same, also among the names of objects and parameters.
std::string no_column(const Formulas& formulas, const Schema& schema, const std::string& name);

}  // namespace inloop::detail::columns
