#include "apply/scorer.hpp"

#include <algorithm>
#include <cstring>

#include "text.hpp"

namespace inloop::cli {
namespace {

/// Enough for several of the model's own chunks, and few enough that the tables stay in the cache.
constexpr std::size_t batch_rows = 1024;

}  // namespace

Scorer::Scorer(const Model& model, const Feeds& feeds, const std::vector<Score>& scores,
               std::unique_ptr<Dataset> dataset)
    : model_(model), feeds_(feeds), scores_(scores), dataset_(std::move(dataset)) {
  for (const Feed& feed : feeds.inputs) {
    Table& table = tables_.emplace_back(Table{.feed = &feed});
    for (const std::string& name : feed.columns) table.sources.push_back({&name, open_column(*dataset_, feed, name)});
  }
  for (const Score& score : scores) {
    if (std::ranges::count(results_, score.output->name, &Array::name) != 0) continue;
    const ElementType type = score.branch.type == ElementType::int64 ? ElementType::int64 : ElementType::float64;
    results_.push_back({.name = score.output->name, .type = type, .shape = {0}});
  }
}

std::vector<BranchValues> Scorer::score(std::int64_t first, std::int64_t end) {
  std::vector<BranchValues> branches(scores_.size());
  dataset_->begin_range(first, end);
  for (std::int64_t entry = first; entry < end; ++entry) {
    try {
      add_event(entry);
    } catch (const std::exception& error) {
      fail("entry ", entry, ": ", error.what());
    }
    if (rows_ < batch_rows && !feeds_.has_set && entry + 1 < end) continue;
    try {
      flush(branches);
    } catch (const Error& error) {
      fail("entries ", entry + 1 - std::ssize(rows_of_event_), " to ", entry, ": ", error.what());
    }
  }
  return branches;
}

/// Of the table's collections, which must also be as long as `first` if that is set. Sets it otherwise.
std::size_t Scorer::common_length(const Table& table, const Source*& first) {
  for (const Source& source : table.sources) {
    if (!source.column->is_collection) continue;
    if (first == nullptr) first = &source;
    if (source.values.size() != first->values.size()) {
      fail("column ", in_quotes(*first->name), " has ", first->values.size(), " values, but ", in_quotes(*source.name),
           " has ", source.values.size());
    }
  }
  return first != nullptr ? first->values.size() : 1;
}

void Scorer::add_set(Table& table) {
  const Source* first = nullptr;
  table.ragged_length = common_length(table, first);
  const Shape& row = table.feed->row;
  const std::size_t inner = Shape(row.begin() + table.feed->ragged_axis, row.end()).count();
  for (std::size_t outer = 0; outer < table.sources.size(); outer += inner) {
    for (std::size_t object = 0; object < table.ragged_length; ++object) {
      for (std::size_t i = 0; i < inner; ++i) table.cells.push_back(table.sources[outer + i].at(object));
    }
  }
}

void Scorer::add_event(std::int64_t entry) {
  dataset_->load(entry);
  std::size_t rows = 1;
  const Source* first = nullptr;
  for (Table& table : tables_) {
    for (Source& source : table.sources) source.column->read(entry, table.feed->as_integers, source.values);
    if (table.feed->kind == Feed::Kind::features) rows = common_length(table, first);
    if (table.feed->kind == Feed::Kind::set) add_set(table);
  }
  if ((first != nullptr) != feeds_.per_object)
    fail("the columns are not of the kinds that they have in the first file");
  for (Table& table : tables_) {
    const Feed& feed = *table.feed;
    if (feed.kind == Feed::Kind::features) {
      for (std::size_t row = 0; row < rows; ++row) {
        for (const Source& source : table.sources) table.cells.push_back(source.at(row));
      }
    } else if (feed.kind == Feed::Kind::whole) {
      const std::vector<Cell>& values = table.sources[0].values;
      if (values.size() != feed.row.count()) {
        fail("input ", in_quotes(feed.info->name), " expects ", to_string(*feed.info), ", but column ",
             in_quotes(feed.columns[0]), " has ", values.size(), " values");
      }
      for (std::size_t row = 0; row < rows; ++row) table.cells.insert(table.cells.end(), values.begin(), values.end());
    } else if (feed.kind == Feed::Kind::mask) {
      table.ragged_length = tables_[feed.mask_of].ragged_length;
      table.cells.assign(table.ragged_length, feed.as_integers ? Cell{.integer = 1} : Cell{.real = 1});
    }
  }
  rows_of_event_.push_back(rows);
  rows_ += rows;
}

TensorRef Scorer::ref_of(Table& table) const {
  const Feed& feed = *table.feed;
  TensorRef ref{.data = table.cells.data(), .type = feed.as_integers ? ElementType::int64 : ElementType::float64};
  ref.shape.push_back(static_cast<std::int64_t>(rows_));
  for (std::size_t axis = feed.has_batch_axis() ? 1 : 0; axis < feed.row.size(); ++axis) {
    const bool is_ragged = feed.is_ragged() && axis == feed.ragged_axis;
    ref.shape.push_back(is_ragged ? static_cast<std::int64_t>(table.ragged_length) : feed.row[axis]);
  }
  return ref;
}

void Scorer::flush(std::vector<BranchValues>& branches) {
  if (rows_ != 0) {
    std::vector<TensorRef> inputs;
    for (Table& table : tables_) inputs.push_back(ref_of(table));
    model_.run_rows(RefList(std::move(inputs)), RefList(results_));
  }
  for (std::size_t i = 0; i < scores_.size(); ++i) {
    store(scores_[i], *std::ranges::find(results_, scores_[i].output->name, &Array::name), branches[i]);
  }
  for (Table& table : tables_) table.cells.clear();
  rows_of_event_.clear();
  rows_ = 0;
}

void Scorer::store(const Score& score, const Array& result, BranchValues& branch) const {
  const std::size_t width = rows_ == 0 ? 0 : result.shape.count() / rows_;
  const std::size_t kept = score.pick ? 1 : width;
  if (rows_ != 0 && ((score.pick && *score.pick >= width) || (kept != 1 && !score.branch.is_collection))) {
    fail("output ", in_quotes(result.name), " has ", width, " values, which does not suit branch ",
         in_quotes(score.branch.name));
  }
  for (std::size_t row = 0; row < rows_; ++row) {
    for (std::size_t i = 0; i < kept; ++i) {
      const std::size_t position = row * width + score.pick.value_or(i);
      std::memcpy(&branch.values.emplace_back(), &result.bytes[position * sizeof(Cell)], sizeof(Cell));
    }
  }
  for (const std::size_t rows : rows_of_event_) branch.counts.push_back(rows * kept);
}

}  // namespace inloop::cli
