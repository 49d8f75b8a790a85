// Overriding an input's default from C++. The other calls are tested from Python.
#include "support/support.hpp"

namespace inloop::test {
namespace {

INLOOP_ON_BOTH_ENGINES(Defaults);

TEST_P(Defaults, TheTupleCallOverridesByNameOnly) {
  const Model model = load("scaled");
  const Floats x = {1, 10}, scale = {5, 7};
  Floats y;
  model(std::tuple(named("scale", scale), named("x", x)), std::tie(y));
  EXPECT_EQ(y, Floats({5, 70}));
  model(std::tie(x), std::tie(y));
  EXPECT_EQ(y, Floats({2, 30}));
  EXPECT_ERROR(model(std::tie(x, scale), std::tie(y)), "expects 1 input");
  EXPECT_ERROR(model.input_index("scale"), "has a default");
  model.run_rows(std::tuple(named("scale", scale), named("x", counting(6))), std::tie(y));
  EXPECT_EQ(y, Floats({5, 14, 15, 28, 25, 42}));
}

TEST_P(Defaults, AContextKeepsAnOverrideUntilItIsCleared) {
  Context context = load("scaled").context();
  const TensorView<float> x = context.input<float>("x", {1, 2}), scale = context.input<float>("scale", {2});
  const auto result = [&] {
    context.run();
    return values(context.output<float>("y"));
  };
  x(0, 0) = x(0, 1) = scale(0) = 1;
  for (const float second : counting(3)) {
    scale(1) = second;
    EXPECT_EQ(result(), Floats({1, second}));
  }
  EXPECT_ERROR(context.set_input(1, Floats{1, 1}), "there is no input 1");
  EXPECT_ERROR(context.set_input("scale", Floats{1, 2, 3}), "\"scale\" expects float32[2]");
  EXPECT_ERROR(context.run(), "\"scale\" has not been set");
  context.clear_input("scale");
  x(0, 0) = 10;
  EXPECT_EQ(result(), Floats({20, 3}));
}

}  // namespace
}  // namespace inloop::test
