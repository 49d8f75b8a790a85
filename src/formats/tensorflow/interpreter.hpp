// Goes through a TensorFlow graph as a session would, and describes what it computes to an Emitter.
#pragma once

#include "formats/tensorflow/items.hpp"

namespace inloop::formats::tensorflow {

class Interpreter {
 public:
  /// What a node has given.
  struct Outcome {
    Items items;
    /// Behind a Switch that is known to go the other way.
    bool is_dead = false;
    /// The conditions of the other Switches that it lies behind, and the value that each has there.
    std::map<std::string, bool> guards;
  };
  using Outcomes = std::unordered_map<const NodeDef*, Outcome>;
  /// Reads the tensor of that name from a checkpoint.
  using ReadEntry = std::function<Tensor(const std::string&)>;

  Interpreter(const Program& program, graph::Emitter& graph) : program_(program), graph_(graph) {}

  /// Runs the node that restores the variables, to learn the entry of each.
  void restore(const Edge& operation, ReadEntry read);
  /// `fed` stand for some nodes of the main graph. One that is dead gives an Item with nothing in it.
  Items run(const std::vector<Edge>& wanted, Outcomes fed);
  /// Throws if the outputs read a variable that the graph also changes.
  void check_variables(const std::vector<graph::Emitter::Port>& outputs) const;

 private:
  struct Frame {
    std::vector<const NodeDef*> enters;
    std::vector<const NodeDef*> switches;
  };
  struct Frames {
    std::map<std::string_view, std::vector<const NodeDef*>> enters;
    std::map<const NodeDef*, std::vector<const NodeDef*>> switches;
  };

  Items evaluate(const GraphDef& body, const std::vector<Edge>& wanted, Outcomes& known);
  Outcome input_of(const Edge& edge, const Outcomes& known) const;
  std::vector<Edge> sources_of(const GraphDef& body, const NodeDef& node);
  void settle(const GraphDef& body, const NodeDef& node, Outcomes& known);
  Outcome merge(const NodeDef& node, const Outcomes& known) const;
  Items compute(const NodeDef& node, const Items& inputs);
  Items call(const NodeDef& node, std::string_view attribute, const Items& arguments);
  Frame frame_of(const GraphDef& body, const NodeDef& exit);
  void run_frame(const GraphDef& body, const NodeDef& exit, Outcomes& known);
  Item read_variable(const Item& handle);

  const Program& program_;
  graph::Emitter& graph_;
  std::map<const GraphDef*, Frames> frames_;
  std::unordered_map<const NodeDef*, Item> constants_;
  std::map<std::string, Tensor> conditions_;

  ReadEntry read_entry_;
  bool is_restoring_ = false;
  std::map<std::string, std::string> entries_;
  std::map<std::string, Tensor> variables_;
  std::set<std::string> changed_;
};

}  // namespace inloop::formats::tensorflow
