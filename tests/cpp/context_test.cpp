// The zero-copy interface, and shapes that change between calls.
#include "support/support.hpp"

namespace inloop::test {
namespace {

INLOOP_ON_BOTH_ENGINES(Contexts);

TEST_P(Contexts, AnInputThatWasNeverSetIsAnError) {
  Context context = load("matvec").context();
  EXPECT_ERROR(context.run(), "\"m\" has not been set");
  context.set_input("m", counting(6));
  EXPECT_ERROR(context.run(), "\"v\" has not been set");
  EXPECT_ERROR(context.output<float>("y"), "not ready");
}

TEST_P(Contexts, ARefusedInputDoesNotLeaveTheLastEventBehind) {
  Context context = load("neg_row").context();
  context.set_input(0, counting(3));
  context.run();
  EXPECT_ERROR(context.input<double>(0, Shape({1, 3})), "expects float32[1, 3], got float64[1, 3]");
  EXPECT_ERROR(context.run(), "has not been set");
  EXPECT_ERROR(context.output<float>(0), "not ready");
}

TEST_P(Contexts, ALeaseInheritsNothing) {
  const Model model = load("running_sum");
  {
    const Lease first = model.lease();
    first->feed_back("new_total", "total");
    first->select_outputs({"new_total"});
    first->set_input("x", 1);
    first->run();
  }
  const Lease second = model.lease();
  EXPECT_ERROR(second->run(), "\"x\" has not been set");
  second->set_input("x", 1);
  EXPECT_ERROR(second->run(), "\"total\" has not been set");
  second->set_input("total", 5);
  second->run();
  EXPECT_EQ(second->output<float>("negated")[0], -6);
}

TEST_P(Contexts, WrongKeysAndTypesAreErrors) {
  Context context = load("neg").context();
  EXPECT_ERROR(context.set_input(1, 1.0F), "there is no input 1");
  context.set_input(0, 1.0F);
  context.run();
  EXPECT_ERROR(context.output<float>(1), "there is no output 1");
  EXPECT_ERROR(context.output<double>("y"), "is float32[N], not float64");
}

TEST_P(Contexts, NewContentsOfOneBufferGiveTheNewAnswer) {
  Context context = load("sum_and_product").context();  // It outlives its Model.
  const TensorView<float> a = context.input<float>("a", {2});
  context.set_input("b", Floats{10, 20});
  for (const float event : counting(4)) {
    a(0) = event;
    a(1) = -event;
    context.run();
    EXPECT_EQ(values(context.output<float>("sum")), Floats({10 + event, 20 - event}));
    EXPECT_EQ(values(a), Floats({event, -event}));
  }
}

TEST_P(Contexts, OneBufferTakesNewShapes) {
  Context context = load("transpose").context();
  context.set_input(0, shaped(counting(6), {2, 3}));
  const float* const buffer = context.input<float>(0, {2, 3}).data();
  const std::vector<std::pair<Shape, Floats>> cases = {
      {{2, 3}, {1, 4, 2, 5, 3, 6}}, {{3, 2}, {1, 3, 5, 2, 4, 6}}, {{1, 2}, {1, 2}}, {{2, 3}, {1, 4, 2, 5, 3, 6}}};
  for (const auto& [shape, expected] : cases) {
    EXPECT_EQ(context.input<float>(0, shape).data(), buffer);
    context.set_input(0, shaped(counting(6), shape));
    context.run();
    EXPECT_EQ(context.output<float>(0).shape(), Shape({shape[1], shape[0]}));
    EXPECT_EQ(values(context.output<float>(0)), expected);
  }
}

TEST_P(Contexts, ALengthGrowsAndShrinksToZero) {
  for (const char* name : {"neg", "neg_any_rank"}) {
    Context context = (name == std::string("neg") ? load(name) : Model(path_of(name))).context();
    for (const int length : {2, 3, 3, 0, 0, 1, 3, 1000, 2}) {
      context.set_input(0, counting(length, -static_cast<float>(length)));
      context.run();
      const auto y = context.output<float>(0);
      ASSERT_EQ(y.shape(), Shape({length}));
      for (int i = 0; i < length; ++i) ASSERT_EQ(y(i), length - i);
    }
  }
}

TEST_P(Contexts, AResultsShapeMayDependOnTheData) {
  const std::vector<std::pair<Floats, Integers>> cases = {{{1, 0, 1, 0}, {0, 2}},       {{0, 1, 0, 1}, {1, 3}},
                                                          {{0, 0, 0, 0}, {}},           {{1, 1, 1, 1}, {0, 1, 2, 3}},
                                                          {{1, 1, 1, 1}, {0, 1, 2, 3}}, {{0, 0, 1, 0}, {2}}};
  for (const char* name : {"nonzero", "misdeclared_fixed"}) {
    Context context = load(name).context();
    for (const auto& [x, expected] : cases) {
      context.set_input(0, x);
      context.run();
      EXPECT_EQ(context.output<std::int64_t>(0).shape(), Shape({1, expected.size()}));
      EXPECT_EQ(values(context.output<std::int64_t>(0)), expected);
    }
  }
}

TEST_P(Contexts, AShapeMayBeAnInput) {
  Context context = load("reshape").context();
  context.set_input("x", counting(6));
  for (const Integers& shape : {Integers{2, 3}, {3, 2}, {3, 2}, {1, 6}}) {
    context.set_input("shape", Integers{4, 4});
    EXPECT_ERROR(context.run(), "reshape.onnx");
    context.set_input("shape", shape);
    context.run();
    EXPECT_EQ(context.output<float>(0).shape(), Shape(shape.begin(), shape.end()));
    EXPECT_EQ(values(context.output<float>(0)), counting(6));
  }
}

TEST_P(Contexts, ADeclaredShapeMayBeWrong) {
  const Model model = load("misdeclared");
  Floats y;
  for (const int length : {1, 1, 2, 2, 0, 3}) {
    model(std::tuple(Floats(length, 7)), std::tie(y));
    EXPECT_EQ(y, Floats(2 * length, 7));
  }
}

TEST_P(Contexts, AnOutputMayBeAnInputOrAConstant) {
  const Model both = load("passthrough"), alone = load("only_passthrough"), constant = load("constant_output");
  for (const Floats& x : {Floats{1, 2}, {3, 4}, {5}, {6}}) {
    Floats same, y, c;
    both(std::tie(x), std::tie(same, y));
    EXPECT_EQ(same, x);
    EXPECT_EQ(y[0], -x[0]);
    alone(std::tie(x), std::tie(y));
    EXPECT_EQ(y, x);
    constant(std::tie(x), std::tie(y, c));
    EXPECT_EQ(c, Floats({7, 8}));
  }
}

TEST_P(Contexts, OnlySelectedOutputsCanBeRead) {
  Context context = load("sum_and_product").context();
  context.set_input("a", 3);
  context.set_input("b", 4);
  context.select_outputs({"product"});
  EXPECT_ERROR(context.select_outputs({"total"}), "\"total\"", "\"sum\", \"product\"");
  context.run();
  EXPECT_EQ(context.output<float>("product")[0], 12);
  EXPECT_ERROR(context.output<float>("sum"), "not among those selected");
  context.select_outputs({});
  EXPECT_ERROR(context.output<float>("sum"), "not ready");
  context.run();
  double sum = 0;
  context.copy_output("sum", sum);
  EXPECT_EQ(sum, 7);
}

}  // namespace
}  // namespace inloop::test
