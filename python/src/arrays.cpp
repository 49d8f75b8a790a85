// NumPy arrays as the library's tensors.
#include "arrays.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "call.hpp"

namespace inloop::python {
namespace {

/// Looked up once, and kept for the life of the process.
struct NumPy {
  NumPy() {
    const nb::module_ numpy = nb::module_::import_("numpy");
    ndarray = nb::object(numpy.attr("ndarray")).release();
    empty = nb::object(numpy.attr("empty")).release();
    using enum ElementType;
    for (const ElementType type :
         {float16, float32, float64, int8, int16, int32, int64, uint8, uint16, uint32, uint64, boolean, string}) {
      dtypes[static_cast<std::size_t>(type)] =
          numpy.attr("dtype")(type == string ? "object" : to_string(type).c_str()).release();
    }
  }

  nb::handle ndarray;
  nb::handle empty;
  std::array<nb::handle, static_cast<std::size_t>(ElementType::bfloat16)> dtypes;
};

const NumPy& numpy() {
  // The GIL guards this. A static's own lock could deadlock against it, since an import lets other threads run.
  static const NumPy* found = nullptr;
  if (found == nullptr) found = new NumPy;
  return *found;
}

/// Undefined unless the elements are numbers of this machine's own size, alignment and byte order.
ElementType element_type(std::string_view format) {
  if (format.size() != 1) return ElementType::undefined;
  switch (format[0]) {
    case 'f':
      return ElementType::float32;
    case 'd':
      return ElementType::float64;
    case 'e':
      return ElementType::float16;
    case '?':
      return ElementType::boolean;
    case 'b':
      return ElementType::int8;
    case 'B':
      return ElementType::uint8;
    case 'h':
      return ElementType::int16;
    case 'H':
      return ElementType::uint16;
    case 'i':
      return ElementType::int32;
    case 'I':
      return ElementType::uint32;
    case 'l':
      return element_type_of<long>;
    case 'L':
      return element_type_of<unsigned long>;
    case 'q':
      return ElementType::int64;
    case 'Q':
      return ElementType::uint64;
    default:
      return ElementType::undefined;
  }
}

nb::object checked(PyObject* result) {
  if (result == nullptr) nb::raise_python_error();
  return nb::steal(result);
}

}  // namespace

nb::str to_str(std::string_view text) {
  return nb::borrow<nb::str>(
      checked(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "surrogateescape")));
}

