// One use of a TensorFlow operator on tensors, and the table of those operators.
#include "formats/tensorflow/operation.hpp"

#include "formats/numbers.hpp"

namespace inloop::formats::tensorflow {
namespace {

std::map<std::string_view, Results (*)(Operation&)>& table() {
  static std::map<std::string_view, Results (*)(Operation&)> operators;
  return operators;
}

/// Types follow from the inputs, and these only count them, tune speed or serve training.
bool changes_nothing(std::string_view name, const AttrValue& value) {
  static const std::set<std::string_view> names = {"N",
                                                   "use_cudnn_on_gpu",
                                                   "grad_a",
                                                   "grad_b",
                                                   "grad_x",
                                                   "grad_y",
                                                   "validate_indices",
                                                   "message",
                                                   "incompatible_shape_error",
                                                   "exponential_avg_factor",
                                                   "is_stable",
                                                   "a_is_sparse",
                                                   "b_is_sparse"};
  return !value.types.empty() || names.contains(name);
}

template <class T>
T first_or(const std::vector<T>& values, std::string_view name, const std::optional<T>& otherwise) {
  if (!values.empty()) return values[0];
  if (!otherwise) fail("the attribute ", quote(name), " is missing");
  return *otherwise;
}

}  // namespace

Operators::Operators(std::initializer_list<std::pair<std::string_view, Results (*)(Operation&)>> operators) noexcept {
  for (const auto& entry : operators) {
    for_each_word(entry.first, [&](std::string_view name) { table()[name] = entry.second; });
  }
}

bool has_operator(std::string_view name) { return table().contains(name); }

const Tensor& Operation::operator[](std::size_t input) const {
  if (input >= inputs.size() || !inputs[input]) fail("its input ", input, " is missing");
  return inputs[input];
}

const AttrValue& Operation::attribute(std::string_view name) {
  static const AttrValue absent;
  const auto found = attributes_.find(name);
  if (found == attributes_.end()) return absent;
  read_.insert(found->first);
  return found->second;
}

std::int64_t Operation::integer(std::string_view name, std::optional<std::int64_t> otherwise) {
  return first_or(attribute(name).integers, name, otherwise);
}

float Operation::real(std::string_view name, float otherwise) {
  return first_or<float>(attribute(name).reals, name, otherwise);
}

std::string_view Operation::string(std::string_view name, std::optional<std::string_view> otherwise) {
  return first_or(attribute(name).strings, name, otherwise);
}

ElementType Operation::type(std::string_view name, std::optional<ElementType> otherwise) {
  const Dims& types = attribute(name).types;
  return types.empty() ? first_or<ElementType>({}, name, otherwise) : element_type(types[0]);
}

Tensors Operation::run() {
  const auto found = table().find(op);
  if (found == table().end()) fail("the TensorFlow operator ", quote(op), " is not supported");
  Tensors results = found->second(*this).tensors;
  for (const auto& [name, value] : attributes_) {
    if (!read_.contains(name) && !changes_nothing(name, value)) {
      fail("the attribute ", quote(name), " is not supported");
    }
  }
  return results;
}

}  // namespace inloop::formats::tensorflow
