// Primitives that are a plain function of the operands' last axes.
#include "native/primitives/lines.hpp"

#include "native/ir/views.hpp"
#include "native/primitives/loops.hpp"

namespace inloop::native {
namespace {

class Lines final : public Primitive {
 public:
  Lines(std::string name, LineFunction function) : name_(std::move(name)), function_(std::move(function)) {}

  std::string describe() const override { return name_; }
  Action action() const override { return Action::in_order; }
  std::unique_ptr<Task> task(const Step& step) const override {
    std::vector<const Tensor*> operands;
    for (const Tensor& input : step.inputs) operands.push_back(&input);
    for (const Tensor& output : step.outputs) operands.push_back(&output);
    return std::make_unique<Work>(function_, operands, step.parallel_axes);
  }

 private:
  class Work final : public Task {
   public:
    Work(const LineFunction& function, const std::vector<const Tensor*>& operands, std::size_t axes)
        : function_(function), operands_(operands), loops_(operands, axes), lines_(operands.size()) {}

    Call bind(Frame& frame) override {
      if (!loops_.bind(frame)) return {};
      for (std::size_t i = 0; i < lines_.size(); ++i) {
        const Tensor& operand = *operands_[i];
        lines_[i] = {loops_.start(i), frame(operand.shape.back()), frame(operand.strides.back()),
                     loops_.step(i, 0) * operand.buffer->element_bytes};
      }
      return call_run(this);
    }

    void run() {
      if (loops_.depth() <= 1) return function_(lines_.data(), loops_.length(0));
      loops_.for_each(1, [&](std::byte* const* at) {
        for (std::size_t i = 0; i < lines_.size(); ++i) lines_[i].data = at[i];
        function_(lines_.data(), loops_.length(0));
      });
    }

   private:
    const LineFunction& function_;
    std::vector<const Tensor*> operands_;
    Loops loops_;
    std::vector<Line> lines_;
  };

  std::string name_;
  LineFunction function_;
};

}  // namespace

Tensor allocate_lines(const Tensor& x, ElementType type, const Dim& length) {
  return x.graph().allocate(type, concatenated(part(x.shape, 0, x.rank() - 1), {length}));
}

Tensor for_each_line(std::string name, LineFunction function, Tensors inputs, Tensors outputs) {
  Graph& graph = outputs[0].graph();
  const std::size_t axes = outputs[0].rank() - 1;
  return graph.add(
      {std::make_shared<Lines>(std::move(name), std::move(function)), std::move(inputs), std::move(outputs), axes});
}

}  // namespace inloop::native
