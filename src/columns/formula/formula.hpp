// Formulas as typed trees. A node has a value at each place of its depth: an event, an object or a constituent.
#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "columns/formula/functions.hpp"
#include "columns/formula/objects.hpp"
#include "columns/scorer.hpp"

namespace inloop::detail::columns {

void merge(Lengths& into, const Lengths& more);

/// From a column's categories to what a forest takes for them.
struct Lookup {
  bool operator==(const Lookup&) const = default;

  /// By the column's value, or by the position of its string.
  std::map<double, double> numbers;
  /// For a column of std::string.
  std::map<std::string, double, std::less<>> strings;
  /// The variable, if any other category is an error. Otherwise empty, and that is NaN.
  std::string refuses_for;
};

enum class Reduction : std::uint8_t { sum, min, max, mean, any, all, argmin, argmax };

struct Formula {
  enum class Kind : std::uint8_t {
    constant,
    column,
    function,
    choice,     ///< `operands[0] ? operands[1] : operands[2]`
    index,      ///< `operands[0][operands[1]]`
    size,       ///< Of the collections of `operands[0]` at the level `integer`.
    count,      ///< Has no values, and `operands[0]` as its length.
    selection,  ///< The members of `operands[0]` for which `operands[1]` is true.
    reduction,  ///< Of the values of `operands[0]` for which `operands[1]` is true, in an event's first `operands[2]`
                ///< objects.
    position,   ///< An object's, in its event. It has no length of its own.
    lookup,     ///< Of the column `operands[0]`.
    lacks,      ///< Whether `operands[0]` needs a value that is missing.
    aggregate,  ///< Of the innermost lists of `operands[0]`, where `operands[1]` is null or true. `real` if there are
                ///< none.
    bin,        ///< The position of `operands[0]` among the edges in `numbers`.
    combinations,  ///< Has no values, and their number in the event as its length.
    role,          ///< The position of an object of the combinations `operands[0]`, which is the `integer`-th.
    kinematic,     ///< Of the `roles` of the combinations `operands[0]`. `integer` is a Kinematic.
    points,        ///< Has no values, and `integer` as its length.
    parameter,     ///< One of `numbers` for each of the points `operands[0]`.
  };

  Kind kind = Kind::constant;
  bool is_real = false;
  bool is_truth = false;
  bool is_text = false;  ///< A column of strings, which only a lookup or an input of strings can read.
  int depth = 0;
  std::array<const Formula*, 3> operands = {};
  const Function* function = nullptr;
  std::size_t column = 0;                        ///< Among Formulas::columns().
  ElementType element = ElementType::undefined;  ///< Of a column.
  double real = 0;                               ///< Of a constant, also if it is an integer.
  Integer integer = 0;
  std::array<Lengths, max_depth> lengths;  ///< For the levels 1 and 2.
  std::string text;                        ///< As the user wrote it.
  Lengths scanned;                         ///< Of what a selection chooses from, or of a reduction's constituents.
  std::size_t slot = 0;                    ///< Of those two, in a Scratch.
  Reduction reduction = Reduction::sum;
  const Lookup* lookup = nullptr;
  const std::vector<std::string>* strings = nullptr;  ///< See ColumnType::strings.
  std::vector<double> numbers;
  std::vector<std::uint8_t> roles;
  const Combinations* combinations = nullptr;
  /// What the combinations read. It grows as other formulas ask for more.
  std::vector<const Formula*> parts;
  /// If it reads a model's results: the column that tells which rows have been scored.
  const Formula* scored = nullptr;
  int height = 1;
  std::size_t cost = 1;  ///< The nodes that one evaluation visits, at most.
};

/// Whether `test` holds for one of the columns that a node reads.
template <class Test>
bool reads_any(const Formula& node, const Test& test) {
  if (node.kind == Formula::Kind::column) return test(node);
  const auto reads = [&](const Formula* operand) { return operand && reads_any(*operand, test); };
  return std::ranges::any_of(node.operands, reads) || std::ranges::any_of(node.parts, reads);
}

/// Whether it gives the length of a level that no column has: combinations, or the points of a scan.
inline bool is_own_axis(const Formula* node) {
  return node->kind == Formula::Kind::combinations || node->kind == Formula::Kind::points;
}
/// Throws if such a level would have to be a collection's too.
void check_not_mixed(const Lengths& lengths);

/// Names that mean more than the front end's columns.
class Scope {
 public:
  /// Null if the name is not one of its own.
  virtual const Formula* meaning_of(const std::string& name) = 0;

 protected:
  ~Scope() = default;
};

/// Throws if the node is a column of strings.
const Formula* of_numbers(const Formula* node);

/// Makes and owns nodes, checking their types. Equal formulas are one node. Errors do not say where in the text.
class Formulas {
 public:
  /// An evaluation recurses this deep, with a few kilobytes of stack at each step.
  static constexpr int max_height = 256;
  static constexpr std::size_t max_cost = 100'000;

