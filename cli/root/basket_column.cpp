#include "root/basket_column.hpp"

#include <TBasket.h>
#include <TBranch.h>
#include <TBuffer.h>
#include <TClass.h>

#include <algorithm>
#include <array>
#include <bit>
#include <string_view>

namespace inloop::cli {

bool has_plain_baskets(const TLeaf& leaf) {
  constexpr auto plain =
      std::to_array<std::string_view>({"TLeafF", "TLeafD", "TLeafO", "TLeafB", "TLeafS", "TLeafI", "TLeafL", "TLeafG"});
  const TBranch& branch = *leaf.GetBranch();
  const bool has_lengths = leaf.GetLeafCount() == nullptr ? leaf.GetLenStatic() > 0 : branch.GetEntryOffsetLen() > 0;
  return branch.IsA() == TBranch::Class() && branch.GetNleaves() == 1 && branch.GetFirstEntry() == 0 && has_lengths &&
         std::ranges::count(plain, leaf.ClassName()) != 0;
}

Stored take_entries(const TLeaf& leaf, std::int64_t first, std::int64_t end, Column& column) {
  const auto require = [&](bool holds) {
    if (holds) return;
    check_root_errors();
    fail("cannot read column ", in_quotes(column.name), " at entry ", first);
  };
  TBranch& branch = *leaf.GetBranch();
  require(branch.GetWriteBasket() >= 0);
  const std::span<const Long64_t> firsts(branch.GetBasketEntry(), branch.GetWriteBasket() + 1);
  const auto next = std::ranges::upper_bound(firsts, first);
  const std::int64_t basket_end = next == firsts.end() ? branch.GetEntries() : *next;
  require(next != firsts.begin() && first < basket_end);
  const std::int64_t basket_first = *(next - 1);

  // Where a file leaves the offsets out, ROOT rebuilds them as if the entry last read were the basket's first.
  if (leaf.GetLeafCount() != nullptr) require(branch.GetEntry(basket_first) >= 0);
  TBasket* basket = branch.GetBasket(static_cast<int>(next - 1 - firsts.begin()));
  require(basket != nullptr && basket->GetBufferRef() != nullptr);
  const std::int64_t entries = basket->GetNevBuf();
  const std::int64_t begin = basket->GetKeylen();
  const std::int64_t last = basket->GetLast();
  require(basket_end - basket_first <= entries && 0 <= begin && last <= basket->GetBufferRef()->BufferSize());

  const std::int64_t size = leaf.GetLenType();
  const std::int64_t entry_bytes = size * leaf.GetLenStatic();
  const Int_t* offsets = leaf.GetLeafCount() != nullptr ? basket->GetEntryOffset() : nullptr;
  require(leaf.GetLeafCount() != nullptr ? offsets != nullptr : last - begin == entries * entry_bytes);
  const auto offset = [&](std::int64_t entry) -> std::int64_t {
    const std::int64_t i = entry - basket_first;
    return i == entries ? last : offsets != nullptr ? offsets[i] : begin + i * entry_bytes;
  };

  const std::int64_t start = offset(first);
  require(begin <= start);
  std::vector<std::size_t>& starts = column.values.starts;
  const std::size_t before = starts.back();
  // The size is a power of two, and a division for each entry would be most of the work.
  const int shift = std::countr_zero(static_cast<std::uint64_t>(size));
  std::int64_t previous = start;
  for (std::int64_t entry = first + 1; entry <= std::min(end, basket_end); ++entry) {
    const std::int64_t at = offset(entry);
    require(previous <= at && at <= last && ((at - start) & (size - 1)) == 0);
    starts.push_back(before + ((at - start) >> shift));
    previous = at;
  }
  return {basket->GetBufferRef()->Buffer() + start, starts.back() - before};
}

}  // namespace inloop::cli
