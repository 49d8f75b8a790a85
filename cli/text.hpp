// Building messages and tables.
#pragma once

#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "inloop/error.hpp"

namespace inloop::cli {

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  (stream << ... << parts);
  return stream.str();
}

template <class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  throw Error(text(parts...));
}

// For the code in root/, which keeps to the library of C++17.
inline bool starts_with(std::string_view whole, std::string_view start) {
  return whole.substr(0, start.size()) == start;
}
inline bool ends_with(std::string_view whole, std::string_view end) {
  return whole.size() >= end.size() && whole.substr(whole.size() - end.size()) == end;
}

/// A name from a file, with the bytes that a terminal would obey escaped in octal.
std::string shown(std::string_view name);
/// The same in quotes, which makes it a string literal of C++.
std::string in_quotes(std::string_view name);
std::string joined(const std::vector<std::string>& items, std::string_view separator = ", ");
/// `"a", "b"`; the first few, if there are many.
std::string listed(const std::vector<std::string>& names);
std::vector<std::string> split(std::string_view list, char separator);
/// Without the white space at its ends.
std::string trimmed(std::string_view text);
std::string read_file(const std::string& path);

/// "1.25 us"
std::string show_seconds(double seconds);
/// "164 KiB"
std::string show_bytes(double bytes);

using Rows = std::vector<std::vector<std::string>>;
/// One line for each row, with the columns aligned.
std::string table(const Rows& rows, std::string_view indent = "");

}  // namespace inloop::cli
