// NumPy arrays as the library's tensors.
#pragma once

#include <nanobind/nanobind.h>

#include <string>
#include <string_view>
#include <vector>

#include "inloop/model.hpp"

namespace inloop::python {

namespace nb = nanobind;

/// A model's text, which need not be valid UTF-8. utf8() gives the same bytes back.
nb::str to_str(std::string_view text);
std::string utf8(nb::handle text);
nb::list to_strs(const std::vector<std::string>& texts);
std::vector<std::string> texts_of(nb::handle texts);

/// `model.onnx: input "x"`
nb::str input_label(const Model& model, std::string_view name);

/// A new NumPy array with a copy of the elements.
nb::object to_array(const AnyTensor& tensor);

/// The elements of anything that NumPy can read as an array. They are used in place if the library can read them so.
class InputArray : public TensorRef {
 public:
  InputArray() = default;
  InputArray(const InputArray&) = delete;
  InputArray& operator=(const InputArray&) = delete;
  ~InputArray() { release(); }

  void read(const Model& model, std::string_view input_name, nb::handle value);

 private:
  bool borrow(nb::handle array);
  void read_strings(nb::handle array);
  void release();

  Py_buffer buffer_{};
  std::vector<std::string> strings_;
};

/// A result that becomes a new NumPy array once its shape is known. It may be resized with or without the GIL.
class OutputArray : public TensorRef {
 public:
  /// NumPy has no bfloat16, so that is given as float32.
  void expect(std::string_view output_name, ElementType element);
  nb::object take();

 private:
  void allocate(const Shape& result);

  nb::object array_;
  std::vector<std::string> strings_;
};

}  // namespace inloop::python
