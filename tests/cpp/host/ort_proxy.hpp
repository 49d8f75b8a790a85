// A library that passes for ONNX Runtime and forwards to the real one.
//
// It claims the version in PROXY_VERSION, if that is set. It also claims a CUDA provider, which computes on the CPU but
// treats memory as a device does: an input is copied when it is bound, and never read again.
// It sets PROXY_FOUND to what ORT_DISABLE_TELEMETRY was when it was opened, and PROXY_EVENTS if told to send none.
#pragma once

#include <string>

namespace proxy {

/// While this is set, any call but RunWithBinding aborts.
void allow_only_run(bool only);

/// The value that the last session had for the CUDA provider's option "device_id" or "use_tf32".
const std::string& cuda_option(const std::string& key);

/// The name by which the last session asked for one of the other providers, which do nothing.
const std::string& last_provider();

}  // namespace proxy
