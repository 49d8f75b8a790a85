// run_rows on C++'s own containers, and serialization. Shapes, threads and real models are tested from Python.
#include <array>

#include "support/support.hpp"

namespace inloop::test {
namespace {

INLOOP_ON_BOTH_ENGINES(Rows);

Floats negated(Floats x) {
  for (float& value : x) value = -value;
  return x;
}

TEST_P(Rows, FlatValuesTakeTheirRowsFromTheModel) {
  const Model model = load("neg_row");
  std::vector<double> y;
  for (const std::size_t rows : {2, 700, 0, 1}) {
    const Floats x = counting(3 * rows);
    model.run_rows(std::tie(x), std::tie(y), 2);
    EXPECT_EQ(Floats(y.begin(), y.end()), negated(x));
  }
}

TEST_P(Rows, AModelWithNoBatchAxis) {
  Floats y;
  load("matvec").run_rows(std::tuple(named("v", Floats{1, 10, 100, 1, 0, 0}), named("m", counting(12))), std::tie(y));
  EXPECT_EQ(y, Floats({321, 654, 7, 10}));
}

TEST_P(Rows, ARowOfAnyLengthNeedsAShape) {
  const Floats a = counting(4);
  Floats y;
  const Model model = load("reductions");
  model.run_rows(std::tuple(shaped(a, {2, 2})), std::tuple(named("sum", y)));
  EXPECT_EQ(y, Floats({3, 7}));
  EXPECT_ERROR(model.run_rows(std::tie(a), std::tuple(named("sum", y))), "\"x\"", "does not tell the number of rows");
}

TEST_P(Rows, PackedBoolsGoInAndComeOut) {
  const Floats x = counting(600);
  std::vector<bool> keep(600);
  keep[1] = keep[599] = true;
  Floats y;
  std::vector<bool> dropped;
  load("masked").run_rows(std::tie(x, keep), std::tie(y, dropped), 2);
  Floats expected(600);
  expected[1] = 2;
  expected[599] = 600;
  keep.flip();
  EXPECT_EQ(y, expected);
  EXPECT_EQ(dropped, keep);
}

TEST_P(Rows, AnInputMayBeAnOutput) {
  Floats a = counting(600);
  const Floats b(600, 2);
  Floats product;
  load("sum_and_product").run_rows(std::tie(a, b), std::tie(a, product));
  EXPECT_EQ(a, counting(600, 3));
  EXPECT_EQ(product.back(), 1200);
}

TEST_P(Rows, AColumnMajorOutputIsFilledByIndex) {
  constexpr std::int64_t rows = 300;
  Floats x = counting(3 * rows);
  Floats y(3 * rows);
  TensorRef in{.data = x.data(), .type = ElementType::float32, .shape = {rows, 3}};
  TensorRef out{.data = y.data(), .type = in.type, .strided = true, .shape = {rows, 1, 3}, .strides = {1, 0, rows}};
  const std::array refs{&in, &out};
  load("neg_row").run_rows(TensorRefs(refs.data(), 1), TensorRefs(&refs[1], 1));
  for (std::size_t i = 0; i < x.size(); ++i) ASSERT_EQ(y[(i % 3 * rows) + (i / 3)], -x[i]);
}

TEST_P(Rows, MistakesAreErrorsAndTheNextCallIsRight) {
  const Model model = load("neg_row");
  std::array<float, 6> y = {};
  Integers whole;
  EXPECT_ERROR(model.run_rows(std::tuple(counting(7)), std::tie(y)), "\"x\"", "float32[1, 3]", "7 float32 values");
  EXPECT_ERROR(model.run_rows(std::tuple(counting(9)), std::tie(y)), "\"y\" is float32[3, 3]", "6 float32 values");
  EXPECT_ERROR(model.run_rows(std::tuple(counting(6)), std::tie(whole)), "\"y\"", "int64");
  EXPECT_ERROR(model.run_rows(std::tuple(), std::tie(y)), "expects 1 input");
  model.run_rows(std::tuple(counting(6)), std::tie(y));
  EXPECT_EQ(Floats(y.begin(), y.end()), negated(counting(6)));
}

TEST_P(Rows, ATableThatIsTooLargeForTheWorkspaceGoesRowByRow) {
  Floats y;
  load("neg_row", {.max_workspace_bytes = 1024}).run_rows(std::tuple(counting(900)), std::tie(y));
  EXPECT_EQ(y, negated(counting(900)));
}

TEST(Serialization, KeepsTheModelAndEveryOption) {
  Options options{.dimensions = {{"N", 2}}, .max_instruction_set = InstructionSet::avx2, .max_workspace_bytes = 9999};
  options.ort.intra_op_threads = 2;
  options.ort.optimization = Optimization::basic;
  options.ort.providers = {{"CPU"}};
  options.ort.config = {{"session.intra_op.allow_spinning", "0"}};
  const Model model = load("neg", Engine::ort, options);
  const Model copy = Model::deserialize(model.serialize());
  EXPECT_EQ(copy.name(), model.name());
  EXPECT_EQ(copy.options().dimensions, options.dimensions);
  EXPECT_EQ(copy.options().ort.config, options.ort.config);
  EXPECT_EQ(copy.serialize(), model.serialize());
  Floats y;
  copy(std::tuple(counting(2)), std::tie(y));
  EXPECT_EQ(y, Floats({-1, -2}));
  EXPECT_ERROR(Model::deserialize("\x08\x09"), "from_bytes");
}

}  // namespace
}  // namespace inloop::test
