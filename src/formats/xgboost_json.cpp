// XGBoost's JSON and UBJSON formats, of version 1.0 and later.
#include <cmath>

#include "formats/json.hpp"
#include "formats/limits.hpp"
#include "formats/numbers.hpp"
#include "formats/readers.hpp"
#include "formats/xgboost.hpp"

namespace inloop::formats {
namespace {

using xgboost::Booster;
using xgboost::Tree;

/// Parameters are numbers in strings.
std::size_t parameter(const Json& parameters, std::string_view name, std::size_t if_absent) {
  const Json* const found = parameters.find(name);
  if (found == nullptr) return if_absent;
  if (found->kind == Json::Kind::number) return whole_number(found->number, name);
  return parse_number<std::uint32_t>(found->string, name);
}

/// "5E-1", or from version 3.1 on "[5E-1]" and "[1E0,2E0]".
std::vector<float> base_score_of(const Json& value) {
  if (value.kind == Json::Kind::number) return {value.number};
  if (value.kind == Json::Kind::list) return value.numbers;
  if (trimmed(value.string).starts_with('[')) return parse_json(value.string).numbers;
  return {parse_number<float>(value.string, "base_score")};
}

const std::vector<float>& list_of(const Json& object, std::string_view name, std::size_t length) {
  const Json& list = object[name];
  if (list.numbers.size() != length || !list.items.empty()) {
    fail("the file is corrupt: ", quote(name), " has ", list.numbers.size(), " numbers, expected ", length);
  }
  return list.numbers;
}

/// A number that is -1 or an index. Any other becomes one that no list has.
std::int32_t index_of(float number) {
  constexpr float beyond = 1 << 24;
  return static_cast<std::int32_t>(number >= -1 && number < beyond && number == std::trunc(number) ? number : beyond);
}

void read_categories(const Json& json, Tree& tree) {
  const std::vector<float>& nodes = json.optional("categories_nodes").numbers;
  const std::vector<float>& types = json.optional("split_type").numbers;
  if (!nodes.empty()) {
    const std::vector<float>& starts = list_of(json, "categories_segments", nodes.size());
    const std::vector<float>& sizes = list_of(json, "categories_sizes", nodes.size());
    const std::vector<float>& codes = json["categories"].numbers;
    std::size_t end = 0;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      const auto start = static_cast<std::size_t>(index_of(starts[i]));
      const auto size = static_cast<std::size_t>(index_of(sizes[i]));
      if (start < end || start > codes.size() || size > codes.size() - start) {
        fail("the file is corrupt: a split has no categories of its own");
      }
      end = start + size;
      std::vector<std::size_t>& set = tree.categories[index_of(nodes[i])];
      for (std::size_t j = start; j < end; ++j) set.push_back(static_cast<std::uint32_t>(index_of(codes[j])));
    }
  }
  for (std::size_t node = 0; node < std::min(types.size(), tree.nodes.size()); ++node) {
    if (tree.nodes[node].left >= 0 && types[node] != (tree.categories.contains(node) ? 1.0F : 0.0F)) {
      fail("a split's type does not fit its categories; save the model again with XGBoost 1.6 or later");
    }
  }
}

Tree read_tree(const Json& json, std::size_t targets) {
  const std::vector<float>& left = json["left_children"].numbers;
  const std::vector<float>& right = list_of(json, "right_children", left.size());
  const std::vector<float>& features = list_of(json, "split_indices", left.size());
  const std::vector<float>& values = list_of(json, "split_conditions", left.size());
  const std::vector<float>& missing_is_left = list_of(json, "default_left", left.size());
  Tree tree;
  tree.nodes.reserve(left.size());
  for (std::size_t i = 0; i < left.size(); ++i) {
    tree.nodes.push_back(
        {index_of(left[i]), index_of(right[i]), index_of(features[i]), values[i], missing_is_left[i] != 0});
  }
  read_categories(json, tree);

  const std::size_t width = parameter(json["tree_param"], "size_leaf_vector", 1);
  if (width <= 1) return tree;
  if (width != targets) fail("the file is corrupt: a tree scores ", width, " of ", targets, " targets");
  if (const Json* const weights = json.find("leaf_weights")) {
    tree.leaf_weights = weights->numbers;
    if (tree.leaf_weights.empty()) fail("the file is corrupt: a tree has no leaf_weights");
  } else {  // Before version 3.2, every node has weights.
    tree.leaf_weights = list_of(json, "base_weights", left.size() * width);
    for (std::size_t i = 0; i < left.size(); ++i) {
      if (tree.nodes[i].left < 0) tree.nodes[i].right = static_cast<std::int32_t>(i);
    }
  }
  return tree;
}

Categories numbers_of(const Json& column) {
  std::vector<double> numbers = column.optional("values").exact;
  if (numbers.empty()) return Categories();
  // UBJSON has no unsigned type of 16 or 32 bits, so those are stored with the bits of a signed one.
  constexpr float type_uint16 = 12, type_uint32 = 14;
  const float type = column.optional("type").number;
  for (double& number : numbers) {
    if (number < 0) number += type == type_uint16 ? 0x1p16 : type == type_uint32 ? 0x1p32 : 0;
  }
  return Categories(std::move(numbers));
}

Categories strings_of(const Json& column, const xgboost::Version& version) {
  const std::vector<float>& offsets = column["offsets"].numbers;
  const std::vector<double>& values = column.optional("values").exact;
  if (offsets.size() < 2) return Categories();
  // Versions 3.1 to 3.3 took each string's characters for its bytes, which garbles a list that is not all ASCII.
  const auto is_ascii = [](double byte) { return byte >= 0 && byte < 128; };
  const bool is_garbled = version < xgboost::Version{3, 4, 0} && !std::ranges::all_of(values, is_ascii);
  if (is_garbled || values.size() >= 1 << 24) return Categories(Categories::Kind::unsaved);
  std::string bytes;
  for (const double byte : values) bytes += static_cast<char>(whole_number(byte + 256, "a category's name"));
  std::vector<std::string> strings;
  for (std::size_t i = 1; i < offsets.size(); ++i) {
    const std::size_t first = whole_number(offsets[i - 1], "a category's name");
    const std::size_t end = whole_number(offsets[i], "a category's name");
    if (first > end || end > bytes.size()) fail("the file is corrupt: a category has no name of its own");
    strings.push_back(bytes.substr(first, end - first));
  }
  return Categories(std::move(strings));
}

void read_trees(const Json& gradient_booster, Booster& booster) {
  xgboost::check_booster_name(gradient_booster["name"].string);
  const bool is_dart = gradient_booster["name"].string == "dart";
  const Json& model = (is_dart ? gradient_booster["gbtree"] : gradient_booster)["model"];
  const std::vector<Json>& trees = model["trees"].items;
  const std::vector<float>& targets = list_of(model, "tree_info", trees.size());
  const Json& parameters = model.optional("gbtree_model_param");
  if (parameter(parameters, "num_trees", trees.size()) != trees.size()) {
    fail("the file is corrupt: num_trees does not fit its ", trees.size(), " trees");
  }
  // Version 3.3 moved DART's factors into the model.
  const std::vector<float>& scales = (is_dart ? gradient_booster : model).optional("weight_drop").numbers;
  for (std::size_t i = 0; i < trees.size(); ++i) {
    Tree& tree = booster.trees.emplace_back(read_tree(trees[i], booster.targets));
    tree.target = static_cast<std::size_t>(index_of(targets[i]));
    if (i < scales.size()) tree.scale = scales[i];
  }
  booster.parallel_trees = parameter(parameters, "num_parallel_tree", 0);
  for (const float end : model.optional("iteration_indptr").numbers) booster.round_ends.push_back(index_of(end));
  for (const Json& column : model.optional("cats").optional("enc").items) {
    booster.categories.push_back(column.find("offsets") ? strings_of(column, booster.version) : numbers_of(column));
  }
}

/// Before version 3.1 no file has the categories, and later ones have them only if they came from a data frame.
void mark_unsaved_categories(const Json& learner, Booster& booster) {
  const auto mark = [&](std::size_t feature) {
    if (feature >= std::min(booster.features, limits::columns)) return;
    booster.categories.resize(std::max(booster.categories.size(), feature + 1));
    Categories& own = booster.categories[feature];
    if (own.kind() == Categories::Kind::none) own = Categories(Categories::Kind::unsaved);
  };
  const std::vector<Json>& types = learner.optional("feature_types").items;
  for (std::size_t feature = 0; feature < types.size(); ++feature) {
    if (types[feature].string == "c" || types[feature].string == "categorical") mark(feature);
  }
  for (const Tree& tree : booster.trees) {
    for (const auto& [node, codes] : tree.categories) {
      if (node < tree.nodes.size()) mark(tree.nodes[node].feature);
    }
  }
}

[[noreturn]] void refuse_other_json(const Json& file) {
  if (file.find("tree_info") != nullptr) {
    fail("this is a JSON dump of a LightGBM model; write it with save_model(\"model.txt\") in place of dump_model");
  }
  if (file.find("nodeid") != nullptr) {
    fail("this is a JSON dump of an XGBoost tree, which has no objective; write the model with save_model");
  }
  if (file.find("models") != nullptr) {
    fail("this is a recipe, and not a model; give it to Recipe, define, score, apply or inspect");
  }
  fail("this is a JSON file, but not an XGBoost model, which has a \"learner\"; convert the model to ONNX");
}

Booster read_booster(const Json& file) {
  // A checkpoint holds the model beside the settings of its training.
  const Json& saved = file.find("Model") != nullptr ? file["Model"] : file;
  if (saved.find("learner") == nullptr) refuse_other_json(saved);
  const Json& learner = saved["learner"];
  if (learner.find("learner_train_param") != nullptr) {
    fail("this is the configuration of an XGBoost model, without its trees; write it with save_model");
  }
  constexpr int newest_version = 3;
  const std::vector<float>& version = saved.optional("version").numbers;
  if (!version.empty() && version[0] > newest_version) {
    fail("the file is from a version of XGBoost after ", newest_version, ".x; upgrade inloop");
  }
  const Json& parameters = learner["learner_model_param"];
  Booster booster{.objective = learner["objective"]["name"].string,
                  .features = parameter(parameters, "num_feature", 0),
                  .targets = std::max(
                      {parameter(parameters, "num_class", 0), parameter(parameters, "num_target", 1), std::size_t{1}}),
                  .base_score = base_score_of(parameters["base_score"]),
                  .variables = learner.optional("feature_names").names()};
  for (const Json& attribute : learner.optional("attributes").items) {
    booster.attributes[attribute.key] = attribute.string;
  }
  for (std::size_t i = 0; i < std::min(version.size(), booster.version.size()); ++i) {
    booster.version[i] = index_of(version[i]);
  }
  read_trees(learner["gradient_booster"], booster);
  mark_unsaved_categories(learner, booster);
  return booster;
}

}  // namespace

std::string read_xgboost_json(std::string_view json, Reading& reading) {
  const Booster booster = read_booster(parse_json(json));
  return to_onnx(booster, reading);
}

std::string read_xgboost_ubjson(std::string_view ubjson, Reading& reading) {
  const Booster booster = read_booster(parse_ubjson(ubjson));
  return to_onnx(booster, reading);
}

}  // namespace inloop::formats
