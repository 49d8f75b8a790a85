#include "apply/settings.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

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

void assign_columns(const Model& model, CellSource& dataset, const Arguments& arguments, std::vector<Feed>& feeds) {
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

/// Calls `use(feed, number)` for each "INPUT=NUMBER". Without the name, the model must have one input with columns.
template <class Number, class Use>
void for_each_number(const Model& model, const char* option, const std::vector<std::string>& settings,
                     std::vector<Feed>& feeds, const Use& use) {
  const auto has_columns = [](const Feed& feed) { return !feed.columns.empty(); };
  for (const std::string& setting : settings) {
    const std::optional<std::size_t> input = named_input(model, setting);
    if (input ? !has_columns(feeds[*input]) : std::ranges::count_if(feeds, has_columns) != 1) {
      fail(option, " must name an input that has columns, as in INPUT=", shown(after_name(setting)));
    }
    const std::string digits = after_name(setting);
    Number number = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
    if (error != std::errc() || end != digits.data() + digits.size()) fail(option, " cannot be ", in_quotes(digits));
    use(input ? feeds[*input] : *std::ranges::find_if(feeds, has_columns), number);
  }
}

void assign_lengths(const Model& model, const Arguments& arguments, std::vector<Feed>& feeds) {
  for_each_number<std::uint32_t>(model, "--pad-to", arguments.pad_to, feeds, [&](Feed& feed, std::size_t length) {
    // The padding could otherwise take all memory before the model refuses it.
    if (length * feed.features() * element_size(feed.info->type) > arguments.options.max_workspace_bytes) {
      refuse(feed, "and its --pad-to is past the limit of --max-workspace");
    }
    feed.pad_to = length;
  });
  for_each_number<std::uint32_t>(model, "--truncate-to", arguments.truncate_to, feeds,
                                 [](Feed& feed, std::size_t length) {
                                   if (feed.pad_to > length) {
                                     refuse(feed, "and its --pad-to is more than its --truncate-to");
                                   }
                                   feed.truncate_to = length;
                                 });
  for_each_number<double>(model, "--pad-value", arguments.pad_values, feeds, [](Feed& feed, double value) {
    if (!feed.pad_to) refuse(feed, "and has a --pad-value but no --pad-to");
    const bool is_integer = value == std::trunc(value) && std::abs(value) <= 0x1p53;
    if (feed.as_integers && !is_integer) refuse(feed, text("which cannot be padded with ", value));
    feed.padding = feed.as_integers ? Cell{.integer = static_cast<std::int64_t>(value)} : Cell{.real = value};
  });
}

}  // namespace

std::vector<Feed> read_feeds(const Model& model, CellSource& dataset, const Arguments& arguments) {
  std::vector<Feed> feeds;
  for (const ValueInfo& info : model.inputs()) feeds.push_back({.info = &info, .as_integers = !is_floating(info.type)});
  if (feeds.empty()) fail("the model has no input");
  assign_columns(model, dataset, arguments, feeds);
  assign_lengths(model, arguments, feeds);
  return feeds;
}

}  // namespace inloop::cli