std::string utf8(nb::handle text) {
  const auto bytes = nb::borrow<nb::bytes>(
      nb::isinstance<nb::bytes>(text) ? nb::borrow(text)
                                      : checked(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogateescape")));
  return {bytes.c_str(), bytes.size()};
}

std::vector<std::string> texts_of(nb::handle texts) {
  std::vector<std::string> result;
  for (const nb::handle text : texts) result.push_back(utf8(text));
  return result;
}

nb::list to_strs(const std::vector<std::string>& texts) {
  nb::list result;
  for (const std::string& text : texts) result.append(to_str(text));
  return result;
}

nb::str input_label(const Model& model, std::string_view name) {
  return to_str(model.name() + ": input \"" + std::string(name) + '"');
}

nb::object to_array(const AnyTensor& tensor) {
  OutputArray array;
  array.expect({}, tensor.type);
  array.resize(array, tensor.shape);
  const std::size_t count = tensor.shape.count();
  if (tensor.type == ElementType::string) {
    std::copy_n(static_cast<const std::string*>(tensor.data), count, static_cast<std::string*>(array.data));
  } else if (tensor.type == ElementType::bfloat16) {
    const auto* const halves = static_cast<const BFloat16*>(tensor.data);
    std::transform(halves, halves + count, static_cast<float*>(array.data),
                   [](BFloat16 half) { return std::bit_cast<float>(std::uint32_t{half.bits} << 16); });
  } else if (count != 0) {
    std::memcpy(array.data, tensor.data, count * element_size(tensor.type));
  }
  return array.take();
}

void InputArray::read(const Model& model, std::string_view input_name, nb::handle value) {
  name = input_name;
  if (value.type().is(numpy().ndarray) && borrow(value)) return;
  const auto info = std::ranges::find(model.inputs(), name, &ValueInfo::name);
  const bool may_have_names = info != model.inputs().end() && !info->labels.empty() && !PyList_Check(value.ptr());
  nb::object array = nb::borrow(value);
  if (may_have_names) {
    array = nb::module_::import_("inloop._frames").attr("as_features")(nb::cast(PyModel(model)), to_str(name), value);
  }
  array = nb::module_::import_("inloop._arrays").attr("plain")(input_label(model, name), array);
  if (!borrow(array)) read_strings(array);
}

bool InputArray::borrow(nb::handle array) {
  release();
  if (PyObject_GetBuffer(array.ptr(), &buffer_, PyBUF_RECORDS_RO) != 0) {
    PyErr_Clear();
    return false;
  }
  type = element_type(buffer_.format);
  if (type == ElementType::undefined) return false;
  data = buffer_.buf;
  shape = Shape(buffer_.shape, buffer_.shape + buffer_.ndim);
  strided = PyBuffer_IsContiguous(&buffer_, 'C') == 0;
  for (int axis = 0; strided && axis < buffer_.ndim; ++axis) {
    if (buffer_.strides[axis] % buffer_.itemsize != 0) return false;
    strides[axis] = buffer_.strides[axis] / buffer_.itemsize;
  }
  return true;
}

void InputArray::read_strings(nb::handle array) {
  for (const nb::handle item : array.attr("flat")) strings_.push_back(utf8(item));
  data = strings_.data();
  type = ElementType::string;
  strided = false;
  shape.clear();
  for (const nb::handle length : array.attr("shape")) shape.push_back(nb::cast<std::int64_t>(length));
}

void InputArray::release() {
  if (buffer_.obj != nullptr) PyBuffer_Release(&buffer_);
}

void OutputArray::expect(std::string_view output_name, ElementType element) {
  name = output_name;
  type = element == ElementType::bfloat16 ? ElementType::float32 : element;
  shape = {-1};  // It fits no result, so the array always takes the result's own shape.
  object = this;
  resize = [](TensorRef& self, const Shape& result) { static_cast<OutputArray*>(self.object)->allocate(result); };
}

void OutputArray::allocate(const Shape& result) {
  const nb::gil_scoped_acquire gil;
  const auto index = static_cast<std::size_t>(type);
  if (index >= numpy().dtypes.size() || !numpy().dtypes[index].is_valid()) {
    throw Error("output \"" + std::string(name) + "\" has a type that NumPy cannot hold");
  }
  const nb::object lengths = checked(PyTuple_New(static_cast<Py_ssize_t>(result.size())));
  for (std::size_t axis = 0; axis < result.size(); ++axis) {
    PyTuple_SetItem(lengths.ptr(), static_cast<Py_ssize_t>(axis), nb::int_(result[axis]).release().ptr());
  }
  array_ = numpy().empty(lengths, numpy().dtypes[index]);
  shape = result;
  if (type == ElementType::string) {
    strings_.resize(result.count());
    data = strings_.data();
    return;
  }
  Py_buffer buffer;
  if (PyObject_GetBuffer(array_.ptr(), &buffer, PyBUF_WRITABLE) != 0) nb::raise_python_error();
  data = buffer.buf;
  PyBuffer_Release(&buffer);
}

nb::object OutputArray::take() {
  if (!strings_.empty()) {
    const nb::object flat = array_.attr("reshape")(-1);
    for (std::size_t i = 0; i < strings_.size(); ++i) flat[i] = to_str(strings_[i]);
  }
  return std::move(array_);
}

}  // namespace inloop::python
