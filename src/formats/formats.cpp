// Recognising a file by its contents.
#include "formats/formats.hpp"

#include <cmath>
#include <new>
#include <utility>

#include "core/text.hpp"
#include "formats/gzip.hpp"
#include "formats/limits.hpp"
#include "formats/readers.hpp"
#include "onnx/foreign.hpp"

namespace inloop::formats {
namespace {

enum class Format : std::uint8_t { other, gzip, tmva, lightgbm, xgboost_json, xgboost_ubjson, xgboost_binary };

constexpr std::size_t page = 4096;

Format format_of(std::string_view bytes) {
  // First, since it opens with a number that may look like anything.
  if (is_xgboost_binary(bytes)) return Format::xgboost_binary;
  if (bytes.starts_with("\x1f\x8b")) return Format::gzip;
  const std::string_view text = text_of_file(bytes);
  if (text.starts_with('<') && text.find("<MethodSetup") != std::string_view::npos) return Format::tmva;
  if (text.starts_with("tree") && trimmed(text.substr(0, text.find_first_of("\r\n"))) == "tree") {
    return Format::lightgbm;
  }
  if (!text.starts_with('{')) return Format::other;
  // In UBJSON a key opens with the type of its length.
  return text.substr(0, 2).find_first_of("iUIlL") == 1 ? Format::xgboost_ubjson : Format::xgboost_json;
}

std::string read(std::string_view bytes, Format format, Reading& reading) {
  return format == Format::tmva             ? read_tmva(text_of_file(bytes))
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
  if (!options.categories.empty() && format != Format::lightgbm) {
    fail("the option categories is for LightGBM's own files, and this is not one");
  }
}

bool convert(onnx::Source& source, const Options& options) {
  std::string& bytes = source.bytes;
  if (format_of(bytes) != Format::other) source.file_hash = std::hash<std::string>()(bytes);
  if (format_of(bytes) == Format::gzip) {
    const std::string start = gunzip_start(bytes, page);
    if (format_of(start) == Format::gzip) fail("the file has been gzipped twice; unpack it once");
    check_start(start, 0);
    bytes = gunzip(bytes);
  }
  const Format format = format_of(bytes);
  check_options_suit(format, options);
  if (format == Format::other) return false;
  check_start(bytes, bytes.size());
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
