// The way from the command to ROOT.
#pragma once

#include <string>

#include "apply/files.hpp"

namespace inloop::cli {

/// Of the inloop library that this process has loaded.
std::string library_path();
/// Where the module is, if it was built.
std::string root_module_path();
/// Starts ROOT.
const RootFiles& open_root_module();

}  // namespace inloop::cli
