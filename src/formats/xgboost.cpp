// What XGBoost's Booster.predict computes.
#include "formats/xgboost.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <optional>

#include "formats/forest_writer.hpp"
#include "formats/json.hpp"
#include "formats/numbers.hpp"

namespace inloop::formats::xgboost {
namespace {

/// From the sum of the leaves to the score.
enum class Link : std::uint8_t { identity, logistic, exponential, softmax, best_class, sign, sorted };

struct Objective {
  std::string_view name;
  Link link;
};

constexpr auto objectives = std::to_array<Objective>({
    {"binary:hinge", Link::sign},
    {"binary:logistic", Link::logistic},
    {"binary:logitraw", Link::identity},
    {"count:poisson", Link::exponential},
    {"multi:softmax", Link::best_class},
    {"multi:softprob", Link::softmax},
    {"rank:map", Link::identity},
    {"rank:ndcg", Link::identity},
    {"rank:pairwise", Link::identity},
    {"reg:absoluteerror", Link::identity},
    {"reg:gamma", Link::exponential},
    {"reg:linear", Link::identity},
    {"reg:logistic", Link::logistic},
    {"reg:pseudohubererror", Link::identity},
    {"reg:quantileerror", Link::sorted},
    {"reg:squarederror", Link::identity},
    {"reg:squaredlogerror", Link::identity},
    {"reg:tweedie", Link::exponential},
    {"survival:aft", Link::exponential},
    {"survival:cox", Link::exponential},
});

Link link_of(std::string_view name) {
  // Versions 0.7 to 0.82 had these for GPUs.
  if (name.starts_with("gpu:")) name.remove_prefix(4);
  const auto* const found = std::ranges::find(objectives, name, &Objective::name);
  if (found == objectives.end()) {
    fail("the XGBoost objective ", quote(name),
         " is not supported; these are: ", join(objectives, [](const Objective& known) { return known.name; }));
  }
  return found->link;
}

// The releases at which a file's meaning changed.
/// Before it, base_score is stored after the link function.
constexpr Version first_with_plain_base = {1, 0, 0};
/// Before it, the base_score of binary:logitraw is a probability.
constexpr Version first_with_raw_logitraw = {1, 3, 1};
/// Before the first, a category's fraction is dropped. From it up to the second, a negative category, and one past the
/// 32-bit words of a split's set, go the way of a missing value.
constexpr Version first_with_invalid_categories = {1, 6, 0};
constexpr Version first_with_invalid_categories_left = {1, 7, 3};
constexpr Version first_with_clamped_base = {3, 2, 0};
constexpr Version first_with_sorted_quantiles = {3, 4, 0};

/// From a sum of leaves to what base_score is.
Link link_of_base(const Booster& booster, Link link) {
  if (booster.version < first_with_plain_base) return Link::identity;
  if (booster.objective != "binary:logitraw" || booster.version >= first_with_raw_logitraw) return link;
  if (!booster.knows_patch && booster.version == Version{1, 3, 0}) {
    fail("XGBoost 1.3.0 took the base_score of binary:logitraw for a probability and 1.3.1 for a margin, and this ",
         "binary file does not say which wrote it; save it as JSON with the version that trained it");
  }
  return Link::logistic;
}

/// What each target's sum starts from.
std::vector<float> base_margins(const Booster& booster, Link link) {
  std::vector<float> margins = booster.base_score;
  if (margins.size() == 1) margins.assign(booster.targets, booster.base_score[0]);
  if (margins.size() != booster.targets) fail("base_score has ", margins.size(), " values, expected ", booster.targets);
  link = link_of_base(booster, link);
  for (float& margin : margins) {
    if (link == Link::logistic) {
      if (margin < 0 || margin > 1) fail("base_score must lie between 0 and 1 for a logistic objective");
      const float least = booster.version >= first_with_clamped_base ? 1e-6F : 0;
      margin = -std::log(1 / std::clamp(margin, least, 1 - least) - 1);
    }
    if (link == Link::exponential) margin = std::log(margin);
    if (!std::isfinite(margin)) fail("base_score is not valid for the objective ", booster.objective);
  }
  return margins;
}

const Categories& categories_of(const Booster& booster, std::size_t feature) {
  static const Categories none;
  return feature < booster.categories.size() ? booster.categories[feature] : none;
}

/// Versions 1.0 to 1.7 of the scikit-learn wrapper save their settings, as JSON.
Json wrapper_settings(const Booster& booster) {
  const auto found = booster.attributes.find("scikit_learn");
  return found == booster.attributes.end() ? Json() : parse_json(found->second);
}

std::optional<std::size_t> recorded(const Booster& booster, const Json& settings, const std::string& name) {
  const auto found = booster.attributes.find(name);
  if (found != booster.attributes.end()) return parse_number<std::uint32_t>(found->second, name);
  const Json& setting = settings.optional(name);
  if (setting.kind != Json::Kind::number) return std::nullopt;
  return whole_number(setting.number, name);
}

/// How many trees the rounds up to `last` have.
std::size_t trees_up_to(const Booster& booster, const Json& settings, std::size_t last) {
  if (!booster.round_ends.empty()) return booster.round_ends[std::min(last + 1, booster.round_ends.size() - 1)];
  std::size_t parallel = booster.parallel_trees;
  if (parallel == 0 && booster.targets > 1) {
    const auto is_later = [](const Tree& tree) { return tree.target != 0; };
    parallel = std::ranges::find_if(booster.trees, is_later) - booster.trees.begin();
  } else if (parallel == 0) {
    parallel = recorded(booster, settings, "best_ntree_limit").value_or(0) / (last + 1);
  }
  const std::size_t in_round = std::max<std::size_t>(parallel, 1) * booster.targets;
  return last < booster.trees.size() / in_round ? (last + 1) * in_round : booster.trees.size();
}

std::size_t trees_in_use(const Booster& booster, const Json& settings, Rounds rounds) {
  const std::size_t all = booster.trees.size();
  if (rounds == Rounds::all) return all;
  const std::optional<std::size_t> best = recorded(booster, settings, "best_iteration");
  const std::size_t up_to_best = best ? std::min(trees_up_to(booster, settings, *best), all) : all;
  if (up_to_best != all && rounds == Rounds::unspecified) {
    fail("the file records best_iteration=", *best, ", so XGBoost's Booster uses all ", all,
         " trees and its scikit-learn wrapper the first ", up_to_best,
         "; choose with rounds=\"all\" or rounds=\"best\" (--rounds; Options::rounds)");
  }
  return up_to_best;
}

/// XGBoost adds the leaves to the base margin one by one in float32. With that margin in the leaves of each target's
/// first tree, the sums here have the same bits.
class Trees {
 public:
  Trees(const Booster& booster, Link link, Ranks* ranks)
      : booster_(booster),
        forest_(booster.features, booster.targets, ranks),
        base_(base_margins(booster, link)),
        has_base_(booster.targets) {}

