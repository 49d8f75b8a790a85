// The hidden file behind an output, and its removal on a signal.
#include "output_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <random>
#include <system_error>

#include "commands.hpp"
#include "text.hpp"

namespace inloop::cli {
namespace {

namespace fs = std::filesystem;

// Not a string, which could be freed while a handler on another thread reads it.
std::array<char, PATH_MAX> draft_path;
std::atomic<bool> has_draft = false;

void on_signal(int signal, siginfo_t* cause, void* /*context*/) {
  if (has_draft) unlink(draft_path.data());
  if (signal == SIGFPE && cause->si_code == FPE_INTDIV) {
    // ONNX Runtime does not check its integer divisors. The inputs are at fault, so this is not a crash of ours.
    constexpr std::string_view message = "inloop: the model divides an integer by zero on these inputs\n";
    [[maybe_unused]] const auto written = write(STDERR_FILENO, message.data(), message.size());
    _exit(static_cast<int>(Status::bad_input));
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

/// Those that end a process unless it handles them.
bool is_fatal(int signal) {
  constexpr std::array harmless{SIGCHLD, SIGCONT, SIGURG, SIGWINCH, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU};
  return std::ranges::count(harmless, signal) == 0;
}

/// What each signal is to do. One that the process was started to ignore stays ignored, as SIGHUP is under nohup.
std::array<struct sigaction, NSIG> choose_actions() {
  std::array<struct sigaction, NSIG> actions{};
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction& action = actions[signal];
    sigaction(signal, nullptr, &action);
    // A shell ignores these two in its background jobs without being asked.
    if (action.sa_handler != SIG_DFL && signal != SIGINT && signal != SIGQUIT) continue;
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_SIGINFO;
  }
  actions[SIGXFSZ] = {};
  actions[SIGXFSZ].sa_handler = SIG_IGN;  // The write then fails, as on a full disk.
  return actions;
}

}  // namespace

void clean_up_on_signals() {
  static const auto actions = choose_actions();
  // The system refuses SIGKILL, and those that the C library keeps for itself.
  for (int signal = 1; signal < NSIG; ++signal) {
    if (is_fatal(signal)) sigaction(signal, &actions[signal], nullptr);
  }
}

OutputFile::OutputFile(const std::string& path, bool replace, const std::vector<std::string>& inputs)
    : given_(in_quotes(path)), replace_(replace) {
  std::error_code error;
  path_ = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error || !path_.has_filename()) fail("cannot write ", given_, ": it is not a valid name for a file");
  if (fs::exists(path_, error)) {
    if (!fs::is_regular_file(path_, error)) fail("cannot write ", given_, ": it is not a regular file");
    for (const std::string& input : inputs) {
      if (fs::equivalent(path_, input, error)) fail("cannot write ", given_, ": it is one of the inputs");
    }
    if (!replace) fail(given_, " exists; give --force to replace it");
  }
  std::random_device random;
  draft_ = path_.parent_path() / text(".inloop-", std::hex, random(), random(), ".part");
  draft_path.fill('\0');
  draft_.copy(draft_path.data(), draft_path.size() - 1);
  has_draft = true;
  const int file = open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file < 0) {
    has_draft = false;
    fail_with_errno();
  }
  close(file);
}

OutputFile::~OutputFile() {
  unlink(draft_.c_str());
  has_draft = false;
}

void OutputFile::commit() {
  // Network file systems report a full disk only here.
  const int file = open(draft_.c_str(), O_WRONLY | O_CLOEXEC);
  const bool synced = file >= 0 && (fsync(file) == 0 || errno == EINVAL);
  if (file < 0 || close(file) != 0 || !synced) fail_with_errno();
  if (!replace_) {
    // Unlike a rename, a link cannot replace a file that has appeared meanwhile. Not every file system has links.
    if (link(draft_.c_str(), path_.c_str()) == 0) return;
    if (fs::exists(path_)) fail(given_, " exists; give --force to replace it");
  }
  if (std::rename(draft_.c_str(), path_.c_str()) != 0) fail_with_errno();
}

void OutputFile::fail_with_errno() const {
  fail("cannot write ", given_, ": ", std::generic_category().message(errno));
}

}  // namespace inloop::cli
