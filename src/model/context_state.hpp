// A context's inputs, and the checks between the caller and the engine.
#pragma once

#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "core/convert.hpp"
#include "core/element_storage.hpp"
#include "model/model_state.hpp"
#include "model/shapes.hpp"

namespace inloop::detail {

/// The methods defined here are the hot path: each handles a call like the last, and leaves the rest to context_*.cpp.
class alignas(64) ContextState {
 public:
  /// `owner` is empty in the model's own pool.
  explicit ContextState(const ModelState& model, std::shared_ptr<const ModelState> owner = {});

  const ModelState& model() const { return model_; }

  /// Forgets what the last borrower set, so that the next never runs on its event.
  void begin_lease() {
    ++lease_;
    given_ = 0;
    has_results_ = false;
    if (special_) [[unlikely]] {
      begin_special_lease();
    }
  }
  /// Frees what the inputs took for an event that was never scored.
  void end_lease() noexcept {
    if (grown_ || special_) [[unlikely]] {
      undo_growth();
    }
  }

  void* input(std::size_t index, ElementType type, const Shape& shape) {
    if (index >= inputs_.size()) [[unlikely]] {
      return override_input(index, type, shape);
    }
    const AnyTensor& tensor = ports_.inputs[index].tensor;
    if (type != tensor.type) [[unlikely]] {
      reject_input(index, text(type, shape));
    }
    if (!tensor.data || shape != tensor.shape) reshape(index, shape);
    precise_ = Precise::no;
    mark_given(index);
    return tensor.data;
  }
  /// A forest's one input, to be filled with float64. It lasts for any number of runs.
  double* float64_input(const Shape& shape);

  void set_input(std::size_t index, const TensorRef& from) {
    if (index >= inputs_.size()) [[unlikely]] {
      return set_override(index, from);
    }
    const Input& input = inputs_[index];
    const AnyTensor& tensor = ports_.inputs[index].tensor;
    const bool same_shape = from.flat ? from.shape[0] == input.flat_count : from.shape == tensor.shape;
    if (!same_shape || !tensor.data) reshape_for(index, from);
    precise_ = Precise::no;
    if (is_plain(from, tensor.type)) {
      copy_bytes(tensor.data, from.data, input.bytes);
    } else {
      convert_input(index, from, tensor);
    }
    mark_given(index);
  }

  void clear_input(std::size_t index);

  // Inputs that are not dense tensors. One is unset from begin_parts() to end_parts().
  void begin_parts(std::size_t index, ValueKind kind);
  void append_tensor(std::size_t index, const TensorRef& from);
  void end_parts(std::size_t index);
  void set_sparse(std::size_t index, const Shape& shape, const TensorRef& indices, const TensorRef& values);
  void set_map(std::size_t index, const TensorRef& keys, const TensorRef& values);

  /// Selects all outputs, or none.
  void want_outputs(bool all);
  /// Adds to a selection that began with want_outputs().
  void want_output(std::size_t index) { wanted_[index] = true; }

  void feed_back(std::size_t output, std::size_t input);
  void reset_state();

  /// Allocates and binds for one shape of each input.
  void prepare(const std::vector<Shape>& shapes);
  /// After prepare(), those that have an address also have their shape.
  const std::vector<Port>& output_ports() const { return ports_.outputs; }

  void run() {
    has_results_ = false;
    if (special_) [[unlikely]] {
      return run_special();
    }
    if (given_ != inputs_.size() || changed_) check_inputs();
    execute();
  }

  /// A result that is a dense tensor.
  const AnyTensor& output(std::size_t index) const {
    if (index >= wanted_.size() || !has_results_ || special_) [[unlikely]] {
      check_dense_output(index);
    }
    return ports_.outputs[index].tensor;
  }
  /// A result of any kind.
  const Port& result(std::size_t index) const;
  /// The tensors of a sequence or a map. Checks that they are of `type`, unless that is undefined.
  const std::vector<AnyTensor>& output_parts(std::size_t index, ElementType type) const;
  [[noreturn]] void reject_output_type(std::size_t index, ElementType asked) const;

  /// Resizes `to` if it can be, and checks that it can take an output.
  void fit_output(std::size_t index, TensorRef& to) const {
    const AnyTensor& from = output(index);
    if (to.type != from.type || !holds(to, from.shape)) refit_output(index, to);
  }
  /// Copies an output to a tensor that has been fitted.
  void copy_output(std::size_t index, const TensorRef& to) const {
    const AnyTensor& from = ports_.outputs[index].tensor;
    if (from.type != ElementType::float32 || !is_plain(to, from.type)) return convert_output(index, to);
    copy_bytes(to.data, from.data, to.shape.count() * sizeof(float));
  }

  std::vector<StepTime> profile(int repeats);

