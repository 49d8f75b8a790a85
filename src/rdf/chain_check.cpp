// ROOT reads a branch of every file in a chain as the type that it has in the first. This notices, as each file opens.
#include "rdf/chain_check.hpp"

#include <optional>
#include <stdexcept>

#include "core/element.hpp"
#include "rdf/column.hpp"
#include "rdf/glue.hpp"

namespace inloop::rdf {

/// The files of one chain. Its Defines share them, so that a file is opened once for all.
class ChainFiles {
 public:
  struct Tree {
    long long entries = 0;
    std::map<std::string, Texts> leaves;
  };

  static std::shared_ptr<ChainFiles> of(const Internals& root, void* chain) {
    static std::mutex mutex;
    static std::map<void*, std::weak_ptr<ChainFiles>> known;
    const std::scoped_lock lock(mutex);
    std::erase_if(known, [](const auto& entry) { return entry.second.expired(); });
    std::shared_ptr<ChainFiles> files = known[chain].lock();
    Texts listed;
    root.files(chain, &listed);
    if (!files || files->listed_ != listed) {
      known[chain] = files = std::make_shared<ChainFiles>(root, std::move(listed));
    }
    return files;
  }

  ChainFiles(const Internals& root, Texts listed) : root_(root), listed_(std::move(listed)) {
    for (std::size_t i = 0; i < size(); ++i) places_.emplace(text(path(i), "/", listed_[(2 * i) + 1]), i);
  }

  std::size_t size() const { return listed_.size() / 2; }
  const std::string& path(std::size_t file) const { return listed_[2 * file]; }
  /// The places of a sample in the chain. There are none if ROOT spells it otherwise than the chain does.
  auto places(const std::string& sample) const { return places_.equal_range(sample); }

  /// Null if it cannot be opened.
  std::shared_ptr<const Tree> open(std::size_t file) {
    if (const std::scoped_lock lock(mutex_); recent_.contains(file)) return recent_[file];
    Texts found;
    const auto tree = std::make_shared<Tree>(root_.leaves(path(file), listed_[(2 * file) + 1], found));
    if (tree->entries < 0) return nullptr;
    for (auto leaf = found.begin(); leaf != found.end(); leaf += LeafText::size) {
      tree->leaves.emplace(leaf[LeafText::name], Texts(leaf, leaf + LeafText::size));
    }
    const std::scoped_lock lock(mutex_);
    if (recent_.size() == max_recent) recent_.clear();
    return recent_[file] = tree;
  }

 private:
  static constexpr std::size_t max_recent = 64;

  const Internals& root_;
  Texts listed_;
  std::multimap<std::string, std::size_t> places_;
  std::mutex mutex_;
  std::map<std::size_t, std::shared_ptr<const Tree>> recent_;
};

namespace {

constexpr const char* hook_code = R"(
void hook(void* node, const std::string& name, const std::shared_ptr<void>& state,
          void (*on_sample)(void*, const std::string&)) {
  auto& frame = *static_cast<ROOT::RDF::RNode*>(node);
  frame = frame.DefinePerSample(name, [state, on_sample](unsigned, const ROOT::RDF::RSampleInfo& sample) {
    on_sample(state.get(), sample.AsString());
    return true;
  });
}
)";
using Hook = void (*)(void* node, const std::string& name, const std::shared_ptr<void>& state,
                      void (*on_sample)(void*, const std::string&));

/// A count is never negative or huge, so its sign does not matter. That of NanoAOD has changed.
bool types_agree(const std::string& a, const std::string& b, bool are_counts) {
  const std::optional<RootType> first = parse_column_type(a);
  const std::optional<RootType> second = parse_column_type(b);
  if (!first || !second) return a == b;
  if (first->type.depth != 0 || second->type.depth != 0) return first->spelling == second->spelling;
  const ElementType x = first->type.element;
  const ElementType y = second->type.element;
  return x == y || (are_counts && element_size(x) == element_size(y));
}

bool read_alike(const Texts& a, const Texts& b) {
  const bool are_counts = !a[LeafText::is_counter].empty() && !b[LeafText::is_counter].empty();
  return types_agree(a[LeafText::type], b[LeafText::type], are_counts) &&
         a[LeafText::lengths] == b[LeafText::lengths] &&
         types_agree(a[LeafText::counter_type], b[LeafText::counter_type], true);
}

std::string type_of(const Texts& leaf) {
  const std::string& counter = leaf[LeafText::counter_type];
  return printable(text(leaf[LeafText::type], leaf[LeafText::lengths], counter.empty() ? "" : " counted by ", counter));
}

}  // namespace

