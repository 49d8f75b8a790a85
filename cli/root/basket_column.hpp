// The columns of a TTree, read from the bytes of its baskets.
//
// ROOT's own readers cost many times a small model for each entry, and for some layouts give a part of an entry, or
// an earlier one, with no error. Here each byte of a basket must be accounted for.
#pragma once

#include <TBranchElement.h>
#include <TLeaf.h>

#include "root/datasets.hpp"
#include "root/stored_number.hpp"

namespace inloop::cli {

/// The entries of a branch that are stored together.
struct Basket {
  /// Where entry `i` starts, or the last one ends. Needs `offsets`.
  std::int64_t offset(std::int64_t i) const { return i == entries ? end : offsets[i]; }

  std::int64_t first_entry;
  std::int64_t entries;
  const char* bytes;
  std::int64_t begin;  ///< The entries lie from here up to `end`.
  std::int64_t end;
  const Int_t* offsets;  ///< Null unless the file holds them. They rise from `begin` to `end` at most.
};

/// Holds one basket's values at a time.
class BasketColumn : public Column {
 public:
  /// Throws if the branch has fewer entries than its tree.
  BasketColumn(std::string name, TBranch& branch, ColumnType type);

  void read(std::int64_t first, std::int64_t end, Values& values) final;

 protected:
  /// Appends all entries of the basket.
  virtual void unpack(const Basket& basket, Values& values) = 0;
  void require(bool holds, std::int64_t entry) const {
    if (!holds) fail_at(entry);
  }

 private:
  [[noreturn]] void fail_at(std::int64_t entry) const;
  void load(std::int64_t entry);

  std::string name_;
  TBranch& branch_;
  Values held_;
  std::int64_t held_first_ = 0;
  std::int64_t held_end_ = 0;
};

/// A part of each entry of a branch: a number, or an array of them.
struct Field {
  std::optional<StoredNumber> number;  ///< Nothing for a C string.
  std::int64_t repeats = 1;            ///< The product of its fixed lengths.
  TLeaf* counter = nullptr;
  bool has_flag = false;  ///< A member that is a pointer starts with a byte, which is 0 if nothing follows.
  const TLeaf* leaf = nullptr;
};

/// `fields[wanted]`, of entries that consist of `fields`. An array of several dimensions is one flat collection.
std::unique_ptr<Column> open_field(const std::string& name, TBranch& branch, std::vector<Field> fields,
                                   std::size_t wanted);
/// A branch that holds `depth` levels of collections of numbers. If `per_object`, it holds one such for each object
/// of a split collection, which adds a level.
std::unique_ptr<Column> open_collection(const std::string& name, TBranch& branch, StoredNumber number,
                                        std::size_t depth, bool per_object);
/// One of those, or a refusal that says what the leaf holds.
std::unique_ptr<Column> open_leaf(const std::string& name, TLeaf& leaf);

}  // namespace inloop::cli
