// The arrays of NumPy files, in memory.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "inloop/tensor_ref.hpp"

namespace inloop::cli {

/// A named tensor that owns its elements.
struct Array {
  std::string name;
  ElementType type = ElementType::undefined;
  Shape shape;
  bool column_major = false;
  std::string bytes;                 ///< In this machine's byte order.
  std::vector<std::string> strings;  ///< In place of the bytes, for that type.

  void resize(const Shape& to) {
    shape = to;
    if (type == ElementType::string) {
      strings.resize(shape.count());
    } else {
      bytes.resize(shape.count() * element_size(type));
    }
  }

  /// Valid while this array stays where it is. As an output, it takes the result's shape.
  TensorRef ref() {
    TensorRef tensor{.type = type, .strided = column_major, .shape = shape, .name = name, .object = this};
    tensor.data = type == ElementType::string ? static_cast<void*>(strings.data()) : bytes.data();
    std::int64_t stride = 1;
    for (std::size_t axis = 0; column_major && axis < shape.size(); stride *= shape[axis++]) {
      tensor.strides[axis] = stride;
    }
    tensor.resize = [](TensorRef& self, const Shape& result) {
      Array& array = *static_cast<Array*>(self.object);
      array.resize(result);
      self = array.ref();
    };
    return tensor;
  }
};

/// A list of tensors, as a model's calls take it.
class RefList {
 public:
  explicit RefList(std::vector<TensorRef> refs) : refs_(std::move(refs)) {
    for (TensorRef& ref : refs_) pointers_.push_back(&ref);
  }
  explicit RefList(std::vector<Array>& arrays) : RefList(refs_of(arrays)) {}
  RefList(const RefList&) = delete;
  RefList& operator=(const RefList&) = delete;

  operator TensorRefs() const { return {pointers_.data(), pointers_.size()}; }

 private:
  static std::vector<TensorRef> refs_of(std::vector<Array>& arrays) {
    std::vector<TensorRef> refs;
    for (Array& array : arrays) refs.push_back(array.ref());
    return refs;
  }

  std::vector<TensorRef> refs_;
  std::vector<TensorRef*> pointers_;
};

}  // namespace inloop::cli
