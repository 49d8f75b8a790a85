// A model's outputs and their labels, as names in formulas.
#include "columns/plan/output_names.hpp"

#include <charconv>

#include "columns/formula/parse.hpp"
#include "recipe/checks.hpp"
#include "recipe/inputs.hpp"

namespace inloop::detail::columns {

OutputNames::OutputNames(const Schema& schema, Plan& plan)
    : schema_(schema), plan_(plan), model_(plan.models[0].model), weaver_labels_(recipe::output_names(plan.spec)) {
  plan.formulas.set_scope(this);
  plan.formulas.set_no_score(plan.spec.otherwise);
}

const Formula* OutputNames::read(const std::string& text) { return of_numbers(parse(plan_.formulas, *this, text)); }

std::size_t OutputNames::pick(const OutputSpec& output) {
  Pick pick = plan_pick(model_, plan_.models[0].feeds, output, weaver_labels_);
  const auto is_same = [&](const Pick& other) { return other.output == pick.output && other.index == pick.index; };
  const auto known = std::ranges::find_if(plan_.picks, is_same);
  if (known != plan_.picks.end()) return known - plan_.picks.begin();
  pick.column.row_depth = plan_.row_depth;
  pick.column.depth = std::min(plan_.row_depth + (pick.is_single ? 0 : 1), max_depth);
  plan_.picks.push_back(std::move(pick));
  return plan_.picks.size() - 1;
}

/// An output, one of its classes as in "y[2]", or a label.
std::optional<OutputSpec> OutputNames::output_of(const std::string& name) const {
  const std::vector<ValueInfo>& outputs = model_.outputs();
  const auto is_output = [&](const std::string& each) {
    return std::ranges::count(outputs, each, &ValueInfo::name) != 0;
  };
  if (is_output(name)) return OutputSpec{name, name};
  if (const std::size_t open = name.rfind('['); open != std::string::npos && is_output(name.substr(0, open))) {
    std::uint32_t index = 0;
    const auto [end, error] = std::from_chars(name.data() + open + 1, name.data() + name.size(), index);
    if (error != std::errc() || std::string_view(end) != "]") return std::nullopt;
    // Of a result that is ragged, it is a member.
    const OutputSpec whole = {name, name.substr(0, open)};
    if (plan_pick(model_, plan_.models[0].feeds, whole, weaver_labels_).column.ragged) return std::nullopt;
    return OutputSpec{name, whole.output, index};
  }
  std::optional<OutputSpec> found;
  for (const std::size_t output : plan_.outputs) {
    const ValueInfo& info = outputs[output];
    if (std::ranges::count(info.labels.empty() ? weaver_labels_ : info.labels, name) == 0) continue;
    if (plan_pick(model_, plan_.models[0].feeds, {name, info.name}, weaver_labels_).labels.empty()) continue;
    if (found) {
      fail("both ", quote(found->output), " and ", quote(info.name), " have the label ", quote(name),
           "; give the output and the class's position, as in ", printable(info.name), "[0]");
    }
    found = {name, info.name, unset, name};
  }
  return found;
}

const Formula* OutputNames::meaning_of(const std::string& name) {
  const std::optional<OutputSpec> output = output_of(name);
  if (!output) return nullptr;
  const ValueInfo& info = model_.outputs()[recipe::find_output(model_, output->output)];
  if (!recipe::is_dense(info)) fail("output ", quote(info.name), " is ", info, ", which no formula can read");
  const std::size_t position = pick(*output);
  const Formula*& node = nodes_[position];
  if (node) return node;
  Pick& own = plan_.picks[position];
  const int rows = plan_.row_depth;
  if (!own.is_single && rows == max_depth) {
    fail("output ", quote(info.name), " has several values for each ", plan_.level_name(rows),
         "; take one, by its label or as in ", printable(info.name), "[0]");
  }
  if (rows > 0 && !plan_.scored) {
    plan_.scored =
        plan_.formulas.made_column("the scored rows", {ElementType::boolean, rows}, plan_.row_lengths, nullptr);
  }
  node = plan_.formulas.made_column(name, {own.column.element, own.column.depth}, plan_.row_lengths, plan_.scored);
  own.made_column = node->column;
  return node;
}

std::vector<std::string> OutputNames::names() const {
  std::vector<std::string> all = weaver_labels_;
  for (const ValueInfo& info : model_.outputs()) {
    all.push_back(info.name);
    all.insert(all.end(), info.labels.begin(), info.labels.end());
  }
  std::ranges::move(schema_.names(), std::back_inserter(all));
  return all;
}

std::string OutputNames::no_column(const std::string& name) const {
  return text("there is no output ", quote(name), "; the outputs are ", recipe::describe(model_.outputs()),
              ", and there is no such label or column");
}

}  // namespace inloop::detail::columns