  void add(const Tree& tree) {
    const bool scores_all = !tree.leaf_weights.empty();
    if (tree.target >= booster_.targets) fail("a tree scores class or target ", tree.target, " of ", booster_.targets);
    const std::size_t first = scores_all ? 0 : tree.target;
    const std::size_t width = scores_all ? booster_.targets : 1;
    std::size_t weights_left = tree.leaf_weights.size();
    forest_.add_tree(tree.nodes.size(), [&](std::size_t number) {
      const TreeNode& node = tree.nodes[number];
      if (node.left >= 0) return add_split(tree, number);
      const float* weights = &node.value;
      if (scores_all) {
        if (node.right < 0 || (node.right + std::size_t{1}) * width > tree.leaf_weights.size() ||
            weights_left < width) {
          fail("the file is corrupt: a leaf has no weights of its own");
        }
        weights = &tree.leaf_weights[node.right * width];
        weights_left -= width;
      }
      for (std::size_t target = first; target < first + width; ++target) {
        const float weight = weights[target - first] * tree.scale;
        forest_.leaf(target, has_base_[target] ? weight : base_[target] + weight);
      }
    });
    std::fill_n(has_base_.begin() + static_cast<std::ptrdiff_t>(first), width, true);
  }

  Value write(Builder& graph, const Value& x) {
    for (std::size_t target = 0; target < booster_.targets; ++target) {
      if (!has_base_[target]) forest_.add_tree(1, [&](std::size_t) { forest_.leaf(target, base_[target]); });
    }
    return forest_.write(graph, x);
  }

 private:
  void add_split(const Tree& tree, std::size_t number) {
    const TreeNode& node = tree.nodes[number];
    const Categories& categories = categories_of(booster_, node.feature);
    const auto found = tree.categories.find(number);
    if (found == tree.categories.end() && !categories.is_recoded()) {
      return forest_.split(node.feature, {node.value}, node.left, node.right, node.missing_is_left);
    }
    std::vector<std::size_t> right;
    if (found != tree.categories.end()) right = found->second;
    for (std::size_t code = 0; found == tree.categories.end() && code < categories.numbers().size(); ++code) {
      if (static_cast<float>(code) >= node.value) right.push_back(code);
    }
    const Version& version = booster_.version;
    if (version >= first_with_invalid_categories && version < first_with_invalid_categories_left &&
        !node.missing_is_left) {
      return forest_.split(node.feature, edges_of_the_rest(right), node.right, node.left, true);
    }
    std::vector<Edge> edges = category_edges(right, categories);
    if (version < first_with_invalid_categories) truncate_towards_zero(edges);
    forest_.split(node.feature, edges, node.left, node.right, node.missing_is_left);
  }

