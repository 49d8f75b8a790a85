// What a model's file does not tell, from runs on made-up values when booking.
#pragma once

#include <optional>
#include <vector>

#include "columns/plan/feed.hpp"

namespace inloop::detail::columns {

/// The shape of an output for one row, from two trial runs. An axis is dynamic if they differ in it. Nothing if the
/// model refuses the trials, or if they differ in rank.
std::optional<std::vector<Dimension>> probe_shape(const Model& model, const std::vector<Feed>& feeds,
                                                  std::size_t output);

/// A trial can show that rows mix, and never that they do not.
enum class FirstAxis : std::uint8_t {
  set,
  single,  ///< The model runs on one row, and on no more.
  unknown,
};

/// Runs the model with several rows in the first axis of the feeds for which `has_rows`, and one in the others.
FirstAxis try_first_axis(const Model& model, const std::vector<Feed>& feeds, const std::vector<bool>& has_rows,
                         const std::vector<std::size_t>& outputs);

}  // namespace inloop::detail::columns
