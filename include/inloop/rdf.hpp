// A model's scores as columns of an RDataFrame.
#pragma once

#include <TInterpreter.h>

#include <ROOT/RDataFrame.hxx>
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

/// What define() would do with these arguments, in words.
template <class DataFrame, class Node = ROOT::RDF::RNode>
std::string explain(const DataFrame& frame, const Outputs& outputs, const Models& models, const Inputs& inputs = {},
                    const Scoring& scoring = {}) {
  Node node = frame;
  return detail::explain(detail::RootFrame<Node>(node), Recipe(models, inputs, scoring, outputs).spec());
}

}  // namespace inloop::rdf
