// ZIP archives in memory.
#include "archives/zip.hpp"

#include <minizip/unzip.h>
#include <minizip/zip.h>

#include <algorithm>
#include <memory>

#include "core/text.hpp"

namespace inloop {
namespace {

/// minizip counts what it reads and writes at once in 32 bits.
constexpr std::size_t block = std::size_t{1} << 30;

/// The file that minizip sees. Its callbacks take their parameters' types from whichever version is in use.
struct Memory {
  static Memory& of(void* self) { return *static_cast<Memory*>(self); }

  zlib_filefunc64_def callbacks() {
    zlib_filefunc64_def calls = {};
    calls.opaque = this;
    calls.zopen64_file = [](auto self, auto, auto) -> void* { return self; };
    calls.zclose_file = [](auto, auto) { return 0; };
    calls.zerror_file = [](auto, auto) { return 0; };
    calls.ztell64_file = [](auto self, auto) -> decltype(calls.ztell64_file(nullptr, nullptr)) { return of(self).at; };
    calls.zseek64_file = [](auto self, auto, auto offset, int origin) -> long {
      Memory& file = of(self);
      const std::size_t start = origin == ZLIB_FILEFUNC_SEEK_SET   ? 0
                                : origin == ZLIB_FILEFUNC_SEEK_CUR ? file.at
                                                                   : file.contents.size();
      if (start + offset > file.contents.size()) return -1;
      file.at = start + offset;
      return 0;
    };
    calls.zread_file = [](auto self, auto, void* to, auto size) -> decltype(size) {
      const std::size_t count = of(self).contents.copy(static_cast<char*>(to), size, of(self).at);
      of(self).at += count;
      return count;
    };
    calls.zwrite_file = [](auto self, auto, const void* from, auto size) {
      Memory& file = of(self);
      file.contents = file.written.replace(file.at, size, static_cast<const char*>(from), size);
      file.at += size;
      return size;
    };
    return calls;
  }

  std::string_view contents;
  std::string written;
  std::size_t at = 0;
};

void check_read(bool holds) {
  if (!holds) fail("the archive is cut short or corrupt");
}

void check_written(int status) {
  if (status != ZIP_OK) fail("cannot make the archive");
}

std::string read_member(unzFile archive, std::size_t size) {
  std::string contents(size, '\0');
  check_read(unzOpenCurrentFile(archive) == UNZ_OK);
  for (std::size_t done = 0; done < size;) {
    const int count = unzReadCurrentFile(archive, &contents[done], std::min(block, size - done));
    check_read(count > 0);
    done += count;
  }
  // The checksum is compared on closing, if the member was read to its end.
  char more = 0;
  check_read(unzReadCurrentFile(archive, &more, 1) == 0 && unzCloseCurrentFile(archive) == UNZ_OK);
  return contents;
}

}  // namespace

void read_zip(std::string_view bytes,
              const std::function<void(const std::string&, std::uint64_t, const std::function<std::string()>&)>& use) {
  Memory memory{bytes};
  zlib_filefunc64_def calls = memory.callbacks();
  const std::unique_ptr<std::remove_pointer_t<unzFile>, decltype(&unzClose)> archive(unzOpen2_64("", &calls), unzClose);
  unz_global_info64 whole = {};
  check_read(archive && unzGetGlobalInfo64(archive.get(), &whole) == UNZ_OK);
  std::string name(UINT16_MAX, '\0');
  for (std::uint64_t i = 0; i < whole.number_entry; ++i) {
    check_read((i == 0 ? unzGoToFirstFile : unzGoToNextFile)(archive.get()) == UNZ_OK);
    unz_file_info64 member = {};
    check_read(unzGetCurrentFileInfo64(archive.get(), &member, name.data(), name.size(), nullptr, 0, nullptr, 0) == 0);
    use(name.substr(0, member.size_filename), member.uncompressed_size, [&] {
      // Deflate expands at most 1032 times, so a small file cannot claim the memory of a large one.
      check_read(member.uncompressed_size / 1032 <= bytes.size());
      return read_member(archive.get(), member.uncompressed_size);
    });
  }
}

std::string write_zip(const std::vector<std::pair<std::string, std::string>>& members) {
  Memory memory;
  zlib_filefunc64_def calls = memory.callbacks();
  const auto close = [](zipFile file) { return zipClose(file, nullptr); };
  std::unique_ptr<std::remove_pointer_t<zipFile>, decltype(close)> archive(
      zipOpen2_64("", APPEND_STATUS_CREATE, nullptr, &calls));
  check_written(archive ? ZIP_OK : ZIP_ERRNO);
  for (const auto& [name, contents] : members) {
    constexpr int names_are_utf8 = 1 << 11;
    const zip_fileinfo info = {};
    check_written(zipOpenNewFileInZip4_64(archive.get(), name.c_str(), &info, nullptr, 0, nullptr, 0, nullptr, 0, 0, 0,
                                          0, 0, 0, nullptr, 0, 0, names_are_utf8, contents.size() >= UINT32_MAX));
    for (std::size_t done = 0; done < contents.size(); done += block) {
      check_written(zipWriteInFileInZip(archive.get(), &contents[done], std::min(block, contents.size() - done)));
    }
    check_written(zipCloseFileInZip(archive.get()));
  }
  check_written(close(archive.release()));
  return std::move(memory.written);
}

}  // namespace inloop
