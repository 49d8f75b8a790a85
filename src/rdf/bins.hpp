// What a histogram keeps of each event until its scores have come.
#pragma once

#include <memory>
#include <vector>

#include "rdf/slots.hpp"

namespace inloop::rdf {

/// One of a histogram's axes, or its weight.
struct Filled {
  std::string name;
  columns::ColumnType type;  ///< Of what the action reads.
  bool is_collection;
  /// If not null, that is a ticket for this new column of theirs.
  std::shared_ptr<Slots> scores;
  std::size_t new_column = 0;
};

struct Filling {
  std::vector<Filled> columns;
  /// Takes `count` entries, each with a value for every column.
  void (*fill)(void* histogram, const double* entries, std::size_t count);
  bool plain_errors;
};

/// Of one histogram in one slot.
class alignas(128) Bins final : Queue::Reader {
 public:
  Bins(std::shared_ptr<const Filling> filling, unsigned slot, void* histogram);
  Bins(const Bins&) = delete;
  Bins& operator=(const Bins&) = delete;
  ~Bins() { detach(); }

  /// It keeps what has been noted, since ROOT does not end every task that it begins.
  void begin_task();
  void note(unsigned long long entry, const Values* values);
  void drain() override;
  /// Returns whether all went well. ROOT calls it in a destructor.
  bool end_task() noexcept;

 private:
  void detach();

  std::shared_ptr<const Filling> filling_;
  unsigned slot_;
  void* histogram_;
  std::vector<Queue*> queues_;  ///< For each column; null unless it has tickets, and a task runs.
  /// For each event: its number of entries, and then each column's ticket, value or values.
  std::vector<double> notes_;
  std::vector<double> entries_;
};

}  // namespace inloop::rdf
