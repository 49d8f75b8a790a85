// Naming the outputs, and telling a finished one from a stale one.
#include "apply/targets.hpp"

#include <filesystem>
#include <set>

#include "inloop/system.hpp"

#include "report.hpp"

namespace inloop::cli {
namespace {

namespace fs = std::filesystem;

fs::path resolved(const std::string& path) {
  std::error_code error;
  return fs::weakly_canonical(fs::absolute(path, error), error);
}

Json describe(const FilePart& part) {
  std::error_code error;
  const std::string path =
      fs::exists(part.path, error) ? fs::absolute(part.path).lexically_normal().string() : part.path;
  return {{"path", path}, {"tree", part.tree}, {"uuid", part.origin.uuid}, {"stamp", part.origin.stamp}};
}

Json describe(const Source& source) {
  Json input = describe(source.file);
  input["entries"] = source.entries();
  for (const FilePart& part : source.friends) {
    Json& added = input["friends"].emplace_back(describe(part));
    added["name"] = part.name;
    added["first_entry"] = part.first;
  }
  return input;
}

/// Files may have moved between two runs.
void forget_paths(Json& json) {
  if (json.is_object()) json.erase("path");
  if (!json.is_structured()) return;
  for (Json& item : json) forget_paths(item);
}

/// Empty if there is none.
std::string difference(const Dataset& found, const Target& target) {
  Json stored = Json::parse(found.origin().record, nullptr, false);
  Json wanted = Json::parse(target.record);
  if (!stored.is_object()) return "it has no record of how it was made";
  forget_paths(stored);
  forget_paths(wanted);
  if (stored["models"] != wanted["models"]) return "it was made with another model, or with other options for it";
  if (stored["settings"] != wanted["settings"]) return "it was made with other columns or settings";
  if (stored["inputs"] != wanted["inputs"]) return "it was made from another input or friend, or they have changed";
  if (found.entries() != wanted["inputs"][0]["entries"]) return text("it has ", found.entries(), " entries");
  return {};
}

}  // namespace

bool names_a_folder(const std::string& output) {
  std::error_code error;
  return output.ends_with('/') || fs::is_directory(output, error);
}

std::vector<Target> name_targets(const std::string& output, const Request& request,
                                 const std::vector<std::string>& inputs, const std::vector<FriendPaths>& friends) {
  std::vector<Target> targets;
  if (names_a_folder(output)) {
    for (const std::string& path : namesakes_in(output, inputs)) {
      targets.push_back({path, targets.size(), targets.size() + 1});
    }
  } else {
    targets.push_back({output, 0, inputs.size()});
  }
  std::set<fs::path> read;
  const auto add = [&](const std::vector<std::string>& paths) {
    for (const std::string& path : paths) read.insert(resolved(path));
  };
  add(inputs);
  add(request.model_paths);
  for (const FriendPaths& given : friends) add(given.paths);
  for (const Target& target : targets) {
    if (read.contains(resolved(target.path))) {
      fail("cannot write ", in_quotes(target.path), ": it is one of the inputs");
    }
  }
  return targets;
}

void add_records(const Request& request, const Survey& survey, std::vector<Target>& targets) {
  Json record{{"version", version()}, {"models", request.describe_models()}, {"settings", request.describe_settings()}};
  for (Target& target : targets) {
    Json& inputs = record["inputs"] = Json::array();
    for (std::size_t i = target.first_source; i < target.end_source; ++i) inputs.push_back(describe(survey.sources[i]));
    target.record = record.dump(-1, ' ', true, Json::error_handler_t::replace);
  }
}

void find_finished(const RootFiles& root, const std::string& tree, std::vector<Target>& targets) {
  for (Target& target : targets) {
    if (std::error_code error; !fs::exists(target.path, error)) continue;
    std::string cause;
    try {
      const std::unique_ptr<Dataset> found = root.open(target.path, {tree});
      cause = found ? difference(*found, target) : "it is empty";
      root.check();
    } catch (const std::exception& error) {
      cause = error.what();
    }
    if (!cause.empty()) {
      fail(in_quotes(target.path), " exists, but ", cause, "; remove it, or give --force to write all again");
    }
    target.is_finished = true;
  }
}

}  // namespace inloop::cli
