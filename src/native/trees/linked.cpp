// Trees left as they are. Many are taken down one level at a time, and each is dropped as it ends: no step is wasted
// however unequal their depths, and their cache misses overlap.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "native/trees/layout.hpp"

namespace inloop::native::trees {
namespace {

constexpr double cycles_per_step = 6;

template <class Real>
class LinkedLayout final : public Layout<Real> {
 public:
  explicit LinkedLayout(const Trees<Real>& trees) : splits_(trees.splits) {
    for (const Tree& tree : this->reorder(trees.trees, &Tree::depth)) roots_.push_back(tree.root);
    this->leaves.resize(trees.leaves);
    std::iota(this->leaves.begin(), this->leaves.end(), 0);
  }

  std::string name() const override { return "linked"; }

  void find_slots(const Key<Real>* keys, std::uint32_t* slots) const override {
    for (std::size_t first = 0; first < roots_.size(); first += together) {
      walk(roots_.data() + first, std::min(together, roots_.size() - first), keys, slots + first);
    }
  }

 private:
  static constexpr std::size_t together = 256;

  void walk(const Link* roots, std::size_t trees, const Key<Real>* keys, std::uint32_t* slots) const {
    struct Cursor {
      Link at;
      std::uint32_t tree;
    };
    std::array<Cursor, together> walking;
    std::size_t count = 0;
    const Split<Real>* const splits = splits_.data();
    const auto move_to = [&](Link next, std::uint32_t tree) {
      slots[tree] = static_cast<std::uint32_t>(~next);
      walking[count] = {next, tree};
      count += is_leaf(next) ? 0 : 1;
    };
    for (std::uint32_t tree = 0; tree < trees; ++tree) move_to(roots[tree], tree);
    while (count > 0) {
      for (std::size_t i = 0, before = std::exchange(count, 0); i < before; ++i) {
        const auto [at, tree] = walking[i];
        const Split<Real>& split = splits[at];
        const Link next = split.next[keys[split.column] > split.threshold ? 1 : 0];
        __builtin_prefetch(splits + std::max(next, 0));
        move_to(next, tree);
      }
    }
  }

  std::vector<Split<Real>> splits_;
  std::vector<Link> roots_;
};

}  // namespace

template <class Real>
double linked_cycles(const Trees<Real>& trees) {
  // A typical path lies between the longest one and that of a balanced tree.
  double steps = 0;
  for (const Tree& tree : trees.trees) steps += (static_cast<double>(tree.depth) + std::log2(tree.splits + 1)) / 2;
  return cycles_per_step * steps;
}

template <class Real>
std::unique_ptr<Layout<Real>> linked_layout(const Trees<Real>& trees) {
  return std::make_unique<LinkedLayout<Real>>(trees);
}

template double linked_cycles(const Trees<float>&);
template double linked_cycles(const Trees<double>&);
template std::unique_ptr<Layout<float>> linked_layout(const Trees<float>&);
template std::unique_ptr<Layout<double>> linked_layout(const Trees<double>&);

}  // namespace inloop::native::trees
