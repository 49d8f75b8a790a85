// The loops of gathers and scatters.
#pragma once

#include <optional>

#include "native/primitives/primitives.hpp"

namespace inloop::native {

/// Two loops over a table, the indices into it, and the values that are read from it or written to it.
struct Indexed {
  enum Operand : std::uint8_t { values, indices, table };

  std::byte* const* at;
  std::int64_t rows, columns;
  std::int64_t row_step[3], column_step[3];
  /// Of the table's indexed axis.
  std::int64_t length, stride;
};

using IndexedKernel = void (*)(const Indexed&);

/// Gathers, unless there is an update.
IndexedKernel indexed_kernel(ElementType type, std::int64_t element_bytes, std::optional<Update> update);

/// Gathers the same few float32 columns from each row with one shuffle. Returns false unless they lie within a vector.
bool pick_columns(const Kernels& kernels, const Indexed& p);

}  // namespace inloop::native
