// Changing raw bytes mostly breaks a length, and is refused at once. This changes one field and mends the lengths.
#include <algorithm>
#include <array>
#include <random>
#include <string>
#include <vector>

#include "onnx/wire.hpp"
#include "target.hpp"

namespace {

using inloop::onnx::Field;

std::string varint(std::uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7U) bytes += static_cast<char>(value | 0x80U);
  return bytes + static_cast<char>(value);
}

/// Empty if these bytes are not a message.
std::vector<Field> fields_of(std::string_view message) {
  std::vector<Field> fields;
  try {
    for (const Field& field : inloop::onnx::Fields(message)) fields.push_back(field);
  } catch (const inloop::Error&) {
    fields.clear();
  }
  return fields;
}

class Mutator {
 public:
  explicit Mutator(unsigned seed) : random_(seed) {}

  std::string message(std::string_view bytes) {
    const std::vector<Field> fields = fields_of(bytes);
    if (fields.empty()) return raw(bytes);
    // Half the picks go by size, or the graph would be chosen no more often than the producer's name.
    const char* spot = bytes.data() + below(bytes.size());
    const Field& field =
        below(2) == 0
            ? fields[below(fields.size())]
            : *std::ranges::find_if(fields, [&](const Field& f) { return spot < f.whole.data() + f.whole.size(); });
    const std::size_t start = field.whole.data() - bytes.data();
    return std::string(bytes).replace(start, field.whole.size(), changed(field, fields));
  }

  std::string raw(std::string_view bytes) {
    std::string result(bytes);
    if (!bytes.empty() && bytes.size() % 8 == 0 && below(2) == 0) {
      const std::int64_t value = number();
      return result.replace(8 * below(bytes.size() / 8), 8, reinterpret_cast<const char*>(&value), 8);
    }
    result.resize(bytes.size() + 16);
    result.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(result.data()), bytes.size(), result.size()));
    return result;
  }

 private:
  std::size_t below(std::size_t count) { return random_() % count; }

  std::int64_t number() {
    constexpr std::array<std::int64_t, 10> edges{INT64_MIN, INT64_MAX,    INT32_MIN, INT32_MAX, 1LL << 32,
                                                 1LL << 62, -(1LL << 40), 65536,     1000,      255};
    return below(3) == 0 ? edges[below(edges.size())] : static_cast<std::int64_t>(below(28)) - 4;
  }

  std::string changed(const Field& field, const std::vector<Field>& siblings) {
    const std::string whole(field.whole);
    const std::size_t choice = below(24);
    if (choice == 0) return {};
    if (choice == 1) return whole + whole;
    if (choice == 2) return std::string(siblings[below(siblings.size())].whole);
    const std::string key = varint(std::uint64_t{field.number} << 3U | static_cast<unsigned>(field.wire));
    if (field.wire == Field::Wire::varint) return key + varint(number());
    if (field.wire != Field::Wire::bytes) {
      std::string bits = raw(field.payload);
      bits.resize(field.payload.size());
      return key + bits;
    }
    const std::string payload = message(field.payload);
    return key + varint(payload.size()) + payload;
  }

  std::mt19937 random_;
};

}  // namespace

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size, unsigned seed) {
  if (seed % 8 == 0) return LLVMFuzzerMutate(data, size, max_size);
  const std::string result = Mutator(seed).message({reinterpret_cast<const char*>(data), size});
  return result.copy(reinterpret_cast<char*>(data), max_size);
}
