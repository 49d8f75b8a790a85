// Knowing a column of scores again, when a histogram of it is booked.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "rdf/slots.hpp"

namespace inloop::rdf {

struct DefinedScores {
  std::weak_ptr<Slots> slots;
  std::size_t new_column;
  /// Empty if histograms cannot wait for this column.
  std::string ticket_column;
};

/// The frame has just got this column.
void remember(const detail::Frame& frame, const std::string& column, DefinedScores scores);

/// Nothing unless the column is one of those, and has been neither redefined nor varied itself since.
std::optional<DefinedScores> recall(const detail::Frame& frame, std::string column);

}  // namespace inloop::rdf