  const std::vector<Column>& columns() const { return columns_; }
  std::vector<Column>& columns() { return columns_; }

  /// How many a Scratch needs.
  std::size_t slots() const { return slots_; }

  /// From now on, each name that the first has stands for its formula, whose names the next may rename in turn.
  void rename(const std::vector<Renames>& renames);
  bool is_renamed(const std::string& name) const;
  /// Throws if one has served no formula.
  void check_renames() const;

  /// From now on, its names come before all others, but not in what a rename stands for. May be null.
  void set_scope(Scope* scope) { scope_ = scope; }
  /// From now on, the name stands for this node, also in what a rename stands for.
  void bind(const std::string& name, const Formula* node);
  /// Those that have been bound.
  std::vector<std::string> bound_names() const;
  /// The scope's meaning of a name, or null.
  const Formula* scoped(const std::string& name) { return scope_ && layer_ == 0 ? scope_->meaning_of(name) : nullptr; }
  /// "Jet_pt" for "b.pt", if b is a jet. Any other name stays.
  std::string column_of_field(const std::string& name) const;

  /// Null if the schema has no such column, and no rename has its name.
  const Formula* column(const Schema& schema, const std::string& name);
  const Formula* constant(double value);
  const Formula* constant(Integer value, bool is_truth = false);
  const Formula* call(std::string_view text, const Function& function, const Formula* a, const Formula* b = nullptr);
  const Formula* choice(std::string_view text, const Formula* condition, const Formula* yes, const Formula* no);
  /// A user's `x[i]`, which selects or goes by position.
  const Formula* subscript(std::string_view text, const Formula* collection, const Formula* index);
  /// Always by position.
  const Formula* index(std::string_view text, const Formula* collection, const Formula* position);
  /// Of the innermost collections, unless a level is given.
  const Formula* size(std::string_view text, const Formula* collection, int level = 0);
  const Formula* count(const Formula* length);
  /// 0 if it has no values. `objects` is a scalar, and no more than either of the others has.
  const Formula* reduction(std::string_view text, Reduction kind, const Formula* values, const Formula* condition,
                           const Formula* objects);
  const Formula* position();
  const Formula* lookup(const Formula* column, Lookup table);
  /// NaN where `node` needs a value that is missing.
  const Formula* or_nan(const Formula* node);
  const Formula* aggregate(std::string_view text, Reduction kind, const Formula* values);
  /// What the least, the greatest and the mean of no scores are.
  void set_no_score(double value) { no_score_ = value; }
  const Formula* bin(std::string_view text, const Formula* value, const std::vector<const Formula*>& edges);
  /// A column that the plan fills itself. Its lengths are its own at the levels that `lengths` leaves empty.
  const Formula* made_column(const std::string& name, const ColumnType& type,
                             const std::array<Lengths, max_depth>& lengths, const Formula* scored);

  /// Binds their names, and returns the node that counts them. There can be only one.
  const Formula* combinations(const Schema& schema, const std::vector<recipe::RolesSpec>& specs);
  const Formula* kinematic(const Schema& schema, std::string_view text, Kinematic kind,
                           const std::vector<const Formula*>& objects);
  /// Once all formulas have been read: finds how long the collections are whose fields none has used.
  void count_collections(const Schema& schema);
  /// Binds the parameters, as formulas of the level below `outer`, or with none as scalars that are never evaluated.
  /// Returns the node that counts the points.
  const Formula* scan(const std::vector<recipe::ParameterSpec>& specs, int level, const Lengths& outer);

 private:
  const Formula* field(const Schema& schema, const std::string& name);
  const Formula* field_of(const Schema& schema, const Collection& collection, const std::string& name);
  void add_part(Collection& collection, const Formula* node);
  void find_vector(const Schema& schema, Collection& collection, int dimensions);

  Formula* add(Formula node, std::string_view text);
  const Formula* selection(std::string_view text, const Formula* collection, const Formula* mask);

  Formula* add_column(const Column& column);
  const Formula* stored_column(const Schema& schema, const std::string& name);

  struct Layer {
    Renames renames;
    /// Each name that has been looked for here, and what it came to.
    std::map<std::string, const Formula*> found;
    std::set<std::string> is_stale;
  };
  std::vector<Layer> layers_;
  std::size_t layer_ = 0;  ///< The one that renames the formula that is being parsed.
  /// The columns that are, or stand for, one that is named as an index.
  std::set<const Formula*> indices_;
  Scope* scope_ = nullptr;
  std::map<std::string, const Formula*> bound_;
  Combinations combinations_;
  Formula* counter_ = nullptr;  ///< Of the combinations.
  double no_score_ = 0;
  std::size_t slots_ = 0;
  std::deque<Lookup> lookups_;
  std::deque<Formula> nodes_;
  std::map<std::string, Formula*> known_;
  std::map<std::string, const Formula*> names_;
  std::vector<Column> columns_;
};

}  // namespace inloop::detail::columns
