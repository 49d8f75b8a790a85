// The names of an input's variables or an output's classes, kept in a file's metadata as a JSON list of strings.
#include "onnx/labels.hpp"

#include <rapidjson/reader.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <utility>

namespace inloop::onnx {
namespace {

struct LabelReader : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, LabelReader> {
  static bool Default() { return false; }
  bool StartArray() { return !std::exchange(is_open, true); }
  static bool EndArray(rapidjson::SizeType /*count*/) { return true; }
  bool String(const char* text, rapidjson::SizeType length, bool /*copy*/) {
    labels.emplace_back(text, length);
    return is_open;
  }

  bool is_open = false;
  std::vector<std::string> labels;
};

}  // namespace

std::string write_labels(const std::vector<std::string>& labels) {
  rapidjson::StringBuffer json;
  rapidjson::Writer writer(json);
  writer.StartArray();
  for (const std::string& label : labels) writer.String(label.data(), static_cast<rapidjson::SizeType>(label.size()));
  writer.EndArray();
  return {json.GetString(), json.GetSize()};
}

std::vector<std::string> read_labels(const std::string& json) {
  LabelReader reader;
  rapidjson::StringStream stream(json.c_str());
  if (rapidjson::Reader().Parse(stream, reader).IsError()) return {};
  return std::move(reader.labels);
}

}  // namespace inloop::onnx
