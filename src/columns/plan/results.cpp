// Planning the new columns: outputs, formulas of them, the best of an event, and the points of a scan.
#include "columns/plan/results.hpp"

#include <cmath>

#include "columns/plan/output_names.hpp"
#include "core/element.hpp"
#include "recipe/checks.hpp"
#include "recipe/over.hpp"

namespace inloop::detail::columns {
namespace {

std::string as_subject(const Pick& pick) { return text("output ", quote(pick.info->name), " is ", *pick.info); }

/// Whether a pick's values for each object make a level of their own in a frame, and do not lie flat.
bool is_nested(const Plan& plan, const Pick& pick) {
  const auto is_of_objects = [](const Feed& feed) { return feed.is_set && feed.members.level == 2; };
  return pick.column.ragged && std::ranges::any_of(plan.models[0].feeds, is_of_objects);
}

void set_depth(NewColumn& column, int rows, bool is_nested) {
  const bool is_single = !column.ragged && column.shape.empty();
  column.row_depth = rows;
  column.depth = std::min(rows + ((rows == 0 ? !is_single : is_nested) ? 1 : 0), max_depth);
}

/// A column, or one of its values, keeps its type. Other reals are float32, as scores are, unless they read a float64.
ElementType element_of(const Formula& node) {
  using enum Formula::Kind;
  if (node.kind == index || node.kind == selection) return element_of(*node.operands[0]);
  if (node.kind == column && !is_half(node.element)) return node.element;
  if (!node.is_real) return node.is_truth ? ElementType::boolean : ElementType::int64;
  return reads_any(node, [](const Formula& read) { return read.element == ElementType::float64; })
             ? ElementType::float64
             : ElementType::float32;
}

class ResultPlanner {
 public:
  ResultPlanner(const Schema& schema, Plan& plan) : plan_(plan), spec_(plan.spec), names_(schema, plan) {}

  void plan() {
    if (!spec_.best.empty()) read_best();
    for (const OutputSpec& output : spec_.outputs) add(output);
    if (plan_.picks.empty()) {
      fail(quote(spec_.outputs[0].output), " reads no output of the model; those are ",
           join(plan_.models[0].model.outputs(), [](const ValueInfo& info) { return quote(info.name); }));
    }
    // Formulas see this only where they ask for a row that was skipped by its position.
    for (Pick& pick : plan_.picks) {
      if (is_floating(pick.column.element)) pick.otherwise = otherwise_as(pick.column.element, spec_.otherwise, {});
    }
  }

 private:
  /// Whether a formula's members at a level are the rows, or those that hold them.
  bool follows_rows(const Formula& node, int level) const {
    if (node.depth < level || plan_.row_depth < level) return false;
    const Lengths& own = node.lengths[level - 1];
    const Lengths& rows = plan_.row_lengths[level - 1];
    if (std::ranges::find_first_of(own, rows) != own.end()) return true;
    const auto is_column = [](const Formula* source) { return source->kind == Formula::Kind::column; };
    return std::ranges::all_of(own, is_column) && std::ranges::all_of(rows, is_column);
  }

  /// Sets its level, and the lengths that must be checked.
  void place(Result& result) const {
    const Formula& node = *result.formula;
    for (; follows_rows(node, result.level + 1); ++result.level) {
      Lengths all = plan_.row_lengths[result.level];
      merge(all, node.lengths[result.level]);
      if (all != plan_.row_lengths[result.level]) result.lengths[result.level] = all;
    }
    if (node.depth > result.level + 1) {
      fail(quote(node.text), " is a collection of collections, but not of what is scored");
    }
    result.has_lists = node.depth > result.level;
  }

  void read_best() {
    if (plan_.row_depth == 0 || (plan_.row_depth == 2 && plan_.points == 0)) {
      fail("best chooses among combinations, objects or points, but the model scores each ",
           level_names[plan_.row_depth]);
    }
    Result best = {.formula = plan_.best = names_.read(spec_.best)};
    place(best);
    if (best.level == 0 || best.has_lists) {
      fail("best ", quote(spec_.best), " must have one value for each ", plan_.level_name(1),
           best.level == 0 ? "" : "; take one class, by its label or as in score[1]");
    }
    if (!best.lengths[0].empty()) plan_.row_lengths[0] = best.lengths[0];
  }

  Result of_formula(const OutputSpec& output) {
    Result result = {.formula = names_.read(output.output), .text = output.output};
    place(result);
    result.column.element = element_of(*result.formula);
    if (!result.has_lists) return result;
    // A formula of all the classes has as many values as they.
    const Lengths& inner = result.formula->lengths[result.level];
    const auto has_those = [&](const Pick& pick) {
      const auto is_own = [&](const Formula* node) {
        return node->kind == Formula::Kind::column && node->column == pick.made_column;
      };
      return !pick.column.ragged && std::ranges::any_of(inner, is_own);
    };
    const auto classes = std::ranges::find_if(plan_.picks, has_those);
    result.column.ragged = classes == plan_.picks.end();
    if (!result.column.ragged) result.column.shape = classes->column.shape;
    return result;
  }

