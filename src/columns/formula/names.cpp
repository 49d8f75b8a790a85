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

const Formula* Formulas::column(const Schema& schema, const std::string& name) {
  const Formula* formula = nullptr;
  if (layer_ == layers_.size()) {
    formula = stored_column(schema, name);
  } else {
    Layer& layer = layers_[layer_];
    if (const auto known = layer.found.find(name); known != layer.found.end()) return known->second;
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

std::string Schema::no_column(const std::string& name) const { return text("there is no column ", quote(name)); }

}  // namespace inloop::detail::columns
