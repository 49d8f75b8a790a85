// ONNX Runtime 1.29 and later send telemetry, unless a variable of the environment forbids it when they start.
#pragma once

namespace inloop::ort {

/// Sets ORT_DISABLE_TELEMETRY=1, unless it has a value. Returns false if that value allows telemetry.
bool forbid_telemetry();

}  // namespace inloop::ort
