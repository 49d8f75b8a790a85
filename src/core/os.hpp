// Every call of the library to the operating system. It depends on nothing else here, so the command shares it.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace inloop::os {

/// The cores that this process may use, which under a batch system are not all of the machine's.
unsigned usable_cores();

/// A clock that is quick to read, and moves in steps of a few milliseconds.
std::chrono::nanoseconds coarse_time();

std::int64_t process_id();

/// Registers functions that run around every fork(). Returns whether that succeeded.
bool on_fork(void (*before)(), void (*in_parent)(), void (*in_child)());

/// Empty if it is not set.
std::string_view environment_variable(const char* name);
/// Unlike setenv, this is safe while other threads read the environment. It keeps a little memory for good.
void set_environment_variable(std::string_view name, std::string_view value);

/// The file name of a shared library: "libz.so.1" or "libz.1.dylib" for "z" and "1". The version may be empty.
std::string library_file(std::string_view name, std::string_view version = {});
/// Whether this is the file name of any version of that library.
bool is_library_file(std::string_view file, std::string_view name);
/// The path of the library of that name that this process has loaded, or else empty.
std::string loaded_library(std::string_view name);

/// A shared library, which stays open until the process ends.
class SharedLibrary {
 public:
  /// With `global`, libraries that are opened later can use its symbols.
  explicit SharedLibrary(const std::string& path, bool global = false);

  /// Null if the library lacks it, or could not be opened.
  void* symbol(const char* name) const;
  /// Why it could not be opened; empty if it is open.
  const std::string& problem() const { return problem_; }

 private:
  void* handle_;
  std::string problem_;
};

/// A symbol of the program or of a library that was opened globally, or else null.
void* global_symbol(const char* name);
/// The path of the library that holds this address, which from now on stays open whoever closes it. May be empty.
std::string pin_library_of(const void* address);

}  // namespace inloop::os