std::shared_ptr<const ChainCheck> ChainCheck::book(const detail::Frame& frame, const std::string& owner,
                                                   const Texts& branches, const std::string& model) {
  const Internals& root = internals_of(frame);
  const auto self = std::make_shared<ChainCheck>();
  self->own_ = root.version == 0 ? nullptr : root.tree(frame.node);
  if (!self->own_) return nullptr;
  const auto chain_of = [&](void* tree) -> Chain* {
    if (root.files(tree, nullptr) < 2) return nullptr;
    Chain& chain = self->chains_[tree];
    if (chain.files) return &chain;
    chain.files = ChainFiles::of(root, tree);
    chain.is_checked = std::vector<std::atomic<bool>>(chain.files->size());
    return &chain;
  };
  for (const std::string& branch : branches) {
    void* holder = nullptr;
    const Texts leaf = root.leaf(self->own_, branch, holder);
    if (Chain* const chain = leaf.empty() ? nullptr : chain_of(holder)) chain->leaves[branch] = leaf;
  }
  if (self->chains_.empty()) return nullptr;
  self->model_ = model;
  self->hears_every_loop_ = root.version >= 62800;
  self->ends_at_bare_tree_ = root.version / 100 == 638 && !root.has_threads();
  self->plain_errors_ = frame.plain_errors;
  const auto hook = reinterpret_cast<Hook>(compile_once(frame, "", hook_code, "hook"));
  hook(frame.node, text("rdfinloop_", owner, "_files_"), self, on_sample);
  return self;
}

/// ROOT does not tell when a friend's next file opens, so those are all checked at the start.
void ChainCheck::on_sample(void* self, const std::string& sample) {
  ChainCheck& that = *static_cast<ChainCheck*>(self);
  for (auto& [tree, chain] : that.chains_) {
    auto [place, end] = chain.files->places(sample);
    if (tree != that.own_ || place == end || !that.hears_every_loop_) {
      that.check_all(chain);
      continue;
    }
    for (; place != end; ++place) that.check(chain, place->second, true);
  }
}

void ChainCheck::check_all(Chain& chain) {
  if (chain.is_all_checked) return;
  for (std::size_t file = 0; file < chain.files->size(); ++file) check(chain, file, false);
  chain.is_all_checked = true;
}

void ChainCheck::check(Chain& chain, std::size_t file, bool is_open) {
  if (chain.is_checked[file]) return;
  const auto report = [&](const auto&... parts) {
    std::call_once(first_fault_, [&] { fault_ = text(model_, ": ", parts...); });
    has_fault_.store(true, std::memory_order_release);
  };
  const std::string& path = chain.files->path(file);
  const std::shared_ptr<const ChainFiles::Tree> tree = chain.files->open(file);
  if (!tree && is_open) report("cannot open ", quote(path), " again, to check the types of its branches");
  if (!tree || tree->entries == 0) return;
  for (const auto& [column, expected] : chain.leaves) {
    const auto found = tree->leaves.find(expected[LeafText::name]);
    if (found == tree->leaves.end() || read_alike(expected, found->second)) continue;
    report("column ", quote(column), " is ", type_of(expected), ", but ", type_of(found->second), " in ", quote(path),
           ", where ROOT would misread it; give such files a frame of their own, or use inloop apply");
  }
  if (ends_at_bare_tree_) look_ahead(*chain.files, file);
  chain.is_checked[file] = true;
}

/// It throws at once, since the loop may score no further event.
void ChainCheck::look_ahead(ChainFiles& files, std::size_t after) const {
  for (std::size_t file = after + 1; file + 1 < files.size(); ++file) {
    const std::shared_ptr<const ChainFiles::Tree> tree = files.open(file);
    if (!tree || (tree->entries != 0 && !tree->leaves.empty())) return;
    if (!tree->leaves.empty()) continue;
    const std::string message = text(model_, ": the tree in ", quote(files.path(file)),
                                     " has no branches, and ROOT would end the loop there; leave that file out");
    if (plain_errors_) throw std::runtime_error(message);
    throw Error(message);
  }
}

}  // namespace inloop::rdf
