// What Precision::fast costs.
#pragma once

#include <vector>

#include "check/values.hpp"

namespace inloop::detail {

class FastError {
 public:
  FastError(const Model& fast, const Model& exact);

  void add(const Event& event);
  /// Sets the fields for Precision::fast.
  void report(std::vector<Difference>& outputs);

 private:
  struct Output {
    /// The largest difference in each row.
    std::vector<double> gaps;
    double largest = 0;
  };

  Model model_;
  Context fast_;
  Context exact_;
  std::vector<Output> outputs_;
};

}  // namespace inloop::detail
