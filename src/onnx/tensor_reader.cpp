// Decoding a TensorProto.
#include "onnx/tensor_reader.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "core/element.hpp"
#include "core/text.hpp"
#include "onnx/limits.hpp"
#include "onnx/wire.hpp"

namespace inloop::onnx {
namespace {

// Field numbers, as in onnx.proto.
namespace tensor_proto {
enum : std::uint8_t {
  dims = 1,
  data_type = 2,
  float_data = 4,
  int32_data = 5,
  string_data = 6,
  int64_data = 7,
  name = 8,
  raw_data = 9,
  double_data = 10,
  uint64_data = 11,
  external_data = 13,
  data_location = 14,
};
}
namespace entry_proto {
enum : std::uint8_t { key = 1, value = 2 };
}

/// The field that holds values of this type when they are not raw; 0 for a type that ElementType does not list.
std::uint32_t typed_field(ElementType type) {
  using enum ElementType;
  switch (type) {
    case float32:
      return tensor_proto::float_data;
    case float64:
      return tensor_proto::double_data;
    case int64:
      return tensor_proto::int64_data;
    case uint32:
    case uint64:
      return tensor_proto::uint64_data;
    case string:
      return tensor_proto::string_data;
    case int8:
    case uint8:
    case int16:
    case uint16:
    case int32:
    case boolean:
    case float16:
    case bfloat16:
      return tensor_proto::int32_data;
    default:
      return 0;
  }
}

/// The raw size of a tensor whose type ElementType does not list; none if it is newer than this reader.
std::optional<std::size_t> packed_size(const Tensor& tensor) {
  // Complex64 and 128, bfloat16, four float8, uint4, int4, float4, float8e8m0, uint2, int2 and two float6.
  constexpr std::size_t first = 14;
  constexpr std::array<std::size_t, 15> bits = {64, 128, 16, 8, 8, 8, 8, 4, 4, 4, 8, 2, 2, 6, 6};
  const std::size_t position = static_cast<std::size_t>(tensor.type) - first;
  if (position >= bits.size()) return std::nullopt;
  return (tensor.shape.count() * bits[position] + 7) / 8;
}

void read_typed(Tensor& tensor, std::string_view message) {
  const std::uint32_t number = typed_field(tensor.type);
  const std::size_t width = element_size(tensor.type);
  std::string bytes;
  for (const Field& field : Fields(message)) {
    if (field.number != number) continue;
    if (number == tensor_proto::string_data) {
      tensor.strings.emplace_back(field.bytes());
    } else if (number == tensor_proto::float_data || number == tensor_proto::double_data) {
      // One packed run, which is the rule, is used in place.
      if (tensor.bytes.empty()) {
        tensor.bytes = field.fixed(width);
      } else {
        bytes += field.fixed(width);
      }
    } else {
      std::vector<std::int64_t> values;
      field.append_to(values);
      for (std::int64_t value : values) {
        if (tensor.type == ElementType::boolean) value = value != 0 ? 1 : 0;
        bytes.append(reinterpret_cast<const char*>(&value), width);
      }
    }
  }
  if (!bytes.empty()) own(tensor, std::move(bytes.insert(0, tensor.bytes)));
}

/// Where a tensor lies in an external weight file.
struct External {
  std::string location;
  std::size_t offset = 0;
  std::size_t length = 0;  ///< 0 if not given.

  void read_entry(std::string_view message) {
    std::string_view key;
    std::string_view value;
    for (const Field& field : Fields(message)) {
      if (field.number == entry_proto::key) key = field.bytes();
      if (field.number == entry_proto::value) value = field.bytes();
    }
    if (key == "location") location = value;
    if ((key != "offset" && key != "length") || value.empty()) return;
    const char* last = value.data() + value.size();
    const auto [end, error] = std::from_chars(value.data(), last, key == "offset" ? offset : length);
    if (error != std::errc() || end != last) {
      fail("the file is corrupt: external data has the ", key, " ", quote(value));
    }
  }

  std::string_view cut(std::string_view file, const Tensor& tensor, std::size_t expected) const {
    const std::size_t size = length != 0 ? length : expected;
    if (offset > file.size() || size > file.size() - offset) {
      fail("the external weight file ", quote(location), " is cut short: it has ", file.size(), " bytes, and constant ",
           quote(tensor.name), " needs ", size, " from byte ", offset);
    }
    return file.substr(offset, size);
  }
};

}  // namespace

ElementType element_type(std::int64_t number) {
  if (number < 0 || number > UINT8_MAX) fail("the file is corrupt: there is no element type ", number);
  return static_cast<ElementType>(number);
}

Shape TensorReader::checked_shape(const std::vector<std::int64_t>& lengths, const std::string& name) {
  if (lengths.size() > Shape::max_rank) {
    fail("constant ", quote(name), " has rank ", lengths.size(), "; the limit is ", Shape::max_rank);
  }
  const Shape shape(lengths.begin(), lengths.end());
  std::size_t count = 1;
  for (const std::int64_t length : shape) {
    if (length < 0 || __builtin_mul_overflow(count, std::max<std::int64_t>(length, 1), &count) ||
        count > max_elements) {
      fail("the file is corrupt: constant ", quote(name), " has the impossible shape ", shape);
    }
  }
  return shape;
}

void own(Tensor& tensor, std::string bytes) {
  tensor.decoded = std::make_shared<const std::string>(std::move(bytes));
  tensor.bytes = *tensor.decoded;
}

Tensor TensorReader::dense(std::string_view message) const {
  Tensor tensor;
  std::vector<std::int64_t> lengths;
  std::optional<std::string_view> raw;
  External external;
  bool is_external = false;
  for (const Field& field : Fields(message)) {
    if (field.number == tensor_proto::dims) field.append_to(lengths);
    if (field.number == tensor_proto::data_type) tensor.type = element_type(field.integer());
    if (field.number == tensor_proto::name) tensor.name = field.bytes();
    if (field.number == tensor_proto::raw_data) raw = field.bytes();
    if (field.number == tensor_proto::external_data) external.read_entry(field.bytes());
    if (field.number == tensor_proto::data_location) is_external = field.integer() == 1;
  }
  tensor.shape = checked_shape(lengths, tensor.name);
  if (tensor.type == ElementType::undefined) fail("the file is corrupt: constant ", quote(tensor.name), " has no type");

  const bool is_string = tensor.type == ElementType::string;
  const std::optional<std::size_t> size =
      is_listed(tensor.type) ? tensor.shape.count() * (is_string ? 1 : element_size(tensor.type)) : packed_size(tensor);
  if (is_external) raw = external.cut(weights_(external.location), tensor, size.value_or(0));
  if (!is_listed(tensor.type) && !raw) return tensor;
  if (raw && !is_string) {
    tensor.bytes = *raw;
  } else {
    read_typed(tensor, message);
  }

  const std::size_t found = is_string ? tensor.strings.size() : tensor.bytes.size();
  if (found != size.value_or(found)) {
    fail("the file is corrupt: constant ", quote(tensor.name), " is ", tensor.type, tensor.shape, " but holds ", found,
         is_string ? " strings" : " bytes");
  }
  if (tensor.type == ElementType::boolean && raw) {
    // A C++ bool may only be 0 or 1.
    std::string bools(tensor.bytes);
    for (char& value : bools) value = value != 0 ? 1 : 0;
    own(tensor, std::move(bools));
  }
  return tensor;
}

}  // namespace inloop::onnx
