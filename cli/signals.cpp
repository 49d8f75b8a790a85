// Leaving no hidden file behind when a signal ends the command.
#include "signals.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <climits>
#include <csignal>

#include "commands.hpp"

namespace inloop::cli {
namespace {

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

void remove_on_signal(const std::string& draft) {
  has_draft = false;
  if (draft.empty()) return;
  draft_path.fill('\0');
  draft.copy(draft_path.data(), draft_path.size() - 1);
  has_draft = true;
}

}  // namespace inloop::cli
