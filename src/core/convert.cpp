#include "core/convert.hpp"

#include <cstring>
#include <limits>
#include <memory>
#include <utility>

#include "core/element.hpp"

namespace inloop {
namespace {

template <class T>
constexpr bool is_half = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;

template <class To, class From>
To convert(From value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (is_half<From>) {
    return convert<To>(to_double(value));
  } else if constexpr (std::is_same_v<To, Float16>) {
    return to_float16(static_cast<double>(value));
  } else if constexpr (std::is_same_v<To, BFloat16>) {
    return to_bfloat16(static_cast<double>(value));
  } else {
    if constexpr (std::is_integral_v<To> && std::is_integral_v<From>) {
      // The unary plus promotes bool, which the comparisons refuse.
      if (std::cmp_less(+value, +std::numeric_limits<To>::min()) ||
          std::cmp_greater(+value, +std::numeric_limits<To>::max())) {
        fail("the value ", +value, " is out of the range of ", element_type_of<To>);
      }
    }
    return static_cast<To>(value);
  }
}

template <class From, class To>
void copy_row(const std::byte* from, std::int64_t from_step, std::byte* to, std::int64_t to_step, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) {
    if constexpr (std::is_same_v<From, std::string>) {
      *reinterpret_cast<std::string*>(to + i * to_step) = *reinterpret_cast<const std::string*>(from + i * from_step);
    } else {
      From value;
      if constexpr (std::is_same_v<From, bool>) {
        value = from[i * from_step] != std::byte{0};
      } else {
        std::memcpy(&value, from + i * from_step, sizeof value);
      }
      const To result = convert<To>(value);
      std::memcpy(to + i * to_step, &result, sizeof result);
    }
  }
}

/// Calls `use(first, step, count)`, in bytes, for each run of the tensor's elements in row-major order.
template <class Use>
void for_each_row(const TensorRef& tensor, const Use& use) {
  const auto size = static_cast<std::int64_t>(element_size(tensor.type));
  const auto count = static_cast<std::int64_t>(tensor.shape.count());
  auto* const data = static_cast<std::byte*>(tensor.data);
  if (count == 0) return;
  if (!tensor.strided || count == 1) return use(data, size, count);
  std::size_t last = tensor.shape.size() - 1;
  while (tensor.shape[last] == 1) --last;
  for (std::int64_t row = 0; row < count / tensor.shape[last]; ++row) {
    std::int64_t offset = 0;
    std::int64_t rest = row;
    for (std::size_t axis = last; rest != 0 && axis-- > 0; rest /= tensor.shape[axis]) {
      offset += rest % tensor.shape[axis] * tensor.strides[axis];
    }
    use(data + offset * size, tensor.strides[last] * size, tensor.shape[last]);
  }
}

/// Copies between packed bools and elements of `type`, through a block of plain bools.
void copy_packed(const TensorRef& bits, void* elements, ElementType type, bool store) {
  const std::size_t count = bits.shape.count();
  if (count == 0) return;
  if (type == ElementType::boolean) return bits.copy_bits(bits, static_cast<bool*>(elements), store);
  const auto size = static_cast<std::int64_t>(element_size(type));
  auto* const data = static_cast<std::byte*>(elements);
  if (store) {
    const auto bools = std::make_unique<bool[]>(count);
    row_copier(type, ElementType::boolean)(data, size, reinterpret_cast<std::byte*>(bools.get()), 1,
                                           static_cast<std::int64_t>(count));
    return bits.copy_bits(bits, bools.get(), true);
  }
  // Unpacked into the end of the destination, each bool is read before a wider element overwrites it.
  const CopyRow widen = row_copier(ElementType::boolean, type);
  std::byte* const bools = data + count * (size - 1);
  bits.copy_bits(bits, reinterpret_cast<bool*>(bools), false);
  widen(bools, 1, data, size, static_cast<std::int64_t>(count));
}

}  // namespace

bool convertible(ElementType from, ElementType to) {
  if (from == ElementType::string || to == ElementType::string) return from == to;
  return is_floating(to) || !is_floating(from);
}

CopyRow row_copier(ElementType from, ElementType to) {
  if (!convertible(from, to)) fail("cannot convert ", from, " to ", to);
  if (from == ElementType::string) return copy_row<std::string, std::string>;
  return with_numeric_type(from, [&]<class From>(From) {
    return with_numeric_type(to, []<class To>(To) -> CopyRow {
      if constexpr (std::is_integral_v<To> && !std::is_integral_v<From>) {
        return nullptr;
      } else {
        return copy_row<From, To>;
      }
    });
  });
}

void copy_in(const TensorRef& from, void* to, ElementType type) {
  if (from.copy_bits) return copy_packed(from, to, type, false);
  const CopyRow copy = row_copier(from.type, type);
  const auto size = static_cast<std::int64_t>(element_size(type));
  auto* next = static_cast<std::byte*>(to);
  for_each_row(from, [&](const std::byte* first, std::int64_t step, std::int64_t count) {
    copy(first, step, next, size, count);
    next += count * size;
  });
}

void copy_out(const void* from, ElementType type, const TensorRef& to) {
  if (to.copy_bits) return copy_packed(to, const_cast<void*>(from), type, true);
  const CopyRow copy = row_copier(type, to.type);
  const auto size = static_cast<std::int64_t>(element_size(type));
  const auto* next = static_cast<const std::byte*>(from);
  for_each_row(to, [&](std::byte* first, std::int64_t step, std::int64_t count) {
    copy(next, size, first, step, count);
    next += count * size;
  });
}

}  // namespace inloop
