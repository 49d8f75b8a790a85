// What the readers of other formats than ONNX refuse. docs/limits.md states these.
#pragma once

#include <cstddef>
#include <cstdint>

namespace inloop::formats::limits {

/// Of a file, and of what a gzipped one holds.
inline constexpr std::size_t bytes = std::size_t{1} << 29;
/// Of XML elements, which is about the depth of a TMVA tree.
inline constexpr std::size_t xml_nesting = 1000;
inline constexpr std::size_t json_nesting = 32;
/// Of XML elements, and of JSON values other than the numbers in lists.
inline constexpr std::size_t elements = 4'000'000;
/// Of all trees together. Below 2^24, so that a float holds a node's number.
inline constexpr std::size_t nodes = 16'000'000;
/// Of variables, and of classes or targets.
inline constexpr std::size_t columns = 1'000'000;

/// Of TMVA's Category, and of the letters of a cut.
inline constexpr std::size_t categories = 1000;
inline constexpr std::size_t cut_length = 1000;

// Of networks.
inline constexpr std::size_t archive_parts = 100'000;
inline constexpr std::size_t graph_nodes = 1'000'000;
/// Of nodes visited and values made, with functions and loops written out.
inline constexpr std::size_t steps = 2'000'000;
inline constexpr std::size_t call_nesting = 32;
inline constexpr std::int64_t tensor_elements = std::int64_t{1} << 32;
inline constexpr std::size_t constant_bytes = std::size_t{1} << 30;
/// Of a TFLite file's signatures, of their inputs and outputs, and of the letters of their names.
inline constexpr std::size_t ports = 4096;
/// A longer list of integers is left to the engine, so it cannot be a shape or a list of axes.
inline constexpr std::int64_t known_integers = 4096;
/// The iterations of a loop after which the rest becomes a Loop.
inline constexpr std::size_t unrolled = 256;

}  // namespace inloop::formats::limits
