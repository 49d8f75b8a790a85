// Making a sparse constant dense.
#include <cstring>

#include "core/element.hpp"
#include "core/text.hpp"
#include "onnx/limits.hpp"
#include "onnx/tensor_reader.hpp"
#include "onnx/wire.hpp"

namespace inloop::onnx {
namespace {

// Field numbers, as in onnx.proto.
namespace sparse_proto {
enum : std::uint8_t { values = 1, indices = 2, dims = 3 };
}

std::int64_t signed_element(const Tensor& tensor, std::size_t position) {
  const std::size_t width = element_size(tensor.type);
  std::uint64_t bits = 0;
  std::memcpy(&bits, tensor.bytes.data() + position * width, width);
  const std::size_t unused = 64 - 8 * width;
  return static_cast<std::int64_t>(bits << unused) >> unused;
}

/// The row-major position of a sparse tensor's value `i`. Its indices are positions, or rows of coordinates.
std::size_t dense_position(const Tensor& indices, std::size_t i, const Tensor& dense) {
  const Shape shape = indices.shape.size() == 1 ? Shape{dense.shape.count()} : dense.shape;
  std::int64_t position = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t index = signed_element(indices, i * shape.size() + axis);
    if (index < 0 || index >= shape[axis]) {
      fail("sparse constant ", quote(dense.name), " has the index ", index, ", outside its shape ", dense.shape);
    }
    position = position * shape[axis] + index;
  }
  return static_cast<std::size_t>(position);
}

}  // namespace

Tensor TensorReader::sparse(std::string_view message) {
  Tensor values;
  Tensor indices;
  std::vector<std::int64_t> lengths;
  for (const Field& field : Fields(message)) {
    if (field.number == sparse_proto::values) values = dense(field.bytes());
    if (field.number == sparse_proto::indices) indices = dense(field.bytes());
    if (field.number == sparse_proto::dims) field.append_to(lengths);
  }
  Tensor tensor{.name = values.name, .type = values.type, .shape = checked_shape(lengths, values.name)};
  if (tensor.type == ElementType::undefined) fail("the file is corrupt: a sparse constant has no values");
  if (!is_listed(tensor.type)) return tensor;

  using enum ElementType;
  const std::size_t count = values.shape.count();
  const bool is_signed =
      indices.type == int8 || indices.type == int16 || indices.type == int32 || indices.type == int64;
  if (count != 0 && (!is_signed || (indices.shape != Shape{count} && indices.shape != Shape{count, lengths.size()}))) {
    fail("sparse constant ", quote(tensor.name), " has ", count, " values, but the indices ", indices.type,
         indices.shape);
  }
  const std::size_t width = element_size(tensor.type);
  densified_bytes_ += tensor.shape.count() * width;
  if (densified_bytes_ > max_densified_bytes) {
    fail("sparse constant ", quote(tensor.name), " of shape ", tensor.shape, " takes the model past the limit of ",
         max_densified_bytes >> 20U, " MiB for sparse constants made dense");
  }

  if (tensor.type == string) {
    tensor.strings.resize(tensor.shape.count());
    for (std::size_t i = 0; i < count; ++i) tensor.strings[dense_position(indices, i, tensor)] = values.strings[i];
    return tensor;
  }
  std::string bytes(tensor.shape.count() * width, '\0');
  for (std::size_t i = 0; i < count; ++i) {
    values.bytes.copy(&bytes[dense_position(indices, i, tensor) * width], width, i * width);
  }
  own(tensor, std::move(bytes));
  return tensor;
}

}  // namespace inloop::onnx
