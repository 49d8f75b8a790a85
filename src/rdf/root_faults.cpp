// Faults of ROOT that would crash a loop or corrupt its scores, as far as booking can see them.
#include "rdf/root_faults.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/text.hpp"
#include "rdf/column.hpp"
#include "rdf/internals.hpp"

namespace inloop::rdf {
namespace {

bool is_entry_number(const std::string& name) { return name == "rdfentry_" || name == "tdfentry_"; }

/// Follows columns back, through all their variations, to those of the dataset.
class Trace {
 public:
  explicit Trace(const Internals& root) : root_(root) {}

  void add(const void* columns, std::string name) {
    root_.resolve(columns, name);
    // A later node has all the variations of an earlier one, so their number tells whether any is new.
    if (const std::size_t count = root_.variation_count(columns); count > variations_[name]) {
      variations_[name] = count;
      const auto visit = [](void* self, const Step& step) { static_cast<Trace*>(self)->follow(step); };
      root_.each_variation(columns, name, visit, this);
    }
    const Step step = root_.define(columns, name);
    if (step.inputs) return follow(step);
    branches.insert(name);
  }

  std::set<std::string> branches;
  bool has_entry_number = false;

 private:
  void follow(const Step& step) {
    if (!seen_.insert(step.inputs).second) return;
    const std::string_view kind = step.kind;
    // Our own Defines take the number only to tell one event from the next.
    has_entry_number |= kind.find("SlotAndEntry") != std::string::npos && kind.find("inloop_glue") == std::string::npos;
    for (const std::string& input : *step.inputs) add(step.columns, input);
  }

  const Internals& root_;
  std::set<const Texts*> seen_;
  std::map<std::string, std::size_t> variations_;
};

/// A Define may use the number well, as the seed of a smearing, say. A fold that it gives is never the training's.
void check_entry_number(const Internals& root, const detail::Frame& frame, const columns::Column& column) {
  std::string name = column.name;
  root.resolve(root.columns(frame.node), name);
  Trace trace(root);
  if (column.is_in_fold) trace.add(root.columns(frame.node), name);
  if (!is_entry_number(name) && !trace.has_entry_number) return;
  const bool is_shared_out = frame.is_distributed ? !root.has_no_dataset(frame.node)
                                                  : root.tree(frame.node) && (frame.slots() > 1 || root.has_threads());
  if (!is_shared_out) return;
  fail(is_entry_number(column.name) ? "" : text("column ", quote(column.name), " comes from rdfentry_, and "),
       "rdfentry_ is not the entry's number ", frame.is_distributed ? "in a distributed frame" : "with threads",
       ", so an event's score would change from run to run; use a stored column, such as the event's number");
}

}  // namespace

/// ROOT 6.36 crashes if a frame without a dataset is asked for a column that it lacks.
bool has_column(const detail::Frame& frame, const std::string& column) {
  const Internals& root = internals_of(frame);
  if (root.version / 100 != 636 || !root.has_no_dataset(frame.node)) return frame.has_column(column);
  std::string why;
  return !frame.column_type(column, why).empty();
}

Texts checked_sources(const detail::Frame& frame, const std::vector<columns::Column>& columns) {
  const Internals& root = internals_of(frame);
  if (root.version == 0) return {};
  Trace trace(root);
  for (const columns::Column& column : columns) {
    check_entry_number(root, frame, column);
    trace.add(root.columns(frame.node), column.name);
  }
  void* const tree = root.version / 100 == 638 ? root.tree(frame.node) : nullptr;
  for (const std::string& branch : trace.branches) {
    void* holder = nullptr;
    const Texts leaf = tree ? root.leaf(tree, branch, holder) : Texts();
    if (!leaf.empty() && leaf[LeafText::counter_type].ends_with("Char_t")) {
      fail("column ", quote(branch), " is counted in 8 bits, on which ROOT's frames crash; use inloop apply");
    }
  }
  return {trace.branches.begin(), trace.branches.end()};
}

/// In ROOT 6.38 a varied Define aborts if it reads a DefinePerSample, but it may read a copy.
void copy_where_needed(const detail::Frame& frame, const std::string& owner, std::vector<std::string>& columns) {
  const Internals& root = internals_of(frame);
  if (root.version / 100 != 638 || !frame.has_variations()) return;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    std::string name = columns[i];
    root.resolve(root.columns(frame.node), name);
    const Texts* const inputs = root.define(root.columns(frame.node), name).inputs;
    if (!inputs || !inputs->empty() || name.starts_with("rdf")) continue;
    columns[i] = text("rdfinloop_", owner, "_", i, "_");
    root.copy(frame.node, name, columns[i]);
  }
}

}  // namespace inloop::rdf
