// What runs for each event: it hands a frame's values to the scorer, as a batch of one.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "rdf/chain_check.hpp"
#include "rdf/glue.hpp"

namespace inloop::rdf {

/// The state of one Define, and of its variations. A frame gives each of its slots to one task at a time.
class Slots {
 public:
  /// With `plain_errors`, the loop throws std::runtime_error: PyROOT drops the message of a type that it does not know.
  Slots(columns::Scorer scorer, std::shared_ptr<const ChainCheck> files, unsigned count, bool is_varied,
        bool plain_errors);

  /// A Score, whose state is one of these.
  static const columns::ColumnView* score(void* state, unsigned slot, unsigned long long entry, const Values* values);

 private:
  struct Collection {
    std::size_t column;
    bool is_nested;
    std::array<std::int64_t, 2> objects = {};
    std::vector<std::int64_t> constituents;
    std::vector<const void*> lists;
  };

  struct alignas(128) Slot {
    explicit Slot(const columns::Scorer& scorer);
    void point_at(const Values* values);

    columns::Workspace workspace;
    std::vector<columns::ColumnView> views;
    std::vector<Collection> collections;
    unsigned long long entry = 0;
  };

  columns::Scorer scorer_;
  std::shared_ptr<const ChainCheck> files_;   ///< May be null.
  std::vector<std::unique_ptr<Slot>> slots_;  ///< Each is made by the thread that first uses it.
  bool is_varied_;
  bool plain_errors_;
};

}  // namespace inloop::rdf
