// From the options of `inloop apply` to what the layer of columns is asked for.
#pragma once

#include <string>
#include <vector>

#include "commands.hpp"
#include "inloop/columns/spec.hpp"

namespace inloop::cli {

namespace columns = detail::columns;

/// Adds the inputs, the outputs and the rest to a spec that has its models.
void read_options(const Arguments& arguments, columns::Spec& spec);

/// The items of "a,max(b,c),d[0]": a comma inside brackets separates nothing.
std::vector<std::string> split_formulas(const std::string& list);

}  // namespace inloop::cli
