// From a name in a formula to its column, through a recipe's renames.
#include <utility>

#include "columns/formula/parse.hpp"

namespace inloop::detail::columns {

void Formulas::rename(const std::vector<Renames>& renames) {
  for (const Renames& each : renames) layers_.push_back({each});
}

bool Formulas::is_renamed(const std::string& name) const {
  return std::ranges::any_of(layers_, [&](const Layer& layer) { return layer.renames.contains(name); });
}

void Formulas::bind(const std::string& name, const Formula* node) {
  bound_[name] = node;
  // What a rename stands for may read it.
  for (Layer& layer : layers_) {
    for (auto& [found, formula] : layer.found) layer.is_stale.insert(found);
  }
}

std::vector<std::string> Formulas::bound_names() const {
  std::vector<std::string> names;
  for (const auto& [name, node] : bound_) names.push_back(name);
  return names;
}

const Formula* Formulas::column(const Schema& schema, const std::string& name) {
  if (const Formula* const own = scoped(name)) return own;
  if (const auto found = bound_.find(name); found != bound_.end()) return found->second;
  if (column_of_field(name) != name) return field(schema, name);
  const Formula* formula = nullptr;
  if (layer_ == layers_.size()) {
    formula = stored_column(schema, name);
  } else {
    Layer& layer = layers_[layer_];
    const auto known = layer.found.find(name);
    if (known != layer.found.end() && layer.is_stale.erase(name) == 0) return known->second;
    const auto renamed = layer.renames.find(name);
    ++layer_;
    formula = renamed == layer.renames.end() ? column(schema, name) : parse(*this, schema, renamed->second);
    --layer_;
    layer.found[name] = formula;
  }
  const std::string lower = lower_case(name);
  if (formula && (lower.find("idx") != std::string::npos || lower.find("index") != std::string::npos)) {
    reads_any(*formula, [&](const Formula& read) {
      indices_.insert(&read);
      return false;
    });
  }
  return formula;
}

void Formulas::check_renames() const {
  for (const Layer& layer : layers_) {
    for (const auto& [name, formula] : layer.renames) {
      if (layer.found.contains(name)) continue;
      std::vector<std::string> read;
      for (const auto& [other, found] : layer.found) {
        if (found) read.push_back(other);
      }
      fail("the recipe reads no column ", quote(name), near_name(name, read), " to rename; it reads ", listed(read));
    }
  }
}

std::string no_column(const Schema& schema, const std::string& name) {
  return schema.no_column(name) + near_name(name, schema.names());
}

std::string no_column(const Formulas& formulas, const Schema& schema, const std::string& name) {
  const std::string own = name.substr(0, name.find('.'));
  const std::string near = near_name(own, formulas.bound_names());
  const std::string column = formulas.column_of_field(name);
  return near.empty() || column != name ? no_column(schema, column) : schema.no_column(name) + near;
}

std::string Schema::no_column(const std::string& name) const { return text("there is no column ", quote(name)); }

}  // namespace inloop::detail::columns
