// The names under which a tree's leaves can be asked for.
#include "root/tree_names.hpp"

#include <TLeaf.h>

#include "core/text.hpp"

namespace inloop::cli {
namespace {

constexpr int longest_alias_chain = 16;

/// "p.cov" for the member "p.cov[21]", and "event" for the object "event.".
std::string bare(std::string name) {
  if (ends_with(name, "]")) name = name.substr(0, name.find('['));
  if (ends_with(name, ".")) name.pop_back();
  return name;
}

}  // namespace

TreeNames::TreeNames(TTree& tree) : tree_(tree) {
  for (TObject* branch : *tree.GetListOfBranches()) add(*static_cast<TBranch*>(branch));
}

void TreeNames::add(TBranch& branch) {
  const std::string whole = branch.GetFullName().Data();
  const std::string own = branch.GetName();
  const bool has_branches = !branch.GetListOfBranches()->IsEmpty();
  const bool is_one_leaf = !has_branches && branch.GetListOfLeaves()->GetEntries() == 1;
  const std::size_t first_member = all_.size();
  for (TObject* inner : *branch.GetListOfBranches()) add(*static_cast<TBranch*>(inner));
  for (TObject* object : *branch.GetListOfLeaves()) {
    auto* leaf = static_cast<TLeaf*>(object);
    const std::string name = leaf->GetName();
    const std::string dotted = bare(whole) + "." + name;
    if (has_branches) {
      // The leaf "Jet_" of a split collection is its length.
      if (name == bare(own) + "_") add({bare(whole) + "_", leaf}, {{shortened, bare(whole) + "_"}, {shortened, name}});
    } else if (is_one_leaf) {
      add({all_.emplace_back(whole), leaf},
          {{full, whole}, {shortened, bare(whole)}, {shortened, own}, {shortened, bare(own)}, {shortened, dotted}});
    } else {
      add({all_.emplace_back(dotted), leaf}, {{full, dotted}, {shortened, bare(own) + "." + name}});
    }
  }
  if (is_one_leaf) return;
  add({whole, nullptr, {all_.begin() + first_member, all_.end()}},
      {{full, whole}, {shortened, bare(whole)}, {shortened, own}});
}

void TreeNames::add(Target target, std::initializer_list<std::pair<Rank, std::string>> names) {
  for (const auto& [rank, name] : names) {
    std::vector<std::size_t>& found = by_rank_[rank][name];
    if (found.empty() || found.back() != targets_.size()) found.push_back(targets_.size());
  }
  targets_.push_back(std::move(target));
}

TLeaf* TreeNames::find(const std::string& name, int aliases_followed) const {
  for (const Rank rank : {full, shortened}) {
    if (TLeaf* leaf = find(name, rank)) return leaf;
  }
  const char* alias = tree_.GetAlias(name.c_str());
  if (alias == nullptr) return nullptr;
  TLeaf* leaf = aliases_followed < longest_alias_chain ? find(alias, aliases_followed + 1) : nullptr;
  if (leaf != nullptr) return leaf;
  fail(quote(name), " is an alias of ", quote(alias), ", which is not a branch; give that formula in its place");
}

TLeaf* TreeNames::find(const std::string& name, Rank rank) const {
  const auto found = by_rank_[rank].find(name);
  if (found == by_rank_[rank].end()) return nullptr;
  if (found->second.size() > 1) {
    std::vector<std::string> names;
    for (const std::size_t target : found->second) names.push_back(targets_[target].name);
    fail("column ", quote(name), " is ambiguous: it could be ", listed(names));
  }
  const Target& target = targets_[found->second[0]];
  if (target.leaf != nullptr) return target.leaf;
  fail("column ", quote(name), " is not a number or a collection of numbers; its members are ", listed(target.members));
}

}  // namespace inloop::cli
