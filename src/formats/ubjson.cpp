// UBJSON, the binary form of JSON that XGBoost writes by default.
#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "formats/json.hpp"

namespace inloop::formats {
namespace {

struct Events {
  bool null() { return builder.null(), true; }
  bool boolean(bool value) { return builder.number(value ? 1 : 0), true; }
  bool number_integer(std::int64_t value) { return builder.number(value), true; }
  bool number_unsigned(std::uint64_t value) { return builder.number(value), true; }
  bool number_float(double value, const std::string& /*text*/) { return builder.number(value), true; }
  bool string(const std::string& value) { return builder.string(value), true; }
  static bool binary(const nlohmann::json::binary_t& /*value*/) { return false; }
  bool key(const std::string& name) { return builder.key(name), true; }
  bool start_object(std::size_t count) { return open(Json::Kind::object, count); }
  bool start_array(std::size_t count) { return open(Json::Kind::list, count); }
  bool end_object() { return builder.close(), true; }
  bool end_array() { return builder.close(), true; }
  static bool parse_error(std::size_t byte, const std::string& /*token*/, const std::exception& /*error*/) {
    fail("the UBJSON is cut short or corrupt at byte ", byte);
  }

  /// A list of one type may announce entries that take no bytes at all.
  bool open(Json::Kind kind, std::size_t count) {
    if (count != SIZE_MAX) {
      if (count > entries_left) fail("the UBJSON is cut short or corrupt: it announces more entries than it has bytes");
      entries_left -= count;
    }
    return builder.open(kind), true;
  }

  std::size_t entries_left;
  JsonBuilder builder{};
};

}  // namespace

Json parse_ubjson(std::string_view ubjson) {
  Events events{ubjson.size()};
  if (!nlohmann::json::sax_parse(ubjson.begin(), ubjson.end(), &events, nlohmann::json::input_format_t::ubjson)) {
    fail("the UBJSON is corrupt");
  }
  return events.builder.take();
}

}  // namespace inloop::formats
