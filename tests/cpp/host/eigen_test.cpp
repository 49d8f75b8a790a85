// Eigen's types as inputs and outputs.
#include <inloop/eigen.hpp>

#include "support/support.hpp"

#ifdef EXPECT_EIGEN_3_4
static_assert(EIGEN_WORLD_VERSION == 3 && EIGEN_MAJOR_VERSION == 4);
#endif

namespace inloop::test {
namespace {

using Eigen::Dynamic, Eigen::RowMajor;

INLOOP_ON_BOTH_ENGINES(EigenTypes);

Eigen::MatrixXf one_to_six() { return Eigen::MatrixXf{{1, 2, 3}, {4, 5, 6}}; }

/// Expects that `m` reads as [[1, 2, 3], [4, 5, 6]].
#define EXPECT_ONE_TO_SIX(...)                                       \
  do {                                                               \
    Floats y;                                                        \
    model(std::forward_as_tuple(__VA_ARGS__, weights), std::tie(y)); \
    EXPECT_EQ(y, Floats({321, 654}));                                \
  } while (false)

TEST_P(EigenTypes, MatricesAreReadByIndex) {
  const Model model = load("matvec");
  const Eigen::Vector3f weights(1, 10, 100);
  const Eigen::MatrixXf m = one_to_six(), transposed = m.transpose();
  Eigen::MatrixXd large = Eigen::MatrixXd::Zero(5, 7);
  large.block(1, 2, 2, 3) = m.cast<double>();
  const Floats spread = {1, 0, 4, 0, 0, 2, 0, 5, 0, 0, 3, 0, 6};
  EXPECT_ONE_TO_SIX(m);
  EXPECT_ONE_TO_SIX(Eigen::Matrix<float, 2, 3, RowMajor>(m));
  EXPECT_ONE_TO_SIX(Eigen::Array<int, 2, 3>(m.array().cast<int>()));
  EXPECT_ONE_TO_SIX(large.block(1, 2, 2, 3));
  EXPECT_ONE_TO_SIX(transposed.transpose());
  EXPECT_ONE_TO_SIX(m.array());
  EXPECT_ONE_TO_SIX(Eigen::Ref<const Eigen::MatrixXf>(m));
  EXPECT_ONE_TO_SIX(Eigen::Map<const Eigen::MatrixXf, 0, Eigen::Stride<5, 2>>(spread.data(), 2, 3));
  EXPECT_ONE_TO_SIX((m + m) / 2);
  Floats y;
  EXPECT_ERROR(model(std::tie(transposed, weights), std::tie(y)), "expects float32[2, 3], got float32[3, 2]");
}

TEST_P(EigenTypes, TensorsAreReadByIndex) {
  const Model model = load("matvec");
  Eigen::TensorFixedSize<double, Eigen::Sizes<3>> weights;
  weights.setValues({1, 10, 100});
  Eigen::Tensor<float, 2> columns(2, 3);
  Eigen::Tensor<double, 2, RowMajor> rows(2, 3);
  Eigen::TensorFixedSize<float, Eigen::Sizes<2, 3>> fixed;
  columns.setValues({{1, 2, 3}, {4, 5, 6}});
  rows.setValues({{1, 2, 3}, {4, 5, 6}});
  fixed = columns;
  Eigen::Tensor<float, 3> stack(2, 4, 3);
  stack.setZero().chip(1, 1) = columns;
  EXPECT_ONE_TO_SIX(columns);
  EXPECT_ONE_TO_SIX(rows);
  EXPECT_ONE_TO_SIX(std::as_const(fixed));
  EXPECT_ONE_TO_SIX(Eigen::TensorMap<const Eigen::Tensor<float, 2>>(columns.data(), 2, 3));
  EXPECT_ONE_TO_SIX(Eigen::TensorMap<Eigen::Tensor<const float, 2>>(columns.data(), 2, 3));
  EXPECT_ONE_TO_SIX(stack.chip(1, 1));
  EXPECT_ONE_TO_SIX(rows * 2.0 - rows);
}

TEST_P(EigenTypes, ThreeAxesCrossLayoutsBothWays) {
  const Model model = load("neg_3d");
  for (const auto& [a, b, c] : {std::tuple(2, 3, 4), {1, 40, 3}, {5, 1, 20}, {2, 0, 3}}) {
    Eigen::Tensor<float, 3> x(a, b, c), back;
    for (int i = 0; i < x.size(); ++i) x.data()[i] = static_cast<float>(i);
    Eigen::Tensor<double, 3, RowMajor> y;
    model(std::tie(x), std::tie(y));
    model(std::tie(y), std::tie(back));
    ASSERT_EQ(Shape(y.dimensions().begin(), y.dimensions().end()), Shape({a, b, c}));
    for (int i = 0; i < x.size(); ++i) {
      ASSERT_EQ(y(i % a, i / a % b, i / a / b), -i);
      ASSERT_EQ(back.data()[i], i);
    }
  }
}

TEST_P(EigenTypes, ResizableOutputsTakeTheResultsShape) {
  const Model transpose = load("transpose"), row = load("neg_row");
  const Eigen::MatrixXf m = one_to_six();
  Eigen::MatrixXd matrix(2, 3);
  transpose(std::tie(m), std::tie(matrix));
  ASSERT_EQ(Shape({matrix.rows(), matrix.cols()}), Shape({3, 2}));
  EXPECT_EQ(matrix, m.transpose().cast<double>());

  Eigen::VectorXf vector;
  Eigen::Tensor<float, 1> lower;
  Eigen::Tensor<float, 3> higher;
  row(std::tuple(m.row(1)), std::tie(vector));
  row(std::tie(vector), std::tie(lower));
  row(std::tie(lower), std::tie(higher));
  EXPECT_EQ(vector, Eigen::Vector3f(-4, -5, -6));
  EXPECT_EQ(higher(0, 0, 2), -6);

  Eigen::Matrix<float, 2, 3> fixed;
  Eigen::Matrix<float, Dynamic, 3> three_columns;
  Eigen::Matrix<float, Dynamic, Dynamic, 0, 2, 2> bounded;
  EXPECT_ERROR(transpose(std::tie(m), std::tie(fixed)), "is float32[3, 2]", "float32[2, 3]");
  EXPECT_ERROR(transpose(std::tie(m), std::tie(three_columns)), "is float32[3, 2]");
  EXPECT_ERROR(transpose(std::tie(m), std::tie(bounded)), "is float32[3, 2]");
  EXPECT_ERROR(transpose(std::tie(m), std::tie(vector)), "is float32[3, 2]");
  EXPECT_ERROR(transpose(std::tie(m), std::tie(lower)), "is float32[3, 2]");
}

TEST_P(EigenTypes, BlocksAndSlicesAreWrittenInPlace) {
  const Model model = load("neg");
  const Eigen::Vector2f x(1, 2);
  Eigen::Matrix3f m = Eigen::Matrix3f::Zero();
  model(std::tie(x), std::tuple(m.row(0).tail(2)));
  model(std::tie(x), std::forward_as_tuple(m.col(0).head<2>()));
  model(std::tie(x), std::tuple(m(2, std::vector{2, 0})));
  EXPECT_EQ(m, Eigen::Matrix3f({{-1, -1, -2}, {-2, 0, 0}, {-2, 0, -1}}));

  Eigen::Tensor<float, 2> t(2, 2);
  t.setZero();
  model(std::tie(x), std::forward_as_tuple(t.chip(1, 0)));
  EXPECT_EQ(Floats(t.data(), t.data() + 4), Floats({0, -1, 0, -2}));
  model(std::tie(x), std::tuple(Eigen::TensorMap<Eigen::Tensor<float, 1>>(t.data(), 2)));
  EXPECT_EQ(t(1, 0), -2);
}

TEST_P(EigenTypes, AVectorFitsAnyShapeWithOneLongAxis) {
  const Eigen::Vector3f x(1, 2, 3);
  Eigen::RowVector3f y;
  for (const char* name : {"neg", "neg_row", "neg_3d"}) {
    load(name)(std::tie(x), std::tie(y));
    EXPECT_EQ(y, -x.transpose());
  }
  EXPECT_ERROR(load("matvec")(std::tuple(Eigen::VectorXf::Ones(6), x), std::tie(y)), "expects float32[2, 3]");
}

TEST_P(EigenTypes, ScalarsAndHalvesAreConverted) {
  Eigen::Tensor<double, 0> x;
  x() = 1.5;
  Eigen::TensorFixedSize<Eigen::half, Eigen::Sizes<>> half;
  Eigen::bfloat16 brain;
  const Model model = load("neg_scalar");
  model(std::tie(x), std::tie(half));
  model(std::tie(half), std::tie(brain));
  EXPECT_EQ(static_cast<float>(half()), -1.5);
  EXPECT_EQ(static_cast<float>(brain), 1.5);
}

TEST_P(EigenTypes, AContextsBuffersAreSeenWithoutACopy) {
  Context context = load("transpose").context();
  const TensorView<float> view = context.input<float>(0, {2, 3});
  as_eigen<2>(view).setValues({{1, 2, 3}, {4, 5, 6}});
  EXPECT_EQ(values(view), counting(6));
  context.run();
  const auto y = as_eigen<2>(context.output<float>(0));
  EXPECT_EQ(y.data(), context.output<float>(0).data());
  EXPECT_EQ(y(2, 0), 3);
  EXPECT_ERROR(as_eigen<3>(view), "[2, 3]", "rank 3");
}

}  // namespace
}  // namespace inloop::test
