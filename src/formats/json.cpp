// A JSON or UBJSON document, most of which is long lists of numbers.
#include "formats/json.hpp"

#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <array>

#include "formats/limits.hpp"
#include "formats/numbers.hpp"

namespace inloop::formats {
namespace {

struct Events : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Events> {
  using Size = rapidjson::SizeType;

  bool Null() { return builder.null(), true; }
  bool Bool(bool value) { return builder.number(value ? 1 : 0), true; }
  /// Rounded once, straight to float32.
  bool RawNumber(const char* text, Size length, bool /*copy*/) {
    if (builder.needs_float64()) {
      return builder.number(parse_number<double>({text, length}, "a number in the JSON")), true;
    }
    return builder.number(parse_number<float>({text, length}, "a number in the JSON")), true;
  }
  bool String(const char* text, Size length, bool /*copy*/) { return builder.string({text, length}), true; }
  bool Key(const char* text, Size length, bool /*copy*/) { return builder.key({text, length}), true; }
  bool StartObject() { return builder.open(Json::Kind::object), true; }
  bool StartArray() { return builder.open(Json::Kind::list), true; }
  bool EndObject(Size /*count*/) { return builder.close(), true; }
  bool EndArray(Size /*count*/) { return builder.close(), true; }

  JsonBuilder builder;
};

}  // namespace

const Json* Json::find(std::string_view name) const {
  const auto found = std::ranges::find(items, name, &Json::key);
  return found == items.end() ? nullptr : &*found;
}

const Json& Json::operator[](std::string_view name) const {
  const Json* const found = find(name);
  if (found == nullptr) fail("the file is corrupt: ", key.empty() ? "an object" : quote(key), " has no ", quote(name));
  return *found;
}

const Json& Json::optional(std::string_view name) const {
  static const Json absent;
  const Json* const found = find(name);
  return found == nullptr ? absent : *found;
}

std::vector<std::string> Json::names() const {
  std::vector<std::string> all;
  for (const Json& item : items) all.push_back(item.string);
  for (const float value : numbers) {
    std::array<char, 64> digits;
    all.emplace_back(digits.data(), std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed).ptr);
  }
  return all;
}

Json& JsonBuilder::add(Json::Kind kind) {
  if (++count_ > limits::elements) fail("the JSON has more than the limit of ", limits::elements, " values");
  Json& value = path_.empty() ? root_ : path_.back()->items.emplace_back();
  value.kind = kind;
  if (!in_list_) value.key = key_;
  return value;
}

void JsonBuilder::flush_numbers() {
  if (in_list_) path_.back()->numbers.insert(path_.back()->numbers.end(), numbers_.begin(), numbers_.end());
  numbers_.clear();
}

void JsonBuilder::open(Json::Kind kind) {
  if (path_.size() == limits::json_nesting) fail("the JSON nests deeper than the limit of ", limits::json_nesting);
  flush_numbers();
  path_.push_back(&add(kind));
  note_place();
}

void JsonBuilder::close() {
  flush_numbers();
  path_.pop_back();
  note_place();
}

void JsonBuilder::note_place() {
  in_list_ = !path_.empty() && path_.back()->kind == Json::Kind::list;
  is_exact_ =
      in_list_ && (exact_ == Json::Lists::exact || (exact_ == Json::Lists::values && path_.back()->key == "values"));
}

Json parse_json(std::string_view json, Json::Lists exact) {
  Events events{.builder = JsonBuilder(exact)};
  rapidjson::MemoryStream stream(json.data(), json.size());
  constexpr unsigned flags = rapidjson::kParseNanAndInfFlag | rapidjson::kParseNumbersAsStringsFlag;
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<flags>(stream, events);
  if (result.IsError()) {
    fail("the JSON is cut short or corrupt at byte ", result.Offset(), ": ",
         rapidjson::GetParseError_En(result.Code()));
  }
  return events.builder.take();
}

}  // namespace inloop::formats
