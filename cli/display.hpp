// Numbers, tables and string literals, as the command prints them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace inloop::cli {

/// A string literal of C++, of Python and of Graphviz.
std::string literal(std::string_view name);

/// With so many significant digits.
std::string rounded(double value, int digits);
/// With so many after the point.
std::string fixed(double value, int digits);
/// "1.25 us"
std::string show_seconds(double seconds);
/// "164 KiB"
std::string show_bytes(double bytes);

using Rows = std::vector<std::vector<std::string>>;
/// One line for each row, with the columns aligned.
std::string table(const Rows& rows, std::string_view indent = "");

}  // namespace inloop::cli
