#include "apply/feeds.hpp"

#include <algorithm>

#include "inputs.hpp"
#include "text.hpp"

namespace inloop::cli {
namespace {

/// Of "INPUT=REST", where the input's own name may hold "=".
std::optional<std::size_t> named_input(const Model& model, const std::string& setting) {
  const std::size_t equals = setting.rfind('=');
  if (equals == std::string::npos) return std::nullopt;
  return model.input_index(setting.substr(0, equals));
}

std::string after_name(const std::string& setting) { return setting.substr(setting.rfind('=') + 1); }

void assign_columns(const Model& model, Dataset& dataset, const Arguments& arguments, std::vector<Feed>& feeds) {
  std::vector<std::string> plain;
  for (const std::string& setting : arguments.columns) {
    const std::optional<std::size_t> input = named_input(model, setting);
    std::vector<std::string>& columns = input ? feeds[*input].columns : plain;
    std::ranges::move(split(after_name(setting), ','), std::back_inserter(columns));
  }
  for (const std::string& setting : arguments.masks) {
    const std::optional<std::size_t> input = named_input(model, setting);
    if (!input || !feeds[*input].columns.empty()) fail("--mask takes INPUT=SET, for an input that has no columns");
    feeds[*input].kind = Feed::Kind::mask;
    feeds[*input].mask_of = model.input_index(after_name(setting));
  }

  std::vector<Feed*> open;
  for (Feed& feed : feeds) {
    if (feed.columns.empty() && feed.kind != Feed::Kind::mask) open.push_back(&feed);
  }
  if (open.size() == 1 && !plain.empty()) {
    open[0]->columns = plain;
    return;
  }
  if (!plain.empty() && plain.size() != open.size()) {
    fail("got ", plain.size(), " columns for the inputs ", listed(names_of(model.inputs())),
         "; give those of each as --columns INPUT=A,B,...");
  }
  for (std::size_t i = 0; i < open.size(); ++i) {
    const ValueInfo& info = *open[i]->info;
    if (plain.empty() && !dataset.column(info.name)) {
      fail("say with --columns which columns fill input ", in_quotes(info.name), " ", to_string(info), "; there are ",
           listed(dataset.column_names()));
    }
    open[i]->columns = {plain.empty() ? info.name : plain[i]};
  }
}

[[noreturn]] void refuse(const Feed& feed, const std::string& why) {
  fail("input ", in_quotes(feed.info->name), " expects ", to_string(*feed.info), ", ", why);
}

/// Gives each dynamic axis the length 1, and returns those after the first.
std::vector<std::size_t> shape_row(Feed& feed) {
  if (feed.info->kind != ValueKind::tensor || feed.info->type == ElementType::string) {
    refuse(feed, "and columns can fill only dense tensors of numbers");
  }
  std::vector<std::size_t> ragged;
  for (const Dimension& axis : feed.info->shape) {
    if (!axis.is_fixed() && !feed.row.empty()) ragged.push_back(feed.row.size());
    feed.row.push_back(axis.is_fixed() ? axis.length : 1);
  }
  if (!feed.info->has_shape) feed.row = {1, feed.columns.size()};
  if (ragged.size() > 1) refuse(feed, "and columns can fill only one ragged axis");
  return ragged;
}

bool starts_dynamic(const ValueInfo& info) { return !info.shape.empty() && !info.shape[0].is_fixed(); }

/// Scoring the members of a set one by one would be silently wrong, so a model that leaves doubt is refused.
bool first_axis_is_a_set(const Model& model, const Feed& feed, const std::string& per) {
  if (!starts_dynamic(*feed.info)) return false;
  if (!per.empty()) return per == "event";
  if (std::ranges::any_of(model.outputs(), starts_dynamic)) return false;
  refuse(feed, "whose first axis could be a batch or a set; give --per object or --per event");
}

/// Returns whether the feed has a row for each object.
bool lay_out(const Model& model, Dataset& dataset, const std::string& per, Feed& feed) {
  const std::vector<std::size_t> ragged = shape_row(feed);
  bool has_collection = feed.kind == Feed::Kind::mask;
  for (const std::string& name : feed.columns) has_collection |= open_column(dataset, feed, name)->is_collection;
  if (!ragged.empty()) feed.ragged_axis = ragged[0];
  if (feed.kind == Feed::Kind::mask) {
    if (feed.row.count() != 1 || (ragged.empty() && !starts_dynamic(*feed.info))) refuse(feed, "so it is not a mask");
    return false;
  }
  if (!has_collection && !ragged.empty() && feed.row.count() == 1) {
    feed.row[feed.ragged_axis] = std::ssize(feed.columns);
  }
  if (has_collection && ragged.empty() && feed.columns.size() == 1 && feed.row.count() != 1) {
    feed.kind = Feed::Kind::whole;
    return false;
  }
  if (feed.row.count() != feed.columns.size()) {
    refuse(feed,
           text("which needs ", feed.row.count(), " columns; got ", feed.columns.size(), ": ", listed(feed.columns)));
  }
  if (has_collection && (!ragged.empty() || first_axis_is_a_set(model, feed, per))) feed.kind = Feed::Kind::set;
  return has_collection && feed.kind == Feed::Kind::features;
}

}  // namespace

bool is_floating(ElementType type) {
  using enum ElementType;
  return type == float32 || type == float64 || type == float16 || type == bfloat16;
}

std::unique_ptr<Column> open_column(Dataset& dataset, const Feed& feed, const std::string& name) {
  std::unique_ptr<Column> column = dataset.column(name);
  if (!column) {
    // A file can have a thousand columns, so those that start as this one does come first.
    std::vector<std::string> names = dataset.column_names();
    std::ranges::stable_sort(names, std::greater(), [&](const std::string& other) {
      return std::ranges::mismatch(name, other).in1 - name.begin();
    });
    fail("there is no column ", in_quotes(name), " in ", in_quotes(dataset.name()), "; there are ", listed(names));
  }
  if (column->is_floating && feed.as_integers) refuse(feed, text("but column ", in_quotes(name), " is floating"));
  return column;
}

Feeds plan_feeds(const Model& model, Dataset& dataset, const Arguments& arguments) {
  Feeds feeds;
  for (const ValueInfo& info : model.inputs()) {
    feeds.inputs.push_back({.info = &info, .as_integers = !is_floating(info.type)});
  }
  if (feeds.inputs.empty()) fail("the model has no input");
  assign_columns(model, dataset, arguments, feeds.inputs);
  for (Feed& feed : feeds.inputs) {
    feeds.per_object |= lay_out(model, dataset, arguments.per, feed);
    feeds.has_set |= feed.is_ragged();
  }
  for (const Feed& feed : feeds.inputs) {
    if (feed.kind == Feed::Kind::mask && feeds.inputs[feed.mask_of].kind != Feed::Kind::set) {
      refuse(feed, text("but cannot mask ", in_quotes(feeds.inputs[feed.mask_of].info->name), ", which is not a set"));
    }
  }
  if (feeds.per_object && (feeds.has_set || arguments.per == "event")) {
    fail("some columns are collections for an input of fixed length, so the event cannot be scored as a whole");
  }
  if (!feeds.per_object && arguments.per == "object") {
    fail("scoring each object needs one column per feature, with a collection among them");
  }
  return feeds;
}

}  // namespace inloop::cli
