// Life in someone else's process. Each test runs in a new one, where ONNX Runtime has not been opened yet.
#include <dlfcn.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <optional>
#include <thread>

#include "support/support.hpp"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace inloop::test {
namespace {

/// Expects that `scenario`, and the exit() after it, end well and write nothing to stderr.
void expect_clean_exit(const std::function<void()>& scenario) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT((alarm(60), scenario(), std::exit(0)), ::testing::ExitedWithCode(0), "^$");
}

/// GoogleTest's own assertions are not reported from such a process.
void require(const ::testing::AssertionResult& holds) {
  if (holds) return;
  std::cerr << holds.message() << '\n';
  std::_Exit(1);
}
#define REQUIRE(condition) require(::testing::AssertionResult(condition) << #condition)

bool negates(const Model& model, float x) {
  float y = 0;
  model(std::tie(x), std::tie(y));
  return y == -x;
}

auto thread_count() { return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}); }

/// Whether `child`, run in a fork, and the exit() after it, end well.
bool succeeds_in_fork(const std::function<bool()>& child) {
  const pid_t pid = fork();
  if (pid == 0) {
    alarm(30);
    std::exit(child() ? 0 : 1);
  }
  int status = -1;
  waitpid(pid, &status, 0);
  return status == 0;
}

// Constructed before ONNX Runtime is opened, and so destroyed after its static objects.
std::optional<Model> global_model;
std::optional<Context> global_context;

INLOOP_ON_BOTH_ENGINES(Processes);

TEST_P(Processes, OneCoreGetsNoThreadAndNoMessage) {
  expect_clean_exit([] {
    cpu_set_t one, after;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
    const auto before = thread_count();
    const Model model = load("neg");
    REQUIRE(negates(model, 1));
    Integers found;
    const Model nonzero = load("misdeclared_fixed");
    for (const float last : {0.0F, 1.0F, 0.0F}) nonzero(std::tuple(Floats{1, 1, 1, last}), std::tie(found));
    REQUIRE(thread_count() == before);
    REQUIRE(sched_getaffinity(0, sizeof after, &after) == 0 && CPU_EQUAL(&one, &after));
  });
}

TEST_P(Processes, AForkedChildUsesTheParentsModel) {
  expect_clean_exit([] {
    global_model = load("neg");
    REQUIRE(negates(*global_model, 1));
    REQUIRE(succeeds_in_fork([] { return negates(*global_model, 2) && negates(load("neg"), 3); }));
    REQUIRE(negates(*global_model, 4));
  });
}

TEST(OrtProcesses, AForkedChildDoesNotWaitForThreadsThatItLacks) {
  expect_clean_exit([] {
    global_model = load("neg", Engine::ort, {.ort = {.intra_op_threads = 2}});
    REQUIRE(succeeds_in_fork([] { return negates(*std::exchange(global_model, std::nullopt), 2); }));
  });
}

TEST_P(Processes, AForkedChildLoadsWhileItsParentsThreadsDo) {
  expect_clean_exit([] {
    std::atomic<bool> done = false;
    const auto keep_loading = [&] {
      while (!done) load("dense");
    };
    std::thread first(keep_loading), second(keep_loading);
    for (int child = 0; child < 20; ++child) {
      REQUIRE(succeeds_in_fork([]() -> bool { std::_Exit(negates(load("neg"), 3) ? 0 : 1); }));
    }
    done = true;
    first.join();
    second.join();
  });
}

TEST_P(Processes, ModelsMayBeAliveAtExit) {
  expect_clean_exit([] {
    global_model = load("neg");
    global_context = load("nonzero").context();
    global_context->set_input(0, counting(4));
    global_context->run();
    static const Model static_model = load("neg");
    const auto use_thread_local = [] {
      thread_local const Model model = load("neg");
      REQUIRE(negates(model, 1) && negates(static_model, 2) && negates(*global_model, 3));
    };
    std::thread(use_thread_local).join();
    use_thread_local();
    const Lease held = global_model->lease();
    std::exit(0);
  });
}

