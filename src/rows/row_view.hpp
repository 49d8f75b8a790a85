// A caller's tensors, seen as tables of rows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "model/model_state.hpp"

namespace inloop::detail {

struct RowView {
  /// Leaves the lengths and strides unset: clearing them is a tenth of the call for an event's few rows.
  explicit RowView(std::size_t position) : index(position) {}

  /// Rows `first` to `first + count`.
  TensorRef slice(std::int64_t first, std::int64_t count) const {
    TensorRef part = tensor;
    part.data = static_cast<std::byte*>(tensor.data) + first * row_step;
    part.shape[0] = count;
    return part;
  }
  /// One row, in the shape that the model itself takes.
  TensorRef row(std::int64_t number) const;

  std::size_t index;          ///< Among the model's inputs, or its outputs.
  TensorRef tensor;           ///< Never flat. Its first axis is the rows.
  std::int64_t row_step = 0;  ///< In bytes.
  bool axis_added = false;    ///< The rows come before the model's axes, and not in place of its first.
};

/// The number of rows in `given`, if that tensor alone tells.
std::optional<std::int64_t> count_rows(const TensorRef& given, const ValueInfo& info);

/// Throws unless `given` is `rows` rows that each suit the input.
void view_input(const ModelState& model, const TensorRef& given, std::int64_t rows, RowView& table);

/// The same, for an input that has a default. If `given` is no such table but suits the input, it serves every row.
void view_override(const ModelState& model, const TensorRef& given, std::int64_t rows, RowView& table);

/// Resizes `given` if it can be, and throws unless it then holds `result`, whose first axis is the rows.
void view_output(const ModelState& model, TensorRef& given, const Shape& result, RowView& table);

}  // namespace inloop::detail
