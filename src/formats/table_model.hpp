// A converted model that takes a table, `features`, and gives one, `score`.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "inloop/options.hpp"
#include "onnx/builder.hpp"

namespace inloop::formats {

using onnx::Attributes;
using onnx::Builder;
using onnx::Value;

inline constexpr const char* features_input = "features";

/// What a converted model says of itself.
struct Description {
  std::string format;
  /// "binary:logistic, 100 trees"
  std::string summary;
  std::size_t features = 0;
  std::size_t scores = 1;
  /// Each is empty, or has a name for each column.
  std::vector<std::string> variables = {};
  std::vector<std::string> classes = {};
  /// Further metadata. An empty value is left out.
  std::map<std::string, std::string> notes = {};
  /// A forest's score before its last transform, and the number of its columns.
  Value margin = {};
  std::size_t margins = 0;
};

/// Throws unless a model may have so many.
void check_variable_count(std::size_t count);

/// "0", "1", ...
std::vector<std::string> numbered_classes(std::size_t count);

/// Each row from the least value up, and the columns that those came from.
onnx::Values sort_rows(Builder& graph, const Value& x, std::size_t length);

/// The file of a graph that reads `features_input`. Its tables are float32.
std::string table_model(Builder& graph, const Value& score, const Description& description, const Options& options);

}  // namespace inloop::formats
