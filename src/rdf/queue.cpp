// One slot's events that wait for their scores, and the scores that histograms have yet to take.
#include "rdf/queue.hpp"

#include <algorithm>
#include <utility>

#include "core/convert.hpp"

namespace inloop::rdf {

bool Queue::holds(const columns::NewColumn& column) {
  return column.depth <= 1 && column.element != ElementType::string;
}

Queue::Queue(const columns::Scorer& scorer)
    : scorer_(scorer),
      new_columns_(scorer_.new_columns()),
      workspace_(scorer),
      views_(scorer.columns().size()),
      scores_(new_columns_.size()) {
  for (const columns::Column& column : scorer.columns()) {
    stored_.push_back({column.type.depth, element_size(column.type.element)});
  }
}

void Queue::attach(Reader* reader) {
  if (std::ranges::count(readers_, reader) == 0) readers_.push_back(reader);
}

void Queue::detach(Reader* reader) { std::erase(readers_, reader); }

inline void Queue::Stored::append(const void* values, std::size_t count) {
  const std::size_t added = count * element_bytes;
  if (size + added > bytes.capacity()) bytes.reserve(2 * (size + added));
  copy_bytes(bytes.data() + size, values, added);
  size += added;
}

std::optional<Ticket> Queue::add_waiting(const columns::ColumnView* event) {
  const std::optional<std::int64_t> rows = workspace_.check(event);
  if (!rows) return std::nullopt;
  std::size_t bytes = 0;
  for (Stored& column : stored_) {
    const columns::ColumnView& view = *event++;
    const std::int64_t objects = column.depth == 0 ? 1 : view.offsets[0][1];
    if (column.depth > 0) column.offsets[0].push_back(column.offsets[0].back() + objects);
    if (column.depth < 2) column.append(view.values, objects);
    for (std::int64_t i = 0; column.depth == 2 && i < objects; ++i) {
      const std::int64_t length = view.offsets[1][i + 1] - view.offsets[1][i];
      column.offsets[1].push_back(column.offsets[1].back() + length);
      column.append(view.lists[i], length);
    }
    bytes += column.size;
  }
  for (std::size_t i = 0; i < scores_.size(); ++i) {
    const columns::NewColumn& column = new_columns_[i];
    scores_[i].starts.push_back(scores_[i].starts.back() + (column.row_depth == 0 ? 1 : *rows) * column.shape.count());
  }
  bytes_ = bytes;
  rows_ += *rows;
  ++waiting_;
  return events_++;
}

Ticket Queue::add_scored(const columns::ColumnView* results) {
  score_waiting();
  take_scores(results, 1);
  for (Scores& scores : scores_) scores.starts.push_back(scores.values.size());
  return events_++;
}

void Queue::take_scores(const columns::ColumnView* results, std::size_t events) {
  for (std::size_t i = 0; i < scores_.size(); ++i) {
    const columns::NewColumn& column = new_columns_[i];
    if (!holds(column)) continue;
    const auto count = column.depth == 0 ? static_cast<std::int64_t>(events) : results[i].offsets[0][events];
    std::vector<double>& values = scores_[i].values;
    values.resize(values.size() + count);
    row_copier(column.element, ElementType::float64)(
        static_cast<const std::byte*>(results[i].values), static_cast<std::int64_t>(element_size(column.element)),
        reinterpret_cast<std::byte*>(values.data() + values.size() - count), sizeof(double), count);
  }
}

void Queue::score_waiting() {
  if (waiting_ == 0) return;
  for (std::size_t i = 0; i < views_.size(); ++i) {
    const Stored& column = stored_[i];
    views_[i].values = column.bytes.data();
    for (int level = 0; level < column.depth; ++level) views_[i].offsets[level] = column.offsets[level].data();
  }
  take_scores(workspace_.score(views_.data(), waiting_), waiting_);
  waiting_ = bytes_ = 0;
  for (Stored& column : stored_) {
    column.size = 0;
    for (std::vector<std::int64_t>& offsets : column.offsets) offsets.resize(1);
  }
}

void Queue::flush() {
  for (Reader* reader : readers_) reader->drain();
  score_waiting();
  events_ = rows_ = 0;
  for (Scores& scores : scores_) {
    scores.values.clear();
    scores.starts.resize(1);
  }
}

}  // namespace inloop::rdf
