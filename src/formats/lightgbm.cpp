// LightGBM's text format: a header and then each tree, as lines of key=value.
#include <array>
#include <optional>

#include "formats/forest_writer.hpp"
#include "formats/json.hpp"
#include "formats/limits.hpp"
#include "formats/numbers.hpp"
#include "formats/readers.hpp"

namespace inloop::formats {
namespace {

using Words = std::vector<std::string_view>;

/// LightGBM takes any value up to this size for zero.
constexpr float zero_size = 1e-35F;

Words words_of(std::string_view line) {
  Words words;
  for_each_word(line, [&](std::string_view word) {
    if (words.size() == limits::columns) fail("a line has more than the limit of ", limits::columns, " names");
    words.push_back(word);
  });
  return words;
}

/// Removes a line from the front of `rest`.
std::string_view take_line(std::string_view& rest) {
  const std::string_view line(rest.begin(), std::ranges::find_if(rest, [](char c) { return c == '\n' || c == '\r'; }));
  rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  return trimmed(line);
}

/// The header, or one tree.
class Section {
 public:
  /// Takes the lines up to the next tree or the end of the trees.
  explicit Section(std::string_view& rest) {
    constexpr std::size_t most_lines = 100;
    while (!rest.empty()) {
      const std::string_view line = take_line(rest);
      if (line.starts_with("Tree=")) return;
      is_last_ = line == "end of trees" || line == "feature importances:";
      if (is_last_) return;
      if (line.empty()) continue;
      if (lines_.size() == most_lines) fail("the file is corrupt: it has ", most_lines, " lines without a new tree");
      const std::size_t equals = std::min(line.find('='), line.size());
      lines_.emplace_back(trimmed(line.substr(0, equals)), line.substr(std::min(equals + 1, line.size())));
    }
    fail("the file is cut short: it has no line \"end of trees\"");
  }

  bool is_last() const { return is_last_; }

  std::optional<std::string_view> find(std::string_view key) const {
    const auto found = std::ranges::find(lines_, key, &Line::first);
    return found == lines_.end() ? std::nullopt : std::optional(found->second);
  }
  std::string_view operator[](std::string_view key) const {
    if (!find(key)) fail("the file is corrupt: a line ", quote(text(key, "=")), " is missing");
    return *find(key);
  }
  std::size_t count(std::string_view key) const { return parse_number<std::uint32_t>((*this)[key], key); }
  template <class T>
  std::vector<T> numbers(std::string_view key, std::size_t length) const {
    return length == 0 ? std::vector<T>() : parse_numbers<T>((*this)[key], length, key);
  }

 private:
  using Line = std::pair<std::string_view, std::string_view>;

  std::vector<Line> lines_;
  bool is_last_ = false;
};

/// The edge that a float32 lies below if LightGBM finds it to be at most `threshold`.
Edge edge_at(double threshold) {
  if (threshold >= -zero_size && threshold < 0) return {-zero_size};
  if (threshold >= 0 && threshold < zero_size) return {zero_size, true};
  const auto nearest = static_cast<float>(threshold);
  return {nearest, nearest <= threshold};
}

/// For each feature, the values of its categories, if it came from pandas with numbers that are not their own codes.
using CategoryValues = std::vector<std::vector<float>>;

class Tree {
 public:
  Tree(const Section& lines, const CategoryValues& values)
      : values_(values),
        leaves_(lines.numbers<double>("leaf_value", lines.count("num_leaves"))),
        splits_(std::max<std::size_t>(leaves_.size(), 1) - 1),
        features_(lines.numbers<std::int32_t>("split_feature", splits_)),
        thresholds_(lines.numbers<double>("threshold", splits_)),
        decisions_(lines.numbers<std::uint8_t>("decision_type", splits_)),
        left_(lines.numbers<std::int32_t>("left_child", splits_)),
        right_(lines.numbers<std::int32_t>("right_child", splits_)) {
    if (lines.find("is_linear") && lines.count("is_linear") != 0) {
      fail("LightGBM's linear trees are not supported; train with linear_tree=False");
    }
    if (lines.find("default_value")) fail("this file is from LightGBM 2.0.4 or earlier; train with a later version");
    if (const std::size_t sets = lines.count("num_cat"); sets > 0) {
      set_starts_ = lines.numbers<std::uint32_t>("cat_boundaries", sets + 1);
      set_bits_ = lines.numbers<std::uint32_t>("cat_threshold", set_starts_.back());
      if (!std::ranges::is_sorted(set_starts_)) fail("the file is corrupt: cat_boundaries is not in order");
      is_set_used_.resize(sets);
    }
  }

