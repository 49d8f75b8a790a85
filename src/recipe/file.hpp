// A recipe as a versioned document: in a user's file, in the record of `apply`, and on its way to another process.
#pragma once

#include <string>
#include <vector>

#include "recipe/json.hpp"
#include "recipe/spec.hpp"

namespace inloop::detail::recipe {

/// A recipe's file as a whole spec, or a model's as one that is not. `options` replace those of the models.
INLOOP_API Spec open(const std::string& path, const Json& options = Json::object());

/// Leaves no part of a file, and replaces none of the models' own.
INLOOP_API void save(const Spec& spec, const std::string& path);

/// The models' files, and those of the settings.
INLOOP_API std::vector<std::string> files_of(const Spec& spec);

/// The version and the settings, for models that travel beside them.
INLOOP_API Json document_of(const Spec& spec);
/// The same as a file has it, but with absolute paths.
INLOOP_API Json record_of(const Spec& spec);
/// From either, whose own list of models is passed over.
INLOOP_API Spec from_document(std::vector<Model> models, const Json& document);

/// What it does, as far as that shows without columns.
INLOOP_API std::string describe(const Spec& spec);

}  // namespace inloop::detail::recipe
