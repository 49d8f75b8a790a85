// Outputs that are fed back into inputs.
#include <algorithm>
#include <cmath>

#include "support/support.hpp"

namespace inloop::test {
namespace {

INLOOP_ON_BOTH_ENGINES(State);

/// Runs one step of a stream, and returns its first output.
Floats step(Context& context, const Floats& x) {
  context.set_input(0, x);
  context.run();
  return values(context.output<float>(0));
}

TEST_P(State, StartsAsZerosAndCanBeReset) {
  Context context = load("running_sum").context();
  context.feed_back("new_total", "total");
  EXPECT_EQ(step(context, {1, 2}), Floats({-1, -2}));
  EXPECT_EQ(step(context, {1, 2}), Floats({-2, -4}));
  EXPECT_EQ(values(context.output<float>("new_total")), Floats({2, 4}));
  context.reset_state();
  EXPECT_EQ(step(context, {5}), Floats({-5}));
  EXPECT_EQ(step(context, {5}), Floats({-10}));
}

TEST_P(State, StartsAsWhatTheCallerSet) {
  Context context = load("running_sum").context();
  context.feed_back("new_total", "total");
  context.select_outputs({"negated"});
  context.set_input("total", 100);
  context.reset_state();
  EXPECT_EQ(step(context, {1}), Floats({-101}));
  EXPECT_EQ(step(context, {1}), Floats({-102}));
  context.set_input("total", 50);
  EXPECT_EQ(step(context, {1}), Floats({-51}));
  context.reset_state();
  EXPECT_EQ(step(context, {1}), Floats({-101}));
}

TEST_P(State, PassesFromOneInputToAnother) {
  Context context = load("delay").context();
  context.feed_back("new_first", "first");
  context.feed_back("new_second", "second");
  Floats delayed;
  for (const float x : counting(5)) delayed.push_back(step(context, {x})[0]);
  EXPECT_EQ(delayed, Floats({0, 0, 1, 2, 3}));
}

TEST_P(State, MayGrow) {
  Context context = load("history").context();
  context.feed_back("all", "past");
  EXPECT_ERROR(step(context, {1}), "\"past\"", "set it before the first run");
  context.set_input("past", Floats{});
  for (std::size_t count = 1; count < 40; ++count) EXPECT_EQ(step(context, {float(count)}), counting(count));
  context.reset_state();
  EXPECT_EQ(step(context, {7}), Floats{7});
}

TEST_P(State, SurvivesAFailedRun) {
  Context context = load("checked_sum").context();
  context.feed_back(0, "total");
  const auto add = [&](int at) {
    context.set_input("at", at);
    context.run();
    return context.output<float>(0)[0];
  };
  EXPECT_ERROR(add(2), "checked_sum");
  EXPECT_EQ(add(1), 10);
  EXPECT_ERROR(add(2), "checked_sum");
  EXPECT_EQ(add(0), 11);
}

TEST_P(State, MustSuitItsInput) {
  Context context = load("checked_sum").context();
  EXPECT_ERROR(context.feed_back("new_total", "at"), "it is float32[1], and the input expects int64[1]");
  EXPECT_ERROR(context.feed_back("total", "total"), "there is no output \"total\"");
  EXPECT_ERROR(load("matvec").context().feed_back("y", "v"), "float32[2]", "float32[3]");
  Context twice = load("delay").context();
  twice.feed_back("new_first", "first");
  EXPECT_ERROR(twice.feed_back("y", "first"), "\"new_first\" already is");
}

/// A stream must behave as if the caller had copied each state.
void check_stream(const std::string& path, Engine engine,
                  const std::vector<std::pair<std::string, std::string>>& states) {
  const Model model(path, {.engine = engine});
  Context fed = model.context(), by_hand = model.context();
  for (const auto& [output, input] : states) fed.feed_back(output, input);
  const auto count_of = [&](std::size_t input) {
    std::size_t count = 1;
    for (const Dimension& axis : model.inputs()[input].shape) count *= axis.length;
    return count;
  };
  for (int stream = 0; stream < 2; ++stream) {
    for (const auto& [output, input] : states) by_hand.set_input(input, Floats(count_of(model.input_index(input))));
    Floats frame = counting(count_of(0)), last;
    for (float& value : frame) value = std::sin(value);
    for (int i = 0; i < 3; ++i) {
      const Floats result = step(fed, frame);
      EXPECT_EQ(result, step(by_hand, frame));
      EXPECT_NE(result, std::exchange(last, result));
      std::vector<Floats> next;
      for (const auto& [output, input] : states) next.push_back(values(by_hand.output<float>(output)));
      for (std::size_t s = 0; s < states.size(); ++s) by_hand.set_input(states[s].second, next[s]);
    }
    fed.reset_state();
  }
}

TEST_P(State, DrivesRealStreamingModels) {
  if (shared_model("gtcrn_stream").empty()) GTEST_SKIP() << "../shared is absent";
  check_stream(shared_model("silero_vad_static"), GetParam(), {{"stateN", "state"}});
  check_stream(shared_model("gtcrn_stream"), GetParam(),
               {{"conv_cache_out", "conv_cache"}, {"tra_cache_out", "tra_cache"}, {"inter_cache_out", "inter_cache"}});
}

}  // namespace
}  // namespace inloop::test
