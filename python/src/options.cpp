// Reading each keyword of Model().
#include "options.hpp"

#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>

#include <array>
#include <map>
#include <string>
#include <vector>

namespace inloop::python {
namespace {

std::string path(nb::handle value) { return utf8(nb::module_::import_("os").attr("fsencode")(value)); }

/// One string stands for a list of one, and not for its letters.
nb::list as_list(nb::handle value) { return nb::list(nb::isinstance<nb::str>(value) ? nb::make_tuple(value) : value); }

std::map<std::string, std::string> settings(nb::handle values) {
  std::map<std::string, std::string> result;
  for (const auto& [key, value] : nb::cast<nb::dict>(values)) {
    result[utf8(key)] = nb::isinstance<nb::bool_>(value) ? (nb::cast<bool>(value) ? "1" : "0") : utf8(nb::str(value));
  }
  return result;
}

/// `name`, `(name, options)` or `(name, options, library)`.
Provider provider(nb::handle value) {
  const nb::list parts = as_list(value);
  if (parts.empty() || parts.size() > 3) throw nb::cast_error();
  Provider result{utf8(parts[0])};
  if (parts.size() > 1) result.options = settings(parts[1]);
  if (parts.size() > 2) result.library = path(parts[2]);
  return result;
}

struct Keyword {
  const char* name;
  void (*read)(Options& options, nb::handle value);
};

template <class T>
void assign(T& target, nb::handle value) {
  target = nb::cast<T>(value);
}

constexpr auto known_keywords = std::to_array<Keyword>({
    {"dimensions", [](Options& o, nb::handle v) { assign(o.dimensions, v); }},
    {"max_instruction_set",
     [](Options& o, nb::handle v) {
       o.max_instruction_set = choose<InstructionSet>("max_instruction_set", v, {"portable", "neon", "avx2", "avx512"});
     }},
    {"max_workspace_bytes", [](Options& o, nb::handle v) { assign(o.max_workspace_bytes, v); }},
    {"precision", [](Options& o, nb::handle v) { o.precision = choose<Precision>("precision", v, {"exact", "fast"}); }},
    {"rounds",
     [](Options& o, nb::handle v) {
       o.rounds = choose<int>("rounds", v, {"all", "best"}) == 0 ? Rounds::all : Rounds::best;
     }},
    {"missing", [](Options& o, nb::handle v) { o.missing = v.is_none() ? o.missing : nb::cast<double>(v); }},
    {"categories",
     [](Options& o, nb::handle v) {
       for (const nb::handle item : as_list(v)) o.categories.push_back(utf8(nb::str(item)));
     }},
    {"intra_op_threads", [](Options& o, nb::handle v) { assign(o.ort.intra_op_threads, v); }},
    {"inter_op_threads", [](Options& o, nb::handle v) { assign(o.ort.inter_op_threads, v); }},
    {"optimization",
     [](Options& o, nb::handle v) {
       o.ort.optimization = choose<Optimization>("optimization", v, {"none", "basic", "extended", "all"});
     }},
    {"providers",
     [](Options& o, nb::handle v) {
       for (const nb::handle item : as_list(v)) o.ort.providers.push_back(provider(item));
     }},
    {"custom_op_libraries",
     [](Options& o, nb::handle v) {
       for (const nb::handle item : as_list(v)) o.ort.custom_op_libraries.push_back(path(item));
     }},
    {"profile_prefix", [](Options& o, nb::handle v) { o.ort.profile_prefix = path(v); }},
    {"config", [](Options& o, nb::handle v) { o.ort.config = settings(v); }},
});

Keyword find_keyword(const std::string& name) {
  std::string listed = "engine";
  for (const Keyword& keyword : known_keywords) {
    if (name == keyword.name) return keyword;
    listed += std::string(", ") + keyword.name;
  }
  throw Error("there is no option \"" + name + "\"; the options are " + listed);
}

}  // namespace

Options read_options(nb::handle engine, const nb::dict& keywords) {
  Options options;
  options.engine = choose<Engine>("engine", engine, {"auto", "native", "ort"});
  for (const auto& [key, value] : keywords) {
    const Keyword keyword = find_keyword(utf8(key));
    const auto refuse = [&] { throw Error(std::string(keyword.name) + " cannot be " + nb::repr(value).c_str()); };
    try {
      if (!value.is_none()) keyword.read(options, value);
    } catch (const nb::cast_error&) {
      refuse();
    } catch (const nb::python_error&) {
      refuse();
    }
  }
  return options;
}

}  // namespace inloop::python
