// What a histogram keeps of each event until its scores have come.
#include "rdf/bins.hpp"

#include <cstdio>
#include <utility>

#include "core/element.hpp"

namespace inloop::rdf {
namespace {

constexpr std::size_t any_count = SIZE_MAX;

double number_at(ElementType type, const void* values, std::size_t i) {
  if (type == ElementType::float32) return static_cast<const float*>(values)[i];
  double number = 0;
  with_numeric_type(type, [&]<class T>(T) {
    if constexpr (!std::is_class_v<T>) number = static_cast<double>(static_cast<const T*>(values)[i]);
  });
  return number;
}

}  // namespace

Bins::Bins(std::shared_ptr<const Filling> filling, unsigned slot, void* histogram)
    : filling_(std::move(filling)), slot_(slot), histogram_(histogram), queues_(filling_->columns.size()) {}

void Bins::begin_task() {
  for (std::size_t i = 0; i < queues_.size(); ++i) {
    const std::shared_ptr<Slots>& scores = filling_->columns[i].scores;
    if (scores) (queues_[i] = &scores->begin_task(slot_))->attach(this);
  }
}

void Bins::detach() {
  for (Queue*& queue : queues_) {
    if (queue) std::exchange(queue, nullptr)->detach(this);
  }
}

void Bins::note(unsigned long long entry, const Values* values) {
  const std::vector<Filled>& columns = filling_->columns;
  const std::size_t start = notes_.size();
  notes_.push_back(0);
  std::size_t count = any_count;
  const Filled* counted = nullptr;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const Filled& column = columns[i];
    for (std::size_t k = 0; k < values[i].size; ++k) {
      notes_.push_back(number_at(column.type.element, values[i].data, k));
    }
    if (!column.is_collection) continue;
    const std::size_t own =
        queues_[i] ? queues_[i]->count(static_cast<Ticket>(notes_.back()), column.new_column) : values[i].size;
    if (counted && own != count) {
      notes_.resize(start);
      throw_in_event(text("a histogram's collections ", quote(counted->name), " and ", quote(column.name),
                          " must have one length, but have ", count, " and ", own),
                     entry, filling_->plain_errors);
    }
    counted = &column;
    count = own;
  }
  notes_[start] = counted ? static_cast<double>(count) : 1;
}

void Bins::drain() {
  if (notes_.empty()) return;
  for (Queue* queue : queues_) {
    if (queue) queue->score_waiting();
  }
  const std::vector<Filled>& columns = filling_->columns;
  const std::size_t width = columns.size();
  std::size_t size = 0;
  for (const double* next = notes_.data(); next != notes_.data() + notes_.size();) {
    const auto count = static_cast<std::size_t>(*next++);
    if (entries_.size() < size + count * width) entries_.resize(2 * (size + count * width));
    for (std::size_t i = 0; i < width; ++i) {
      const std::size_t step = columns[i].is_collection ? 1 : 0;
      const double* const values =
          queues_[i] ? queues_[i]->values(static_cast<Ticket>(*next), columns[i].new_column) : next;
      next += queues_[i] || step == 0 ? 1 : count;
      for (std::size_t k = 0; k < count; ++k) entries_[size + k * width + i] = values[k * step];
    }
    size += count * width;
  }
  notes_.clear();
  filling_->fill(histogram_, entries_.data(), size / width);
}

bool Bins::end_task() noexcept {
  bool is_whole = true;
  try {
    drain();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "inloop: a histogram has lost events, and is made NaN: %s\n", error.what());
    is_whole = false;
    notes_.clear();
  }
  detach();
  return is_whole;
}

}  // namespace inloop::rdf
