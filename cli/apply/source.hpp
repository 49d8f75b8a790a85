// One input file, with its part of each friend.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "apply/files.hpp"
#include "core/text.hpp"

namespace inloop::cli {

/// Returns `work()`. An error, or one that ROOT reports meanwhile, is thrown with the file's path before it.
template <class Work>
auto about(const std::string& path, const RootFiles& root, const Work& work) {
  try {
    if constexpr (std::is_void_v<decltype(work())>) {
      work();
      root.check();
    } else {
      auto result = work();
      root.check();
      return result;
    }
  } catch (const std::exception& error) {
    fail(printable(path), ": ", error.what());
  }
}

/// Some entries of a tree or an RNTuple.
struct FilePart {
  std::string path;
  std::string tree;
  std::string name;        ///< Of a friend: what may stand before the names of its columns.
  std::int64_t first = 0;  ///< Not 0 only in a friend that serves several inputs.
  Origin origin;
};

struct Source {
  std::int64_t entries() const { return clusters.back(); }

  FilePart file;
  std::vector<FilePart> friends;
  std::vector<std::int64_t> clusters{0};  ///< See Dataset::clusters.
};

/// A source's open files, for one thread. The input's own columns hide those of friends.
class OpenSource {
 public:
  /// Opens the files again. Throws if they are no longer what they were.
  OpenSource(const RootFiles& root, const Source& source);
  /// `datasets` are the input's and then the friends'.
  OpenSource(const RootFiles& root, const Source& source, std::vector<std::shared_ptr<Dataset>> datasets);

  /// See Dataset.
  std::unique_ptr<Column> column(const std::string& name);
  void begin_range(std::int64_t first, std::int64_t end);
  std::vector<std::string> column_names();
  /// The message for a column that is not there.
  std::string no_column(const std::string& name);

 private:
  const RootFiles& root_;
  const Source& source_;
  std::vector<std::shared_ptr<Dataset>> datasets_;
};

}  // namespace inloop::cli
