// What runs for each event: it hands a frame's values to the scorer, as a batch of one, or else to a queue.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "rdf/chain_check.hpp"
#include "rdf/glue.hpp"
#include "rdf/queue.hpp"

namespace inloop::rdf {

/// The state of one Define, and of its variations. A frame gives each of its slots to one task at a time.
class Slots {
 public:
  /// With `plain_errors`, the loop throws std::runtime_error: PyROOT drops the message of a type that it does not know.
  Slots(columns::Scorer scorer, std::shared_ptr<const ChainCheck> files, unsigned count, bool is_varied,
        bool plain_errors);

  /// A Score, whose state is one of these.
  static const columns::ColumnView* score(void* state, unsigned slot, unsigned long long entry, const Values* values);
  /// A Score that gives the event's ticket in place of the new column ticket_column(). Its Define so has the type of
  /// the first one, and ROOT's interpreter need not compile another.
  static const columns::ColumnView* enqueue(void* state, unsigned slot, unsigned long long entry, const Values* values);

  /// Nothing if no new column can hold a ticket, or if events cannot wait.
  std::optional<std::size_t> ticket_column() const;
  /// When booking a histogram. Returns whether there can be queues.
  bool prepare_queues();
  /// A task that reads the slot's queue begins.
  Queue& begin_task(unsigned slot);

 private:
  struct Collection {
    std::size_t column;
    bool is_nested;
    std::array<std::int64_t, 2> objects = {};
    std::vector<std::int64_t> constituents;
    std::vector<const void*> lists;
  };

  /// What a slot has once a histogram has read it.
  struct Waiting {
    Waiting(const columns::Scorer& scorer, std::size_t ticket_column);

    Queue queue;
    std::vector<columns::ColumnView> ticket_views;
    ElementType ticket_type;
    alignas(8) std::array<std::byte, 8> ticket = {};
    std::optional<unsigned long long> queued_entry;
    /// The last event that was scored on its own.
    std::optional<unsigned long long> scored_entry;
    const columns::ColumnView* results = nullptr;
    /// The calls of either Score since the last flush. If most events need their score at once anyway, none waits.
    std::size_t asked = 0;
    std::size_t queued = 0;
    bool is_mostly_asked = false;
  };

  struct alignas(128) Slot {
    explicit Slot(const columns::Scorer& scorer);
    void point_at(const Values* values);

    columns::Workspace workspace;
    std::vector<columns::ColumnView> views;
    std::vector<Collection> collections;
    unsigned long long entry = 0;
    std::unique_ptr<Waiting> waiting;
  };

  Slot& slot_at(unsigned slot);
  const columns::ColumnView* score_alone(Slot& own, unsigned long long entry, const Values* values);
  Ticket add_to_queue(Slot& own, unsigned long long entry, const Values* values);

  columns::Scorer scorer_;
  std::optional<columns::Scorer> waiting_scorer_;
  bool has_tried_queues_ = false;
  std::shared_ptr<const ChainCheck> files_;   ///< May be null.
  std::vector<std::unique_ptr<Slot>> slots_;  ///< Each is made by the thread that first uses it.
  bool is_varied_;
  bool plain_errors_;
};

/// Throws an event's fault in the loop.
[[noreturn]] void throw_in_event(const std::string& message, unsigned long long entry, bool plain_errors);

}  // namespace inloop::rdf
