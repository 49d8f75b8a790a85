// Random inputs for a model.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "inloop/model.hpp"

namespace inloop::detail {

/// Draws random events that a model accepts. A file does not say which lengths and values its operators take, so
/// several ways of drawing are tried, and the one that works is kept.
class Generator {
 public:
  Generator(const Model& model, const Sampling& sampling);

  /// Throws if the model rejects every kind of event.
  Event next();

 private:
  /// A way of drawing.
  struct Recipe;

  /// Finds a recipe whose results are finite, or failing that one that runs at all.
  void choose_recipe();
  /// What the caller can do if no recipe works.
  std::string remedy() const;
  std::optional<Event> attempt(const Recipe& recipe, bool finite);
  Event draw(const Recipe& recipe);
  std::vector<Shape> draw_shapes(const Recipe& recipe);
  std::int64_t between(std::int64_t low, std::int64_t high);
  static const std::vector<Recipe>& recipes();

  Model model_;
  Context context_;
  std::map<std::string, std::int64_t> dimensions_;
  std::int64_t max_batch_;
  std::mt19937_64 random_;
  const Recipe* recipe_ = nullptr;
  bool finite_ = true;
  std::string first_refusal_;
  int endless_loops_ = 0;
};

}  // namespace inloop::detail
