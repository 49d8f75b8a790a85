// The binary format of XGBoost 0.4 to 2.1: its C++ structures as they lay in memory, little-endian.
#include <algorithm>
#include <cstring>

#include "core/text.hpp"
#include "formats/readers.hpp"
#include "formats/xgboost.hpp"

namespace inloop::formats {
namespace {

constexpr std::string_view magic = "binf";

struct LearnerHeader {
  float base_score;
  std::uint32_t features;
  std::uint32_t classes;
  std::uint32_t has_attributes;
  std::uint32_t has_metrics;
  std::uint32_t major_version;
  std::uint32_t minor_version;
  std::uint32_t targets;
  std::uint32_t unused[26];
};

struct ForestHeader {
  std::uint32_t trees;
  /// Before version 1.6, the number of roots of a tree, which is 1.
  std::uint32_t parallel_trees;
  std::uint32_t unused_before[2];
  /// Only version 0.4 wrote the predictions of its training.
  std::uint64_t buffered_rows;
  std::uint32_t groups;
  std::uint32_t leaf_vector;
  std::uint32_t unused[32];
};

struct TreeHeader {
  std::uint32_t roots;
  std::uint32_t nodes;
  std::uint32_t unused_before[3];
  std::uint32_t leaf_vector;
  std::uint32_t unused[31];
};

struct StoredNode {
  std::int32_t parent;
  std::int32_t left;
  std::int32_t right;
  /// The highest bit says that a missing value goes left.
  std::uint32_t feature;
  float value;
};

constexpr std::size_t statistics_bytes = 16;
static_assert(sizeof(LearnerHeader) == 136 && sizeof(ForestHeader) == 160 && sizeof(TreeHeader) == 148);

class Cursor {
 public:
  explicit Cursor(std::string_view bytes) : rest_(bytes.substr(bytes.starts_with(magic) ? magic.size() : 0)) {}

  std::string_view take(std::uint64_t count, std::size_t each = 1) {
    if (count > rest_.size() / each) fail("the XGBoost file is cut short or corrupt");
    const std::string_view taken = rest_.substr(0, count * each);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  template <class T>
  T read() {
    T value;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }
  std::string string() { return std::string(take(read<std::uint64_t>())); }

 private:
  std::string_view rest_;
};

xgboost::Tree read_tree(Cursor& file) {
  const auto header = file.read<TreeHeader>();
  if (header.roots > 1 || header.leaf_vector > 1) {
    fail("XGBoost trees with several roots or outputs need its JSON format");
  }
  xgboost::Tree tree;
  for (std::size_t i = 0; i < header.nodes; ++i) {
    const auto node = file.read<StoredNode>();
    const auto feature = static_cast<std::int32_t>(node.feature & 0x7fffffffU);
    tree.nodes.push_back({node.left, node.right, feature, node.value, node.feature >> 31U != 0});
  }
  file.take(header.nodes, statistics_bytes);
  return tree;
}

}  // namespace

bool is_xgboost_binary(std::string_view start) {
  if (start.starts_with(magic)) return true;
  // After the header come the names of the objective and of the booster, each after its length in eight bytes.
  using namespace std::string_view_literals;
  if (start.size() < sizeof(LearnerHeader) + 8) return false;
  const std::string_view names = start.substr(sizeof(LearnerHeader));
  const std::size_t length = static_cast<unsigned char>(names[0]);
  const std::string_view booster = names.substr(std::min(8 + length, names.size()));
  return booster.starts_with("\6\0\0\0\0\0\0\0gbtree"sv) || booster.starts_with("\4\0\0\0\0\0\0\0dart"sv) ||
         booster.starts_with("\10\0\0\0\0\0\0\0gblinear"sv);
}

std::string read_xgboost_binary(std::string_view bytes, Reading& reading) {
  Cursor file(bytes);
  const auto learner = file.read<LearnerHeader>();
  const auto number = [](std::uint32_t part) { return static_cast<int>(part); };
  xgboost::Booster booster{.version = {number(learner.major_version), number(learner.minor_version), 0},
                           .knows_patch = false,
                           .objective = file.string(),
                           .features = learner.features,
                           .targets = std::max({learner.classes, learner.targets, 1U}),
                           .base_score = {learner.base_score}};
  const std::string name = file.string();
  xgboost::check_booster_name(name);

  const auto forest = file.read<ForestHeader>();
  if (forest.parallel_trees > 1) booster.parallel_trees = forest.parallel_trees;
  for (std::size_t i = 0; i < forest.trees; ++i) booster.trees.push_back(read_tree(file));
  for (xgboost::Tree& tree : booster.trees) tree.target = file.read<std::uint32_t>();
  if (name == "dart" && forest.trees != 0) {
    if (file.read<std::uint64_t>() != forest.trees) fail("the file is corrupt: DART's weights do not fit its trees");
    for (xgboost::Tree& tree : booster.trees) tree.scale = file.read<float>();
  }
  // Version 0.4, which has no attributes, kept a flag of its own in their flag's place.
  if (learner.has_attributes != 0 && forest.buffered_rows == 0) {
    for (auto left = file.read<std::uint64_t>(); left > 0; --left) {
      const std::string key = file.string();
      booster.attributes[key] = file.string();
    }
  }
  return to_onnx(booster, reading);
}

}  // namespace inloop::formats
