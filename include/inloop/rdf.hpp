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

/// Returns `frame` with new columns: `define(df, "score", model, {"pt", "eta"})`. Scalar columns give one score per
/// event, and collections one per object. The frame keeps the model alive. A mistake throws an Error here.
inline ROOT::RDF::RNode define(ROOT::RDF::RNode frame, const Outputs& outputs, const Model& model, const Inputs& inputs,
                               Per per = Per::automatic) {
  const auto column_type = [&frame](const std::string& column) -> std::string {
    try {
      return frame.GetColumnType(column);
    } catch (const std::runtime_error&) {
      return {};
    }
  };
  const auto interpret = [](const std::string& code, const std::string& expression) -> std::uintptr_t {
    return gInterpreter->Declare(code.c_str()) ? gInterpreter->Calc(expression.c_str()) : 0;
  };
  detail::define({&frame, column_type, interpret}, outputs.specs, model, inputs.specs, per);
  return frame;
}

}  // namespace inloop::rdf
