// The loops of gathers and scatters.
#include "native/primitives/indexed.hpp"

#include <algorithm>

#include "native/primitives/combine.hpp"

namespace inloop::native {
namespace {

/// Calls `move(value, entry)` for each element, in an order that keeps that of the writes to any one entry.
template <class T, class Move>
void for_each_indexed(const Indexed& given, const Move& move) {
  using enum Indexed::Operand;
  const Indexed p = given;
  const auto* const index = reinterpret_cast<const std::int64_t*>(p.at[indices]);
  T* const value = reinterpret_cast<T*>(p.at[values]);
  T* const entry = reinterpret_cast<T*>(p.at[table]);
  const auto run = [&](T* __restrict v, T* __restrict e, std::int64_t count, const std::int64_t* step) {
    if (step[values] == 1 && step[table] == 1) {
      for (std::int64_t i = 0; i < count; ++i) move(v[i], e[i]);
    } else {
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < count; ++i) move(v[i * step[values]], e[i * step[table]]);
    }
  };
  if (p.column_step[indices] != 0 && p.row_step[indices] == 0 && p.row_step[table] != 0 && p.rows > p.columns) {
    constexpr std::int64_t block = 32;  // Rows that stay in the cache from one column to the next.
    for (std::int64_t row = 0; row < p.rows; row += block) {
      T* const v = value + row * p.row_step[values];
      T* const e = entry + row * p.row_step[table];
      for (std::int64_t column = 0; column < p.columns; ++column) {
        const std::int64_t chosen = wrap_index(index[column * p.column_step[indices]], p.length) * p.stride;
        run(v + column * p.column_step[values], e + column * p.column_step[table] + chosen,
            std::min(block, p.rows - row), p.row_step);
      }
    }
    return;
  }
  for (std::int64_t row = 0; row < p.rows; ++row) {
    const std::int64_t* const i = index + row * p.row_step[indices];
    T* const v = value + row * p.row_step[values];
    T* const e = entry + row * p.row_step[table];
    if (p.column_step[indices] == 0) {
      run(v, e + wrap_index(*i, p.length) * p.stride, p.columns, p.column_step);
      continue;
    }
    for (std::int64_t column = 0; column < p.columns; ++column) {
      const std::int64_t chosen = wrap_index(i[column * p.column_step[indices]], p.length) * p.stride;
      move(v[column * p.column_step[values]], e[column * p.column_step[table] + chosen]);
    }
  }
}

template <class T>
void take(const Indexed& p) {
  for_each_indexed<T>(p, [](T& value, const T& entry) { value = entry; });
}

template <class T>
void put(const Indexed& p) {
  for_each_indexed<T>(p, [](const T& value, T& entry) { entry = value; });
}

template <class T, Reduction Kind>
void put_combined(const Indexed& p) {
  for_each_indexed<T>(p, [](const T& value, T& entry) { entry = combine(Kind, entry, value); });
}

}  // namespace

IndexedKernel indexed_kernel(ElementType type, std::int64_t element_bytes, std::optional<Update> update) {
  if (!update || update == Update::replace) {
    const auto of = [&]<class T>(T) { return update ? put<T> : take<T>; };
    if (element_bytes <= 2) return element_bytes == 1 ? of(std::uint8_t{}) : of(std::uint16_t{});
    return element_bytes == 4 ? of(std::uint32_t{}) : of(std::uint64_t{});
  }
  return with_native_type(type, [&]<class T>(T) -> IndexedKernel {
    switch (*update) {
      case Update::add:
        return put_combined<T, Reduction::sum>;
      case Update::mul:
        return put_combined<T, Reduction::product>;
      case Update::min:
        return put_combined<T, Reduction::min>;
      default:
        return put_combined<T, Reduction::max>;
    }
  });
}

bool pick_columns(const Kernels& kernels, const Indexed& p) {
  using enum Indexed::Operand;
  const std::int64_t lanes = kernels.float32.lanes;
  if (p.rows < 4 || p.columns > lanes || p.row_step[indices] != 0 || p.column_step[table] != 0) return false;
  std::int32_t positions[Storage::slack / sizeof(float)] = {};
  for (std::int64_t i = 0; i < p.columns; ++i) {
    const std::int64_t position =
        wrap_index(reinterpret_cast<const std::int64_t*>(p.at[indices])[i * p.column_step[indices]], p.length) *
        p.stride;
    if (position < 0 || position >= lanes) return false;
    positions[i] = static_cast<std::int32_t>(position);
  }
  kernels.pick({p.at[table], p.at[values], p.rows, p.columns, p.row_step[table]}, positions);
  return true;
}

}  // namespace inloop::native
