// The operators that keep empty tensors and zero divisors from ONNX Runtime's kernels. Each otherwise copies its input.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <map>
#include <span>

#include "core/element.hpp"
#include "ort/operators.hpp"

namespace inloop::ort {
namespace {

using Lengths = std::vector<std::int64_t>;

Lengths lengths_of(const Ort::ConstValue& value) { return value.GetTensorTypeAndShapeInfo().GetShape(); }

ElementType type_of(const Ort::ConstValue& value) {
  return static_cast<ElementType>(value.GetTensorTypeAndShapeInfo().GetElementType());
}

template <class T>
std::span<const T> elements_of(const Ort::ConstValue& value) {
  return {data_of<T>(value), value.GetTensorTypeAndShapeInfo().GetElementCount()};
}

/// The result, with these lengths, is zeros or else a copy of the first input.
void give(Ort::KernelContext& context, const Lengths& lengths, bool zeros) {
  const Ort::ConstValue input = context.GetInput(0);
  Ort::UnownedValue result = context.GetOutput(0, lengths);
  const std::size_t count = result.GetTensorTypeAndShapeInfo().GetElementCount();
  const ElementType type = type_of(input);
  if (count == 0) return;
  if (type == ElementType::string) {
    for (std::size_t i = 0; i < count; ++i) {
      result.FillStringTensorElement(zeros ? "" : input.GetStringTensorElement(i).c_str(), i);
    }
  } else if (zeros) {
    std::memset(result.GetTensorMutableRawData(), 0, count * element_size(type));
  } else {
    std::memcpy(result.GetTensorMutableRawData(), data_of<void>(input), count * element_size(type));
  }
}

/// With its empty axes made 1, but for the axis `but`, which may count from the end or lie beyond it.
Lengths filled(Lengths lengths, std::int64_t but) {
  for (std::int64_t axis = 0; axis < std::ssize(lengths); ++axis) {
    if (lengths[axis] == 0 && axis != but && axis - std::ssize(lengths) != but) lengths[axis] = 1;
  }
  return lengths;
}

Kernel copy(const Ort::ConstKernelInfo& /*info*/) {
  return [](Ort::KernelContext& context) { give(context, lengths_of(context.GetInput(0)), false); };
}

Kernel not_empty(const Ort::ConstKernelInfo& info) {
  return [subject = info.GetAttribute<std::string>("subject"),
          but = info.GetAttribute<std::int64_t>("but")](Ort::KernelContext& context) {
    const Lengths lengths = lengths_of(context.GetInput(0));
    if (filled(lengths, but) != lengths) {
      fail(subject, ": ONNX Runtime cannot run it on the empty tensor ", Shape(lengths.begin(), lengths.end()));
    }
    give(context, lengths, false);
  };
}

Kernel fill(const Ort::ConstKernelInfo& info) {
  return [but = info.GetAttribute<std::int64_t>("but")](Ort::KernelContext& context) {
    const Lengths own = lengths_of(context.GetInput(0));
    const Lengths lengths = filled(own, but);
    give(context, lengths, lengths != own);
  };
}

/// A number for each axis of a term such as "b.ij": its letter, or within the dot, its place from the dot's end.
std::vector<int> labels_of(std::string_view term, std::size_t rank) {
  std::vector<int> labels;
  for (const char letter : term) {
    if (letter != '.') labels.push_back(letter);
    for (int place = static_cast<int>(term.size() - 1 - rank); letter == '.' && place < 0; ++place) {
      labels.push_back(place);
    }
  }
  labels.resize(rank);
  return labels;
}

/// The inputs after the first are the shapes of the operands of `equation`.
Lengths cropped(Lengths lengths, const Ort::KernelContext& context, std::string_view equation,
                std::string_view subject) {
  std::map<int, std::int64_t> known;
  for (std::size_t i = 1; i < context.GetInputCount(); ++i) {
    const std::size_t end = equation.find_first_of(",-");
    const auto shape = elements_of<std::int64_t>(context.GetInput(i));
    const std::vector<int> labels = labels_of(equation.substr(0, end), shape.size());
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] == 1) continue;
      const std::int64_t other = known.emplace(labels[axis], shape[axis]).first->second;
      if (other != shape[axis]) fail(subject, ": one axis has the lengths ", other, " and ", shape[axis]);
    }
    equation.remove_prefix(end + 1);
  }
  const std::vector<int> labels = labels_of(equation.substr(1), lengths.size());
  for (std::size_t axis = 0; axis < lengths.size(); ++axis) {
    if (known.contains(labels[axis]) && known[labels[axis]] == 0) lengths[axis] = 0;
  }
  return lengths;
}

