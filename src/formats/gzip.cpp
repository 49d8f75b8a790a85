#include "formats/gzip.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <new>

#include "core/text.hpp"
#include "formats/limits.hpp"

namespace inloop::formats {
namespace {

/// Stops at `most` bytes.
std::string inflate_up_to(std::string_view packed, std::size_t most, std::size_t expected) {
  constexpr int with_gzip_header = 16 + MAX_WBITS;
  z_stream stream = {};
  if (inflateInit2(&stream, with_gzip_header) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> end(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<const Bytef*>(packed.data());
  stream.avail_in = static_cast<uInt>(packed.size());
  std::string bytes;
  bytes.reserve(expected);
  std::string piece(std::min<std::size_t>(most, 1 << 16), '\0');
  while (bytes.size() < most) {
    const std::size_t room = std::min(piece.size(), most - bytes.size());
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = static_cast<uInt>(room);
    const int status = inflate(&stream, Z_NO_FLUSH);
    bytes.append(piece, 0, room - stream.avail_out);
    if (status == Z_STREAM_END) {
      // A file may have several members, and zeros after the last.
      if (packed.find_first_not_of('\0', packed.size() - stream.avail_in) == std::string_view::npos) break;
      inflateReset(&stream);
    } else if (status != Z_OK) {
      fail("the gzip file is cut short or corrupt", stream.msg != nullptr ? text(": ", stream.msg) : "");
    }
  }
  return bytes;
}

}  // namespace

std::string gunzip_start(std::string_view packed, std::size_t count) { return inflate_up_to(packed, count, 0); }

std::string gunzip(std::string_view packed) {
  // The last four bytes give the size of the last member, unless the file is damaged. Deflate packs at most 1032 to 1.
  std::uint32_t stated = 0;
  if (packed.size() >= sizeof stated) std::memcpy(&stated, &packed[packed.size() - sizeof stated], sizeof stated);
  const std::size_t expected = stated / 1032 <= packed.size() ? stated : 0;
  std::string bytes = inflate_up_to(packed, limits::bytes + 1, std::min(expected, limits::bytes + 1));
  if (bytes.size() > limits::bytes) fail("once unpacked, the file is larger than the limit of 512 MiB");
  return bytes;
}

}  // namespace inloop::formats
