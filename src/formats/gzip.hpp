// Unpacking gzip.
#pragma once

#include <string>
#include <string_view>

namespace inloop::formats {

/// Throws if the file is damaged, or holds more than the limit.
std::string gunzip(std::string_view packed);
/// At most the first `count` bytes.
std::string gunzip_start(std::string_view packed, std::size_t count);

}  // namespace inloop::formats
