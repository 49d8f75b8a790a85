// What `inloop apply` needs of ROOT. The module in root/ provides it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "inloop/tensor.hpp"

namespace inloop::cli {

/// A value of a column or a score: a real, or an integer that a double could not hold.
union Cell {
  double real;
  std::int64_t integer;
};

/// A column's or a branch's values in a run of entries.
struct Values {
  std::size_t entries() const { return starts.size() - 1; }
  std::span<const Cell> of(std::size_t entry) const {
    return {cells.data() + starts[entry], cells.data() + starts[entry + 1]};
  }
  void end_entry() { starts.push_back(cells.size()); }
  void clear() {
    cells.clear();
    starts.resize(1);
  }

  std::vector<Cell> cells;
  std::vector<std::size_t> starts{0};  ///< Where each entry's cells start, and then their number.
};

struct Column {
  virtual ~Column() = default;

  std::string name;
  bool is_collection = false;
  bool is_floating = false;
  bool as_integers = false;  ///< May be set unless it is floating.
  Values values;
};

/// A tree or an RNTuple of one open file, for one thread.
class Dataset {
 public:
  virtual ~Dataset() = default;
  virtual std::string name() const = 0;
  /// The first entry of each cluster, and then the number of entries.
  virtual std::vector<std::int64_t> clusters() = 0;
  virtual std::vector<std::string> column_names() = 0;
  /// Adds a column to those that are read, which must not have begun. Null if there is none of that name.
  virtual Column* column(const std::string& name) = 0;
  /// The entries from `first` up to `end` will be read next.
  virtual void begin_range(std::int64_t first, std::int64_t end) = 0;
  /// Replaces the values of each column by those of some entries in that range.
  virtual void read(std::int64_t first, std::int64_t end) = 0;
};

struct Branch {
  std::string name;
  ElementType type;  ///< float32, float64 or int64.
  bool is_collection;
};

class FriendTree {
 public:
  virtual ~FriendTree() = default;
  virtual void append(const std::vector<Values>& branches) = 0;
  virtual void close() = 0;
};

class RootFiles {
 public:
  virtual ~RootFiles() = default;
  /// With no `tree`, the file must have only one.
  virtual std::unique_ptr<Dataset> open(const std::string& path, const std::string& tree) const = 0;
  /// `path` names an empty file.
  virtual std::unique_ptr<FriendTree> create(const std::string& path, const std::string& tree,
                                             const std::vector<Branch>& branches) const = 0;
  /// Throws if ROOT has reported an error on this thread since the last call. It goes on after many, with wrong values.
  virtual void check() const = 0;
};

/// The module's one symbol.
extern "C" INLOOP_API const RootFiles* inloop_root_files();

}  // namespace inloop::cli
