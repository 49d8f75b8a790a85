#include "ort_proxy.hpp"

#include <dlfcn.h>
#include <onnxruntime_c_api.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>

namespace {

const OrtApiBase& real_base() {
  static auto* const entry =
      reinterpret_cast<decltype(&OrtGetApiBase)>(dlsym(dlopen(REAL_ORT, RTLD_NOW), "OrtGetApiBase"));
  return *entry();
}

const OrtApi& real() { return *real_base().GetApi(ORT_API_VERSION); }

void check(const OrtStatus* status) {
  if (status) std::abort();
}

OrtApi table;
std::map<std::string, std::string> cuda_options;
std::string provider;

/// For float32 tensors.
OrtStatus* bind_copy(OrtIoBinding* binding, const char* name, const OrtValue* value) noexcept {
  const OrtApi& api = real();
  OrtTensorTypeAndShapeInfo* info = nullptr;
  std::array<std::int64_t, 8> shape = {};
  std::size_t rank = 0, count = 0;
  OrtAllocator* allocator = nullptr;
  OrtValue* copy = nullptr;
  void *from = nullptr, *to = nullptr;
  check(api.GetTensorTypeAndShape(value, &info));
  check(api.GetDimensionsCount(info, &rank));
  check(api.GetDimensions(info, shape.data(), rank));
  check(api.GetTensorShapeElementCount(info, &count));
  check(api.GetAllocatorWithDefaultOptions(&allocator));
  check(api.CreateTensorAsOrtValue(allocator, shape.data(), rank, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, &copy));
  check(api.GetTensorMutableData(const_cast<OrtValue*>(value), &from));
  check(api.GetTensorMutableData(copy, &to));
  std::memcpy(to, from, count * sizeof(float));
  OrtStatus* const status = api.BindInput(binding, name, copy);
  api.ReleaseValue(copy);
  api.ReleaseTensorTypeAndShapeInfo(info);
  return status;
}

void add_cuda(OrtApi& api) {
  api.GetAvailableProviders = [](char*** names, int* count) noexcept -> OrtStatus* {
    static std::array all = {"CUDAExecutionProvider",  "XnnpackExecutionProvider", "WebGpuExecutionProvider",
                             "WebNNExecutionProvider", "AzureExecutionProvider",   "JsExecutionProvider",
                             "QNNExecutionProvider",   "CPUExecutionProvider"};
    *names = const_cast<char**>(all.data());
    *count = all.size();
    return nullptr;
  };
  api.ReleaseAvailableProviders = [](char**, int) noexcept -> OrtStatus* { return nullptr; };
  api.CreateCUDAProviderOptions = [](OrtCUDAProviderOptionsV2** options) noexcept -> OrtStatus* {
    cuda_options = {{"device_id", "0"}, {"use_tf32", "1"}};
    *options = reinterpret_cast<OrtCUDAProviderOptionsV2*>(&cuda_options);
    return nullptr;
  };
  api.UpdateCUDAProviderOptions = [](OrtCUDAProviderOptionsV2*, const char* const* keys, const char* const* values,
                                     std::size_t count) noexcept -> OrtStatus* {
    for (std::size_t i = 0; i < count; ++i) {
      if (!cuda_options.contains(keys[i])) return real().CreateStatus(ORT_INVALID_ARGUMENT, "unknown option");
      cuda_options[keys[i]] = values[i];
    }
    return nullptr;
  };
  api.ReleaseCUDAProviderOptions = [](OrtCUDAProviderOptionsV2*) noexcept {};
  api.SessionOptionsAppendExecutionProvider_CUDA_V2 = [](OrtSessionOptions*,
                                                         const OrtCUDAProviderOptionsV2*) noexcept -> OrtStatus* {
    table.BindInput = bind_copy;
    return nullptr;
  };
}

void add_records(OrtApi& api) {
  api.SessionOptionsAppendExecutionProvider = [](OrtSessionOptions*, const char* name, const char* const*,
                                                 const char* const*, std::size_t) noexcept -> OrtStatus* {
    provider = name;
    return nullptr;
  };
  api.DisableTelemetryEvents = [](const OrtEnv*) noexcept -> OrtStatus* {
    setenv("PROXY_EVENTS", "disabled", 1);
    return nullptr;
  };
}

/// The real library could read the variable as early as this.
[[gnu::constructor]] void record_telemetry_switch() {
  const char* const value = std::getenv("ORT_DISABLE_TELEMETRY");
  setenv("PROXY_FOUND", value ? value : "nothing", 1);
  setenv("ORT_DISABLE_TELEMETRY", "1", 1);  // Whatever the test has chosen, the real one must send nothing.
}

const char* version() noexcept {
  const char* const claimed = std::getenv("PROXY_VERSION");
  return claimed ? claimed : real_base().GetVersionString();
}

const OrtApi* get_api(std::uint32_t wanted) noexcept {
  if (wanted > std::stoul(version() + std::strlen("1."))) return nullptr;
  proxy::allow_only_run(false);
  return &table;
}

}  // namespace

void proxy::allow_only_run(bool only) {
  table = real();
  add_cuda(table);
  add_records(table);
  if (!only) return;
  std::array<void (*)(), sizeof table / sizeof(void (*)())> traps;
  traps.fill(std::abort);
  std::memcpy(&table, traps.data(), sizeof table);
  table.RunWithBinding = real().RunWithBinding;
}

const std::string& proxy::cuda_option(const std::string& key) { return cuda_options.at(key); }
const std::string& proxy::last_provider() { return provider; }

const OrtApiBase* OrtGetApiBase() noexcept {
  static const OrtApiBase base = {get_api, version};
  return &base;
}
