// Finding the leaves of many small trees at once, one tree to a byte lane.
#include "native/kernels/trees.hpp"

#include "native/kernels/kernels.hpp"
#include "native/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "native/kernels/trees.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep

#include "native/kernels/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace inloop::native::HWY_NAMESPACE {
namespace {

template <class Key>
HWY_INLINE std::size_t count_below(const Key* row, Key key) {
  const hn::CappedTag<Key, Scale<Key>::side> d;
  std::size_t count = 0;
  for (std::size_t i = 0; i < Scale<Key>::side; i += hn::Lanes(d)) {
    count += hn::CountTrue(d, hn::Lt(hn::Load(d, row + i), hn::Set(d, key)));
  }
  return count;
}

/// The ranks on the scales from `first` on, each less 128, from the lowest byte up.
template <class Key>
HWY_INLINE std::uint64_t eight_ranks(const Sweep<Key>& sweep, const Key* keys, std::size_t first) {
  std::uint64_t ranks = 0;
  for (std::size_t i = HWY_MIN(first + 8, sweep.scales.size()); i-- > first;) {
    const Key key = keys[sweep.columns[i]];
    const std::size_t row = count_below(sweep.scales[i].last_of_row, key);
    ranks = ranks << 8 | (row * Scale<Key>::side + count_below(sweep.scales[i].rows[row], key));
  }
  return ranks ^ 0x8080808080808080;
}

/// Each lane holds the leftmost leaf that its tree may still reach. In preorder, a branch is on the path exactly if
/// that is its own first leaf; if it then goes right, the lane moves on to the first leaf of that side.
template <class Key, std::size_t Tables>
void sweep_trees(const Sweep<Key>& sweep, const Key* keys, std::uint32_t* leaves) {
  constexpr std::size_t table = Sweep<Key>::scales_per_table;
  alignas(table) std::int8_t ranks[Tables * table];
  for (std::size_t first = 0; first < Tables * table; first += table) {
    // A table is stored whole, since a vector load from separately stored bytes waits for them to reach the cache.
    const auto words = hn::Dup128VecFromValues(hn::Full128<std::uint64_t>(), eight_ranks(sweep, keys, first),
                                               eight_ranks(sweep, keys, first + 8));
    hn::Store(hn::BitCast(hn::Full128<std::int8_t>(), words), hn::Full128<std::int8_t>(), ranks + first);
  }

  const hn::CappedTag<std::int8_t, BranchLanes::lanes> d;
  const hn::RebindToUnsigned<decltype(d)> du;
  const BranchLanes* branches = sweep.branches;
  const std::uint32_t* offsets = sweep.offsets;
  for (const std::uint32_t count : sweep.blocks) {
    alignas(BranchLanes::lanes) std::uint8_t reached[BranchLanes::lanes];
    for (std::size_t lane = 0; lane < BranchLanes::lanes; lane += hn::Lanes(d)) {
      auto leaf = hn::Zero(du);
      for (const BranchLanes* branch = branches; branch != branches + count; ++branch) {
        const auto scale = hn::Load(d, branch->scale + lane);
        const auto within = Tables == 1 ? scale : hn::And(scale, hn::Set(d, table - 1));
        auto rank = hn::TableLookupBytes(hn::LoadDup128(d, ranks), within);
        INLOOP_UNROLL
        for (std::size_t first = table; first < Tables * table; first += table) {
          const auto is_later = hn::Gt(scale, hn::Set(d, static_cast<std::int8_t>(first - 1)));
          rank = hn::IfThenElse(is_later, hn::TableLookupBytes(hn::LoadDup128(d, ranks + first), within), rank);
        }
        const auto goes_right = hn::RebindMask(du, hn::Gt(rank, hn::Load(d, branch->rank + lane)));
        const auto next = hn::IfThenElseZero(goes_right, hn::Load(du, branch->right_leaf + lane));
        leaf = hn::Max(leaf, hn::IfThenElseZero(hn::Eq(leaf, hn::Load(du, branch->first_leaf + lane)), next));
      }
      hn::Store(leaf, du, reached + lane);
    }
    const hn::CappedTag<std::uint32_t, BranchLanes::lanes> wide;
    const hn::Rebind<std::uint8_t, decltype(wide)> narrow;
    for (std::size_t lane = 0; lane < BranchLanes::lanes; lane += hn::Lanes(wide)) {
      const auto leaf = hn::PromoteTo(wide, hn::LoadU(narrow, reached + lane));
      hn::StoreU(hn::Add(leaf, hn::LoadU(wide, offsets + lane)), wide, leaves + lane);
    }
    branches += count;
    offsets += BranchLanes::lanes;
    leaves += BranchLanes::lanes;
  }
}

template <class Key>
SweepKernel<Key> choose_sweep(std::size_t scales) {
  constexpr SweepKernel<Key> by_tables[] = {sweep_trees<Key, 1>, sweep_trees<Key, 1>, sweep_trees<Key, 2>,
                                            sweep_trees<Key, 3>, sweep_trees<Key, 4>, sweep_trees<Key, 6>,
                                            sweep_trees<Key, 6>, sweep_trees<Key, 8>, sweep_trees<Key, 8>};
  return by_tables[(scales + Sweep<Key>::scales_per_table - 1) / Sweep<Key>::scales_per_table];
}

}  // namespace
}  // namespace inloop::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inloop::native {

template <class Key>
SweepKernel<Key> sweep_kernel(InstructionSet set, std::size_t scales) {
  // The lanes fill 256 bits, and AVX-512 would only add the latency of its mask registers.
  const InstructionSet narrow = narrow_instruction_set(set);
  return INLOOP_FOR_SET(narrow, choose_sweep<Key>)(scales);
}

template SweepKernel<std::uint32_t> sweep_kernel(InstructionSet, std::size_t);
template SweepKernel<std::uint64_t> sweep_kernel(InstructionSet, std::size_t);

}  // namespace inloop::native
#endif
