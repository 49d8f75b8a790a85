// A model's outputs and their labels, as names in formulas.
#pragma once

#include "columns/plan/plan.hpp"

namespace inloop::detail::columns {

/// While it lasts, it is the scope of the plan's formulas. Each name that is used adds a pick.
class OutputNames final : public Scope, public Schema {
 public:
  OutputNames(const Schema& schema, Plan& plan);
  OutputNames(const OutputNames&) = delete;
  OutputNames& operator=(const OutputNames&) = delete;
  ~OutputNames() { plan_.formulas.set_scope(nullptr); }

  const Formula* read(const std::string& text);
  /// The position of such a pick, which is added if it is new.
  std::size_t pick(const OutputSpec& output);

 private:
  const Formula* meaning_of(const std::string& name) override;
  std::optional<OutputSpec> output_of(const std::string& name) const;

  // The front end's columns, with the outputs among the names that an error suggests.
  std::optional<ColumnType> find(const std::string& name) const override { return schema_.find(name); }
  bool is_computed(const std::string& name) const override { return schema_.is_computed(name); }
  std::vector<std::string> names() const override;
  std::string no_column(const std::string& name) const override;

  const Schema& schema_;
  Plan& plan_;
  const Model& model_;
  std::vector<std::string> weaver_labels_;
  std::map<std::size_t, const Formula*> nodes_;  ///< By pick.
};

}  // namespace inloop::detail::columns
