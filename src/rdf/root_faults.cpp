// Faults of ROOT 6.36 and 6.38 that would crash a loop or corrupt its scores, as far as booking can see them.
#include "rdf/root_faults.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>

#include "core/element.hpp"
#include "rdf/column.hpp"
#include "rdf/glue.hpp"

namespace inloop::rdf {
namespace {

/// Opening a file takes up to some tens of milliseconds. Of a longer chain, so many are looked at, evenly spaced.
constexpr std::size_t max_files = 64;

using Texts = std::vector<std::string>;

enum Origin : int { dataset, defined, defined_from_nothing };

/// What only the interpreter can ask of ROOT. The code below declares it again, and must agree.
struct Questions {
  /// Also resolves an alias.
  int (*origin)(void* node, std::string& column);
  /// The full name, the type and the counter's type of a tree's leaf; nothing if it is not one.
  Texts (*leaf)(void* node, const std::string& column);
  /// The path and the tree's name of each file of a chain.
  Texts (*files)(void* node);
  /// The full name and the type of each leaf. False if the tree cannot be opened.
  bool (*leaves)(const std::string& path, const std::string& tree, Texts& found);
  void (*copy)(void* node, const std::string& from, const std::string& to);
  /// Whether the frame has no data source, on the release whose HasColumn then crashes.
  bool (*cannot_be_asked)(void* node);
};

/// It reaches into certain releases' internals, and code that fails to compile would break the interpreter for the job.
constexpr const char* code = R"(
#if ROOT_VERSION_CODE >= ROOT_VERSION(6, 38, 0) && ROOT_VERSION_CODE < ROOT_VERSION(6, 39, 0)
using Texts = std::vector<std::string>;
using Node = ROOT::RDF::RNode;
struct Inside : ROOT::RDF::RInterfaceBase {
  static auto& columns(void* node) { return static_cast<Node*>(node)->*(&Inside::fColRegister); }
  static TTree* tree(void* node) {
    auto* source = dynamic_cast<ROOT::Internal::RDF::RTTreeDS*>((static_cast<Node*>(node)->*(&Inside::GetDataSource))());
    return source ? source->GetTree() : nullptr;
  }
};
struct Defined : ROOT::Detail::RDF::RDefineBase {
  static bool reads_nothing(RDefineBase* define) { return (define->*(&Defined::fColumnNames)).empty(); }
};
int origin(void* node, std::string& column) {
  column = std::string(Inside::columns(node).ResolveAlias(column));
  auto* define = Inside::columns(node).GetDefine(column);
  return !define ? 0 : Defined::reads_nothing(define) ? 2 : 1;
}
Texts leaf(void* node, const std::string& column) {
  TTree* tree = Inside::tree(node);
  if (!tree) return {};
  TBranch* branch = tree->GetBranch(column.c_str());
  TLeaf* found = branch && branch->GetNleaves() == 1 ? static_cast<TLeaf*>(branch->GetListOfLeaves()->At(0))
                                                     : tree->FindLeaf(column.c_str());
  if (!found) return {};
  TLeaf* counter = found->GetLeafCount();
  return {found->GetFullName().Data(), found->GetTypeName(), counter ? counter->GetTypeName() : ""};
}
Texts files(void* node) {
  Texts found;
  auto* chain = dynamic_cast<TChain*>(Inside::tree(node));
  for (int i = 0; chain && i < chain->GetNtrees(); ++i) {
    found.push_back(chain->GetListOfFiles()->At(i)->GetTitle());
    found.push_back(chain->GetListOfFiles()->At(i)->GetName());
  }
  return found;
}
bool leaves(const std::string& path, const std::string& name, Texts& found) {
  TDirectory::TContext current;
  TFile* file = TFile::Open(path.c_str(), "READ_WITHOUT_GLOBALREGISTRATION");
  auto* tree = file ? dynamic_cast<TTree*>(file->Get(name.c_str())) : nullptr;
  for (int i = 0; tree && i < tree->GetListOfLeaves()->GetEntriesFast(); ++i) {
    auto* leaf = static_cast<TLeaf*>(tree->GetListOfLeaves()->At(i));
    found.push_back(leaf->GetFullName().Data());
    found.push_back(leaf->GetTypeName());
  }
  const bool opened = tree != nullptr;
  delete file;
  return opened;
}
void copy(void* node, const std::string& from, const std::string& to) {
  *static_cast<Node*>(node) = static_cast<Node*>(node)->Define(to, from);
}
const void* const questions[] = {(void*)origin, (void*)leaf, (void*)files, (void*)leaves, (void*)copy, nullptr};
#elif ROOT_VERSION_CODE >= ROOT_VERSION(6, 36, 0) && ROOT_VERSION_CODE < ROOT_VERSION(6, 37, 0)
bool cannot_be_asked(void* node) {
  return ROOT::Internal::RDF::GetDataSourceLabel(*static_cast<ROOT::RDF::RNode*>(node)) == "EmptyDS";
}
const void* const questions[] = {nullptr, nullptr, nullptr, nullptr, nullptr, (void*)cannot_be_asked};
#else
const void* const questions[6] = {};
#endif
)";

constexpr const char* includes = R"(
#include <RVersion.h>
#if ROOT_VERSION_CODE >= ROOT_VERSION(6, 38, 0) && ROOT_VERSION_CODE < ROOT_VERSION(6, 39, 0)
#include <ROOT/RTTreeDS.hxx>
#include <TChain.h>
#include <TFile.h>
#include <TLeaf.h>
#endif
)";

