// What a subcommand prints.
#pragma once

#include <string>

#include "commands.hpp"

namespace inloop::cli {

/// Prints a subcommand's result, in the form that was asked for.
void report(const Arguments& arguments, const Json& json, const std::string& for_people);

/// Prints a message on stderr.
void note(const std::string& message);

}  // namespace inloop::cli
