// Combinations of objects, as booking describes them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace inloop::detail::columns {

struct Formula;

/// The nodes that each give the length of one level, and must agree.
using Lengths = std::vector<const Formula*>;

enum class Kinematic : std::uint8_t { mass, pt, eta, phi, energy, delta_r, delta_phi, delta_eta };
inline constexpr std::array<std::string_view, 8> kinematic_names = {"mass",   "pt",      "eta",       "phi",
                                                                    "energy", "delta_r", "delta_phi", "delta_eta"};
std::optional<Kinematic> find_kinematic(std::string_view name);

/// Where the four-vectors of a collection come from.
struct VectorFields {
  enum class Longitudinal : std::uint8_t { pz, eta, theta };

  /// px and py, or pt and phi; then the longitudinal one; then the energy or the mass. Null if not needed.
  std::array<const Formula*, 4> nodes = {};
  bool is_polar = false;
  Longitudinal longitudinal = Longitudinal::pz;
  bool has_mass = false;
  /// Whether any formula adds them, and whether any needs an object's own angles.
  bool are_added = false;
  bool are_single = false;
};

struct Collection {
  std::string name;
  Lengths lengths;
  VectorFields vector;
};

/// Interchangeable roles.
struct Choice {
  std::string names;
  std::size_t collection;
  const Formula* where;  ///< May be null.
  std::size_t first;
};

struct Role {
  std::size_t choice;
  /// Its place among the roles of its choice, and how many of those follow it.
  std::size_t place;
  std::size_t later;
};

struct Combinations {
  /// Of one event. Its rows then take some tens of megabytes.
  static constexpr std::int64_t limit = 200'000;

  std::vector<Collection> collections;
  std::vector<Choice> choices;
  std::vector<Role> roles;
};

}  // namespace inloop::detail::columns
