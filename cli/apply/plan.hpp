// What is read from a source, and what is written for it.
#pragma once

#include <map>
#include <optional>

#include "apply/request.hpp"
#include "apply/source.hpp"
#include "columns/scorer.hpp"

namespace inloop::cli {

namespace columns = detail::columns;

class Plan {
 public:
  /// Throws if the source's columns do not suit the request.
  Plan(const Request& request, OpenSource& source);

  /// Whether this is the plan of that source too: its columns have the same types.
  bool suits(OpenSource& source) const;

  const columns::Scorer& scorer() const { return *scorer_; }
  const std::vector<std::string>& kept() const { return kept_; }
  /// The scores, and then the columns that are kept.
  const std::vector<Branch>& branches() const { return branches_; }

 private:
  void add_branch(const std::string& name, ColumnType type);

  std::map<std::string, std::optional<ColumnType>> looked_up_;
  std::optional<columns::Scorer> scorer_;
  std::vector<std::string> kept_;
  std::vector<Branch> branches_;
};

}  // namespace inloop::cli
