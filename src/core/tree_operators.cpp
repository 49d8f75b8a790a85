// Where TTreeFormula cuts an expression in two.
#include "core/tree_operators.hpp"

#include <algorithm>
#include <array>
#include <map>

namespace inloop::tree_syntax {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::string_view digits = "0123456789.";

bool is_among(char c, std::string_view set) { return set.find(c) != npos; }

/// The positions that are outside all brackets.
std::vector<std::size_t> outside_brackets(std::string_view expression) {
  std::vector<std::size_t> positions;
  int depth = 0;
  for (std::size_t at = 0; at < expression.size(); ++at) {
    depth += is_among(expression[at], "([") ? 1 : is_among(expression[at], ")]") ? -1 : 0;
    if (depth == 0) positions.push_back(at);
  }
  return positions;
}

/// Whether the sign at `at` is taken for that of an exponent. Before a minus ROOT asks for no digit, so with a column
/// called E, `pt/E-1` is `pt/(E-1)`.
bool is_of_an_exponent(std::string_view expression, std::size_t at) {
  if (at < 2 || at + 1 == expression.size() || !is_among(expression[at - 1], "eE") ||
      !is_among(expression[at + 1], digits)) {
    return false;
  }
  const std::size_t before = expression.find_last_not_of(digits, at - 2);
  if (before == at - 2 && expression[at] == '+') return false;
  return before == npos || is_among(expression[before], "+-/[]()&|><=!*%^");
}

/// From the one that is applied last. `-` is searched for after `+`, which comes to the same as their equal rank does.
constexpr auto signs = std::to_array<std::string_view>(
    {"||", "&&", "|", "&", "<", ">", "<=", ">=", "==", "!=", "+", "-", "%", ">>", "<<", "*", "/", "^"});

/// Where each operator would cut: at its first place, or for `+ - / ^` at its last.
std::map<std::string_view, std::size_t> find_signs(std::string_view expression) {
  std::map<std::string_view, std::size_t> found;
  for (const std::size_t at : outside_brackets(expression)) {
    const std::string_view one = expression.substr(at, 1);
    const std::string_view two = expression.substr(at, 2);
    const auto first = [&](std::string_view sign) { return found.emplace(sign, at).second; };
    if (two == "||" || two == "&&" || two == "==" || two == "!=" || two == ">>" || two == "<<") first(two);
    if (is_among(one[0], "|&%*?")) first(one);
    // After a shift, and before the first `<=`, a `<` is not seen.
    if ((one == "<" && !found.contains("<<")) || (one == ">" && !found.contains(">>"))) first(one);
    if ((two == "<=" || two == "=<") && first("<=")) found.erase("<");
    if ((two == ">=" || two == "=>") && first(">=")) found.erase(">");
    const char previous = at > 0 ? expression[at - 1] : ' ';
    if (one == ":" && found.contains("?") && previous != ':' && two != "::") first(one);
    const bool is_sum = (one == "+" && at > 0) || (one == "-" && !is_among(previous, "*/^"));
    if ((is_sum && !is_of_an_exponent(expression, at)) || one == "/" || one == "^") found[one] = at;
  }
  return found;
}

}  // namespace

std::string tidied(std::string_view expression) {
  std::string result;
  for (const char c : expression) {
    if (is_among(c, " \t\r\n")) continue;
    const char last = result.empty() ? ' ' : result.back();
    if (is_among(last, "+-") && is_among(c, "+-")) {
      result.back() = last == c ? '+' : '-';
    } else if ((last == '*' && c == '*') || (last == '-' && c == '>')) {
      result.back() = c == '*' ? '^' : '.';
    } else {
      result += c;
    }
  }
  return result;
}

std::size_t closing_bracket(std::string_view expression, std::size_t open) {
  const std::vector<std::size_t> outside = outside_brackets(expression.substr(open));
  return outside.empty() ? npos : open + outside[0];
}

std::optional<Cut> outermost_cut(std::string_view expression) {
  std::map<std::string_view, std::size_t> found = find_signs(expression);
  if (found.contains(":")) {
    const std::size_t mark = found["?"];
    const std::size_t colon = found[":"];
    return Cut{
        "?", {expression.substr(0, mark), expression.substr(mark + 1, colon - mark - 1), expression.substr(colon + 1)}};
  }
  for (const std::string_view sign : signs) {
    if (!found.contains(sign)) continue;
    const std::size_t at = found[sign];
    if (sign == "-" && at == 0) return Cut{sign, {expression.substr(1)}};
    return Cut{sign, {expression.substr(0, at), expression.substr(at + sign.size())}};
  }
  return std::nullopt;
}

std::vector<std::string_view> arguments_of(std::string_view list) {
  std::vector<std::string_view> arguments;
  std::size_t start = 0;
  for (const std::size_t at : outside_brackets(list)) {
    if (list[at] != ',') continue;
    arguments.push_back(list.substr(start, at - start));
    start = at + 1;
  }
  if (!list.empty()) arguments.push_back(list.substr(start));
  return arguments;
}

}  // namespace inloop::tree_syntax
