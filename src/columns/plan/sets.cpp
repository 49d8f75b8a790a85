// Deciding which inputs take a set, and which take one row of a batch.
#include "columns/plan/sets.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <tuple>

#include "columns/plan/layout.hpp"
#include "columns/plan/models.hpp"
#include "columns/plan/trial.hpp"
#include "core/text.hpp"
#include "recipe/inputs.hpp"

namespace inloop::detail::columns {
namespace {

bool may_hold_rows(const Feed& feed) { return feed.has_batch_axis && first_axis_is_dynamic(*feed.info); }

/// The name of the axis along which a feed has, or could have, its members. May be empty.
std::string axis_name(const Feed& feed) {
  return feed.info->shape.empty() ? "" : feed.info->shape[feed.ragged_axis.value_or(0)].name;
}

/// May be empty.
std::string inner_axis_name(const Feed& feed) {
  const std::optional<std::size_t> axis = inner_open_axis(feed);
  return axis ? feed.info->shape[*axis].name : "";
}

/// How many of the words between underscores two names have in common, other than "mask".
std::size_t shared_words(std::string_view a, std::string_view b) {
  std::set<std::string> words;
  for (const auto word : std::views::split(a, '_')) words.emplace(word.begin(), word.end());
  words.erase("mask");
  std::size_t count = 0;
  for (const auto word : std::views::split(b, '_')) count += words.erase({word.begin(), word.end()});
  return count;
}

class SetChooser {
 public:
  SetChooser(const Model& model, const std::vector<InputSpec>& specs, const std::vector<std::size_t>& outputs,
             std::vector<Feed>& feeds)
      : model_(model), specs_(specs), outputs_(outputs), feeds_(feeds) {}

  void choose(Per per) {
    for (const Feed& feed : feeds_) deepest_ = std::max(deepest_, own_depths_.emplace_back(feed.depth));
    for (std::size_t i = 0; i < feeds_.size(); ++i) {
      if (feeds_[i].mask_of.empty() && !is_one_row(i)) borrow_members(i);
      if (feeds_[i].mask_of.empty()) lay_out_feed(i);
    }
    has_batched_set_ = std::ranges::any_of(feeds_, [](const Feed& feed) { return feed.is_set && may_hold_rows(feed); });
    const bool has_set =
        std::ranges::any_of(feeds_, [&](const Feed& feed) { return feed.is_set && feed.depth == deepest_; });
    for (std::size_t i = 0; i < feeds_.size(); ++i) {
      if (!feeds_[i].is_set && feeds_[i].depth > 0 && is_asked_to_be_a_set(i, per)) make(feeds_[i]);
    }
    if (per == Per::automatic) infer(has_set);
    for (std::size_t i = 0; i < feeds_.size(); ++i) {
      if (!is_one_row(i)) limit_length(feeds_[i], specs_[i]);
      if (feeds_[i].is_set && feeds_[i].members.level == 0) find_members(feeds_[i]);
      check_choice(i);
    }
    for (Feed& feed : feeds_) repeat_along_a_set(feed);
    for (std::size_t i = 0; i < feeds_.size(); ++i) {
      if (!feeds_[i].mask_of.empty()) make_mask(feeds_[i], feed_of(feeds_[i].mask_of), specs_[i].invert);
    }
  }

 private:
  void make(Feed& feed) const { make_set(feed, !has_batched_set_); }

  /// weaver writes the features of a whole jet as a set of one member.
  bool is_one_row(std::size_t i) const {
    return !specs_[i].scalings.empty() && specs_[i].truncate_to == 1 && !specs_[i].group.whole_event &&
           feeds_[i].depth < std::max(deepest_, 1);
  }

  void lay_out_feed(std::size_t i) {
    Feed& feed = feeds_[i];
    const int depth = feed.depth;
    if (is_one_row(i)) feed.depth = 0;
    lay_out(feed, specs_[i].features);
    feed.depth = depth;
  }

  static void find_members(Feed& feed) {
    feed.members.level = feed.depth;
    merge(feed.members.lengths, feed.lengths_at(feed.depth));
    for (const Formula* node : {feed.members.where, feed.members.sort_by}) {
      if (node) merge(feed.members.lengths, node->lengths[feed.depth - 1]);
    }
  }

  static bool chooses(const Feed& feed) { return feed.members.where || feed.members.sort_by; }
  static bool choose_alike(const Members& a, const Members& b) { return a.where == b.where && a.sort_by == b.sort_by; }

