// The file as ONNX Runtime should see it.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "core/engine.hpp"
#include "onnx/source.hpp"
#include "ort/facts.hpp"
#include "ort/replacement.hpp"

namespace inloop::ort {

/// External weights are moved inside, so that no file is read again. A ZipMap that gives an output is an Identity, so
/// that no maps are built. Outputs are declared as the signature has them. The nodes of corrections.hpp are replaced.
class Rewrite {
 public:
  using Names = std::set<std::string, std::less<>>;

  /// `source` outlives this.
  Rewrite(const onnx::Source& source, const onnx::Model& model, const Signature& signature);

  /// Whether an event with no empty input may still bring an empty tensor to an operator that no guard knows.
  bool has_unguarded_nodes() const { return has_unguarded_nodes_; }
  /// Whether the file needs further guards for an event that has one.
  bool has_guards_for_empty() const { return added_for_empty_ != added_; }
  /// Whether it uses this library's own operators, with or without those guards.
  bool replaces_nodes(bool for_empty) const { return (for_empty ? added_for_empty_ : added_) != 0; }

  /// None if the file serves as it is. An `ir_version` other than 0 replaces the file's.
  std::optional<std::string> bytes(bool for_empty, std::int64_t ir_version = 0) const;

 private:
  class Writer;

  void correct(Replacement& replace, bool for_empty) const;
  void count_replaced(const std::vector<onnx::Node>& nodes);

  const onnx::Source& source_;
  Facts facts_;
  Names zipped_;
  Names retyped_;
  std::int64_t opset_;
  Names replaced_operators_;
  bool has_unguarded_nodes_ = false;
  bool restates_types_ = false;
  std::size_t added_ = 0;
  std::size_t added_for_empty_ = 0;
};

}  // namespace inloop::ort
