// Models of other formats as ONNX files, for other programs. Model loads them as they are.
#pragma once

#include <string>

#include "error.hpp"
#include "options.hpp"

namespace inloop {

/// The contents of an ONNX file that gives the scores of a TMVA, XGBoost or LightGBM file. Of the options, only
/// `rounds` matters.
INLOOP_API std::string to_onnx(const std::string& path, const Options& options = {});

}  // namespace inloop
