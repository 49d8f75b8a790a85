// What an operator's source file needs: its node, the primitives, and a way into the table.
#include "native/lower/node_reader.hpp"

#include <algorithm>
#include <map>

#include "core/element.hpp"
#include "inloop/system.hpp"

namespace inloop {
namespace native {
namespace {

using Kind = onnx::Attribute::Kind;

/// Never destroyed, so that models can be loaded while the process ends.
std::map<std::string_view, Operator>& table() {
  static auto* const operators = new std::map<std::string_view, Operator>();
  return *operators;
}

template <class T>
T first_or(const std::vector<T>* values, const std::optional<T>& otherwise, std::string_view name) {
  if (values) return values->empty() ? T{} : values->front();
  if (!otherwise) fail("the attribute ", quote(name), " is missing");
  return *otherwise;
}

}  // namespace

Operators::Operators(std::initializer_list<Operator> operators) noexcept {
  for (const Operator& entry : operators) table().emplace(entry.name, entry);
}

const Operator* find_operator(std::string_view name) {
  const auto found = table().find(name);
  return found == table().end() ? nullptr : &found->second;
}

Tensor constant_of(Graph& graph, const onnx::Tensor& tensor) {
  Tensor& loaded = graph.loaded[&tensor];
  if (loaded) return loaded;
  const Dims shape(tensor.shape.begin(), tensor.shape.end());
  const std::vector<std::string_view> strings(tensor.strings.begin(), tensor.strings.end());
  loaded = tensor.type == ElementType::string ? reshape(graph.constant(strings), shape)
                                              : graph.constant(tensor.type, shape, tensor.bytes.data());
  return loaded;
}

NodeReader::NodeReader(Graph& graph, const onnx::Node& node, std::int64_t opset, Tensors inputs, Attributes attributes,
                       LowerBody lower_body)
    : graph_(graph),
      node_(node),
      opset_(opset),
      inputs_(std::move(inputs)),
      attributes_(std::move(attributes)),
      lower_body_(std::move(lower_body)),
      inputs_read_(inputs_.size()),
      attributes_read_(attributes_.size()) {}

const Tensor& NodeReader::operator[](std::size_t index) {
  const Tensor& input = any(index);
  if (input.type() == ElementType::undefined) fail("input ", index, " is a sequence");
  return input;
}

const Sequence& NodeReader::sequence(std::size_t index) {
  const auto found = graph_.sequences.find(any(index).buffer->id);
  if (found == graph_.sequences.end()) fail("input ", index, " is not a sequence");
  return found->second;
}

const Tensor& NodeReader::any(std::size_t index) {
  if (index >= inputs_.size() || !inputs_[index]) fail("input ", index, " is missing");
  inputs_read_[index] = true;
  return inputs_[index];
}

Tensor NodeReader::optional(std::size_t index) {
  return index < inputs_.size() && inputs_[index] ? (*this)[index] : Tensor{};
}

Tensors NodeReader::all() {
  for (std::size_t i = 0; i == 0 || i < inputs_.size(); ++i) (*this)[i];
  return inputs_;
}

const Tensor& NodeReader::floating(std::size_t index) {
  const Tensor& input = (*this)[index];
  if (!is_floating(input.type())) fail("input ", index, " must be floating, got ", input);
  return input;
}

const Tensor& NodeReader::with_axes(std::size_t index, std::size_t at_least) {
  const Tensor& input = (*this)[index];
  if (input.rank() < at_least) {
    throw ShapeError(text("input ", index, " needs at least ", at_least, " axes, got ", input));
  }
  return input;
}

const onnx::Attribute* NodeReader::attribute(std::string_view name, Kind kind) {
  const auto found = std::ranges::find(attributes_, name, &Attributes::value_type::first);
  if (found == attributes_.end()) return nullptr;
  if (found->second->kind != kind) fail("the attribute ", quote(name), " has the wrong type");
  attributes_read_[found - attributes_.begin()] = true;
  return found->second;
}

std::int64_t NodeReader::integer(std::string_view name, std::optional<std::int64_t> otherwise) {
  const onnx::Attribute* found = attribute(name, Kind::integer);
  return first_or(found ? &found->integers : nullptr, otherwise, name);
}

float NodeReader::real(std::string_view name, std::optional<float> otherwise) {
  const onnx::Attribute* found = attribute(name, Kind::real);
  return first_or(found ? &found->reals : nullptr, otherwise, name);
}

std::string_view NodeReader::string(std::string_view name, std::optional<std::string_view> otherwise) {
  const onnx::Attribute* found = attribute(name, Kind::string);
  return first_or(found ? &found->strings : nullptr, otherwise, name);
}

std::vector<std::int64_t> NodeReader::integers(std::string_view name) {
  const onnx::Attribute* found = attribute(name, Kind::integers);
  return found ? found->integers : std::vector<std::int64_t>();
}

std::vector<float> NodeReader::reals(std::string_view name) {
  const onnx::Attribute* found = attribute(name, Kind::reals);
  return found ? found->reals : std::vector<float>();
}

std::vector<std::string_view> NodeReader::strings(std::string_view name) {
  const onnx::Attribute* found = attribute(name, Kind::strings);
  return found ? found->strings : std::vector<std::string_view>();
}

Tensors NodeReader::run_body(const Tensors& inputs) {
  const onnx::Attribute* found = attribute("body", Kind::graph);
  if (!found || !found->graph) fail("the body is missing");
  return lower_body_(*found->graph, inputs);
}

Tensor NodeReader::tensor(std::string_view name) {
  const onnx::Attribute* found = attribute(name, Kind::tensor);
  return found && found->tensor ? constant_of(graph_, *found->tensor) : Tensor{};
}

std::optional<Dims> NodeReader::list(std::string_view name, std::size_t input, std::int64_t since) {
  if (opset_ >= since) {
    const Tensor given = optional(input);
    return given ? std::optional(dims_of(given)) : std::nullopt;
  }
  const onnx::Attribute* found = attribute(name, Kind::integers);
  return found ? std::optional(Dims(found->integers.begin(), found->integers.end())) : std::nullopt;
}

void NodeReader::ignore(std::initializer_list<std::string_view> names) {
  for (std::size_t i = 0; i < attributes_.size(); ++i) {
    if (std::ranges::find(names, attributes_[i].first) != names.end()) attributes_read_[i] = true;
  }
}

void NodeReader::check_all_read() const {
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    if (inputs_[i] && !inputs_read_[i]) fail("input ", i, " is not supported");
  }
  for (std::size_t i = 0; i < attributes_.size(); ++i) {
    if (!attributes_read_[i]) fail("the attribute ", quote(attributes_[i].first), " is not supported");
  }
}

}  // namespace native

std::vector<std::string> native_operators() {
  std::vector<std::string> names = {"If"};
  for (const auto& entry : native::table()) names.emplace_back(entry.first);
  std::ranges::sort(names);
  return names;
}

}  // namespace inloop
