// Recognising a file by its contents.
#include "formats/formats.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <new>
#include <utility>

#include "core/files.hpp"
#include "core/text.hpp"
#include "formats/gzip.hpp"
#include "formats/limits.hpp"
#include "formats/readers.hpp"
#include "onnx/files.hpp"
#include "onnx/foreign.hpp"
#include "onnx/outputs.hpp"

namespace inloop::formats {
namespace {

/// The networks come last.
enum class Format : std::uint8_t {
  other,
  gzip,
  tmva,
  lightgbm,
  xgboost_json,
  xgboost_ubjson,
  xgboost_binary,
  lwtnn,
  graph_def,
  saved_model,
  tflite,
  keras
};

constexpr std::size_t page = 4096;

/// By its first key, which is never one of XGBoost's.
Format format_of_json(std::string_view object) {
  const std::string_view rest = text_of_file(object.substr(1));
  const std::string_view key = rest.substr(0, rest.find('"', 1));
  const auto is_among = [&](std::string_view keys) {
    return key.starts_with('"') && std::ranges::count(split(keys, ' '), key.substr(1)) != 0;
  };
  if (is_among("inputs input_sequences layers nodes outputs defaults miscellaneous")) return Format::lwtnn;
  return is_among("class_name config keras_version backend module build_config") ? Format::keras : Format::xgboost_json;
}

Format format_of(std::string_view bytes) {
  // First, since it opens with a number that may look like anything.
  if (is_xgboost_binary(bytes)) return Format::xgboost_binary;
  if (bytes.starts_with("\x1f\x8b")) return Format::gzip;
  if (bytes.substr(std::min<std::size_t>(4, bytes.size())).starts_with("TFL3")) return Format::tflite;
  if (is_keras_archive(bytes)) return Format::keras;
  if (is_graph_def(bytes)) return Format::graph_def;
  if (is_saved_model(bytes)) return Format::saved_model;
  const std::string_view text = text_of_file(bytes);
  if (text.starts_with('<') && text.find("<MethodSetup") != std::string_view::npos) return Format::tmva;
  if (text.starts_with("tree") && trimmed(text.substr(0, text.find_first_of("\r\n"))) == "tree") {
    return Format::lightgbm;
  }
  if (!text.starts_with('{')) return Format::other;
  // In UBJSON a key opens with the type of its length.
  if (text.substr(0, 2).find_first_of("iUIlL") == 1) return Format::xgboost_ubjson;
  return format_of_json(text);
}

std::string read_network(onnx::Source& source, Format format, const Options& options) {
  if (format == Format::lwtnn) return read_lwtnn(text_of_file(source.bytes), options);
  if (format == Format::keras) {
    if (options.weights.empty()) return read_keras(source.bytes, {}, options);
    const std::string weights = read_file(options.weights, limits::bytes + 1);
    if (weights.size() > limits::bytes) fail("the weights are larger than the limit of 512 MiB");
    source.weights_path = std::filesystem::absolute(options.weights);
    source.part_hashes["weights"] = std::hash<std::string>()(weights);
    return read_keras(source.bytes, weights, options);
  }
  if (format == Format::tflite) return read_tflite(source.bytes, options);
  if (format == Format::graph_def) return read_graph_def(source.bytes, options);
  return read_saved_model(source.bytes, options, [&](const std::string& location) {
    std::string bytes = onnx::read_weights(source, location);
    source.part_hashes[location] = std::hash<std::string>()(bytes);
    return bytes;
  });
}

std::string read(std::string_view bytes, Format format, Reading& reading) {
  return format == Format::tmva             ? read_tmva(text_of_file(bytes), reading.options)
         : format == Format::lightgbm       ? read_lightgbm(text_of_file(bytes), reading)
         : format == Format::xgboost_json   ? read_xgboost_json(text_of_file(bytes), reading)
         : format == Format::xgboost_ubjson ? read_xgboost_ubjson(bytes, reading)
                                            : read_xgboost_binary(bytes, reading);
}

/// An option that was passed over would leave a wrong score.
void check_options_suit(Format format, const Options& options) {
  const bool is_xgboost =
      format == Format::xgboost_json || format == Format::xgboost_ubjson || format == Format::xgboost_binary;
  if (!std::isnan(options.missing) && !is_xgboost) {
    fail("the option missing is for XGBoost's own files, and this is not one");
  }
  if (!options.signature.empty() && format != Format::saved_model && format != Format::tflite) {
    fail("the option signature is for a SavedModel or a TFLite file, and this is neither");
  }
  if (!options.shapes.empty() && format < Format::lwtnn) {
    fail("the option shapes is for the files of TensorFlow, TFLite, Keras and lwtnn, and this is not one");
  }
  if (!options.weights.empty() && format != Format::keras) {
    fail("the option weights is for Keras's files, and this is not one");
  }
  for (const std::string& name : options.outputs) {
    if (std::ranges::count(options.outputs, name) > 1) fail("the option outputs has ", quote(name), " twice");
  }
  if (!options.categories.empty() && format != Format::lightgbm) {
    fail("the option categories is for LightGBM's own files, and this is not one");
  }
}

bool convert(onnx::Source& source, const Options& options) {
  std::string& bytes = source.bytes;
  Format format = format_of(bytes);
  if (format != Format::other) source.file_hash = std::hash<std::string>()(bytes);
  if (format == Format::gzip) {
    const std::string start = gunzip_start(bytes, page);
    if (format_of(start) == Format::gzip) fail("the file has been gzipped twice; unpack it once");
    check_start(start, 0);
    bytes = gunzip(bytes);
    format = format_of(bytes);
  }
  check_options_suit(format, options);
  if (format == Format::other && !options.outputs.empty()) {
    onnx::refuse_foreign_file(bytes);
    source.file_hash = source.file_hash.value_or(std::hash<std::string>()(bytes));
    bytes = onnx::with_outputs(bytes, options.outputs);
  }
  if (format == Format::other) return false;
  check_start(bytes, bytes.size());
  if (format >= Format::lwtnn) {
    bytes = read_network(source, format, options);
    return true;
  }
  Reading reading{options};
  std::string original = std::exchange(bytes, read(bytes, format, reading));
  if (reading.needs_ranks) source.original = std::move(original);
  return true;
}

}  // namespace

void check_start(std::string_view start, std::size_t size) {
  // White space and XML's comments may fill the first page.
  const std::string_view text = text_of_file(start);
  const bool is_too_early =
      start.size() == page && (text.size() < 16 || text.starts_with("<?xml") || text.starts_with("<!--"));
  if (format_of(start) == Format::other && !is_too_early) return onnx::refuse_foreign_file(start);
  if (size > limits::bytes) fail("the file is larger than the limit of 512 MiB");
}

bool make_onnx(onnx::Source& source, const Options& options) {
  try {
    return convert(source, options);
  } catch (const std::bad_alloc&) {
    fail("not enough memory to read the model");
  }
}

std::string onnx_of_ranks(std::string_view original, const Options& options, Ranks& ranks) {
  Reading reading{options, &ranks};
  return read(original, format_of(original), reading);
}

}  // namespace inloop::formats
