// An engine's results as numbers, and how far another engine's may be from them.
#include "check/values.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "core/any_values.hpp"

namespace inloop::detail {

OutputValues::OutputValues(const AnyTensor& tensor)
    : shape(tensor.shape), is_floating(inloop::is_floating(tensor.type)) {
  const auto take = [&](const auto& values) { numbers.assign(values.begin(), values.end()); };
  if (is_floating) {
    take(values_as<double>(tensor));
  } else if (tensor.type == ElementType::string) {
    for (const std::string& each : std::span(static_cast<const std::string*>(tensor.data), shape.count())) {
      numbers.push_back(std::hash<std::string>()(each));
    }
  } else {
    take(values_as<std::int64_t>(tensor));
  }
}

double OutputValues::gap(const OutputValues& other, std::size_t i) const {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (shape != other.shape) return infinity;
  const long double a = numbers[i];
  const long double b = other.numbers[i];
  if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
  return std::isfinite(a) && std::isfinite(b) ? static_cast<double>(std::abs(a - b)) : infinity;
}

std::vector<OutputValues> results_of(const Model& model, Context& context, const Event& event) {
  event.set_on(context);
  context.run();
  std::vector<OutputValues> results;
  results.reserve(model.outputs().size());
  for (std::size_t i = 0; i < model.outputs().size(); ++i) results.emplace_back(context.any_output(i));
  return results;
}

std::vector<double> tolerances(const OutputValues& reference, const ValueInfo& info) {
  constexpr double absolute = 1e-5;
  constexpr double relative = 1e-4;
  const std::size_t count = reference.numbers.size();
  std::vector<double> scales(count);
  if (!reference.is_floating) return scales;
  // A column is known by its first element.
  const auto column_of = [&](std::size_t i) {
    std::size_t first = i;
    std::size_t stride = 1;
    for (std::size_t axis = reference.shape.size(); axis-- > 0;) {
      const auto length = static_cast<std::size_t>(reference.shape[axis]);
      const bool is_dynamic = info.shape.size() == reference.shape.size() && !info.shape[axis].is_fixed();
      if (is_dynamic && axis + 1 < reference.shape.size()) first -= i / stride % length * stride;
      stride *= length;
    }
    return first;
  };
  for (std::size_t i = 0; i < count; ++i) {
    double& scale = scales[column_of(i)];
    const auto value = static_cast<double>(reference.numbers[i]);
    if (std::isfinite(value)) scale = std::max(scale, std::abs(value));
  }
  std::vector<double> result(count);
  for (std::size_t i = 0; i < count; ++i) result[i] = absolute + relative * scales[column_of(i)];
  return result;
}

}  // namespace inloop::detail
