// From the readers' values to the layer's views, and back.
#include "apply/source_scorer.hpp"

#include <algorithm>
#include <cstring>
#include <span>

namespace inloop::cli {
namespace {

/// What is read at once: little enough that the columns are still in the cache when they are scored.
constexpr std::size_t run_bytes = 512 << 10;
constexpr std::int64_t shortest_run = 16;
constexpr std::int64_t longest_run = 4096;

columns::ColumnView view_of(const Values& values) {
  columns::ColumnView view{.values = values.bytes.data()};
  for (std::size_t level = 0; level < values.offsets.size(); ++level) {
    view.offsets[level] = values.offsets[level].data();
  }
  return view;
}

/// Integers of any width become int64.
void append(const columns::NewColumn& score, const columns::ColumnView& view, std::int64_t count, Values& branch) {
  for (int level = 0; level < score.depth; ++level) {
    const std::int64_t* offsets = view.offsets[level];
    for (std::int64_t i = 0; i < count; ++i) branch.add_list(level, offsets[i + 1] - offsets[i]);
    count = offsets[count];
  }
  if (count == 0) return;
  std::byte* to = branch.grow(count);
  with_type(score.element, [&]<class T>(T) {
    if constexpr (std::is_floating_point_v<T>) {
      std::memcpy(to, view.values, count * sizeof(T));
    } else {
      for (const T value : std::span(static_cast<const T*>(view.values), count)) {
        const auto wide = static_cast<std::int64_t>(value);  // NOLINT(bugprone-signed-char-misuse): a number
        if (value > 0 && wide < 0) fail("the score ", +value, " is too large for branch ", quote(score.name));
        std::memcpy(std::exchange(to, to + sizeof wide), &wide, sizeof wide);
      }
    }
  });
}

}  // namespace

SourceScorer::SourceScorer(const RootFiles& root, const Source& source, const Plan& plan)
    : plan_(plan), source_(root, source), workspace_(plan.scorer()), run_length_(shortest_run) {
  if (!plan.suits(source_)) fail("the file was changed while it was being read");
  for (const columns::Column& column : plan.scorer().columns()) {
    inputs_.emplace_back(readers_.emplace_back(source_.column(column.name))->type);
  }
  for (const std::string& name : plan.kept()) kept_.push_back(source_.column(name));
}

std::vector<Values> SourceScorer::score(std::int64_t first, std::int64_t end) {
  std::vector<Values> branches;
  for (const Branch& branch : plan_.branches()) branches.emplace_back(branch.type);
  source_.begin_range(first, end);
  while (first < end) {
    const std::int64_t entries = std::min(run_length_, end - first);
    const std::size_t bytes = score_run(first, first + entries, branches);
    run_length_ = std::clamp<std::int64_t>(entries * run_bytes / (bytes + 1), shortest_run, longest_run);
    first += entries;
  }
  return branches;
}

std::size_t SourceScorer::score_run(std::int64_t first, std::int64_t end, std::vector<Values>& branches) {
  std::size_t bytes = 0;
  std::vector<columns::ColumnView> views;
  for (std::size_t i = 0; i < readers_.size(); ++i) {
    inputs_[i].clear();
    readers_[i]->read(first, end, inputs_[i]);
    views.push_back(view_of(inputs_[i]));
    bytes += inputs_[i].bytes.size();
  }
  const std::vector<columns::NewColumn>& scores = plan_.scorer().new_columns();
  try {
    workspace_.score_range(views.data(), 0, end - first, [&](const columns::ColumnView* results, std::int64_t events) {
      for (std::size_t i = 0; i < scores.size(); ++i) append(scores[i], results[i], events, branches[i]);
    });
  } catch (const columns::EventError& error) {
    fail("entry ", first + error.event, ": ", error.what());
  }
  for (std::size_t i = 0; i < kept_.size(); ++i) kept_[i]->read(first, end, branches[scores.size() + i]);
  return bytes;
}

}  // namespace inloop::cli
