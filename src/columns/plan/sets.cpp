// Deciding which inputs take a set, and which take one row of a batch.
#include "columns/plan/sets.hpp"

#include <algorithm>

#include "columns/plan/inputs.hpp"
#include "columns/plan/layout.hpp"
#include "columns/plan/trial.hpp"
#include "model/model_state.hpp"

namespace inloop::detail::columns {
namespace {

bool may_hold_rows(const Feed& feed) { return feed.has_batch_axis && first_axis_is_dynamic(*feed.info); }

/// The name of the axis along which a feed has, or could have, its members. May be empty.
std::string axis_name(const Feed& feed) {
  return feed.info->shape.empty() ? "" : feed.info->shape[feed.ragged_axis.value_or(0)].name;
}

class SetChooser {
 public:
  SetChooser(const Model& model, const std::vector<InputSpec>& specs, const std::vector<std::size_t>& outputs,
             std::vector<Feed>& feeds)
      : model_(model), specs_(specs), outputs_(outputs), feeds_(feeds) {}

  void choose(Per per) {
    for (const Feed& feed : feeds_) deepest_ = std::max(deepest_, feed.depth);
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
    return !specs_[i].scalings.empty() && specs_[i].truncate_to == 1 && feeds_[i].depth < std::max(deepest_, 1);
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
    for (const Feature& feature : feed.features) merge(feed.members.lengths, feature.node->lengths[feed.depth - 1]);
  }

  /// A padded set of scalars, such as weaver's mask of ones, has the members of the set whose axis has the same name,
  /// or else of the one set that is padded alike.
  void borrow_members(std::size_t i) {
    Feed& feed = feeds_[i];
    if (feed.depth > 0 || !limits_length(specs_[i])) return;
    const auto last_open_name = [](const Feed& of) {
      const auto& axes = of.info->shape;
      const auto open = std::ranges::find_if_not(axes.rbegin(), axes.rend(), &Dimension::is_fixed);
      return open == axes.rend() || open + 1 == axes.rend() ? std::string() : open->name;
    };
    const auto family = [](const Feed& of) { return of.info->name.substr(0, of.info->name.rfind('_')); };
    for (const int test : {0, 1, 2}) {
      std::vector<const Feed*> found;
      for (std::size_t j = 0; j < feeds_.size(); ++j) {
        const Feed& other = feeds_[j];
        const bool is_alike = specs_[j].pad_to == specs_[i].pad_to && specs_[j].truncate_to == specs_[i].truncate_to;
        const bool is_named = !last_open_name(feed).empty() && last_open_name(other) == last_open_name(feed);
        const bool matches = test == 0 ? is_named : test == 1 ? family(other) == family(feed) : true;
        if (other.depth > 0 && is_alike && matches) found.push_back(&other);
      }
      if (found.empty() || (test == 2 && found.size() > 1)) continue;
      Feed set = *found[0];
      if (set.members.level == 0) find_members(set);
      feed.depth = set.depth;
      feed.members = set.members;
      return;
    }
  }

  bool is_asked_to_be_a_set(std::size_t i, Per per) const {
    const Feed& feed = feeds_[i];
    if (is_one_row(i)) return false;
    const bool is_masked = std::ranges::count(feeds_, feed.info->name, &Feed::mask_of) != 0;
    return is_masked || limits_length(specs_[i]) || feed.members.group || per == Per::event ||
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
    if (inputs_agree && std::ranges::any_of(model_.outputs(), first_axis_is_dynamic)) {
      const FirstAxis found = prove_or_try();
      if (found == FirstAxis::batch) return false;
      if (found == FirstAxis::set && !has_batched_set_) return true;
    } else if (std::ranges::any_of(model_.outputs(), has_no_batch_axis)) {
      return true;
    }
    fail("input ", quote(feed.info->name), " expects ", *feed.info,
         ", whose first axis could be a batch or a set; say whether to score ",
         feed.depth == 1 ? "per object or per event" : "per constituent or per object");
  }

  FirstAxis prove_or_try() {
    const ModelState& state = ModelState::of(model_);
    if (state.row_models.find(state, native::RowAxis::first)) return FirstAxis::batch;
    std::vector<Feed> feeds = feeds_;
    std::vector<bool> all;
    std::vector<bool> open;
    for (std::size_t i = 0; i < feeds.size(); ++i) {
      if (!is_one_row(i) && feeds[i].is_set) limit_length(feeds[i], specs_[i]);
      if (!feeds[i].mask_of.empty()) make_mask(feeds[i], feed_of(feeds[i].mask_of), false);
      all.push_back(may_hold_rows(feeds[i]));
      open.push_back(all.back() && is_open(feeds[i]));
    }
    const FirstAxis with_all = try_first_axis(model_, feeds, all, outputs_);
    if (all == open) return with_all;
    // The other inputs' first axes may be another axis, such as a batch of one jet beside its tracks.
    const FirstAxis with_open = try_first_axis(model_, feeds, open, outputs_);
    if (with_open == FirstAxis::set) return with_open;
    repeats_all_ = with_all == FirstAxis::set;
    return with_all;
  }

  /// An input that shares its first axis with a set is repeated for each member.
  void repeat_along_a_set(Feed& feed) const {
    if (feed.is_set || !feed.mask_of.empty() || !may_hold_rows(feed)) return;
    for (const Feed& set : feeds_) {
      const bool shares_axis = repeats_all_ || (!axis_name(set).empty() && axis_name(set) == axis_name(feed));
      const int deepest = set.members.group ? 0 : set.depth - 1;
      if (set.ragged_axis != 0 || !shares_axis || feed.depth > deepest) continue;
      make_set(feed, true);
      feed.members = set.members;
      feed.min_length = set.min_length;
      feed.max_length = set.max_length;
      return;
    }
  }

  const Feed& feed_of(const std::string& name) const {
    const auto found = std::ranges::find(feeds_, find_input(model_, name), &Feed::input);
    if (found == feeds_.end()) fail("input ", quote(name), " has a mask but no columns");
    return *found;
  }

  const Model& model_;
  const std::vector<InputSpec>& specs_;
  const std::vector<std::size_t>& outputs_;
  std::vector<Feed>& feeds_;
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