const Questions& questions_for(const detail::Frame& frame) {
  return *reinterpret_cast<const Questions*>(compile_once(frame, includes, code, "questions"));
}

using Leaves = std::map<std::string, std::string>;

/// Null if the file is not on this machine's disks, or cannot be opened. A job books many columns on one chain.
std::shared_ptr<const Leaves> leaves_of(const Questions& ask, const std::string& path, const std::string& tree) {
  static std::mutex mutex;
  static std::map<std::string, std::shared_ptr<const Leaves>> known;
  std::error_code error;
  const auto written = std::filesystem::last_write_time(path, error);
  if (error) return nullptr;
  const auto stamp = static_cast<std::int64_t>(written.time_since_epoch().count());
  const std::string key = text(std::filesystem::absolute(path, error).string(), "\n", tree, "\n", stamp);
  if (const std::scoped_lock lock(mutex); known.contains(key)) return known[key];
  Texts found;
  if (!ask.leaves(path, tree, found)) return nullptr;
  const auto leaves = std::make_shared<Leaves>();
  for (std::size_t i = 0; i < found.size(); i += 2) leaves->emplace(found[i], found[i + 1]);
  const std::scoped_lock lock(mutex);
  if (known.size() >= 4 * max_files) known.clear();
  return known[key] = leaves;
}

/// ROOT takes the bytes of each file for the first one's type. Integers of one size are the same bytes.
bool read_alike(const std::string& a, const std::string& b) {
  const std::optional<RootType> first = parse_column_type(a);
  const std::optional<RootType> second = parse_column_type(b);
  if (!first || !second) return a == b;
  const auto [x, x_depth] = first->type;
  const auto [y, y_depth] = second->type;
  return x_depth == y_depth && is_floating(x) == is_floating(y) && element_size(x) == element_size(y);
}

struct Leaf {
  std::string column;
  std::string name;
  std::string type;
};

void check_chain(const Questions& ask, const detail::Frame& frame, const std::vector<Leaf>& used) {
  const Texts files = ask.files(frame.node);
  const std::size_t count = files.size() / 2;
  const std::size_t seen = std::min(count, max_files);
  bool has_begun = false;
  for (std::size_t k = 0; count > 1 && k < seen; ++k) {
    const std::size_t i = k * (count - 1) / (seen - 1);
    const std::string& path = files[2 * i];
    const std::shared_ptr<const Leaves> leaves = leaves_of(ask, path, files[(2 * i) + 1]);
    if (!leaves) continue;
    if (leaves->empty() && has_begun && i + 1 < count && frame.slots() == 1) {
      fail("the tree in ", quote(path), " has no branches, and ROOT would end the loop there; leave that file out");
    }
    has_begun = has_begun || !leaves->empty();
    for (const Leaf& leaf : used) {
      const auto found = leaves->find(leaf.name);
      if (found == leaves->end() || read_alike(leaf.type, found->second)) continue;
      fail("column ", quote(leaf.column), " is ", printable(leaf.type), ", but ", printable(found->second), " in ",
           quote(path), ", where ROOT would misread it; give such files a frame of their own, or use inloop apply");
    }
  }
}

}  // namespace

bool has_column(const detail::Frame& frame, const std::string& column) {
  const Questions& ask = questions_for(frame);
  if (!ask.cannot_be_asked || !ask.cannot_be_asked(frame.node)) return frame.has_column(column);
  std::string why;
  return !frame.column_type(column, why).empty();
}

void avoid_root_faults(const detail::Frame& frame, const std::string& owner, std::vector<std::string>& columns) {
  const Questions& ask = questions_for(frame);
  if (!ask.origin) return;
  std::vector<Leaf> used;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    std::string name = columns[i];
    const int origin = ask.origin(frame.node, name);
    // A varied Define aborts if it reads a DefinePerSample, which is defined from no column, but it may read a copy.
    if (origin == defined_from_nothing && !name.starts_with("rdf") && frame.has_variations()) {
      columns[i] = text("rdfinloop_", owner, "_", i, "_");
      ask.copy(frame.node, name, columns[i]);
    }
    const Texts leaf = origin == dataset ? ask.leaf(frame.node, name) : Texts();
    if (leaf.empty()) continue;
    if (leaf[2] == "Char_t" || leaf[2] == "UChar_t") {
      fail("column ", quote(columns[i]), " is counted in 8 bits, on which ROOT's frames crash; use inloop apply");
    }
    used.push_back({columns[i], leaf[0], leaf[1]});
  }
  if (!used.empty()) check_chain(ask, frame, used);
}

}  // namespace inloop::rdf
