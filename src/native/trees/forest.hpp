// An ensemble laid out for scoring one row at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "native/trees/splits.hpp"

namespace inloop::native::trees {

/// Trees are walked several at once and without branching, since no predictor can learn their paths. That is done in
/// scalar registers, which are as quick as vector gathers, and the same on every CPU.
///
/// Each target's weights are added one by one in the order of the trees. ONNX Runtime does so too, and a tied vote then
/// gives the same label.
template <class Real>
class Forest {
 public:
  /// Throws if the ensemble is malformed.
  explicit Forest(const Ensemble& ensemble);

  /// How many features a row must have.
  std::size_t features() const { return features_; }
  bool is_complete() const { return !groups_.empty(); }
  /// For each target, whether it gets a weight on every row: some tree has one for it at each leaf.
  const std::vector<bool>& always_scored() const { return always_scored_; }

  /// `keys` is working memory for columns_per_feature * features() keys.
  void score(const Real* row, Key<Real>* keys, Real* scores) const;

  /// How many complete trees are walked at once: about as many as there are registers.
  static constexpr std::size_t lanes = 8;

 private:
  /// The trees that add to `width_` targets from `target` on, as a range of `groups_` or of `roots_`.
  struct Series {
    std::size_t target;
    std::size_t first;
    std::size_t end;
  };

  /// `lanes` trees padded to one depth, as one heap: the roots are entries `lanes` to `2 * lanes - 1`, and entry i
  /// leads to 2i or 2i + 1. That needs no links, and the upper levels share cache lines.
  struct Group {
    std::size_t splits;  ///< Added to an entry, gives its position in `thresholds_` and `columns_`.
    std::size_t leaves;  ///< Added to an entry of the last level, gives its leaf's number. May wrap around.
    std::size_t depth;
  };

  void lay_out_weights(const Ensemble& ensemble);
  /// `depths` has an entry for each of `roots_`, and `empty` is a leaf without weights.
  void complete_if_compact(const std::vector<std::size_t>& depths, Link empty);
  void add_group(std::vector<Link> level, std::size_t depth, std::vector<Real>& weights);

  template <class Add>
  void walk(const Series& series, const Key<Real>* keys, Add add) const;
  template <class Add>
  void walk_complete(const Series& series, const Key<Real>* keys, Add add) const;
  template <class Add>
  void walk_linked(const Series& series, const Key<Real>* keys, Add add) const;

  std::size_t features_ = 0;
  std::size_t targets_;
  std::size_t trees_;
  Aggregate aggregate_;
  std::vector<bool> always_scored_;

  /// 1 if each tree adds to one target, and otherwise `targets_`.
  std::size_t width_ = 1;
  std::vector<Series> series_;
  /// `width_` for each leaf. A missing one is 0 in a sum, and otherwise NaN.
  std::vector<Real> weights_;

  // Trees that padding would make too large stay linked.
  std::vector<Link> roots_;
  std::vector<Split<Real>> splits_;

  std::vector<Group> groups_;
  std::vector<Key<Real>> thresholds_;
  std::vector<std::uint16_t> columns_;
};

}  // namespace inloop::native::trees
