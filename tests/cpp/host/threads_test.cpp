// One model, called from every kind of thread at once. tests/cpp/thread_sanitizer.sh runs these under ThreadSanitizer.
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <atomic>
#include <barrier>
#include <set>
#include <thread>

#include "support/support.hpp"

namespace inloop::test {
namespace {

/// Whether an event, whose length and values are its own, gets its own answer.
bool scores_right(const Model& model, int event) {
  const Floats x = counting(event % 7, static_cast<float>(event));
  Floats y;
  model(std::tie(x), std::tie(y));
  for (float& value : y) value = -value;
  return y == x;
}

template <class Work>
void in_threads(int count, const Work& work) {
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < count; ++thread) threads.emplace_back(work, thread);
}

INLOOP_ON_BOTH_ENGINES(Threads);

TEST_P(Threads, PlainThreadsGetTheirOwnAnswers) {
  const Model model = load("neg");
  std::atomic<int> right = 0;
  in_threads(8, [&](int thread) {
    for (int event = 0; event < 3000; ++event) right += scores_right(model, thread * 10000 + event);
  });
  EXPECT_EQ(right, 8 * 3000);
}

TEST_P(Threads, ANetworkGivesEveryThreadTheSameBits) {
  const Model model = load("sets");
  const auto score = [&](int event) {
    const Floats x = counting(4 * (1 + event % 19), -20), extra(1 + event % 3, 0.5);
    Floats y;
    model(std::tie(x, extra), std::tuple(named("y", y)));
    return y;
  };
  std::vector<Floats> expected;
  for (int event = 0; event < 57; ++event) expected.push_back(score(event));
  std::atomic<int> right = 0;
  in_threads(8, [&](int thread) {
    for (int event = thread; event < thread + 500; ++event) right += score(event) == expected[event % 57];
  });
  EXPECT_EQ(right, 8 * 500);
}

// ThreadSanitizer cannot see how an uninstrumented TBB hands over its tasks.
#ifndef __SANITIZE_THREAD__
TEST_P(Threads, TwoArenasWithNestedTasksGetTheirOwnAnswers) {
  const tbb::global_control workers(tbb::global_control::max_allowed_parallelism, 8);
  const Model model = load("neg");
  std::atomic<int> right = 0;
  in_threads(2, [&](int arena) {
    tbb::task_arena(4).execute([&] {
      tbb::parallel_for(0, 200, [&](int outer) {
        // While it waits for the inner tasks, this thread may start another outer one.
        const Lease held = model.lease();
        held->set_input(0, outer);
        tbb::parallel_for(0, 20, [&](int inner) { right += scores_right(model, (arena * 200 + outer) * 20 + inner); });
        held->run();
        right += held->output<float>(0)[0] == static_cast<float>(-outer);
      });
    });
  });
  EXPECT_EQ(right, 2 * 200 * 21);
}
#endif

TEST_P(Threads, NestedLeasesAndWarmingUpDisturbNoOtherCall) {
  const Model model = load("neg");
  std::atomic<int> right = 0;
  in_threads(6, [&](int thread) {
    for (int event = 0; event < 300; ++event) {
      const Lease held = model.lease();
      held->set_input(0, thread);
      if (event % 50 == 0) model.warm_up(std::tuple(counting(9)), 3);
      right += scores_right(model, event);
      held->run();
      right += held->output<float>(0)[0] == static_cast<float>(-thread);
    }
  });
  EXPECT_EQ(right, 6 * 300 * 2);
}

TEST_P(Threads, SixteenThreadsLoadAndDestroyModels) {
  std::atomic<int> right = 0;
  in_threads(16, [&](int thread) {
    for (int round = 0; round < 10; ++round) right += scores_right(load("neg"), thread + round);
  });
  EXPECT_EQ(right, 16 * 10);
}

TEST_P(Threads, AFailureInOneThreadSpoilsNoOther) {
  const Model model = load("gather");
  std::atomic<int> right = 0;
  in_threads(4, [&](int thread) {
    for (int event = 0; event < 200; ++event) {
      const int at = (thread + event) % 4;
      float y = 0;
      const auto call = [&] { model(std::tuple(counting(3), at), std::tie(y)); };
      if (at != 3) call();
      right += at == 3 ? static_cast<bool>(fails_with(call, {"gather.onnx"})) : y == static_cast<float>(at + 1);
    }
  });
  EXPECT_EQ(right, 4 * 200);
}

TEST_P(Threads, LiveThreadsShareNoContextAndLaterOnesReuseThem) {
  const Model model = load("neg");
  std::set<const Context*> seen;
  for (int generation = 0; generation < 5; ++generation) {
    std::vector<const Context*> used(4);
    std::barrier turn(4);
    in_threads(4, [&](int thread) {
      for (int next = 0; next < 4; ++next) {  // One at a time, so that any context would be free.
        if (next == thread) used[thread] = &*model.lease();
        turn.arrive_and_wait();
      }
    });
    EXPECT_EQ(std::set(used.begin(), used.end()).size(), 4);
    seen.insert(used.begin(), used.end());
  }
  EXPECT_EQ(seen.size(), 4);
}

}  // namespace
}  // namespace inloop::test
