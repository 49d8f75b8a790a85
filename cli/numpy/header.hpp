// The header of a .npy file.
#pragma once

#include <string>
#include <string_view>

#include "inloop/tensor.hpp"

namespace inloop::cli {

/// What comes before the elements of a .npy file.
struct Header {
  std::string descr;  ///< "<f4"
  bool fortran_order = false;
  Shape shape;
};

/// Removes the header from the front of `file`.
Header take_header(std::string_view& file);
std::string write_header(const Header& header);

}  // namespace inloop::cli
