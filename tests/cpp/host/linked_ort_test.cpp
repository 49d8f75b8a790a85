// A host that links ONNX Runtime and uses it too.
#include <cstdlib>

#include "operators.hpp"
#include "support/support.hpp"

namespace inloop::test {
namespace {

/// Made before any model, and destroyed at exit.
Ort::Env host_env(ORT_LOGGING_LEVEL_WARNING, "host");

void check_operators(const OrtOptions& ort) {
  const auto load_custom = [&](const char* name) { return load(name, Engine::automatic, {.ort = ort}); };
  const Model optional = load_custom("custom_optional"), variadic = load_custom("custom_variadic"),
              invoke = load_custom("custom_invoke");
  EXPECT_NE(invoke.engine_reason().find("Square"), std::string::npos) << invoke.engine_reason();
  const Floats a = {1, 2}, b = {10, 100};
  Floats first, second;
  optional(std::tie(a, b), std::tie(first, second));
  EXPECT_EQ(first, Floats({10, 200}));
  EXPECT_EQ(second, Floats({2, 4}));
  variadic(std::tie(a, b), std::tie(first, second));
  EXPECT_EQ(first, a);
  EXPECT_EQ(second, Floats({21, 202}));
  for (const Floats& x : {a, b, counting(5)}) {
    invoke(std::tie(x), std::tie(first));
    ASSERT_EQ(first.size(), x.size());
    EXPECT_EQ(first.back(), x.back() * x.back());
  }
}

TEST(CustomOperators, ComeFromALibrary) { check_operators({.custom_op_libraries = {OPERATORS}}); }

TEST(CustomOperators, ComeFromADomainInTheProcess) { check_operators({.custom_op_domains = {operators::domain()}}); }

TEST(CustomOperators, ThatAreMissingAreNamed) {
  EXPECT_ERROR(load("custom_invoke", Engine::automatic), "Square");
  EXPECT_ERROR(load("neg", Engine::ort, {.ort = {.custom_op_libraries = {"no-such.so"}}}), "no-such.so");
}

TEST(PluginProviders, GetTheirOptions) {
  const auto with = [](const Provider& provider) {
    return load("neg", Engine::automatic, {.ort = {.providers = {provider}}});
  };
  for (const float x : counting(2)) {
    float y = 0;
    with({"Toy", {{"password", "sesame"}, {"device_type", "CPU"}}, PROVIDER})(std::tie(x), std::tie(y));
    EXPECT_EQ(y, -x);
  }
  EXPECT_ERROR(with({"Toy", {{"password", "barley"}}, PROVIDER}), "wrong password");
  EXPECT_ERROR(with({"Toy", {{"device_type", "NPU"}}, PROVIDER}), "\"NPU\"", "ToyExecutionProvider on CPU");
  EXPECT_ERROR(with({"Tay", {}, PROVIDER}), "\"Tay\"", "ToyExecutionProvider");
  EXPECT_ERROR(with({"Toy", {}, "no-such.so"}), "no-such.so");
  EXPECT_ERROR(with({"Toy", {}, OPERATORS}), "CreateEpFactories");
}

/// An allocator that the host shares between its own sessions.
struct CountingAllocator : OrtAllocator {
  CountingAllocator() : OrtAllocator{.version = 16} {
    Alloc = [](OrtAllocator* self, std::size_t bytes) {
      ++static_cast<CountingAllocator*>(self)->count;
      return std::aligned_alloc(64, (bytes / 64 + 2) * 64);
    };
    Free = [](OrtAllocator*, void* memory) { std::free(memory); };
    Info = [](const OrtAllocator* self) -> const OrtMemoryInfo* {
      return static_cast<const CountingAllocator*>(self)->info;
    };
    Ort::ThrowOnError(Ort::GetApi().RegisterAllocator(host_env, this));
  }
  ~CountingAllocator() { Ort::GetApi().ReleaseStatus(Ort::GetApi().UnregisterAllocator(host_env, info)); }

  Ort::MemoryInfo info = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
  int count = 0;
};

TEST(Host, KeepsItsOwnSessionsAndAllocator) {
  CountingAllocator allocator;
  const Model model = load("dense", Engine::ort);
  Floats x = counting(4), y;
  model(std::tie(x), std::tie(y));
  EXPECT_EQ(allocator.count, 0);
  EXPECT_EQ(ort_library().version, Ort::GetVersionString());

  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1).AddConfigEntry("session.use_env_allocators", "1");
  Ort::Session session(host_env, path_of("dense").c_str(), options);
  const Shape shape = {1, 4};
  const Ort::Value input = Ort::Value::CreateTensor(allocator.info, x.data(), x.size(), shape.data(), shape.size());
  const char *in = "x", *out = "y";
  EXPECT_EQ(session.Run({}, &in, &input, 1, &out, 1)[0].GetTensorData<float>()[1], y[1]);
  EXPECT_GT(allocator.count, 0);
}

}  // namespace
}  // namespace inloop::test
