// A context's inputs, and the checks between the caller and the engine.
#pragma once

#include <cstring>
#include <memory>
#include <vector>

#include "core/storage.hpp"
#include "model/model_state.hpp"
#include "model/shapes.hpp"

namespace inloop::detail {

/// The methods defined here are the hot path: each handles a call like the last, and leaves the rest to the source
/// file.
class alignas(64) ContextState {
 public:
  /// `owner` is empty in the model's own pool.
  explicit ContextState(const ModelState& model, std::shared_ptr<const ModelState> owner = {});

  const ModelState& model() const { return model_; }

  /// Forgets which inputs were set, so that a borrower never runs on the last one's event.
  void begin_lease() {
    ++lease_;
    given_ = 0;
    has_results_ = false;
  }

  void* input(std::size_t index, ElementType type, const Shape& shape) {
    check_input_index(index);
    const AnyTensor& tensor = ports_.inputs[index].tensor;
    if (type != tensor.type) [[unlikely]]
      reject_input(index, text(type, shape));
    if (!tensor.data || shape != tensor.shape) reshape(index, shape);
    mark_given(index);
    return tensor.data;
  }

  void set_input(std::size_t index, const TensorRef& from) {
    check_input_index(index);
    const Input& input = inputs_[index];
    const AnyTensor& tensor = ports_.inputs[index].tensor;
    const bool same_shape = from.flat ? from.shape[0] == input.flat_count : tensor.data && from.shape == tensor.shape;
    if (!same_shape) reshape_for(index, from);
    if (is_plain(from, tensor.type)) {
      copy_bytes(tensor.data, from.data, input.bytes);
    } else {
      convert_input(index, from);
    }
    mark_given(index);
  }

  void run() {
    has_results_ = false;
    if (given_ != inputs_.size() || changed_) check_inputs();
    try {
      executor_->run(changed_);
    } catch (...) {
      rethrow_from_engine();
    }
    changed_ = false;
    has_results_ = true;
  }

  const AnyTensor& output(std::size_t index) const {
    if (index >= ports_.outputs.size() || !has_results_) [[unlikely]]
      reject_output(index);
    return ports_.outputs[index].tensor;
  }

  /// Resizes `to` if it can be, and checks that it can take an output.
  void fit_output(std::size_t index, TensorRef& to) const;
  /// Copies an output to a tensor that has been fitted.
  void copy_output(std::size_t index, const TensorRef& to) const;

  std::vector<StepTime> profile(int repeats);

 private:
  struct alignas(64) Input {
    Storage storage;
    std::size_t bytes = 0;
    std::int64_t flat_count = -1;  ///< The count of the flat tensor that gave the present shape, if one did.
    std::uint64_t lease = 0;       ///< The lease in which it was last set.
    std::vector<std::string> strings;
  };

  static bool is_plain(const TensorRef& tensor, ElementType type) {
    return tensor.type == type && !tensor.strided && !tensor.copy_bits && type != ElementType::string;
  }
  /// Scalars are common enough to be spared the call.
  static void copy_bytes(void* to, const void* from, std::size_t bytes) {
    if (bytes == 4) {
      std::memmove(to, from, 4);
    } else if (bytes == 8) {
      std::memmove(to, from, 8);
    } else if (bytes != 0) {
      std::memmove(to, from, bytes);
    }
  }

  void check_input_index(std::size_t index) const {
    if (index >= inputs_.size()) [[unlikely]] {
      model_.fail("there is no input ", index, "; the inputs are ", names_of(model_.signature.inputs));
    }
  }
  void mark_given(std::size_t index) {
    if (inputs_[index].lease == lease_) return;
    inputs_[index].lease = lease_;
    ++given_;
  }
  void unset(std::size_t index);

  void prepare_known_shapes();
  void reshape(std::size_t index, const Shape& shape);
  void reshape_for(std::size_t index, const TensorRef& from);
  void convert_input(std::size_t index, const TensorRef& from);
  void check_inputs() const;
  [[noreturn]] void reject_input(std::size_t index, const std::string& got);
  [[noreturn]] void reject_output(std::size_t index) const;
  [[noreturn]] void rethrow_from_engine();

  std::shared_ptr<const ModelState> owner_;
  const ModelState& model_;
  std::vector<Input> inputs_;
  Ports ports_;
  std::unique_ptr<Executor> executor_;
  std::uint64_t lease_ = 1;
  std::size_t given_ = 0;
  bool changed_ = true;
  bool has_results_ = false;
  std::size_t input_bytes_ = 0;
  std::vector<SharedAxis> shared_axes_;
};

}  // namespace inloop::detail
