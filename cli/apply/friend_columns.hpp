// Looking for a column among friends, whether they are stored with a tree or given by --friend.
#pragma once

#include "apply/files.hpp"
#include "core/text.hpp"

namespace inloop::cli {

/// The column "x" of a friend called "scores" is also "scores.x".
inline std::unique_ptr<Column> friend_column(Dataset& dataset, const std::string& prefix, const std::string& name) {
  std::unique_ptr<Column> column = dataset.column(name);
  if (column || !starts_with(name, prefix + ".")) return column;
  return dataset.column(name.substr(prefix.size() + 1));
}

/// What `find(friend)` gives for the one friend for which it gives anything.
template <class Friends, class Find>
std::unique_ptr<Column> column_of_one(Friends& friends, const std::string& name, const Find& find) {
  std::unique_ptr<Column> found;
  std::string owner;
  for (auto& other : friends) {
    std::unique_ptr<Column> column = find(other);
    if (!column) continue;
    if (found) fail("column ", quote(name), " is ambiguous: it is in the friends ", listed({owner, other.name}));
    found = std::move(column);
    owner = other.name;
  }
  return found;
}

}  // namespace inloop::cli
