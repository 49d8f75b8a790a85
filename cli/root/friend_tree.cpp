// Writing the scores.
#include <Compression.h>
#include <TTree.h>

#include <limits>

#include "root/datasets.hpp"
#include "root/draft_file.hpp"

namespace inloop::cli {
namespace {

/// Scores hardly repeat, so ROOT's usual level 5 takes most of a run's time to find nothing more.
const int compression = ROOT::CompressionSettings(ROOT::RCompressionSetting::EAlgorithm::kZSTD, 1);

/// What a branch is filled from.
class Buffer {
 public:
  virtual ~Buffer() = default;
  virtual void set(std::span<const Cell> values) = 0;
};

template <class T>
class BufferOf final : public Buffer {
 public:
  BufferOf(TTree& tree, const Branch& branch) : values_(1) {
    const char* name = branch.name.c_str();
    const TBranch* made = branch.is_collection ? tree.Branch(name, &values_) : tree.Branch(name, values_.data());
    if (made == nullptr) fail("cannot create branch ", in_quotes(branch.name));
  }

  void set(std::span<const Cell> values) override {
    values_.resize(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      values_[i] = std::is_integral_v<T> ? static_cast<T>(values[i].integer) : static_cast<T>(values[i].real);
    }
  }

 private:
  std::vector<T> values_;  ///< Always of one, for a scalar.
};

class Writer final : public FriendTree {
 public:
  Writer(const std::string& path, const std::string& name, const std::vector<Branch>& branches)
      : file_(path, compression) {
    check();
    const std::size_t slash = name.rfind('/');
    TDirectory* directory = &file_;
    if (slash != std::string::npos) {
      file_.mkdir(name.substr(0, slash).c_str());
      directory = file_.GetDirectory(name.substr(0, slash).c_str());
    }
    if (directory == nullptr || slash + 1 == name.size()) fail(in_quotes(name), " cannot name a tree");
    tree_ = new TTree(name.substr(slash + 1).c_str(), "Scores from inloop", 99, directory);  // The file owns it.
    // By default ROOT goes on in a second file at 100 GB, and holds 30 MB of compressed values before it writes.
    TTree::SetMaxTreeSize(std::numeric_limits<Long64_t>::max());
    tree_->SetAutoFlush(100'000);
    tree_->SetAutoSave(0);
    for (const Branch& branch : branches) {
      if (branch.type == ElementType::float32) buffers_.push_back(std::make_unique<BufferOf<float>>(*tree_, branch));
      if (branch.type == ElementType::float64) buffers_.push_back(std::make_unique<BufferOf<double>>(*tree_, branch));
      if (branch.type == ElementType::int64) buffers_.push_back(std::make_unique<BufferOf<Long64_t>>(*tree_, branch));
    }
  }

  void append(const std::vector<Values>& branches) override {
    for (std::size_t entry = 0; entry < branches[0].entries(); ++entry) {
      for (std::size_t i = 0; i < branches.size(); ++i) buffers_[i]->set(branches[i].of(entry));
      if (tree_->Fill() < 0) check(true);
    }
    check();
  }

  void close() override {
    check(file_.Write() <= 0);
    file_.Close();
    check();
  }

 private:
  void check(bool failed = false) const {
    check_root_errors();
    if (failed || file_.IsZombie() || file_.TestBit(TFile::kWriteError)) {
      fail("cannot write the file; is the disk full?");
    }
  }

  std::vector<std::unique_ptr<Buffer>> buffers_;  ///< Before the file, whose tree points into them.
  DraftFile file_;
  TTree* tree_ = nullptr;
};

}  // namespace

std::unique_ptr<FriendTree> create_tree(const std::string& path, const std::string& name,
                                        const std::vector<Branch>& branches) {
  return std::make_unique<Writer>(path, name, branches);
}

}  // namespace inloop::cli
