// Matching columns to a model's inputs, when booking.
#include <algorithm>
#include <unordered_map>

#include "core/text.hpp"
#include "rdf/layout.hpp"

namespace inloop::rdf {
namespace {

using detail::InputSpec;

std::string describe(const std::vector<ValueInfo>& inputs) {
  return join(inputs, [](const ValueInfo& info) { return text(quote(info.name), " ", info); });
}

/// The product of the fixed axes, or more than `limit` if it is.
std::size_t count_features(const ValueInfo& info, std::size_t limit) {
  std::size_t features = 1;
  for (const Dimension& axis : info.shape) {
    if (axis.is_fixed()) features = std::min(features * std::min<std::size_t>(axis.length, limit + 1), limit + 1);
  }
  return features;
}

/// A plain list of columns fills the inputs in order: with one column for each, or else with one for each feature.
std::vector<InputSpec> name_inputs(const Model& model, const InputSpec& list) {
  std::vector<ValueInfo> needed = model.inputs();
  if (needed.size() > 1) std::erase_if(needed, [](const ValueInfo& info) { return info.optional; });
  std::vector<InputSpec> specs(needed.size(), list);
  for (std::size_t i = 0; i < specs.size(); ++i) specs[i].name = needed[i].name;
  if (specs.size() == 1) return specs;

  const std::size_t given = list.columns.size();
  std::size_t used = 0;
  for (std::size_t i = 0; i < specs.size(); ++i) {
    const std::size_t first = std::min(used, given);
    used += given == specs.size() ? 1 : count_features(needed[i], given);
    specs[i].columns.assign(list.columns.data() + first, list.columns.data() + std::min(used, given));
  }
  if (used != given) {
    fail("got ", given, " columns for the inputs ", describe(model.inputs()),
         "; give each input by name, with its columns or as the mask of another");
  }
  return specs;
}

std::size_t find_input(const Model& model, const std::string& name) {
  const auto found = std::ranges::find(model.inputs(), name, &ValueInfo::name);
  if (found == model.inputs().end()) {
    fail("there is no input ", quote(name), "; the inputs are ", describe(model.inputs()));
  }
  return found - model.inputs().begin();
}

/// One for each input that is given, in the model's order.
std::vector<InputSpec> in_order(const Model& model, const std::vector<InputSpec>& given) {
  std::vector<std::optional<InputSpec>> places(model.inputs().size());
  for (const InputSpec& spec : given.size() == 1 && given[0].name.empty() ? name_inputs(model, given[0]) : given) {
    std::optional<InputSpec>& place = places[find_input(model, spec.name)];
    if (place) fail("input ", quote(spec.name), " is given twice");
    place = spec;
  }
  std::vector<InputSpec> specs;
  for (std::size_t i = 0; i < places.size(); ++i) {
    const ValueInfo& info = model.inputs()[i];
    const std::optional<InputSpec>& place = places[i];
    if (!place && info.optional) continue;
    if (!place || (place->columns.empty() && place->mask_of.empty())) {
      fail("input ", quote(info.name), " expects ", info, ", but was given no columns and is not a mask");
    }
    if (info.kind != ValueKind::tensor || info.type == ElementType::string) {
      fail("input ", quote(info.name), " expects ", info, ", and columns can fill only dense tensors of numbers");
    }
    specs.push_back(*place);
  }
  if (specs.empty()) fail("no columns were given");
  return specs;
}

class Planner {
 public:
  Planner(const detail::Frame& frame, const Model& model, const std::vector<InputSpec>& inputs)
      : frame_(frame), model_(model), specs_(in_order(model, inputs)) {}

  Feeds plan(Per per) {
    for (const InputSpec& spec : specs_) add_feed(spec);
    choose_sets(per);
    for (std::size_t i = 0; i < specs_.size(); ++i) limit_length(feeds_[i], specs_[i]);
    for (std::size_t i = 0; i < specs_.size(); ++i) {
      if (!specs_[i].mask_of.empty()) make_mask(feeds_[i], feed_of(specs_[i].mask_of), specs_[i].invert);
    }
    const bool per_object = std::ranges::any_of(feeds_, has_objects);
    if (per == Per::object && !per_object) fail("scoring each object needs one column per feature, with a collection");
    return {std::move(columns_), std::move(feeds_), per_object};
  }

 private:
  static bool has_objects(const Feed& feed) { return !feed.is_set && reads_collection(feed); }

