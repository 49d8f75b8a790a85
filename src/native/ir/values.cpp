// The contents of tensors that are known at load, or that follow from shapes.
#include "native/ir/values.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/element.hpp"
#include "native/kernels/kernels.hpp"
#include "native/limits.hpp"

namespace inloop::native {
namespace {

template <class To>
To element_at(const Buffer& buffer, std::int64_t position) {
  const auto at = [&]<class T>(T) { return reinterpret_cast<const T*>(buffer.constant.data())[position]; };
  if (buffer.type == ElementType::float16) return cast_element<To>(to_double(at(Float16{})));
  if (buffer.type == ElementType::bfloat16) return cast_element<To>(to_double(at(BFloat16{})));
  return with_native_type(buffer.type, [&](auto element) { return cast_element<To>(at(element)); });
}

}  // namespace

std::vector<std::int64_t> element_offsets(const Tensor& x) {
  if (x.size() == 0) return {};
  std::vector<std::int64_t> offsets = {x.offset.factor};
  for (std::size_t axis = x.rank(); axis-- > 0;) {
    const std::size_t inner = offsets.size();
    for (std::int64_t i = 1; i < x.shape[axis].factor; ++i) {
      for (std::size_t j = 0; j < inner; ++j) offsets.push_back(offsets[j] + i * x.strides[axis].factor);
    }
  }
  return offsets;
}

std::vector<double> constant_values(const Tensor& x) {
  if (!x.is_constant()) fail("a tensor of ", x, " must be a constant");
  std::vector<double> values;
  for (const std::int64_t offset : element_offsets(x)) values.push_back(element_at<double>(*x.buffer, offset));
  return values;
}

std::optional<double> uniform_value(const Tensor& x) {
  if (!x.buffer->constant.data() || !x.offset.known() || x.size() == 0 || x.buffer->size == 0) return std::nullopt;
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    if (x.shape[axis] != 1 && x.strides[axis] != 0) return std::nullopt;
  }
  return element_at<double>(*x.buffer, x.offset.factor);
}

std::optional<Tensor> constant_row(const Tensor& x) {
  Tensor row = {x.buffer, {x.shape.back()}, {x.strides.back()}, x.offset};
  if (!row.is_constant() || x.buffer->size == 0) return std::nullopt;
  for (std::size_t axis = 0; axis + 1 < x.rank(); ++axis) {
    if (x.shape[axis] != 1 && x.strides[axis] != 0) return std::nullopt;
  }
  return row;
}

bool counts_from_zero(const Tensor& x) {
  return x.is_constant() && x.rank() == 1 && (x.type() == ElementType::int32 || x.type() == ElementType::int64) &&
         std::ranges::equal(constant_values(x), std::views::iota(std::int64_t{0}, x.size().factor));
}

bool is_power_of_two(double value) {
  int exponent = 0;
  return std::abs(std::frexp(value, &exponent)) == 0.5;
}

bool is_moderate(double factor) { return std::abs(factor) > 1e-9 && std::abs(factor) < 1e9; }

std::optional<Dims> known_dims(const Tensor& x) {
  const Buffer& buffer = *x.buffer;
  if (is_floating(x.type()) || x.type() == ElementType::string || !(buffer.symbolic || buffer.constant.data()) ||
      !x.has_known_layout() || x.size().factor > limits::shape_values) {
    return std::nullopt;
  }
  Dims values;
  for (const std::int64_t offset : element_offsets(x)) {
    values.push_back(buffer.symbolic ? (*buffer.symbolic)[offset] : element_at<std::int64_t>(buffer, offset));
  }
  return values;
}

}  // namespace inloop::native
