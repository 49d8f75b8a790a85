// The inputs of run, verify and bench.
#include "inputs.hpp"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "core/files.hpp"
#include "core/text.hpp"
#include "numpy/numpy.hpp"

namespace inloop::cli {
namespace {

struct NamedFile {
  std::string name;  ///< Empty unless it was given as NAME=FILE.
  std::string path;
};

/// Names and paths may both hold "=", so the split is the first that leaves a file.
NamedFile parse_input(const std::string& argument) {
  std::error_code error;
  if (std::filesystem::exists(argument, error)) return {.path = argument};
  for (std::size_t at = argument.find('='); at != std::string::npos; at = argument.find('=', at + 1)) {
    const std::string path = argument.substr(at + 1);
    if (std::filesystem::exists(path, error)) return {argument.substr(0, at), path};
  }
  return {.path = argument};
}

std::vector<Array> read_arrays(const std::string& path, std::size_t max_bytes) {
  InputFile file(path, "the file");
  if (file.size() > max_bytes) refuse_size(max_bytes);
  std::string contents;
  file.read(contents, 4096);
  if (contents.starts_with("PK") || contents.starts_with('\x93')) {
    file.read_rest(contents, std::max(max_bytes, max_bytes + 1));
  }
  if (contents.size() > max_bytes) refuse_size(max_bytes);
  return read_numpy(contents, max_bytes);
}

/// Arrays with no name, or with those that np.savez makes up, go to the inputs that no name has claimed, in order.
void name_arrays(const Model& model, std::vector<Array>& arrays) {
  std::vector<std::string> open = names_of(model.inputs());
  const std::vector<std::string> defaults = names_of(model.inputs_with_defaults());
  std::vector<std::string> open_defaults = defaults;
  std::vector<Array*> unnamed;
  for (Array& array : arrays) {
    if (std::erase(open, array.name) != 0 || std::erase(open_defaults, array.name) != 0) continue;
    if (!array.name.empty() && array.name != text("arr_", unnamed.size())) {
      // This throws for a name that the model lacks.
      if (std::ranges::count(defaults, array.name) == 0) model.input_index(array.name);
      fail("input ", quote(array.name), " is given twice");
    }
    unnamed.push_back(&array);
  }
  if (unnamed.size() > open.size()) {
    fail("got ", arrays.size(), " arrays, but the inputs are ", listed(names_of(model.inputs())));
  }
  for (std::size_t i = 0; i < unnamed.size(); ++i) unnamed[i]->name = open[i];
}

}  // namespace

std::vector<Array> read_inputs(const Model& model, const Arguments& arguments) {
  if (!arguments.sampling.dimensions.empty()) fail("--dim is for generated inputs; files have their own shapes");
  std::vector<Array> arrays;
  for (const std::string& argument : arguments.inputs) {
    const NamedFile file = parse_input(argument);
    try {
      std::vector<Array> found = read_arrays(file.path, arguments.options.max_workspace_bytes);
      if (found.empty()) fail("the archive holds no array");
      if (!file.name.empty() && found.size() != 1) {
        fail("it holds ", found.size(), " arrays, so it cannot be one input");
      }
      if (!file.name.empty()) found[0].name = file.name;
      std::ranges::move(found, std::back_inserter(arrays));
    } catch (const Error& error) {
      fail(printable(file.path), ": ", error.what());
    }
  }
  name_arrays(model, arrays);
  return arrays;
}

std::vector<std::string> input_paths(const Model& model, const Arguments& arguments) {
  std::vector<std::string> paths = detail::files_of(model);
  for (const std::string& argument : arguments.inputs) paths.push_back(parse_input(argument).path);
  return paths;
}

std::vector<std::string> names_of(const std::vector<ValueInfo>& values) {
  std::vector<std::string> names;
  for (const ValueInfo& value : values) names.push_back(value.name);
  return names;
}

}  // namespace inloop::cli
