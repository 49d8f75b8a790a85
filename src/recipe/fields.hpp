// Reading and writing a struct as a JSON object, from one list of its fields.
//
// Such a list is a function that calls `field(key, member, Kind())` for each. A kind reads and writes one type of
// value.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "core/text.hpp"
#include "recipe/json.hpp"

namespace inloop::detail::recipe {

/// A value as a message shows it.
std::string shown(const Json& value);
[[noreturn]] void refuse(const std::string& key, const Json& value, std::string_view expected);

struct Text {
  static std::string read(const std::string& key, const Json& value);
  static Json write(const std::string& value) { return value; }
};

/// A name, a formula or a number. A number becomes a formula in brackets, which tell it from a column that is named by
/// its digits.
struct Expression {
  std::string read(const std::string& key, const Json& value) const;
  static Json write(const std::string& formula);
  bool may_be_empty = false;
};

/// JSON has no NaN and no infinity, so those are "nan", "inf" and "-inf".
struct Real {
  static double read(const std::string& key, const Json& value);
  static Json write(double value);
};

struct Count {
  std::size_t read(const std::string& key, const Json& value) const;
  static Json write(std::size_t value) { return value; }
  std::size_t most = INT32_MAX;
};

struct Flag {
  static bool read(const std::string& key, const Json& value);
  static Json write(bool value) { return value; }
};

/// Text, or an integer as its digits.
struct Label {
  static std::string read(const std::string& key, const Json& value);
  static Json write(const std::optional<std::string>& value) { return value ? Json(*value) : Json(); }
};

/// The names are in the order of the enumerators. An empty one cannot be chosen.
template <class Enum>
struct Choice {
  Enum read(const std::string& key, const Json& value) const {
    const auto found = std::ranges::find(names, value.is_string() ? value.get<std::string>() : "?");
    if (found != names.end() && !found->empty()) return static_cast<Enum>(found - names.begin());
    const std::vector<std::string> choices(names.begin() + (names[0].empty() ? 1 : 0), names.end());
    fail(key, " must be one of ", listed(choices), ", not ", shown(value));
  }
  Json write(Enum value) const { return names.at(static_cast<std::size_t>(value)); }
  std::vector<std::string> names;
};

/// One value stands for a list of one.
template <class Kind>
struct List {
  auto read(const std::string& key, const Json& value) const {
    std::vector<decltype(kind.read(key, value))> items;
    if (!value.is_array()) items.push_back(kind.read(key, value));
    for (std::size_t i = 0; value.is_array() && i < value.size(); ++i) items.push_back(kind.read(key, value[i]));
    return items;
  }
  template <class T>
  Json write(const std::vector<T>& items) const {
    Json list = Json::array();
    for (const T& item : items) list.push_back(kind.write(item));
    return list;
  }
  Kind kind = {};
};

template <class Kind, class T>
struct Map {
  std::map<std::string, T> read(const std::string& key, const Json& value) const {
    if (!value.is_object()) refuse(key, value, "a mapping from names");
    std::map<std::string, T> items;
    for (const auto& [name, item] : value.items()) {
      if (!items.emplace(name, kind.read(text(key, " ", quote(name)), item)).second) {
        fail(quote(name), " is given twice");
      }
    }
    return items;
  }
  Json write(const std::map<std::string, T>& items) const {
    Json object = Json::object();
    for (const auto& [name, item] : items) append(object, name, kind.write(item));
    return object;
  }
  Kind kind = {};
};

/// Throws if the object has a key that is not `known`. `owner` stands for the object in that error.
void check_keys(const Json& object, const std::vector<std::string>& known, std::string_view owner);

/// What is null or left out stays as it is. `known` are further keys, which the caller reads.
template <class T, class Fields>
void read_fields(const Json& object, T& value, const Fields& fields, std::string_view owner,
                 std::vector<std::string> known = {}) {
  if (!object.is_object()) refuse(std::string(owner), object, "a mapping from names");
  fields(value, [&](const char* key, const auto&, const auto&) { known.emplace_back(key); });
  check_keys(object, known, owner);
  fields(value, [&](const char* key, auto& member, const auto& kind) {
    const auto found = object.find(key);
    if (found != object.end() && !found->is_null()) member = kind.read(key, *found);
  });
}

/// Without those that have their default.
template <class T, class Fields>
Json write_fields(const T& value, const Fields& fields) {
  Json defaults = Json::object();
  const T plain{};
  fields(plain, [&](const char* key, const auto& member, const auto& kind) { defaults[key] = kind.write(member); });
  Json object = Json::object();
  fields(value, [&](const char* key, const auto& member, const auto& kind) {
    if (Json written = kind.write(member); written != defaults[key]) object[key] = std::move(written);
  });
  return object;
}

/// The kind of a struct that has such a list.
template <class T, auto Fields>
struct Struct {
  static T read(const std::string& key, const Json& object) {
    T value;
    read_fields(object, value, Fields, key);
    return value;
  }
  static Json write(const T& value) { return write_fields(value, Fields); }
};

}  // namespace inloop::detail::recipe
