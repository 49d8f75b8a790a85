// An ensemble made ready to score rows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "native/trees/layout.hpp"
#include "native/trees/many_rows.hpp"

namespace inloop::native::trees {

/// Each target's weights are added one by one in the order of the trees. ONNX Runtime does so too, and a tied vote then
/// gives the same label.
template <class Real>
class Forest {
 public:
  /// Throws if the ensemble is malformed.
  Forest(const Ensemble& ensemble, InstructionSet set);

  /// "forest of 100 complete trees"
  std::string describe() const;
  /// How many features a row must have.
  std::size_t features() const { return features_; }

  /// The length of the working memory of either way to score.
  std::size_t scratch_keys() const;
  void score(const Real* row, Key<Real>* scratch, Real* scores) const;
  /// Gives the bits of score(). The steps from one row to the next are in elements.
  void score_rows(const Real* rows, std::ptrdiff_t row_step, std::size_t count, Key<Real>* scratch, Real* scores,
                  std::ptrdiff_t score_step) const;

 private:
  static constexpr std::size_t summed_together = 4;

  bool sums() const { return aggregate_ == Aggregate::sum || aggregate_ == Aggregate::average; }
  std::vector<Real> weights_by_leaf(const Ensemble& ensemble) const;
  void lay_out_weights(const std::vector<Real>& by_leaf);
  template <std::size_t Count>
  void sum_targets(const std::uint32_t* slots, std::size_t first, Real* scores) const;
  void sum_by_target(const std::uint32_t* slots, Real* scores) const;
  void sum_rows(const std::uint32_t* slots, Real* scores) const;
  void take_extremes(const std::uint32_t* slots, Real* scores) const;

  std::size_t features_ = 0;
  std::size_t targets_;
  std::size_t trees_;
  Aggregate aggregate_;

  std::unique_ptr<Layout<Real>> layout_;
  /// Whether the layout has kept the order of the trees.
  bool are_in_order_ = false;
  /// 1 if each tree adds to one target, and otherwise `targets_`.
  std::size_t width_ = 1;
  /// `width_` for each slot, and some padding. A missing one is 0 in a sum, and otherwise NaN.
  std::vector<Real> weights_;
  /// The layout's trees from `starts_[i]` up to `starts_[i + 1]` add to `width_` targets from i on.
  std::vector<std::size_t> starts_;
  /// Null unless the forest is a sum of float32, and quicker that way.
  std::unique_ptr<const ManyRows> many_rows_;
};

}  // namespace inloop::native::trees
