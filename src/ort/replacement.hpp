// Writing the nodes that take the place of one which ONNX Runtime would get wrong.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "onnx/builder.hpp"

namespace inloop::ort {

/// The domain of this library's own operators. ONNX Runtime knows it already and does not use it; a new one would be
/// added, without a lock, to a table that the whole process shares.
inline constexpr const char* own_domain = "com.microsoft.experimental";

using Strings = std::vector<std::string>;

using onnx::Attributes;

class Replacement {
 public:
  /// `message` is the node's NodeProto. It may be empty, if the only question is whether the node is replaced.
  /// With `restate_types`, ordinary nodes say what type the results of this library's own operators have.
  Replacement(const onnx::Node& original, std::string_view message, bool restate_types = false);

  /// One of the node's attributes, which is empty if it has none of that name.
  const onnx::Attribute& attribute(std::string_view name) const;
  std::int64_t integer(std::string_view name, std::int64_t fallback) const;
  float real(std::string_view name, float fallback) const;
  std::string_view string(std::string_view name, std::string_view fallback) const;
  /// Whether an attribute's value comes from a function's caller, and so is not known here.
  bool has_references() const;
  /// Empty if the node omits it.
  std::string input(std::size_t index) const { return index < node.inputs.size() ? node.inputs[index] : ""; }
  std::string output(std::size_t index) const { return index < node.outputs.size() ? node.outputs[index] : ""; }

  /// The node's attributes, each under the name that `rename` gives for its own. An empty name leaves it out.
  Attributes attributes(const std::function<std::string(std::string_view)>& rename) const;
  /// A name that no other value has.
  std::string new_name() { return added.new_name(); }

  /// Adds a node. `op` is "Add", "ai.onnx.ml.Scaler" or, for this library's own, "InloopFilled".
  void add(std::string_view op, const Strings& inputs, const Strings& outputs, const Attributes& attributes);
  /// Adds one with a single result, and returns its name.
  std::string operator()(std::string_view op, const Strings& inputs, const Attributes& attributes = {});
  /// Adds the node itself, on other values.
  void repeat(const Strings& inputs, const Strings& outputs);

  const onnx::Node& node;
  onnx::Builder added;  ///< Has no nodes if the node stays as it is.

 private:
  std::string_view message_;
  bool restate_types_;
};

}  // namespace inloop::ort
