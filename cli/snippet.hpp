// Code that calls a model, for its user to start from.
#pragma once

#include <string>

#include "commands.hpp"
#include "recipe/spec.hpp"

namespace inloop::cli {

struct Snippets {
  std::string cpp;  ///< A whole program.
  std::string python;
};

Snippets snippets(const Model& model, const std::string& path);

/// In Python. Both are empty if columns cannot fill the model's inputs.
struct ColumnSnippets {
  std::string define;
  std::string score;
};

/// `spec` is a recipe, or has one model alone.
ColumnSnippets column_snippets(const recipe::Spec& spec, const std::string& path);

}  // namespace inloop::cli
