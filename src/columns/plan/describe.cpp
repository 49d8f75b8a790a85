// A plan in the user's words.
#include "recipe/describe.hpp"
#include "columns/plan/plan.hpp"
#include "core/text.hpp"
#include "inloop/system.hpp"

namespace inloop::detail::columns {
namespace {

std::string describe_members(const Plan& plan, const Feed& feed) {
  const int level = feed.members.level;
  const std::string result = feed.features.size() == 1 && feed.unit > 1
                                 ? text("the values of each ", level_names[level - 1])
                                 : text("the set of each ", level_names[level - 1], "'s ", level_names[level], "s");
  return result + recipe::describe_set(plan.spec.inputs[&feed - plan.feeds.data()]);
}

std::string describe_feed(const Plan& plan, const Feed& feed) {
  std::string result = text("  input ", quote(feed.info->name), " ", *feed.info, ": ");
  if (!feed.mask_of.empty()) {
    return text(result, feed.features[0].text, " for each member of ", quote(feed.mask_of), "\n");
  }
  result += feed.is_set ? describe_members(plan, feed) : text("a row for each ", level_names[feed.depth]);
  for (const Feature& feature : feed.features) {
    const bool is_replaced = feature.note.starts_with(feature.text + " = ");
    result += text("\n    ", printable(is_replaced ? feature.note : feature.text));
    if (!is_replaced && !feature.note.empty()) result += text(", with ", printable(feature.note));
    if (feature.scaling) result += recipe::describe(*feature.scaling);
  }
  return result + "\n";
}

std::string describe_pick(const Plan& plan, const Pick& pick) {
  const char* const row = level_names[plan.row_depth];
  std::string result = text("  ", quote(pick.column.name), ": output ", quote(pick.info->name), " ", *pick.info);
  if (pick.index) {
    const std::vector<std::string>& labels = pick.labels;
    result += text(", class ", *pick.index < labels.size() ? quote(labels[*pick.index]) : text(*pick.index));
  }
  const std::size_t width = pick.column.outer.count() * pick.column.shape.count();
  result += text(", ", width, width == 1 ? " value" : " values", " for each ");
  result += !pick.column.ragged ? row : text(pick.follows ? "member of the set" : "item of a list", " of each ", row);
  if (width > 1 && !pick.index) {
    result += text("\n    All ", width, " are kept, so a histogram of it is filled ",
                   width == 2 ? "twice" : text(width, " times"), " for each. Give index or label to keep one class.");
  }
  return result + "\n";
}

}  // namespace

std::string describe(const Plan& plan) {
  const auto name = [](const Fold& fold) { return printable(fold.model.name()); };
  std::string result = text("Each ", level_names[plan.row_depth], " is scored by ", plan.fold ? "one of " : "",
                            join(plan.folds, name), ", on the ", plan.folds[0].model.engine(), " engine",
                            plan.folds[0].batched ? ", many in one call" : "", ".\n");
  result += recipe::describe_choices(plan.spec);
  for (const Feed& feed : plan.feeds) result += describe_feed(plan, feed);
  for (const Pick& pick : plan.picks) result += describe_pick(plan, pick);
  if (plan.reuses_scores) result += "  A variation that leaves the inputs as they were reuses the score.\n";
  return result;
}

}  // namespace inloop::detail::columns
