// What LightGBM's Booster.predict computes.
#include "formats/lightgbm.hpp"

#include <array>
#include <bit>
#include <ranges>

#include "formats/forest_writer.hpp"
#include "formats/limits.hpp"
#include "formats/readers.hpp"

namespace inloop::formats {
namespace {

using lightgbm::Section;
using lightgbm::Words;
using lightgbm::words_of;

/// LightGBM takes any value up to this size for zero.
constexpr double zero_size = 1e-35F;

/// The edge that a value lies below if LightGBM finds it to be at most `threshold`.
Edge edge_at(double threshold) {
  if (threshold >= -zero_size && threshold < 0) return {-zero_size};
  if (threshold >= 0 && threshold < zero_size) return {zero_size, true};
  return {threshold, true};
}

class Tree {
 public:
  Tree(const Section& lines, const std::vector<Categories>& categories)
      : categories_(categories),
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
    // Where NaN is not the missing value, it is taken for zero.
    const bool nan_is_left = missing == none ? zero_is_left : default_is_left;
    if (const Categories& categories = categories_of(node); categories.is_recoded()) {
      // An ordered category, whose codes are compared. A number that is no category counts as NaN.
      std::vector<std::size_t> others;
      for (std::size_t code = 0; code < categories.numbers().size(); ++code) {
        const bool is_left =
            code == 0 && missing == zero ? default_is_left : static_cast<double>(code) <= thresholds_[node];
        if (is_left != nan_is_left) others.push_back(code);
      }
      return forest.split(features_[node], category_edges(others, categories), nan_is_left ? left : right,
                          nan_is_left ? right : left, true);
    }
    if (missing != zero || default_is_left == zero_is_left) {
      return forest.split(features_[node], edge, left, right, nan_is_left);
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
    std::vector<std::size_t> codes;
    for (std::size_t word = set_starts_[set]; word < set_starts_[set + 1]; ++word) {
      for (std::uint32_t bits = set_bits_[word]; bits != 0; bits &= bits - 1) {
        codes.push_back((32 * (word - set_starts_[set])) + std::countr_zero(bits));
      }
      if (codes.size() > limits::nodes) fail("a split has more than the limit of ", limits::nodes, " categories");
    }
    std::vector<Edge> edges = category_edges(codes, categories_of(node));
    if (!categories_of(node).is_recoded()) truncate_towards_zero(edges);
    forest.split(features_[node], edges, number_of(right_[node]), number_of(left_[node]), true);
  }

  const Categories& categories_of(std::size_t node) const {
    const auto feature = static_cast<std::size_t>(features_[node]);
    if (feature >= categories_.size()) fail("a tree reads variable ", features_[node], " of ", categories_.size());
    return categories_[feature];
  }

  const std::vector<Categories>& categories_;
  std::vector<double> leaves_;
  std::size_t splits_;
  std::vector<std::int32_t> features_;
  std::vector<double> thresholds_;
  std::vector<std::uint8_t> decisions_;
  std::vector<std::int32_t> left_, right_;
  std::vector<std::uint32_t> set_starts_, set_bits_;
  std::vector<bool> is_set_used_;
};

/// The objective's name, and then its settings.
Words objective_of(const Section& header, std::string_view rest) {
  Words words = words_of(header.find("objective").value_or(""));
  if (!words.empty()) return words;
  if (rest.find("[objective: custom]") != std::string_view::npos) return {"custom"};
  fail("the LightGBM file names no objective, so the meaning of its score is unknown; write it with save_model");
}

Value transformed(Builder& graph, const Value& raw, const Words& objective) {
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

std::string read_lightgbm(std::string_view rest, Reading& reading) {
  const Section header(rest, "its header");
  if (header.find("num_leaves")) {
    fail("the file is corrupt: its header runs into a tree, whose line \"Tree=\" is damaged");
  }
  const std::string_view version = trimmed(header.find("version").value_or("v2"));
  if (version != "v2" && version != "v3" && version != "v4") {
    fail("version ", quote(version), " of LightGBM's format is not supported; upgrade inloop");
  }
  Description about{.format = "LightGBM", .features = header.count("max_feature_idx") + 1};
  about.scores = header.count(header.find("num_tree_per_iteration") ? "num_tree_per_iteration" : "num_class");
  // A name may hold any other white space.
  for (const auto name : std::views::split(header["feature_names"], ' ')) {
    if (!name.empty()) about.variables.emplace_back(name.begin(), name.end());
    check_variable_count(std::max<std::size_t>(about.variables.size(), 1));
  }
  if (about.variables.size() != about.features) {
    fail("the file is corrupt: its header names ", about.variables.size(), " of its ", about.features, " variables");
  }

  const Words objective = objective_of(header, rest);
  const lightgbm::PandasCategories categories(header, rest, about.variables, reading.options.categories);
  about.notes = {{categories_key, write_categories(categories.of_variables)},
                 {unplaced_key, categories.unplaced != 0 ? text(categories.unplaced) : ""},
                 {doubt_key, categories.doubt}};
  reading.needs_ranks = true;
  if (reading.ranks) reading.ranks->resize(about.features);
  ForestWriter forest(about.features, about.scores, reading.ranks);
  std::size_t trees = 0;
  for (bool ended = header.is_last(); !ended; ++trees) {
    const Section lines(rest, text("tree ", trees));
    Tree(lines, categories.of_variables).add_to(forest, trees % about.scores);
    ended = lines.is_last();
  }
  if (trees % about.scores != 0 || (header.find("tree_sizes") && words_of(header["tree_sizes"]).size() != trees)) {
    fail("the file is corrupt: its header does not fit its ", trees, " trees");
  }

  Builder graph;
  Value raw = forest.write(graph, features_input);
  about.margin = raw;
  about.margins = about.scores;
  const std::size_t rounds = trees / about.scores;
  if (header.find("average_output")) raw = graph.op("Div", {raw, graph.scalar(static_cast<float>(rounds))});
  const Value score = transformed(graph, raw, objective);
  about.summary = text(objective[0], ", ", trees, " trees");
  if (about.scores > 1) about.classes = numbered_classes(about.scores);
  return table_model(graph, score, about, reading.options);
}

}  // namespace inloop::formats
