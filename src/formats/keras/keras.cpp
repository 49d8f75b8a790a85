// Keras's files: .h5, .keras, and JSON with weights.
#include <filesystem>

#include "core/os.hpp"
#include "formats/graph/ports.hpp"
#include "formats/keras/call.hpp"
#include "formats/numbers.hpp"
#include "formats/readers.hpp"
#include "onnx/foreign.hpp"

namespace inloop::formats {
namespace {

using namespace keras;

Archive read_archive(std::string_view bytes) {
  static const std::filesystem::path path =
      std::filesystem::path(os::pin_library_of(reinterpret_cast<const void*>(&read_keras))).parent_path() / "inloop" /
      "archives-" INLOOP_VERSION ".so";
  static const os::SharedLibrary module(path);
  const auto read = reinterpret_cast<decltype(&inloop_read_archive)>(module.symbol("inloop_read_archive"));
  if (read == nullptr) {
    fail("Keras's files need inloop's module for HDF5, which is built only where that library is: ", module.problem());
  }
  Archive archive;
  read(&bytes, &archive);
  if (!archive.problem.empty()) fail(archive.problem);
  return archive;
}

std::string attribute(const Archive& archive, const char* name) {
  const auto found = archive.attributes.find(text("@", name));
  return found == archive.attributes.end() || found->second.empty() ? "" : found->second[0];
}

Json parsed(std::string_view json) { return parse_json(text_of_file(json), Json::Lists::items); }

/// `model` is consulted first, since the weights may have been written by another Keras.
Version version_of(const Json& model, const Archive& archive, bool is_one_file) {
  std::string release = model.optional("keras_version").string;
  if (release.empty() && is_one_file) {
    const auto metadata = archive.texts.find("metadata.json");
    release = metadata == archive.texts.end() ? attribute(archive, "keras_version")
                                              : parsed(metadata->second)["keras_version"].string;
  }
  if (release.empty() && !is_one_file && model.find("module")) return {3};
  const std::vector<std::string> numbers = split(release, '.');
  if (numbers.size() < 2 || (numbers[0] != "2" && numbers[0] != "3")) {
    fail("only the files of Keras 2 and 3 are supported, and this one gives the version ", quote(release));
  }
  Version version{numbers[0] == "2" ? 2 : 3, parse_number<int>(numbers[1], "the version of Keras")};
  version.is_theano = model.optional("backend").string == "theano" || attribute(archive, "backend") == "theano";
  version.is_standalone = version.major == 2 && version.minor < 4 && !release.ends_with("-tf");
  return version;
}

}  // namespace

bool is_keras_archive(std::string_view start) {
  constexpr std::size_t first_name = 30;
  const std::string_view name = start.substr(std::min(first_name, start.size()));
  return start.starts_with("\x89HDF") ||
         (start.starts_with("PK\3\4") &&
          (name.starts_with("metadata.json") || name.starts_with("config.json") || name.starts_with("model.weights")));
}

std::string read_keras(std::string_view bytes, std::string_view weights, const Options& options) {
  const bool is_one_file = is_keras_archive(bytes);
  if (!is_one_file && options.weights.empty()) {
    fail("this is the architecture of a Keras model; give the file of its weights as the option weights");
  }
  if (!options.weights.empty() && !is_keras_archive(weights)) {
    if (weights.starts_with("version https://git-lfs")) onnx::refuse_foreign_file(weights);
    fail("the weights ", quote(options.weights), " are no HDF5 or .keras file");
  }
  Archive archive = read_archive(is_one_file ? bytes : weights);
  const std::string json = !is_one_file                            ? std::string(bytes)
                           : archive.texts.contains("config.json") ? archive.texts["config.json"]
                                                                   : attribute(archive, "model_config");
  if (json.empty()) {
    fail("this HDF5 file holds no Keras model; if it holds the weights of one, give that model's JSON file, ",
         "and this one as the option weights");
  }
  const Json description = parsed(json);
  const Version version = version_of(description, archive, is_one_file);
  if (is_one_file && !options.weights.empty()) archive = read_archive(weights);

  graph::Emitter graph;
  Layer model(description);
  std::vector<std::string> names;
  std::int64_t batch = graph::unknown;
  const Signals inputs = inputs_of(model, [&](const std::string& name, ElementType type, std::optional<Dims> shape) {
    // Keras's layers work on a batch of any size, whatever the training's was.
    if (shape && !shape->empty()) shape->front() = graph::unknown;
    Tensor x = graph.input(names.emplace_back(name), type, graph::input_shape(name, shape, options));
    if (x.rank() == 0) fail("input ", quote(name), " has no axis for the batch");
    x.shape[0] = batch = graph.same(batch, x.shape[0]);
    return x;
  });
  graph::check_shapes(names, options);
  const Signals results = Call(graph, version, model, {{{inputs}}}).run();
  fill_weights(model, archive);

  names = output_names(model, results.size());
  std::vector<graph::Emitter::Port> outputs;
  for (const std::size_t i : graph::choose_outputs(names, options)) outputs.push_back({names[i], results[i].x});
  return graph.model(outputs, false, "Keras", text(model.kind, ", ", model.parts.size(), " layers"));
}

}  // namespace inloop::formats
