// The form in which every front end hands over its settings, and reading it from a user's file.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "inloop/error.hpp"

namespace inloop::detail::recipe {

/// Its strings may hold any bytes, and its numbers may be NaN or infinite, until it is written as text.
using Json = nlohmann::ordered_json;

/// Real files have some tens of kilobytes, and five levels.
inline constexpr std::size_t max_json_bytes = std::size_t{4} << 20;
inline constexpr std::size_t max_json_nesting = 32;

/// Adds a member in constant time, also if the object has that key: whatever reads it then refuses that.
inline Json& append(Json& object, std::string key, Json value) {
  return object.get_ref<Json::object_t&>().emplace_back(std::move(key), std::move(value)).second;
}

/// Throws, without the file's name, for a key that is given twice and past the limits.
Json parse_json(std::string_view bytes);

/// As a person would lay it out: what fits on a line stands on one.
std::string write_json(const Json& json);

}  // namespace inloop::detail::recipe
