// From any bytes, as the entries of a SavedModel's checkpoint, to a model. The checksums around them are made to hold.
#include <bit>
#include <inloop/model.hpp>

#include "folder.hpp"
#include "target.hpp"

namespace {

std::string word(std::uint32_t value) { return {reinterpret_cast<const char*>(&value), sizeof value}; }

/// Three bytes always, which is allowed.
std::string varint(std::size_t value) {
  return {static_cast<char>(value | 0x80U), static_cast<char>(value >> 7U | 0x80U), static_cast<char>(value >> 14U)};
}

std::string with_trailer(std::string block) {
  block += '\0';
  std::uint32_t crc = ~0U;
  for (const unsigned char byte : block) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = crc % 2 == 0 ? crc / 2 : crc / 2 ^ 0x82f63b78U;
  }
  return block + word(std::rotr(~crc, 15) + 0xa282ead8U);
}

std::string table_of(const std::string& block) {
  const std::string index = varint(0) + varint(0) + varint(6) + varint(0) + varint(block.size()) + word(0) + word(1);
  std::string footer = varint(0) + varint(0) + varint(block.size() + 5) + varint(index.size());
  footer.resize(40);
  return with_trailer(block) + with_trailer(index) + footer + "\x57\xfb\x80\x8b\x24\x75\x47\xdb";
}

}  // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const Folder folder;
  if (std::filesystem::is_empty(folder.path)) {
    std::filesystem::copy(SAVED_MODEL, folder.path, std::filesystem::copy_options::recursive);
  }
  const std::string bytes(reinterpret_cast<const char*>(data), size);
  folder.write("variables/variables.index", size % 8 == 7 ? bytes : table_of(bytes));
  try {
    files_that_ran += inloop::Model(folder.path.string(), {.engine = inloop::Engine::native}).outputs().empty() ? 0 : 1;
  } catch (const inloop::Error&) {
    return 0;
  }
  return 0;
}
