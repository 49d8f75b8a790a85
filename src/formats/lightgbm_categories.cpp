// Finding which of a LightGBM model's variables its lists of pandas categories belong to. They are in the variables'
// order, and each variable held its list's codes in training.
#include <cmath>
#include <limits>

#include "formats/json.hpp"
#include "formats/lightgbm.hpp"

namespace inloop::formats::lightgbm {
namespace {

constexpr double no_codes = std::numeric_limits<double>::infinity();
/// Of a variable that has one value or none, and so no split. It could have had any categories.
constexpr double unused = -1;

/// From an entry of feature_infos, which is "none", "[least:greatest]", or the codes with colons between.
double greatest_code(std::string_view info) {
  if (info == "none") return unused;
  const bool is_range = info.starts_with('[');
  if (is_range) info = info.substr(1, info.size() - 2);
  double greatest = 0;
  while (!info.empty()) {
    const std::size_t colon = std::min(info.find(':'), info.size());
    const auto value = parse_number<double>(info.substr(0, colon), "an entry of feature_infos");
    if (is_range && (value < 0 || value != std::trunc(value))) return no_codes;
    greatest = std::max(greatest, value);
    info.remove_prefix(std::min(colon + 1, info.size()));
  }
  return greatest;
}

/// For each variable, the greatest value that it had, if all its values can have been codes.
std::vector<double> greatest_codes(const Section& header, std::string_view rest, std::size_t variables) {
  std::vector<double> greatest;
  for (const std::string_view info : words_of(header["feature_infos"])) greatest.push_back(greatest_code(info));
  if (greatest.size() != variables) fail("the file is corrupt: its header's feature_infos does not fit its variables");
  for (bool ended = header.is_last(); !ended;) {
    const Section tree(rest, "a tree");
    const std::size_t splits = std::max<std::size_t>(tree.count("num_leaves"), 1) - 1;
    const std::vector<std::uint32_t> features = tree.numbers<std::uint32_t>("split_feature", splits);
    const std::vector<double> thresholds = tree.numbers<double>("threshold", splits);
    for (std::size_t i = 0; i < splits; ++i) {
      // A threshold lies midway between two values, or just above that.
      const double twice = 2 * thresholds[i];
      if (features[i] < variables && std::abs(twice - std::round(twice)) > 1e-6) greatest[features[i]] = no_codes;
    }
    ended = tree.is_last();
  }
  return greatest;
}

std::vector<std::size_t> positions_of(const std::vector<std::string>& named,
                                      const std::vector<std::string>& variables) {
  std::vector<std::size_t> positions;
  for (std::string name : named) {
    std::ranges::replace(name, ' ', '_');
    positions.push_back(std::ranges::find(variables, name) - variables.begin());
    if (positions.back() == variables.size()) {
      fail("categories names ", quote(name), ", which is no variable; the variables are ", join(variables, quote));
    }
  }
  std::ranges::sort(positions);
  positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
  return positions;
}

class Placing {
 public:
  Placing(std::vector<double> greatest, const Json& lists) : greatest_(std::move(greatest)), lists_(lists.items) {}

  bool fits(std::size_t list, std::size_t variable) const {
    return greatest_[variable] < static_cast<double>(lists_[list].items.size() + lists_[list].exact.size());
  }
  bool is_used(std::size_t variable) const { return greatest_[variable] != unused; }

  /// For each list, the variables that it has in some placing of all. They are empty if there is no such placing.
  std::vector<std::vector<std::size_t>> candidates() const {
    const std::size_t count = lists_.size();
    std::vector<std::vector<std::size_t>> found(count);
    std::vector<std::size_t> earliest;
    for (std::size_t variable = 0; variable < greatest_.size() && earliest.size() < count; ++variable) {
      if (fits(earliest.size(), variable)) earliest.push_back(variable);
    }
    if (earliest.size() < count) return found;
    // Each list may lie anywhere from its earliest place up to the latest of the next.
    for (std::size_t list = count, end = greatest_.size(); list-- > 0; end = found[list].front()) {
      for (std::size_t variable = end; variable-- > earliest[list] && found[list].size() < most_candidates;) {
        if (fits(list, variable)) found[list].push_back(variable);
      }
    }
    return found;
  }

  static constexpr std::size_t most_candidates = 32;

 private:
  std::vector<double> greatest_;
  const std::vector<Json>& lists_;
};

}  // namespace

PandasCategories::PandasCategories(const Section& header, std::string_view rest,
                                   const std::vector<std::string>& variables, const std::vector<std::string>& named)
    : of_variables(variables.size()) {
  constexpr std::string_view key = "pandas_categorical:";
  const std::size_t at = rest.rfind(key);
  std::string_view last = at == std::string_view::npos ? "null" : rest.substr(at + key.size());
  const std::string line(take_line(last));
  const std::vector<Categories> lists = read_categories(line);
  const std::vector<std::size_t> given = positions_of(named, variables);
  if (!named.empty() && given.size() != lists.size()) {
    fail("categories names ", given.size(), " variables, but the file has the pandas categories of ", lists.size());
  }
  if (lists.empty()) return;

  const Json parsed = parse_json(line, Json::Lists::exact);
  const Placing placing(greatest_codes(header, rest, variables.size()), parsed);
  for (std::size_t list = 0; list < given.size(); ++list) {
    if (!placing.fits(list, given[list])) {
      fail("variable ", quote(variables[given[list]]), " was no pandas category in training: its values do not fit");
    }
    of_variables[given[list]] = lists[list];
  }
  if (!given.empty()) return;

  const std::vector<std::vector<std::size_t>> candidates = placing.candidates();
  for (std::size_t list = 0; list < lists.size(); ++list) {
    const std::vector<std::size_t>& own = candidates[list];
    if (own.size() == 1) {
      of_variables[own[0]] = lists[list];
      continue;
    }
    unplaced = lists.size();
    const bool cannot_matter = !own.empty() && own.size() < Placing::most_candidates &&
                               std::ranges::none_of(own, [&](std::size_t i) { return placing.is_used(i); });
    if (!lists[list].is_recoded() || cannot_matter || !doubt.empty()) continue;
    const auto name = [&](std::size_t i) { return quote(variables[i]); };
    doubt =
        text("the file does not say which variables its pandas categories belong to",
             own.empty() ? "" : text(" (one list fits ", join(std::vector(own.rbegin(), own.rend()), name), ")"),
             "; name those that had that type in training, as categories=[...] (--categories; Options::categories)");
  }
}

}  // namespace inloop::formats::lightgbm
