// Finding the leaves of deep trees with AVX-512, which makes all the tests of five levels at once.
#include "native/kernels/tree_pages.hpp"

#include <algorithm>

#include "native/kernels/kernels.hpp"
#include "native/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "native/kernels/tree_pages.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep

#include "native/kernels/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace inloop::native::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_AVX3

using Halves = hn::ScalableTag<std::uint16_t>;
using Words = hn::ScalableTag<std::uint32_t>;

/// Returns whether a feature is NaN.
HWY_INLINE bool write_values(const PagedTrees& trees, const std::uint32_t* keys, std::uint16_t* values) {
  const Words d;
  const auto length = static_cast<std::int32_t>(trees.scale_length);
  const std::uint32_t bits = trees.scale_bits;
  bool has_nan = false;
  for (const Ladder& ladder : trees.ladders) {
    const std::uint32_t key = keys[ladder.column];
    std::size_t rank = 0;
    for (std::uint32_t level = 0; level < ladder.level_count; ++level) {
      rank *= Ladder::fan;
      rank += hn::CountTrue(d, hn::Lt(hn::Load(d, ladder.levels[level] + rank), hn::Set(d, key)));
    }
    const bool is_nan = key == UINT32_MAX;
    has_nan = has_nan || is_nan;
    auto left = static_cast<std::int32_t>(rank);
    for (std::uint32_t scale = 0; scale < ladder.scales; ++scale, left -= length) {
      *values++ = static_cast<std::uint16_t>((std::clamp(left, 0, length) << bits) | -static_cast<int>(is_nan));
    }
  }
  return has_nan;
}

/// The row's values, in `Tables` vectors.
template <int Tables, bool HasScalePages, bool HasNan>
struct Tester {
  /// A bit for each of a page's tests that sends the row right.
  HWY_INLINE __mmask32 operator()(std::size_t page) const {
    const auto tests = hn::Load(Halves(), pages[page].tests);
    const __m512i scales = HasScalePages ? hn::Load(Halves(), scale_pages[page].tests).raw : tests.raw;
    hn::Vec<Halves> values;
    if constexpr (Tables == 1) {
      values.raw = _mm512_permutexvar_epi16(scales, tables[0].raw);
    } else {
      values.raw = _mm512_permutex2var_epi16(tables[0].raw, scales, tables[1].raw);
    }
    if constexpr (Tables == 4) {
      values = hn::IfThenElse(hn::TestBit(hn::Vec<Halves>{scales}, hn::Set(Halves(), 2 * Page::entries)),
                              hn::Vec<Halves>{_mm512_permutex2var_epi16(tables[2].raw, scales, tables[3].raw)}, values);
    }
    const __mmask32 right = hn::Gt(values, tests).raw;
    return HasNan ? right & ~(hn::Eq(values, hn::Set(Halves(), Page::greatest)).raw & nan_goes_left[page]) : right;
  }

  hn::Vec<Halves> tables[Tables];
  const Page* pages;
  const Page* scale_pages;
  const std::uint32_t* nan_goes_left;
};

/// Left to itself, GCC assembles a vector of the masks, which takes longer than their tests.
HWY_INLINE void store(__mmask32 mask, std::uint32_t* to) { asm("kmovd %1, %0" : "=m"(*to) : "k"(mask)); }

/// Each lane's path through a subtree whose tests have given these bits, appended to its `paths`.
HWY_INLINE hn::Vec<Words> descend(hn::Vec<Words> paths, hn::Vec<Words> bits, std::uint32_t levels) {
  const Words d;
  const auto one = hn::Set(d, 1);
  auto entries = one;
  INLOOP_UNROLL
  for (std::uint32_t level = 0; level < Page::levels; ++level) {
    if (level >= 3 && level == levels) break;
    entries = hn::OrAnd(hn::Add(entries, entries), hn::Shr(bits, entries), one);
  }
  return hn::Add(hn::ShiftLeftSame(hn::Sub(paths, one), static_cast<int>(levels)), entries);
}

