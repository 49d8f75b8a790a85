// Words and numbers in text, whatever the locale.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <vector>

#include "core/text.hpp"

namespace inloop::formats {

/// Calls `use` with each run of characters between white space.
template <class Use>
void for_each_word(std::string_view text, const Use& use) {
  for (const char *at = text.data(), *end = at + text.size(); (at = std::find_if_not(at, end, is_space)) != end;) {
    const char* const first = at;
    at = std::find_if(at, end, is_space);
    use(std::string_view(first, at));
  }
}

/// `what` names the number in an error.
template <class T>
T parse_number(std::string_view text, std::string_view what) {
  std::string_view digits = trimmed(text);
  if (digits.starts_with('+')) digits.remove_prefix(1);
  T value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if constexpr (std::is_same_v<T, float>) {
    if (error == std::errc::result_out_of_range) return static_cast<float>(parse_number<double>(text, what));
  }
  if (error != std::errc() || end != digits.data() + digits.size()) {
    fail(what, " is ", quote(text.substr(0, 40)), ", which is not a valid ",
         std::is_integral_v<T> ? "integer" : "number");
  }
  return value;
}

/// A count or a position that the file gives as a real number.
inline std::size_t whole_number(double value, std::string_view what) {
  if (!(value >= 0 && value <= UINT32_MAX)) fail("the file is corrupt: ", what, " is out of range");
  return static_cast<std::size_t>(value);
}

/// Exactly `count` numbers between white space.
template <class T>
std::vector<T> parse_numbers(std::string_view text, std::size_t count, std::string_view what) {
  std::vector<T> values;
  values.reserve(std::min(count, text.size()));
  for_each_word(text, [&](std::string_view word) {
    if (values.size() == count) fail(what, " has more than the ", count, " numbers expected");
    values.push_back(parse_number<T>(word, what));
  });
  if (values.size() != count) fail(what, " has ", values.size(), " numbers, expected ", count);
  return values;
}

}  // namespace inloop::formats
