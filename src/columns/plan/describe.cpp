// A plan in the user's words.
#include "recipe/describe.hpp"

#include <span>

#include "columns/plan/plan.hpp"
#include "core/text.hpp"
#include "inloop/system.hpp"

namespace inloop::detail::columns {
namespace {

std::string describe_members(const Feed& feed) {
  const int level = feed.members.level;
  const bool are_combinations = std::ranges::any_of(feed.members.lengths, is_own_axis);
  return feed.features.size() == 1 && feed.unit > 1 ? text("the values of each ", level_names[level - 1])
                                                    : text("the set of each ", level_names[level - 1], "'s ",
                                                           are_combinations ? "combination" : level_names[level], "s");
}

std::string describe_feed(const Plan& plan, const Feed& feed, const InputSpec& input) {
  std::string result = text("  input ", quote(feed.info->name), " ", *feed.info, ": ");
  if (!feed.mask_of.empty()) {
    return text(result, feed.features[0].text, " for each member of ", quote(feed.mask_of), "\n");
  }
  result += feed.is_set ? describe_members(feed) + recipe::describe_set(input)
                        : text("a row for each ", plan.level_name(feed.depth));
  for (const Feature& feature : feed.features) {
    const bool is_replaced = feature.note.starts_with(feature.text + " = ");
    result += text("\n    ", printable(is_replaced ? feature.note : feature.text));
    if (!is_replaced && !feature.note.empty()) result += text(", with ", printable(feature.note));
    if (feature.scaling || input.scalings.empty()) {
      result += recipe::describe_scaling(input, &feature - feed.features.data());
    }
  }
  return result + "\n";
}

std::string describe_source(const Pick& pick) {
  std::string output = text("output ", quote(pick.info->name), " ", *pick.info);
  if (!pick.index) return output;
  return text(output, ", class ",
              *pick.index < pick.labels.size() ? quote(pick.labels[*pick.index]) : text(*pick.index));
}

/// `pick` is null for a formula.
std::string describe_values(const Plan& plan, const NewColumn& column, const Pick* pick) {
  const char* const row = plan.level_name(column.row_depth);
  const std::size_t width = column.outer.count() * column.shape.count();
  std::string result = text(", ", width, width == 1 ? " value" : " values", " for each ");
  result +=
      !column.ragged ? row : text(pick && pick->follows ? "member of the set" : "item of a list", " of each ", row);
  if (const std::size_t classes = pick ? pick->column.outer.count() * pick->column.shape.count() : 1;
      classes > 1 && !pick->index) {
    result +=
        text("\n    All ", classes, " are kept, so a histogram of it is filled ",
             classes == 2 ? "twice" : text(classes, " times"), " for each. Give index or label to keep one class.");
  }
  return result + "\n";
}

std::string describe_result(const Plan& plan, const Result& result) {
  if (result.point > 0) return {};
  const Pick* const pick = result.formula ? nullptr : &plan.picks[result.pick];
  const std::string last =
      result.point && plan.points > 1 ? " to " + quote((&result)[plan.points - 1].column.name) : "";
  return text("  ", quote(result.column.name), last, ": ", pick ? describe_source(*pick) : printable(result.text),
              describe_values(plan, result.column, pick));
}

}  // namespace

std::string describe(const Plan& plan) {
  const auto name = [](const FedModel& fed) { return printable(fed.model.name()); };
  const FedModel& first = plan.models[0];
  const std::string rows =
      plan.points != 0 ? text("point of each ", plan.level_name(plan.row_depth - 1)) : plan.level_name(plan.row_depth);
  std::string words =
      text("Each ", rows, " is scored by", recipe::describe_models(plan.spec), " ", join(plan.models, name),
           ", on the ", first.model.engine(), " engine", first.batched ? ", many in one call" : "", ".\n");
  words += recipe::describe_choices(plan.spec);
  for (const FedModel& fed : std::span(plan.models).first(std::max<std::size_t>(plan.spec.own_columns.size(), 1))) {
    if (!plan.spec.own_columns.empty()) words += text("  for ", name(fed), ":\n");
    for (std::size_t i = 0; i < fed.feeds.size(); ++i) words += describe_feed(plan, fed.feeds[i], fed.inputs[i]);
  }
  for (const Result& result : plan.results) words += describe_result(plan, result);
  for (const Pick& pick : std::span(plan.picks).first(plan.results.empty() ? plan.picks.size() : 0)) {
    words +=
        text("  ", quote(pick.column.name), ": ", describe_source(pick), describe_values(plan, pick.column, &pick));
  }
  if (plan.reuses_scores) words += "  A variation that leaves the inputs as they were reuses the score.\n";
  return words;
}

}  // namespace inloop::detail::columns
