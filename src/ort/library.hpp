// The process's copy of ONNX Runtime. The only way in which this library includes its headers.
#pragma once

#define ORT_API_MANUAL_INIT
#include <onnxruntime_cxx_api.h>

#include <string>
#include <string_view>

namespace inloop::ort {

/// ONNX Runtime 1.N has API version N.
inline constexpr int oldest_api = 16;

/// Opens ONNX Runtime on first use, which must come before any other Ort:: call. Never destroyed, so that a model may
/// be destroyed at any time.
Ort::Env& environment();

/// The version of the library that is open: "1.24.2".
const std::string& library_version();
/// Its API version: 24.
int library_api();

/// Throws unless both the library and the headers that we were built with are of version 1.`minor` or later.
void require_version(int minor, std::string_view feature);

/// Call after anything that may have made ONNX Runtime, or a library of its, construct static objects.
void watch_for_exit();
/// True once exit() may have destroyed such objects. From then on ONNX Runtime must not be called, even to release.
bool is_exiting();

}  // namespace inloop::ort
