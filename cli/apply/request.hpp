// What `inloop apply` is asked to compute, apart from its files.
#pragma once

#include "commands.hpp"
#include "recipe/spec.hpp"

namespace inloop::cli {

struct Request {
  /// Loads the models.
  explicit Request(const Arguments& arguments);

  recipe::Spec spec;
  Json recorded;  ///< The recipe as Python's process saw its files. Otherwise null.
  std::vector<std::string> kept;
  std::vector<std::string> files;  ///< All that the models and the settings were read from.
};

}  // namespace inloop::cli