/// The groups take each stage together, so that their waits for memory overlap.
template <int Tables, bool HasScalePages, bool HasNan>
HWY_NOINLINE void walk(const PagedTrees& trees, const std::uint16_t* values, std::uint32_t* slots) {
  const Words d;
  constexpr std::size_t lanes = PageGroup::trees;
  constexpr std::size_t together = 16;
  Tester<Tables, HasScalePages, HasNan> test = {{}, trees.pages, trees.scale_pages, trees.nan_goes_left};
  for (int i = 0; i < Tables; ++i) test.tables[i] = hn::Load(Halves(), values + i * Page::entries);
  alignas(64) std::uint32_t bits[together * lanes];
  for (std::size_t first = 0; first < trees.groups.size(); first += together, slots += together * lanes) {
    const std::span groups = trees.groups.subspan(first, std::min(together, trees.groups.size() - first));
    for (std::size_t g = 0; g < groups.size(); ++g) {
      const std::size_t page = groups[g].first_page[0];
      for (std::size_t i = 0, end = (lanes << groups[g].top_levels) / Page::entries; i < end; i += 4) {
        INLOOP_UNROLL
        for (std::size_t j = 0; j < 4; ++j) store(test(page + i + j), bits + g * lanes + i + j);
      }
    }
    for (std::size_t g = 0; g < groups.size(); ++g) {
      const std::uint32_t* const own = bits + g * lanes;
      const auto spread = [&]<class T>(T) HWY_ATTR {
        return hn::PromoteTo(d, hn::Load(hn::Rebind<T, Words>(), reinterpret_cast<const T*>(own)));
      };
      const std::uint32_t levels = groups[g].top_levels;
      const auto each = levels == 3 ? spread(std::uint8_t{}) : levels == 4 ? spread(std::uint16_t{}) : hn::Load(d, own);
      hn::StoreU(descend(hn::Iota(d, 0), each, levels), d, slots + g * lanes);
    }
    // The deepest come first.
    for (std::uint32_t stage = 1; stage < groups[0].stages; ++stage) {
      std::size_t count = 0;
      for (; count < groups.size() && stage < groups[count].stages; ++count) {
        const std::size_t page = groups[count].first_page[stage];
        INLOOP_UNROLL
        for (std::size_t i = 0; i < lanes; ++i) store(test(page + slots[count * lanes + i]), bits + count * lanes + i);
      }
      for (std::size_t i = 0; i < count * lanes; i += lanes) {
        hn::StoreU(descend(hn::LoadU(d, slots + i), hn::Load(d, bits + i), Page::levels), d, slots + i);
      }
    }
    for (std::size_t g = 0; g < groups.size(); ++g) {
      hn::StoreU(hn::Add(hn::LoadU(d, slots + g * lanes), hn::Set(d, groups[g].first_slot)), d, slots + g * lanes);
    }
  }
}

template <int Tables, bool HasScalePages>
void find_slots(const PagedTrees& trees, const std::uint32_t* keys, std::uint32_t* slots) {
  alignas(64) std::uint16_t values[Tables * Page::entries] = {};
  (write_values(trees, keys, values) ? walk<Tables, HasScalePages, true>
                                     : walk<Tables, HasScalePages, false>)(trees, values, slots);
}

PageKernel choose_kernel(std::size_t scales, bool has_scale_pages) {
  if (scales <= Page::entries) return has_scale_pages ? find_slots<1, true> : find_slots<1, false>;
  if (scales <= 2 * Page::entries) return has_scale_pages ? find_slots<2, true> : find_slots<2, false>;
  return has_scale_pages ? find_slots<4, true> : find_slots<4, false>;
}

#else

[[maybe_unused]] PageKernel choose_kernel(std::size_t /*scales*/, bool /*has_scale_pages*/) { return nullptr; }

#endif

}  // namespace
}  // namespace inloop::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
inloop::native::PageKernel inloop::native::page_kernel(std::size_t scales, bool has_scale_pages) {
  return INLOOP_FOR_SET(InstructionSet::avx512, choose_kernel)(scales, has_scale_pages);
}
#endif
