// An ONNX graph in the making, whose values know their types and as much of their shapes as a file tells.
//
// A reader may describe more than is needed: only what the outputs depend on is written.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/text.hpp"
#include "onnx/builder.hpp"

namespace inloop::formats::graph {

using onnx::Attributes;

/// A length that only a call knows is negative. Two that are equal and below `unknown` are the same in every call.
using Dims = std::vector<std::int64_t>;
inline constexpr std::int64_t unknown = -1;

/// An element of a small tensor of integers or bools: its value or, if that is not known, a length as in Dims.
struct Entry {
  std::int64_t value = unknown;
  bool is_known = false;
};
using Entries = std::vector<Entry>;

class Emitter;

struct Tensor {
  explicit operator bool() const { return graph != nullptr; }
  std::int64_t rank() const { return std::ssize(shape); }
  /// Throws unless the axis, which may count from the end, is one of its own or of `added` more.
  std::int64_t axis(std::int64_t given, std::int64_t added = 0) const;
  /// `what` names the need in the error, if the length is not fixed.
  std::int64_t length(std::int64_t given, std::string_view what) const;
  bool is_known() const;
  /// Both throw unless it is known. `what` names it.
  Dims integers(std::string_view what) const;
  std::int64_t integer(std::string_view what) const;

  Emitter* graph = nullptr;
  onnx::Value name;
  ElementType type = ElementType::undefined;
  Dims shape;
  std::optional<Entries> entries;  ///< Only with at most one axis.
  bool counts_up = false;          ///< It is 0, 1, 2 and so on.
};
using Tensors = std::vector<Tensor>;

/// Is not caught as a fault of one operator, which the outputs might not need.
class LimitError : public Error {
 public:
  using Error::Error;
};

class Emitter {
 public:
  struct Port {
    std::string name;
    Tensor tensor;
    std::vector<std::string> labels = {};
  };

  /// Each open axis gets a length of its own.
  Tensor input(const std::string& name, ElementType type, Dims shape, std::vector<std::string> labels = {});
  /// Notes that an operator needs the two to be equal, and returns the one that says more.
  std::int64_t same(std::int64_t a, std::int64_t b);

  Tensor constant(ElementType type, const Dims& shape, std::string bytes);
  /// Of one axis, or with `shape`.
  Tensor numbers(ElementType type, const std::vector<double>& values, std::optional<Dims> shape = {});
  Tensor integers(const Dims& values, ElementType type = ElementType::int64, std::optional<Dims> shape = {});
  Tensor scalar(ElementType type, double value) { return numbers(type, {value}, Dims()); }

  /// A constant of floats, whose values `fill` must give before the model is written.
  Tensor reserve(ElementType type, const Dims& shape);
  void fill(const Tensor& reserved, const std::vector<double>& values);

  bool is_constant(const Tensor& tensor) const { return constants_.contains(tensor.name); }
  /// The elements of a constant of any rank. `what` names it in the error if it is none.
  Dims integers_in(const Tensor& tensor, std::string_view what);

  /// A node with one output, or a constant if all its `entries` are known. An input that is false is left out.
  Tensor emit(std::string_view op, const Tensors& inputs, ElementType type, Dims shape,
              const Attributes& attributes = {}, std::optional<Entries> entries = {});
  /// `outputs` give the types and the shapes.
  Tensors emit_many(std::string_view op, const Tensors& inputs, Tensors outputs, const Attributes& attributes = {});

  /// Nodes go into the body of a loop from now on, until one of the next two is called.
  void open_body();
  /// A value of the same type and shape, which no node gives: an input of that body.
  Tensor fresh(const Tensor& like);
  void drop_body();
  /// Adds the Loop. Its lists are those of ONNX, and `results` give the types and the shapes of its outputs.
  Tensors close_loop(const Tensors& given, const Tensors& body_inputs, const Tensors& body_outputs, Tensors results);

  /// Counts work that a file asks for, and throws past the limit.
  void spend(std::size_t steps = 1);
  /// Counts a level of functions, loops or subgraphs while the result lives, and throws past the limit.
  [[nodiscard]] std::unique_ptr<std::size_t, void (*)(std::size_t*)> nest();
  /// The names of all the values that these depend on.
  std::set<onnx::Value> needed_by(const std::vector<Port>& outputs) const;
  /// The file. Without `keeps_inputs`, it has only those that the outputs need.
  std::string model(const std::vector<Port>& outputs, bool keeps_inputs, const std::string& format,
                    const std::string& summary);

 private:
  struct Body;
  struct Step {
    std::string op;
    onnx::Values inputs;
    onnx::Values outputs;
    Attributes attributes;
    std::shared_ptr<const Body> body;
  };
  struct Body {
    std::vector<Step> steps;
    Tensors inputs;
    Tensors outputs;
  };
  struct Constant {
    ElementType type;
    Dims shape;
    std::string bytes;
  };

  Tensor named(ElementType type, Dims shape);
  std::int64_t root_of(std::int64_t length) const;
  ValueInfo describe(const std::string& name, const Tensor& tensor,
                     const std::map<std::int64_t, std::string>& axes) const;
  static void note_needs(const std::vector<Step>& steps, std::set<onnx::Value>& needed);
  void write(const std::vector<Step>& steps, const std::set<onnx::Value>& needed, onnx::Builder& to) const;

  std::vector<std::vector<Step>> scopes_ = std::vector<std::vector<Step>>(1);
  std::map<onnx::Value, Constant> constants_;
  std::vector<Port> inputs_;
  std::map<std::int64_t, std::int64_t> equal_to_;
  std::int64_t last_length_ = unknown;
  std::size_t names_ = 0;
  std::size_t steps_ = 0;
  std::size_t depth_ = 0;
  std::size_t bytes_ = 0;
};

/// Throws if a tensor of this shape would be past the limits; `unknown` if a length is.
std::int64_t count_of(const Dims& shape);
/// "[?, 3]"
std::string to_text(const Dims& shape);

}  // namespace inloop::formats::graph
