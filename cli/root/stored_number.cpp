// From the big-endian or packed numbers of a basket to the machine's.
#include "root/stored_number.hpp"

#include <Bytes.h>
#include <TBufferFile.h>
#include <TDataType.h>

#include <climits>
#include <cstring>

namespace inloop::cli {
namespace {

template <class Word>
void swap_bytes(const char* from, std::int64_t count, std::byte* to) {
  for (std::int64_t i = 0; i < count; ++i) {
    Word word;
    std::memcpy(&word, from + i * sizeof word, sizeof word);
    word = net2host(word);
    std::memcpy(to + i * sizeof word, &word, sizeof word);
  }
}

template <class T>
std::int64_t to_length(const std::byte* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  const auto real = static_cast<double>(value);
  return real >= 0 && real <= INT_MAX ? static_cast<std::int64_t>(real) : -1;
}

}  // namespace

std::optional<StoredNumber> StoredNumber::of(int type, TStreamerElement* packing) {
  using Type = ElementType;
  const auto plain = [](ElementType element) { return StoredNumber(element, false, nullptr); };
  switch (type) {
      // clang-format off
    case kFloat_t: return plain(Type::float32);
    case kDouble_t: return plain(Type::float64);
    case kFloat16_t: return StoredNumber(Type::float32, true, packing);
    case kDouble32_t: return StoredNumber(Type::float64, true, packing);
    case kBool_t: return plain(Type::boolean);
    case kChar_t: case kchar: return plain(Type::int8);
    case kUChar_t: return plain(Type::uint8);
    case kShort_t: return plain(Type::int16);
    case kUShort_t: return plain(Type::uint16);
    case kInt_t: case kCounter: return plain(Type::int32);
    case kUInt_t: case kBits: return plain(Type::uint32);
    case kLong_t: case kLong64_t: return plain(Type::int64);
    case kULong_t: case kULong64_t: return plain(Type::uint64);
    default: return std::nullopt;
      // clang-format on
  }
}

StoredNumber::StoredNumber(ElementType element, bool is_packed, TStreamerElement* packing)
    : element_(element), is_packed_(is_packed), packing_(packing), size_(element_size(element)) {
  if (!is_packed) return;
  // ROOT tells the size of a packed number only by writing one.
  TBufferFile trial(TBuffer::kWrite);
  Float_t single = 0;
  Double_t twice = 0;
  element == ElementType::float32 ? trial.WriteFloat16(&single, packing) : trial.WriteDouble32(&twice, packing);
  size_ = trial.Length();
}

void StoredNumber::unpack(const char* stored, std::int64_t count, Values& values) const {
  if (count == 0) return;
  std::byte* to = values.grow(count);
  if (is_packed_) {
    TBufferFile buffer(TBuffer::kRead, static_cast<Int_t>(count * size_), const_cast<char*>(stored), false);
    if (element_ == ElementType::float32) {
      buffer.ReadFastArrayFloat16(reinterpret_cast<Float_t*>(to), static_cast<Int_t>(count), packing_);
    } else {
      buffer.ReadFastArrayDouble32(reinterpret_cast<Double_t*>(to), static_cast<Int_t>(count), packing_);
    }
  } else if (element_ == ElementType::boolean) {
    for (std::int64_t i = 0; i < count; ++i) to[i] = std::byte{stored[i] != 0};
  } else if (size_ == 1) {
    std::memcpy(to, stored, count);
  } else {
    (size_ == 2 ? swap_bytes<UShort_t> : size_ == 4 ? swap_bytes<UInt_t> : swap_bytes<ULong64_t>)(stored, count, to);
  }
}

std::int64_t StoredNumber::as_length(const char* stored) const {
  Values one({element_, 0});
  unpack(stored, 1, one);
  return length_at(one, 0);
}

std::int64_t length_at(const Values& values, std::size_t position) {
  return with_type(values.element, [&]<class T>(T) { return to_length<T>(&values.bytes[position * sizeof(T)]); });
}

}  // namespace inloop::cli
