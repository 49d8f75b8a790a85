// What booking must know of a frame, and only ROOT's interpreter can find out.
//
// ROOT has no public way to a frame's tree, or to the columns that a Define reads. This code reaches into the releases
// that are known, and into no other, since code that fails to compile would break the interpreter for the whole job.
// It is compiled in every job, so it holds no more than the questions.
#include "rdf/internals.hpp"

#include "rdf/glue.hpp"

namespace inloop::rdf {
namespace {

constexpr const char* includes = R"(
#include <RVersion.h>
#if ROOT_VERSION_CODE >= ROOT_VERSION(6, 37, 0) && ROOT_VERSION_CODE < ROOT_VERSION(6, 41, 0)
#include <ROOT/RTTreeDS.hxx>
#endif
#include <TChain.h>
#include <TFile.h>
#include <TFriendElement.h>
#include <TLeaf.h>
)";

constexpr const char* code = R"code(
#if ROOT_VERSION_CODE >= ROOT_VERSION(6, 26, 0) && ROOT_VERSION_CODE < ROOT_VERSION(6, 41, 0)
using Texts = std::vector<std::string>;
using Register = ROOT::Internal::RDF::RColumnRegister;
using Define = ROOT::Detail::RDF::RDefineBase;
using Variation = ROOT::Internal::RDF::RVariationBase;

// An explicit instantiation may name a private member.
enum { node_loop, node_columns, variations, define_inputs, define_columns, variation_inputs, variation_columns };
template <int key> struct Key { friend auto pointer(Key); };
template <int key, class T, T value> struct Open { friend auto pointer(Key<key>) { return value; } };
template struct Open<node_loop, decltype(&ROOT::RDF::RNode::fLoopManager), &ROOT::RDF::RNode::fLoopManager>;
template struct Open<node_columns, decltype(&ROOT::RDF::RNode::fColRegister), &ROOT::RDF::RNode::fColRegister>;
template struct Open<variations, decltype(&Register::fVariations), &Register::fVariations>;
template struct Open<define_inputs, decltype(&Define::fColumnNames), &Define::fColumnNames>;
template struct Open<define_columns, decltype(&Define::fColRegister), &Define::fColRegister>;
template struct Open<variation_inputs, decltype(&Variation::fInputColumns), &Variation::fInputColumns>;
template struct Open<variation_columns, decltype(&Variation::fColumnRegister), &Variation::fColumnRegister>;
template <int key, class T> auto& member(T& object) { return object.*pointer(Key<key>()); }
ROOT::RDF::RNode& frame(void* node) { return *static_cast<ROOT::RDF::RNode*>(node); }

#if ROOT_VERSION_CODE < ROOT_VERSION(6, 27, 0)
Define* define_of(const Register& columns, const std::string& name) {
  return columns.GetColumns().count(name) ? columns.GetColumns().at(name).get() : nullptr;
}
Variation& variation_of(Variation& entry) { return entry; }
#else
Define* define_of(const Register& columns, const std::string& name) { return columns.GetDefine(name); }
Variation& variation_of(ROOT::Internal::RDF::RVariationsWithReaders& entry) { return entry.GetVariation(); }
#endif

const void* columns(void* node) { return &member<node_columns>(frame(node)); }
const Register& known(const void* columns) { return *static_cast<const Register*>(columns); }
void resolve(const void* columns, std::string& name) { name = std::string(known(columns).ResolveAlias(name)); }

struct Step { const Texts* inputs; const void* columns; const char* kind; };
Step define(const void* columns, const std::string& name) {
  Define* by = define_of(known(columns), name);
  return by ? Step{&member<define_inputs>(*by), &member<define_columns>(*by), typeid(*by).name()} : Step{};
}
std::size_t variation_count(const void* columns) { return member<variations>(known(columns))->size(); }
void each_variation(const void* columns, const std::string& name, void (*visit)(void*, const Step&), void* visitor) {
  for (auto own = member<variations>(known(columns))->equal_range(name); own.first != own.second; ++own.first) {
    Variation& by = variation_of(*own.first->second);
    visit(visitor, Step{&member<variation_inputs>(by), &member<variation_columns>(by), ""});
  }
}
void copy(void* node, const std::string& from, const std::string& to) { frame(node) = frame(node).Define(to, from); }

void* tree(void* node) {
#if ROOT_VERSION_CODE < ROOT_VERSION(6, 37, 0)
  return member<node_loop>(frame(node))->GetTree();
#else
  auto* source = dynamic_cast<ROOT::Internal::RDF::RTTreeDS*>(member<node_loop>(frame(node))->GetDataSource());
  return source ? source->GetTree() : nullptr;
#endif
}
bool has_no_dataset(void* node) { return !member<node_loop>(frame(node))->GetDataSource() && !tree(node); }
bool has_threads() { return ROOT::IsImplicitMTEnabled(); }

// A leaf of a friend that is stored with a file's tree is named after that friend.
void describe(TLeaf* leaf, bool is_of_stored_friend, Texts& found) {
  TLeaf* counter = leaf->GetLeafCount();
  TString name = leaf->GetFullName(), lengths;
  if (is_of_stored_friend) name.Prepend(".").Prepend(leaf->GetBranch()->GetTree()->GetName());
  if (counter) lengths.Form("[%s]", counter->GetName());
  if (leaf->GetLenStatic() != 1 && !leaf->InheritsFrom("TLeafC")) lengths += TString::Format("[%d]", leaf->GetLenStatic());
  const char* texts[] = {name.Data(), leaf->GetTypeName(), lengths.Data(), counter ? counter->GetTypeName() : "",
                         leaf->IsRange() ? "yes" : ""};
  for (const char* text : texts) found.push_back(text);
}
TTree* friend_at(TTree* tree, int i) { return static_cast<TFriendElement*>(tree->GetListOfFriends()->At(i))->GetTree(); }
int friends(TTree* tree) { return tree->GetListOfFriends() ? tree->GetListOfFriends()->GetSize() : 0; }
TTree* holder_of(TTree* tree, TLeaf* leaf, int depth) {
  if (!tree || depth > 8) return nullptr;
  TTree* found = tree->GetTree() == leaf->GetBranch()->GetTree() ? tree : nullptr;
  for (int i = 0; !found && i < friends(tree); ++i) found = holder_of(friend_at(tree, i), leaf, depth + 1);
  return found;
}
Texts leaf(void* given, const std::string& column, void*& holder) {
  TTree* tree = static_cast<TTree*>(given);
  TBranch* branch = tree->GetBranch(column.c_str());
  TLeaf* leaf = branch && branch->GetNleaves() == 1 ? static_cast<TLeaf*>(branch->GetListOfLeaves()->At(0))
                                                    : tree->FindLeaf(column.c_str());
  Texts found;
  if (!leaf) return found;
  TTree* own = holder_of(tree, leaf, 0);
  holder = own ? own : tree;
  describe(leaf, !own, found);
  return found;
}
std::size_t files(void* tree, Texts* found) {
  auto* chain = dynamic_cast<TChain*>(static_cast<TTree*>(tree));
  for (int i = 0; chain && found && i < chain->GetNtrees(); ++i) {
    found->push_back(chain->GetListOfFiles()->At(i)->GetTitle());
    found->push_back(chain->GetListOfFiles()->At(i)->GetName());
  }
  return chain ? chain->GetNtrees() : 0;
}
long long leaves(const std::string& path, const std::string& name, Texts& found) {
  TDirectory::TContext current;
  TFile* file = TFile::Open(path.c_str(), "READ_WITHOUT_GLOBALREGISTRATION");
  auto* tree = file ? dynamic_cast<TTree*>(file->Get(name.c_str())) : nullptr;
  for (int k = -1; tree && k < friends(tree); ++k) {
    TTree* holder = k < 0 ? tree : friend_at(tree, k);
    TObjArray* list = holder ? holder->GetListOfLeaves() : nullptr;
    for (int i = 0; list && i < list->GetEntriesFast(); ++i) describe(static_cast<TLeaf*>(list->At(i)), k >= 0, found);
  }
  const long long entries = tree ? tree->GetEntries() : -1;
  delete file;
  return entries;
}
struct { long version; const void* functions[12]; } internals = {
    gROOT->GetVersionInt(),
    {(void*)columns, (void*)resolve, (void*)define, (void*)variation_count, (void*)each_variation, (void*)copy,
     (void*)has_no_dataset, (void*)has_threads, (void*)tree, (void*)leaf, (void*)files, (void*)leaves}};
#else
struct { long version; const void* functions[12]; } internals = {};
#endif
)code";
static_assert(sizeof(Internals) == 13 * sizeof(void*));

}  // namespace

const Internals& internals_of(const detail::Frame& frame) {
  return *reinterpret_cast<const Internals*>(compile_once(frame, includes, code, "internals"));
}

}  // namespace inloop::rdf