  void add(const OutputSpec& output) {
    Result result;
    if (recipe::is_formula(plan_.models[0].model, output)) {
      result = of_formula(output);
    } else {
      result.pick = names_.pick(output);
      result.column = plan_.picks[result.pick].column;
      result.level = plan_.row_depth;
    }
    const std::string subject = result.formula ? text(quote(output.output), " is ", result.column.element)
                                               : as_subject(plan_.picks[result.pick]);
    const bool picks_a_point = plan_.best && plan_.points != 0 && plan_.row_depth == 1;
    result.copy = row_copier(result.column.element, result.column.element);
    result.width = static_cast<std::int64_t>(result.column.shape.count());
    const bool is_nested_list = result.formula ? result.column.ragged : is_nested(plan_, plan_.picks[result.pick]);

    const std::vector<std::string> names = recipe::names_at_points(spec_.over, output.column);
    if (picks_a_point && !names.empty()) {
      fail("best keeps one point, so ", quote(output.column), " cannot be one column for each");
    }
    if (plan_.best || !names.empty()) result.level = plan_.row_depth;
    const bool may_be_skipped = (plan_.where && plan_.where->depth <= result.level) || (plan_.best && !picks_a_point);
    if (may_be_skipped || is_floating(result.column.element)) {
      result.otherwise = otherwise_as(result.column.element, spec_.otherwise, subject);
    }
    const bool has_points = plan_.points != 0 && result.level == plan_.row_depth && !picks_a_point;
    set_depth(result.column, plan_.best ? 0 : result.level - (has_points ? 1 : 0), is_nested_list);
    for (std::size_t i = 0; i < names.size(); ++i) {
      result.column.name = names[i];
      result.point = i;
      plan_.results.push_back(result);
    }
    if (!names.empty()) return;
    result.column.name = output.column;
    if (has_points) gather_points(result.column);
    plan_.results.push_back(std::move(result));
  }

  void gather_points(NewColumn& column) const {
    if (column.ragged) {
      fail(quote(column.name), " has a list for each point, so it needs a column for each: put {",
           plan_.spec.over.scan[0].name, "} in its name");
    }
    Shape shape = {plan_.points};
    for (const std::int64_t length : column.shape) shape.push_back(length);
    column.shape = shape;
    set_depth(column, column.row_depth, false);
  }

  Plan& plan_;
  const Spec& spec_;
  OutputNames names_;
};

}  // namespace

std::vector<std::size_t> outputs_that_may_be_read(const Spec& spec) {
  const Model& model = spec.models[0];
  std::set<std::size_t> outputs;
  std::string formulas = spec.best;
  for (const OutputSpec& output : spec.outputs) {
    if (recipe::is_formula(model, output)) {
      formulas += " " + output.output;
    } else {
      outputs.insert(recipe::find_output(model, output.output));
    }
  }
  const auto is_mentioned = [&](const std::string& name) { return formulas.find(name) != std::string::npos; };
  for (std::size_t i = 0; i < model.outputs().size() && !formulas.empty(); ++i) {
    const ValueInfo& info = model.outputs()[i];
    const bool may_have_labels = info.labels.empty() && is_floating(info.type);
    if (is_mentioned(info.name) ||
        std::ranges::any_of(may_have_labels ? recipe::output_names(spec) : info.labels, is_mentioned)) {
      outputs.insert(i);
    }
  }
  return {outputs.begin(), outputs.end()};
}

void plan_results(const Schema& schema, Plan& plan) {
  const Spec& spec = plan.spec;
  const FedModel& first = plan.models[0];
  const auto is_formula = [&](const OutputSpec& output) { return recipe::is_formula(first.model, output); };
  if (spec.best.empty() && plan.points == 0 && std::ranges::none_of(spec.outputs, is_formula)) {
    for (const OutputSpec& output : spec.outputs) {
      Pick& pick = plan.picks.emplace_back(plan_pick(first.model, first.feeds, output, recipe::output_names(spec)));
      if (plan.where) pick.otherwise = otherwise_as(pick.column.element, spec.otherwise, as_subject(pick));
      set_depth(pick.column, plan.row_depth, is_nested(plan, pick));
      plan.new_columns.push_back(pick.column);
    }
  } else {
    ResultPlanner(schema, plan).plan();
    for (const Result& result : plan.results) plan.new_columns.push_back(result.column);
  }
  for (const Pick& pick : plan.picks) {
    if (spec.combine == recipe::Combine::none || is_floating(pick.column.element)) continue;
    fail(as_subject(pick), ", and only floating outputs can be combined");
  }
}

}  // namespace inloop::detail::columns
