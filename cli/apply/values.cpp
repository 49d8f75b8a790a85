// Growing and slicing a column's values.
#include "apply/values.hpp"

namespace inloop::cli {

std::byte* Values::grow(std::size_t more) {
  const std::size_t before = bytes.size();
  bytes.resize(before + more * element_size(element));
  return bytes.data() + before;
}

void Values::append(const Values& other, std::int64_t first, std::int64_t end) {
  for (std::size_t level = 0; level < offsets.size(); ++level) {
    const std::vector<std::int64_t>& from = other.offsets[level];
    std::vector<std::int64_t>& to = offsets[level];
    const std::int64_t shift = to.back() - from[first];
    auto added = to.insert(to.end(), from.begin() + first + 1, from.begin() + end + 1);
    for (; added != to.end(); ++added) *added += shift;
    first = from[first];
    end = from[end];
  }
  const auto size = static_cast<std::int64_t>(element_size(element));
  bytes.insert(bytes.end(), other.bytes.begin() + first * size, other.bytes.begin() + end * size);
}

void Values::clear() {
  bytes.clear();
  for (std::vector<std::int64_t>& level : offsets) level.resize(1);
}

}  // namespace inloop::cli
