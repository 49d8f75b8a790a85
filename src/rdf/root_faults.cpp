// Faults of ROOT that would crash a loop or corrupt its scores, as far as booking can see them.
#include "rdf/root_faults.hpp"

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "rdf/column.hpp"
#include "rdf/internals.hpp"

namespace inloop::rdf {
namespace {

bool is_entry_number(const std::string& name) { return name == "rdfentry_" || name == "tdfentry_"; }

/// A Define may use the number well, as the seed of a smearing, say. A fold that it gives is never the training's.
void check_entry_number(const detail::Frame& frame, const columns::Column& column, const Texts& sources) {
  const Internals& root = internals_of(frame);
  std::string name = column.name;
  root.is_from_nothing(frame.node, name);
  if (!is_entry_number(name) && !(column.is_in_fold && std::ranges::any_of(sources, is_entry_number))) return;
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
  std::set<std::string> all;
  for (const columns::Column& column : columns) {
    const Texts sources = root.sources(frame.node, column.name);
    check_entry_number(frame, column, sources);
    all.insert(sources.begin(), sources.end());
  }
  std::erase_if(all, is_entry_number);
  void* const tree = root.version / 100 == 638 ? root.tree(frame.node) : nullptr;
  for (const std::string& branch : all) {
    void* holder = nullptr;
    const Texts leaf = tree ? root.leaf(tree, branch, holder) : Texts();
    if (!leaf.empty() && leaf[LeafText::counter_type].ends_with("Char_t")) {
      fail("column ", quote(branch), " is counted in 8 bits, on which ROOT's frames crash; use inloop apply");
    }
  }
  return {all.begin(), all.end()};
}

/// In ROOT 6.38 a varied Define aborts if it reads a DefinePerSample, but it may read a copy.
void copy_where_needed(const detail::Frame& frame, const std::string& owner, std::vector<std::string>& columns) {
  const Internals& root = internals_of(frame);
  if (root.version / 100 != 638 || !frame.has_variations()) return;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    std::string name = columns[i];
    if (!root.is_from_nothing(frame.node, name) || name.starts_with("rdf")) continue;
    columns[i] = text("rdfinloop_", owner, "_", i, "_");
    root.copy(frame.node, name, columns[i]);
  }
}

}  // namespace inloop::rdf
