// One caller's buffers for a model.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "plan.hpp"
#include "tensor.hpp"
#include "tensor_ref.hpp"

namespace inloop {

namespace detail {
class ContextState;
struct PoolSlot;
}  // namespace detail

/// Picks an input or an output, by its index or by its name. Only for use as a parameter.
class Key {
 public:
  template <class I, std::enable_if_t<std::is_integral_v<I> || std::is_enum_v<I>, int> = 0>
  Key(I index) : index_(static_cast<std::size_t>(index)) {}
  template <class S, std::enable_if_t<std::is_convertible_v<const S&, std::string_view>, int> = 0>
  Key(const S& name) : name_(name), named_(true) {}

 private:
  friend class Context;
  std::size_t index_ = 0;
  std::string_view name_;
  bool named_ = false;
};

/// Inputs and outputs that are written and read in place. A context belongs to one caller at a time, and keeps its
/// model alive. Wherever a method takes a tensor, that is any type that the tuple call takes, or a TensorRef.
class INLOOP_API Context {
 public:
  Context(Context&&) noexcept;
  Context& operator=(Context&&) noexcept;
  ~Context();

  /// Shapes an input, and returns it to be filled. T is the model's own type. The view and its contents last until
  /// this input is given another shape.
  template <class T>
  TensorView<T> input(Key key, const Shape& shape) {
    return {static_cast<T*>(input(key, element_type_of<T>, shape)), shape};
  }
  /// The same, for a type known only at run time.
  void* input(Key key, ElementType type, const Shape& shape) { return input_at(in(key), type, shape); }

  /// Copies a tensor into an input, converting as the tuple call does.
  template <class T>
  void set_input(Key key, const T& tensor) {
    set_input_at(in(key), detail::describe(tensor));
  }
  /// Copies a container of tensors into an input that is a sequence.
  template <class Tensors>
  void set_sequence(Key key, const Tensors& tensors) {
    const std::size_t index = in(key);
    begin_sequence(index);
    for (const auto& tensor : tensors) append_to_sequence(index, detail::describe(tensor));
    end_sequence(index);
  }
  /// Sets a sparse input. `indices` has a row-major position, or else a row of coordinates, for each of `values`, in
  /// ascending order.
  template <class Indices, class Values>
  void set_sparse(Key key, const Shape& shape, const Indices& indices, const Values& values) {
    set_sparse_at(in(key), shape, detail::describe(indices), detail::describe(values));
  }
  /// Sets an input that is a map from integers or strings.
  template <class Keys, class Values>
  void set_map(Key key, const Keys& keys, const Values& values) {
    set_map_at(in(key), detail::describe(keys), detail::describe(values));
  }
  /// Leaves an input unset, as it is at first. An optional one then has no value.
  void clear_input(Key key) { clear_input_at(in(key)); }

  /// From now on, only these outputs are fetched and can be read. An empty list stands for all.
  void select_outputs(const std::vector<std::string>& names);

  /// Carries state: from now on, each run's `output` is the next run's `input`, unless that is set in between. The
  /// state starts as what the input holds at the next run, or as zeros if it is not set.
  void feed_back(Key output, Key input) { feed_back_at(out(output), in(input)); }
  /// Returns every state to its start.
  void reset_state();

  void run();

  /// A result of the last run(), valid until the next input() or run(). T is the model's own type.
  template <class T>
  TensorView<const T> output(Key key) const {
    return view_of<T>(output_at(out(key), element_type_of<T>));
  }
  /// The same, for a type known only at run time.
  const AnyTensor& any_output(Key key) const { return output_at(out(key)); }
  /// Copies a result into a tensor, resizing and converting as the tuple call does.
  template <class T>
  void copy_output(Key key, T&& tensor) const {
    if constexpr (std::is_base_of_v<TensorRef, std::remove_reference_t<T>>) {
      copy_output_at(out(key), tensor);
    } else {
      copy_output_at(out(key), *detail::Output<T>(tensor).ref());
    }
  }
  /// The tensors of a result that is a sequence.
  template <class T>
  std::vector<TensorView<const T>> sequence_output(Key key) const {
    std::vector<TensorView<const T>> views;
    for (const AnyTensor& tensor : sequence_at(out(key), element_type_of<T>)) views.push_back(view_of<T>(tensor));
    return views;
  }
  /// The same, for a type known only at run time. Of a map, it gives two tensors: the keys and the values.
  const std::vector<AnyTensor>& any_sequence_output(Key key) const {
    return sequence_at(out(key), ElementType::undefined);
  }
  /// False if the last run() left an optional output without a value.
  bool has_output(Key key) const { return has_output_at(out(key)); }

  /// Runs the current inputs `repeats` times, and gives the time of each step that ran. Native engine only.
  std::vector<StepTime> profile(int repeats = 100);

 private:
  friend class Model;
  friend struct detail::PoolSlot;
  explicit Context(std::unique_ptr<detail::ContextState> state);

  template <class T>
  static TensorView<const T> view_of(const AnyTensor& tensor) {
    return {static_cast<const T*>(tensor.data), tensor.shape};
  }
  std::size_t in(Key key) const { return key.named_ ? input_index(key.name_) : key.index_; }
  std::size_t out(Key key) const { return key.named_ ? output_index(key.name_) : key.index_; }
  std::size_t input_index(std::string_view name) const;
  std::size_t output_index(std::string_view name) const;

  void* input_at(std::size_t index, ElementType type, const Shape& shape);
  void set_input_at(std::size_t index, const TensorRef& tensor);
  void begin_sequence(std::size_t index);
  void append_to_sequence(std::size_t index, const TensorRef& tensor);
  void end_sequence(std::size_t index);
  void set_sparse_at(std::size_t index, const Shape& shape, const TensorRef& indices, const TensorRef& values);
  void set_map_at(std::size_t index, const TensorRef& keys, const TensorRef& values);
  void clear_input_at(std::size_t index);
  void feed_back_at(std::size_t output, std::size_t input);
  const AnyTensor& output_at(std::size_t index) const;
  const AnyTensor& output_at(std::size_t index, ElementType type) const;
  void copy_output_at(std::size_t index, TensorRef& tensor) const;
  const std::vector<AnyTensor>& sequence_at(std::size_t index, ElementType type) const;
  bool has_output_at(std::size_t index) const;
  detail::ContextState& state() const;

  std::unique_ptr<detail::ContextState> state_;
};

/// A context borrowed from a model's pool, with no input set, every output selected and no state. It must not outlive
/// the model.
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
