// From a user's text to a formula.
#pragma once

#include <map>
#include <set>
#include <string>

#include "columns/formula/formula.hpp"

namespace inloop::detail::columns {

/// The columns or formulas that stand in for some names of a model's file.
struct Renames {
  std::map<std::string, std::string> texts;
  std::set<std::string> used;
};

/// The column that is named `text`, or else the formula that it spells. An error shows the place of the mistake.
const Node* parse(Formulas& formulas, const Schema& schema, const std::string& text, Renames* renames = nullptr);

}  // namespace inloop::detail::columns
