// NumPy's .npy and .npz files.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "numpy/array.hpp"

namespace inloop::cli {

/// Reads the contents of either kind of file; the array of a .npy file has no name. Throws if the arrays would take
/// more than `max_bytes` together.
std::vector<Array> read_numpy(std::string_view file, std::size_t max_bytes);
Array read_npy(std::string_view file, std::size_t max_bytes);

std::string write_npy(const Array& array);
std::string write_npz(const std::vector<Array>& arrays);

[[noreturn]] void refuse_size(std::size_t max_bytes);

}  // namespace inloop::cli
