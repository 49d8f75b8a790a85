// What runs for each event: it hands a frame's values to the scorer, as a batch of one, or else to a queue.
#include "rdf/slots.hpp"

#include <algorithm>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "core/element.hpp"

namespace inloop::rdf {

Slots::Slots(columns::Scorer scorer, std::shared_ptr<const ChainCheck> files, unsigned count, bool is_varied,
             bool plain_errors)
    : scorer_(std::move(scorer)),
      files_(std::move(files)),
      slots_(count),
      is_varied_(is_varied),
      plain_errors_(plain_errors) {}

Slots::Slot::Slot(const columns::Scorer& scorer) : workspace(scorer), views(scorer.columns().size()) {
  for (std::size_t i = 0; i < views.size(); ++i) {
    const int depth = scorer.columns()[i].type.depth;
    if (depth > 0) collections.push_back({i, depth == 2});
  }
  for (const Collection& collection : collections) views[collection.column].offsets[0] = collection.objects.data();
}

void Slots::Slot::point_at(const Values* values) {
  for (std::size_t i = 0; i < views.size(); ++i) views[i].values = values[i].data;
  for (Collection& collection : collections) {
    const auto [data, size] = values[collection.column];
    collection.objects[1] = static_cast<std::int64_t>(size);
    if (!collection.is_nested) continue;
    const Lists& lists = *static_cast<const Lists*>(data);
    collection.constituents.resize(size + 1);
    collection.lists.resize(size + 1);
    for (std::size_t i = 0; i < size; ++i) {
      const Values list = lists.list(lists.object, i);
      collection.lists[i] = list.data;
      collection.constituents[i + 1] = collection.constituents[i] + static_cast<std::int64_t>(list.size);
    }
    views[collection.column].offsets[1] = collection.constituents.data();
    views[collection.column].lists = collection.lists.data();
  }
}

Slots::Waiting::Waiting(const columns::Scorer& scorer, std::size_t ticket_column)
    : queue(scorer), ticket_type(scorer.new_columns()[ticket_column].element) {
  static constexpr std::int64_t zeros[2] = {};
  static constexpr std::int64_t one_value[2] = {0, 1};
  static const std::string no_text;
  for (const columns::NewColumn& column : scorer.new_columns()) {
    ticket_views.push_back(
        {column.element == ElementType::string ? static_cast<const void*>(&no_text) : zeros, {zeros, zeros}});
  }
  ticket_views[ticket_column] = {ticket.data(), {one_value}};
}

std::optional<std::size_t> Slots::ticket_column() const {
  const std::vector<columns::NewColumn>& all = scorer_.new_columns();
  const auto found = std::ranges::find_if(all, [](const columns::NewColumn& column) {
    return Queue::holds(column) && element_size(column.element) >= sizeof(float);
  });
  return found != all.end() && scorer_.can_wait() ? std::optional(found - all.begin()) : std::nullopt;
}

bool Slots::prepare_queues() {
  if (!std::exchange(has_tried_queues_, true)) waiting_scorer_ = scorer_.for_waiting_events();
  return waiting_scorer_.has_value();
}

Slots::Slot& Slots::slot_at(unsigned slot) {
  std::unique_ptr<Slot>& own = slots_[slot];
  if (!own) own = std::make_unique<Slot>(scorer_);
  return *own;
}

Queue& Slots::begin_task(unsigned slot) {
  std::unique_ptr<Waiting>& waiting = slot_at(slot).waiting;
  if (!waiting) waiting = std::make_unique<Waiting>(waiting_scorer_.value(), ticket_column().value());
  waiting->queued_entry = waiting->scored_entry = std::nullopt;
  return waiting->queue;
}

const columns::ColumnView* Slots::score_alone(Slot& own, unsigned long long entry, const Values* values) {
  // Without variations, a second call for an event is that of the other Score.
  Waiting* const waiting = own.waiting && own.waiting->queue.has_readers() ? own.waiting.get() : nullptr;
  if (waiting && waiting->scored_entry == entry && !is_varied_) return waiting->results;
  if (is_varied_ && std::exchange(own.entry, entry) != entry) own.workspace.forget_scores();
  try {
    if (files_ && files_->fault()) throw Error(*files_->fault());
    own.point_at(values);
    const columns::ColumnView* const results = own.workspace.score(own.views.data(), 1);
    if (waiting) std::tie(waiting->scored_entry, waiting->results) = std::tie(entry, results);
    return results;
  } catch (const Error& error) {
    throw_in_event(error.what(), entry, plain_errors_);
  }
}

const columns::ColumnView* Slots::score(void* state, unsigned slot, unsigned long long entry, const Values* values) {
  Slots& self = *static_cast<Slots*>(state);
  Slot& own = self.slot_at(slot);
  if (own.waiting) ++own.waiting->asked;
  return self.score_alone(own, entry, values);
}

Ticket Slots::add_to_queue(Slot& own, unsigned long long entry, const Values* values) {
  Waiting& waiting = *own.waiting;
  // The event's other variations and histograms may still bring the tickets that it has.
  if (std::exchange(waiting.queued_entry, entry) != entry && waiting.queue.is_full()) {
    waiting.queue.flush();
    waiting.is_mostly_asked = 2 * std::exchange(waiting.asked, 0) > std::exchange(waiting.queued, 0);
  }
  ++waiting.queued;
  if (!waiting.is_mostly_asked && waiting.scored_entry != entry && !(files_ && files_->fault())) {
    own.point_at(values);
    if (const std::optional<Ticket> ticket = waiting.queue.add_waiting(own.views.data())) return *ticket;
  }
  return waiting.queue.add_scored(score_alone(own, entry, values));
}

const columns::ColumnView* Slots::enqueue(void* state, unsigned slot, unsigned long long entry, const Values* values) {
  Slots& self = *static_cast<Slots*>(state);
  Slot& own = *self.slots_[slot];
  const Ticket ticket = self.add_to_queue(own, entry, values);
  Waiting& waiting = *own.waiting;
  with_numeric_type(waiting.ticket_type, [&]<class T>(T) {
    if constexpr (sizeof(T) >= sizeof(float)) *reinterpret_cast<T*>(waiting.ticket.data()) = static_cast<T>(ticket);
  });
  return waiting.ticket_views.data();
}

void throw_in_event(const std::string& message, unsigned long long entry, bool plain_errors) {
  const std::string whole = text(message, " (in the event whose rdfentry_ is ", entry, ")");
  if (plain_errors) throw std::runtime_error(whole);
  throw Error(whole);
}

}  // namespace inloop::rdf
