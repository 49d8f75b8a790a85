// A model's scores as columns of an RDataFrame.
#pragma once

#include <TInterpreter.h>

#include <ROOT/RDataFrame.hxx>
#include <cstdint>
#include <stdexcept>
#include <string>

#include "cling.hpp"
#include "model.hpp"
#include "rdf/columns.hpp"

namespace inloop::rdf {

namespace detail {

template <class Node>
struct RootFrame final : Frame {
  std::string column_type(const std::string& column) const override {
    try {
      return static_cast<Node*>(node)->GetColumnType(column);
    } catch (const std::runtime_error&) {
      return {};
    }
  }
  std::uintptr_t interpret(const std::string& code, const std::string& expression) const override {
    return gInterpreter->Declare(code.c_str()) ? gInterpreter->Calc(expression.c_str()) : 0;
  }
};

}  // namespace detail

/// Returns `frame` with new columns, as a ROOT::RDF::RNode: `define(df, "score", model, {"pt", "eta"})`. Scalar columns
/// give one score per event, and collections one per object. The result keeps the model alive. A mistake throws an
/// Error here, and not in the loop.
template <class DataFrame, class Node = ROOT::RDF::RNode>
Node define(const DataFrame& frame, const Outputs& outputs, const Model& model, const Inputs& inputs,
            Per per = Per::automatic) {
  Node node = frame;
  detail::RootFrame<Node> root;
  root.node = &node;
  detail::define(root, outputs, model, inputs, per);
  return node;
}

}  // namespace inloop::rdf
