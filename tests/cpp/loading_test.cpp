// What real files hold, and the options of a load.
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iterator>

#include "support/support.hpp"

namespace inloop::test {
namespace {

namespace fs = std::filesystem;

/// A folder that is removed at the end of the test.
struct Folder {
  Folder() { fs::create_directories(path); }
  ~Folder() { fs::remove_all(path); }
  fs::path path = fs::path(::testing::TempDir()) / ("inloop-loading-" + std::to_string(getpid()));
};

std::string contents(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

Floats first_output(const Model& model, const Floats& x) {
  Floats y;
  model(std::tie(x), std::tuple(named(model.outputs()[0].name, y)));
  return y;
}

INLOOP_ON_BOTH_ENGINES(Loading);

TEST_P(Loading, ZipMapGivesATensorAndItsLabels) {
  for (const auto& [name, labels] : {std::pair("zip_map_strings", Strings{"b", "c", "light"}),
                                     std::pair("zip_map_integers", Strings{"5", "4", "0"})}) {
    const Model model = load(name);
    EXPECT_EQ(model.outputs()[1].labels, labels);
    Context context = model.context();
    context.set_input(0, counting(6));
    context.run();
    EXPECT_EQ(context.output<float>("probability").shape(), Shape({2, 3}));
    EXPECT_EQ(values(context.output<float>("probability")), counting(6));
    EXPECT_EQ(values(context.output<std::int64_t>("label")), Integers({2, 2}));
  }
}

TEST_P(Loading, WeightsListedAsInputsAreNotRequired) {
  const Model model = load("weights_as_inputs");
  EXPECT_EQ(model.inputs().size(), 1);
  EXPECT_EQ(first_output(model, {1, 10}), Floats({2, 30}));
}

TEST_P(Loading, WeightsMayBeSparse) { EXPECT_EQ(first_output(load("sparse_weights"), {1, 10, 100}), Floats({2, 500})); }

TEST_P(Loading, ExternalWeightsAreFoundBesideTheModelAndReadOnce) {
  const Folder folder;
  fs::copy(fs::path(path_of("external/model")).parent_path(), folder.path / "real");
  fs::create_symlink("real/model.onnx", folder.path / "link.onnx");
  const Options options = {.engine = GetParam()};
  const Model relative(fs::relative(folder.path / "real/model.onnx"), options);
  const Model linked(folder.path / "link.onnx", options);
  fs::remove_all(folder.path / "real");
  EXPECT_EQ(first_output(relative, {1, 10}), Floats({5, 23}));
  EXPECT_EQ(first_output(linked, {1, 10}), Floats({5, 23}));
}

TEST_P(Loading, BytesAreCopied) {
  std::string bytes = contents(path_of("neg"));
  const Model model = Model::from_bytes(bytes, {.engine = GetParam()});
  bytes.assign(bytes.size(), '\0');
  EXPECT_EQ(first_output(model, {1}), Floats{-1});
}

TEST_P(Loading, AMisspeltNameIsAnErrorThatListsTheRealOnes) {
  const Model model = load("sum_and_product");
  EXPECT_ERROR(model.input_index("A"), "\"A\"", "\"a\", \"b\"");
  EXPECT_ERROR(model.output_index("summ"), "\"summ\"", "\"sum\", \"product\"");
  EXPECT_ERROR(load("transpose", {.dimensions = {{"row", 2}}}), "\"row\"", "\"rows\"", "\"columns\"");
}

TEST_P(Loading, APinnedDimensionIsEnforced) {
  const Model model = load("neg", {.dimensions = {{"N", 2}}});
  EXPECT_EQ(first_output(model, {1, 2}), Floats({-1, -2}));
  EXPECT_ERROR(first_output(model, counting(3)), "expects float32[2]");
}

TEST_P(Loading, AnOperatorMeansWhatItsOpsetSays) {
  EXPECT_EQ(first_output(load("softmax_12"), Floats(4)), Floats(4, 0.25));
  EXPECT_EQ(first_output(load("softmax_13"), Floats(4)), Floats(4, 0.5));
  Floats clipped, sliced, squeezed, sum;
  load("attributes_9")(std::tuple(counting(4)), std::tie(clipped, sliced, squeezed, sum));
  EXPECT_EQ(std::vector({clipped, sliced, squeezed, sum}),
            std::vector<Floats>({{1, 2, 2, 2}, {2, 3}, counting(4), {10}}));
}

TEST_P(Loading, AttributesTakeTheirDefaults) {
  Floats leaky, hard, mean, gemm;
  Integers best;
  load("defaults")(std::tuple(Floats{-100, 1, 3, 0}), std::tie(leaky, hard, mean, best, gemm));
  EXPECT_FLOAT_EQ(leaky[0], -1);
  EXPECT_FLOAT_EQ(hard[1], 0.7);
  EXPECT_EQ(mean, Floats{-24});
  EXPECT_EQ(best, Integers({1, 0}));
  EXPECT_EQ(gemm, Floats({10003, -100, -300, 3}));
}

TEST_P(Loading, AValueThatCouldBeFusedMayHaveASecondReader) {
  Floats y, product;
  load("second_reader")(std::tuple(Floats{1, 2}), std::tie(y, product));
  EXPECT_EQ(y, Floats({22, -8}));
  EXPECT_EQ(product, Floats({1, 2}));
}

TEST(OrtLoading, AModelThatIsTooNewNamesBothVersionsAndTheRemedy) {
  for (const Engine engine : {Engine::automatic, Engine::ort}) {
    EXPECT_ERROR(load("future_ir", engine), "IR version 99", ort_library().version, "export it for an older version");
    EXPECT_ERROR(load("future_opset", engine), "opset 99", ort_library().version, "INLOOP_ORT_LIBRARY");
  }
}

TEST(OrtLoading, AMissingProviderIsAnErrorThatListsThosePresent) {
  for (const char* name : {"CUDA", "OpenVIN0"}) {
    EXPECT_ERROR(load("neg", Engine::automatic, {.ort = {.providers = {{name}}}}), name, "CPUExecutionProvider");
  }
  EXPECT_ERROR(load("neg", Engine::native, {.ort = {.providers = {{"CPU"}}}}), "providers");
  EXPECT_EQ(load("neg", Engine::automatic, {.ort = {.providers = {{"cpu"}}}}).engine(), Engine::ort);
}

TEST(OrtLoading, ThreadsAreStartedOnlyWhenAskedFor) {
  const auto threads = [] { return std::distance(fs::directory_iterator("/proc/self/task"), {}); };
  const Floats expected = first_output(load("dense", Engine::ort), counting(400));
  const auto before = threads();
  const Model model = load("dense", Engine::automatic, {.ort = {.intra_op_threads = 3, .inter_op_threads = 2}});
  EXPECT_EQ(threads(), before + 3);
  for (int i = 0; i < 3; ++i) EXPECT_EQ(first_output(model, counting(400)), expected);
  EXPECT_ERROR(load("neg", Engine::ort, {.ort = {.intra_op_threads = -1}}), "negative");
}

TEST(OrtLoading, TheProfileShowsTheOptimizationLevel) {
  const auto profile = [](Optimization level) {
    const Folder folder;
    const OrtOptions ort = {.optimization = level, .profile_prefix = folder.path / "profile"};
    first_output(load("dense", Engine::automatic, {.ort = ort}), counting(4));
    return contents(*fs::directory_iterator(folder.path));
  };
  EXPECT_NE(profile(Optimization::none).find("\"Relu\""), std::string::npos);
  EXPECT_NE(profile(Optimization::all).find("\"FusedGemm\""), std::string::npos);
}

TEST(OrtLoading, ConfigurationKeysArrive) {
  const OrtOptions strict = {.config = {{"session.disable_cpu_ep_fallback", "1"}}};
  EXPECT_ERROR(load("neg", Engine::ort, {.ort = strict}), "fallback to CPU");
}

}  // namespace
}  // namespace inloop::test
