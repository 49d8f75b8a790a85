// What the ort engine asks of ONNX Runtime, as a proxy in its place sees it.
#include "ort_proxy.hpp"
#include "support/support.hpp"

namespace inloop::test {
namespace {

struct OnlyRun {
  OnlyRun() { proxy::allow_only_run(true); }
  ~OnlyRun() { proxy::allow_only_run(false); }
};

TEST(Binding, AnUnchangedCallIsRunAndNothingMore) {
  // The first has a shape that can be forecast, the second has none, and the third has a wrong one.
  for (const char* name : {"neg", "neg_any_rank", "misdeclared"}) {
    const Model model = load(name, Engine::ort);
    const float sign = name == std::string("misdeclared") ? 1 : -1;
    Floats y;
    for (const int length : {3, 8, 2}) {
      model(std::tuple(counting(length)), std::tie(y));
      const OnlyRun only;
      for (const float first : {10.0F, 20.0F}) {
        model(std::tuple(counting(length, first)), std::tie(y));
        EXPECT_EQ(y[1], sign * (first + 1));
      }
    }
  }
}

TEST(Binding, AChangedShapeKeepsItsStorageWhereItFits) {
  Context context = load("neg", Engine::ort).context();
  const auto storage = [&](int length) {
    const float* const x = context.input<float>(0, {length}).data();
    context.run();
    return std::pair(x, context.output<float>(0).data());
  };
  const auto largest = storage(100);
  for (const int length : {3, 0, 100, 50}) EXPECT_EQ(storage(length), largest);
}

TEST(Binding, NewInputReachesADeviceOnEveryCall) {
  Context context =
      load("transpose", Engine::automatic, {.ort = {.providers = {{"cuda", {{"device_id", "3"}}}}}}).context();
  EXPECT_EQ(proxy::cuda_option("device_id"), "3");
  for (const Shape& shape : {Shape{2, 3}, {3, 2}}) {
    const TensorView<float> x = context.input<float>(0, shape);
    for (const float event : counting(3)) {
      x(0, 1) = event;
      context.run();
      EXPECT_EQ(context.output<float>(0).shape(), Shape({shape[1], shape[0]}));
      EXPECT_EQ(context.output<float>(0)(1, 0), event);
    }
  }
}

TEST(Binding, CudaComputesInFloat32UnlessToldOtherwise) {
  load("neg", Engine::ort, {.ort = {.providers = {{"CUDA"}}}});
  EXPECT_EQ(proxy::cuda_option("use_tf32"), "0");
  load("neg", Engine::ort, {.ort = {.providers = {{"CUDA", {{"use_tf32", "1"}}}}}});
  EXPECT_EQ(proxy::cuda_option("use_tf32"), "1");
}

TEST(Binding, AProvidersRefusalIsAnError) {
  const auto with = [](const std::vector<Provider>& providers) {
    load("neg", Engine::ort, {.ort = {.providers = providers}});
  };
  EXPECT_ERROR(with({{"CUDA", {{"device", "0"}}}}), "provider \"CUDA\"", "unknown option");
  EXPECT_ERROR(with({{"CPU"}, {"CUDA"}}), "must be the last");
}

TEST(Binding, ProvidersAreNamedAsOnnxRuntimesHeaderSpellsThem) {
  for (const std::string name : {"XNNPACK", "WebGPU", "WEBNN", "AZURE", "JS", "QNN"}) {
    load("neg", Engine::ort, {.ort = {.providers = {{name + "ExecutionProvider"}}}});
    EXPECT_EQ(proxy::last_provider(), name);
  }
}

TEST(Binding, GraphCaptureIsRefused) {
  const auto with = [](const Provider& provider) { load("neg", Engine::ort, {.ort = {.providers = {provider}}}); };
  EXPECT_ERROR(with({"CUDA", {{"enable_cuda_graph", "1"}}}), "\"enable_cuda_graph\" is not supported");
  EXPECT_ERROR(with({"TensorRT", {{"trt_cuda_graph_enable", "True"}}}), "\"trt_cuda_graph_enable\" is not supported");
  EXPECT_ERROR(load("neg", Engine::ort, {.ort = {.config = {{"ep.cuda.enable_cuda_graph", "1"}}}}), "is not supported");
  with({"WebGPU", {{"enableGraphCapture", "0"}}});
}

}  // namespace
}  // namespace inloop::test
