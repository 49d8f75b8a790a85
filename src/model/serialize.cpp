// A model as one string: its file, its external weights and its options.
#include <bit>
#include <cstdint>
#include <type_traits>

#include "inloop/model.hpp"
#include "model/model_state.hpp"

namespace inloop {
namespace {

// After the magic come the version and the fields. A number is 8 bytes, little-endian. A string, a list or a map is
// its length and then its contents. Users keep these bytes: a new field needs a new version, and old ones still load.
constexpr std::string_view magic = "inloop model\n";
constexpr std::uint64_t format_version = 3;

template <class T>
concept Number = std::is_integral_v<T> || std::is_enum_v<T>;

template <class Archive, class Provider>
void provider_fields(Archive& field, Provider& provider) {
  field(provider.name);
  field(provider.options);
  field(provider.library);
}

template <class Archive, class Source, class Options>
void model_fields(Archive& field, std::uint64_t version, Source& source, Options& options) {
  field(source.name);
  field(source.bytes);
  field(source.external);
  field(options.engine);
  field(options.dimensions);
  field(options.max_instruction_set);
  field(options.max_workspace_bytes);
  field(options.ort.intra_op_threads);
  field(options.ort.inter_op_threads);
  field(options.ort.optimization);
  field(options.ort.providers);
  field(options.ort.custom_op_libraries);
  field(options.ort.profile_prefix);
  field(options.ort.config);
  if (version >= 2) field(options.precision);
  if (version < 3) return;
  field(source.original);
  field(options.rounds);
  field(options.missing);
  field(options.categories);
}

struct Writer {
  template <Number T>
  void operator()(T value) {
    for (int shift = 0; shift < 64; shift += 8) bytes += static_cast<char>(static_cast<std::uint64_t>(value) >> shift);
  }
  void operator()(const std::string& value) {
    (*this)(value.size());
    bytes += value;
  }
  void operator()(double value) { (*this)(std::bit_cast<std::uint64_t>(value)); }
  void operator()(const Provider& provider) { provider_fields(*this, provider); }
  template <class T>
  void operator()(const std::vector<T>& items) {
    (*this)(items.size());
    for (const T& item : items) (*this)(item);
  }
  template <class T>
  void operator()(const std::map<std::string, T>& items) {
    (*this)(items.size());
    for (const auto& [key, value] : items) {
      (*this)(key);
      (*this)(value);
    }
  }

  std::string bytes;
};

[[noreturn]] void fail_damaged() { fail("the serialized model is cut short or damaged"); }

struct Reader {
  std::string_view take(std::uint64_t count) {
    if (count > rest.size()) fail_damaged();
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(count);
    return taken;
  }
  std::uint64_t number() {
    std::uint64_t value = 0;
    int shift = 0;
    for (const char byte : take(8)) {
      value |= std::uint64_t{static_cast<unsigned char>(byte)} << shift;
      shift += 8;
    }
    return value;
  }

  template <Number T>
  void operator()(T& value) {
    value = static_cast<T>(number());
  }
  void operator()(std::string& value) { value = take(number()); }
  void operator()(double& value) { value = std::bit_cast<double>(number()); }
  void operator()(Provider& provider) { provider_fields(*this, provider); }
  template <class T>
  void operator()(std::vector<T>& items) {
    for (std::uint64_t left = number(); left > 0; --left) (*this)(items.emplace_back());
  }
  template <class T>
  void operator()(std::map<std::string, T>& items) {
    for (std::uint64_t left = number(); left > 0; --left) (*this)(items[std::string(take(number()))]);
  }

  std::string_view rest;
};

}  // namespace

std::string Model::serialize() const {
  if (!options().ort.custom_op_domains.empty()) {
    state_->fail("custom operator domains belong to this process and cannot be serialized; use a library of them");
  }
  Writer write{std::string(magic)};
  // Without an original, the further fields are of no use, and the hash in apply's records stays what it was.
  const std::uint64_t version = state_->source.original.empty() ? 2 : format_version;
  write(version);
  model_fields(write, version, state_->source, state_->options);
  return std::move(write.bytes);
}

Model Model::deserialize(std::string_view bytes) {
  if (!bytes.starts_with(magic)) fail("these bytes did not come from Model::serialize; for ONNX, use from_bytes");
  Reader read{bytes.substr(magic.size())};
  const std::uint64_t version = read.number();
  if (version < 1 || version > format_version) {
    fail("the serialized model has format version ", version, ", and this inloop reads versions 1 to ", format_version,
         "; upgrade inloop");
  }
  onnx::Source source;
  Options options;
  model_fields(read, version, source, options);
  if (!read.rest.empty() || options.engine > Engine::ort || options.max_instruction_set > InstructionSet::avx512 ||
      options.ort.optimization > Optimization::all || options.precision > Precision::fast ||
      options.rounds > Rounds::best) {
    fail_damaged();
  }
  return Model(std::make_shared<detail::ModelState>(std::move(source), std::move(options)));
}

}  // namespace inloop
