// TMVA's transforms of the variables. Each rounds to float32 where TMVA does, so that a cut after it falls alike.
#include <map>
#include <numeric>
#include <ranges>

#include "formats/tmva.hpp"

namespace inloop::formats::tmva {
namespace {

using Columns = std::vector<std::int64_t>;

/// What a transform takes of the variables, or of the targets.
struct Selection {
  /// The length of the transform's own lists, which may hold both, and spectators.
  std::size_t all = 0;
  /// For each that is taken: its position in those lists, the column read and the column written.
  std::vector<std::size_t> entries;
  Columns from, to;
};

/// Finds a variable or a target as TMVA does: the first that has either the label or the expression. The elements of
/// an array share both, and are listed in their order.
class Finder {
 public:
  explicit Finder(const std::vector<const Element*>& known) : known_(known) {
    for (std::int64_t i = 0; i < std::ssize(known); ++i) {
      labels_.emplace((*known[i])["Label"], i);
      expressions_.emplace((*known[i])["Expression"], i);
    }
  }

  std::int64_t operator()(const Element& wanted) {
    std::int64_t column = std::min(find(labels_, wanted["Label"]), find(expressions_, wanted["Expression"]));
    if (column == INT64_MAX) fail("the file is corrupt: a transform takes the unknown ", quote(wanted["Label"]));
    if (!known_[column]->find("Type").value_or("").ends_with("[]")) return column;
    const std::string_view array = (*known_[column])["Expression"];
    column += elements_taken_[column]++;
    if (column >= std::ssize(known_) || (*known_[column])["Expression"] != array) {
      fail("the file is corrupt: a transform takes too many elements of ", quote(array));
    }
    return column;
  }

 private:
  using Names = std::map<std::string_view, std::int64_t>;

  static std::int64_t find(const Names& names, std::string_view name) {
    return names.contains(name) ? names.at(name) : INT64_MAX;
  }

  const std::vector<const Element*>& known_;
  Names labels_, expressions_;
  std::map<std::int64_t, std::int64_t> elements_taken_;
};

/// `kind` is "Variable" or "Target".
Selection selection_of(const Setup& setup, const Element& transform, std::string_view kind) {
  const bool of_targets = kind == "Target";
  const std::vector<const Element*>& known = of_targets ? setup.targets : setup.variables;
  Selection selection;
  const auto take = [&](std::size_t entry, std::int64_t from, std::int64_t to) {
    selection.entries.push_back(entry);
    selection.from.push_back(from);
    selection.to.push_back(to);
  };
  const Element* const given = transform.find_child("Selection");
  if (given == nullptr) {
    // Before release 4.1 a transform takes all variables, and Normalize all targets after them.
    const bool has_targets = transform["Name"] == "Normalize";
    selection.all = setup.variables.size() + (has_targets ? setup.targets.size() : 0);
    for (std::int64_t i = 0; i < std::ssize(known) && (has_targets || !of_targets); ++i) {
      take((of_targets ? setup.variables.size() : 0) + i, i, i);
    }
    return selection;
  }
  const std::vector<const Element*> inputs = given->children("Input", "Input");
  const std::vector<const Element*> outputs = given->children("Output", "Output");
  const auto type = [](const Element* entry) { return (*entry)["Type"]; };
  if (!std::ranges::equal(inputs, outputs, {}, type, type)) {
    fail("a TMVA transform that mixes up variables, targets and spectators is not supported");
  }
  selection.all = inputs.size();
  Finder find_input(known);
  Finder find_output(known);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (type(inputs[i]) == kind) take(i, find_input(*inputs[i]), find_output(*outputs[i]));
  }
  return selection;
}

/// Replaces the columns `to` of x by the function of its columns `from`.
template <class Function>
Value on_columns(Builder& graph, const Value& x, std::size_t count, const Columns& from, const Columns& to,
                 const Function& function) {
  Columns order(count);
  std::iota(order.begin(), order.end(), 0);
  if (from == order && to == order) return function(x);
  for (std::size_t i = 0; i < to.size(); ++i) {
    if (static_cast<std::size_t>(to[i]) >= count) fail("the file is corrupt: a transform takes a target too many");
    order[to[i]] = static_cast<std::int64_t>(count + i);
  }
  const Attributes across = Attributes().integer("axis", 1);
  const Value changed = function(graph.op("Gather", {x, graph.list(from)}, across));
  return graph.op("Gather", {graph.op("Concat", {x, changed}, across), graph.list(order)}, across);
}

/// A transform has its numbers for each class, and last for all classes together. The Reader takes those.
const Element& for_all_classes(const Element& transform, std::string_view name) {
  transform.child(name);
  return *transform.children(name).back();
}

struct Ranges {
  Ranges(const Element& transform, const Selection& selection) {
    if (transform.find("UseOffsetOrNot") == "NoOffset") fail("TMVA's Normalize without an offset is not supported");
    const Element& given = for_all_classes(transform, "Class");
    std::vector<const Element*> ranges = given.children("Ranges", "Range");
    for (const Element* const old : given.children("Variables", "Variable")) ranges.push_back(old);
    for (const Element* const old : given.children("Targets", "Target")) ranges.push_back(old);
    if (ranges.size() != selection.all) fail("Normalize has ", ranges.size(), " ranges, expected ", selection.all);
    for (const std::size_t entry : selection.entries) {
      offsets.push_back(ranges[entry]->number<float>("Min"));
      scales.push_back(static_cast<float>(1.0 / (ranges[entry]->number<float>("Max") - offsets.back())));
    }
  }

