// What can be told of a graph's values from its text, without inferring their shapes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "onnx/graph.hpp"

namespace inloop::ort {

struct Fact {
  bool is_integer = false;      ///< False where that is not known.
  bool from_values = false;     ///< It may depend on the inputs' values, and not only on their shapes.
  bool is_weight = false;       ///< A constant that is not empty, or one made from such alone.
  bool from_transpose = false;  ///< There is a Transpose among the nodes that it depends on.
  bool is_top_k = false;
  bool may_be_empty = false;  ///< Although no input is; or it may hold a length that is 0.
  /// A bit for each axis whose length the file fixes, from the last axis backwards.
  std::uint32_t fixed_axes = 0;
  bool has_known_rank = false;  ///< It is `least_rank`.
  std::int64_t least_rank = 0;
  std::int64_t least_count = 0;  ///< Of its elements. Known for the lists that give shapes and axes.
  /// The least and the greatest element of an integer constant of the file, and whether one is zero.
  struct Range {
    std::int64_t least, greatest;
    bool has_zero;
  };
  std::optional<Range> range = {};
};

class Facts {
 public:
  explicit Facts(const onnx::Model& model);

  /// Where subgraphs or functions use one name for several values, this is the safer guess of each.
  Fact operator[](const std::string& name) const;
  /// Whether an operand of this node may be empty although no input is, as after a selection of objects.
  bool may_meet_empty(const onnx::Node& node) const;

 private:
  void learn(const std::string& name, const Fact& fact);
  void read(const onnx::Graph& graph, bool is_main);
  void read(const onnx::Node& node);
  std::int64_t least_rank(const onnx::Node& node) const;
  Fact input(const onnx::Node& node, std::size_t index) const;
  void note_fixed_axes(const onnx::Node& node, Fact& result) const;
  bool may_make_empty(const onnx::Node& node) const;

  std::unordered_map<std::string, Fact> facts_;
  bool has_dynamic_axes_ = false;
  bool makes_empty_tensors_ = false;
};

}  // namespace inloop::ort
