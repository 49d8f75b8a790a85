// One reader for each format. Each returns an ONNX file that gives the library's own score.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "formats/formats.hpp"

namespace inloop::formats {

/// How a forest's file is read.
struct Reading {
  const Options& options;
  /// If not null, the graph takes ranks, and the reader fills this in.
  Ranks* ranks = nullptr;
  /// Set by the reader if float32 cannot stand for every value of a feature.
  bool needs_ranks = false;
};

std::string read_tmva(std::string_view xml, const Options& options);
std::string read_lightgbm(std::string_view text, Reading& reading);

std::string read_xgboost_json(std::string_view json, Reading& reading);
std::string read_xgboost_ubjson(std::string_view ubjson, Reading& reading);
/// The binary format of XGBoost 0.4 to 2.1, which may have no magic number.
bool is_xgboost_binary(std::string_view start);
std::string read_xgboost_binary(std::string_view bytes, Reading& reading);

std::string read_lwtnn(std::string_view json, const Options& options);
std::string read_tflite(std::string_view bytes, const Options& options);

/// An HDF5 file or a .keras one.
bool is_keras_archive(std::string_view start);
/// `bytes` are that, or JSON. `weights` are the contents of the file that the options name.
std::string read_keras(std::string_view bytes, std::string_view weights, const Options& options);

/// Gives the contents of a further file of the model, from its path within the model's folder.
using ReadPart = std::function<std::string(const std::string&)>;
bool is_graph_def(std::string_view start);
bool is_saved_model(std::string_view start);
std::string read_graph_def(std::string_view bytes, const Options& options);
std::string read_saved_model(std::string_view bytes, const Options& options, const ReadPart& read_part);

}  // namespace inloop::formats
