// What calls allocate, and what they lock. This program counts by standing in front of the C library.
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <optional>
#include <random>
#include <span>

#include "support/support.hpp"

// A sanitizer has its own allocator in that place.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)

namespace {
constinit thread_local long allocations = 0;
constinit thread_local long locks = 0;
}  // namespace

extern "C" {
void* __libc_malloc(size_t);
void* __libc_calloc(size_t, size_t);
void* __libc_realloc(void*, size_t);
void* __libc_memalign(size_t, size_t);

void* malloc(size_t size) { return ++allocations, __libc_malloc(size); }
void* calloc(size_t count, size_t size) { return ++allocations, __libc_calloc(count, size); }
void* realloc(void* old, size_t size) { return ++allocations, __libc_realloc(old, size); }
void* aligned_alloc(size_t alignment, size_t size) { return ++allocations, __libc_memalign(alignment, size); }
int posix_memalign(void** memory, size_t alignment, size_t size) {
  *memory = aligned_alloc(alignment, size);
  return *memory ? 0 : ENOMEM;
}

int pthread_mutex_lock(pthread_mutex_t* mutex) {
  static constinit int (*next)(pthread_mutex_t*) = nullptr;
  if (!next) next = reinterpret_cast<decltype(next)>(dlsym(RTLD_NEXT, "pthread_mutex_lock"));
  ++locks;
  return next(mutex);
}
}

namespace inloop::test {
namespace {

double mebibytes_in_use() {
  const struct mallinfo heap = mallinfo();
  return static_cast<double>(heap.uordblks + heap.hblkhd) / (1 << 20);
}

/// Events of the model "sets", with two ragged axes, in memory that is there already.
struct Sets {
  void score(std::size_t n, std::size_t m) {
    model(std::tuple(std::span(x).first(4 * n), std::span(extra).first(m)), std::tie(y, each));
  }

  Model model;
  Floats x = Floats(4 * 300, 0.25);
  std::vector<double> extra = std::vector<double>(20, 1);
  std::array<float, 2> y = {};
  Floats each;
};

TEST(NativeMemory, AWarmCallAllocatesNothing) {
  const Model model = load("dense", Engine::native);
  const std::array<double, 4> x = {1, 2, 3, 4};
  std::array<float, 2> y = {};
  Context context = model.context();
  model.warm_up(std::tie(x));
  model(std::tie(x), std::tie(y));  // The thread takes its place in the pool.
  const long before = allocations;
  ASSERT_GT(before, 0);
  for (int event = 0; event < 10; ++event) {
    model(std::tie(x), std::tie(y));
    model(std::tuple(named("x", x)), std::tuple(named("y", y)));
    context.input<float>("x", {1, 4})(0, 1) = 1;
    context.run();
    y[0] = context.output<float>("y")(0, 1);
  }
  EXPECT_EQ(allocations, before);
}

TEST(NativeMemory, NoRealNetworkAllocates) {
  const std::filesystem::path any_model = shared_model("cms_deepjet");
  if (any_model.empty()) GTEST_SKIP() << "the real models are absent";
  int networks = 0;
  for (const auto& file : std::filesystem::directory_iterator(any_model.parent_path().replace_filename("networks"))) {
    std::optional<Model> model;
    try {
      model.emplace(file.path().string(), Options{.engine = Engine::native});
    } catch (const Error&) {
      continue;  // It is no model, or needs options.
    }
    const Event event = model->generate({.events = 1})[0];
    Context context = model->context();
    long before = 0;
    for (int call = 0; call < 3; ++call) {
      before = allocations;
      event.set_on(context);
      context.run();
    }
    EXPECT_EQ(allocations, before) << file.path();
    ++networks;
  }
  EXPECT_GT(networks, 30);
}

TEST(NativeMemory, AnEventsRowsAllocateNothing) {
  const Model model = load("dense", Engine::native);
  const Floats x = counting(4 * 10);
  Floats y;
  const auto score = [&](std::size_t rows) { model.run_rows(std::tuple(std::span(x).first(4 * rows)), std::tie(y)); };
  score(10);
  score(1);
  const long before = allocations;
  for (std::size_t event = 0; event < 100; ++event) score(event * 7 % 11);
  EXPECT_EQ(allocations, before);
}

TEST(NativeMemory, NoLengthAllocatesAfterTheLargest) {
  Sets sets{load("sets", Engine::native)};
  sets.score(300, 20);
  std::mt19937 random(1);
  const long before = allocations;
  for (int event = 0; event < 2000; ++event) sets.score(random() % 301, random() % 21);
  EXPECT_EQ(allocations, before);
}

TEST(NativeMemory, StateAllocatesNothing) {
  Context context = load("running_sum", Engine::native).context();
  context.feed_back("new_total", "total");
  context.set_input("x", counting(50));
  context.run();
  const long before = allocations;
  for (int event = 0; event < 10; ++event) context.run();
  context.reset_state();
  context.run();
  EXPECT_EQ(allocations, before);
}

INLOOP_ON_BOTH_ENGINES(Memory);

TEST_P(Memory, AWarmCallTakesNoLockThatCanBeAvoided) {
  Sets sets{load("sets")};
  for (int event = 0; event < 3; ++event) sets.score(300, 20);
  const long before = locks;
  for (const std::size_t n : {300, 5, 5, 17}) sets.score(n, 3);
  // ONNX Runtime 1.24 takes one short lock in each Run, which no option removes. Its arena would add two for each
  // value.
  EXPECT_LE(locks - before, GetParam() == Engine::ort ? 4 : 0);
}

TEST_P(Memory, ContextsShareTheWeights) {
  const Model model = load("heavy");
  const Floats x(2048, 1);
  model.warm_up(std::tie(x));
  const double one = mebibytes_in_use();
  ASSERT_GT(one, 16);
  std::vector<Context> contexts;
  while (contexts.size() < 128) {
    contexts.push_back(model.context());
    contexts.back().set_input(0, x);
    contexts.back().run();
  }
  EXPECT_LT(mebibytes_in_use() - one, 8);
}

TEST_P(Memory, LevelsOffOverRandomLengths) {
  Sets sets{load("sets")};
  std::mt19937 random(1);
  const auto after = [&](int events) {
    for (int event = 0; event < events; ++event) sets.score(random() % 100, random() % 21);
    return mebibytes_in_use();
  };
  const double early = after(1000);
  EXPECT_LT(after(99'000) - early, 0.1);
}

TEST_P(Memory, IsReturnedWithTheModel) {
  const auto after_use = [&] {
    Sets{load("sets")}.score(300, 20);
    return mebibytes_in_use();
  };
  const double first = after_use();
  for (int round = 0; round < 30; ++round) after_use();
  EXPECT_LT(after_use() - first, 0.1);
}

}  // namespace
}  // namespace inloop::test

#endif
