// Finding and checking the basket that holds an entry.
#include "root/basket_column.hpp"

#include <TBasket.h>
#include <TBuffer.h>
#include <TTree.h>

#include <algorithm>

namespace inloop::cli {
namespace {

/// Where a file leaves the offsets out, TBasket::GetEntryOffset() invents them, and wrongly for packed numbers and for
/// arrays of several dimensions.
struct StoredOffsets : TBasket {
  static const Int_t* of(const TBasket& basket) {
    const Int_t* offsets = basket.*&StoredOffsets::fEntryOffset;
    return reinterpret_cast<std::intptr_t>(offsets) == -1 ? nullptr : offsets;
  }
};

}  // namespace

BasketColumn::BasketColumn(std::string name, TBranch& branch, ColumnType type)
    : Column(type), name_(std::move(name)), branch_(branch), held_(type) {
  TTree& tree = *branch.GetTree();
  if (branch.GetEntries() < tree.GetEntries()) {
    fail("cannot read column ", quote(name_), " at entry ", branch.GetEntries(), ": its branch ends there, but the ",
         "tree has ", tree.GetEntries(), " entries");
  }
  if (tree.GetEntries() != 0) tree.AddBranchToCache(&branch);
}

void BasketColumn::read(std::int64_t first, std::int64_t end, Values& values) {
  if (first < held_first_ || end > held_end_) branch_.GetTree()->LoadTree(first);  // The cache fetches from here on.
  while (first < end) {
    if (first < held_first_ || first >= held_end_) load(first);
    const std::int64_t stop = std::min(end, held_end_);
    values.append(held_, first - held_first_, stop - held_first_);
    first = stop;
  }
}

void BasketColumn::fail_at(std::int64_t entry) const {
  check_root_errors();
  fail("cannot read column ", quote(name_), " at entry ", entry,
       ": the bytes in the file do not match its type and its counter");
}

void BasketColumn::load(std::int64_t entry) {
  require(branch_.GetWriteBasket() >= 0, entry);
  const Long64_t* const firsts = branch_.GetBasketEntry();
  const Long64_t* const firsts_end = firsts + branch_.GetWriteBasket() + 1;
  const Long64_t* const next = std::upper_bound(firsts, firsts_end, entry);
  const std::int64_t end = next == firsts_end ? branch_.GetEntries() : *next;
  require(next != firsts && entry < end, entry);
  const TBasket* stored = branch_.GetBasket(static_cast<int>(next - 1 - firsts));
  check_root_errors();
  require(stored != nullptr && stored->GetBufferRef() != nullptr, entry);

  const Basket basket{.first_entry = *(next - 1),
                      .entries = stored->GetNevBuf(),
                      .bytes = stored->GetBufferRef()->Buffer(),
                      .begin = stored->GetKeylen(),
                      .end = stored->GetLast(),
                      .offsets = StoredOffsets::of(*stored)};
  require(end - basket.first_entry <= basket.entries, entry);
  require(0 <= basket.begin && basket.begin <= basket.end && basket.end <= stored->GetBufferRef()->BufferSize(), entry);
  if (basket.offsets != nullptr) {
    const auto* const last = basket.offsets + basket.entries - 1;
    require(*basket.offsets == basket.begin && *last <= basket.end && std::is_sorted(basket.offsets, last + 1), entry);
  }
  held_end_ = held_first_;
  held_.clear();
  unpack(basket, held_);
  held_first_ = basket.first_entry;
  held_end_ = end;
}

}  // namespace inloop::cli