  /// Splits are numbered first, and then leaves.
  void add_to(ForestWriter& forest, std::size_t target) {
    forest.add_tree(splits_ + leaves_.size(), [&](std::size_t node) {
      if (node >= splits_) return forest.leaf(target, static_cast<float>(leaves_[node - splits_]));
      const bool is_categorical = (decisions_[node] & 1) != 0;
      is_categorical ? add_categorical(forest, node) : add_numerical(forest, node);
    });
  }

 private:
  std::int64_t number_of(std::int32_t child) const {
    const auto splits = static_cast<std::int64_t>(splits_);
    if (child >= splits) fail("the file is corrupt: a tree has no split ", child);
    return child >= 0 ? child : splits + ~child;
  }

  void add_numerical(ForestWriter& forest, std::size_t node) const {
    enum Missing : std::uint8_t { none, zero, nan };
    const int missing = decisions_[node] >> 2 & 3;
    const bool default_is_left = (decisions_[node] & 2) != 0;
    const bool zero_is_left = 0 <= thresholds_[node];
    const Edge edge = edge_at(thresholds_[node]);
    const std::int64_t left = number_of(left_[node]);
    const std::int64_t right = number_of(right_[node]);
    if (missing != zero || default_is_left == zero_is_left) {
      // Where NaN is not the missing value, it is taken for zero.
      return forest.split(features_[node], edge, left, right, missing == nan ? default_is_left : zero_is_left);
    }
    const Edge below_zero{-zero_size};
    const Edge above_zero{zero_size, true};
    const auto edges =
        zero_is_left ? std::array{below_zero, above_zero, edge} : std::array{edge, below_zero, above_zero};
    forest.split(features_[node], edges, left, right, default_is_left);
  }

  /// The members of the set go left, and all else right.
  void add_categorical(ForestWriter& forest, std::size_t node) {
    const std::size_t set = whole_number(thresholds_[node], "the set of a split");
    if (set >= is_set_used_.size() || is_set_used_[set]) fail("the file is corrupt: a split has no set of its own");
    is_set_used_[set] = true;
    const std::size_t bits = 32 * std::size_t{set_starts_[set + 1] - set_starts_[set]};
    if (bits > limits::nodes) fail("a category is larger than the limit of ", limits::nodes);
    std::vector<std::size_t> codes;
    for (std::size_t code = 0; code < bits; ++code) {
      if ((set_bits_[set_starts_[set] + code / 32] >> code % 32 & 1) != 0) codes.push_back(code);
    }
    const auto feature = static_cast<std::size_t>(features_[node]);
    const auto values = feature < values_.size() ? std::span(values_[feature]) : std::span<const float>();
    std::vector<Edge> edges = category_edges(codes, values);
    // A fraction is dropped, also from a negative number.
    if (values.empty() && edges[0].threshold == 0) edges[0] = {-1, true};
    forest.split(features_[node], edges, number_of(right_[node]), number_of(left_[node]), true);
  }

