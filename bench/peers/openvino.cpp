// OpenVINO's own runtime: one thread, float32, and a request that keeps its tensors. Its C API works with any compiler.
#include <openvino/c/openvino.h>

#include <cstring>
#include <memory>
#include <stdexcept>
#include <vector>

#include "../harness/contender.hpp"

namespace {

void check(ov_status_e status) {
  if (status != OK) throw std::runtime_error(ov_get_last_err_msg());
}

/// Owns what `create` makes.
template <class T, class Create>
std::shared_ptr<T> made(void (*destroy)(T*), const Create& create) {
  T* object = nullptr;
  check(create(&object));
  return {object, destroy};
}

void* data_of(const std::shared_ptr<ov_tensor_t>& tensor) {
  void* data = nullptr;
  check(ov_tensor_data(tensor.get(), &data));
  return data;
}

class OpenVinoContender final : public bench::Contender {
 public:
  explicit OpenVinoContender(const bench::Case& subject)
      : Contender(subject),
        core_(made(ov_core_free, ov_core_create)),
        inputs_(subject.events[0].inputs.size()),
        outputs_(subject.events[0].expected.size()) {
    model_ = made(ov_compiled_model_free, [&](auto model) {
      return ov_core_compile_model_from_file(core_.get(), subject.model.c_str(), "CPU", 6, model, "PERFORMANCE_HINT",
                                             "LATENCY", "INFERENCE_NUM_THREADS", "1", "INFERENCE_PRECISION_HINT",
                                             "f32");
    });
    request_ = made(ov_infer_request_free,
                    [&](auto request) { return ov_compiled_model_create_infer_request(model_.get(), request); });
  }

  void score(const bench::Event& event) override {
    bool reshaped = false;
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      if (inputs_[i].data == nullptr || inputs_[i].shape != event.inputs[i].shape) {
        reshape(i, event.inputs[i].shape);
        reshaped = true;
      }
      std::memcpy(inputs_[i].data, event.inputs[i].data, event.inputs[i].bytes);
    }
    check(ov_infer_request_infer(request_.get()));
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      if (reshaped) {
        outputs_[i] = made(ov_tensor_free, [&](auto tensor) {
          return ov_infer_request_get_output_tensor_by_index(request_.get(), i, tensor);
        });
      }
      keep(event, i, data_of(outputs_[i]));
    }
  }

 private:
  struct Input {
    inloop::Shape shape;
    void* data = nullptr;
  };

  void reshape(std::size_t index, const inloop::Shape& shape) {
    const auto tensor = made(ov_tensor_free, [&](auto result) {
      return ov_infer_request_get_input_tensor_by_index(request_.get(), index, result);
    });
    Input& input = inputs_[index];
    input.shape = shape;
    check(ov_tensor_set_shape(tensor.get(), {static_cast<std::int64_t>(shape.size()), &input.shape[0]}));
    input.data = data_of(tensor);
  }

  std::shared_ptr<ov_core_t> core_;
  std::shared_ptr<ov_compiled_model_t> model_;
  std::shared_ptr<ov_infer_request_t> request_;
  std::vector<Input> inputs_;
  std::vector<std::shared_ptr<ov_tensor_t>> outputs_;
};

}  // namespace

bench::Contender* make_contender(const bench::Case& subject) { return new OpenVinoContender(subject); }
