// Naming the outputs, and telling a finished one from a stale one.
#include "apply/targets.hpp"

#include <sys/stat.h>

#include <array>
#include <filesystem>
#include <optional>
#include <set>

#include "apply/record.hpp"
#include "report.hpp"

namespace inloop::cli {
namespace {

namespace fs = std::filesystem;

/// The device and the inode, which are the same under each of a file's names. Nothing if there is no such file.
std::optional<std::pair<dev_t, ino_t>> identity(const std::string& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return std::pair(status.st_dev, status.st_ino);
}

[[noreturn]] void refuse_to_replace(const Target& target) {
  fail("cannot write ", quote(target.path), ": it is one of the inputs");
}

void check_ending(const std::string& path) {
  constexpr auto formats = std::to_array<std::pair<std::string_view, std::string_view>>({{".parquet", "Parquet"},
                                                                                         {".parq", "Parquet"},
                                                                                         {".pq", "Parquet"},
                                                                                         {".arrow", "Arrow"},
                                                                                         {".feather", "Arrow"},
                                                                                         {".csv", "CSV"},
                                                                                         {".h5", "HDF5"},
                                                                                         {".hdf5", "HDF5"},
                                                                                         {".npy", "NumPy"},
                                                                                         {".npz", "NumPy"}});
  const std::string ending = lower_case(fs::path(path).extension().string());
  for (const auto& [known, format] : formats) {
    if (ending != known) continue;
    fail("cannot write ", quote(path), ": apply reads and writes only ROOT files, and not ", format,
         "; end the name in .root, or use inloop.score");
  }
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
std::string difference(const Dataset& found, const Target& target, const Request& request) {
  const std::vector<std::string> records = found.records();
  Json stored = records.size() == 1 ? Json::parse(records[0], nullptr, false) : Json();
  Json wanted = Json::parse(target.record);
  if (!stored.is_object()) return "it has no record of how it was made";
  if (std::string cause = cli::difference(stored, wanted, request); !cause.empty()) return cause;
  forget_paths(stored["inputs"]);
  forget_paths(wanted["inputs"]);
  if (stored["inputs"] != wanted["inputs"]) return "it was made from another input or friend, or they have changed";
  if (found.entries() != wanted["inputs"][0]["entries"]) return text("it has ", found.entries(), " entries");
  return {};
}

}  // namespace

bool names_a_folder(const std::string& output) {
  std::error_code error;
  return output.ends_with('/') || fs::is_directory(output, error);
}

std::vector<Target> name_targets(const std::string& output, const std::vector<std::string>& inputs) {
  std::vector<Target> targets;
  if (names_a_folder(output)) {
    for (const std::string& path : namesakes_in(output, inputs)) {
      targets.push_back({path, targets.size(), targets.size() + 1});
    }
  } else {
    targets.push_back({output, 0, inputs.size()});
  }
  for (const Target& target : targets) check_ending(target.path);
  return targets;
}

void spare_named_files(const std::vector<std::string>& paths, const std::vector<Target>& targets) {
  std::set<std::pair<dev_t, ino_t>> read;
  for (const std::string& path : paths) {
    if (const auto file = identity(path)) read.insert(*file);
  }
  for (const Target& target : targets) {
    if (const auto file = identity(target.path); file && read.contains(*file)) refuse_to_replace(target);
  }
}

void spare_opened_files(const RootFiles& root, const std::vector<Target>& targets) {
  for (const Target& target : targets) {
    if (root.has_read(target.path)) refuse_to_replace(target);
  }
}

void add_records(const Request& request, const Survey& survey, std::vector<Target>& targets) {
  Json record = record_of(request);
  for (Target& target : targets) {
    Json& inputs = record["inputs"] = Json::array();
    for (std::size_t i = target.first_source; i < target.end_source; ++i) inputs.push_back(describe(survey.sources[i]));
    target.record = record.dump(-1, ' ', true, Json::error_handler_t::replace);
  }
}

void find_finished(const RootFiles& root, const Request& request, const std::string& tree,
                   std::vector<Target>& targets) {
  for (Target& target : targets) {
    if (std::error_code error; !fs::exists(target.path, error)) continue;
    std::string cause;
    try {
      const std::unique_ptr<Dataset> found = root.open(target.path, {tree});
      cause = found ? difference(*found, target, request) : "it is empty";
      root.check();
    } catch (const std::exception& error) {
      cause = error.what();
    }
    if (!cause.empty()) {
      fail(quote(target.path), " exists, but ", cause, "; remove it, or give --force to write all again");
    }
    target.is_finished = true;
  }
}

}  // namespace inloop::cli
