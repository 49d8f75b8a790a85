// Where the parts of this installation are.
#pragma once

#include <filesystem>

namespace inloop::cli {

/// Of the inloop library that this process has loaded.
std::filesystem::path library_path();
std::filesystem::path include_folder();

}  // namespace inloop::cli
