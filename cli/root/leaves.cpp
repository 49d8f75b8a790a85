// From what a tree says of a leaf to the layout of its bytes.
#include <TClassEdit.h>
#include <TLeafC.h>
#include <TLeafD32.h>
#include <TLeafF16.h>
#include <TROOT.h>
#include <TStreamerElement.h>
#include <TStreamerInfo.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "root/basket_column.hpp"

namespace inloop::cli {
namespace {

/// A packed leaf has no accessor for its range, and the way its title spells that has changed between versions.
template <class Leaf>
struct Packing : Leaf {
  static TStreamerElement* of(const TLeaf& leaf) {
    const auto* packed = dynamic_cast<const Leaf*>(&leaf);
    return packed != nullptr ? packed->*&Packing::fElement : nullptr;
  }
};

std::optional<StoredNumber> number_named(const std::string& type, TStreamerElement* packing = nullptr) {
  const TDataType* found = gROOT->GetType(type.c_str());
  return found != nullptr ? StoredNumber::of(found->GetType(), packing) : std::nullopt;
}

std::unique_ptr<Column> open_in_leaf_list(const std::string& name, TLeaf& wanted) {
  if (wanted.IsA() == TLeafC::Class()) refuse_column(name, "a string");
  std::vector<Field> fields;
  const TObjArray& leaves = *wanted.GetBranch()->GetListOfLeaves();
  for (const TObject* object : leaves) {
    const auto& leaf = *static_cast<const TLeaf*>(object);
    Field& field = fields.emplace_back(Field{.leaf = &leaf});
    if (leaf.IsA() == TLeafC::Class()) continue;
    TStreamerElement* packing = Packing<TLeafF16>::of(leaf);
    field.number = number_named(leaf.GetTypeName(), packing != nullptr ? packing : Packing<TLeafD32>::of(leaf));
    if (!field.number) refuse_column(name, leaf.GetTypeName());
    field.repeats = leaf.GetLenStatic();
    field.counter = leaf.GetLeafCount();
  }
  return open_field(name, *wanted.GetBranch(), std::move(fields), leaves.IndexOf(&wanted));
}

/// The type of a collection's items; empty for any other type.
std::string item_type(const std::string& type) {
  constexpr std::array collections = {"vector",
                                      "list",
                                      "forward_list",
                                      "deque",
                                      "set",
                                      "multiset",
                                      "unordered_set",
                                      "unordered_multiset",
                                      "ROOT::VecOps::RVec",
                                      "ROOT::RVec"};
  std::vector<std::string> parts;
  int nested = 0;
  TClassEdit::GetSplit(type.c_str(), parts, nested, TClassEdit::kDropStd);
  const bool is_collection = parts.size() > 1 && ends_with(type, ">") &&
                             std::count(std::begin(collections), std::end(collections), parts[0]) != 0;
  return is_collection ? parts[1] : "";
}

std::unique_ptr<Column> open_class(const std::string& name, TBranch& branch, const std::string& type, bool per_object) {
  std::string innermost = type;
  std::size_t depth = 0;
  for (std::string item; !(item = item_type(innermost)).empty(); ++depth) innermost = item;
  const std::optional<StoredNumber> number = depth != 0 ? number_named(innermost) : std::nullopt;
  if (!number) refuse_column(name, type);
  return open_collection(name, branch, *number, depth, per_object);
}

std::unique_ptr<Column> open_member(const std::string& name, TBranchElement& branch, TLeaf& leaf) {
  const int kind = branch.GetType();
  if (kind == TBranchElement::kClonesNode || kind == TBranchElement::kSTLNode) {
    return open_field(name, branch, {{.number = StoredNumber::of(kInt_t), .leaf = &leaf}}, 0);
  }
  const bool per_object = kind == TBranchElement::kClonesMemberNode || kind == TBranchElement::kSTLMemberNode;
  if (kind != TBranchElement::kLeafNode && !per_object) refuse_column(name, branch.GetClassName());
  if (branch.GetID() < 0) return open_class(name, branch, branch.GetClassName(), per_object);

  const TStreamerInfo* info = branch.GetInfo();
  check_root_errors();
  TStreamerElement* member = info != nullptr && branch.GetID() >= 0 ? info->GetElement(branch.GetID()) : nullptr;
  if (member == nullptr) refuse_column(name, "a member that the file does not describe");
  const int type = branch.GetStreamerType();
  const std::int64_t repeats = std::max(member->GetArrayLength(), 1);
  if (type >= TVirtualStreamerInfo::kObject) {
    if (repeats > 1) refuse_column(name, text("an array of ", member->GetTypeName()));
    return open_class(name, branch, member->GetTypeName(), per_object);
  }
  // A number's code is its EDataType, plus kOffsetL in an array or kOffsetP behind a pointer.
  const bool is_pointer = type > TVirtualStreamerInfo::kOffsetP;
  const std::optional<StoredNumber> number = StoredNumber::of(type % TVirtualStreamerInfo::kOffsetL, member);
  if (!number) refuse_column(name, member->GetTypeName());
  if (is_pointer && (per_object || repeats > 1)) {
    fail("column ", quote(name), " is several arrays behind pointers in each entry, which apply cannot read");
  }
  TLeaf* counter = nullptr;
  if (per_object || is_pointer) {
    TBranch* count = branch.GetBranchCount();
    counter = count != nullptr ? static_cast<TLeaf*>(count->GetListOfLeaves()->First()) : nullptr;
    if (counter == nullptr) refuse_column(name, "an array whose counter is not in the tree");
  }
  return open_field(name, branch, {{number, repeats, counter, is_pointer, &leaf}}, 0);
}

}  // namespace

std::unique_ptr<Column> open_leaf(const std::string& name, TLeaf& leaf) {
  TBranch& branch = *leaf.GetBranch();
  if (branch.IsA() == TBranch::Class()) return open_in_leaf_list(name, leaf);
  if (branch.IsA() == TBranchElement::Class()) return open_member(name, static_cast<TBranchElement&>(branch), leaf);
  refuse_column(name, leaf.GetTypeName());
}

}  // namespace inloop::cli
