// Visiting trees without recursion, since a file can make them as deep as it likes.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/text.hpp"
#include "native/trees/ensemble.hpp"

namespace inloop::native::trees {

/// Gives each tree a value, from `of_leaf(number)` at its leaves and `combine(a, b)` at its `count` branches, whose
/// links are `children(position)`. A shared branch is visited once, and a cycle is an error.
template <class T, class Children, class OfLeaf, class Combine>
std::vector<T> bottom_up(const std::vector<Link>& roots, std::size_t count, const Children& children,
                         const OfLeaf& of_leaf, const Combine& combine) {
  enum class State : std::uint8_t { unseen, open, done };
  std::vector<State> states(count);
  std::vector<T> values(count);
  const auto is_done = [&](Link link) { return is_leaf(link) || states[link] == State::done; };
  const auto value = [&](Link link) { return is_leaf(link) ? of_leaf(~link) : values[link]; };

  std::vector<T> results;
  std::vector<Link> path;
  for (const Link root : roots) {
    if (!is_done(root)) path.push_back(root);
    while (!path.empty()) {
      const Link branch = path.back();
      states[branch] = State::open;
      const auto [first, second] = children(branch);
      const Link next = is_done(first) ? second : first;
      if (is_done(next)) {
        values[branch] = combine(value(first), value(second));
        states[branch] = State::done;
        path.pop_back();
      } else if (states[next] == State::open) {
        fail("tree ", results.size(), " has a cycle");
      } else {
        path.push_back(next);
      }
    }
    results.push_back(value(root));
  }
  return results;
}

}  // namespace inloop::native::trees
