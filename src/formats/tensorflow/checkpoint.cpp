// The variables of a SavedModel. Their index is a table in LevelDB's format, whose values are BundleEntryProtos.
#include "formats/tensorflow/checkpoint.hpp"

#include <array>
#include <bit>
#include <cstring>

#include "formats/tensorflow/protos.hpp"
#include "onnx/wire.hpp"

namespace inloop::formats::tensorflow {
namespace {

using onnx::take_varint;

void check(bool holds) {
  if (!holds) fail("the checkpoint of the variables is cut short or corrupt");
}

std::string_view part(std::string_view bytes, std::uint64_t start, std::uint64_t size) {
  check(start <= bytes.size() && size <= bytes.size() - start);
  return bytes.substr(start, size);
}

std::uint32_t word_at(std::string_view bytes, std::uint64_t start) {
  std::uint32_t word = 0;
  std::memcpy(&word, part(bytes, start, sizeof word).data(), sizeof word);
  return word;
}

/// CRC-32C, rotated and shifted as LevelDB stores it.
std::uint32_t checksum(std::string_view bytes) {
  static constexpr auto table = [] {
    std::array<std::uint32_t, 256> rows{};
    for (std::uint32_t i = 0; i < rows.size(); ++i) {
      rows[i] = i;
      for (int bit = 0; bit < 8; ++bit) rows[i] = (rows[i] >> 1U) ^ ((rows[i] & 1U) * 0x82f63b78U);
    }
    return rows;
  }();
  std::uint32_t crc = ~0U;
  for (const unsigned char byte : bytes) crc = (crc >> 8U) ^ table[(crc ^ byte) & 0xffU];
  return std::rotr(~crc, 15) + 0xa282ead8U;
}

/// Calls `use(key, value)` for the entries of the block whose place and size `handle` starts with.
template <class Use>
void for_each_entry(std::string_view file, std::string_view handle, const Use& use) {
  constexpr std::size_t longest_key = 4096;
  const std::uint64_t start = take_varint(handle);
  std::string_view block = part(file, start, take_varint(handle));
  check(checksum(part(file, start, block.size() + 1)) == word_at(file, start + block.size() + 1));
  if (file[start + block.size()] != 0) fail("a compressed checkpoint is not supported");
  block = part(block, 0, block.size() - (4 * (std::uint64_t{word_at(block, block.size() - 4)} + 1)));
  for (std::string key; !block.empty();) {
    const std::uint64_t shared = take_varint(block);
    const std::uint64_t own = take_varint(block);
    const std::uint64_t size = take_varint(block);
    key = text(part(key, 0, shared), part(block, 0, own));
    check(key.size() <= longest_key);
    use(key, part(block, own, size));
    block.remove_prefix(own + size);
  }
}

std::string five_digits(std::int64_t number) {
  check(number >= 0 && number < 100'000);
  return text(100'000 + number).substr(1);
}

}  // namespace

void Checkpoint::read_index() {
  constexpr std::size_t footer_size = 48;
  index_ = read_("variables/variables.index");
  std::string_view footer = part(index_, index_.size() - footer_size, footer_size);
  check(footer.ends_with("\x57\xfb\x80\x8b\x24\x75\x47\xdb"));
  take_varint(footer), take_varint(footer);
  std::size_t bytes = 0;
  for_each_entry(index_, footer, [&](const std::string&, std::string_view block) {
    std::string_view handle = block;
    take_varint(handle);
    check((bytes += std::min<std::uint64_t>(take_varint(handle), index_.size())) <= index_.size());
    for_each_entry(index_, block, [&](const std::string& key, std::string_view entry) { entries_[key] = entry; });
  });
}

graph::Tensor Checkpoint::tensor(graph::Emitter& graph, const std::string& name) {
  if (entries_.empty()) read_index();
  if (!entries_.contains(name)) fail("the checkpoint has no variable ", quote(name));
  enum : std::uint8_t { data_type = 1, shape, shard, offset, size, crc, slices };
  enum : std::uint8_t { shards = 1, is_big_endian };
  std::map<std::uint32_t, std::int64_t> header;
  for (const onnx::Field& field : onnx::Fields(entries_[""])) {
    if (field.number <= is_big_endian) header[field.number] = field.integer();
  }
  std::map<std::uint32_t, std::int64_t> entry;
  for (const onnx::Field& field : onnx::Fields(entries_[name])) {
    if (field.number == slices || header[is_big_endian] != 0) {
      fail("a partitioned or big-endian variable is not supported");
    }
    if (field.number < crc && field.number != shape) entry[field.number] = field.integer();
    if (field.number == crc) entry[crc] = word_at(field.payload, 0);
  }
  if (!shards_.contains(entry[shard])) {
    shards_[entry[shard]] =
        read_(text("variables/variables.data-", five_digits(entry[shard]), "-of-", five_digits(header[shards])));
  }
  const ElementType type = element_type(entry[data_type]);
  const std::string_view bytes = part(shards_[entry[shard]], entry[offset], entry[size]);
  check(checksum(bytes) == entry[crc]);
  return graph.constant(type, read_shape(part_of(entries_[name], shape)).value_or(Dims{graph::unknown}),
                        std::string(bytes));
}

}  // namespace inloop::formats::tensorflow
