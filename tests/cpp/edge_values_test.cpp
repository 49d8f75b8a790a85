// Empty axes, indices out of range, and numbers at the ends of their types.
#include <cmath>
#include <limits>
#include <map>

#include "inloop/system.hpp"
#include "support/support.hpp"

namespace inloop::test {
namespace {

constexpr float inf = std::numeric_limits<float>::infinity();
constexpr float nan = std::numeric_limits<float>::quiet_NaN();
constexpr float denormal = 1e-40F;

INLOOP_ON_BOTH_ENGINES(EdgeValues);

TEST_P(EdgeValues, AProductOverAnEmptyAxisIsZero) {
  const Model model = load("matmul");
  const Floats ones(4, 1);
  Floats y;
  model(std::tuple(shaped(ones, {1, 2}), shaped(ones, {2, 2})), std::tie(y));
  ASSERT_EQ(y, Floats({2, 2}));
  model(std::tuple(shaped(ones, {1, 0}), shaped(ones, {0, 2})), std::tie(y));
  EXPECT_EQ(y, Floats({0, 0}));
}

TEST_P(EdgeValues, ReductionsOverAnEmptyAxisGiveTheirIdentities) {
  const Model model = load("reductions");
  float sum = 0, max = 0, mean = 0;
  model(std::tuple(Floats{1, 3}), std::tie(sum, max, mean));
  ASSERT_EQ(Floats({sum, max, mean}), Floats({4, 3, 2}));
  if (GetParam() == Engine::ort && std::stoi(ort_library().version.substr(2)) <= 20) {
    // These versions have no answer, which must not pass for the last event's.
    EXPECT_ERROR(model(std::tuple(Floats{}), std::tie(sum, max, mean)), "reductions.onnx");
    return;
  }
  model(std::tuple(Floats{}), std::tie(sum, max, mean));
  EXPECT_EQ(Floats({sum, max, mean}), Floats({0, -inf, 0}));
}

TEST_P(EdgeValues, AnIndexOutOfRangeIsAnError) {
  const Floats x = {1, 2, 3};
  for (const std::string name : {"gather", "gather_elements", "gather_nd", "scatter_elements", "scatter_nd"}) {
    const Model model = load(name);
    Floats y;
    for (const std::int64_t index : Integers{3, -4, 1LL << 32, std::numeric_limits<std::int64_t>::min()}) {
      EXPECT_ERROR(model(std::tie(x, index), std::tie(y)), name) << name << " at " << index;
      model(std::tuple(x, -1), std::tie(y));
      EXPECT_EQ(y, name.starts_with("gather") ? Floats{3} : Floats({1, 2, 9}));
    }
  }
}

TEST(NativeEdgeValues, IntegerDivisionByZeroIsAnError) {
  for (const std::string name : {"div", "mod"}) {
    const Model model = load(name, Engine::native);
    Integers y;
    EXPECT_ERROR(model(std::tuple(Integers{7, 7}, Integers{2, 0}), std::tie(y)), name, "zero");
    model(std::tuple(7, 4), std::tie(y));
    EXPECT_EQ(y, Integers{name == "div" ? 1 : 3});
  }
}

TEST_P(EdgeValues, NothingRunsOnInventedInputs) {
  // Zeros would kill ONNX Runtime here.
  const Model model = load("div");
  model.reserve(2, {{3}, {3}});
  model.warm_up(std::tuple(7, 2), 2);
  EXPECT_ERROR(model.lease()->run(), "has not been set");
}

TEST_P(EdgeValues, ActivationsDoNotOverflow) {
  const Floats x = {1e4, -1e4, denormal, -denormal, inf, -inf};
  const std::map<std::string, Floats> expected = {
      {"relu", {1e4, 0, 0, 0, inf, 0}},    {"leaky", {1e4, -5e3, 0, 0, inf, -inf}},
      {"sigmoid", {1, 0, 0.5, 0.5, 1, 0}}, {"tanh", {1, -1, 0, 0, 1, -1}},
      {"elu", {1e4, -1, 0, 0, inf, -1}},   {"softplus", {1e4, 0, std::log(2.0F), std::log(2.0F), inf, 0}},
      {"erf", {1, -1, 0, 0, 1, -1}},       {"max", {1e4, 0, 0, 0, inf, 0}},
      {"min", {0, -1e4, 0, 0, 0, -inf}}};
  Context context = load("activations").context();
  context.set_input(0, x);
  context.run();
  for (const auto& [name, right] : expected) {
    const auto y = context.output<float>(name);
    for (std::size_t i = 0; i < x.size(); ++i) {
      EXPECT_TRUE(y[i] == right[i] || std::abs(y[i] - right[i]) < 1e-6) << name << "(" << x[i] << ") = " << y[i];
    }
  }
}

TEST(NativeEdgeValues, NanPassesThroughActivations) {
  const Model model = load("activations", Engine::native);
  Context context = model.context();
  context.set_input(0, Floats{1, nan});
  context.run();
  for (const ValueInfo& output : model.outputs()) {
    EXPECT_FALSE(std::isnan(context.output<float>(output.name)[0])) << output.name;
    EXPECT_TRUE(std::isnan(context.output<float>(output.name)[1])) << output.name;
  }
  float max = 0;
  load("reductions", Engine::native)(std::tuple(Floats{1, nan, 2}), std::tuple(named("max", max)));
  EXPECT_TRUE(std::isnan(max));
}

TEST_P(EdgeValues, TreesFollowTheirRuleForMissingValues) {
  Floats y;
  load("stumps")(std::tuple(Floats{nan, inf, -inf, 1e4, -1e4, denormal, -denormal, 0}), std::tie(y));
  EXPECT_EQ(y, Floats({21, 22, 11, 22, 11, 22, 11, 11}));
}

}  // namespace
}  // namespace inloop::test
