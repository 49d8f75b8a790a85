// Naming and adding each kind of execution provider.
#include "ort/providers.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "core/text.hpp"

namespace inloop::ort {
namespace {

using Settings = std::map<std::string, std::string>;

constexpr std::string_view suffix = "ExecutionProvider";

/// "CUDAExecutionProvider", "CUDA" and "cuda" all give "cuda".
std::string plain_name(std::string_view name) {
  if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
  return lower_case(name);
}

/// Settings as the C API takes them.
struct SettingLists {
  explicit SettingLists(const Settings& settings) {
    for (const auto& [key, value] : settings) {
      keys.push_back(key.c_str());
      values.push_back(value.c_str());
    }
  }
  std::vector<const char*> keys;
  std::vector<const char*> values;
};

/// The short name by which every version knows a provider. Some are spelt otherwise than the long one.
std::string short_name(std::string_view name) {
  constexpr std::array spellings = {"XNNPACK", "WEBNN", "WebGPU", "AZURE", "JS", "DML", "NvTensorRtRtx"};
  const std::string plain = plain_name(name);
  const auto* const found = std::ranges::find(spellings, plain, plain_name);
  return std::string(found != spellings.end() ? *found : name.substr(0, plain.size()));
}

/// Left alone, CUDA multiplies in TF32, which keeps 10 bits. OpenVINO computes in bfloat16 on a CPU that has it, and
/// ignores a device whose name is misspelt.
Settings settings_of(const Provider& provider) {
  Settings settings = provider.options;
  constexpr int first_with_tf32_option = 18;
  const bool is_cuda = plain_name(provider.name) == "cuda";
  if (is_cuda && library_api() >= first_with_tf32_option) {
    settings.emplace("use_tf32", "0");
  } else if ((is_cuda || plain_name(provider.name) == "tensorrt") && std::getenv("NVIDIA_TF32_OVERRIDE") == nullptr) {
    fail("the provider ", quote(provider.name), " would multiply in TF32, which keeps 10 bits, and has no option ",
         "against it; set NVIDIA_TF32_OVERRIDE=0 in the environment for float32, or to 1 for TF32");
  }
  if (plain_name(provider.name) == "nvtensorrtrtx") settings.emplace("enable_cuda_graph", "0");
  if (plain_name(provider.name) != "openvino") return settings;
  const std::string device = settings.contains("device_type") ? settings["device_type"] : "CPU";
  constexpr std::array kinds = {"CPU", "GPU", "NPU", "AUTO", "HETERO", "MULTI"};
  if (std::ranges::none_of(kinds, [&](const char* kind) { return device.starts_with(kind); })) {
    fail("OpenVINO has no device_type ", quote(device), "; there are ", join(kinds, std::identity{}));
  }
  const auto config = settings.find("load_config");
  if (settings.contains("precision")) return settings;
  if (config != settings.end() && config->second.find("INFERENCE_PRECISION_HINT") != std::string::npos) return settings;
  // The option is in every version, but serves only one plain device of the built-in provider.
  if (provider.library.empty() && (device.starts_with("CPU") || device.starts_with("GPU"))) {
    settings["precision"] = "FP32";
  } else if (config != settings.end()) {
    fail("OpenVINO may compute in bfloat16 unless its load_config has an INFERENCE_PRECISION_HINT; give it \"f32\"");
  } else {
    settings.emplace("load_config",
                     R"({"CPU": {"INFERENCE_PRECISION_HINT": "f32"}, "GPU": {"INFERENCE_PRECISION_HINT": "f32"}})");
  }
  return settings;
}

/// For the providers that keep their settings in an object of their own.
template <class Create, class Update, class Append, class Object>
void add_through_object(Ort::SessionOptions& session, const Settings& settings, Create create, Update update,
                        Append append, void (*release)(Object*)) {
  Object* created = nullptr;
  Ort::ThrowOnError(create(&created));
  const std::unique_ptr<Object, void (*)(Object*)> object(created, release);
  const SettingLists lists(settings);
  Ort::ThrowOnError(update(created, lists.keys.data(), lists.values.data(), settings.size()));
  Ort::ThrowOnError(append(session, created));
}

/// `name` is ONNX Runtime's own.
void add_built_in(Ort::SessionOptions& session, const std::string& name, const Settings& settings) {
  const OrtApi& api = Ort::GetApi();
  const std::string plain = plain_name(name);
  if (plain == "cuda") {
    add_through_object(session, settings, api.CreateCUDAProviderOptions, api.UpdateCUDAProviderOptions,
                       api.SessionOptionsAppendExecutionProvider_CUDA_V2, api.ReleaseCUDAProviderOptions);
  } else if (plain == "tensorrt") {
    add_through_object(session, settings, api.CreateTensorRTProviderOptions, api.UpdateTensorRTProviderOptions,
                       api.SessionOptionsAppendExecutionProvider_TensorRT_V2, api.ReleaseTensorRTProviderOptions);
  } else if (plain == "dnnl") {
    add_through_object(session, settings, api.CreateDnnlProviderOptions, api.UpdateDnnlProviderOptions,
                       api.SessionOptionsAppendExecutionProvider_Dnnl, api.ReleaseDnnlProviderOptions);
  } else if (plain == "rocm") {
    add_through_object(session, settings, api.CreateROCMProviderOptions, api.UpdateROCMProviderOptions,
                       api.SessionOptionsAppendExecutionProvider_ROCM, api.ReleaseROCMProviderOptions);
  } else {
    session.AppendExecutionProvider(short_name(name), {settings.begin(), settings.end()});
  }
}

#if ORT_API_VERSION >= 22

/// A library is registered once, and stays for as long as the environment.
void register_plugin(const Provider& provider) {
  static auto& mutex = *new std::mutex;
  static auto& registered = *new std::set<std::string>;
  std::error_code problem;
  const std::string path = std::filesystem::canonical(provider.library, problem);
  if (problem) fail("cannot open the provider library ", quote(provider.library), ": ", problem.message());
  const std::lock_guard lock(mutex);
  if (registered.contains(path)) return;
  const std::string key = text("inloop_plugin_", registered.size());
  Ort::ThrowOnError(Ort::GetApi().RegisterExecutionProviderLibrary(environment(), key.c_str(), path.c_str()));
  registered.insert(path);
}

std::string device_kind(const OrtEpDevice* device) {
  const OrtApi& api = Ort::GetApi();
  const OrtHardwareDeviceType type = api.HardwareDevice_Type(api.EpDevice_Device(device));
  if (type == OrtHardwareDeviceType_CPU) return "CPU";
  return type == OrtHardwareDeviceType_GPU ? "GPU" : "NPU";
}

/// A plugin offers devices. The first is taken, or the first of the kind that the setting "device_type" names.
void add_plugin(Ort::SessionOptions& session, const Provider& provider) {
  register_plugin(provider);
  Settings settings = settings_of(provider);
  const auto kind = settings.extract("device_type");
  const OrtApi& api = Ort::GetApi();
  const OrtEpDevice* const* devices = nullptr;
  std::size_t count = 0;
  Ort::ThrowOnError(api.GetEpDevices(environment(), &devices, &count));
  std::vector<std::string> present;
  for (const OrtEpDevice* device : std::vector(devices, devices + count)) {
    const std::string name = api.EpDevice_EpName(device);
    if (plain_name(name) == plain_name(provider.name) && (!kind || kind.mapped() == device_kind(device))) {
      const SettingLists lists(settings);
      Ort::ThrowOnError(api.SessionOptionsAppendExecutionProvider_V2(
          session, environment(), &device, 1, lists.keys.data(), lists.values.data(), settings.size()));
      return;
    }
    present.push_back(text(name, " on ", device_kind(device)));
  }
  fail("there is no provider ", quote(provider.name), kind ? " on " + quote(kind.mapped()) : "", "; with ",
       quote(provider.library), " there are ", join(present, std::identity{}));
}

#else

void add_plugin(Ort::SessionOptions&, const Provider&) {}  // require_version() has refused.

#endif

}  // namespace

void refuse_graph_capture(const OrtOptions& options) {
  const auto check = [](const Settings& settings) {
    // As a session's keys, they follow "ep.PROVIDER.".
    constexpr std::array switches = {"enable_cuda_graph", "trt_cuda_graph_enable", "enable_hip_graph",
                                     "enable_graph_capture", "enablegraphcapture"};
    for (const auto& [key, value] : settings) {
      const std::string name = plain_name(key.substr(key.rfind('.') + 1));
      if (std::ranges::count(switches, name) == 0 || value == "0" || plain_name(value) == "false") continue;
      fail("the option ", quote(key), " is not supported: a captured graph is replayed on the memory of its first ",
           "call, so every later event would get that one's score");
    }
  };
  check(options.config);
  for (const Provider& provider : options.providers) check(provider.options);
}

bool add_providers(Ort::SessionOptions& session, const std::vector<Provider>& providers) {
  if (providers.empty()) return false;
  const std::vector<std::string> present = Ort::GetAvailableProviders();
  bool added = false;
  bool after_cpu = false;
  for (const Provider& provider : providers) {
    const std::string plain = plain_name(provider.name);
    const auto found = std::ranges::find(present, plain, plain_name);
    if (found == present.end() && provider.library.empty()) {
      fail("there is no provider ", quote(provider.name), "; ONNX Runtime ", library_version(), " has ",
           join(present, std::identity{}));
    }
    // ONNX Runtime always puts its CPU provider last.
    if (after_cpu) fail("provider ", quote(provider.name), " comes after the CPU provider, which must be the last");
    if (plain == "cpu") {
      if (!provider.options.empty()) fail("the CPU provider has no option ", quote(provider.options.begin()->first));
      after_cpu = true;
      continue;
    }
    try {
      if (provider.library.empty()) {
        add_built_in(session, *found, settings_of(provider));
      } else {
        require_version(22, "a plugin provider");
        add_plugin(session, provider);
      }
    } catch (const Ort::Exception& error) {
      fail("provider ", quote(provider.name), ": ", error.what());
    }
    added = true;
  }
  return added;
}

}  // namespace inloop::ort
