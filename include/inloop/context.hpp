// One caller's buffers for a model.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "inloop/tensor.hpp"
#include "inloop/tensor_ref.hpp"

namespace inloop {

namespace detail {
class ContextState;
struct PoolSlot;
}  // namespace detail

/// The time that one step of the native plan takes.
struct StepTime {
  std::size_t step;  ///< Its position in Model::plan().
  double seconds;
};

/// Inputs and outputs that are written and read in place. A context belongs to one caller at a time, and keeps its
/// model alive.
class INLOOP_API Context {
 public:
  Context(Context&&) noexcept;
  Context& operator=(Context&&) noexcept;
  ~Context();

  /// Shapes an input, and returns it to be filled. T is the model's own type. The view and its contents last until
  /// this input is given another shape.
  template <class T>
  TensorView<T> input(std::size_t index, const Shape& shape) {
    return {static_cast<T*>(input(index, element_type_of<T>, shape)), shape};
  }
  template <class T>
  TensorView<T> input(std::string_view name, const Shape& shape) {
    return input<T>(input_index(name), shape);
  }
  /// The same, for a type known only at run time.
  void* input(std::size_t index, ElementType type, const Shape& shape);

  /// Copies a tensor into an input, converting as the tuple call does.
  template <class T>
  void set_input(std::size_t index, const T& tensor) {
    set_input(index, static_cast<const TensorRef&>(detail::Input<const T>(tensor)));
  }
  template <class T>
  void set_input(std::string_view name, const T& tensor) {
    set_input(input_index(name), tensor);
  }
  void set_input(std::size_t index, const TensorRef& tensor);
  void set_input(std::size_t index, TensorRef& tensor) { set_input(index, static_cast<const TensorRef&>(tensor)); }

  void run();

  /// A result of the last run(), valid until the next input() or run(). T is the model's own type.
  template <class T>
  TensorView<const T> output(std::size_t index) const {
    const AnyTensor& result = typed_output(index, element_type_of<T>);
    return {static_cast<const T*>(result.data), result.shape};
  }
  template <class T>
  TensorView<const T> output(std::string_view name) const {
    return output<T>(output_index(name));
  }
  /// The same, for a type known only at run time.
  const AnyTensor& any_output(std::size_t index) const;

  /// Runs the current inputs `repeats` times, and gives the time of each step that ran. Native engine only.
  std::vector<StepTime> profile(int repeats = 100);

 private:
  friend class Model;
  friend class Lease;
  friend struct detail::PoolSlot;
  explicit Context(std::unique_ptr<detail::ContextState> state);

  std::size_t input_index(std::string_view name) const;
  std::size_t output_index(std::string_view name) const;
  const AnyTensor& typed_output(std::size_t index, ElementType type) const;
  detail::ContextState& state() const;

  std::unique_ptr<detail::ContextState> state_;
};

/// A context borrowed from a model's pool, with no input set. It must not outlive the model.
class INLOOP_API Lease {
 public:
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease();

  Context& operator*() const { return *context_; }
  Context* operator->() const { return context_; }

 private:
  friend class Model;
  explicit Lease(detail::PoolSlot& slot);

  detail::PoolSlot* slot_;
  Context* context_;
};

}  // namespace inloop
