// What the readers of TMVA, XGBoost and LightGBM files refuse. docs/limits.md states these.
#pragma once

#include <cstddef>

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

}  // namespace inloop::formats::limits
