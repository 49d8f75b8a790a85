// The categories of a forest's variables, and their form in a converted model's metadata.
#include "formats/categories.hpp"

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/text.hpp"
#include "formats/json.hpp"

namespace inloop::formats {

using Kind = Categories::Kind;

Categories::Categories(std::vector<double> numbers) : kind_(Kind::numbers), numbers_(std::move(numbers)) {
  std::set<double> seen;
  for (const double number : numbers_) {
    if (std::isnan(number)) fail("the file is corrupt: a category is NaN");
    is_recoded_ = is_recoded_ || number != static_cast<double>(seen.size());
    if (!seen.insert(number).second) fail("two categories of a variable are the same in float64; train on their codes");
    ++roundings_[static_cast<float>(number)];
  }
}

bool Categories::fit_float32() const {
  return std::ranges::all_of(
      numbers_, [](double number) { return std::abs(number) < 0x1p24 && static_cast<float>(number) == number; });
}

std::vector<double> Categories::spellings(std::size_t code) const {
  if (code >= numbers_.size()) fail("a tree tests category ", code, " of ", numbers_.size());
  const double number = numbers_[code];
  const auto rounded = static_cast<float>(number);
  if (number == std::trunc(number) || rounded == number || roundings_.at(rounded) > 1) return {number};
  return {number, rounded};
}

std::string write_categories(const std::vector<Categories>& variables) {
  if (std::ranges::all_of(variables, [](const Categories& own) { return own.kind() == Kind::none; })) return {};
  rapidjson::StringBuffer buffer;
  rapidjson::Writer<rapidjson::StringBuffer, rapidjson::UTF8<>, rapidjson::UTF8<>, rapidjson::CrtAllocator,
                    rapidjson::kWriteNanAndInfFlag>
      json(buffer);
  json.StartArray();
  for (const Categories& own : variables) {
    if (own.kind() == Kind::none || own.kind() == Kind::unsaved) {
      own.kind() == Kind::none ? json.Null() : json.String("unsaved");
      continue;
    }
    json.StartArray();
    for (const double number : own.numbers()) json.Double(number);
    for (const std::string& name : own.strings()) {
      json.String(name.data(), static_cast<rapidjson::SizeType>(name.size()));
    }
    json.EndArray();
  }
  json.EndArray();
  return {buffer.GetString(), buffer.GetSize()};
}

std::vector<Categories> read_categories(const std::string& json) {
  std::vector<Categories> variables;
  for (const Json& entry : parse_json(json, Json::Lists::exact).items) {
    if (entry.kind != Json::Kind::list) {
      variables.emplace_back(entry.kind == Json::Kind::null ? Kind::none : Kind::unsaved);
    } else if (entry.items.empty()) {
      variables.emplace_back(entry.exact);
    } else if (entry.exact.empty()) {
      variables.emplace_back(entry.names());
    } else {
      variables.emplace_back(Kind::unsaved);  // Of numbers among strings, the order has been lost.
    }
  }
  return variables;
}

}  // namespace inloop::formats
