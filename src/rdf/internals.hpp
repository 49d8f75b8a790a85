// What booking must know of a frame, and only ROOT's interpreter can find out.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "inloop/rdf/frame.hpp"

namespace inloop::rdf {

using Texts = std::vector<std::string>;

/// The places in a leaf's description.
struct LeafText {
  static constexpr std::size_t name = 0;
  static constexpr std::size_t type = 1;
  static constexpr std::size_t lengths = 2;       ///< Such as "[nJet]" or "[3]". Empty for one value.
  static constexpr std::size_t counter_type = 3;  ///< Empty if it has no counter.
  static constexpr std::size_t is_counter = 4;    ///< Empty if not.
  static constexpr std::size_t size = 5;
};

// The generated code declares these again, and must agree.

/// A Define or a Vary.
struct Step {
  const Texts* inputs;
  const void* columns;  ///< Those among which its inputs are.
  const char* kind;     ///< The mangled name of its class.
};

/// `node` is a Frame's.
struct Internals {
  /// 63800 for 6.38/00. It is 0, and the functions are null, for a release that came after those that we know.
  long version;
  /// The defined and varied columns that a node knows.
  const void* (*columns)(void* node);
  /// Replaces an alias.
  void (*resolve)(const void* columns, std::string& name);
  /// Its `inputs` are null unless the column is defined.
  Step (*define)(const void* columns, const std::string& name);
  /// Of all the columns.
  std::size_t (*variation_count)(const void* columns);
  void (*each_variation)(const void* columns, const std::string& name, void (*visit)(void*, const Step&),
                         void* visitor);
  void (*copy)(void* node, const std::string& from, const std::string& to);
  bool (*has_no_dataset)(void* node);
  bool (*has_threads)();
  /// The TTree or TChain that the frame reads, or null.
  void* (*tree)(void* node);
  /// Empty if the column is no leaf. `holder` is set to the tree or to the friend of it that has the leaf.
  Texts (*leaf)(void* tree, const std::string& column, void*& holder);
  /// The number of files in a chain, and 0 for a tree. `found`, if given, gets each one's path and tree's name.
  std::size_t (*files)(void* tree, Texts* found);
  /// Describes each leaf of a tree in a file. Returns its number of entries, or -1 if it cannot be opened.
  long long (*leaves)(const std::string& path, const std::string& tree, Texts& found);
};

const Internals& internals_of(const detail::Frame& frame);

}  // namespace inloop::rdf
