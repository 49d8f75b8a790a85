#include "ort/library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <atomic>
#include <charconv>
#include <cstdlib>
#include <string>

#include "core/fork.hpp"
#include "core/text.hpp"
#include "inloop/system.hpp"
#include "ort/float_mode.hpp"
#include "ort/telemetry.hpp"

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

/// Finds a copy that was opened with RTLD_LOCAL too, as Python's modules open theirs.
void* entry_in_process() {
  if (void* entry = dlsym(RTLD_DEFAULT, entry_point)) return entry;
  std::string path;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* found) {
        const std::string_view name = object->dlpi_name;
        if (!name.substr(name.rfind('/') + 1).starts_with("libonnxruntime.so")) return 0;
        *static_cast<std::string*>(found) = name;
        return 1;
      },
      &path);
  void* handle = path.empty() ? nullptr : dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD);
  return handle ? dlsym(handle, entry_point) : nullptr;
}

void* entry_in_file(const char* path, std::string& problem) {
  void* handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  void* entry = handle ? dlsym(handle, entry_point) : nullptr;
  if (!entry && problem.empty()) problem = handle ? text(quote(path), " is another library") : dlerror();
  return entry;
}

void* find_entry() {
  if (void* entry = entry_in_process()) return entry;
  std::string problem;
  if (const char* chosen = std::getenv("INLOOP_ORT_LIBRARY"); chosen && *chosen) {
    if (void* entry = entry_in_file(chosen, problem)) return entry;
    fail("cannot open the ONNX Runtime that INLOOP_ORT_LIBRARY names: ", problem);
  }
  // The bare names serve an installation that has been moved.
  for (const std::string path : {INLOOP_BUILD_TIME_ORT, "libonnxruntime.so.1", "libonnxruntime.so"}) {
    if (path.empty() || path.ends_with("NOTFOUND")) continue;
    if (void* entry = entry_in_file(path.c_str(), problem)) return entry;
  }
  fail("cannot open ONNX Runtime (", problem, "); install it, or set INLOOP_ORT_LIBRARY to its libonnxruntime.so");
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
  if (Dl_info info; dladdr(entry, &info) != 0 && info.dli_fname) {
    library.path = info.dli_fname;
    // Whoever else opened it may close it.
    dlopen(info.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE);
  }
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
