// The variables that a model's file names, as its own library reads them from a table.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "columns/formula/formula.hpp"
#include "formats/categories.hpp"

namespace inloop::detail::columns {

enum class Library : std::uint8_t { other, tmva, xgboost, lightgbm };

/// What a library makes of a column's name.
std::string as_spelt_by(Library library, std::string name);

class Variables {
 public:
  /// All four outlive it.
  Variables(const Model& model, const Schema& schema, Formulas& formulas, const Renames& renames);

  /// The columns of an input that the user gives none for.
  std::vector<std::string> defaults(const ValueInfo& input);
  /// Throws if a user's list has one of the input's variables in the place of another.
  void check_order(const InputSpec& spec, const ValueInfo& input) const;
  /// Throws if one of the renames has served no variable; before any is read, if it cannot.
  void check_renames(bool are_read) const;

  /// The formula of one of a spec's columns. `note` is set to what has replaced a variable or a part of it.
  const Formula* read(const InputSpec& spec, const ValueInfo& input, std::size_t position, std::string& note);
  /// What the model takes for such a formula: a category's number or code, and NaN for a null.
  const Formula* as_taken(const Formula* node, const ValueInfo& input, std::size_t position);

  /// The model, or one that knows which variables were pandas categories, if its file does not and `spec` shows it.
  Model with_categories_of(const InputSpec& spec);

 private:
  std::string altered(const std::string& name) const { return as_spelt_by(library_, name); }
  const Formula* find(const std::string& name, std::string& note);
  const Formula* named_by_weaver(const InputSpec& spec, const std::string& name);
  const Formula* categorised(const Formula* node, const std::string& variable, const formats::Categories& known);

  const Model& model_;
  const Schema& schema_;
  Formulas& formulas_;
  Library library_;
  Renames renames_;
  std::set<std::string> used_;
  std::vector<formats::Categories> categories_;
  /// For LightGBM, the columns whose names it would alter, by those names.
  std::optional<std::multimap<std::string, std::string>> spaced_;
};

}  // namespace inloop::detail::columns
