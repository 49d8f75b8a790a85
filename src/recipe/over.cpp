// Combinations and scans: their settings, and the checks that need no columns.
#include "recipe/over.hpp"

#include <array>
#include <charconv>
#include <set>
#include <span>
#include <sstream>

#include "recipe/fields.hpp"

namespace inloop::detail::recipe {
namespace {

constexpr std::size_t max_roles = 16;
constexpr std::size_t max_points = 10'000;

constexpr auto objects_fields = [](auto& objects, const auto& field) {
  field("collection", objects.collection, Text());
  field("where", objects.where, Expression());
  field("first", objects.first, Count());
};

RolesSpec read_roles(const std::string& key, const Json& given) {
  RolesSpec roles;
  std::istringstream words(key);
  for (std::string name; words >> name;) roles.names.push_back(name);
  read_fields(given.is_string() ? Json{{"collection", given}} : given, roles.objects, objects_fields,
              "the objects of " + quote(key));
  if (roles.names.empty()) fail("each key of the combinations needs a name, such as \"b\" or \"w1 w2\"");
  if (roles.objects.collection.empty()) fail("the objects of ", quote(key), " need a collection, such as \"Jet\"");
  if (roles.objects.first < roles.names.size()) {
    fail(quote(key), " needs ", roles.names.size(), " objects, but has only the first ", roles.objects.first);
  }
  return roles;
}

ParameterSpec read_parameter(const std::string& name, const Json& given) {
  ParameterSpec parameter{name, List<Real>().read("a value of " + quote(name), given)};
  if (parameter.values.empty() || parameter.values.size() > max_points) {
    fail("a scan has from 1 to ", max_points, " points, and ", quote(name), " has ", parameter.values.size());
  }
  if (!std::ranges::all_of(parameter.values, [](double value) { return std::isfinite(value); })) {
    fail("the values of ", quote(name), " must be finite");
  }
  return parameter;
}

template <class T>
void read_each(const Json& part, const char* key, std::vector<T>& items, T (*read)(const std::string&, const Json&)) {
  const auto found = part.find(key);
  if (found == part.end()) return;
  if (!items.empty()) fail("over has ", quote(key), " twice");
  if (!found->is_object()) refuse(key, *found, "a mapping from names");
  if (found->empty()) fail(quote(key), " needs at least one name");
  for (const auto& [name, given] : found->items()) items.push_back(read(name, given));
}

void check(const OverSpec& over) {
  std::set<std::string> names;
  const auto add = [&](const std::string& name) {
    if (!is_identifier(name)) fail(quote(name), " cannot stand in a formula; use letters, digits and _");
    if (!names.insert(name).second) fail("the name ", quote(name), " is given twice");
  };
  for (const RolesSpec& roles : over.combinations) std::ranges::for_each(roles.names, add);
  if (names.size() > max_roles) fail("a combination may have ", max_roles, " objects, and this has ", names.size());
  for (const ParameterSpec& parameter : over.scan) {
    add(parameter.name);
    if (parameter.values.size() == over.scan[0].values.size()) continue;
    fail("a scan's parameters have one value for each point, but ", quote(over.scan[0].name), " has ",
         over.scan[0].values.size(), " and ", quote(parameter.name), " has ", parameter.values.size(),
         "; for a grid, list all of its points");
  }
}

/// As part of an identifier: 0p5 for 0.5, and m2 for -2.
std::string spelt(double value) {
  std::array<char, 400> digits{};
  std::string word(digits.data(),
                   std::to_chars(digits.data(), digits.data() + digits.size(), value, std::chars_format::fixed).ptr);
  std::ranges::replace(word, '.', 'p');
  std::ranges::replace(word, '-', 'm');
  return word;
}

}  // namespace

OverSpec Over::read(const std::string& key, const Json& value) {
  OverSpec over;
  for (const Json& part : value.is_array() ? value : Json::array({value})) {
    if (!part.is_object()) refuse(key, part, "Combinations, a Scan, or a list of both");
    check_keys(part, {"combinations", "scan"}, key);
    read_each(part, "combinations", over.combinations, read_roles);
    read_each(part, "scan", over.scan, read_parameter);
  }
  check(over);
  return over;
}

Json Over::write(const OverSpec& over) {
  Json written = Json::object();
  for (const RolesSpec& roles : over.combinations) {
    const Json objects = write_fields(roles.objects, objects_fields);
    written["combinations"][joined(roles.names, " ")] = objects.size() == 1 ? Json(roles.objects.collection) : objects;
  }
  for (const ParameterSpec& parameter : over.scan) {
    written["scan"][parameter.name] = List<Real>().write(parameter.values);
  }
  return written;
}

std::vector<std::string> names_at_points(const OverSpec& over, const std::string& column) {
  if (over.scan.empty() || column.find('{') == std::string::npos) return {};
  std::vector<std::string> parameters;
  for (const ParameterSpec& parameter : over.scan) parameters.push_back(parameter.name);
  const std::vector<std::string> parts = split(column, '{');
  std::vector<std::string> names(over.scan[0].values.size(), parts[0]);
  for (const std::string& part : std::span(parts).subspan(1)) {
    const std::size_t end = part.find('}');
    const std::string name = part.substr(0, end);
    const auto found = std::ranges::find(over.scan, name, &ParameterSpec::name);
    if (end == std::string::npos) fail("the { in ", quote(column), " is not closed");
    if (found == over.scan.end()) {
      fail("the scan has no parameter ", quote(name), near_name(name, parameters), " for the new column ",
           quote(column), "; it has ", listed(parameters));
    }
    for (std::size_t i = 0; i < names.size(); ++i) names[i] += spelt(found->values[i]) + part.substr(end + 1);
  }
  return names;
}

std::string describe(const OverSpec& over) {
  std::string words;
  for (const auto& [names, objects] : over.combinations) {
    words +=
        text("  ", joined(names), ": ", names.size() == 1 ? "one" : text("any ", names.size()), " of ",
             objects.first == unset ? "" : text("the first ", objects.first, " of "), printable(objects.collection),
             objects.where.empty() ? "" : " with " + printable(objects.where), "\n");
  }
  for (const auto& [name, values] : over.scan) {
    constexpr std::size_t most_shown = 8;
    const std::span shown = std::span(values).first(std::min(values.size(), most_shown));
    words += text("  scan: ", name, " = ", join(shown, [](double value) { return to_text(value); }),
                  values.size() > most_shown ? text(", ... (", values.size(), " points)") : "", "\n");
  }
  return words;
}

}  // namespace inloop::detail::recipe
