// Whether events can wait to be scored together.
#include "columns/plan/waiting.hpp"

#include <cstring>

#include "model/model_state.hpp"

namespace inloop::detail::columns {
namespace {

using Kind = Formula::Kind;

bool are_columns(const Lengths& lengths) {
  return std::ranges::all_of(lengths, [](const Formula* node) { return node->kind == Kind::column; });
}

/// Given that its own lengths are among the rows', which agree.
bool cannot_fail(const Formula* node, const Plan& plan) {
  if (!node) return true;
  const auto are_rows = [&](const Formula* source) {
    return std::ranges::count(plan.row_lengths[0], source) != 0 ||
           (source->kind == Kind::column && plan.formulas.columns()[source->column].is_made);
  };
  const auto operands_cannot = [&] {
    return std::ranges::all_of(node->operands, [&](const Formula* operand) { return cannot_fail(operand, plan); });
  };
  switch (node->kind) {
    case Kind::constant:
    case Kind::column:
      return true;
    case Kind::function:
      return (node->is_real || node->is_truth ||
              (node->function->name == "fmod" && node->operands[1]->kind == Kind::constant)) &&
             operands_cannot();
    case Kind::lookup:
      return node->lookup->refuses_for.empty();
    case Kind::aggregate:
      return (node->is_real || node->reduction != Reduction::sum || node->operands[0]->is_truth) &&
             std::ranges::all_of(node->scanned, are_rows) && (node->scanned.size() == 1 || node->operands[1]) &&
             operands_cannot();
    case Kind::choice:
    case Kind::lacks:
    case Kind::bin:
      return operands_cannot();
    default:
      return false;
  }
}

bool has_fixed_shapes(const FedModel& fed) {
  return std::ranges::all_of(fed.feeds, [](const Feed& feed) {
    return feed.type != ElementType::string && (!feed.ragged_axis || feed.min_length == feed.max_length);
  });
}

bool runs(const FedModel& fed) try {
  const Lease context = fed.model.lease();
  for (const Feed& feed : fed.feeds) {
    const Shape shape = feed.ragged_axis ? feed.shape_for(feed.min_length) : feed.shape;
    std::memset(context->input(feed.input, feed.info->type, shape), 0, shape.count() * element_size(feed.info->type));
  }
  context->run();
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace

bool can_wait(const Plan& plan) {
  const auto is_sure = [](const FedModel& fed) {
    return has_fixed_shapes(fed) && native::takes_any_values(*ModelState::of(fed.model).program);
  };
  const auto is_plain = [&](const Result& result) {
    const bool has_own_lengths = result.has_lists && result.formula->lengths[result.level].size() > 1;
    return result.lengths[0].empty() && !has_own_lengths && cannot_fail(result.formula, plan);
  };
  const auto is_text = [](const Column& column) { return column.type.element == ElementType::string; };
  const auto is_ragged = [](const NewColumn& column) { return column.ragged; };
  // Combinations and points fill a call as it is.
  return !plan.combinations && plan.points == 0 && plan.row_depth <= 1 && std::ranges::all_of(plan.models, is_sure) &&
         std::ranges::none_of(plan.columns, is_text) && std::ranges::none_of(plan.picks, is_ragged, &Pick::column) &&
         std::ranges::none_of(plan.new_columns, is_ragged) && std::ranges::all_of(plan.results, is_plain) &&
         cannot_fail(plan.best, plan);
}

bool is_ready_for_waiting(const Plan& plan) {
  return std::ranges::all_of(plan.models, [](const FedModel& fed) { return fed.batched && runs(fed); });
}

bool fills_without_faults(const Plan& plan) {
  const auto is_sure = [&](const Feed& feed) {
    return !feed.is_set && std::ranges::all_of(feed.features, [&](const Feature& feature) {
      return (feed.from_reals || (feature.copy && feature.node->element == feed.type)) &&
             cannot_fail(feature.node, plan);
    });
  };
  return are_columns(plan.row_lengths[0]) && cannot_fail(plan.where, plan) && (!plan.fold || plan.fold->depth == 0) &&
         plan.formulas.slots() == 0 && plan.columns.size() == plan.formulas.columns().size() &&
         std::ranges::all_of(plan.models, [&](const FedModel& fed) { return std::ranges::all_of(fed.feeds, is_sure); });
}

}  // namespace inloop::detail::columns
