// Python's values as the library's settings, and back.
#include "settings.hpp"

#include "core/text.hpp"

namespace inloop::python {
namespace {

/// Far more than any model has features. A column's values, given in place of its name, are so refused quickly.
constexpr std::size_t max_items = std::size_t{1} << 20;

bool is_instance(nb::handle value, const char* module, const char* type) {
  return nb::isinstance(value, nb::module_::import_(module).attr(type));
}

/// GetColumnNames gives std::string, which is not a str.
bool is_text(nb::handle value) {
  return nb::isinstance<nb::str>(value) ||
         nb::getattr(value.type(), "__cpp_name__", nb::none()).equal(nb::str("std::string"));
}

[[noreturn]] void refuse(const std::string& key, nb::handle value, const char* why = "") {
  constexpr std::size_t longest = 200;
  fail(key, " cannot be ", printable(utf8(nb::repr(value)).substr(0, longest)), why);
}

Json integer(const std::string& key, nb::handle value) {
  const nb::int_ whole(value);
  if (std::int64_t number = 0; nb::try_cast(whole, number)) return number;
  if (std::uint64_t number = 0; nb::try_cast(whole, number)) return number;
  refuse(key, value, ", which has more than 64 bits");
}

Json converted(const std::string& key, nb::handle value, std::size_t depth);

Json collection(const std::string& key, nb::handle value, std::size_t depth) {
  if (depth > detail::recipe::max_json_nesting) fail(key, " is nested more than ", depth - 1, " deep");
  if (nb::hasattr(value.type(), "_settings")) return converted(key, value.attr("_settings")(), depth + 1);
  if (is_instance(value, "collections.abc", "Mapping")) {
    Json object = Json::object();
    for (const nb::handle name : value) {
      if (!is_text(name)) fail("expected a name, got ", utf8(nb::repr(name)));
      const std::string own = utf8(nb::str(name));
      detail::recipe::append(object, own, converted(own.empty() ? key : own, value[name], depth + 1));
    }
    return object;
  }
  if (PyAnySet_Check(value.ptr())) refuse(key, value, "; it must be an ordered list");
  Json list = Json::array();
  for (const nb::handle item : value) {
    if (list.size() == max_items) fail(key, " has more than the limit of ", max_items, " items");
    list.push_back(converted(key, item, depth + 1));
  }
  return list;
}

Json converted(const std::string& key, nb::handle value, std::size_t depth) try {
  if (value.is_none()) return nullptr;
  if (is_text(value)) return utf8(nb::str(value));
  if (nb::isinstance<nb::bytes>(value) || nb::hasattr(value.type(), "__fspath__")) {
    return utf8(nb::module_::import_("os").attr("fsencode")(value));
  }
  if (nb::isinstance<nb::bool_>(value) || is_instance(value, "numpy", "bool_")) {
    return PyObject_IsTrue(value.ptr()) != 0;
  }
  if (is_instance(value, "numbers", "Integral")) return integer(key, value);
  if (is_instance(value, "numbers", "Number")) return nb::cast<double>(nb::float_(value));
  if (is_instance(value, "numpy", "ndarray") && nb::cast<int>(value.attr("ndim")) == 0) {
    return converted(key, value.attr("item")(), depth);
  }
  return collection(key, value, depth);
} catch (const nb::python_error& error) {
  if (!error.matches(PyExc_Exception)) throw;
  refuse(key, value);
}

}  // namespace

Json to_settings(nb::handle value) { return converted("a name", value, 0); }

nb::object from_settings(const Json& value) {
  if (value.is_string()) return to_str(value.get_ref<const std::string&>());
  if (value.is_boolean()) return nb::bool_(value.get<bool>());
  if (value.is_number_float()) return nb::float_(value.get<double>());
  if (value.is_number()) {
    return value.is_number_unsigned() ? nb::int_(value.get<std::uint64_t>()) : nb::int_(value.get<std::int64_t>());
  }
  if (value.is_null()) return nb::none();
  nb::list items;
  nb::dict members;
  for (const auto& [key, item] : value.items()) {
    if (value.is_object()) {
      members[to_str(key)] = from_settings(item);
    } else {
      items.append(from_settings(item));
    }
  }
  return value.is_object() ? nb::object(members) : items;
}

}  // namespace inloop::python
