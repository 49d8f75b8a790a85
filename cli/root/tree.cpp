// Reading a TTree, and the friends that are stored with it.
#include <TFriendElement.h>
#include <TTree.h>
#include <TVirtualIndex.h>

#include <algorithm>

#include "apply/friend_columns.hpp"
#include "root/basket_column.hpp"
#include "root/tree_names.hpp"

namespace inloop::cli {
namespace {

/// A friend's column, in the order of the entries of `tree`.
class IndexedColumn final : public Column {
 public:
  IndexedColumn(std::string name, std::unique_ptr<Column> column, TTree& tree, TVirtualIndex& index)
      : Column(column->type), name_(std::move(name)), column_(std::move(column)), tree_(tree), index_(index) {}

  void read(std::int64_t first, std::int64_t end, Values& values) override {
    for (std::int64_t entry = first; entry < end; ++entry) {
      tree_.LoadTree(entry);
      const std::int64_t match = index_.GetEntryNumberFriend(&tree_);
      check_root_errors();
      if (match < 0) {
        fail("cannot read column ", quote(name_), " at entry ", entry, ": its friend has no such event");
      }
      column_->read(match, match + 1, values);
    }
  }

 private:
  std::string name_;
  std::unique_ptr<Column> column_;
  TTree& tree_;
  TVirtualIndex& index_;
};

class Tree final : public Dataset {
 public:
  Tree(std::unique_ptr<InputFile> file, TTree& tree, std::string name, Lineage lineage)
      : file_(std::move(file)), tree_(tree), name_(std::move(name)), lineage_(std::move(lineage)), names_(tree) {
    lineage_.push_back(file_->uuid() + name_);
    // ROOT would open every friend, used or not, so they are taken from it.
    if (TList* stored = tree_.GetListOfFriends()) {
      for (const TObject* object : *stored) {
        const auto& element = *static_cast<const TFriendElement*>(object);
        const std::string path = element.GetTitle();
        friends_.push_back({element.GetName(), path.empty() ? file_->path() : path, element.GetTreeName()});
      }
      stored->Delete();
    }
    tree_.SetMaxVirtualSize(0);
    // ROOT's default is a whole cluster of every branch, for each thread.
    tree_.SetCacheSize(8 << 20);
  }

  std::string name() const override { return name_; }
  std::int64_t entries() const override { return tree_.GetEntries(); }
  bool has_index() const override { return tree_.GetTreeIndex() != nullptr; }

  Origin origin() const override {
    Origin origin = file_->origin();
    for (const Friend& other : friends_) {
      if (!other.dataset) continue;
      const Origin own = other.dataset->origin();
      origin.stamp += text("+", own.uuid, "-", own.stamp);
    }
    return origin;
  }

  std::vector<std::string> records() const override { return file_->records(); }

  std::vector<std::int64_t> clusters() override {
    std::vector<std::int64_t> starts;
    TTree::TClusterIterator cluster = tree_.GetClusterIterator(0);
    for (Long64_t start = cluster(); start < tree_.GetEntries(); start = cluster()) {
      if (!starts.empty() && start <= starts.back()) break;
      starts.push_back(start);
    }
    starts.push_back(tree_.GetEntries());
    return starts;
  }

  std::vector<std::string> column_names() override { return names_.all(); }

  std::unique_ptr<Column> column(const std::string& name) override {
    if (TLeaf* leaf = names_.find(name)) return open_leaf(name, *leaf);
    return column_of_one(friends_, name, [&](Friend& other) { return column_of(other, name); });
  }

  std::string blind_spot() const override {
    const auto lost =
        std::find_if(friends_.begin(), friends_.end(), [](const Friend& other) { return !other.failure.empty(); });
    if (lost == friends_.end()) return {};
    return text("its friend ", quote(lost->name), " in ", printable(lost->path), " cannot be opened: ", lost->failure);
  }

  void begin_range(std::int64_t first, std::int64_t end) override {
    tree_.LoadTree(first);
    tree_.SetCacheEntryRange(first, end);
  }

 private:
  struct Friend {
    std::string name;
    std::string path;
    std::string tree;
    std::unique_ptr<Dataset> dataset;  ///< Opened when a column is first looked for.
    std::string failure;
  };

  /// Null if it cannot be opened.
  Tree* open(Friend& other) const {
    if (!other.dataset && other.failure.empty()) {
      try {
        other.dataset = open_dataset(other.path, {other.tree}, lineage_);
        if (dynamic_cast<Tree*>(other.dataset.get()) == nullptr) fail("the file has no such TTree");
      } catch (const Error& error) {
        other.failure = error.what();
      }
    }
    return dynamic_cast<Tree*>(other.dataset.get());
  }

  std::unique_ptr<Column> column_of(Friend& other, const std::string& name) {
    Tree* tree = open(other);
    if (tree == nullptr) return nullptr;
    if (std::count(lineage_.begin(), lineage_.end(), tree->lineage_.back()) != 0) return nullptr;
    std::unique_ptr<Column> column = friend_column(*tree, other.name, name);
    if (!column) return nullptr;
    if (TVirtualIndex* index = tree->tree_.GetTreeIndex()) {
      return std::make_unique<IndexedColumn>(name, std::move(column), tree_, *index);
    }
    if (tree->entries() < entries()) {
      fail("column ", quote(name), " is in a friend of ", tree->entries(), " entries, but the tree has ", entries());
    }
    return column;
  }

  std::unique_ptr<InputFile> file_;
  TTree& tree_;
  std::string name_;
  Lineage lineage_;
  TreeNames names_;
  std::vector<Friend> friends_;
};

}  // namespace

std::unique_ptr<Dataset> open_tree(std::unique_ptr<InputFile> file, const std::string& name, const Lineage& lineage) {
  auto* tree = (*file)->Get<TTree>(name.c_str());
  check_root_errors();
  if (tree == nullptr) fail("tree ", quote(name), " cannot be read");
  return std::make_unique<Tree>(std::move(file), *tree, name, lineage);
}

}  // namespace inloop::cli
