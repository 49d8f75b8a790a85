// The parts of the reader of TMVA's weight files. Each computes what TMVA::Reader does.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/table_model.hpp"
#include "formats/xml.hpp"

namespace inloop::formats::tmva {

enum class Analysis : std::uint8_t { classification, regression, multiclass };

/// What all methods have.
struct Setup {
  explicit Setup(const Element& method_setup);

  /// The value of a line of <GeneralInfo>; empty if it is absent.
  std::string_view info(std::string_view name) const;
  /// In lower case, since TMVA ignores the case of names and values.
  std::string option(std::string_view name, std::string_view if_absent) const;
  bool flag(std::string_view name, bool if_absent) const;
  /// Throws unless a network for this analysis may have so many.
  void check_outputs(std::size_t count) const;

  const Element& root;
  Analysis analysis = Analysis::classification;
  std::vector<const Element*> variables;
  std::vector<const Element*> targets;
  std::vector<std::string> classes;
};

/// A method's output, float32[batch, scores].
struct Response {
  Value value;
  std::size_t scores;
  std::string summary;
  Value margin = {};         ///< Of a forest.
  bool has_softmax = false;  ///< If it is multiclass.
};

Response bdt(Builder& graph, const Setup& setup, const Value& x);
Response mlp(Builder& graph, const Setup& setup, const Value& x);
/// Fisher and LD.
Response linear(Builder& graph, const Setup& setup, const Value& x);
Response deep(Builder& graph, const Setup& setup, const Value& x);
/// Whichever of those the setup names.
Response respond(Builder& graph, const Setup& setup, const Value& x);
/// Reads `features_input` itself, and tells which variables and spectators its columns are.
Response category(Builder& graph, const Setup& setup, std::vector<const Element*>& features);

/// The variables as the method sees them.
Value transform_variables(Builder& graph, const Setup& setup, Value x);
/// A regression's output in the units of its targets.
Value restore_targets(Builder& graph, const Setup& setup, Value y, std::size_t count);

}  // namespace inloop::formats::tmva
