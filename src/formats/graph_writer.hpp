// Writing an ONNX file whose input is `features` and whose output is `score`.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "inloop/tensor.hpp"

namespace inloop::formats {

/// The name of a value in the graph.
using Value = std::string;

/// A node's attributes, as its message holds them.
class Attributes {
 public:
  Attributes& integer(std::string_view name, std::int64_t value);
  /// Each takes a list that is encoded already: varints, floats, or strings as fields.
  Attributes& integers(std::string_view name, std::string_view varints);
  Attributes& reals(std::string_view name, std::span<const float> values);
  Attributes& strings(std::string_view name, std::string_view fields);
  /// One entry of strings().
  static std::string string_field(std::string_view value);

  const std::string& bytes() const { return bytes_; }

 private:
  Attributes& add(std::string_view name, int type, std::string_view head, std::string_view payload = {});

  std::string bytes_;
};

/// What a converted model says of itself.
struct Description {
  std::string format;
  /// "binary:logistic, 100 trees"
  std::string summary;
  std::size_t features = 0;
  std::size_t scores = 1;
  /// Each is empty, or has a name for each column.
  std::vector<std::string> variables = {};
  std::vector<std::string> classes = {};
  /// Further metadata. An empty value is left out.
  std::map<std::string, std::string> notes = {};
};

/// Throws unless a model may have so many.
void check_variable_count(std::size_t count);

/// "0", "1", ...
std::vector<std::string> numbered_classes(std::size_t count);

/// The opsets are old enough for ONNX Runtime 1.16.
class GraphWriter {
 public:
  static Value features() { return "features"; }

  /// Adds a node, and returns its first output. An operator of ai.onnx.ml has that prefix.
  Value op(std::string_view type, std::initializer_list<Value> inputs, const Attributes& attributes = {}) {
    return op(type, inputs, attributes, 1)[0];
  }
  std::vector<Value> op(std::string_view type, std::initializer_list<Value> inputs, const Attributes& attributes,
                        std::size_t outputs);
  Value cast(const Value& x, ElementType type);
  /// Each row from the least value up, and the columns that those came from.
  std::vector<Value> sort_rows(const Value& x, std::size_t length);

  template <class T>
  Value constant(const std::vector<T>& values, std::initializer_list<std::size_t> shape) {
    return constant(element_type_of<T>, {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)},
                    shape);
  }
  template <class T>
  Value list(const std::vector<T>& values) {
    return constant(values, {values.size()});
  }
  template <class T>
  Value scalar(T value) {
    return constant(std::vector{value}, {});
  }

  /// The file, with `score` as the output.
  std::string finish(const Value& score, const Description& description);

 private:
  Value constant(ElementType type, std::string_view bytes, std::initializer_list<std::size_t> shape);
  void add_node(std::string_view type, std::initializer_list<Value> inputs, const std::vector<Value>& outputs,
                const Attributes& attributes);

  std::string graph_;
  std::size_t values_ = 0;
};

}  // namespace inloop::formats
