// Leaving no hidden file behind when a signal ends the command.
#pragma once

#include <string>

namespace inloop::cli {

/// The watcher of an OutputFile. One such file may exist at a time.
void remove_on_signal(const std::string& draft);

/// Makes the signals that end the process remove that draft first.
void clean_up_on_signals();

}  // namespace inloop::cli
