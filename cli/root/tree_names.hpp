// Which leaf of a tree a name means.
#pragma once

#include <TTree.h>

#include <array>
#include <map>
#include <string>
#include <vector>

namespace inloop::cli {

/// TTree::GetBranch() and GetLeaf() take any one of several that fit. Here the surest kind of name wins, and a tie is
/// an error: first a full name, then a branch's short one, and last an alias.
class TreeNames {
 public:
  explicit TreeNames(TTree& tree);

  /// The full names of the leaves.
  const std::vector<std::string>& all() const { return all_; }
  /// Null if there is none. Throws if there are several, or if the name is that of a branch with several.
  TLeaf* find(const std::string& name, int aliases_followed = 0) const;

 private:
  struct Target {
    std::string name;
    TLeaf* leaf;  ///< Null for a branch that has members.
    std::vector<std::string> members;
  };
  enum Rank : std::uint8_t { full, shortened };

  void add(TBranch& branch);
  void add(Target target, std::initializer_list<std::pair<Rank, std::string>> names);
  TLeaf* find(const std::string& name, Rank rank) const;

  TTree& tree_;
  std::vector<std::string> all_;
  std::vector<Target> targets_;
  std::array<std::map<std::string, std::vector<std::size_t>>, 2> by_rank_;
};

}  // namespace inloop::cli
