// What `inloop apply` is asked to compute, from its flags or from Python's inloop.apply.
#include "apply/request.hpp"

#include "apply/flags.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "recipe/file.hpp"

namespace inloop::cli {

Request::Request(const Arguments& arguments) {
  if (arguments.from_python) {
    // In CBOR, which holds any bytes. python/src/recipe.cpp writes it.
    const Json given = Json::from_cbor(read_file(arguments.model));
    std::vector<Model> models;
    for (const Json& bytes : given.at("models")) {
      models.push_back(Model::deserialize(bytes.get_ref<const std::string&>()));
    }
    recorded = given.at("recipe");
    spec = recipe::from_document(std::move(models), recorded);
    spec.files = given.at("files");
    kept = given.at("keep");
  } else {
    spec = read_flags(arguments);
  }
  files = recipe::files_of(spec);
  for (const std::string& list : arguments.keep) {
    for (const std::string& name : split(list, ',')) kept.emplace_back(trimmed(name));
  }
}

}  // namespace inloop::cli
