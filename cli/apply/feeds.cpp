#include "apply/feeds.hpp"

#include <algorithm>

#include "apply/settings.hpp"
#include "text.hpp"

namespace inloop::cli {
namespace {

/// Gives each dynamic axis the length 1. One after the first is ragged.
void shape_row(Feed& feed) {
  if (feed.info->kind != ValueKind::tensor || feed.info->type == ElementType::string) {
    refuse(feed, "and columns can fill only dense tensors of numbers");
  }
  for (const Dimension& axis : feed.info->shape) {
    if (!axis.is_fixed() && !feed.row.empty()) {
      if (feed.ragged_axis) refuse(feed, "and columns can fill only one ragged axis");
      feed.ragged_axis = feed.row.size();
    }
    feed.row.push_back(axis.is_fixed() ? axis.length : 1);
  }
  if (!feed.info->has_shape) feed.row = {1, feed.columns.size()};
}

bool starts_dynamic(const ValueInfo& info) { return !info.shape.empty() && !info.shape[0].is_fixed(); }

/// Scoring the members of a set one by one would be silently wrong, so a model that leaves doubt is refused.
bool first_axis_is_a_set(const Model& model, const Feed& feed, const std::string& per) {
  if (!starts_dynamic(*feed.info)) return false;
  if (!per.empty()) return per == "event";
  if (feed.pad_to || feed.truncate_to) return true;
  if (std::ranges::any_of(model.outputs(), starts_dynamic)) return false;
  refuse(feed, "whose first axis could be a batch or a set; give --per object or --per event");
}

/// Makes a set of fixed length, if one end of the row has as many features as there are columns.
bool make_fixed_set(Feed& feed, const std::string& features) {
  std::vector<std::size_t> lengths;
  std::ranges::copy_if(feed.row, std::back_inserter(lengths), [](std::int64_t length) { return length != 1; });
  const std::size_t count = feed.columns.size();
  if (count != 1) {
    const bool first = lengths.size() > 1 && lengths.front() == count && features != "last";
    const bool last = lengths.size() > 1 && lengths.back() == count && features != "first";
    if (first && last) refuse(feed, text("so say with --features whether its ", count, " features are first or last"));
    if (!first && !last) return false;
    feed.inner = last ? count : 1;
  }
  feed.kind = Feed::Kind::set;
  return true;
}

void check_lengths(const Feed& feed) {
  for (const std::optional<std::size_t> length : {feed.pad_to, feed.truncate_to}) {
    if (!length) continue;
    if (feed.kind != Feed::Kind::set) refuse(feed, "and has no set to pad or truncate");
    const std::size_t fixed = feed.fixed_length();
    if (!feed.ragged_axis && length != fixed) refuse(feed, text("so it can be padded or truncated only to ", fixed));
  }
}

/// Returns whether the feed has a row for each object.
bool lay_out(const Model& model, CellSource& dataset, const Arguments& arguments, Feed& feed) {
  shape_row(feed);
  bool has_collection = false;
  for (const std::string& name : feed.columns) has_collection |= open_column(dataset, feed, name).is_collection;
  const std::size_t count = feed.columns.size();
  if (!has_collection && feed.ragged_axis) {
    if (feed.row.count() == 1) feed.row[*feed.ragged_axis] = static_cast<std::int64_t>(count);
    feed.ragged_axis.reset();
  }
  if (feed.row.count() != count) {
    if (has_collection && !feed.ragged_axis && make_fixed_set(feed, arguments.features)) return false;
    refuse(feed, text("which needs ", feed.row.count(), " columns; got ", count, ": ", listed(feed.columns)));
  }
  if (has_collection && !feed.ragged_axis && first_axis_is_a_set(model, feed, arguments.per)) feed.ragged_axis = 0;
  if (!feed.ragged_axis) return has_collection;
  feed.kind = Feed::Kind::set;
  feed.inner = Shape(feed.row.begin() + *feed.ragged_axis, feed.row.end()).count();
  return false;
}

void lay_out_mask(Feed& mask, const Feed& set) {
  shape_row(mask);
  if (set.kind != Feed::Kind::set) {
    refuse(mask, text("but cannot mask ", in_quotes(set.info->name), ", which is not a set"));
  }
  if (!mask.ragged_axis && mask.row.count() == 1 && starts_dynamic(*mask.info)) mask.ragged_axis = 0;
  if (mask.ragged_axis && mask.row.count() != 1) refuse(mask, "so it is not a mask");
}

}  // namespace

void refuse(const Feed& feed, const std::string& why) {
  fail("input ", in_quotes(feed.info->name), " expects ", to_string(*feed.info), ", ", why);
}

bool is_floating(ElementType type) {
  using enum ElementType;
  return type == float32 || type == float64 || type == float16 || type == bfloat16;
}

const CellColumn& open_column(CellSource& dataset, const Feed& feed, const std::string& name) {
  CellColumn* column = dataset.column(name);
  if (column == nullptr) {
    // A file can have a thousand columns, so those that start as this one does come first.
    std::vector<std::string> names = dataset.column_names();
    std::ranges::stable_sort(names, std::greater(), [&](const std::string& other) {
      return std::ranges::mismatch(name, other).in1 - name.begin();
    });
    fail("there is no column ", in_quotes(name), " in ", in_quotes(dataset.name()), "; there are ", listed(names));
  }
  if (column->is_floating && feed.as_integers) refuse(feed, text("but column ", in_quotes(name), " is floating"));
  column->as_integers = feed.as_integers;
  return *column;
}

Feeds plan_feeds(const Model& model, CellSource& dataset, const Arguments& arguments) {
  Feeds feeds{read_feeds(model, dataset, arguments)};
  for (Feed& feed : feeds.inputs) {
    if (feed.kind == Feed::Kind::mask) continue;
    feeds.per_object |= lay_out(model, dataset, arguments, feed);
    check_lengths(feed);
  }
  for (Feed& feed : feeds.inputs) {
    if (feed.kind == Feed::Kind::mask) lay_out_mask(feed, feeds.inputs[feed.mask_of]);
  }
  const bool is_ragged =
      std::ranges::any_of(feeds.inputs, [](const Feed& feed) { return feed.ragged_axis.has_value(); });
  if (feeds.per_object && (is_ragged || arguments.per == "event")) {
    fail("some columns are collections for an input of fixed length, so the event cannot be scored as a whole");
  }
  if (!feeds.per_object && arguments.per == "object") {
    fail("scoring each object needs one column per feature, with a collection among them");
  }
  return feeds;
}

}  // namespace inloop::cli
