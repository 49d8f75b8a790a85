// The variables that a model's file names, as its own library reads them from a table.
#include "columns/plan/variables.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "columns/formula/parse.hpp"
#include "columns/formula/tree_formula.hpp"
#include "formats/formats.hpp"
#include "model/model_state.hpp"
#include "recipe/inputs.hpp"

namespace inloop::detail::columns {
namespace {

using formats::Categories;

std::string note_of(const Model& model, const char* key) {
  const auto found = model.metadata().find(key);
  return found == model.metadata().end() ? std::string() : found->second;
}

int number_of(const Model& model, const char* key) {
  return static_cast<int>(std::strtol(note_of(model, key).c_str(), nullptr, 10));
}

Library library_of(const Model& model) {
  const std::string format = note_of(model, formats::format_key);
  if (format == "TMVA") return Library::tmva;
  if (format == "XGBoost") return Library::xgboost;
  return format == "LightGBM" ? Library::lightgbm : Library::other;
}

/// The first place at which `names` has a variable that belongs elsewhere.
std::optional<std::size_t> misplaced(Library library, const ValueInfo& input, const std::vector<std::string>& names) {
  std::set<std::string> variables;
  for (const std::string& label : input.labels) variables.insert(as_spelt_by(library, label));
  for (std::size_t i = 0; i < std::min(names.size(), input.labels.size()); ++i) {
    const std::string name = as_spelt_by(library, names[i]);
    if (variables.contains(name) && name != as_spelt_by(library, input.labels[i])) return i;
  }
  return std::nullopt;
}

}  // namespace

std::string as_spelt_by(Library library, std::string name) {
  if (library == Library::lightgbm) std::ranges::replace(name, ' ', '_');
  if (library == Library::tmva) std::erase(name, ' ');
  return name;
}

std::vector<std::size_t> places_of_variables(const Model& model, const ValueInfo& input,
                                             const std::vector<std::string>& names) {
  const Library library = library_of(model);
  std::multimap<std::string, std::size_t> given;
  for (std::size_t i = 0; i < names.size(); ++i) given.emplace(as_spelt_by(library, names[i]), i);
  std::vector<std::size_t> places;
  for (const std::string& label : input.labels) {
    const std::string name = as_spelt_by(library, label);
    if (given.count(name) == 1) places.push_back(given.find(name)->second);
  }
  if (!places.empty() && places.size() == input.labels.size()) return places;
  if (const auto place = misplaced(library, input, names)) {
    fail(printable(model.name()), ": the table has the model's variable ", quote(names[*place]), " in the place of ",
         quote(input.labels[*place]), "; give its columns the names ", join(input.labels, quote));
  }
  places.resize(names.size());
  std::iota(places.begin(), places.end(), 0);
  return places;
}

Variables::Variables(const Model& model, const Schema& schema, Formulas& formulas, const Renames& renames)
    : model_(model), schema_(schema), formulas_(formulas), library_(library_of(model)) {
  for (const auto& [name, replacement] : renames) {
    if (!renames_.emplace(altered(name), replacement).second) fail(quote(name), " is given twice");
  }
  const std::string categories = note_of(model, formats::categories_key);
  if (!categories.empty()) categories_ = formats::read_categories(categories);
}

std::vector<std::string> Variables::defaults(const ValueInfo& input) {
  // LightGBM makes up names for a plain array.
  const bool may_be_unnamed =
      library_ == Library::lightgbm && renames_.empty() && !input.labels.empty() && input.labels[0] == "Column_0";
  if (may_be_unnamed && !formulas_.column(schema_, input.labels[0]) && formulas_.column(schema_, input.name)) {
    return {input.name};
  }
  return recipe::default_columns(input);
}

void Variables::check_order(const InputSpec& spec, const ValueInfo& input) const {
  if (spec.are_defaults || input.labels.size() != spec.columns.size()) return;
  if (const auto place = misplaced(library_, input, spec.columns)) {
    fail("the list has the model's variable ", quote(spec.columns[*place]), " in the place of ",
         quote(input.labels[*place]),
         "; give no list to match the columns by name, or {variable: column} for those that are to be replaced");
  }
}

void Variables::check_renames(bool are_read) const {
  if (renames_.empty()) return;
  const ValueInfo& info = model_.inputs()[0];
  std::set<std::string> known;
  for (const std::string& label : info.labels) known.insert(altered(label));
  for (const auto& [name, replacement] : renames_) {
    const auto has_it = [&](const std::string& label) { return label.find(name) != std::string::npos; };
    const bool may_serve = known.contains(name) || (library_ == Library::tmva && std::ranges::any_of(known, has_it));
    if (are_read ? used_.contains(name) : may_serve) continue;
    fail("there is no input or variable ", quote(name), near_name(name, info.labels), "; the input ", quote(info.name),
         " has the variables ", join(info.labels, quote));
  }
}

const Formula* Variables::find(const std::string& name, std::string& note) {
  if (const auto found = renames_.find(altered(name)); found != renames_.end()) {
    used_.insert(found->first);
    const std::string replacement = text(name, " = ", found->second);
    if (note.find(replacement) == std::string::npos) note += text(note.empty() ? "" : ", ", replacement);
    return parse(formulas_, schema_, found->second);
  }
  if (library_ != Library::lightgbm || name.find('_') == std::string::npos || formulas_.is_renamed(name)) {
    return formulas_.column(schema_, name);
  }
  if (!spaced_) {
    spaced_.emplace();
    for (const std::string& column : schema_.names()) spaced_->emplace(altered(column), column);
  }
  const auto [first, end] = spaced_->equal_range(name);
  if (first == end) return formulas_.column(schema_, name);
  if (const auto other =
          std::find_if(first, end, [&, first = first](const auto& entry) { return entry.second != first->second; });
      other != end) {
    fail("LightGBM calls both ", quote(first->second), " and ", quote(other->second), " ", quote(name),
         "; say which is meant, as {variable: column}");
  }
  if (first->second != name) note = text(name, " = ", first->second);
  return formulas_.column(schema_, first->second);
}

/// CMSSW fills a mask with ones, so few tables have it.
const Formula* Variables::named_by_weaver(const InputSpec& spec, const std::string& name) {
  if (const Formula* const node = formulas_.column(schema_, name)) return node;
  if (name.ends_with(spec.columns.size() == 1 ? "mask" : "_mask") || name == "mask") {
    return formulas_.constant(Integer{1});
  }
  fail(no_column(schema_, name));
}

const Formula* Variables::read(const InputSpec& spec, const ValueInfo& input, std::size_t position, std::string& note) {
  const std::string& given = spec.columns[position];
  if (position < spec.scalings.size() && spec.scalings[position].is_name) {
    const Formula* const node = named_by_weaver(spec, given);
    if (node->kind == Formula::Kind::constant) note = text(given, " = 1");
    return node;
  }
  const bool is_variable =
      input.labels.size() == spec.columns.size() && altered(input.labels[position]) == altered(given);
  if (is_variable && library_ == Library::tmva) {
    const auto find_name = [&](const std::string& name) { return find(name, note); };
    return parse_tree_formula(formulas_, schema_, given, {find_name, number_of(model_, formats::root_version_key)});
  }
  if (!is_variable && !spec.are_defaults) return parse(formulas_, schema_, given);
  if (const Formula* const node = find(given, note)) return node;
  // A user who types a variable may mean it as a formula, but not as a number.
  const Formula* const formula = spec.are_defaults ? nullptr : parse(formulas_, schema_, given);
  if (formula && formula->kind != Formula::Kind::constant) return formula;
  const bool looks_like_formula = given.find_first_of("+-*/([") != std::string::npos;
  fail(no_column(schema_, given),
       looks_like_formula && is_variable
           ? text("; a variable's name is no formula, so to compute it, give {", quote(given), ": ", quote(given), "}")
           : "");
}

const Formula* Variables::categorised(const Formula* node, const std::string& variable, const Categories& known) {
  using enum Categories::Kind;
  if (node->kind != Formula::Kind::column) return node;
  const ColumnType& type = formulas_.columns()[node->column].type;
  if (!node->is_text && (!type.is_category || (known.kind() == none && type.has_own_codes))) return node;
  if (!node->is_text && known.kind() == none) {
    fail(
        "column ", quote(node->text), " has categories, but variable ", quote(variable),
        " was trained on plain numbers, which may have been their values or their codes; give a plain column of those");
  }
  if (known.kind() == none && number_of(model_, formats::unplaced_key) != 0) {
    fail("column ", quote(node->text),
         " holds strings, and the file does not say which variables its pandas categories ",
         "belong to; name those that had that type in training, as categories=[...]");
  }
  if (known.kind() == none) return of_numbers(node);
  if (known.kind() == unsaved && type.has_own_codes && !node->is_text) return node;
  if (known.kind() == unsaved) {
    fail("column ", quote(node->text), " has categories, and the file does not say what the codes of variable ",
         quote(variable), " stand for; give the numbers that it had in training, which for a pandas category are ",
         "column.cat.codes, with the categories of the training");
  }
  if (node->is_text != (known.kind() == strings)) {
    fail("the categories of column ", quote(node->text), " are ", node->is_text ? "strings" : "numbers",
         ", and those of variable ", quote(variable), " were not");
  }
  Lookup lookup{.refuses_for = library_ == Library::xgboost ? variable : ""};
  for (std::size_t code = 0; code < known.numbers().size(); ++code) {
    for (const double spelling : known.spellings(code)) lookup.numbers.emplace(spelling, spelling);
  }
  for (std::size_t code = 0; code < known.strings().size(); ++code) lookup.strings.emplace(known.strings()[code], code);
  for (std::size_t i = 0; type.strings && i < type.strings->size(); ++i) {
    const auto found = lookup.strings.find((*type.strings)[i]);
    if (found != lookup.strings.end()) lookup.numbers.emplace(i, found->second);
  }
  return formulas_.lookup(node, std::move(lookup));
}

const Formula* Variables::as_taken(const Formula* node, const ValueInfo& input, std::size_t position) {
  if (input.type == ElementType::string) {
    if (!node->is_text) {
      fail("input ", quote(input.name), " expects ", input, ", but ", quote(node->text), " has numbers");
    }
    return node;
  }
  if (library_ != Library::xgboost && library_ != Library::lightgbm) return of_numbers(node);
  const std::string variable = position < input.labels.size() ? input.labels[position] : text(position);
  node = categorised(node, variable, position < categories_.size() ? categories_[position] : Categories());
  const auto has_nulls = [&](const Formula& column) { return formulas_.columns()[column.column].type.has_nulls; };
  return reads_any(*node, has_nulls) ? formulas_.or_nan(node) : node;
}

Model Variables::with_categories_of(const InputSpec& spec) {
  const ModelState& state = ModelState::of(model_);
  const std::size_t lists = number_of(model_, formats::unplaced_key);
  const ValueInfo& input = model_.inputs()[0];
  std::vector<std::string> named;
  for (std::size_t i = 0;
       lists != 0 && state.forest && spec.columns.size() == input.labels.size() && i < spec.columns.size(); ++i) {
    std::string note;
    const Formula& node = *read(spec, input, i, note);
    if (node.is_text || (node.kind == Formula::Kind::column && formulas_.columns()[node.column].type.is_category)) {
      named.push_back(input.labels[i]);
    }
  }
  // LightGBM itself pairs the lists with a frame's categorical columns, if there are as many.
  if (lists != 0 && named.size() == lists) return state.rereadings.with_categories(state, named);
  if (const std::string doubt = note_of(model_, formats::doubt_key); !doubt.empty()) fail(printable(doubt));
  return model_;
}

}  // namespace inloop::detail::columns
