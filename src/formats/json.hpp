// A JSON or UBJSON document, most of which is long lists of numbers.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace inloop::formats {

/// Numbers are float32, as XGBoost's are; true and false are 1 and 0.
struct Json {
  enum class Kind : std::uint8_t { null, number, string, list, object };

  /// A member of an object, or null.
  const Json* find(std::string_view name) const;
  /// Throws if it is absent.
  const Json& operator[](std::string_view name) const;
  /// The same, but an absent member is empty.
  const Json& optional(std::string_view name) const;
  /// The entries of a list of names or of whole numbers, as text.
  std::vector<std::string> names() const;

  Kind kind = Kind::null;
  float number = 0;
  std::string key;
  std::string string;
  /// A list's numbers.
  std::vector<float> numbers;
  /// A list's other entries, or an object's members.
  std::vector<Json> items;
};

/// Takes NaN and Infinity too, which XGBoost and Python write.
Json parse_json(std::string_view json);
Json parse_ubjson(std::string_view ubjson);

/// Makes a Json of a parser's events.
class JsonBuilder {
 public:
  void open(Json::Kind kind);
  void close();
  void key(std::string_view name) { key_ = name; }
  void null() { add(Json::Kind::null); }
  void string(std::string_view value) { add(Json::Kind::string).string = value; }
  void number(float value) {
    if (in_list_) return numbers_.push_back(value);
    add(Json::Kind::number).number = value;
  }

  Json take() { return std::move(root_); }

 private:
  Json& add(Json::Kind kind);
  void flush_numbers();

  Json root_;
  std::vector<Json*> path_;
  std::string key_;
  bool in_list_ = false;
  /// Those of the innermost list, so that it is allocated once.
  std::vector<float> numbers_;
  std::size_t count_ = 0;
};

}  // namespace inloop::formats
