// Preloaded into `inloop apply`: presses Ctrl-C in the middle of write number $INTERRUPTED_WRITE to the draft.
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <string>

extern "C" ssize_t write(int file, const void* bytes, size_t count) {
  static int writes = 0;
  std::error_code error;
  const bool is_draft =
      std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(file), error).extension() == ".part";
  if (is_draft && ++writes == std::stoi(std::getenv("INTERRUPTED_WRITE"))) std::raise(SIGINT);
  return syscall(SYS_write, file, bytes, count);
}
