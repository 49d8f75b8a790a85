// Building messages.
#pragma once

#include <string>
#include <string_view>
#include <type_traits>

#include "inloop/error.hpp"

namespace inloop {

/// Joins strings, numbers and anything that has a to_string().
template <class... Parts>
std::string text(const Parts&... parts) {
  std::string result;
  const auto append = [&]<class T>(const T& part) {
    if constexpr (std::is_convertible_v<const T&, std::string_view>) {
      result += std::string_view(part);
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
std::string printable(std::string_view name);
/// The same, in quotes.
std::string quote(std::string_view name);

/// Changes only ASCII letters, whatever the locale.
inline char lower_letter(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

inline std::string lower_case(std::string_view name) {
  std::string lower(name);
  for (char& c : lower) c = lower_letter(c);
  return lower;
}

/// `show(item)` for each item, with commas between.
template <class Range, class Show>
std::string join(const Range& items, const Show& show) {
  std::string result;
  const char* separator = "";
  for (const auto& item : items) {
    result += separator;
    result += show(item);
    separator = ", ";
  }
  return result;
}

}  // namespace inloop