Kernel zero_if_empty(const Ort::ConstKernelInfo& info) {
  return [subject = info.GetAttribute<std::string>("subject"),
          equation = info.GetAttribute<std::string>("equation")](Ort::KernelContext& context) {
    bool empty = false;
    for (std::size_t i = 1; i < context.GetInputCount(); ++i) {
      empty = empty || std::ranges::count(elements_of<std::int64_t>(context.GetInput(i)), 0) != 0;
    }
    const Lengths lengths = lengths_of(context.GetInput(0));
    give(context, empty && !equation.empty() ? cropped(lengths, context, equation, subject) : lengths, empty);
  };
}

/// The lowest or highest value of T stands for an infinity that it lacks.
template <class T>
T nearest(float value) {
  if constexpr (std::is_same_v<T, Float16>) {
    return to_float16(value);
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    return to_bfloat16(value);
  } else if constexpr (std::is_integral_v<T>) {
    if (!std::isinf(value)) return static_cast<T>(value);
    return value < 0 ? std::numeric_limits<T>::lowest() : std::numeric_limits<T>::max();
  } else {
    return value;
  }
}

/// The inputs after the first are the shape of a reduction's operand, and its axes if no attribute gives them.
Kernel reduced(const Ort::ConstKernelInfo& info) {
  return [identity = info.GetAttribute<float>("identity"), listed = info.GetAttributes<std::int64_t>("axes"),
          keeps_axes = info.GetAttribute<std::int64_t>("keepdims") != 0,
          may_be_idle = info.GetAttribute<std::int64_t>("noop") != 0](Ort::KernelContext& context) {
    const auto shape = elements_of<std::int64_t>(context.GetInput(1));
    if (std::ranges::count(shape, 0) == 0) return give(context, lengths_of(context.GetInput(0)), false);
    const auto axes = context.GetInputCount() > 2 ? elements_of<std::int64_t>(context.GetInput(2)) : std::span(listed);
    Lengths lengths;
    for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
      const auto is_this = [&](std::int64_t given) { return given == axis || given == axis - std::ssize(shape); };
      const bool is_reduced = axes.empty() ? !may_be_idle : std::ranges::any_of(axes, is_this);
      if (!is_reduced || keeps_axes) lengths.push_back(is_reduced ? 1 : shape[axis]);
    }
    Ort::UnownedValue result = context.GetOutput(0, lengths);
    with_numeric_type(type_of(context.GetInput(0)), [&]<class T>(T) {
      std::fill_n(static_cast<T*>(result.GetTensorMutableRawData()),
                  result.GetTensorTypeAndShapeInfo().GetElementCount(), nearest<T>(identity));
    });
  };
}

/// The second input is the dividend.
Kernel divisor(const Ort::ConstKernelInfo& info) {
  return [subject = info.GetAttribute<std::string>("subject")](Ort::KernelContext& context) {
    const Ort::ConstValue input = context.GetInput(0);
    const auto dividends = elements_of<std::int64_t>(context.GetInput(1));
    with_numeric_type(type_of(input), [&]<class T>(T) {
      if constexpr (std::is_integral_v<T>) {
        const std::span<const T> divisors = elements_of<T>(input);
        if (!dividends.empty() && std::ranges::count(divisors, T{0}) != 0) fail(subject, ": integer division by zero");
        if constexpr (std::is_signed_v<T> && sizeof(T) >= sizeof(int)) {
          if (std::ranges::count(divisors, -1) != 0 &&
              std::ranges::count(dividends, std::numeric_limits<T>::min()) != 0) {
            fail(subject, ": ONNX Runtime cannot divide the lowest integer by -1");
          }
        }
      }
    });
    give(context, lengths_of(input), false);
  };
}

}  // namespace

std::vector<OwnOperator> guard_operators() {
  return {{"InloopCopy", copy},
          {"InloopNotEmpty", not_empty},
          {"InloopFilled", fill},
          {"InloopZeroIfEmpty", zero_if_empty, true},
          {"InloopReduced", reduced, true},
          {"InloopDivisor", divisor, true}};
}

}  // namespace inloop::ort
