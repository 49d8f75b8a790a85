// A plan in the user's words.
#include "columns/plan/plan.hpp"
#include "core/text.hpp"
#include "inloop/system.hpp"

namespace inloop::detail::columns {
namespace {

std::string describe_members(const Plan& plan, const Feed& feed) {
  const int level = feed.members.level;
  std::string result = feed.features.size() == 1 && feed.unit > 1
                           ? text("the values of each ", level_names[level - 1])
                           : text("the set of each ", level_names[level - 1], "'s ", level_names[level], "s");
  if (feed.members.group) {
    const GroupSpec& group = plan.groups[*feed.members.group].spec;
    result += text(", grouped by ", printable(group.index));
    if (!group.sort_by.empty()) result += text(", in falling ", printable(group.sort_by));
  }
  if (feed.max_length != Feed().max_length) result += text(", truncated to ", feed.max_length);
  if (feed.min_length != 0) result += text(", padded to ", feed.min_length);
  return result;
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
    if (const std::optional<Scaling>& scaling = feature.scaling) {
      result += text(", less ", to_text(scaling->median), ", times ", to_text(scaling->factor), ", within ",
                     to_text(scaling->lower), " and ", to_text(scaling->upper));
    }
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
  if (plan.fold) result += text("  fold: ", printable(plan.fold_text), "\n");
  if (plan.where) {
    result += text("  where: ", printable(plan.where_text), "; otherwise ", to_text(plan.otherwise), "\n");
  }
  for (const Feed& feed : plan.feeds) result += describe_feed(plan, feed);
  for (const Pick& pick : plan.picks) result += describe_pick(plan, pick);
  if (plan.reuses_scores) result += "  A variation that leaves the inputs as they were reuses the score.\n";
  return result;
}

}  // namespace inloop::detail::columns
