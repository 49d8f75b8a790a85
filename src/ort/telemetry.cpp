#include "ort/telemetry.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <string_view>
#include <vector>

namespace inloop::ort {
namespace {

/// Keeps leak checkers quiet.
std::vector<char*>* volatile last_copy = nullptr;

}  // namespace

// setenv may free the list of variables while another thread reads it. So a longer copy takes its place in one step,
// and neither is ever freed here.
bool forbid_telemetry() {
  static char setting[] = "ORT_DISABLE_TELEMETRY=1";
  if (const char* chosen = std::getenv("ORT_DISABLE_TELEMETRY"); chosen && *chosen) {
    return std::string_view(chosen) == "1";
  }
  std::vector<char*>& copy = *new std::vector<char*>{setting};
  last_copy = &copy;
  const std::atomic_ref<char**> variables(environ);
  for (char** entry = variables.load(); entry && *entry; ++entry) {
    if (!std::string_view(*entry).starts_with("ORT_DISABLE_TELEMETRY=")) copy.push_back(*entry);
  }
  copy.push_back(nullptr);
  variables.store(copy.data());
  return true;
}

}  // namespace inloop::ort
