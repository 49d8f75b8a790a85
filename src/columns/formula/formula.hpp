// Formulas as typed trees. A node has a value at each place of its depth: an event, an object or a constituent.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "columns/formula/functions.hpp"
#include "inloop/columns/scorer.hpp"

namespace inloop::detail::columns {

struct Node;

/// The nodes that each give the length of one level, and must agree.
using Lengths = std::vector<const Node*>;
void merge(Lengths& into, const Lengths& more);

struct Node {
  enum class Kind : std::uint8_t {
    constant,
    column,
    function,
    choice,  ///< `operands[0] ? operands[1] : operands[2]`
    index,   ///< `operands[0][operands[1]]`
    size,    ///< Of the innermost collections of `operands[0]`.
    count,   ///< Has no values, and `operands[0]` as its length.
  };

  Kind kind = Kind::constant;
  bool is_real = false;
  bool is_truth = false;
  int depth = 0;
  std::array<const Node*, 3> operands = {};
  const Function* function = nullptr;
  std::size_t column = 0;                        ///< Among Formulas::columns().
  ElementType element = ElementType::undefined;  ///< Of a column.
  double real = 0;                               ///< Of a constant, also if it is an integer.
  Integer integer = 0;
  std::array<Lengths, max_depth> lengths;  ///< For the levels 1 and 2.
  std::string text;                        ///< As the user wrote it.
  int height = 1;
  std::size_t cost = 1;  ///< The nodes that one evaluation visits, at most.
};

/// Makes and owns nodes, checking their types. Equal formulas are one node. Errors do not say where in the text.
class Formulas {
 public:
  /// An evaluation recurses this deep, with a few kilobytes of stack at each step.
  static constexpr int max_height = 256;
  static constexpr std::size_t max_cost = 100'000;

  const std::vector<Column>& columns() const { return columns_; }

  /// Null if the schema has no such column.
  const Node* column(const Schema& schema, const std::string& name);
  const Node* constant(double value);
  const Node* constant(Integer value, bool is_truth = false);
  const Node* call(std::string_view text, const Function& function, const Node* a, const Node* b = nullptr);
  const Node* choice(std::string_view text, const Node* condition, const Node* yes, const Node* no);
  const Node* index(std::string_view text, const Node* collection, const Node* position);
  const Node* size(std::string_view text, const Node* collection);
  const Node* count(const Node* length);

 private:
  Node* add(Node node, std::string_view text);

  std::deque<Node> nodes_;
  std::map<std::string, Node*> known_;
  std::map<std::string, const Node*> names_;
  std::vector<Column> columns_;
};

}  // namespace inloop::detail::columns