  void check_choice(std::size_t i) const {
    const Feed& feed = feeds_[i];
    const auto refuse = [&](const auto&... why) {
      fail("input ", quote(feed.info->name), " expects ", *feed.info, why...);
    };
    if (chooses(feed) && !feed.is_set) refuse(", and has no collection to choose from or to sort");
    if (chooses(feed) && feed.ragged_axis && feed.unit != 1) {
      refuse(", and needs one column per feature to choose or sort");
    }
    if (const Formula* const key = feed.members.sort_by; key && key->depth < feed.members.level) {
      refuse(", and its sort_by ", quote(key->text), " is the same for all members");
    }
    for (std::size_t j = 0; j < i && feed.ragged_axis && !axis_name(feed).empty(); ++j) {
      const Feed& other = feeds_[j];
      if (!other.ragged_axis || axis_name(other) != axis_name(feed) || choose_alike(other.members, feed.members)) {
        continue;
      }
      refuse(", and so has the members of ", quote(other.info->name), "; give both the same where and sort_by");
    }
  }

  /// A padded set of scalars, such as weaver's mask of ones, has the members of a set that is padded alike: the one
  /// that is named most like it, or else whose axis has the same name. If several remain, they must agree.
  void borrow_members(std::size_t i) {
    Feed& feed = feeds_[i];
    if (feed.depth > 0 || !limits_length(specs_[i])) return;
    std::vector<const Feed*> found;
    std::tuple<std::size_t, std::size_t, bool> best;
    for (std::size_t j = 0; j < feeds_.size(); ++j) {
      const Feed& other = feeds_[j];
      const bool is_alike = specs_[j].pad_to == specs_[i].pad_to && specs_[j].truncate_to == specs_[i].truncate_to;
      if (!is_alike || !other.mask_of.empty() || own_depths_[j] == 0 || is_one_row(j)) continue;
      const std::tuple likeness = {shared_words(feed.info->name, other.info->name),
                                   shared_words(feed.features[0].text, other.features[0].text),
                                   !inner_axis_name(feed).empty() && inner_axis_name(other) == inner_axis_name(feed)};
      if (found.empty() || likeness > best) found.clear(), best = likeness;
      if (likeness == best) found.push_back(&other);
    }
    for (const Feed* const other : found) {
      Feed set = *other;
      if (set.members.level == 0) find_members(set);
      if (other != found[0] && (set.members.level != feed.members.level || set.members.group != feed.members.group ||
                                !choose_alike(set.members, feed.members))) {
        fail("input ", quote(feed.info->name), " has no collection, and could have the members of ",
             quote(found[0]->info->name), " or of ", quote(other->info->name), "; give it a group, or make it a Mask");
      }
      feed.depth = set.depth;
      feed.members.level = set.members.level;
      feed.members.group = set.members.group;
      feed.members.where = set.members.where;
      feed.members.sort_by = set.members.sort_by;
      merge(feed.members.lengths, set.members.lengths);
    }
  }

  bool is_asked_to_be_a_set(std::size_t i, Per per) const {
    const Feed& feed = feeds_[i];
    if (is_one_row(i)) return false;
    const bool is_masked = std::ranges::count(feeds_, feed.info->name, &Feed::mask_of) != 0;
    return is_masked || limits_length(specs_[i]) || chooses(feed) || feed.members.group || per == Per::event ||
           (per == Per::object && feed.depth == 2 && may_hold_rows(feed));
  }

  /// Shallower inputs are the rows that own the deepest ones, so only those can be sets.
  bool is_open(const Feed& feed) const { return !feed.is_set && feed.depth > 0 && feed.depth == deepest_; }

  void infer(bool has_set) {
    // Beside whole rows, a lone collection for a lone value is a whole row too. A set that is padded is no such row.
    const bool is_padded = std::ranges::any_of(specs_, limits_length);
    const bool are_whole_rows = has_set && !is_padded && std::ranges::none_of(feeds_, [&](const Feed& feed) {
                                  return is_open(feed) && feed.features.size() > 1;
                                });
    const auto doubtful = std::ranges::find_if(feeds_, [&](const Feed& f) { return is_open(f) && may_hold_rows(f); });
    if (!are_whole_rows && (doubtful == feeds_.end() || !first_axis_is_a_set(*doubtful))) return;
    for (Feed& feed : feeds_) {
      if (is_open(feed) && (are_whole_rows || may_hold_rows(feed))) make(feed);
    }
  }

