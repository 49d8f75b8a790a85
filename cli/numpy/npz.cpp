// Reading and writing .npz files.
#include "archives/zip.hpp"
#include "core/text.hpp"
#include "numpy/numpy.hpp"

namespace inloop::cli {

std::vector<Array> read_numpy(std::string_view file, std::size_t max_bytes) {
  if (!file.starts_with("PK")) return {read_npy(file, max_bytes)};
  std::vector<Array> arrays;
  std::size_t used = 0;
  read_zip(file, [&](std::string_view name, std::uint64_t size, const auto& read) {
    if (!name.ends_with(".npy")) fail("this is not a NumPy archive: it holds ", quote(name));
    name.remove_suffix(4);
    if (size > max_bytes - used) refuse_size(max_bytes);
    const std::string contents = read();
    arrays.push_back(naming("array " + quote(name), [&] { return read_npy(contents, max_bytes); }));
    arrays.back().name = name;
    used += contents.size() + arrays.back().strings.size() * sizeof(std::string);
    if (used > max_bytes) refuse_size(max_bytes);
  });
  return arrays;
}

std::string write_npz(const std::vector<Array>& arrays) {
  std::vector<std::pair<std::string, std::string>> members;
  for (const Array& array : arrays) {
    // PyTorch's names start with a slash, which a member of an archive may not.
    const std::string name = array.name.substr(std::min(array.name.find_first_not_of('/'), array.name.size()));
    members.emplace_back(name + ".npy", write_npy(array));
  }
  return write_zip(members);
}

}  // namespace inloop::cli
