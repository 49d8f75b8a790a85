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
  /// Which lists keep their numbers in `exact`: those called "values", which are XGBoost's categories, or all. With
  /// `items`, each number is an entry like any other.
  enum class Lists : std::uint8_t { values, exact, items };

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
  double exact_number = 0;
  std::string key;
  std::string string;
  /// A list's numbers.
  std::vector<float> numbers;
  /// In their place, those of a list of categories.
  std::vector<double> exact;
  /// A list's other entries, or an object's members.
  std::vector<Json> items;
};

/// Takes NaN and Infinity too, which XGBoost and Python write.
Json parse_json(std::string_view json, Json::Lists exact = Json::Lists::values);
Json parse_ubjson(std::string_view ubjson);

/// Makes a Json of a parser's events.
class JsonBuilder {
 public:
  explicit JsonBuilder(Json::Lists exact = Json::Lists::values) : exact_(exact) {}

  void open(Json::Kind kind);
  void close();
  void key(std::string_view name) { key_ = name; }
  void null() { add(Json::Kind::null); }
  void string(std::string_view value) { add(Json::Kind::string).string = value; }
  bool needs_float64() const { return is_exact_ || exact_ != Json::Lists::values; }
  template <class T>
  void number(T value) {
    if (is_exact_) return path_.back()->exact.push_back(static_cast<double>(value));
    if (in_list_ && exact_ != Json::Lists::items) return numbers_.push_back(static_cast<float>(value));
    Json& added = add(Json::Kind::number);
    added.number = static_cast<float>(value);
    added.exact_number = static_cast<double>(value);
  }

  Json take() { return std::move(root_); }

 private:
  Json& add(Json::Kind kind);
  void flush_numbers();
  void note_place();

  Json::Lists exact_;
  bool is_exact_ = false;
  Json root_;
  std::vector<Json*> path_;
  std::string key_;
  bool in_list_ = false;
  /// Those of the innermost list, so that it is allocated once.
  std::vector<float> numbers_;
  std::size_t count_ = 0;
};

}  // namespace inloop::formats
