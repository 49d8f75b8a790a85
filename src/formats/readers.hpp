// One reader for each format. Each returns an ONNX file that gives the library's own score.
#pragma once

#include <string>
#include <string_view>

#include "inloop/options.hpp"

namespace inloop::formats {

std::string read_tmva(std::string_view xml);
std::string read_lightgbm(std::string_view text);

std::string read_xgboost_json(std::string_view json, Rounds rounds);
std::string read_xgboost_ubjson(std::string_view ubjson, Rounds rounds);
/// The binary format of XGBoost 0.4 to 2.1, which may have no magic number.
bool is_xgboost_binary(std::string_view start);
std::string read_xgboost_binary(std::string_view bytes, Rounds rounds);

}  // namespace inloop::formats
