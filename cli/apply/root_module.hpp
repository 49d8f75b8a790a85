// The way from the command to ROOT.
#pragma once

#include "apply/files.hpp"

namespace inloop::cli {

/// Whether the code that reads ROOT files was compiled with the command, for one ROOT.
bool has_root_module();
/// Starts ROOT. Without that module, it is the one on the loader's path, and its interpreter compiles the same code.
const RootFiles& open_root_module();

}  // namespace inloop::cli
