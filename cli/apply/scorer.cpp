#include "apply/scorer.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "text.hpp"

namespace inloop::cli {
namespace {

/// Enough for several of the model's own chunks, and few enough that columns and tables stay in the cache.
constexpr std::size_t batch_cells = 16384;
constexpr std::int64_t longest_run = 2048;

}  // namespace

Scorer::Scorer(const Model& model, const Feeds& feeds, const std::vector<Score>& scores,
               std::unique_ptr<CellSource> dataset)
    : model_(model), scores_(scores), dataset_(std::move(dataset)) {
  std::vector<std::vector<const CellColumn*>> columns;
  for (const Feed& feed : feeds.inputs) {
    std::vector<const CellColumn*>& own = columns.emplace_back();
    for (const std::string& name : feed.columns) own.push_back(&open_column(*dataset_, feed, name));
  }
  bool sets_have_collections = true;
  for (const Feed& feed : feeds.inputs) {
    const std::size_t source = feed.kind == Feed::Kind::mask ? feed.mask_of : tables_.size();
    const Table& table = tables_.emplace_back(feed, feeds.inputs[source], columns[source]);
    if (feed.kind == Feed::Kind::features) {
      std::ranges::copy_if(table.columns(), std::back_inserter(per_object_), &CellColumn::is_collection);
    } else {
      sets_have_collections &= std::ranges::any_of(table.columns(), &CellColumn::is_collection);
    }
  }
  if (per_object_.empty() == feeds.per_object || !sets_have_collections) {
    fail("the columns are not of the kinds that they have in the first file");
  }
  for (const Score& score : scores) {
    if (std::ranges::count(results_, score.output->name, &Array::name) != 0) continue;
    const ElementType type = score.branch.type == ElementType::int64 ? ElementType::int64 : ElementType::float64;
    results_.push_back({.name = score.output->name, .type = type, .shape = {0}});
  }
}

std::vector<Cells> Scorer::score(std::int64_t first, std::int64_t end) {
  std::vector<Cells> branches(scores_.size());
  dataset_->begin_range(first, end);
  while (first < end) {
    const std::int64_t entries = std::min(run_length_, end - first);
    dataset_->read(first, first + entries);
    score_run(first, entries, branches);
    first += entries;

    std::size_t cells = 1;
    for (const Table& table : tables_) {
      for (const CellColumn* column : table.columns()) cells += column->values.cells.size();
    }
    run_length_ = std::clamp<std::int64_t>(entries * batch_cells / cells, 16, longest_run);
  }
  return branches;
}

/// `start` is the number in the file of the first entry that has been read.
void Scorer::score_run(std::int64_t start, std::size_t entries, std::vector<Cells>& branches) {
  for (std::size_t first = 0, entry = 0; first < entries; first = entry) {
    rows_.clear();
    try {
      for (std::size_t cells = 0; entry < entries && cells < batch_cells && joins_batch(entry, first); ++entry) {
        cells += rows_.emplace_back(common_length(per_object_, entry)) * row_cells(entry);
      }
    } catch (const Error& error) {
      fail("entry ", start + entry, ": ", error.what());
    }
    try {
      score_batch(first);
    } catch (const Error& error) {
      if (rows_.size() == 1) fail("entry ", start + first, ": ", error.what());
      // Either one entry is at fault, or their results differ in length.
      one_by_one_ = true;
      entry = first;
      continue;
    }
    for (std::size_t i = 0; i < scores_.size(); ++i) store(scores_[i], branches[i]);
  }
}

/// Also checks the entry's sets.
std::size_t Scorer::row_cells(std::size_t entry) const {
  std::size_t cells = 0;
  for (const Table& table : tables_) cells += table.row_cells(entry);
  return cells;
}

/// Sets go together only if they have one length.
bool Scorer::joins_batch(std::size_t entry, std::size_t first) const {
  const auto is_alike = [&](const Table& table) {
    return !table.feed().ragged_axis || table.length(entry) == table.length(first);
  };
  return entry == first || (!one_by_one_ && std::ranges::all_of(tables_, is_alike));
}

std::size_t Scorer::batch_rows() const { return std::accumulate(rows_.begin(), rows_.end(), std::size_t{0}); }

void Scorer::score_batch(std::size_t first) {
  if (batch_rows() == 0) return;
  std::vector<TensorRef> inputs;
  for (Table& table : tables_) inputs.push_back(table.fill(first, rows_));
  model_.run_rows(RefList(std::move(inputs)), RefList(results_));
}

void Scorer::store(const Score& score, Cells& branch) const {
  const Array& result = *std::ranges::find(results_, score.output->name, &Array::name);
  const std::size_t rows = batch_rows();
  const std::size_t width = rows == 0 ? 0 : result.shape.count() / rows;
  const std::size_t kept = score.pick ? 1 : width;
  if (rows != 0 && ((score.pick && *score.pick >= width) || (kept != 1 && !score.branch.is_collection))) {
    fail("output ", in_quotes(result.name), " has ", width, " values, which does not suit branch ",
         in_quotes(score.branch.name));
  }
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t i = 0; i < kept; ++i) {
      const std::size_t position = row * width + score.pick.value_or(i);
      std::memcpy(&branch.cells.emplace_back(), &result.bytes[position * sizeof(Cell)], sizeof(Cell));
    }
  }
  for (const std::size_t count : rows_) branch.starts.push_back(branch.starts.back() + count * kept);
}

}  // namespace inloop::cli
