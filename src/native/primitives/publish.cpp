// Handing results to the caller.
#include <algorithm>
#include <optional>

#include "core/engine.hpp"
#include "native/limits.hpp"
#include "native/primitives/copier.hpp"
#include "native/primitives/primitives.hpp"

namespace inloop::native {
namespace {

struct Place {
  std::size_t output;
  bool squeezes;
};

AnyTensor& shaped_output(const Frame& frame, Place place, const Tensor& x) {
  AnyTensor& result = frame.ports->outputs[place.output].tensor;
  result.shape.clear();
  for (const Dim& length : x.shape) {
    if (!place.squeezes || frame(length) != 1) result.shape.push_back(frame(length));
  }
  return result;
}

/// Points an output at its input. If that may not be row-major, the step has an output, to copy it to when it is not.
class Publish final : public Primitive {
 public:
  explicit Publish(Place place) : place_(place) {}
  std::string describe() const override { return text("output ", place_.output); }
  Action action() const override { return Action::move; }
  std::unique_ptr<Task> task(const Step& step) const override { return std::make_unique<Work>(step, place_); }

  void pack(Step& step) override {
    const Tensor& x = step.inputs[0];
    // An output never shares memory with an input, so that it can be fed back into one.
    if (!is_contiguous(x) || x.buffer->input) step.outputs = {x.graph().allocate(x.type(), x.shape)};
  }

 private:
  class Work final : public Task {
   public:
    Work(const Step& step, Place place) : step_(step), place_(place) {
      if (!step.outputs.empty()) copier_.emplace(step.inputs[0], step.outputs[0]);
    }

    Call bind(Frame& frame) override {
      const Tensor& x = step_.inputs[0];
      AnyTensor& result = shaped_output(frame, place_, x);
      Call call = copier_ ? copier_->bind(frame) : Call{};
      const bool in_place = !copier_ || (call.function && copier_->is_plain() && !x.buffer->input);
      result.data = frame(in_place ? x : step_.outputs[0]);
      return in_place ? Call{} : call;
    }

   private:
    const Step& step_;
    Place place_;
    std::optional<Copier> copier_;
  };

  Place place_;
};

/// Spells out a row-major tensor of strings.
class PublishStrings final : public Primitive {
 public:
  explicit PublishStrings(Place place) : place_(place) {}
  std::string describe() const override { return text("output ", place_.output); }
  Action action() const override { return Action::move; }
  std::unique_ptr<Task> task(const Step& step) const override { return std::make_unique<Work>(step.inputs[0], place_); }

 private:
  class Work final : public Task {
   public:
    Work(const Tensor& x, Place place) : x_(x), place_(place) {
      for (const std::string& each : x.graph().strings) longest_ = std::max(longest_, each.size());
    }

    Call bind(Frame& frame) override {
      AnyTensor& result = shaped_output(frame, place_, x_);
      count_ = result.shape.count();
      if (count_ > limits::string_bytes / (sizeof(std::string) + longest_)) fail("the output has too many strings");
      // Like the workspace, this grows with the events, so that a call soon allocates nothing.
      while (texts_.size() <= count_) texts_.emplace_back().reserve(longest_);
      result.data = texts_.data();
      positions_ = reinterpret_cast<const std::int32_t*>(frame(x_));
      return call_run(this);
    }

    void run() {
      for (std::size_t i = 0; i < count_; ++i) texts_[i] = x_.graph().strings[positions_[i]];
    }

   private:
    const Tensor& x_;
    Place place_;
    std::size_t longest_ = 0;
    std::size_t count_ = 0;
    const std::int32_t* positions_ = nullptr;
    std::vector<std::string> texts_;
  };

  Place place_;
};

}  // namespace

void publish(const Tensor& x, std::size_t output, bool squeezes) {
  const Place place = {output, squeezes};
  if (x.rank() > Shape::max_rank) detail::throw_rank_too_high();
  Step step = {
      .primitive = std::make_shared<Publish>(place), .inputs = {x}, .parallel_axes = x.rank(), .publishes = true};
  if (x.type() == ElementType::string) {
    step.primitive = std::make_shared<PublishStrings>(place);
    step.inputs = {contiguous(x)};
  }
  x.graph().add(std::move(step));
}

}  // namespace inloop::native
