// The four-vectors of objects, and the functions of their sums. The conventions are those of the vector package.
#include <cmath>
#include <numbers>

#include "columns/formula/evaluate.hpp"

namespace inloop::detail::columns {
namespace {

/// Negative for a space-like vector.
double mass_of(const FourVector& v) {
  const double square = v.energy * v.energy - (v.px * v.px + v.py * v.py + v.pz * v.pz);
  return std::copysign(std::sqrt(std::abs(square)), square);
}
double pt_of(const FourVector& v) { return std::sqrt(v.px * v.px + v.py * v.py); }
double eta_of(double pz, double pt) { return pz == 0 && pt == 0 ? 0 : std::asinh(pz / pt); }

/// From -π up to π, without that.
double phi_difference(double a, double b) {
  constexpr double pi = std::numbers::pi;
  const double difference = a - b;
  const double wrapped = std::abs(difference) < 3 * pi ? difference : std::remainder(difference, 2 * pi);
  return wrapped + (wrapped < -pi ? 2 * pi : 0) - (wrapped >= pi ? 2 * pi : 0);
}

FourVector vector_of(const VectorFields& fields, double first, double second, double along, double temporal) {
  using enum VectorFields::Longitudinal;
  FourVector v = {};
  const bool needs_sums = fields.are_added || fields.nodes[3];
  if (fields.is_polar) {
    v.pt = first;
    v.phi = second;
    v.px = needs_sums ? first * std::cos(second) : 0;
    v.py = needs_sums ? first * std::sin(second) : 0;
  } else {
    v.px = first;
    v.py = second;
    v.pt = pt_of(v);
    v.phi = fields.are_single ? std::atan2(second, first) : 0;
  }
  if (!fields.nodes[2]) return v;
  if (fields.longitudinal == eta) {
    v.eta = along;
    v.pz = needs_sums ? v.pt * std::sinh(along) : 0;
  } else {
    v.pz = fields.longitudinal == pz ? along : v.pt / std::tan(along);
    if (fields.are_single) v.eta = fields.longitudinal == pz ? eta_of(along, v.pt) : -std::log(std::tan(along / 2));
  }
  if (fields.has_mass) {
    v.mass = temporal;
    const double square = temporal * std::abs(temporal) + v.pt * v.pt + v.pz * v.pz;
    v.energy = square < 0 ? 0 : std::sqrt(square);
  } else {
    v.energy = temporal;
    v.mass = mass_of(v);
  }
  return v;
}

}  // namespace

void FoundCombinations::add_vectors(const VectorFields& fields, const Coordinate& event, std::size_t first,
                                    std::size_t end) {
  if (!fields.nodes[0]) return;
  if (vectors_.size() < end) vectors_.resize(2 * end);
  Block<std::int64_t> events;
  std::array<Block<double>, 4> values;
  for (std::size_t count = 0; first < end; first += count) {
    count = std::min(block_size, end - first);
    std::fill_n(events.begin(), count, event.event);
    const Coordinates objects(event.columns, {events.data(), &positions_[first], events.data()}, count);
    for (std::size_t k = 0; k < values.size(); ++k) {
      if (fields.nodes[k]) {
        evaluate(*fields.nodes[k], objects, values[k].data());
      } else {
        std::fill_n(values[k].begin(), count, 0);
      }
    }
    for (std::size_t i = 0; i < count; ++i) {
      vectors_[first + i] = vector_of(fields, values[0][i], values[1][i], values[2][i], values[3][i]);
    }
  }
}

void FoundCombinations::evaluate_kinematic(const Formula& node, const Coordinates& coordinates, double* values) {
  Block<const std::uint32_t*> rows;
  find_rows(*node.operands[0]->combinations, coordinates, rows.data());
  const FourVector* const vectors = vectors_.data();
  const std::vector<std::uint8_t>& roles = node.roles;
  const std::size_t count = coordinates.count;
  const auto of_pair = [&](const auto& function) {
    const std::size_t a = roles[0];
    const std::size_t b = roles[1];
    for (std::size_t i = 0; i < count; ++i) values[i] = function(vectors[rows[i][a]], vectors[rows[i][b]]);
  };
  const auto of_sum = [&](double FourVector::* own, const auto& function) {
    for (std::size_t i = 0; i < count; ++i) {
      const FourVector& first = vectors[rows[i][roles[0]]];
      FourVector sum = {first.px, first.py, first.pz, first.energy};
      for (std::size_t k = 1; k < roles.size(); ++k) {
        const FourVector& next = vectors[rows[i][roles[k]]];
        sum = {sum.px + next.px, sum.py + next.py, sum.pz + next.pz, sum.energy + next.energy};
      }
      values[i] = roles.size() == 1 ? first.*own : function(sum);
    }
  };
  using V = const FourVector&;
  switch (static_cast<Kinematic>(node.integer)) {
    case Kinematic::mass:
      return of_sum(&FourVector::mass, [](V v) { return mass_of(v); });
    case Kinematic::pt:
      return of_sum(&FourVector::pt, [](V v) { return pt_of(v); });
    case Kinematic::eta:
      return of_sum(&FourVector::eta, [](V v) { return eta_of(v.pz, pt_of(v)); });
    case Kinematic::phi:
      return of_sum(&FourVector::phi, [](V v) { return std::atan2(v.py, v.px); });
    case Kinematic::energy:
      return of_sum(&FourVector::energy, [](V v) { return v.energy; });
    case Kinematic::delta_phi:
      return of_pair([](V a, V b) { return phi_difference(a.phi, b.phi); });
    case Kinematic::delta_eta:
      return of_pair([](V a, V b) { return a.eta - b.eta; });
    case Kinematic::delta_r:
      return of_pair([](V a, V b) {
        const double phi = phi_difference(a.phi, b.phi);
        return std::sqrt(phi * phi + (a.eta - b.eta) * (a.eta - b.eta));
      });
  }
}

}  // namespace inloop::detail::columns
