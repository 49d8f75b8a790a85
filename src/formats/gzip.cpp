// Unpacking gzip.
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

struct Unpacked {
  std::string start;
  std::size_t size = 0;
};

/// Unpacks up to `most` bytes, and keeps the first `kept` of them.
Unpacked unpack(std::string_view packed, std::size_t most, std::size_t kept) {
  constexpr int with_gzip_header = 16 + MAX_WBITS;
  z_stream stream = {};
  if (inflateInit2(&stream, with_gzip_header) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> end(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<const Bytef*>(packed.data());
  stream.avail_in = static_cast<uInt>(packed.size());
  Unpacked result;
  result.start.reserve(kept);
  std::string piece(std::min<std::size_t>(most, 1 << 16), '\0');
  while (result.size < most) {
    const std::size_t room = std::min(piece.size(), most - result.size);
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = static_cast<uInt>(room);
    const int status = inflate(&stream, Z_NO_FLUSH);
    result.size += room - stream.avail_out;
    result.start.append(piece, 0, std::min(result.size, kept) - result.start.size());
    if (status == Z_STREAM_END) {
      // A file may have several members, and zeros after the last.
      if (packed.find_first_not_of('\0', packed.size() - stream.avail_in) == std::string_view::npos) break;
      inflateReset(&stream);
    } else if (status != Z_OK) {
      fail("the gzip file is cut short or corrupt", stream.msg != nullptr ? text(": ", stream.msg) : "");
    }
  }
  return result;
}

}  // namespace

std::string gunzip_start(std::string_view packed, std::size_t count) { return unpack(packed, count, count).start; }

std::string gunzip(std::string_view packed) {
  // The last four bytes give the size of the last member, unless the file is damaged. Deflate packs at most 1032 to 1.
  std::uint32_t stated = 0;
  if (packed.size() >= sizeof stated) std::memcpy(&stated, &packed[packed.size() - sizeof stated], sizeof stated);
  const bool is_likely = stated <= limits::bytes && stated / 1032 <= packed.size();
  // What goes beyond that size is only counted at first, so that a file past the limit is refused without its memory.
  Unpacked result = unpack(packed, limits::bytes + 1, is_likely ? stated : 0);
  if (result.size > limits::bytes) fail("once unpacked, the file is larger than the limit of 512 MiB");
  if (result.size > result.start.size()) result = unpack(packed, result.size, result.size);
  return std::move(result.start);
}

}  // namespace inloop::formats
