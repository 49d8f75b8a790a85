// inloop run.
#include <cmath>
#include <cstring>
#include <optional>
#include <system_error>

#include "core/files.hpp"
#include "core/text.hpp"
#include "display.hpp"
#include "inloop/system.hpp"
#include "inputs.hpp"
#include "numpy/numpy.hpp"
#include "report.hpp"
#include "signals.hpp"

namespace inloop::cli {
namespace {

/// NumPy has no bfloat16, and nor has JSON either half type. Both are exact in float32.
Array empty_array(const std::string& name, ElementType type, bool for_file) {
  const bool widen = type == ElementType::bfloat16 || (type == ElementType::float16 && !for_file);
  return {.name = name, .type = widen ? ElementType::float32 : type, .shape = {0}};
}

Array copy_of(const std::string& name, const AnyTensor& tensor) {
  Array array{.name = name, .type = tensor.type};
  array.resize(tensor.shape);
  if (tensor.type == ElementType::string) {
    std::copy_n(static_cast<const std::string*>(tensor.data), array.strings.size(), array.strings.begin());
  } else {
    std::copy_n(static_cast<const char*>(tensor.data), array.bytes.size(), array.bytes.begin());
  }
  return array;
}

std::vector<Array> run_once(const Model& model, const Arguments& arguments, const std::vector<std::string>& wanted) {
  Context context = model.context();
  context.select_outputs(wanted);
  if (arguments.inputs.empty()) {
    const Event event = model.generate({1, arguments.sampling.seed, arguments.sampling.dimensions, 1})[0];
    event.set_on(context);
    if (!event.inputs.empty()) note("no input was given, so one event was generated");
  } else {
    for (Array& array : read_inputs(model, arguments)) context.set_input(array.name, array.ref());
  }
  context.run();

  std::vector<Array> results;
  for (const std::string& name : wanted) {
    const ValueKind kind = model.outputs()[model.output_index(name)].kind;
    if (!context.has_output(name)) continue;
    if (kind == ValueKind::sequence || kind == ValueKind::map) {
      const std::vector<AnyTensor>& parts = context.any_sequence_output(name);
      for (std::size_t i = 0; i < parts.size(); ++i) results.push_back(copy_of(text(name, ".", i), parts[i]));
      continue;
    }
    const AnyTensor& result = context.any_output(name);
    Array& array = results.emplace_back(empty_array(name, result.type, !arguments.output.empty()));
    array.resize(result.shape);
    TensorRef ref = array.ref();
    context.copy_output(name, ref);
  }
  return results;
}

std::vector<Array> run_table(const Model& model, const Arguments& arguments, const std::vector<std::string>& wanted) {
  if (arguments.inputs.empty()) fail("--rows needs a file of inputs");
  std::vector<Array> inputs = read_inputs(model, arguments);
  std::vector<Array> results;
  for (const std::string& name : wanted) {
    results.push_back(empty_array(name, model.outputs()[model.output_index(name)].type, !arguments.output.empty()));
  }
  model.run_rows(RefList(inputs), RefList(results), arguments.threads);
  return results;
}

template <class T>
Json element_as(const Array& array, std::size_t position) {
  T value{};
  std::memcpy(&value, &array.bytes[position * sizeof(T)], sizeof(T));
  if constexpr (std::is_floating_point_v<T>) {
    // JSON has no such numbers.
    if (!std::isfinite(value)) return std::isnan(value) ? "nan" : value > 0 ? "inf" : "-inf";
  }
  return value;
}

Json element(const Array& array, std::size_t position) {
  switch (array.type) {
      // clang-format off
    case ElementType::float32: return element_as<float>(array, position);
    case ElementType::float64: return element_as<double>(array, position);
    case ElementType::boolean: return element_as<bool>(array, position);
    case ElementType::int8: return element_as<std::int8_t>(array, position);
    case ElementType::int16: return element_as<std::int16_t>(array, position);
    case ElementType::int32: return element_as<std::int32_t>(array, position);
    case ElementType::int64: return element_as<std::int64_t>(array, position);
    case ElementType::uint8: return element_as<std::uint8_t>(array, position);
    case ElementType::uint16: return element_as<std::uint16_t>(array, position);
    case ElementType::uint32: return element_as<std::uint32_t>(array, position);
    case ElementType::uint64: return element_as<std::uint64_t>(array, position);
    case ElementType::string: return array.strings[position];
    default: fail("output ", quote(array.name), " is ", to_string(array.type), ", which cannot be printed");
      // clang-format on
  }
}

/// Nested lists, from `axis` inward. `position` counts the elements.
Json values(const Array& array, std::size_t axis, std::size_t& position) {
  if (axis == array.shape.size()) return element(array, position++);
  Json list = Json::array();
  for (std::int64_t i = 0; i < array.shape[axis]; ++i) list.push_back(values(array, axis + 1, position));
  return list;
}

std::string first_values(const Array& array) {
  constexpr std::size_t most = 100;
  std::vector<std::string> items;
  for (std::size_t i = 0; i < std::min(array.shape.count(), most); ++i) {
    const Json value = element(array, i);
    if (value.is_string()) {
      items.push_back(printable(value.get<std::string>()));
    } else {
      const bool is_single = array.type == ElementType::float32;
      items.push_back(is_single ? rounded(value.get<double>(), 7) : value.dump());
    }
  }
  if (array.shape.count() > most) items.emplace_back("... (give -o or --json for all)");
  return joined(items, " ");
}

void save(const std::vector<Array>& results, const std::string& path, OutputFile& file) {
  if (path.ends_with(".npy") && results.size() != 1) fail("got ", results.size(), " arrays; write a .npz file");
  file.commit(path.ends_with(".npy") ? write_npy(results[0]) : write_npz(results));
}

}  // namespace

Status run(const Arguments& arguments) {
  const std::string& path = arguments.output;
  const Model model(arguments.model, arguments.options);
  const std::vector<std::string> wanted = arguments.only.empty() ? names_of(model.outputs()) : arguments.only;
  std::optional<OutputFile> file;
  if (!path.empty()) {
    if (!path.ends_with(".npy") && !path.ends_with(".npz")) fail("the output's name must end in .npy or .npz");
    if (path.ends_with(".npy") && wanted.size() != 1) {
      fail("a .npy file holds one array, but the outputs are ", listed(wanted), "; write a .npz file, or give --only");
    }
    file.emplace(path, true, input_paths(model, arguments), remove_on_signal);
  }
  const std::vector<Array> results = (arguments.rows ? run_table : run_once)(model, arguments, wanted);
  if (file) save(results, path, *file);

  Json outputs = Json::array();
  Rows rows;
  for (const Array& array : results) {
    const std::vector<std::int64_t> shape(array.shape.begin(), array.shape.end());
    outputs.push_back({{"name", array.name}, {"type", to_string(array.type)}, {"shape", shape}});
    std::size_t position = 0;
    if (!file && arguments.json) outputs.back()["values"] = values(array, 0, position);
    rows.push_back(
        {printable(array.name), to_string(array.type) + to_string(array.shape), file ? "" : first_values(array)});
  }
  report(arguments, {{"engine", to_string(model.engine())}, {"outputs", outputs}}, table(rows));
  return Status::success;
}

}  // namespace inloop::cli
