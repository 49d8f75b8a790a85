// Finding and opening ONNX Runtime.
#include "ort/library.hpp"

#include <atomic>
#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <string>
#include <vector>

#include "core/fork.hpp"
#include "core/os.hpp"
#include "core/text.hpp"
#include "inloop/system.hpp"
#include "ort/float_mode.hpp"

namespace inloop::ort {
namespace {

constexpr const char* entry_point = "OrtGetApiBase";
constexpr const char* remedy = "; set INLOOP_ORT_LIBRARY to the path of a newer libonnxruntime.so";
constexpr int first_api_with_telemetry = 29;

std::atomic<bool> exiting{false};

struct Library {
  std::string path;
  std::string version;
  int api = 0;
  bool telemetry_forbidden = false;
};

/// ONNX Runtime 1.29 and later send telemetry, unless this variable forbids it when they start. A user who has set it
/// has chosen. Returns whether telemetry is off.
bool forbid_telemetry() {
  constexpr const char* variable = "ORT_DISABLE_TELEMETRY";
  if (os::environment_variable(variable).empty()) os::set_environment_variable(variable, "1");
  return os::environment_variable(variable) == "1";
}

constinit std::mutex folder_mutex;
/// Never destroyed, so that models can be loaded while the process ends.
std::string& python_folder() {
  static auto* const folder = new std::string();
  return *folder;
}

/// The files to try, in order.
std::vector<std::string> candidates() {
  namespace fs = std::filesystem;
  std::vector<std::string> paths = {INLOOP_BUILD_TIME_ORT};
  // In a wheel this library is inloop/lib/FILE, and pip puts the onnxruntime package beside that folder.
  const fs::path packages = fs::path(os::loaded_library("inloop")).parent_path() / ".." / "..";
  const std::scoped_lock lock(folder_mutex);
  for (const fs::path& folder : {fs::path(python_folder()), packages / "onnxruntime" / "capi"}) {
    if (!folder.is_absolute()) continue;
    std::error_code absent;
    for (const fs::directory_entry& file : fs::directory_iterator(folder, absent)) {
      if (os::is_library_file(file.path().filename().string(), "onnxruntime")) paths.push_back(file.path());
    }
  }
  // The bare names serve an installation that has been moved.
  paths.insert(paths.end(), {os::library_file("onnxruntime", "1"), os::library_file("onnxruntime")});
  std::erase_if(paths, [](const std::string& path) { return path.empty() || path.ends_with("NOTFOUND"); });
  return paths;
}

void* entry_in_file(const std::string& path, std::string& problem) {
  const os::SharedLibrary file(path);
  void* entry = file.symbol(entry_point);
  if (!entry && problem.empty()) {
    problem = file.problem().empty() ? quote(path) + " is another library" : file.problem();
  }
  return entry;
}

void* find_entry() {
  if (void* entry = os::global_symbol(entry_point)) return entry;
  // Python's modules open their libraries locally.
  if (const std::string path = os::loaded_library("onnxruntime"); !path.empty()) {
    if (void* entry = os::SharedLibrary(path).symbol(entry_point)) return entry;
  }
  std::string problem;
  if (const std::string chosen(os::environment_variable("INLOOP_ORT_LIBRARY")); !chosen.empty()) {
    if (void* entry = entry_in_file(chosen, problem)) return entry;
    fail("cannot open the ONNX Runtime that INLOOP_ORT_LIBRARY names: ", problem);
  }
  for (const std::string& path : candidates()) {
    if (void* entry = entry_in_file(path, problem)) return entry;
  }
  fail("cannot open ONNX Runtime (", problem, "); install it with `pip install 'inloop[ort]'`, or set ",
       "INLOOP_ORT_LIBRARY to its ", os::library_file("onnxruntime"));
}

/// Read from the version, since asking a library for an API that it lacks makes it write to stderr.
int api_of(std::string_view version) {
  int minor = 0;
  if (!version.starts_with("1.")) return version.starts_with("0.") ? 0 : ORT_API_VERSION;
  std::from_chars(version.data() + 2, version.data() + version.size(), minor);
  return minor;
}

Library open_library() {
  // Its version is known only once it is open, and by then its code has run.
  Library library = {.telemetry_forbidden = forbid_telemetry()};
  void* entry = find_entry();
  library.path = os::pin_library_of(entry);
  const OrtApiBase* base = reinterpret_cast<decltype(&OrtGetApiBase)>(entry)();
  library.version = base->GetVersionString();
  library.api = api_of(library.version);
  // Every API version gives the same table; require_version() guards the entries that came after the oldest.
  const OrtApi* api = library.api >= oldest_api ? base->GetApi(oldest_api) : nullptr;
  if (!api) fail(library.path, " is ONNX Runtime ", library.version, ", and inloop needs 1.", oldest_api, remedy);
  Ort::InitApi(api);
  return library;
}

const Library& library() {
  static const Library* const opened = [] {
    const KeepFloatMode keep;
    return new Library(open_library());
  }();
  return *opened;
}

}  // namespace

Ort::Env& environment() {
  static Ort::Env* const shared = [] {
    library();
    const KeepFloatMode keep;
    // A process has one environment: if the host has made it already, this is a reference to that one.
    auto* created = new Ort::Env(ORT_LOGGING_LEVEL_ERROR, "inloop");
    // The host may have started it before the variable was set.
    if (library().telemetry_forbidden && library().api >= first_api_with_telemetry) created->DisableTelemetryEvents();
    watch_for_exit();
    return created;
  }();
  return *shared;
}

const std::string& library_version() { return library().version; }

int library_api() { return library().api; }

void require_version(int minor, std::string_view feature) {
  if (library().api < minor) {
    fail(feature, " needs ONNX Runtime 1.", minor, ", but ", library().path, " is ", library().version, remedy);
  }
  if (ORT_API_VERSION < minor) {
    fail(feature, " needs ONNX Runtime 1.", minor, ", but inloop was built with the headers of 1.", ORT_API_VERSION,
         "; build it with newer ones");
  }
}

// Exit handlers and destructors run in the reverse order of their registration.
void watch_for_exit() {
  std::atexit([] { exiting = true; });
}

bool is_exiting() { return exiting; }

}  // namespace inloop::ort

inloop::OrtLibrary inloop::ort_library() {
  const DelayFork delay;
  const ort::Library& library = ort::library();
  try {
    return {library.path, library.version, Ort::GetAvailableProviders()};
  } catch (const Ort::Exception& error) {
    fail(error.what());
  }
}

void inloop::detail::set_ort_folder(const std::string& folder) {
  const std::scoped_lock lock(ort::folder_mutex);
  ort::python_folder() = folder;
}
