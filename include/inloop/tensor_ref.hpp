// How the caller's own tensors are described to the library.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "tensor.hpp"

namespace inloop {

/// A caller's tensor of any type and layout. The tuple call makes these; so can bindings to other languages.
struct TensorRef {
  void* data = nullptr;  ///< Only read, for an input.
  ElementType type = ElementType::undefined;
  /// A flat tensor has one axis in `shape`, its count, and takes its real shape from the model.
  bool flat = false;
  /// A vector has two axes, one of length 1. It may stand for any tensor whose only long axis is as long as its own.
  bool vector = false;
  bool strided = false;  ///< If false, the layout is row-major and `strides` is not read.
  Shape shape;
  std::int64_t strides[Shape::max_rank];  ///< In elements.
  std::string_view name;                  ///< Empty if the tensor is given by position.

  /// Set for an output that can take the result's shape. Updates this description; may leave another shape,
  /// which is then an error.
  void (*resize)(TensorRef& self, const Shape& result) = nullptr;
  /// Set, instead of `data`, for packed bools. Copies all of them out to `bools`, or in from it if `store`.
  void (*copy_bits)(const TensorRef& self, bool* bools, bool store) = nullptr;
  void* object = nullptr;  ///< For the use of those two.
};

/// A tensor given by name: see named().
template <class T>
struct Named {
  std::string_view name;
  T tensor;
};

/// Names a tensor of a tuple call: `model(std::tuple(named("x", x)), std::tuple(named("score", score)))`.
template <class T>
Named<T> named(std::string_view name, T&& tensor) {
  return {name, std::forward<T>(tensor)};
}

namespace detail {

/// Describes a T, which is const for an input, for the length of one call. Derives from TensorRef.
template <class T, bool Output, class = void>
struct Adapter {
  static_assert(sizeof(T) == 0, "inloop cannot use this type as a tensor; Eigen types need <inloop/eigen.hpp>");
};

template <template <class> class Probe, class T, class = void>
inline constexpr bool supports = false;
template <template <class> class Probe, class T>
inline constexpr bool supports<Probe, T, std::void_t<Probe<T>>> = true;

template <class T>
using ElementOf = std::remove_pointer_t<decltype(std::data(std::declval<T&>()))>;
template <class T>
using Resize = decltype(std::declval<T&>().resize(std::size_t{}));
template <class T>
using Rows = decltype(std::declval<T&>().rows());
template <class T>
using Dimensions = decltype(std::declval<T&>().dimensions());
template <class T>
using Extents = decltype(std::declval<T&>().shape());

/// Matrices and tensors have data() and size() too, but read as flat a column-major one would be silently scrambled.
template <class T>
inline constexpr bool is_flat_range = supports<ElementOf, T> && element_type_of<T> == ElementType::undefined &&
                                      !supports<Rows, T> && !supports<Dimensions, T> && !supports<Extents, T>;

template <class T>
void point_at(TensorRef& ref, T* data) {
  static_assert(element_type_of<T> != ElementType::undefined, "inloop does not know this element type");
  ref.data = const_cast<std::remove_const_t<T>*>(data);
  ref.type = element_type_of<T>;
}

inline void make_flat(TensorRef& ref, std::size_t count) {
  ref.flat = true;
  ref.shape.clear();
  ref.shape.push_back(static_cast<std::int64_t>(count));
}

/// A scalar.
template <class T, bool Output>
struct Adapter<T, Output, std::enable_if_t<element_type_of<T> != ElementType::undefined>> : TensorRef {
  static constexpr bool writable = !std::is_const_v<T>;
  explicit Adapter(T& value) {
    point_at(*this, &value);
    make_flat(*this, 1);
  }
};

/// Arrays, std::vector, std::span, RVec.
template <class T, bool Output>
struct Adapter<T, Output, std::enable_if_t<is_flat_range<T>>> : TensorRef {
  static constexpr bool writable = !std::is_const_v<ElementOf<T>>;
  explicit Adapter(T& values) {
    describe(*this, values);
    if constexpr (Output && supports<Resize, T>) {
      object = &values;
      resize = [](TensorRef& self, const Shape& result) {
        T& target = *static_cast<T*>(self.object);
        target.resize(result.count());
        describe(self, target);
      };
    }
  }
  static void describe(TensorRef& ref, T& values) {
    point_at(ref, std::data(values));
    make_flat(ref, static_cast<std::size_t>(std::size(values)));
  }
};

template <class T, bool Output>
struct Adapter<T, Output, std::enable_if_t<std::is_same_v<const T, const std::vector<bool>>>> : TensorRef {
  static constexpr bool writable = !std::is_const_v<T>;
  explicit Adapter(T& bits) {
    type = ElementType::boolean;
    make_flat(*this, bits.size());
    object = const_cast<std::vector<bool>*>(&bits);
    resize = [](TensorRef& self, const Shape& result) {
      static_cast<std::vector<bool>*>(self.object)->resize(result.count());
      make_flat(self, result.count());
    };
    copy_bits = [](const TensorRef& self, bool* bools, bool store) {
      auto& packed = *static_cast<std::vector<bool>*>(self.object);
      for (std::size_t i = 0; i < packed.size(); ++i) {
        if (store) {
          packed[i] = bools[i];
        } else {
          bools[i] = packed[i];
        }
      }
    };
  }
};

template <class T, bool Output>
struct Adapter<const TensorView<T>, Output> : TensorRef {
  static constexpr bool writable = !std::is_const_v<T>;
  explicit Adapter(const TensorView<T>& view) {
    point_at(*this, view.data());
    shape = view.shape();
  }
};
template <class T, bool Output>
struct Adapter<TensorView<T>, Output> : Adapter<const TensorView<T>, Output> {
  using Adapter<const TensorView<T>, Output>::Adapter;
};

/// The adapter of an argument, named or not. `Output` keeps its constness; an input is always const.
template <class T, bool Output>
struct Argument : Adapter<std::conditional_t<Output, T, const T>, Output> {
  using Base = Adapter<std::conditional_t<Output, T, const T>, Output>;
  static_assert(!Output || Base::writable, "an output must be writable: pass it through std::tie");
  explicit Argument(T& tensor) : Base(tensor) {}
  TensorRef* ref() { return this; }
};

template <class T>
using HeldBy = std::remove_reference_t<decltype((std::declval<const Named<T>&>().tensor))>;

template <class T, bool Output>
struct Argument<const Named<T>, Output> : Argument<HeldBy<T>, Output> {
  explicit Argument(const Named<T>& given) : Argument<HeldBy<T>, Output>(given.tensor) { this->name = given.name; }
};
template <class T, bool Output>
struct Argument<Named<T>, Output> : Argument<const Named<T>, Output> {
  using Argument<const Named<T>, Output>::Argument;
};

template <class T>
using Input = Argument<std::remove_reference_t<T>, false>;
template <class T>
using Output = Argument<std::remove_reference_t<T>, true>;

/// The description of a tensor that is only read.
template <class T>
decltype(auto) describe(const T& tensor) {
  if constexpr (std::is_base_of_v<TensorRef, T>) {
    return static_cast<const TensorRef&>(tensor);
  } else {
    return Input<const T>(tensor);
  }
}

}  // namespace detail

/// A list of tensors that someone else owns.
struct TensorRefs {
  TensorRefs(TensorRef* const* first, std::size_t count) : data(first), size(count) {}
  TensorRef& operator[](std::size_t i) const { return *data[i]; }

  TensorRef* const* data;
  std::size_t size;
};

}  // namespace inloop