  /// Of the codes that are not among these, as far as the 32-bit words that hold them go.
  static std::vector<Edge> edges_of_the_rest(const std::vector<std::size_t>& codes) {
    if (codes.empty()) fail("the file is corrupt: a split has no categories of its own");
    std::vector<Edge> edges = category_edges(codes, Categories());
    edges.insert(edges.begin(), Edge{0});
    edges.push_back({32 * std::ceil(edges.back().threshold / 32)});
    return edges;
  }

  const Booster& booster_;
  ForestWriter forest_;
  std::vector<float> base_;
  std::vector<bool> has_base_;
};

Value linked(Builder& graph, const Value& margin, Link link, std::size_t targets) {
  switch (link) {
    case Link::logistic:
      return graph.op("Sigmoid", {margin});
    case Link::exponential:
      return graph.op("Exp", {margin});
    case Link::softmax:
      return graph.op("Softmax", {margin});
    case Link::best_class:
      return graph.cast(graph.op("ArgMax", {margin}, Attributes().integer("axis", 1)), ElementType::float32);
    case Link::sign:
      return graph.cast(graph.op("Greater", {margin, graph.scalar(0.0F)}), ElementType::float32);
    case Link::sorted:
      return targets == 1 ? margin : sort_rows(graph, margin, targets)[0];
    case Link::identity:
      break;
  }
  return margin;
}

/// The features, with NaN for `missing`. XGBoost compares that with a category's code, and not with its number.
Value with_missing_as_nan(Builder& graph, const Booster& booster, float missing, Ranks* ranks) {
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  std::vector<float> values(booster.features, missing);
  for (std::size_t feature = 0; feature < values.size(); ++feature) {
    const Categories& own = categories_of(booster, feature);
    if (!own.is_recoded()) continue;
    const bool is_code =
        missing >= 0 && missing < static_cast<float>(own.numbers().size()) && missing == std::trunc(missing);
    const double value = is_code ? own.numbers()[static_cast<std::size_t>(missing)] : nan;
    values[feature] = ranks ? nan : static_cast<float>(value);
    if (ranks) (*ranks)[feature].missing = value;
  }
  const Value x = features_input;
  return graph.op("Where", {graph.op("Equal", {x, graph.list(values)}), graph.scalar(nan), x});
}

}  // namespace

void check_booster_name(const std::string& name) {
  if (name != "gbtree" && name != "dart") {
    fail("the XGBoost booster ", quote(name), " is not supported, only gbtree and dart; convert it with onnxmltools");
  }
}

std::string to_onnx(const Booster& booster, Reading& reading) {
  Link link = link_of(booster.objective);
  if (link == Link::sorted && booster.version < first_with_sorted_quantiles) link = Link::identity;
  check_variable_count(booster.features);
  if (!booster.variables.empty() && booster.variables.size() != booster.features) {
    fail("the file is corrupt: it names ", booster.variables.size(), " of its ", booster.features, " variables");
  }
  const Json settings = wrapper_settings(booster);
  reading.needs_ranks = !std::ranges::all_of(booster.categories, &Categories::fit_float32);
  for (std::size_t feature = 0; reading.ranks && feature < booster.features; ++feature) {
    reading.ranks->push_back({.is_ranked = categories_of(booster, feature).is_recoded()});
  }
  Trees trees(booster, link, reading.ranks);
  const std::size_t count = trees_in_use(booster, settings, reading.options.rounds);
  for (std::size_t i = 0; i < count; ++i) trees.add(booster.trees[i]);

  Description about{.format = "XGBoost",
                    .summary = text(booster.objective, ", ", count, " trees"),
                    .features = booster.features,
                    .scores = link == Link::best_class ? 1 : booster.targets,
                    .variables = booster.variables,
                    .notes = {{categories_key, write_categories(booster.categories)}}};
  if (count != booster.trees.size()) about.summary += text(" of ", booster.trees.size());
  if (link == Link::softmax) {
    about.classes = settings.optional("classes_").names();
    if (about.classes.size() != about.scores) about.classes = numbered_classes(about.scores);
  }

  Builder graph;
  Value x = features_input;
  const Json& saved = settings.optional("missing");
  const bool takes_saved = std::isnan(reading.options.missing) && saved.kind == Json::Kind::number;
  const float missing = takes_saved ? saved.number : static_cast<float>(reading.options.missing);
  if (!std::isnan(missing)) {
    x = with_missing_as_nan(graph, booster, missing, reading.ranks);
    about.summary += text(", missing=", Json{.numbers = {missing}}.names()[0]);
  }
  about.margin = trees.write(graph, x);
  about.margins = booster.targets;
  return table_model(graph, linked(graph, about.margin, link, booster.targets), about, reading.options);
}

}  // namespace inloop::formats::xgboost
