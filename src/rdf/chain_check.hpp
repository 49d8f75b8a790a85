// ROOT reads a branch of every file in a chain as the type that it has in the first. This notices, as each file opens.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "rdf/internals.hpp"

namespace inloop::rdf {

class ChainFiles;

/// For the branches that one Define reads. All the threads of a loop share it.
class ChainCheck {
 public:
  /// Adds a hidden column to the frame, whose name is made from `owner`. `branches` are columns of the dataset. Null
  /// if there is nothing to compare. A fault's message starts with `model`.
  static std::shared_ptr<const ChainCheck> book(const detail::Frame& frame, const std::string& owner,
                                                const Texts& branches, const std::string& model);

  /// Null until a file has opened that ROOT would misread.
  const std::string* fault() const { return has_fault_.load(std::memory_order_acquire) ? &fault_ : nullptr; }

 private:
  /// The frame's own chain, or a friend's.
  struct Chain {
    std::shared_ptr<ChainFiles> files;
    std::map<std::string, Texts> leaves;  ///< By column.
    std::vector<std::atomic<bool>> is_checked;
    std::atomic<bool> is_all_checked = false;
  };

  static void on_sample(void* self, const std::string& sample);
  void check(Chain& chain, std::size_t file, bool is_open);
  void check_all(Chain& chain);
  void look_ahead(ChainFiles& files, std::size_t after) const;

  std::map<void*, Chain> chains_;  ///< By TChain.
  void* own_ = nullptr;
  std::string model_;
  bool hears_every_loop_ = true;
  bool ends_at_bare_tree_ = false;
  bool plain_errors_ = false;
  std::once_flag first_fault_;
  std::string fault_;
  std::atomic<bool> has_fault_ = false;
};

}  // namespace inloop::rdf
