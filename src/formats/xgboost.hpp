// An XGBoost model, whichever of its formats the file has.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "formats/categories.hpp"
#include "formats/readers.hpp"

namespace inloop::formats::xgboost {

struct TreeNode {
  /// Negative at a leaf.
  std::int32_t left;
  /// At a leaf of several weights: the position of those among the tree's.
  std::int32_t right;
  std::int32_t feature;
  /// The threshold, or a leaf's one weight.
  float value;
  bool missing_is_left;
};

struct Tree {
  std::vector<TreeNode> nodes;
  /// Of each categorical split, the codes that go right.
  std::map<std::size_t, std::vector<std::size_t>> categories;
  std::size_t target = 0;
  /// If its leaves score all targets at once: their weights.
  std::vector<float> leaf_weights;
  /// DART's factor.
  float scale = 1;
};

/// Major, minor and patch.
using Version = std::array<int, 3>;

struct Booster {
  /// That wrote the file, and so says what it means. Only a file written by hand has none, and counts as new.
  Version version = {INT32_MAX, 0, 0};
  /// The binary format does not record it.
  bool knows_patch = true;
  std::string objective;
  std::size_t features = 0;
  std::size_t targets = 1;
  /// One value, or one for each target.
  std::vector<float> base_score;
  std::vector<Tree> trees;
  /// The number of trees after each round, from 0; empty in files before 2.0.
  std::vector<std::size_t> round_ends;
  /// For each target in a round; 0 in files before 1.6.
  std::size_t parallel_trees = 0;
  std::map<std::string, std::string> attributes;
  std::vector<std::string> variables;
  /// For the first features; the others have none.
  std::vector<Categories> categories;
};

/// Throws unless it is a booster of trees.
void check_booster_name(const std::string& name);

std::string to_onnx(const Booster& booster, Reading& reading);

}  // namespace inloop::formats::xgboost
