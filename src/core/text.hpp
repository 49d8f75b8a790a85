// Building messages, and taking text apart. It keeps to the library of C++17, for the code that ROOT compiles.
#pragma once

#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "inloop/error.hpp"

namespace inloop {

/// Joins strings, numbers and anything that has a to_string().
template <class... Parts>
std::string text(const Parts&... parts) {
  std::string result;
  const auto append = [&]<class T>(const T& part) {
    if constexpr (std::is_convertible_v<const T&, std::string_view>) {
      result += std::string_view(part);
    } else if constexpr (std::is_same_v<T, char>) {
      result += part;
    } else {
      using std::to_string;
      result += to_string(part);
    }
  };
  (append(parts), ...);
  return result;
}

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts&... parts) {
  throw Error(text(parts...));
}

/// A user's name, with bytes that are not printable UTF-8 escaped.
INLOOP_API std::string printable(std::string_view name);
/// The same, in quotes.
INLOOP_API std::string quote(std::string_view name);
/// `"a", "b"`; the first few, if there are many.
INLOOP_API std::string listed(const std::vector<std::string>& names);
/// ` (did you mean "Jet_pt"?)`, or nothing if none of the names is near.
INLOOP_API std::string near_name(const std::string& name, const std::vector<std::string>& names);
/// The fewest digits that give the number back.
INLOOP_API std::string to_text(double value);
INLOOP_API std::string hexadecimal(std::string_view bytes);

inline constexpr std::string_view white_space = " \t\r\n";

inline bool is_space(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

inline std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

inline bool starts_with(std::string_view whole, std::string_view start) {
  return whole.substr(0, start.size()) == start;
}
inline bool ends_with(std::string_view whole, std::string_view end) {
  return whole.size() >= end.size() && whole.substr(whole.size() - end.size()) == end;
}

/// A file's text, without a byte-order mark and the white space before the first word.
INLOOP_API std::string_view text_of_file(std::string_view bytes);
INLOOP_API std::vector<std::string> split(std::string_view list, char separator);

inline constexpr std::string_view word_letters = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

inline bool is_identifier(std::string_view name) {
  return !name.empty() && (name[0] < '0' || name[0] > '9') &&
         name.find_first_not_of(word_letters) == std::string_view::npos;
}

/// Changes only ASCII letters, whatever the locale.
inline char lower_letter(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

inline std::string lower_case(std::string_view name) {
  std::string lower(name);
  for (char& c : lower) c = lower_letter(c);
  return lower;
}

/// `show(item)` for each item, with the separator between.
template <class Range, class Show>
std::string join(const Range& items, const Show& show, std::string_view separator = ", ") {
  std::string result;
  std::string_view before;
  for (const auto& item : items) {
    result += before;
    result += show(item);
    before = separator;
  }
  return result;
}

inline std::string joined(const std::vector<std::string>& items, std::string_view separator = ", ") {
  return join(items, [](const std::string& item) -> std::string_view { return item; }, separator);
}

/// Puts `name` before the message of an error.
template <class Action>
auto naming(std::string_view name, const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    fail(printable(name), ": ", error.what());
  }
}

}  // namespace inloop
