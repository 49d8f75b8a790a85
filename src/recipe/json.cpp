// The form in which every front end hands over its settings, and reading it from a user's file.
#include "recipe/json.hpp"

#include <set>
#include <vector>

#include "core/text.hpp"

namespace inloop::detail::recipe {
namespace {

/// The library's own tree takes the last of two equal keys, and quadratic time over many.
class TreeMaker final : public nlohmann::json_sax<Json> {
 public:
  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t value, const string_t& digits) override {
    if (digits.find_first_not_of("-0123456789") == std::string::npos) fail(digits, " has more than 64 bits");
    return add(value);
  }
  bool string(string_t& value) override { return add(std::move(value)); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(Json::object()); }
  bool start_array(std::size_t /*size*/) override { return open(Json::array()); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool key(string_t& name) override {
    if (!open_.back().keys.insert(name).second) fail("the key ", quote(name), " is given twice");
    open_.back().key = name;
    return true;
  }
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const Json::exception& error) override {
    const std::string_view message = error.what();
    fail("the file is not valid JSON: ", printable(message.substr(message.find(' ') + 1, 300)));
  }

  Json take() { return std::move(open_[0].value[0]); }

 private:
  struct Open {
    Json value = Json::array();
    std::set<std::string> keys;
    std::string key;
  };

  bool add(Json value) {
    Open& outer = open_.back();
    outer.value.is_object() ? (void)append(outer.value, outer.key, std::move(value))
                            : outer.value.push_back(std::move(value));
    return true;
  }
  bool open(Json empty) {
    if (open_.size() > max_json_nesting) fail("the file is nested more than ", max_json_nesting, " deep");
    open_.emplace_back().value = std::move(empty);
    return true;
  }
  bool close() {
    Json whole = std::move(open_.back().value);
    open_.pop_back();
    return add(std::move(whole));
  }

  std::vector<Open> open_ = std::vector<Open>(1);
};

constexpr std::size_t line_length = 120;

/// `indent` is that of the value's first line, of which `used` columns are taken. Without it, all is one line.
std::string laid_out(const Json& json, const std::string* indent, std::size_t used) {
  if (!json.is_structured()) return json.dump();
  if (std::string line = indent ? laid_out(json, nullptr, 0) : ""; indent && used + line.size() < line_length) {
    return line;
  }
  const std::string inner = indent ? *indent + "  " : "";
  const auto member = [&](const auto& entry) {
    const std::string key = json.is_object() ? Json(entry.key()).dump() + ": " : "";
    return inner + key + laid_out(entry.value(), indent ? &inner : nullptr, inner.size() + key.size());
  };
  const std::string members = join(json.items(), member, indent ? ",\n" : ", ");
  return text(json.is_object() ? "{" : "[", indent ? text("\n", members, "\n", *indent) : members,
              json.is_object() ? "}" : "]");
}

}  // namespace

Json parse_json(std::string_view bytes) {
  if (bytes.size() > max_json_bytes) fail("the file is past the limit of ", max_json_bytes, " bytes");
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) fail("the file is in UTF-16; save it as UTF-8");
  // The parser would take one for the end of the file.
  if (bytes.find('\0') != std::string_view::npos) fail("the file holds a zero byte, so it is not JSON in UTF-8");
  TreeMaker maker;
  Json::sax_parse(bytes, &maker);
  return maker.take();
}

std::string write_json(const Json& json) {
  try {
    const std::string none;
    return laid_out(json, &none, line_length) + "\n";
  } catch (const Json::type_error&) {
    fail("one of its names is not UTF-8, which JSON must be");
  }
}

}  // namespace inloop::detail::recipe
