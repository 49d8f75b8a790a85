// Element types, shapes and views.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <type_traits>

#include "error.hpp"

namespace inloop {

/// Numbered as in ONNX.
enum class ElementType : std::uint8_t {
  undefined = 0,
  float32 = 1,
  uint8 = 2,
  int8 = 3,
  uint16 = 4,
  int16 = 5,
  int32 = 6,
  int64 = 7,
  string = 8,
  boolean = 9,
  float16 = 10,
  float64 = 11,
  uint32 = 12,
  uint64 = 13,
  bfloat16 = 16,
};

/// The elements of float16 and bfloat16 tensors. The tuple call converts them to and from float.
struct Float16 {
  std::uint16_t bits;
};
struct BFloat16 {
  std::uint16_t bits;
};

namespace detail {

/// Specialised for C++ types that are neither integers nor listed here, such as Eigen::half.
template <class T>
struct ElementTypeOf {
  static constexpr ElementType find() {
    using E = ElementType;
    if (std::is_same_v<T, float>) return E::float32;
    if (std::is_same_v<T, double>) return E::float64;
    if (std::is_same_v<T, bool>) return E::boolean;
    if (std::is_same_v<T, Float16>) return E::float16;
    if (std::is_same_v<T, BFloat16>) return E::bfloat16;
    if (std::is_same_v<T, std::string>) return E::string;
    if (!std::is_integral_v<T>) return E::undefined;
    if (sizeof(T) == 1) return std::is_signed_v<T> ? E::int8 : E::uint8;
    if (sizeof(T) == 2) return std::is_signed_v<T> ? E::int16 : E::uint16;
    if (sizeof(T) == 4) return std::is_signed_v<T> ? E::int32 : E::uint32;
    if (sizeof(T) == 8) return std::is_signed_v<T> ? E::int64 : E::uint64;
    return E::undefined;
  }
  static constexpr ElementType value = find();
};

[[noreturn]] INLOOP_API void throw_rank_too_high();

}  // namespace detail

/// The element type of T; undefined if T is not an element.
template <class T>
inline constexpr ElementType element_type_of = detail::ElementTypeOf<std::remove_cv_t<T>>::value;

/// The lengths of a tensor's axes, stored inline.
class Shape {
 public:
  static constexpr std::size_t max_rank = 12;

  /// The length of an axis, from an integer of any type, so that `{jets.size(), 4}` compiles.
  struct Length {
    template <class I, std::enable_if_t<std::is_integral_v<I> || std::is_enum_v<I>, int> = 0>
    constexpr Length(I length) : value(static_cast<std::int64_t>(length)) {}
    std::int64_t value;
  };

  Shape() = default;
  Shape(std::initializer_list<Length> lengths) {
    for (const Length length : lengths) push_back(length.value);
  }
  template <class Iterator, class = decltype(*std::declval<Iterator&>())>
  Shape(Iterator first, Iterator last) {
    for (; first != last; ++first) push_back(static_cast<std::int64_t>(*first));
  }

  /// The number of axes.
  std::size_t size() const { return rank_; }
  bool empty() const { return rank_ == 0; }
  /// The number of elements in a tensor of this shape.
  std::size_t count() const {
    std::size_t product = 1;
    for (const std::int64_t length : *this) product *= static_cast<std::size_t>(length);
    return product;
  }

  std::int64_t operator[](std::size_t axis) const { return lengths_[axis]; }
  std::int64_t& operator[](std::size_t axis) { return lengths_[axis]; }
  const std::int64_t* data() const { return lengths_; }
  const std::int64_t* begin() const { return lengths_; }
  const std::int64_t* end() const { return lengths_ + rank_; }

  void clear() { rank_ = 0; }
  void push_back(std::int64_t length) {
    if (rank_ == max_rank) detail::throw_rank_too_high();
    lengths_[rank_++] = length;
  }

  friend bool operator==(const Shape& a, const Shape& b) {
    if (a.rank_ != b.rank_) return false;
    for (std::size_t axis = 0; axis < a.rank_; ++axis) {
      if (a[axis] != b[axis]) return false;
    }
    return true;
  }
  friend bool operator!=(const Shape& a, const Shape& b) { return !(a == b); }

 private:
  std::size_t rank_ = 0;
  // Left unset past the rank: clearing them is a measurable part of a small model's call.
  std::int64_t lengths_[max_rank];
};

/// A row-major tensor in memory that someone else owns.
template <class T>
class TensorView {
 public:
  TensorView() : shape_{0} {}
  TensorView(T* data, const Shape& shape) : data_(data), shape_(shape) {}
  template <class U, std::enable_if_t<std::is_same_v<const U, T>, int> = 0>
  TensorView(const TensorView<U>& other) : data_(other.data()), shape_(other.shape()) {}

  T* data() const { return data_; }
  /// The number of elements.
  std::size_t size() const { return shape_.count(); }
  const Shape& shape() const { return shape_; }
  T* begin() const { return data_; }
  T* end() const { return data_ + size(); }

  /// The element at a row-major position. Unchecked.
  T& operator[](std::size_t position) const { return data_[position]; }
  /// The element at one index per axis. Unchecked.
  template <class... Index>
  T& operator()(Index... index) const {
    std::int64_t position = 0;
    [[maybe_unused]] std::size_t axis = 0;
    ((position = position * shape_[axis++] + static_cast<std::int64_t>(index)), ...);
    return data_[position];
  }

 private:
  T* data_ = nullptr;
  Shape shape_;
};

/// A row-major tensor whose element type is known only at run time.
struct AnyTensor {
  void* data = nullptr;
  ElementType type = ElementType::undefined;
  Shape shape;
};

/// "float32", "bool", ...
INLOOP_API std::string to_string(ElementType type);
/// "[1, 25, 23]"
INLOOP_API std::string to_string(const Shape& shape);
/// Bytes per element; for strings, the size of a std::string.
INLOOP_API std::size_t element_size(ElementType type);

}  // namespace inloop
