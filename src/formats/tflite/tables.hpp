// The tables of a TFLite file, each part checked as it is read. A field is known by its place in schema.fbs.
#pragma once

#include <flatbuffers/flatbuffers.h>

#include <string_view>
#include <vector>

#include "core/text.hpp"

namespace inloop::formats::tflite {

inline void check(bool holds) {
  if (!holds) fail("the TFLite file is cut short or corrupt");
}

/// One that is absent has all its defaults.
class Table {
 public:
  Table() = default;
  /// The file's root. The bytes are aligned as a string's are.
  explicit Table(std::string_view file) : file_(file) {
    const std::size_t offset = verifier().VerifyOffset<flatbuffers::uoffset_t>(0);
    check(offset != 0);
    *this = Table(file, file.data() + offset);
  }

  explicit operator bool() const { return table_ != nullptr; }

  template <class T>
  T number(int field, T otherwise = 0) const {
    check(!table_ || table_->VerifyField<T>(verifier(), offset_of(field), sizeof(T)));
    return table_ ? table_->GetField<T>(offset_of(field), otherwise) : otherwise;
  }
  /// A string, or a list of bytes.
  std::string_view bytes(int field) const {
    const auto* const list = vector<char>(field);
    return list ? std::string_view(list->data(), list->size()) : std::string_view();
  }
  std::vector<std::int64_t> integers(int field) const {
    const auto* const list = vector<std::int32_t>(field);
    return list ? std::vector<std::int64_t>(list->data(), list->data() + list->size()) : std::vector<std::int64_t>();
  }
  Table table(int field) const { return {file_, pointer(field)}; }

  /// Of a list of tables.
  std::size_t count(int field) const {
    const auto* const list = vector<flatbuffers::uoffset_t>(field);
    return list ? list->size() : 0;
  }
  Table table(int field, std::size_t position) const {
    check(position < count(field));
    const auto* const place = reinterpret_cast<const char*>(vector<flatbuffers::uoffset_t>(field)->data() + position);
    const std::size_t offset = verifier().VerifyOffset<flatbuffers::uoffset_t>(place - file_.data());
    check(offset != 0);
    return {file_, place + offset};
  }

 private:
  Table(std::string_view file, const void* start) : file_(file), table_(static_cast<const flatbuffers::Table*>(start)) {
    flatbuffers::Verifier own = verifier();
    check(!table_ || table_->VerifyTableStart(own));
  }

  static flatbuffers::voffset_t offset_of(int field) { return flatbuffers::FieldIndexToOffset(field); }
  flatbuffers::Verifier verifier() const { return {reinterpret_cast<const std::uint8_t*>(file_.data()), file_.size()}; }

  const void* pointer(int field) const {
    check(!table_ || table_->VerifyOffset(verifier(), offset_of(field)));
    return table_ ? table_->GetPointer<const void*>(offset_of(field)) : nullptr;
  }
  template <class T>
  const flatbuffers::Vector<T>* vector(int field) const {
    const auto* const list = static_cast<const flatbuffers::Vector<T>*>(pointer(field));
    check(verifier().VerifyVector(list));
    return list;
  }

  std::string_view file_;
  const flatbuffers::Table* table_ = nullptr;
};

}  // namespace inloop::formats::tflite
