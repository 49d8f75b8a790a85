// The combinations of a batch's events, and their objects' four-vectors, each of which is computed once.
#pragma once

#include <cstdint>
#include <vector>

#include "columns/formula/objects.hpp"

namespace inloop::detail::columns {

struct Coordinate;
struct Coordinates;

/// Only what its VectorFields ask for is set.
struct FourVector {
  double px, py, pz, energy;
  double pt, eta, phi, mass;
};

class FoundCombinations {
 public:
  void clear();

  /// Finds those of the coordinate's event, unless they are known. Throws if they are too many.
  std::int64_t count(const Combinations& asked, const Coordinate& event);
  /// Whether that has thrown since clear().
  bool has_refused() const { return has_refused_; }
  /// The values of a node of the kind `role`, and of the kind `kinematic`.
  void find_positions(const Formula& role, const Coordinates& coordinates, std::int64_t* positions);
  void evaluate_kinematic(const Formula& node, const Coordinates& coordinates, double* values);

 private:
  struct Range {
    std::int64_t first = 0;  ///< In `members_`.
    std::int64_t count = -1;
  };

  /// Whether every choice has enough.
  bool find_candidates(const Combinations& asked, const Coordinate& event);
  void add_vectors(const VectorFields& fields, const Coordinate& event, std::size_t first, std::size_t end);
  void enumerate(const Combinations& asked, std::size_t role, std::size_t from);
  void find_rows(const Combinations& asked, const Coordinates& coordinates, const std::uint32_t** rows);

  std::vector<Range> events_;
  bool has_refused_ = false;
  /// For each combination and role: an object.
  std::vector<std::uint32_t> members_;
  /// For each object that is a candidate for some role.
  std::vector<std::int64_t> positions_;
  std::vector<FourVector> vectors_;

  // Of the event at hand.
  std::vector<std::vector<std::uint32_t>> candidates_;  ///< For each choice.
  std::vector<std::size_t> collection_starts_;
  std::vector<std::uint32_t> objects_by_position_;
  std::vector<std::uint32_t> partial_;
  std::int64_t found_ = 0;
  std::int64_t tried_ = 0;
};

}  // namespace inloop::detail::columns
