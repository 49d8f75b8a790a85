// How a recipe's file names a model: by its path, its SHA-256 and its options.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "inloop/model.hpp"
#include "recipe/json.hpp"

namespace inloop::detail::recipe {

/// As sha256sum prints it.
INLOOP_API std::string sha256(std::string_view bytes);

/// `options` replace the entry's own. Throws if the file is missing or has changed.
Model load_model(const Json& entry, const std::filesystem::path& recipe, const Json& options);

/// For the file `recipe`. Throws unless the model's file is still the one that it was loaded from.
Json entry_of(const Model& model, const std::filesystem::path& recipe);

/// With an absolute path; or, for a model that has no such file, its name and the hash of its graph.
Json record_of(const Model& model);

}  // namespace inloop::detail::recipe
