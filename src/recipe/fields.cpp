// Reading and writing a struct as a JSON object, from one list of its fields.
#include "recipe/fields.hpp"

#include <limits>

#include "inloop/recipe.hpp"

namespace inloop::detail::recipe {

std::string constant(double value) {
  if (std::isnan(value)) return "(abs(0 / 0))";
  if (std::isinf(value)) return value < 0 ? "(-1 / 0)" : "(1 / 0)";
  const std::string digits = to_text(value);
  return text("(", digits, digits.find_first_of(".e") == std::string::npos ? ".0)" : ")");
}

std::string shown(const Json& value) {
  constexpr std::size_t longest = 80;
  if (value.is_null()) return "None or null";
  if (value.is_structured()) return value.is_array() ? "a list" : "a mapping";
  if (value.is_string()) return quote(value.get_ref<const std::string&>().substr(0, longest));
  return value.is_number_float() && !std::isfinite(value.get<double>()) ? to_text(value.get<double>()) : value.dump();
}

void refuse(const std::string& key, const Json& value, std::string_view expected) {
  fail(key, " cannot be ", shown(value), "; it must be ", expected);
}

std::string Text::read(const std::string& key, const Json& value) {
  if (!value.is_string()) refuse(key, value, "a name");
  return value;
}

std::string Expression::read(const std::string& key, const Json& value) const {
  if (value.is_boolean()) return value ? "(1)" : "(0)";
  if (value.is_number()) return value.is_number_float() ? constant(value) : text("(", value.dump(), ")");
  if (!value.is_string()) refuse(key, value, "a column's name, a formula or a number");
  if (!may_be_empty && value.get_ref<const std::string&>().empty()) fail(key, " cannot be empty");
  return value;
}

Json Expression::write(const std::string& formula) {
  if (!formula.starts_with('(') || !formula.ends_with(')')) return formula;
  const std::string digits = formula.substr(1, formula.size() - 2);
  const bool may_be_number = digits.find_first_not_of("0123456789+-.e") == std::string::npos;
  Json number = may_be_number ? Json::parse(digits, nullptr, false) : Json();
  return number.is_number() && Expression().read({}, number) == formula ? number : Json(formula);
}

double Real::read(const std::string& key, const Json& value) {
  if (value.is_number()) return value;
  if (value.is_boolean()) return value ? 1 : 0;
  if (value == "nan") return std::numeric_limits<double>::quiet_NaN();
  if (value != "inf" && value != "-inf") refuse(key, value, R"(a number, "nan", "inf" or "-inf")");
  return (value == "inf" ? 1 : -1) * std::numeric_limits<double>::infinity();
}

Json Real::write(double value) {
  if (!std::isfinite(value)) return std::isnan(value) ? "nan" : value > 0 ? "inf" : "-inf";
  const bool is_whole = value == std::trunc(value) && std::abs(value) < 0x1p53 && (value != 0 || !std::signbit(value));
  return is_whole ? Json(static_cast<std::int64_t>(value)) : Json(value);
}

std::size_t Count::read(const std::string& key, const Json& value) const {
  const bool is_count = value.is_number_unsigned() || (value.is_number_integer() && value.get<std::int64_t>() >= 0);
  if (!is_count || value.get<std::uint64_t>() > most) refuse(key, value, text("an integer from 0 to ", most));
  return value;
}

bool Flag::read(const std::string& key, const Json& value) {
  if (!value.is_boolean() && value != 0 && value != 1) refuse(key, value, "true or false");
  return value.is_boolean() ? value.get<bool>() : value == 1;
}

std::string Label::read(const std::string& key, const Json& value) {
  return value.is_number_integer() ? value.dump() : Text::read(key, value);
}

void check_keys(const Json& object, const std::vector<std::string>& known, std::string_view owner) {
  for (const auto& [key, value] : object.items()) {
    if (std::ranges::count(known, key) != 0) continue;
    fail("there is no option ", quote(key), near_name(key, known), " in ", owner, "; the options are ", joined(known));
  }
}

}  // namespace inloop::detail::recipe
