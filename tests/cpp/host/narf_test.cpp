// The drop-in, as code that was written for narf uses it.
#include <array>
#include <atomic>
#include <thread>

#include "onnxutils.hpp"
#include "support/support.hpp"

namespace inloop::test {
namespace {

template <class T, std::ptrdiff_t... Lengths>
using Fixed = Eigen::TensorFixedSize<T, Eigen::Sizes<Lengths...>>;

TEST(Narf, TakesTheShapesFromTheModel) {
  narf::onnx_helper helper(path_of("matvec"), 4);
  EXPECT_EQ(helper.model().engine(), Model(path_of("matvec")).engine());
  Fixed<double, 2, 3> m;
  Fixed<float, 3> v;
  Fixed<float, 2> y;
  m.setValues({{1, 2, 3}, {4, 5, 6}});
  v.setValues({1, 10, 100});
  const auto inputs = std::tie(std::as_const(m), v);
  auto outputs = std::tie(y);
  helper(inputs, outputs);
  EXPECT_EQ(Floats({y(0), y(1)}), Floats({321, 654}));

  const Fixed<float, 3, 2> turned;
  EXPECT_ERROR(helper(std::tie(turned, v), outputs), "input \"m\" expects float32[2, 3], got", "[3, 2]");
  EXPECT_ERROR(helper(std::tie(m), outputs), "expects 2 inputs (\"m\", \"v\"), got 1");
  EXPECT_ERROR(helper(inputs, std::tie(v)), "output \"y\" is float32[2]");
  EXPECT_ERROR(narf::onnx_helper(path_of("neg")), "\"x\" is float32[N]", "dynamic");
  EXPECT_ERROR(narf::onnx_helper(path_of("nonzero")), "output \"y\"", "dynamic");
}

TEST(Narf, InfersOutputShapesAndWritesToTensorsHeldByValue) {
  std::tuple<Fixed<float, 1, 2>> inputs, outputs;
  std::get<0>(inputs).setValues({{1, 2}});
  const narf::onnx_helper helper(path_of("open_output"));
  helper(inputs, outputs);
  EXPECT_EQ(std::get<0>(outputs)(0, 1), -2);

  std::array<Fixed<float, 1, 2>, 1> again;
  narf::onnx_helper_alloc(path_of("open_output"))(outputs, again);
  EXPECT_EQ(again[0](0, 1), 2);
  const auto on_ort = detail::inferred_shapes(load("open_output", Engine::ort), {{1, 2}});
  EXPECT_EQ(on_ort.at(0), Shape({1, 2}));
}

TEST(Narf, PinsShapes) {
  const narf::onnx_helper helper(path_of("neg_3d"), {{2, 1, 3}}, {{2, 1, 3}});
  Eigen::Tensor<float, 2> x(2, 3), y, wider(2, 4), turned(3, 2);
  x.setValues({{1, 2, 3}, {4, 5, 6}});
  helper(std::tie(x), std::tie(y));
  EXPECT_EQ(Floats(y.data(), y.data() + y.size()), Floats({-1, -4, -2, -5, -3, -6}));
  EXPECT_ERROR(helper(std::tie(wider), std::tie(y)), "expects float32[2, 1, 3]", "[2, 4]");
  EXPECT_ERROR(helper(std::tie(turned), std::tie(y)), "expects float32[2, 1, 3]", "[3, 2]");
  const narf::onnx_helper mistaken(path_of("transpose"), {{2, 3}}, {{2, 3}});
  EXPECT_ERROR(mistaken(std::tie(x), std::tie(y)), "output \"y\"", "[2, 3]", "[3, 2]");
}

TEST(Narf, RefusesShapesThatDoNotSuitTheModel) {
  const std::string path = path_of("sum_and_product");
  EXPECT_THROW(narf::onnx_helper(path, {{2}}, {{2}, {2}}), std::invalid_argument);
  EXPECT_THROW(narf::onnx_helper(path, {{2}, {2}}, {{2}, {2}, {2}}, 2), std::invalid_argument);
  EXPECT_ERROR(narf::onnx_helper(path, {{2}, {3}}, {{2}, {2}}), "n is 2");
  EXPECT_ERROR(narf::onnx_helper(path, {{2}, {2, 1}}, {{2}, {2}}, 0), "\"b\" expects float32[n]");
  EXPECT_ERROR(narf::onnx_helper(path, {{2}, {2}}, {{2}, {-1}}), "\"product\"", "cannot be pinned");
}

TEST(Narf, TheOlderFormTakesShapesFromEachCall) {
  narf::onnx_helper_alloc helper(path_of("transpose"), 2);
  for (const int rows : {2, 5, 1}) {
    Eigen::Tensor<float, 2> x(rows, 3), y(3, rows);
    x.setZero()(rows - 1, 1) = 7;
    helper(std::tie(x), std::tie(y));
    EXPECT_EQ(y(1, rows - 1), 7);
  }
}

TEST(Narf, ServesMoreThreadsThanSlots) {
  const narf::onnx_helper helper(path_of("neg_row"), 1);
  std::atomic<int> right = 0;
  const auto work = [&](float id) {
    Fixed<float, 1, 3> x, y;
    for (int event = 0; event < 2000; ++event) {
      x.setConstant(id + static_cast<float>(event));
      helper(std::tie(x), std::tie(y));
      right += y(0, 2) == -x(0, 2);
    }
  };
  std::thread first(work, 1e4F), second(work, 2e4F);
  first.join();
  second.join();
  EXPECT_EQ(right, 4000);
}

}  // namespace
}  // namespace inloop::test
