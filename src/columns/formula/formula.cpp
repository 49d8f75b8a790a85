// Building the typed tree of a formula.
#include "columns/formula/formula.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <unordered_set>

#include "columns/formula/evaluate.hpp"
#include "core/element.hpp"
#include "core/text.hpp"

namespace inloop::detail::columns {
namespace {

using Kind = Formula::Kind;

bool is_constant(const Formula* node) { return node == nullptr || node->kind == Kind::constant; }

/// A node that works place by place.
Formula elementwise(Kind kind, std::array<const Formula*, 3> operands) {
  Formula node{.kind = kind, .operands = operands};
  for (const Formula* operand : operands) {
    if (!operand) continue;
    node.depth = std::max(node.depth, operand->depth);
    if (operand->scored) node.scored = operand->scored;
    for (int level = 0; level < max_depth; ++level) merge(node.lengths[level], operand->lengths[level]);
  }
  return node;
}

/// An integer's power is one only for a known exponent that is not negative.
bool stays_whole(const Function& function, const Formula* a, const Formula* b) {
  if (!function.integers || a->is_real || (b && b->is_real)) return false;
  return function.name != "pow" || (b && is_constant(b) && b->integer >= 0);
}

/// ROOT gives the result of a comparison of collections as 32-bit integers, so those may be a mask.
bool may_be_mask(const Formula& node) {
  const auto& [first, second, third] = node.operands;
  if (node.depth == 0 || node.kind == Kind::size) return false;
  if (node.is_truth) return true;
  if (node.kind >= Kind::aggregate) return false;
  if (node.kind == Kind::column) return node.element == ElementType::int32 || node.element == ElementType::uint32;
  if (node.kind == Kind::index || node.kind == Kind::selection) return may_be_mask(*first);
  if (node.kind == Kind::choice) {
    return second->depth + third->depth == 0 || may_be_mask(*second) || may_be_mask(*third);
  }
  return may_be_mask(*first) || (second && may_be_mask(*second));
}

}  // namespace

void merge(Lengths& into, const Lengths& more) {
  // A search is quicker for a few, and a set keeps thousands of columns linear.
  constexpr std::size_t few = 16;
  std::unordered_set<const Formula*> known;
  if (more.size() > few) known.insert(into.begin(), into.end());
  for (const Formula* node : more) {
    if (more.size() > few ? known.insert(node).second : std::ranges::find(into, node) == into.end()) {
      into.push_back(node);
    }
  }
}

void check_not_mixed(const Lengths& lengths) {
  const auto axis = std::ranges::find_if(lengths, is_own_axis);
  if (axis == lengths.end() || lengths.size() == 1) return;
  const std::string other = quote(lengths[axis == lengths.begin() ? 1 : 0]->text);
  fail((*axis)->text, " are not the members of ", other, "; ",
       (*axis)->kind == Kind::points ? "take one value of that, as with max() or an index"
                                     : "take an object's own value, as in b.pt, or one for the event");
}

const Formula* of_numbers(const Formula* node) {
  if (!node->is_text) return node;
  fail("column ", quote(node->text),
       " is made of strings, and not a number, a collection of numbers or a collection of those");
}

Formula* Formulas::add(Formula node, std::string_view text) {
  std::string key = inloop::text(static_cast<int>(node.kind), node.is_real ? "r" : "i", node.is_truth ? "t" : "n",
                                 node.column, " ", std::bit_cast<std::uint64_t>(node.real), " ", to_text(node.integer),
                                 " ", node.function ? node.function->name : "", " ", static_cast<int>(node.reduction),
                                 " ", reinterpret_cast<std::uintptr_t>(node.lookup));
  for (const std::uint8_t role : node.roles) key += inloop::text(" r", int{role});
  for (std::size_t i = 0; node.kind == Kind::bin && i < node.numbers.size(); ++i) {
    key += " e" + to_text(node.numbers[i]);
  }
  std::ranges::for_each(node.lengths, check_not_mixed);
  for (const Formula* operand : node.operands) {
    if (!operand) continue;
    if (node.kind != Kind::lookup) of_numbers(operand);
    key += inloop::text(" ", reinterpret_cast<std::uintptr_t>(operand));
    node.height = std::max(node.height, operand->height + 1);
    // An index finds its collection's length, and then its value.
    node.cost += operand->cost * (node.kind == Kind::index || node.kind == Kind::selection ? 2 : 1);
  }
  if (node.height > max_height) fail("it has a chain of more than ", max_height, " operations");
  if (node.cost > max_cost) fail("it would take more than ", max_cost, " operations for each value");
  Formula*& known = known_[key];
  node.text = text;
  if (known) return known;
  if (node.kind == Kind::selection || node.kind == Kind::reduction || node.kind == Kind::aggregate) {
    node.slot = slots_++;
  }
  known = &nodes_.emplace_back(std::move(node));
  return known;
}

Formula* Formulas::add_column(const Column& column) {
  const ColumnType& type = column.type;
  Formula* const node = add({.kind = Kind::column,
                             .is_real = is_floating(type.element),
                             .is_truth = type.element == ElementType::boolean,
                             .is_text = type.strings || type.element == ElementType::string,
                             .depth = type.depth,
                             .column = columns_.size(),
                             .element = type.element,
                             .strings = type.strings.get()},
                            column.name);
  for (int level = 0; level < type.depth; ++level) node->lengths[level] = {node};
  columns_.push_back(column);
  return node;
}

const Formula* Formulas::stored_column(const Schema& schema, const std::string& name) {
  if (const auto found = names_.find(name); found != names_.end()) return found->second;
  const std::optional<ColumnType> type = schema.find(name);
  return names_[name] = type ? add_column({name, *type}) : nullptr;
}

const Formula* Formulas::constant(double value) { return add({.is_real = true, .real = value}, to_text(value)); }

const Formula* Formulas::constant(Integer value, bool is_truth) {
  return add({.is_truth = is_truth, .real = static_cast<double>(value), .integer = value}, to_text(value));
}

const Formula* Formulas::call(std::string_view text, const Function& function, const Formula* a, const Formula* b) {
  const bool whole = stays_whole(function, of_numbers(a), b);
  if (!whole && !function.reals) fail(quote(function.name), " needs integers");
  Formula node = elementwise(Kind::function, {a, b});
  node.function = &function;
  node.is_real = !whole && function.result == Function::Result::number;
  const bool joins_truths = (function.name == "&" || function.name == "|") && a->is_truth && b && b->is_truth;
  node.is_truth = function.result == Function::Result::truth || joins_truths;
  if (function.name == "fmod" && whole && b && is_constant(b) && b->integer == 0) fail("an integer is divided by zero");
  if (!is_constant(a) || !is_constant(b)) return add(std::move(node), text);
  // As a constant, 10^30 can only be meant as a real.
  if (function.name == "pow" && whole && value_at<double>(*call(text, function, constant(a->real), b), {}) > 0x1p63) {
    node.is_real = true;
  }
  return node.is_real ? constant(value_at<double>(node, {})) : constant(value_at<Integer>(node, {}), node.is_truth);
}

const Formula* Formulas::choice(std::string_view text, const Formula* condition, const Formula* yes,
                                const Formula* no) {
  Formula made = elementwise(Kind::choice, {condition, yes, no});
  made.is_real = yes->is_real || no->is_real;
  made.is_truth = yes->is_truth && no->is_truth;
  Formula* const node = add(std::move(made), text);
  // Where a whole collection is chosen, the length of the other may differ, or be an error to ask for.
  bool chooses = false;
  for (int level = condition->depth; level < node->depth; ++level) {
    const Lengths& first = yes->lengths[level];
    const Lengths& second = no->lengths[level];
    const bool is_computed =
        std::ranges::any_of(node->lengths[level], [](const Formula* source) { return source->kind != Kind::column; });
    chooses = chooses || is_computed || (!first.empty() && !second.empty() && first != second);
    if (chooses) node->lengths[level] = {node};
  }
  return node;
}

const Formula* Formulas::subscript(std::string_view text, const Formula* collection, const Formula* index) {
  if (collection->depth > 0 && index->is_truth && index->depth > 0) return selection(text, collection, index);
  if (collection->depth > 0 && index->is_truth) {
    fail("an index must be a position or a collection, and ", quote(index->text), " is true or false");
  }
  const auto is_named_as_an_index = [&](const Formula& column) { return indices_.contains(&column); };
  if (collection->depth > 0 && !index->is_real && may_be_mask(*index) && !reads_any(*index, is_named_as_an_index)) {
    fail(quote(index->text), " could be a mask, which ROOT keeps as integers, or positions; write ",
         printable(collection->text), "[(", printable(index->text), ") != 0] to select, or take(",
         printable(collection->text), ", ", printable(index->text), ") for positions");
  }
  return this->index(text, collection, index);
}

const Formula* Formulas::selection(std::string_view text, const Formula* collection, const Formula* mask) {
  if (mask->depth > collection->depth) fail(quote(mask->text), " is nested deeper than ", quote(collection->text));
  // Rows that have not been scored are never chosen.
  const Formula* const scored = collection->scored ? collection->scored : mask->scored;
  const bool drops_unscored = scored && scored->depth == mask->depth;
  if (drops_unscored) mask = choice(text, scored, mask, constant(Integer{0}, true));
  Formula made = elementwise(Kind::selection, {collection, mask});
  if (scored && scored->depth >= mask->depth) made.scored = nullptr;
  made.is_real = collection->is_real;
  made.is_truth = collection->is_truth;
  made.scanned = made.lengths[mask->depth - 1];
  Formula* const node = add(std::move(made), text);
  for (int level = mask->depth; level <= node->depth; ++level) node->lengths[level - 1] = {node};
  return node;
}

const Formula* Formulas::index(std::string_view text, const Formula* collection, const Formula* position) {
  if (collection->depth == 0) fail(quote(collection->text), " is not a collection, so it takes no index");
  if (position->is_real) fail("an index must be an integer, and ", quote(position->text), " is not; int() makes one");
  if (is_constant(position) && position->integer < 0) fail("an index cannot be negative");
  const int depth = collection->depth - 1 + position->depth;
  if (depth > max_depth) fail("the result would be nested deeper than a collection of collections");
  Formula* const node = add({.kind = Kind::index,
                             .is_real = collection->is_real,
                             .is_truth = collection->is_truth,
                             .depth = depth,
                             .operands = {collection, position},
                             .lengths = position->lengths},
                            text);
  if (collection->depth == 2) node->lengths[depth - 1] = {node};
  return node;
}

const Formula* Formulas::size(std::string_view text, const Formula* collection, int level) {
  if (collection->depth == 0) fail(quote(collection->text), " is not a collection, so it has no size");
  if (level == 0) level = collection->depth;
  Formula node{.kind = Kind::size, .depth = level - 1, .operands = {collection}, .integer = level};
  if (node.depth == 1) node.lengths[0] = collection->lengths[0];
  return add(std::move(node), text);
}

const Formula* Formulas::count(const Formula* length) {
  Formula* const node = add({.kind = Kind::count, .depth = 1, .operands = {length}}, length->text);
  node->lengths[0] = {node};
  return node;
}

const Formula* Formulas::reduction(std::string_view text, Reduction kind, const Formula* values,
                                   const Formula* condition, const Formula* objects) {
  Formula node{.kind = Kind::reduction, .is_real = true, .operands = {values, condition, objects}, .reduction = kind};
  merge(node.scanned, values->lengths[1]);
  merge(node.scanned, condition->lengths[1]);
  return add(std::move(node), text);
}

const Formula* Formulas::position() { return add({.kind = Kind::position, .depth = 1}, "Iteration$"); }

const Formula* Formulas::lookup(const Formula* column, Lookup table) {
  Formula node = elementwise(Kind::lookup, {column});
  node.is_real = true;
  const auto known = std::ranges::find(lookups_, table);
  node.lookup = known != lookups_.end() ? &*known : &lookups_.emplace_back(std::move(table));
  return add(std::move(node), column->text);
}

const Formula* Formulas::aggregate(std::string_view text, Reduction kind, const Formula* values) {
  using enum Reduction;
  if (values->depth == 0) fail(quote(values->text), " is not a collection, so there is nothing to reduce");
  const Formula* const scored = values->scored;
  const bool is_of_rows = scored && scored->depth == values->depth;
  Formula node{.kind = Kind::aggregate,
               .is_real = kind == min || kind == max || kind == mean || (kind == sum && values->is_real),
               .is_truth = kind == any || kind == all,
               .depth = values->depth - 1,
               .operands = {values, is_of_rows ? scored : nullptr},
               .real = is_of_rows ? no_score_ : std::numeric_limits<double>::quiet_NaN(),
               .scanned = values->lengths[values->depth - 1],
               .reduction = kind,
               .scored = is_of_rows ? nullptr : scored};
  if (node.depth == 1) node.lengths[0] = values->lengths[0];
  return add(std::move(node), text);
}

const Formula* Formulas::bin(std::string_view text, const Formula* value, const std::vector<const Formula*>& edges) {
  Formula node = elementwise(Kind::bin, {value});
  for (const Formula* edge : edges) {
    if (!is_constant(edge)) fail("the edges of bins must be numbers, and ", quote(edge->text), " is not");
    if (std::isnan(edge->real) || (!node.numbers.empty() && edge->real <= node.numbers.back())) {
      fail("the edges of bins must rise");
    }
    node.numbers.push_back(edge->real);
  }
  return add(std::move(node), text);
}

const Formula* Formulas::made_column(const std::string& name, const ColumnType& type,
                                     const std::array<Lengths, max_depth>& lengths, const Formula* scored) {
  Formula* const node = add_column({name, type, false, true});
  for (int level = 0; level < type.depth; ++level) {
    if (!lengths[level].empty()) node->lengths[level] = lengths[level];
  }
  node->scored = scored;
  return node;
}

const Formula* Formulas::or_nan(const Formula* node) {
  Formula lacks = elementwise(Kind::lacks, {node});
  lacks.is_truth = true;
  return choice(node->text, add(std::move(lacks), node->text), constant(std::numeric_limits<double>::quiet_NaN()),
                node);
}

}  // namespace inloop::detail::columns
