// Sequences of tensors, as PyTorch writes for unbind, split and lists. They are resolved at load, and cost no step.
#include "native/limits.hpp"
#include "native/lower/node_reader.hpp"

namespace inloop::native {
namespace {

Tensor sequence_of(Graph& graph, Tensors list) {
  const std::int64_t count = std::ssize(list);
  return graph.sequence({count, [list = std::move(list)](const Dim& position) {
                           return list.at(position.value("a position in this sequence"));
                         }});
}

Tensors list_of(const Sequence& sequence) {
  const std::int64_t count = sequence.count.value("the length of a sequence");
  if (count > limits::sequence_length) fail("a sequence of ", count, " tensors is too long");
  Tensors list;
  while (std::ssize(list) < count) list.push_back(sequence.at(std::ssize(list)));
  return list;
}

/// A position that may count from the end, and must be below `end`.
Dim position_in(NodeReader& node, std::size_t input, const Dim& count, const Dim& end) {
  const Dim given = dims_of(reshape(node[input], {}))[0];
  const Dim position = given + select(less(given, 0), count, 0);
  node.graph().require(both(at_most(0, position), less(position, end)), "position {} is out of range for {} tensors",
                       {{given}, {count}});
  return position;
}

Results split_to_sequence(NodeReader& node) {
  Graph& graph = node.graph();
  const Tensor& x = node[0];
  const std::size_t axis = node.axis(x.rank(), 0);
  const Dim length = x.shape[axis];
  const bool keeps_axis = node.flag("keepdims", true);
  const Tensor split = node.optional(1);
  if (!split) {
    return graph.sequence(
        {length, [=](const Dim& i) { return keeps_axis ? slice(x, axis, i, 1) : index_axis(x, axis, i); }});
  }
  if (split.rank() != 0) return sequence_of(graph, split_into(x, axis, dims_of(split)));
  const Dim given = dims_of(split)[0];
  graph.require(less(0, given), "cannot split into parts of {}", {{given}});
  const Dim size = min(max(given, 1), limits::elements);
  return graph.sequence({ceil_div(length, size), [=](const Dim& i) {
                           return slice(x, axis, i * size, size == 1 ? 1 : max(min(size, length - i * size), 0));
                         }});
}

Results sequence_at(NodeReader& node) {
  const Sequence& sequence = node.sequence(0);
  return sequence.at(position_in(node, 1, sequence.count, sequence.count));
}

Results sequence_insert(NodeReader& node) {
  Tensors list = list_of(node.sequence(0));
  const std::int64_t count = std::ssize(list);
  const Dim position = node.optional(2) ? position_in(node, 2, count, count + 1) : count;
  list.insert(list.begin() + position.value("the position"), node[1]);
  return sequence_of(node.graph(), std::move(list));
}

Results sequence_erase(NodeReader& node) {
  Tensors list = list_of(node.sequence(0));
  const std::int64_t count = std::ssize(list);
  if (count == 0) throw ShapeError("the sequence is empty");
  list.erase(list.begin() + (node.optional(1) ? position_in(node, 1, count, count).value("the position") : count - 1));
  return sequence_of(node.graph(), std::move(list));
}

Results sequence_empty(NodeReader& node) {
  node.ignore({"dtype"});
  return sequence_of(node.graph(), {});
}

Results concat_from_sequence(NodeReader& node) {
  Tensors list = list_of(node.sequence(0));
  if (list.empty()) throw ShapeError("the sequence is empty");
  const bool stacks = node.flag("new_axis");
  const std::size_t axis = node.axis(list[0].rank() + (stacks ? 1 : 0));
  for (std::size_t i = 0; stacks && i < list.size(); ++i) {
    list[i] = insert_axis(with_shape(list[i], i == 0 ? list[0].shape : index_axis(list[0], axis).shape), axis);
  }
  return concat(list, axis);
}

const Operators operators = {
    {"ConcatFromSequence", concat_from_sequence},
    {"SequenceAt", sequence_at},
    {"SequenceConstruct", [](NodeReader& node) -> Results { return sequence_of(node.graph(), node.all()); }},
    {"SequenceEmpty", sequence_empty},
    {"SequenceErase", sequence_erase},
    {"SequenceInsert", sequence_insert},
    {"SequenceLength", [](NodeReader& node) -> Results { return tensor_of(node.graph(), node.sequence(0).count); }},
    {"SplitToSequence", split_to_sequence},
};

}  // namespace
}  // namespace inloop::native
