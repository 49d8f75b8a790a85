// A model's options by name, as Python's keywords, the command's flags and a recipe's file give them.
#include "recipe/options.hpp"

#include "recipe/fields.hpp"

namespace inloop::detail::recipe {
namespace {

struct Whole {
  static std::int64_t read(const std::string& key, const Json& value) {
    return static_cast<std::int64_t>(Count{INT64_MAX}.read(key, value));
  }
  static Json write(std::int64_t value) { return value; }
};

/// Null is an open one.
struct Length {
  static std::int64_t read(const std::string& key, const Json& value) {
    return value.is_null() || value == -1 ? -1 : Whole::read(key, value);
  }
  static Json write(std::int64_t value) { return value < 0 ? Json() : Json(value); }
};

struct Threads {
  static int read(const std::string& key, const Json& value) { return static_cast<int>(Count().read(key, value)); }
  static Json write(int value) { return value; }
};

/// ONNX Runtime takes each as text.
struct Setting {
  static std::string read(const std::string& key, const Json& value) {
    if (value.is_boolean()) return value ? "1" : "0";
    return value.is_number() ? shown(value) : Text::read(key, value);
  }
  static Json write(const std::string& value) { return value; }
};
using Settings = Map<Setting, std::string>;

/// `name`, `[name, options]` or `[name, options, library]`.
struct ProviderKind {
  static Provider read(const std::string& key, const Json& value) {
    if (value.is_string()) return {value};
    if (!value.is_array() || value.empty() || value.size() > 3) {
      refuse(key, value, "a list of name, (name, options) or (name, options, library)");
    }
    Provider provider{Text::read(key, value[0])};
    if (value.size() > 1) provider.options = Settings().read(key, value[1]);
    if (value.size() > 2) provider.library = Text::read(key, value[2]);
    return provider;
  }
  static Json write(const Provider& provider) {
    if (provider.options.empty() && provider.library.empty()) return provider.name;
    Json parts = Json::array({provider.name, Settings().write(provider.options)});
    if (!provider.library.empty()) parts.push_back(provider.library);
    return parts;
  }
};

constexpr auto fields = [](auto& options, const auto& field) {
  field("engine", options.engine, Choice<Engine>{{"auto", "native", "ort"}});
  field("precision", options.precision, Choice<Precision>{{"exact", "fast"}});
  field("dimensions", options.dimensions, Map<Whole, std::int64_t>());
  field("max_instruction_set", options.max_instruction_set,
        Choice<InstructionSet>{{"portable", "neon", "avx2", "avx512"}});
  field("max_workspace_bytes", options.max_workspace_bytes, Count{SIZE_MAX});
  field("rounds", options.rounds, Choice<Rounds>{{"", "all", "best"}});
  field("missing", options.missing, Real());
  field("categories", options.categories, List<Label>());
  field("outputs", options.outputs, List<Text>());
  field("shapes", options.shapes, Map<List<Length>, std::vector<std::int64_t>>());
  field("signature", options.signature, Text());
  field("weights", options.weights, Text());
  field("intra_op_threads", options.ort.intra_op_threads, Threads());
  field("inter_op_threads", options.ort.inter_op_threads, Threads());
  field("optimization", options.ort.optimization, Choice<Optimization>{{"none", "basic", "extended", "all"}});
  field("providers", options.ort.providers, List<ProviderKind>());
  field("custom_op_libraries", options.ort.custom_op_libraries, List<Text>());
  field("profile_prefix", options.ort.profile_prefix, Text());
  field("config", options.ort.config, Settings());
};

}  // namespace

Options read_options(const Json& given, Options options) {
  read_fields(given, options, fields, "a model's options");
  return options;
}

Json write_options(const Options& options) { return write_fields(options, fields); }

}  // namespace inloop::detail::recipe