  Value normalized(Builder& graph, const Value& x) const {
    const Value unit = graph.op("Mul", {graph.op("Sub", {x, graph.list(offsets)}), graph.list(scales)});
    // A product with 2 would invite an engine to merge the steps, and round otherwise.
    return graph.op("Sub", {graph.op("Add", {unit, unit}), graph.scalar(1.0F)});
  }
  Value restored(Builder& graph, const Value& y) const {
    std::vector<float> doubled = scales;
    for (float& scale : doubled) scale *= 2;
    const Value above = graph.op("Div", {graph.op("Add", {y, graph.scalar(1.0F)}), graph.list(doubled)});
    return graph.op("Add", {above, graph.list(offsets)});
  }

  std::vector<float> offsets, scales;
};

/// Decorrelation or PCA of n variables.
Value rotated(Builder& graph, const Element& transform, const Value& x, std::size_t n) {
  const bool is_pca = transform["Name"] == "PCA";
  std::vector<double> matrix = parse_numbers<double>(
      for_all_classes(transform, is_pca ? "Eigenvectors" : "Matrix").content, n * n, "a transform's matrix");
  Value precise = graph.cast(x, ElementType::float64);
  if (is_pca) {
    const auto means = parse_numbers<double>(for_all_classes(transform, "Statistics").content, n, "PCA's means");
    precise = graph.op("Sub", {precise, graph.list(means)});
  } else {
    for (std::size_t row = 0; row < n; ++row) {
      for (std::size_t column = 0; column < row; ++column) {
        std::swap(matrix[row * n + column], matrix[column * n + row]);
      }
    }
  }
  return graph.cast(graph.op("MatMul", {precise, graph.constant(matrix, {n, n})}), ElementType::float32);
}

std::vector<const Element*> transforms_of(const Setup& setup) {
  std::vector<const Element*> transforms = setup.root.children("Transformations", "Transform");
  constexpr std::size_t most = 32;
  if (transforms.size() > most) fail("the file has more than the limit of ", most, " transforms");
  return transforms;
}

}  // namespace

Value transform_variables(Builder& graph, const Setup& setup, Value x) {
  for (const Element* const transform : transforms_of(setup)) {
    const std::string_view name = (*transform)["Name"];
    if (name != "Normalize" && name != "Decorrelation" && name != "PCA") {
      fail("the TMVA transform ", quote(name), " is not supported, only Normalize, Decorrelation and PCA; score it ",
           "with TMVA::Reader, or train without that transform");
    }
    const Selection taken = selection_of(setup, *transform, "Variable");
    if (name != "Normalize" && taken.entries.size() != taken.all) {
      fail("TMVA's ", name, " of targets or spectators is not supported; train with it on variables alone");
    }
    if (taken.entries.empty()) continue;
    x = on_columns(graph, x, setup.variables.size(), taken.from, taken.to, [&](const Value& columns) {
      return name == "Normalize" ? Ranges(*transform, taken).normalized(graph, columns)
                                 : rotated(graph, *transform, columns, taken.all);
    });
  }
  return x;
}

Value restore_targets(Builder& graph, const Setup& setup, Value y, std::size_t count) {
  const std::vector<const Element*> transforms = transforms_of(setup);
  for (const Element* const transform : std::views::reverse(transforms)) {
    const Selection taken = selection_of(setup, *transform, "Target");
    if (taken.entries.empty()) continue;
    y = on_columns(graph, y, count, taken.to, taken.from,
                   [&](const Value& columns) { return Ranges(*transform, taken).restored(graph, columns); });
  }
  return y;
}

}  // namespace inloop::formats::tmva
