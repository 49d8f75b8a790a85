// A model's options by name, as Python's keywords, the command's flags and a recipe's file give them.
#pragma once

#include "inloop/options.hpp"
#include "recipe/json.hpp"

namespace inloop::detail::recipe {

/// `options`, with those that the object gives replaced.
INLOOP_API Options read_options(const Json& given, Options options = {});
/// Those that are not the default.
Json write_options(const Options& options);

}  // namespace inloop::detail::recipe
