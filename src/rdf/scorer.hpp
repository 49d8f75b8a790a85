// What runs for each event.
#pragma once

#include <vector>

#include "rdf/pick.hpp"

namespace inloop::rdf {

/// Immutable, so that all of a frame's slots and variations share one.
class Scorer {
 public:
  /// `feeds` and `picks` point into `model`.
  Scorer(const Model& model, Feeds feeds, std::vector<Pick> picks);

  /// Takes the values of each column in `feeds`, and a sink for each pick.
  void score(const Values* columns, const Sink* sinks) const;

 private:
  void score_event(const Values* columns, const Sink* sinks) const;
  void score_objects(const Values* columns, const Sink* sinks) const;
  [[noreturn]] void rethrow(const Error& error, const Values* columns) const;

  Model model_;
  Feeds feeds_;
  std::vector<Pick> picks_;
  std::vector<std::size_t> outputs_;  ///< Those that are picked, each once and in order.
};

}  // namespace inloop::rdf