  bool first_axis_is_a_set(const Feed& feed) {
    const bool inputs_agree = std::ranges::all_of(
        feeds_, [](const Feed& other) { return !other.is_set || !other.ragged_axis || other.has_batch_axis; });
    const auto has_no_batch_axis = [](const ValueInfo& info) {
      return !info.shape.empty() && info.shape[0].length > 1;
    };
    if (inputs_agree && has_independent_rows(model_, outputs_)) return false;
    if (inputs_agree) {
      const FirstAxis found = try_rows();
      // Results for one row may come of a model that was written for one, and reduces over its batch too.
      const bool is_for_one_row = std::ranges::none_of(model_.outputs(), first_axis_is_dynamic) &&
                                  std::ranges::none_of(model_.outputs(), has_no_batch_axis);
      if (found == FirstAxis::set && !has_batched_set_ && !is_for_one_row) return true;
      if (found == FirstAxis::single && has_independent_rows(model_, outputs_, true)) return false;
    } else if (std::ranges::any_of(model_.outputs(), has_no_batch_axis)) {
      return true;
    }
    fail("input ", quote(feed.info->name), " expects ", *feed.info,
         ", whose first axis could be a batch or a set; say whether to score ",
         feed.depth == 1 ? "per object or per event" : "per constituent or per object");
  }

  FirstAxis try_rows() {
    std::vector<Feed> feeds = feeds_;
    std::vector<bool> all;
    std::vector<bool> open;
    for (std::size_t i = 0; i < feeds.size(); ++i) {
      if (!is_one_row(i) && feeds[i].is_set) limit_length(feeds[i], specs_[i]);
      if (!feeds[i].mask_of.empty()) make_mask(feeds[i], feed_of(feeds[i].mask_of), false);
      all.push_back(may_hold_rows(feeds[i]));
      open.push_back(all.back() && is_open(feeds[i]));
    }
    // The other inputs' first axes may be another axis, such as a batch of one jet beside its tracks.
    if (all != open && try_first_axis(model_, feeds, open, outputs_) == FirstAxis::set) return FirstAxis::set;
    const FirstAxis with_all = try_first_axis(model_, feeds, all, outputs_);
    repeats_all_ = all != open && with_all == FirstAxis::set;
    return with_all;
  }

  /// An input that shares an axis with a set is repeated for each member.
  void repeat_along_a_set(Feed& feed) const {
    if (feed.is_set || !feed.mask_of.empty()) return;
    const std::optional<std::size_t> inner = inner_open_axis(feed);
    if (!may_hold_rows(feed) && !inner) return;
    for (const Feed& set : feeds_) {
      if (!set.ragged_axis || feed.depth > (set.members.group ? 0 : set.depth - 1)) continue;
      const std::string name = axis_name(set);
      if (set.ragged_axis == 0 && may_hold_rows(feed) && (repeats_all_ || (!name.empty() && name == axis_name(feed)))) {
        make_set(feed, true);
      } else if (inner && feed.shape[*inner] == 1 && set.unit == 1 && !name.empty() && name == inner_axis_name(feed)) {
        repeat_along(feed, *inner);
      } else {
        continue;
      }
      feed.members = set.members;
      feed.min_length = set.min_length;
      feed.max_length = set.max_length;
      return;
    }
  }

  const Feed& feed_of(const std::string& name) const {
    const auto found = std::ranges::find(feeds_, recipe::find_input(model_, name), &Feed::input);
    if (found == feeds_.end()) fail("input ", quote(name), " has a mask but no columns");
    return *found;
  }

  const Model& model_;
  const std::vector<InputSpec>& specs_;
  const std::vector<std::size_t>& outputs_;
  std::vector<Feed>& feeds_;
  std::vector<int> own_depths_;  ///< Before any has borrowed members.
  int deepest_ = 0;
  bool has_batched_set_ = false;
  bool repeats_all_ = false;
};

}  // namespace

void choose_sets(const Model& model, const std::vector<InputSpec>& specs, Per per,
                 const std::vector<std::size_t>& outputs, std::vector<Feed>& feeds) {
  SetChooser(model, specs, outputs, feeds).choose(per);
}

}  // namespace inloop::detail::columns
