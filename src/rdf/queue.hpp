// One slot's events that wait for their scores, and the scores that histograms have yet to take.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/storage.hpp"
#include "rdf/column.hpp"

namespace inloop::rdf {

/// An event's place in a queue.
using Ticket = std::size_t;

class Queue {
 public:
  /// What holds tickets.
  class Reader {
   public:
    /// Uses up all of them.
    virtual void drain() = 0;

   protected:
    ~Reader() = default;
  };

  /// Whether a new column's values can be read from a queue.
  static bool holds(const columns::NewColumn& column);

  explicit Queue(const columns::Scorer& scorer);

  void attach(Reader* reader);
  void detach(Reader* reader);
  bool has_readers() const { return !readers_.empty(); }

  /// Copies an event's columns. Nothing if scoring it may fail.
  std::optional<Ticket> add_waiting(const columns::ColumnView* event);
  /// Copies the new columns of an event that has been scored on its own.
  Ticket add_scored(const columns::ColumnView* results);

  bool is_full() const { return events_ >= most_events || rows_ >= most_rows || bytes_ >= most_bytes; }
  /// Drains the readers, and ends all tickets. The event at hand must have none yet.
  void flush();

  std::size_t count(Ticket ticket, std::size_t column) const {
    return scores_[column].starts[ticket + 1] - scores_[column].starts[ticket];
  }
  /// After score_waiting().
  const double* values(Ticket ticket, std::size_t column) const {
    return scores_[column].values.data() + scores_[column].starts[ticket];
  }
  void score_waiting();

 private:
  /// Four calls of a model, less what the last event may add.
  static constexpr std::size_t most_rows = 1008;
  static constexpr std::size_t most_events = 2048;
  static constexpr std::size_t most_bytes = std::size_t{256} << 10;

  struct Stored {
    void append(const void* values, std::size_t count);

    int depth;
    std::size_t element_bytes;
    Storage bytes;
    std::size_t size = 0;
    std::vector<std::int64_t> offsets[columns::max_depth] = {{0}, {0}};
  };
  struct Scores {
    std::vector<double> values;
    std::vector<std::size_t> starts = {0};
  };

  void take_scores(const columns::ColumnView* results, std::size_t events);

  columns::Scorer scorer_;
  std::span<const columns::NewColumn> new_columns_;
  columns::Workspace workspace_;
  std::vector<Reader*> readers_;
  std::vector<Stored> stored_;
  std::vector<columns::ColumnView> views_;
  std::vector<Scores> scores_;
  std::size_t events_ = 0;
  std::size_t waiting_ = 0;  ///< The last so many of those.
  std::size_t rows_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace inloop::rdf