 private:
  struct alignas(64) Input {
    std::size_t bytes = 0;
    std::size_t element_bytes = 0;  ///< 0 unless it is a dense tensor of a listed type.
    std::int64_t flat_count = -1;   ///< The count of the flat tensor that gave the present shape, if one did.
    std::uint64_t lease = 0;        ///< The lease in which it was last set.
    std::uint64_t failed_in = 0;    ///< The lease in which setting it last failed.
    std::size_t proven_bytes = 0;   ///< While `grown_`: the buffer's capacity at the last run that succeeded.
    ElementStorage buffer;
    std::vector<ElementStorage> parts;
  };

  /// A copy of a tensor. Empty while `tensor.data` is null.
  struct Snapshot {
    void take(const AnyTensor& from);
    AnyTensor tensor;
    ElementStorage buffer;
  };

  /// An output that is fed back into an input.
  struct State {
    std::size_t output;
    std::size_t input;
    bool started = false;
    bool loaded = false;  ///< The input holds what load_states() put there, and not what the caller did.
    Snapshot start;       ///< Empty if it is zeros.
    Snapshot next;        ///< Empty at the start.
  };

  bool is_given(std::size_t index) const { return inputs_[index].lease == lease_; }
  bool is_left_out(std::size_t index) const { return !is_given(index) && inputs_[index].failed_in != lease_; }
  void mark_given(std::size_t index) {
    if (is_given(index)) return;
    inputs_[index].lease = lease_;
    ++given_;
  }
  void execute() {
    try {
      executor_->run(changed_);
    } catch (...) {
      rethrow_from_engine();
    }
    changed_ = grown_ = false;
    has_results_ = true;
  }

  // context_state.cpp
  void prepare_known_shapes();
  void begin_special_lease();
  void run_special();
  void check_inputs() const;
  [[noreturn]] void rethrow_from_engine();

  // context_inputs.cpp
  void unset(std::size_t index);
  void mark_failed(std::size_t index);
  void claim_bytes(std::size_t index, std::size_t kept, std::size_t element_bytes, const Shape& shape);
  void note_growth();
  void undo_growth() noexcept;
  void forget_unset_inputs(std::size_t but);
  void reshape(std::size_t index, const Shape& shape);
  void reshape_for(std::size_t index, const TensorRef& from);
  void convert_input(std::size_t index, const TensorRef& from, const AnyTensor& to);
  AnyTensor add_part(std::size_t index, ElementType type, const Shape& shape);
  [[noreturn]] void reject_input(std::size_t index, const std::string& got);
  [[noreturn, gnu::cold, gnu::noinline]] void reject_shape(std::size_t index, ElementType type, const Shape& shape);
  [[noreturn, gnu::cold, gnu::noinline]] void reject_size(std::size_t index, const Shape& shape);

  // context_outputs.cpp
  void check_output_index(std::size_t index) const;
  const Port& present_result(std::size_t index) const;
  void check_dense_output(std::size_t index) const;
  void refit_output(std::size_t index, TensorRef& to) const;
  void convert_output(std::size_t index, const TensorRef& to) const;

  // context_feedback.cpp
  void load_states();
  void load_zeros(std::size_t index);
  void save_states();
  void unload_states();

  // context_overrides.cpp
  /// The context that holds an input, and its index there. Throws if there is no such input.
  std::pair<ContextState&, std::size_t> holder_of(std::size_t index);
  void* override_input(std::size_t index, ElementType type, const Shape& shape);
  void set_override(std::size_t index, const TensorRef& from);
  /// Returns false, having done nothing, if no default is overridden.
  bool run_overridden();
  void borrow_input(std::size_t index, const ContextState& owner, std::size_t position);
  void borrow_outputs(const ContextState& variant);
  void return_outputs();

  // context_float64.cpp
  double* reserve_float64();
  void keep_float64(const TensorRef& from);
  /// Returns false, having scored nothing, if float32 holds every feature.
  bool run_ranked();

  std::shared_ptr<const ModelState> owner_;
  const ModelState& model_;
  std::vector<Input> inputs_;
  Ports ports_;
  std::unique_ptr<Executor> executor_;
  std::uint64_t lease_ = 1;
  std::size_t given_ = 0;
  bool changed_ = true;
  bool has_results_ = false;
  bool grown_ = false;  ///< An input has taken memory since the last run that succeeded.
  /// All that the hot path knows of the rare features: optional values, sequences, a selection of outputs, state,
  /// overridden defaults, and a forest's features in float64.
  bool special_ = false;
  /// Whether those are in `float64_`, and then whether the input has them too.
  enum class Precise : std::uint8_t { no, also, only } precise_ = Precise::no;
  bool special_signature_ = false;
  std::vector<char> wanted_;
  std::size_t input_bytes_ = 0;
  std::vector<SharedAxis> shared_axes_;
  std::vector<State> states_;
  std::unique_ptr<ContextState> overrides_;
  std::vector<std::size_t> overridden_;
  std::map<std::vector<std::size_t>, std::unique_ptr<ContextState>> variants_;
  std::vector<Port> own_outputs_;  ///< As the executor left them, while the ports show a variant's.
  ElementStorage float64_;
  std::unique_ptr<ContextState> ranked_;
};

}  // namespace inloop::detail
