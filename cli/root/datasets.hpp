// The parts of the ROOT module. ROOT's interpreter may compile them as one file, with the library of C++17.
#pragma once

#include <TFile.h>
#include <unistd.h>

#include <memory>
#include <string>
#include <vector>

#include "apply/files.hpp"
#include "core/text.hpp"

namespace inloop::cli {

/// The name of the TObjString that says how a file of scores was made.
inline constexpr const char* record_key = "inloop";

/// A whole ROOT file that is open for reading.
class InputFile {
 public:
  explicit InputFile(std::string path);

  const std::string& path() const { return path_; }
  std::string uuid() const;
  Origin origin() const;
  std::vector<std::string> records() const;
  TFile* operator->() const { return file_.get(); }
  TFile& operator*() const { return *file_; }

 private:
  struct Descriptor {
    // ROOT's interpreter refuses to define a private class's destructor anywhere else.
    ~Descriptor() {
      if (number >= 0) close(number);
    }
    int number = -1;
  };

  std::string path_;
  Descriptor descriptor_;  ///< Gives the file a name that ROOT does not misread.
  std::unique_ptr<TFile> file_;
};

/// A tree, and those of which it is a friend, each as its file's UUID and its name. Friends may be mutual.
using Lineage = std::vector<std::string>;

/// See RootFiles::open.
std::unique_ptr<Dataset> open_dataset(const std::string& path, const std::vector<std::string>& trees,
                                      const Lineage& lineage);
std::unique_ptr<Dataset> open_tree(std::unique_ptr<InputFile> file, const std::string& name, const Lineage& lineage);
std::unique_ptr<Dataset> open_ntuple(std::unique_ptr<InputFile> file, const std::string& name);
std::unique_ptr<FriendTree> create_tree(const std::string& path, const std::string& name,
                                        const std::vector<Branch>& branches);

/// See RootFiles::check.
void check_root_errors();

[[noreturn]] inline void refuse_column(const std::string& name, const std::string& type) {
  fail("column ", quote(name), " is ", printable(type), ", and not a number or a collection of numbers");
}

}  // namespace inloop::cli
