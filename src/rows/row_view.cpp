// A caller's tensors, seen as tables of rows.
#include "rows/row_view.hpp"

#include <algorithm>

#include "core/convert.hpp"
#include "model/shapes.hpp"

namespace inloop::detail {
namespace {

bool may_have_batch_axis(const ValueInfo& info) {
  return !info.has_shape || (!info.shape.empty() && (!info.shape[0].is_fixed() || info.shape[0].length == 1));
}

/// The number of values in one row, if the model fixes it.
std::optional<std::int64_t> row_size(const ValueInfo& info) {
  if (!info.has_shape) return std::nullopt;
  std::int64_t size = 1;
  for (std::size_t axis = may_have_batch_axis(info) ? 1 : 0; axis < info.shape.size(); ++axis) {
    if (!info.shape[axis].is_fixed() || __builtin_mul_overflow(size, info.shape[axis].length, &size)) {
      return std::nullopt;
    }
  }
  return size;
}

/// Gives flat values, or a column of single values, the axes of a table. Returns false if there are none that fit.
bool add_axes(const ValueInfo& info, std::int64_t rows, RowView& table) {
  TensorRef& tensor = table.tensor;
  const std::int64_t count = tensor.shape[0];
  if (rows == 0 ? count != 0 : count % rows != 0) return false;
  table.axis_added = !may_have_batch_axis(info);
  const std::int64_t size = rows == 0 ? row_size(info).value_or(0) : count / rows;
  const std::optional<Shape> row = info.has_shape ? shape_of_flat(size, info) : Shape{1, size};
  if (!row || (!table.axis_added && (*row)[0] != 1)) return false;
  tensor.flat = false;
  tensor.shape[0] = rows;
  for (std::size_t axis = table.axis_added ? 0 : 1; axis < row->size(); ++axis) {
    tensor.shape.push_back((*row)[axis]);
    tensor.strides[tensor.shape.size() - 1] = 0;  // Read only for a strided column, where these axes have length 1.
  }
  return true;
}

bool row_fits(const RowView& table, const ValueInfo& info) {
  Shape row;
  if (!table.axis_added) row.push_back(1);
  for (std::size_t axis = 1; axis < table.tensor.shape.size(); ++axis) row.push_back(table.tensor.shape[axis]);
  return fits(row, info);
}

void drop_first_axis(TensorRef& tensor) {
  if (tensor.strided) std::copy(tensor.strides + 1, tensor.strides + tensor.shape.size(), tensor.strides);
  tensor.shape = Shape(tensor.shape.begin() + 1, tensor.shape.end());
}

void set_row_step(RowView& table) {
  const TensorRef& tensor = table.tensor;
  std::int64_t elements = 1;
  for (std::size_t axis = 1; axis < tensor.shape.size(); ++axis) elements *= tensor.shape[axis];
  if (tensor.strided && elements != 0) elements = tensor.strides[0];
  table.row_step = elements * static_cast<std::int64_t>(element_size(tensor.type));
}

/// Returns false unless `given` is `rows` rows that each suit the input.
bool view_table(const ValueInfo& info, const TensorRef& given, std::int64_t rows, RowView& table) {
  table.tensor = given;
  table.tensor.vector = false;
  if (given.shape.empty() || !convertible(given.type, info.type)) return false;
  if (given.flat || (given.shape.size() == 1 && row_size(info) == 1)) {
    if (!add_axes(info, rows, table)) return false;
  } else {
    table.axis_added = info.has_shape && given.shape.size() > info.shape.size();
  }
  return table.tensor.shape[0] == rows && row_fits(table, info);
}

/// Makes the axes of `view`, from `first` on, walk through `given`. They are the caller's axes, but for those of
/// length 1; a flat tensor has one for them all.
void set_strides(const TensorRef& given, TensorRef& view, std::size_t first) {
  view.strided = true;
  std::size_t next = given.shape.size();
  std::int64_t inner = 1;
  for (std::size_t axis = view.shape.size(); axis-- > first; inner *= view.shape[axis]) {
    if (!given.strided || given.flat) {
      view.strides[axis] = inner * (given.strided ? given.strides[0] : 1);
    } else if (view.shape[axis] == 1) {
      view.strides[axis] = 0;
    } else {
      while (given.shape[--next] == 1) {
      }
      view.strides[axis] = given.strides[next];
    }
  }
}

}  // namespace

TensorRef RowView::row(std::int64_t number) const {
  TensorRef part = slice(number, 1);
  if (axis_added) drop_first_axis(part);
  return part;
}

std::optional<std::int64_t> count_rows(const TensorRef& given, const ValueInfo& info) {
  if (given.shape.empty()) return std::nullopt;
  if (!given.flat) return given.shape[0];
  const std::int64_t size = row_size(info).value_or(0);
  if (size == 0 || given.shape[0] % size != 0) return std::nullopt;
  return given.shape[0] / size;
}

void view_input(const ModelState& model, const TensorRef& given, std::int64_t rows, RowView& table) {
  const ValueInfo& info = model.signature.inputs[table.index];
  if (!view_table(info, given, rows, table)) {
    model.fail("input ", quote(info.name), " expects a table of ", rows, rows == 1 ? " row" : " rows", " of ", info,
               ", got ", given);
  }
  set_row_step(table);
}

void view_override(const ModelState& model, const TensorRef& given, std::int64_t rows, RowView& table) {
  const ValueInfo& info = model.signature.inputs[table.index];
  const std::optional<Shape> shape = shape_for(given, info);
  // Without a shape of the model's to go by, a table's first axis could not be told from the value's own.
  if (!info.has_shape || !shape || view_table(info, given, rows, table)) return view_input(model, given, rows, table);
  TensorRef repeated = {.data = given.data, .type = given.type, .shape = {rows}};
  const bool has_row_axis = !shape->empty() && (*shape)[0] == 1;
  for (std::size_t axis = has_row_axis ? 1 : 0; axis < shape->size(); ++axis) repeated.shape.push_back((*shape)[axis]);
  set_strides(given, repeated, 1);
  repeated.strides[0] = 0;
  view_input(model, repeated, rows, table);
}

void view_output(const ModelState& model, TensorRef& given, const Shape& result, RowView& table) {
  const ValueInfo& info = model.signature.outputs[table.index];
  const bool suits = convertible(info.type, given.type);
  if (suits && given.resize && (given.flat || given.shape != result)) given.resize(given, result);
  if (!suits || !(holds(given, result) || (result[0] == 0 && given.shape.count() == 0))) {
    model.fail("output ", quote(info.name), " is ", info.type, result, ", which cannot be stored in ", given);
  }
  table.tensor = given;
  TensorRef& tensor = table.tensor;
  tensor.flat = false;
  tensor.shape = result;
  tensor.strided = false;
  if (given.strided && result.count() != 0) set_strides(given, tensor, 0);
  set_row_step(table);
}

}  // namespace inloop::detail
