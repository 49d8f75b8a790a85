// A plugin provider, "ToyExecutionProvider". It is offered for the CPU, takes no nodes, and needs the option
// password=sesame.
#define ORT_API_MANUAL_INIT
#include <onnxruntime_cxx_api.h>

namespace {

constexpr const char* name = "ToyExecutionProvider";

OrtStatus* list_devices(OrtEpFactory* factory, const OrtHardwareDevice* const* hardware, std::size_t count,
                        OrtEpDevice** devices, std::size_t /*room*/, std::size_t* listed) noexcept {
  *listed = 0;
  for (std::size_t i = 0; i < count; ++i) {
    if (Ort::GetApi().HardwareDevice_Type(hardware[i]) != OrtHardwareDeviceType_CPU) continue;
    *listed = 1;
    return Ort::GetEpApi().CreateEpDevice(factory, hardware[i], nullptr, nullptr, devices);
  }
  return nullptr;
}

OrtStatus* create_provider(OrtEpFactory*, const OrtHardwareDevice* const*, const OrtKeyValuePairs* const*, std::size_t,
                           const OrtSessionOptions* options, const OrtLogger*, OrtEp** created) noexcept {
  if (Ort::ConstSessionOptions(options).GetConfigEntryOrDefault("ep.toyexecutionprovider.password", "") != "sesame") {
    return Ort::GetApi().CreateStatus(ORT_INVALID_ARGUMENT, "wrong password");
  }
  static OrtEp provider = {
      .ort_version_supported = ORT_API_VERSION,
      .GetName = [](const OrtEp*) noexcept { return name; },
      .GetCapability = [](auto...) noexcept -> OrtStatus* { return nullptr; },
  };
  *created = &provider;
  return nullptr;
}

OrtEpFactory make_factory() {
  OrtEpFactory factory = {.ort_version_supported = ORT_API_VERSION};
  factory.GetName = factory.GetVendor = [](const OrtEpFactory*) noexcept { return name; };
  factory.GetVendorId = [](const OrtEpFactory*) noexcept { return 0U; };
  factory.GetVersion = [](const OrtEpFactory*) noexcept { return "1.0.0"; };
  factory.GetSupportedDevices = list_devices;
  factory.CreateEp = create_provider;
  factory.ReleaseEp = [](OrtEpFactory*, OrtEp*) noexcept {};
  factory.IsStreamAware = [](const OrtEpFactory*) noexcept { return false; };
  factory.CreateDataTransfer = [](OrtEpFactory*, OrtDataTransferImpl** transfer) noexcept -> OrtStatus* {
    *transfer = nullptr;
    return nullptr;
  };
  return factory;
}

}  // namespace

extern "C" {

[[gnu::visibility("default")]] OrtStatus* CreateEpFactories(const char*, const OrtApiBase* base, const OrtLogger*,
                                                            OrtEpFactory** factories, std::size_t, std::size_t* count) {
  Ort::InitApi(base->GetApi(ORT_API_VERSION));
  static OrtEpFactory factory = make_factory();
  *factories = &factory;
  *count = 1;
  return nullptr;
}

[[gnu::visibility("default")]] OrtStatus* ReleaseEpFactory(OrtEpFactory*) { return nullptr; }
}