TEST_P(Processes, AModelMayBeCalledWhileItsThreadEnds) {
  struct LastCall {
    ~LastCall() { REQUIRE(negates(*global_model, 2)); }
  };
  expect_clean_exit([] {
    global_model = load("neg");
    std::thread([] {
      thread_local const LastCall last;
      REQUIRE(negates(*global_model, 1));
    }).join();
  });
}

#ifdef __x86_64__
TEST_P(Processes, FlushToZeroStaysAsTheHostSetIt) {
  constexpr unsigned flush_bits = 0x8040;
  for (const unsigned mode : {flush_bits, 0U}) {
    expect_clean_exit([mode] {
      _mm_setcsr((_mm_getcsr() & ~flush_bits) | mode);
      const Model model = load("neg");
      REQUIRE((_mm_getcsr() & flush_bits) == mode);
      REQUIRE(negates(model, 1));
      REQUIRE((_mm_getcsr() & flush_bits) == mode);
    });
  }
}
#endif

TEST(OrtProcesses, ANativeModelDoesNotNeedOnnxRuntime) {
  expect_clean_exit([] {
    setenv("INLOOP_ORT_LIBRARY", "no-such-library.so", 1);
    REQUIRE(negates(load("neg", Engine::automatic), 1));
    require(fails_with([] { load("neg", Engine::ort); }, {"INLOOP_ORT_LIBRARY", "no-such-library.so"}));
    unsetenv("INLOOP_ORT_LIBRARY");
    REQUIRE(negates(load("neg", Engine::ort), 1));
  });
}

TEST(OrtProcesses, ACopyInTheProcessComesFirstAndThenTheEnvironments) {
  expect_clean_exit([] {
    setenv("INLOOP_ORT_LIBRARY", PROXY, 1);
    REQUIRE(ort_library().path == PROXY);
  });
  expect_clean_exit([] {
    setenv("INLOOP_ORT_LIBRARY", PROXY, 1);
    void* const held = dlopen(REAL_ORT, RTLD_NOW | RTLD_LOCAL);
    REQUIRE(std::filesystem::equivalent(ort_library().path, REAL_ORT));
    dlclose(held);
    REQUIRE(negates(load("neg", Engine::ort), 1));
  });
}

// The library is a stand-in that only claims a version with telemetry.
TEST(OrtProcesses, TelemetryIsOffUnlessTheUserHasChosen) {
  for (const char* const chosen : {"unset", "", "1", "0"}) {
    expect_clean_exit([chosen = std::string(chosen)] {
      setenv("INLOOP_ORT_LIBRARY", PROXY, 1);
      setenv("PROXY_VERSION", "1.29.0", 1);
      setenv("ORT_DISABLE_TELEMETRY", chosen.c_str(), 1);
      if (chosen == "unset") unsetenv("ORT_DISABLE_TELEMETRY");
      REQUIRE(negates(load("neg", Engine::ort), 1));
      REQUIRE(std::getenv("PROXY_FOUND") == std::string(chosen == "0" ? "0" : "1"));
      REQUIRE((std::getenv("PROXY_EVENTS") == nullptr) == (chosen == "0"));
      REQUIRE(std::getenv("PROXY_VERSION") == std::string("1.29.0"));
    });
  }
}

TEST(OrtProcesses, ALibraryOlderThanTheHeadersServesWhatItCan) {
  const auto pretend = [](const char* version) {
    setenv("INLOOP_ORT_LIBRARY", PROXY, 1);
    setenv("PROXY_VERSION", version, 1);
  };
  expect_clean_exit([&] {
    pretend("1.16.3");
    REQUIRE(negates(load("neg", Engine::ort), 1));
    const Options plugin = {.ort = {.providers = {{"Some", {}, "plugin.so"}}}};
    require(fails_with([&] { load("neg", Engine::ort, plugin); }, {"needs ONNX Runtime 1.22", "1.16.3"}));
  });
  expect_clean_exit([&] {
    pretend("1.15.1");
    require(fails_with([] { load("neg", Engine::ort); }, {"1.15.1", "needs 1.16", "set INLOOP_ORT_LIBRARY"}));
  });
}

}  // namespace
}  // namespace inloop::test
