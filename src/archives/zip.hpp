// ZIP archives in memory.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace inloop {

/// Calls `use(name, size, read)` for each member; `read()` gives its contents, which have that size.
void read_zip(std::string_view archive,
              const std::function<void(const std::string&, std::uint64_t, const std::function<std::string()>&)>& use);

/// From names and contents, which are not compressed.
std::string write_zip(const std::vector<std::pair<std::string, std::string>>& members);

}  // namespace inloop
