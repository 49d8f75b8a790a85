// What the native engine refuses, so that a corrupt file can cost neither much time nor much memory.
#pragma once

#include <cstddef>
#include <cstdint>

namespace inloop::native::limits {

/// Nodes, once the calls of functions are expanded and what follows a fork is repeated.
inline constexpr std::size_t nodes = 1'000'000;
/// Subgraphs and function calls inside one another.
inline constexpr int nesting = 32;
/// Times that an If's branches differ in rank, on a condition known only in the call. Each doubles what follows it.
inline constexpr int forks = 64;
/// Iterations of one Loop or Scan.
inline constexpr std::int64_t iterations = std::int64_t{1} << 24;
/// Tensors in a sequence that is built one by one.
inline constexpr std::int64_t sequence_length = 4096;
/// Bytes of one output of strings, with each as long as the model's longest.
inline constexpr std::size_t string_bytes = std::size_t{1} << 30;
/// Axes of an intermediate value.
inline constexpr std::size_t rank = 24;
/// Elements of one tensor, with an empty axis counted as 1.
inline constexpr std::int64_t elements = std::int64_t{1} << 32;
/// Bytes of all the constants computed at load, beyond four times those of the model's own. The rest run in each call.
inline constexpr std::size_t folded_bytes = std::size_t{256} << 20;
/// Elementary operations spent on those constants, beyond four for each byte of the model's own.
inline constexpr double folded_work = 1 << 28;
/// Bytes of weights as the kernels read them, beyond sixteen times those of the model's own constants.
inline constexpr std::size_t packed_bytes = std::size_t{512} << 20;
/// Elements of a tensor that gives a shape, axes or pads.
inline constexpr std::int64_t shape_values = 4096;
/// Groups of a convolution that is not depthwise, and taps of its window.
inline constexpr std::int64_t groups = 1024;
inline constexpr std::int64_t taps = 1 << 20;

}  // namespace inloop::native::limits
