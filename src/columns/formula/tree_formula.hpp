// From the expression of a TMVA variable to the formula that ROOT's TTreeFormula made of it in training.
#pragma once

#include <functional>
#include <string>

#include "columns/formula/formula.hpp"

namespace inloop::detail::columns {

struct TreeDialect {
  /// The column of a name, or what stands for it; null if there is none.
  std::function<const Formula*(const std::string& name)> find;
  /// Of the training, as ROOT_VERSION_CODE; 0 if it is not known.
  int root_version = 0;
};

/// `schema` serves only the message for a name that is not found.
const Formula* parse_tree_formula(Formulas& formulas, const Schema& schema, const std::string& text,
                                  const TreeDialect& dialect);

}  // namespace inloop::detail::columns
