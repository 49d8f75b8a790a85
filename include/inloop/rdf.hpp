// A model's scores as columns of an RDataFrame.
#pragma once

#include <TInterpreter.h>

#include <ROOT/RDataFrame.hxx>
#include <array>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "cling.hpp"
#include "model.hpp"
#include "rdf/frame.hpp"
#include "recipe.hpp"

namespace inloop::rdf {

using inloop::Recipe;

namespace detail {

template <class Node>
struct RootFrame final : Frame {
  explicit RootFrame(Node& frame) : root(frame) { node = &frame; }

  bool has_column(const std::string& column) const override { return root.HasColumn(column); }
  std::vector<std::string> column_names() const override { return root.GetColumnNames(); }
  std::string column_type(const std::string& column, std::string& why) const override {
    try {
      return root.GetColumnType(column);
    } catch (const std::runtime_error& error) {
      why = error.what();
      return {};
    }
  }
  bool has_variations() const override { return !root.GetVariations().AsString().empty(); }
  unsigned slots() const override { return root.GetNSlots(); }
  std::uintptr_t interpret(const std::string& code, const std::string& expression) const override {
    return gInterpreter->Declare(code.c_str()) ? gInterpreter->Calc(expression.c_str()) : 0;
  }

  Node& root;
};

/// `ordinary(node)` books ROOT's own.
template <class Node, class DataFrame, class Model, class Ordinary>
auto book_histogram(const DataFrame& frame, const Model& model, const std::vector<std::string>& axes,
                    const std::string& weight, const Ordinary& ordinary) {
  Node node = frame;
  decltype(ordinary(node)) result;
  return histogram(RootFrame<Node>(node), &model, axes, weight, &result) ? result : ordinary(node);
}

}  // namespace detail

/// Returns `frame` with new columns, as a ROOT::RDF::RNode: `define(df, "score", model, {"pt", "abs(eta)"})`. Scalar
/// columns give one score per event, and collections one per object. The result keeps the models alive. A mistake
/// throws an Error here, and not in the loop.
template <class DataFrame, class Node = ROOT::RDF::RNode>
Node define(const DataFrame& frame, const Outputs& outputs, const Models& models, const Inputs& inputs = {},
            const Scoring& scoring = {}) {
  Node node = frame;
  detail::define(detail::RootFrame<Node>(node), Recipe(models, inputs, scoring, outputs).spec());
  return node;
}

/// As Histo1D, with the same bins. But the scores of define() that it reads are computed many events at a time.
template <class DataFrame, class Node = ROOT::RDF::RNode>
auto histogram(const DataFrame& frame, const ROOT::RDF::TH1DModel& model, const std::string& column,
               const std::string& weight = {}) {
  return detail::book_histogram<Node>(frame, model, {column}, weight, [&](Node& node) {
    return weight.empty() ? node.Histo1D(model, column) : node.Histo1D(model, column, weight);
  });
}

/// The same for Histo2D: `histogram(df, {"h", "", 50, 0, 1, 20, 0, 500}, {"score", "pt"})`.
template <class DataFrame, class Node = ROOT::RDF::RNode>
auto histogram(const DataFrame& frame, const ROOT::RDF::TH2DModel& model, const std::array<std::string, 2>& columns,
               const std::string& weight = {}) {
  return detail::book_histogram<Node>(frame, model, {columns[0], columns[1]}, weight, [&](Node& node) {
    return weight.empty() ? node.Histo2D(model, columns[0], columns[1])
                          : node.Histo2D(model, columns[0], columns[1], weight);
  });
}

/// The same for Histo3D.
template <class DataFrame, class Node = ROOT::RDF::RNode>
auto histogram(const DataFrame& frame, const ROOT::RDF::TH3DModel& model, const std::array<std::string, 3>& columns,
               const std::string& weight = {}) {
  return detail::book_histogram<Node>(frame, model, {columns[0], columns[1], columns[2]}, weight, [&](Node& node) {
    return weight.empty() ? node.Histo3D(model, columns[0], columns[1], columns[2])
                          : node.Histo3D(model, columns[0], columns[1], columns[2], weight);
  });
}

/// What define() would do with these arguments, in words.
template <class DataFrame, class Node = ROOT::RDF::RNode>
std::string explain(const DataFrame& frame, const Outputs& outputs, const Models& models, const Inputs& inputs = {},
                    const Scoring& scoring = {}) {
  Node node = frame;
  return detail::explain(detail::RootFrame<Node>(node), Recipe(models, inputs, scoring, outputs).spec());
}

}  // namespace inloop::rdf
