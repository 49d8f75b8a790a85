// Code that calls a model, for its user to start from.
#pragma once

#include <string>

#include "inloop/model.hpp"

namespace inloop::cli {

struct Snippets {
  std::string cpp;  ///< A whole program.
  std::string python;
};

Snippets snippets(const Model& model, const std::string& path);

}  // namespace inloop::cli
