// What `inloop apply` is asked to compute, apart from its files.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "apply/files.hpp"
#include "apply/spec.hpp"

namespace inloop::cli {

struct Request {
  /// Loads the models.
  explicit Request(const Arguments& arguments);

  /// The models' files and hashes.
  nlohmann::ordered_json describe_models() const;
  /// All that decides the new branches, but for the models.
  nlohmann::ordered_json describe_settings() const;

  columns::Spec spec;
  std::vector<std::string> model_paths;  ///< Empty for a model that came from Python, and not as a file.
  std::vector<std::string> kept;
  std::vector<std::string> files;  ///< All that the models and the settings were read from.
};

}  // namespace inloop::cli
