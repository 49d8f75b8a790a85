// Copies between a caller's tensors and row-major memory.
#include "core/convert.hpp"

#include <array>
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
void copy_element(const std::byte* from, std::byte* to) {
  if constexpr (std::is_same_v<From, std::string>) {
    *reinterpret_cast<std::string*>(to) = *reinterpret_cast<const std::string*>(from);
  } else {
    std::conditional_t<std::is_same_v<From, bool>, std::uint8_t, From> stored;
    std::memcpy(&stored, from, sizeof stored);
    const To result = convert<To>(static_cast<From>(stored));
    std::memcpy(to, &result, sizeof result);
  }
}

template <class From, class To>
void copy_row(const std::byte* from, std::int64_t from_step, std::byte* to, std::int64_t to_step, std::int64_t count) {
  // With constant steps the loop is vectorised.
  if (std::is_floating_point_v<To> && from_step == sizeof(From) && to_step == sizeof(To)) {
    for (std::int64_t i = 0; i < count; ++i) copy_element<From, To>(from + i * sizeof(From), to + i * sizeof(To));
  } else {
    for (std::int64_t i = 0; i < count; ++i) copy_element<From, To>(from + i * from_step, to + i * to_step);
  }
}

/// Cuts a tensor into rows along one axis, and calls `use(own, own_step, packed, packed_step, count)` for each. `own`
/// is where the row starts in the tensor, and `packed` is its offset in a row-major copy of `type`. Steps are in bytes.
template <class Use>
void for_each_row(const TensorRef& tensor, ElementType type, const Use& use) {
  const auto own_size = static_cast<std::int64_t>(element_size(tensor.type));
  const auto packed_size = static_cast<std::int64_t>(element_size(type));
  const auto count = static_cast<std::int64_t>(tensor.shape.count());
  auto* own = static_cast<std::byte*>(tensor.data);
  if (count == 0) return;
  if (!tensor.strided || count == 1) return use(own, own_size, 0, packed_size, count);
  const Shape& shape = tensor.shape;
  std::array<std::int64_t, Shape::max_rank> packed_steps{};
  std::array<std::int64_t, Shape::max_rank> index{};
  // A row costs a call, so a short last axis gives way to a longer one.
  constexpr std::int64_t long_enough = 16;
  std::size_t along = shape.size() - 1;
  std::int64_t step = packed_size;
  for (std::size_t axis = shape.size(); axis-- > 0; step *= shape[axis]) {
    packed_steps[axis] = step;
    if (shape[along] < long_enough && shape[axis] > shape[along]) along = axis;
  }
  std::int64_t packed = 0;
  for (std::int64_t done = 0; done < count; done += shape[along]) {
    use(own, tensor.strides[along] * own_size, packed, packed_steps[along], shape[along]);
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      if (axis == along) continue;
      const std::int64_t move = index[axis] + 1 < shape[axis] ? 1 : -index[axis];
      index[axis] += move;
      own += move * tensor.strides[axis] * own_size;
      packed += move * packed_steps[axis];
      if (move == 1) break;
    }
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
  if (is_plain(from, type)) return copy_bytes(to, from.data, from.shape.count() * element_size(type));
  const CopyRow copy = row_copier(from.type, type);
  for_each_row(from, type, [&](auto* own, auto own_step, auto packed, auto packed_step, auto count) {
    copy(own, own_step, static_cast<std::byte*>(to) + packed, packed_step, count);
  });
}

void copy_out(const void* from, ElementType type, const TensorRef& to) {
  if (to.copy_bits) return copy_packed(to, const_cast<void*>(from), type, true);
  if (is_plain(to, type)) return copy_bytes(to.data, from, to.shape.count() * element_size(type));
  const CopyRow copy = row_copier(type, to.type);
  for_each_row(to, type, [&](auto* own, auto own_step, auto packed, auto packed_step, auto count) {
    copy(static_cast<const std::byte*>(from) + packed, packed_step, own, own_step, count);
  });
}

}  // namespace inloop
