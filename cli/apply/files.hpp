// What `inloop apply` needs of ROOT. The module in root/ provides it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "inloop/tensor.hpp"

namespace inloop::cli {

/// A value of a column or a score: a real, or an integer that a double could not hold.
union Cell {
  double real;
  std::int64_t integer;
};

class Column {
 public:
  virtual ~Column() = default;
  /// Replaces `values` with an entry's own: as integers if that is asked of a column that is not floating.
  virtual void read(std::int64_t entry, bool as_integers, std::vector<Cell>& values) = 0;

  bool is_collection = false;
  bool is_floating = false;
};

/// A tree or an RNTuple of one open file, for one thread.
class Dataset {
 public:
  virtual ~Dataset() = default;
  virtual std::string name() const = 0;
  /// The first entry of each cluster, and then the number of entries.
  virtual std::vector<std::int64_t> clusters() = 0;
  virtual std::vector<std::string> column_names() = 0;
  /// Null if there is none of that name. It must not outlive the dataset, nor be asked for once reading has begun.
  virtual std::unique_ptr<Column> column(const std::string& name) = 0;
  /// The entries from `first` up to `end` will be read next.
  virtual void begin_range(std::int64_t first, std::int64_t end) = 0;
  /// Comes before the columns are read at this entry.
  virtual void load(std::int64_t entry) = 0;
};

struct Branch {
  std::string name;
  ElementType type;  ///< float32, float64 or int64.
  bool is_collection;
};

/// One branch's values in a run of entries.
struct BranchValues {
  std::vector<Cell> values;
  std::vector<std::size_t> counts;  ///< For each entry.
};

class FriendTree {
 public:
  virtual ~FriendTree() = default;
  virtual void append(const std::vector<BranchValues>& branches) = 0;
  virtual void close() = 0;
};

class RootFiles {
 public:
  virtual ~RootFiles() = default;
  /// With no `tree`, the file must have only one.
  virtual std::unique_ptr<Dataset> open(const std::string& path, const std::string& tree) const = 0;
  /// `path` is absolute.
  virtual std::unique_ptr<FriendTree> create(const std::string& path, const std::string& tree,
                                             const std::vector<Branch>& branches) const = 0;
  /// Throws if ROOT has reported an error on this thread since the last call. It goes on after many, with wrong values.
  virtual void check() const = 0;
};

/// The module's one symbol.
extern "C" INLOOP_API const RootFiles* inloop_root_files();

}  // namespace inloop::cli