  void add_feed(const InputSpec& spec) {
    Feed& feed = feeds_.emplace_back();
    feed.input = find_input(model_, spec.name);
    feed.info = &model_.inputs()[feed.input];
    feed.element_bytes = static_cast<std::int64_t>(element_size(feed.info->type));
    feed.repeat = row_copier(feed.info->type, feed.info->type);
    if (!spec.mask_of.empty()) return;
    for (const std::string& name : spec.columns) {
      const std::size_t position = read_column(name);
      const ColumnType& type = columns_[position].type;
      if (!convertible(type.element, feed.info->type)) {
        fail("input ", quote(spec.name), " expects ", *feed.info, ", but column ", quote(name), " is ", type.spelling);
      }
      const auto step = static_cast<std::int64_t>(type.is_collection ? element_size(type.element) : 0);
      feed.sources.push_back({position, columns_[position], row_copier(type.element, feed.info->type), step});
    }
    lay_out(feed, spec.features);
  }

  std::size_t read_column(const std::string& name) {
    const auto [place, added] = positions_.try_emplace(name, columns_.size());
    if (!added) return place->second;
    const std::string type_name = frame_.column_type(name);
    if (type_name.empty()) fail("the frame has no column ", quote(name));
    const std::optional<ColumnType> type = parse_column_type(type_name);
    if (!type) {
      fail("column ", quote(name), " is ", printable(type_name), ", and not a number or a collection of numbers");
    }
    columns_.push_back({name, *type});
    return place->second;
  }

  const Feed& feed_of(const std::string& name) const {
    const auto found = std::ranges::find(feeds_, find_input(model_, name), &Feed::input);
    if (found == feeds_.end()) fail("input ", quote(name), " has a mask but no columns");
    return *found;
  }

  /// Decides, of the inputs that have one column per feature, which are sets. The others are scored object by object.
  void choose_sets(Per per) {
    const bool has_batched_set = std::ranges::any_of(feeds_, [](const Feed& feed) {
      return feed.is_set && feed.has_batch_axis && first_axis_is_dynamic(*feed.info);
    });
    const bool has_set = std::ranges::any_of(feeds_, &Feed::is_set);
    for (std::size_t i = 0; i < feeds_.size(); ++i) {
      const bool is_masked = std::ranges::count(specs_, specs_[i].name, &InputSpec::mask_of) != 0;
      const bool asked = per == Per::event || is_masked || limits_length(specs_[i]);
      if (asked && has_objects(feeds_[i])) make_set(feeds_[i], !has_batched_set);
    }
    if (per != Per::automatic) return;
    // Beside whole rows, a lone collection for a lone value is a whole row too.
    const bool has_features =
        std::ranges::any_of(feeds_, [](const Feed& feed) { return has_objects(feed) && feed.sources.size() > 1; });
    for (Feed& feed : feeds_) {
      if (has_objects(feed) && ((has_set && !has_features) || first_axis_is_a_set(feed))) {
        make_set(feed, !has_batched_set);
      }
    }
  }

  /// Scoring the members of a set one by one would be silently wrong, so a model that leaves doubt is refused.
  bool first_axis_is_a_set(const Feed& feed) const {
    if (!feed.has_batch_axis || !first_axis_is_dynamic(*feed.info)) return false;
    const bool inputs_agree = std::ranges::all_of(
        feeds_, [](const Feed& other) { return !other.is_set || !other.ragged_axis || other.has_batch_axis; });
    if (inputs_agree && std::ranges::any_of(model_.outputs(), first_axis_is_dynamic)) return false;
    const auto has_no_batch_axis = [](const ValueInfo& info) {
      return !info.shape.empty() && info.shape[0].length > 1;
    };
    if (std::ranges::any_of(model_.outputs(), has_no_batch_axis)) return true;
    fail("input ", quote(feed.info->name), " expects ", *feed.info,
         ", whose first axis could be a batch or a set; say whether to score per object or per event");
  }

  const detail::Frame& frame_;
  const Model& model_;
  std::vector<InputSpec> specs_;
  std::vector<Feed> feeds_;  ///< One for each spec.
  std::vector<Column> columns_;
  std::unordered_map<std::string, std::size_t> positions_;
};

}  // namespace

Feeds plan_feeds(const detail::Frame& frame, const Model& model, const std::vector<InputSpec>& inputs, Per per) {
  return Planner(frame, model, inputs).plan(per);
}

}  // namespace inloop::rdf
