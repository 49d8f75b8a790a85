// What the library can do on this machine.
#pragma once

#include <string>
#include <vector>

#include "error.hpp"
#include "options.hpp"

namespace inloop {

/// This library's version, as "major.minor.patch".
INLOOP_API std::string version();

INLOOP_API std::string to_string(Engine engine);
INLOOP_API std::string to_string(InstructionSet set);
INLOOP_API std::string to_string(Precision precision);

/// The instruction sets that both this build and this CPU have, from the narrowest to the widest.
INLOOP_API std::vector<InstructionSet> instruction_sets();

/// The operators of the native engine, sorted. Those outside the default domain read "ai.onnx.ml.Scaler".
INLOOP_API std::vector<std::string> native_operators();

/// The copy of ONNX Runtime that the ort engine uses.
struct OrtLibrary {
  std::string path;
  std::string version;
  std::vector<std::string> providers;
};

/// Opens ONNX Runtime if it is not open yet.
INLOOP_API OrtLibrary ort_library();

namespace detail {
/// Names a further folder in which to look for ONNX Runtime: that of Python's onnxruntime package.
INLOOP_API void set_ort_folder(const std::string& folder);
}  // namespace detail

}  // namespace inloop
