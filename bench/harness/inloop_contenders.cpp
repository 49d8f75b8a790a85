#include <cstring>
#include <vector>

#include "contenders.hpp"
#include "inloop/model.hpp"

namespace bench {
namespace {

class ContextContender final : public Contender {
 public:
  ContextContender(const Case& subject, const inloop::Options& options)
      : Contender(subject), context_(inloop::Model(subject.model, options).context()) {}

  void score(const Event& event) override {
    std::size_t index = 0;
    for (const Tensor& input : event.inputs) {
      std::memcpy(context_.input(index++, input.type, input.shape), input.data, input.bytes);
    }
    context_.run();
    for (std::size_t i = 0; i < event.expected.size(); ++i) keep(event, i, context_.any_output(i).data);
  }

 private:
  inloop::Context context_;
};

class CallContender final : public Contender {
 public:
  explicit CallContender(const Case& subject)
      : Contender(subject), model_(subject.model), refs_(model_.inputs().size() + model_.outputs().size()) {
    for (inloop::TensorRef& ref : refs_) pointers_.push_back(&ref);
  }

  void score(const Event& event) override {
    const std::size_t inputs = event.inputs.size();
    const std::size_t outputs = event.expected.size();
    for (std::size_t i = 0; i < inputs; ++i) describe(refs_[i], event.inputs[i], event.inputs[i].data);
    for (std::size_t i = 0; i < outputs; ++i) describe(refs_[inputs + i], event.expected[i], result(i));
    model_.run({pointers_.data(), inputs}, {pointers_.data() + inputs, outputs});
  }

 private:
  static void describe(inloop::TensorRef& ref, const Tensor& like, void* data) {
    ref.data = data;
    ref.type = like.type;
    ref.shape.clear();
    for (const std::int64_t length : like.shape) ref.shape.push_back(length);
  }

  inloop::Model model_;
  std::vector<inloop::TensorRef> refs_;
  std::vector<inloop::TensorRef*> pointers_;
};

}  // namespace

std::unique_ptr<Contender> inloop_context(const Case& subject, const inloop::Options& options) {
  return std::make_unique<ContextContender>(subject, options);
}

std::unique_ptr<Contender> inloop_call(const Case& subject) { return std::make_unique<CallContender>(subject); }

}  // namespace bench
