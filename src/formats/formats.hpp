// The model files of other libraries, which become ONNX when they are loaded.
#pragma once

#include <string>
#include <string_view>

#include "formats/ranks.hpp"
#include "inloop/options.hpp"
#include "onnx/source.hpp"

namespace inloop::formats {

/// Throws if a file's first 4096 bytes show that it is of a kind that cannot be loaded, or too large for its kind.
void check_start(std::string_view start, std::size_t size);

/// Unpacks a gzipped file, and replaces one of another format by its ONNX model. Returns false if it was ONNX already.
/// Keeps the original of a forest that compares its features in more than float32.
bool make_onnx(onnx::Source& source, const Options& options);

/// The ONNX model of such an original, for features that `ranks` has turned into ranks.
std::string onnx_of_ranks(std::string_view original, const Options& options, Ranks& ranks);

// Keys of a converted model's metadata.
inline constexpr const char* format_key = "inloop.format";
inline constexpr const char* summary_key = "inloop.summary";
/// Of the ROOT that trained a TMVA model, as ROOT_VERSION_CODE.
inline constexpr const char* root_version_key = "inloop.root_version";
/// The number of a LightGBM file's pandas categories, if it does not tell which variables they all belong to.
inline constexpr const char* unplaced_key = "inloop.unplaced_categories";
/// Why the graph must not be run: it is right only for one reading of an ambiguous file.
inline constexpr const char* doubt_key = "inloop.doubt";

}  // namespace inloop::formats
