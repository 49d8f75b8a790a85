// The calls to Linux and to macOS.
#include "core/os.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#ifdef __APPLE__
#include <crt_externs.h>
#include <mach-o/dyld.h>
#else
#include <link.h>
#include <sched.h>
#endif

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <thread>
#include <vector>

namespace inloop::os {
namespace {

#ifdef __APPLE__

constexpr clockid_t coarse_clock = CLOCK_MONOTONIC_RAW_APPROX;
constexpr bool version_comes_last = false;
constexpr std::string_view library_suffix = ".dylib";

unsigned allowed_cores() { return 0; }
char*** environment_list() { return _NSGetEnviron(); }

std::vector<std::string> loaded_paths() {
  std::vector<std::string> paths;
  for (std::uint32_t i = 0; const char* path = _dyld_get_image_name(i); ++i) paths.emplace_back(path);
  return paths;
}

#else

constexpr clockid_t coarse_clock = CLOCK_MONOTONIC_COARSE;
constexpr bool version_comes_last = true;
constexpr std::string_view library_suffix = ".so";

unsigned allowed_cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 0;
}
char*** environment_list() { return &environ; }

std::vector<std::string> loaded_paths() {
  std::vector<std::string> paths;
  const auto add = [](dl_phdr_info* object, std::size_t, void* list) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(object->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(add, &paths);
  return paths;
}

#endif

struct Environment {
  std::string added;
  std::vector<char*> entries;
  const Environment* earlier;
};

/// Keeps the copies reachable, for leak checkers.
const Environment* volatile latest_environment = nullptr;

}  // namespace

unsigned usable_cores() {
  const unsigned allowed = allowed_cores();
  return allowed != 0 ? allowed : std::max(std::thread::hardware_concurrency(), 1U);
}

std::chrono::nanoseconds coarse_time() {
  timespec now{};
  clock_gettime(coarse_clock, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

std::int64_t process_id() { return getpid(); }

bool on_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) {
  return pthread_atfork(before, in_parent, in_child) == 0;
}

std::string_view environment_variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

// setenv may free the list of variables while another thread reads it. So a longer copy takes its place in one step,
// and neither is ever freed here.
void set_environment_variable(std::string_view name, std::string_view value) {
  const std::string prefix = std::string(name) + "=";
  auto* const copy = new Environment{prefix + std::string(value), {}, latest_environment};
  latest_environment = copy;
  copy->entries.push_back(copy->added.data());
  for (char** entry = __atomic_load_n(environment_list(), __ATOMIC_SEQ_CST); entry && *entry; ++entry) {
    if (!std::string_view(*entry).starts_with(prefix)) copy->entries.push_back(*entry);
  }
  copy->entries.push_back(nullptr);
  __atomic_store_n(environment_list(), copy->entries.data(), __ATOMIC_SEQ_CST);
}

std::string library_file(std::string_view name, std::string_view version) {
  const std::string dotted = version.empty() ? "" : "." + std::string(version);
  const std::string suffix(library_suffix);
  return "lib" + std::string(name) + (version_comes_last ? suffix + dotted : dotted + suffix);
}

bool is_library_file(std::string_view file, std::string_view name) {
  return file.starts_with("lib" + std::string(name) + ".") && file.find(library_suffix) != std::string_view::npos;
}

std::string loaded_library(std::string_view name) {
  for (const std::string& path : loaded_paths()) {
    if (is_library_file(std::string_view(path).substr(path.rfind('/') + 1), name)) return path;
  }
  return {};
}

SharedLibrary::SharedLibrary(const std::string& path, bool global)
    : handle_(dlopen(path.c_str(), RTLD_NOW | (global ? RTLD_GLOBAL : RTLD_LOCAL))) {
  if (handle_ == nullptr) problem_ = dlerror();
}

void* SharedLibrary::symbol(const char* name) const { return handle_ != nullptr ? dlsym(handle_, name) : nullptr; }

void* global_symbol(const char* name) { return dlsym(RTLD_DEFAULT, name); }

std::string pin_library_of(const void* address) {
  Dl_info info;
  if (dladdr(address, &info) == 0 || info.dli_fname == nullptr) return {};
  dlopen(info.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE);
  return info.dli_fname;
}

}  // namespace inloop::os
