#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "contenders.hpp"

namespace bench {
namespace {

Ort::Session open_session(const std::string& model) {
  static const Ort::Env environment(ORT_LOGGING_LEVEL_ERROR, "bench");
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1).SetInterOpNumThreads(1).SetGraphOptimizationLevel(ORT_ENABLE_ALL);
  return {environment, model.c_str(), options};
}

class OrtContender : public Contender {
 protected:
  explicit OrtContender(const Case& subject) : Contender(subject), session_(open_session(subject.model)) {
    for (const std::string& name : input_names_) inputs_.push_back(name.c_str());
    for (const std::string& name : output_names_) {
      is_zip_map_.push_back(session_.GetOutputTypeInfo(outputs_.size()).GetONNXType() != ONNX_TYPE_TENSOR);
      outputs_.push_back(name.c_str());
    }
  }

  Ort::Value wrap(const Tensor& like, void* data) const {
    return Ort::Value::CreateTensor(memory_, data, like.bytes, like.shape.data(), like.shape.size(),
                                    static_cast<ONNXTensorElementDataType>(like.type));
  }

  void keep_value(const Event& event, std::size_t output, const Ort::Value& value) {
    if (is_zip_map_[output]) {
      const Ort::AllocatorWithDefaultOptions allocator;
      keep(event, output, value.GetValue(0, allocator).GetValue(1, allocator).GetTensorRawData());
    } else {
      keep(event, output, value.GetTensorRawData());
    }
  }

  Ort::Session session_;
  Ort::MemoryInfo memory_ = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
  Ort::RunOptions options_;
  std::vector<std::string> input_names_ = session_.GetInputNames();
  std::vector<std::string> output_names_ = session_.GetOutputNames();
  std::vector<const char*> inputs_;
  std::vector<const char*> outputs_;
  std::vector<bool> is_zip_map_;
};

class PlainContender final : public OrtContender {
 public:
  explicit PlainContender(const Case& subject) : OrtContender(subject) {}

  void score(const Event& event) override {
    values_.clear();
    for (const Tensor& input : event.inputs) values_.push_back(wrap(input, input.data));
    const std::vector<Ort::Value> results =
        session_.Run(options_, inputs_.data(), values_.data(), values_.size(), outputs_.data(), outputs_.size());
    for (std::size_t i = 0; i < results.size(); ++i) keep_value(event, i, results[i]);
  }

 private:
  std::vector<Ort::Value> values_;
};

/// Is told each result's shape beforehand, which is the best case for ONNX Runtime.
class BoundContender final : public OrtContender {
 public:
  explicit BoundContender(const Case& subject) : OrtContender(subject) {}

  void score(const Event& event) override {
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const Tensor& input = event.inputs[i];
      Buffer& buffer = input_buffers_[i];
      if (buffer.reshape(input)) binding_.BindInput(inputs_[i], wrap(input, buffer.bytes.data()));
      std::memcpy(buffer.bytes.data(), input.data, input.bytes);
    }
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      if (is_zip_map_[i]) {
        binding_.BindOutput(outputs_[i], memory_);
      } else if (output_buffers_[i].reshape(event.expected[i])) {
        binding_.BindOutput(outputs_[i], wrap(event.expected[i], output_buffers_[i].bytes.data()));
      }
    }
    session_.Run(options_, binding_);
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      if (is_zip_map_[i]) {
        keep_value(event, i, binding_.GetOutputValues()[i]);
      } else {
        keep(event, i, output_buffers_[i].bytes.data());
      }
    }
  }

 private:
  struct Buffer {
    /// Returns whether the shape changed.
    bool reshape(const Tensor& like) {
      if (shape == like.shape) return false;
      shape = like.shape;
      bytes.resize(std::max({bytes.size(), like.bytes, std::size_t{1}}));
      return true;
    }
    std::optional<inloop::Shape> shape;
    std::vector<std::byte> bytes;
  };

  std::vector<Buffer> input_buffers_{inputs_.size()};
  std::vector<Buffer> output_buffers_{outputs_.size()};
  Ort::IoBinding binding_{session_};
};

}  // namespace

std::unique_ptr<Contender> ort_bound(const Case& subject) { return std::make_unique<BoundContender>(subject); }

std::unique_ptr<Contender> ort_plain(const Case& subject) { return std::make_unique<PlainContender>(subject); }

void create_ort_session(const std::string& model) { open_session(model); }

}  // namespace bench
