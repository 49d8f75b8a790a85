// The columns of a TTree that ROOT unpacks, one entry at a time.
#pragma once

#include <TTreeReader.h>
#include <TTreeReaderArray.h>
#include <TTreeReaderValue.h>

#include <vector>

#include "root/datasets.hpp"

namespace inloop::cli {

class EntryColumn : public Column {
 public:
  /// Appends the cells of the entry at which the reader stands.
  virtual void read_entry() = 0;

 protected:
  [[noreturn]] void fail_to_read() const {
    check_root_errors();
    fail("cannot read column ", in_quotes(name));
  }
};

template <class T>
class ScalarColumn final : public EntryColumn {
 public:
  ScalarColumn(TTreeReader& reader, const char* branch) : value_(reader, branch) {}

  void read_entry() override {
    const T* value = value_.Get();
    if (value == nullptr) fail_to_read();
    values.cells.push_back(to_cell(*this, *value));
  }

 private:
  TTreeReaderValue<T> value_;
};

template <class T>
class ArrayColumn final : public EntryColumn {
 public:
  ArrayColumn(TTreeReader& reader, const char* branch) : array_(reader, branch) {}

  void read_entry() override {
    const std::size_t size = array_.GetSize();
    const T* first = size == 0 ? nullptr : &array_[0];
    if (array_.GetReadStatus() == ROOT::Internal::TTreeReaderValueBase::kReadError) fail_to_read();
    const bool contiguous = array_.IsContiguous();
    for (std::size_t i = 0; i < size; ++i) values.cells.push_back(to_cell(*this, contiguous ? first[i] : array_[i]));
  }

 private:
  TTreeReaderArray<T> array_;
};

/// A std::vector<bool> has no element to refer to, so an array reader cannot take it.
class BitsColumn final : public EntryColumn {
 public:
  BitsColumn(TTreeReader& reader, const char* branch) : bits_(reader, branch) { is_collection = true; }

  void read_entry() override {
    const std::vector<bool>* bits = bits_.Get();
    if (bits == nullptr) fail_to_read();
    for (const bool bit : *bits) values.cells.push_back(to_cell(*this, bit));
  }

 private:
  TTreeReaderValue<std::vector<bool>> bits_;
};

}  // namespace inloop::cli
