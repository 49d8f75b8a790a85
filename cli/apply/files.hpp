// What `inloop apply` needs of ROOT. The module in root/ provides it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "apply/values.hpp"

namespace inloop::cli {

/// Reads one column of a dataset, which must outlive it.
class Column {
 public:
  explicit Column(ColumnType type) : type(type) {}
  virtual ~Column() = default;
  /// Appends the entries from `first` up to `end`, whole, or throws.
  virtual void read(std::int64_t first, std::int64_t end, Values& values) = 0;

  const ColumnType type;
};

/// What a file says of itself.
struct Origin {
  std::string uuid;
  std::string stamp;  ///< Changes when the file is updated, which the UUID does not.
};

/// A tree or an RNTuple of one open file, for one thread.
class Dataset {
 public:
  virtual ~Dataset() = default;
  virtual std::string name() const = 0;
  virtual Origin origin() const = 0;
  /// What FriendTree::close() stored. A file that hadd has merged has the record of each part, in their order.
  virtual std::vector<std::string> records() const = 0;
  virtual std::int64_t entries() const = 0;
  /// The first entry of each cluster, and then the number of entries.
  virtual std::vector<std::int64_t> clusters() = 0;
  /// Whether ROOT, given this as a friend, would match its entries by an index and not by position.
  virtual bool has_index() const { return false; }
  virtual std::vector<std::string> column_names() = 0;
  /// Null if there is none of that name. Throws if there are several, or if it cannot be read whole.
  virtual std::unique_ptr<Column> column(const std::string& name) = 0;
  /// Why column() may have missed one: a friend that could not be opened. Otherwise empty.
  virtual std::string blind_spot() const { return {}; }
  /// The entries from `first` up to `end` will be read next.
  virtual void begin_range(std::int64_t /*first*/, std::int64_t /*end*/) {}
};

struct Branch {
  std::string name;
  ColumnType type;
};

class FriendTree {
 public:
  virtual ~FriendTree() = default;
  virtual void append(const std::vector<Values>& branches) = 0;
  /// `record` says how the tree was made, and is stored beside it.
  virtual void close(const std::string& record) = 0;
};

class RootFiles {
 public:
  virtual ~RootFiles() = default;
  /// Opens the first of `trees` that the file has; an empty name stands for its only one. Null if the file holds no
  /// object at all, as after a skim that nothing passed.
  virtual std::unique_ptr<Dataset> open(const std::string& path, const std::vector<std::string>& trees) const = 0;
  /// Whether the local file `path` has been opened so far, under whatever name and as whatever friend.
  virtual bool has_read(const std::string& path) const = 0;
  /// `path` names an empty file.
  virtual std::unique_ptr<FriendTree> create(const std::string& path, const std::string& tree,
                                             const std::vector<Branch>& branches) const = 0;
  /// Throws if ROOT has reported an error on this thread since the last call. It goes on after many, with wrong values.
  virtual void check() const = 0;
};

/// The module's one symbol.
extern "C" INLOOP_API const RootFiles* inloop_root_files();

}  // namespace inloop::cli
