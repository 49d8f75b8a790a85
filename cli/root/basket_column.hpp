// The columns of a TTree whose baskets are just big-endian numbers, as in NanoAOD. Reading those a basket at a time
// spares ROOT's calls for each entry, which cost many times a small model's.
#pragma once

#include <Bytes.h>
#include <TLeaf.h>

#include "root/datasets.hpp"

namespace inloop::cli {

bool has_plain_baskets(const TLeaf& leaf);

/// The numbers of some entries in one basket. Valid until the branch is next read.
struct Stored {
  char* bytes;
  std::size_t count;
};

/// Takes the entries that follow `first` in its basket, up to `end`, and appends where each ends to
/// `column.values.starts`.
Stored take_entries(const TLeaf& leaf, std::int64_t first, std::int64_t end, Column& column);

template <class T>
class BasketColumn final : public RunColumn {
 public:
  explicit BasketColumn(const TLeaf& leaf) : leaf_(leaf) {}

  void read(std::int64_t first, std::int64_t end) override {
    while (static_cast<std::int64_t>(values.entries()) < end - first) {
      auto [bytes, count] = take_entries(leaf_, first + static_cast<std::int64_t>(values.entries()), end, *this);
      values.cells.resize(values.cells.size() + count);
      for (Cell& cell : std::span(values.cells).last(count)) {
        std::conditional_t<std::is_same_v<T, Bool_t>, UChar_t, T> value;
        frombuf(bytes, &value);
        cell = to_cell(*this, static_cast<T>(value));
      }
    }
  }

 private:
  const TLeaf& leaf_;
};

}  // namespace inloop::cli
