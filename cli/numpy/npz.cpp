// Reading and writing .npz files.
#include <miniz.h>

#include <memory>

#include "numpy/numpy.hpp"
#include "text.hpp"

namespace inloop::cli {
namespace {

struct Archive : mz_zip_archive {
  Archive() : mz_zip_archive() {}
  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;
  ~Archive() { mz_zip_end(this); }

  void check(mz_bool succeeded, const char* otherwise) {
    if (succeeded == MZ_FALSE) fail(otherwise, " (", mz_zip_get_error_string(mz_zip_get_last_error(this)), ")");
  }
};

}  // namespace

std::vector<Array> read_numpy(std::string_view file, std::size_t max_bytes) {
  if (!file.starts_with("PK")) return {read_npy(file, max_bytes)};
  constexpr const char* corrupt = "the archive is cut short or corrupt";
  Archive archive;
  archive.check(mz_zip_reader_init_mem(&archive, file.data(), file.size(), 0), corrupt);
  std::vector<Array> arrays;
  std::size_t used = 0;
  for (mz_uint i = 0; i < mz_zip_reader_get_num_files(&archive); ++i) {
    mz_zip_archive_file_stat entry;
    archive.check(mz_zip_reader_file_stat(&archive, i, &entry), corrupt);
    std::string_view name = entry.m_filename;
    if (!name.ends_with(".npy")) fail("this is not a NumPy archive: it holds ", in_quotes(name));
    name.remove_suffix(4);
    if (entry.m_uncomp_size > max_bytes - used) refuse_size(max_bytes);
    // Deflate expands at most 1032 times, so a small file cannot claim the memory of a large one.
    if (entry.m_uncomp_size / 1032 > file.size()) fail(corrupt);
    std::string contents(entry.m_uncomp_size, '\0');
    archive.check(mz_zip_reader_extract_to_mem(&archive, i, contents.data(), contents.size(), 0), corrupt);
    try {
      arrays.push_back(read_npy(contents, max_bytes));
    } catch (const Error& error) {
      fail("array ", in_quotes(name), ": ", error.what());
    }
    arrays.back().name = name;
    used += contents.size() + arrays.back().strings.size() * sizeof(std::string);
    if (used > max_bytes) refuse_size(max_bytes);
  }
  return arrays;
}

std::string write_npz(const std::vector<Array>& arrays) {
  constexpr const char* failed = "cannot make the archive";
  Archive archive;
  archive.check(mz_zip_writer_init_heap_v2(&archive, 0, 0, MZ_ZIP_FLAG_WRITE_ZIP64), failed);
  for (const Array& array : arrays) {
    // PyTorch's names start with a slash, which a member of an archive may not.
    const std::string name = array.name.substr(std::min(array.name.find_first_not_of('/'), array.name.size())) + ".npy";
    const std::string contents = write_npy(array);
    archive.check(mz_zip_writer_add_mem(&archive, name.c_str(), contents.data(), contents.size(), 0), failed);
  }
  void* data = nullptr;
  std::size_t size = 0;
  archive.check(mz_zip_writer_finalize_heap_archive(&archive, &data, &size), failed);
  const std::unique_ptr<void, void (*)(void*)> owner(data, mz_free);
  return {static_cast<const char*>(data), size};
}

}  // namespace inloop::cli
