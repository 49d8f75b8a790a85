// Decoding a ValueInfoProto.
#include "onnx/value_reader.hpp"

#include "core/text.hpp"
#include "onnx/limits.hpp"
#include "onnx/tensor_reader.hpp"
#include "onnx/wire.hpp"

namespace inloop::onnx {
namespace {

// Field numbers, as in onnx.proto.
namespace value_proto {
enum : std::uint8_t { name = 1, type = 2 };
}
namespace type_proto {
enum : std::uint8_t { tensor = 1, sequence = 4, map = 5, sparse_tensor = 8, optional = 9 };
enum : std::uint8_t { elem_type = 1, shape = 2, value_type = 2 };
}  // namespace type_proto
namespace shape_proto {
enum : std::uint8_t { dim = 1, dim_value = 1, dim_param = 2 };
}

Dimension read_dimension(std::string_view message) {
  Dimension dimension;
  for (const Field& field : Fields(message)) {
    if (field.number == shape_proto::dim_value) dimension = {.length = std::max<std::int64_t>(field.integer(), -1)};
    if (field.number == shape_proto::dim_param) dimension = {.name = std::string(field.bytes())};
  }
  // Exporters write these for "unknown". As names they would tie unrelated axes to one length.
  for (const std::string_view unknown : {"?", "*", "-1", "None"}) {
    if (dimension.name == unknown) dimension.name.clear();
  }
  return dimension;
}

void read_tensor_type(std::string_view message, ValueInfo& info) {
  for (const Field& field : Fields(message)) {
    if (field.number == type_proto::elem_type) info.type = element_type(field.integer());
    if (field.number != type_proto::shape) continue;
    info.has_shape = true;
    for (const Field& axis : Fields(field.bytes())) {
      if (axis.number != shape_proto::dim) continue;
      if (info.shape.size() == Shape::max_rank) {
        fail("the rank of ", quote(info.name), " is above the limit of ", Shape::max_rank);
      }
      info.shape.push_back(read_dimension(axis.bytes()));
    }
  }
}

void read_type(std::string_view message, ValueInfo& info, int depth) {
  if (depth > max_nesting) fail("the type of ", quote(info.name), " nests deeper than the limit of ", max_nesting);
  const auto read_inner = [&](const Field& outer, std::uint32_t number) {
    for (const Field& field : Fields(outer.bytes())) {
      if (field.number == number) read_type(field.bytes(), info, depth + 1);
    }
  };
  for (const Field& field : Fields(message)) {
    switch (field.number) {
      case type_proto::sparse_tensor:
        info.kind = ValueKind::sparse_tensor;
        [[fallthrough]];
      case type_proto::tensor:
        read_tensor_type(field.bytes(), info);
        break;
      case type_proto::sequence:
        read_inner(field, type_proto::elem_type);
        if (info.kind == ValueKind::map) break;
        if (info.kind != ValueKind::tensor || info.optional) info.type = ElementType::undefined;
        info.kind = ValueKind::sequence;
        break;
      case type_proto::map:
        read_inner(field, type_proto::value_type);
        info.kind = ValueKind::map;
        break;
      case type_proto::optional:
        read_inner(field, type_proto::elem_type);
        info.optional = true;
        break;
      default:
        break;
    }
  }
}

}  // namespace

ValueInfo read_value_info(std::string_view message) {
  ValueInfo info{.has_shape = false};
  for (const Field& field : Fields(message)) {
    if (field.number == value_proto::name) info.name = field.bytes();
    if (field.number == value_proto::type) read_type(field.bytes(), info, 0);
  }
  return info;
}

}  // namespace inloop::onnx