  const CategoryValues& values_;
  std::vector<double> leaves_;
  std::size_t splits_;
  std::vector<std::int32_t> features_;
  std::vector<double> thresholds_;
  std::vector<std::uint8_t> decisions_;
  std::vector<std::int32_t> left_, right_;
  std::vector<std::uint32_t> set_starts_, set_bits_;
  std::vector<bool> is_set_used_;
};

/// The Python package ends the file with the categories of each pandas column that had them, but not with its name.
CategoryValues category_values(const Section& header, std::string_view rest) {
  constexpr std::string_view key = "pandas_categorical:";
  const std::size_t at = rest.rfind(key);
  if (at == std::string_view::npos) return {};
  rest.remove_prefix(at + key.size());
  const std::vector<Json> columns = parse_json(take_line(rest)).items;
  const auto is_recoded = [](const Json& column) { return column.items.empty() && differ_from_codes(column.numbers); };
  if (std::ranges::none_of(columns, is_recoded)) return {};

  CategoryValues values;
  std::size_t found = 0;
  for (const std::string_view range : words_of(header["feature_infos"])) {
    values.emplace_back();
    if (range.starts_with('[') || range == "none") continue;
    if (found < columns.size() && is_recoded(columns[found])) values.back() = columns[found].numbers;
    ++found;
  }
  if (found != columns.size()) {
    fail(
        "the file does not say which variables its pandas categories belong to; train on plain integer columns, "
        "named in categorical_feature");
  }
  return values;
}

/// The objective's name, and then its settings.
Words objective_of(const Section& header, std::string_view rest) {
  Words words = words_of(header.find("objective").value_or(""));
  if (!words.empty()) return words;
  if (rest.find("[objective: custom]") != std::string_view::npos) return {"custom"};
  fail("the LightGBM file names no objective, so the meaning of its score is unknown; write it with save_model");
}

Value transformed(GraphWriter& graph, const Value& raw, const Words& objective) {
  const auto is = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::find(names, objective[0]) != names.end();
  };
  if (is({"binary", "multiclassova"})) {
    constexpr std::string_view key = "sigmoid:";
    const auto setting = std::ranges::find_if(objective, [&](std::string_view word) { return word.starts_with(key); });
    if (setting == objective.end()) fail("the file is corrupt: its objective has no sigmoid");
    const auto slope = parse_number<float>(setting->substr(key.size()), "sigmoid");
    return graph.op("Sigmoid", {slope == 1 ? raw : graph.op("Mul", {raw, graph.scalar(slope)})});
  }
  if (is({"multiclass"})) return graph.op("Softmax", {raw});
  if (is({"cross_entropy", "xentropy"})) return graph.op("Sigmoid", {raw});
  if (is({"cross_entropy_lambda", "xentlambda"})) return graph.op("Softplus", {raw});
  if (is({"poisson", "gamma", "tweedie"})) return graph.op("Exp", {raw});
  if (is({"huber", "lambdarank", "rank_xendcg", "custom"})) return raw;
  if (is({"regression", "regression_l1", "fair", "quantile", "mape"})) {
    const bool of_root = std::ranges::find(objective, "sqrt") != objective.end();
    return of_root ? graph.op("Mul", {raw, graph.op("Abs", {raw})}) : raw;
  }
  fail("the LightGBM objective ", quote(objective[0]), " is not supported");
}

}  // namespace

std::string read_lightgbm(std::string_view rest) {
  const Section header(rest);
  const std::string_view version = trimmed(header.find("version").value_or("v2"));
  if (version != "v2" && version != "v3" && version != "v4") {
    fail("version ", quote(version), " of LightGBM's format is not supported; upgrade inloop");
  }
  Description about{.format = "LightGBM", .features = header.count("max_feature_idx") + 1};
  about.scores = header.count(header.find("num_tree_per_iteration") ? "num_tree_per_iteration" : "num_class");
  for (const std::string_view name : words_of(header["feature_names"])) about.variables.emplace_back(name);
  if (about.variables.size() != about.features) {
    fail("the file is corrupt: it names ", about.variables.size(), " of its ", about.features, " variables");
  }

  const Words objective = objective_of(header, rest);
  const CategoryValues values = category_values(header, rest);
  ForestWriter forest(about.features, about.scores);
  std::size_t trees = 0;
  for (bool ended = header.is_last(); !ended; ++trees) {
    const Section lines(rest);
    Tree(lines, values).add_to(forest, trees % about.scores);
    ended = lines.is_last();
  }
  if (trees % about.scores != 0 || (header.find("tree_sizes") && words_of(header["tree_sizes"]).size() != trees)) {
    fail("the file is corrupt: its header does not fit its ", trees, " trees");
  }

  GraphWriter graph;
  Value raw = forest.write(graph, GraphWriter::features());
  const std::size_t rounds = trees / about.scores;
  if (header.find("average_output")) raw = graph.op("Div", {raw, graph.scalar(static_cast<float>(rounds))});
  const Value score = transformed(graph, raw, objective);
  about.summary = text(objective[0], ", ", trees, " trees");
  if (about.scores > 1) about.classes = numbered_classes(about.scores);
  return graph.finish(score, about);
}

}  // namespace inloop::formats
