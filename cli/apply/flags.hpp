// The syntax of the flags that say which columns fill a model's inputs, and which outputs fill branches.
#pragma once

#include "commands.hpp"
#include "recipe/spec.hpp"

namespace inloop::cli {

/// Loads the models, or the recipe, and adds what the flags say.
recipe::Spec read_flags(const Arguments& arguments);

}  // namespace inloop::cli
