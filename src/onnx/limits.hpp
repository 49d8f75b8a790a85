// What the reader refuses, on either engine. docs/limits.md states these.
#pragma once

#include <cstddef>

namespace inloop::onnx {

/// Protobuf's own limit. Larger models keep their weights in external files.
inline constexpr std::size_t max_file_bytes = (std::size_t{1} << 31) - 1;
/// Of subgraphs, of function calls and of types, each.
inline constexpr int max_nesting = 32;
/// With subgraphs counted, and a function's body counted once per call.
inline constexpr std::size_t max_nodes = 1'000'000;
/// Of one tensor, its empty axes aside. Keeps sizes and strides in bytes far from overflow.
inline constexpr std::size_t max_elements = std::size_t{1} << 48;
/// What a model's sparse constants may take together, once dense.
inline constexpr std::size_t max_densified_bytes = std::size_t{1} << 29;

}  // namespace inloop::onnx
