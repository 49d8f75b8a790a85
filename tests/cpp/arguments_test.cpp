// What a call accepts, converts and refuses.
#include <array>
#include <cstring>
#include <limits>
#include <span>

#include "support/support.hpp"

namespace inloop::test {
namespace {

// A matrix whose layout inloop has not been told, as Eigen's without <inloop/eigen.hpp>, must not compile as flat.
struct ForeignMatrix : Floats {
  int rows() const;
};
static_assert(detail::is_flat_range<Floats> && !detail::is_flat_range<ForeignMatrix>);

INLOOP_ON_BOTH_ENGINES(Arguments);

TEST_P(Arguments, AWrongCallIsNamedAndTheNextIsRight) {
  const Model model = load("matvec");
  const Floats m = counting(6), v = {1, 10, 100}, seven = counting(7), five = counting(5), none;
  const auto refused = [&](const std::function<void(Floats&)>& call, std::initializer_list<std::string> parts) {
    Floats y = {-1, -1};
    EXPECT_TRUE(fails_with([&] { call(y); }, parts));
    EXPECT_EQ(y, Floats({-1, -1}));
    model(std::tie(m, v), std::tie(y));
    EXPECT_EQ(y, Floats({321, 654}));
  };
  const std::string expects = "matvec.onnx: input \"m\" expects float32[2, 3], got ";
  refused([&](Floats& y) { model(std::tie(seven, v), std::tie(y)); }, {expects + "7 float32 values"});
  refused([&](Floats& y) { model(std::tie(five, v), std::tie(y)); }, {expects + "5 float32 values"});
  refused([&](Floats& y) { model(std::tie(none, v), std::tie(y)); }, {expects + "0 float32 values"});
  refused([&](Floats& y) { model(std::tuple(shaped(m, {3, 2}), v), std::tie(y)); }, {expects + "float32[3, 2]"});
  refused([&](Floats& y) { model(std::tuple(shaped(m, {6}), v), std::tie(y)); }, {expects + "float32[6]"});
  refused([&](Floats& y) { model(std::tie(m), std::tie(y)); }, {"expects 2 inputs (\"m\", \"v\"), got 1"});
  refused([&](Floats& y) { model(std::tie(m, v, v), std::tie(y)); }, {"expects 2 inputs", "got 3"});
  refused([&](Floats& y) { model(std::tie(m, v), std::tie(y, y)); }, {"expects 1 output (\"y\"), got 2"});
}

TEST_P(Arguments, AnOutputThatCannotHoldTheResultIsRefusedBeforeAnyIsWritten) {
  const Floats a = {1, 2};
  std::array<float, 2> sum = {};
  std::array<float, 3> product = {};
  EXPECT_ERROR(load("sum_and_product")(std::tie(a, a), std::tie(sum, product)), "\"product\" is float32[2]",
               "3 float32");
  EXPECT_EQ(sum[0], 0);
}

TEST_P(Arguments, ANamedAxisMustAgreeAcrossInputs) {
  const Floats two = {1, 2}, one = {1};
  Floats sum, product;
  EXPECT_ERROR(load("sum_and_product")(std::tie(two, one), std::tie(sum, product)), "\"b\"", "n is 2 in input \"a\"");
}

TEST_P(Arguments, NumbersAreConvertedToAndFromFloatingTypes) {
  const Model model = load("neg");
  std::vector<double> y;
  model(std::tuple(std::vector<double>{1.5, -2}), std::tie(y));
  EXPECT_EQ(y, std::vector<double>({-1.5, 2}));
  model(std::tuple(std::array<unsigned char, 3>{1, 2, 255}), std::tie(y));
  EXPECT_EQ(y, std::vector<double>({-1, -2, -255}));
  model(std::tuple(std::vector<bool>{true, false, true, true}), std::tie(y));
  EXPECT_EQ(y, std::vector<double>({-1, 0, -1, -1}));
  Integers integers;
  EXPECT_ERROR(model(std::tie(y), std::tie(integers)), "\"y\" is float32[4]", "int64");
}

TEST_P(Arguments, IntegersAreConvertedWithinTheirRange) {
  const Model model = load("pass_int32");
  std::int8_t y = 0;
  float real = 0;
  model(std::tuple(std::uint64_t{100}), std::tie(y, real));
  EXPECT_EQ(y, 100);
  EXPECT_ERROR(model(std::tuple(std::int64_t{1} << 31), std::tie(y, real)), "\"x\"", "2147483648", "int32");
  EXPECT_ERROR(model(std::tuple(std::numeric_limits<std::uint64_t>::max()), std::tie(y, real)), "out of the range");
  EXPECT_ERROR(model(std::tuple(200), std::tie(y, real)), "\"y\"", "200", "int8");
  EXPECT_ERROR(model(std::tuple(1.0F), std::tie(y, real)), "\"x\" expects int32[n]", "float32");
}

TEST_P(Arguments, PackedBoolsGoInAndOut) {
  Floats y;
  std::vector<bool> dropped;
  load("masked")(std::tuple(Floats{1, 2, 3}, std::vector<bool>{true, false, true}), std::tie(y, dropped));
  EXPECT_EQ(y, Floats({1, 0, 3}));
  EXPECT_EQ(dropped, std::vector<bool>({false, true, false}));
}

TEST_P(Arguments, MemoryOffAlignmentAndTemporariesAreRead) {
  const Model model = load("neg");
  alignas(64) std::array<float, 80> memory = {};
  const std::span x = std::span(memory).subspan(1, 33), y = std::span(memory).subspan(35, 33);
  std::ranges::copy(counting(33), x.begin());
  model(std::tie(x), std::tie(y));
  for (std::size_t i = 0; i < 33; ++i) EXPECT_EQ(y[i], -x[i]);
  EXPECT_EQ(memory[34], 0);
  EXPECT_EQ(memory[68], 0);
  model(std::forward_as_tuple(counting(2, 5)), std::forward_as_tuple(y.first(2)));
  EXPECT_EQ(y[1], -6);
}

TEST_P(Arguments, OneTensorMayBeInputAndOutput) {
  Floats x = {1, 2};
  load("misdeclared")(std::tie(x), std::tie(x));
  EXPECT_EQ(x, Floats({1, 2, 1, 2}));
}

TEST_P(Arguments, TensorsGoByNameInAnyOrder) {
  const Model model = load("matvec");
  const Floats m = counting(6), v = {1, 10, 100};
  Floats y;
  model(std::tuple(named("v", v), named("m", m)), std::tie(y));
  EXPECT_EQ(y, Floats({321, 654}));
  EXPECT_ERROR(model(std::tuple(named("v", v)), std::tie(y)), "\"m\" has not been set");
  EXPECT_ERROR(model(std::tuple(named("v", v), named("v", v)), std::tie(y)), "\"v\" is given twice");
  EXPECT_ERROR(model(std::tuple(m, named("v", v)), std::tie(y)), "name every input");
}

TEST_P(Arguments, ACallMayAskForSomeOutputs) {
  const Model model = load("sum_and_product");
  for (const float x : {3.0F, 4.0F}) {
    float sum = 0, product = 0;
    model(std::tuple(x, 2), std::tuple(named("product", product)));
    EXPECT_EQ(product, 2 * x);
    model(std::tuple(x, 5), std::tuple(named("sum", sum)));
    EXPECT_EQ(sum, x + 5);
    model(std::tuple(x, 7), std::tie(sum, product));
    EXPECT_EQ(Floats({sum, product}), Floats({x + 7, 7 * x}));
  }
}

TEST_P(Arguments, AnInputPastTheLimitIsRefused) {
  Context context = load("transpose", {.max_workspace_bytes = 1 << 20}).context();
  EXPECT_ERROR(context.input<float>("x", {1024, 1024}), "max_workspace_bytes");
  EXPECT_ERROR(context.input<float>("x", {1LL << 40, 1LL << 40}), "max_workspace_bytes");
  EXPECT_ERROR(context.input<float>("x", {-1, 2}), "float32[-1, 2]");
}

}  // namespace
}  // namespace inloop::test
