// Between <inloop/rdf.hpp> and the library, which is not built against ROOT. It may change in any release.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "../recipe.hpp"

namespace inloop::rdf::detail {

/// What booking needs of ROOT.
class Frame {
 public:
  virtual bool has_column(const std::string& column) const = 0;
  virtual std::vector<std::string> column_names() const = 0;
  /// Empty if ROOT gives none, and `why` is then its reason.
  virtual std::string column_type(const std::string& column, std::string& why) const = 0;
  virtual bool has_variations() const = 0;
  virtual unsigned slots() const = 0;
  /// Declares `code` to the interpreter, and returns the value of `expression`; 0 on failure.
  virtual std::uintptr_t interpret(const std::string& code, const std::string& expression) const = 0;

  void* node = nullptr;  ///< A ROOT::RDF::RNode, which booking replaces by the new one.
  /// Makes the loop throw a plain std::runtime_error: PyROOT drops the message of a type that it does not know.
  bool plain_errors = false;
  /// It is the client's or a worker's part of a distributed frame.
  bool is_distributed = false;

 protected:
  ~Frame() = default;
};

INLOOP_API void define(const Frame& frame, const inloop::detail::recipe::Spec& spec);
INLOOP_API std::string explain(const Frame& frame, const inloop::detail::recipe::Spec& spec);
/// `model` is a TH1DModel, TH2DModel or TH3DModel, by the number of axes, and `result` an RResultPtr of its histogram.
/// Returns false, and books nothing, where scores cannot be computed in blocks.
INLOOP_API bool histogram(const Frame& frame, const void* model, const std::vector<std::string>& axes,
                          const std::string& weight, void* result);

}  // namespace inloop::rdf::detail
