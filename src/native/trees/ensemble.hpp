// Decision trees as a model describes them, whichever operator it uses.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace inloop::native::trees {

/// The position of a branch, or the complement (~) of a leaf's number.
using Link = std::int32_t;

inline bool is_leaf(Link link) { return link < 0; }

// Both are numbered as in TreeEnsemble.
enum class Mode : std::uint8_t { at_most, less, at_least, greater, equal, unequal, member };
enum class Aggregate : std::uint8_t { average, sum, min, max };

struct Branch {
  double threshold = 0;
  std::int64_t feature = 0;
  Link if_true = 0;
  Link if_false = 0;
  Mode mode = Mode::at_most;
  bool missing_is_true = false;
  /// For Mode::member: the position of its set.
  std::uint32_t set = 0;
};

/// What a leaf adds to a target.
struct Weight {
  std::size_t leaf;
  std::int64_t target;
  double value;
};

/// Links are in range, but nothing else has been checked. Branches and trees may share what lies below them.
struct Ensemble {
  std::vector<Branch> branches;
  std::vector<std::vector<double>> sets;
  std::vector<Link> roots;
  std::size_t leaves = 0;
  std::vector<Weight> weights;
  std::int64_t targets = 0;
  Aggregate aggregate = Aggregate::sum;
};

}  // namespace inloop::native::trees
