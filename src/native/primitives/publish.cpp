// Handing results to the caller.
#include <optional>

#include "core/engine.hpp"
#include "native/primitives/copier.hpp"
#include "native/primitives/primitives.hpp"

namespace inloop::native {
namespace {

/// Points an output at its input. If that may not be row-major, the step has an output, to copy it to when it is not.
class Publish final : public Primitive {
 public:
  explicit Publish(std::size_t output) : output_(output) {}
  std::string describe() const override { return text("output ", output_); }
  bool only_moves() const override { return true; }
  std::unique_ptr<Task> task(const Step& step) const override { return std::make_unique<Work>(step, output_); }

  void pack(Step& step) override {
    const Tensor& x = step.inputs[0];
    // An output never shares memory with an input, so that it can be fed back into one.
    if (!is_contiguous(x) || x.buffer->input) step.outputs = {x.graph().allocate(x.type(), x.shape)};
  }

 private:
  class Work final : public Task {
   public:
    Work(const Step& step, std::size_t output) : step_(step), output_(output) {
      if (!step.outputs.empty()) copier_.emplace(step.inputs[0], step.outputs[0]);
    }

    Call bind(Frame& frame) override {
      const Tensor& x = step_.inputs[0];
      AnyTensor& result = frame.ports->outputs[output_].tensor;
      result.shape.clear();
      for (const Dim& length : x.shape) result.shape.push_back(frame(length));
      Call call = copier_ ? copier_->bind(frame) : Call{};
      const bool in_place = !copier_ || (call.function && copier_->is_plain() && !x.buffer->input);
      result.data = frame(in_place ? x : step_.outputs[0]);
      return in_place ? Call{} : call;
    }

   private:
    const Step& step_;
    std::size_t output_;
    std::optional<Copier> copier_;
  };

  std::size_t output_;
};

}  // namespace

void publish(const Tensor& x, std::size_t output) {
  if (x.rank() > Shape::max_rank) detail::throw_rank_too_high();
  x.graph().add(
      {.primitive = std::make_shared<Publish>(output), .inputs = {x}, .parallel_axes = x.rank(), .publishes = true});
}

}  // namespace inloop::native
