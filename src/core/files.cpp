// Reading files, and writing them whole or not at all.
#include "core/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <new>
#include <random>
#include <system_error>

#include "core/text.hpp"

namespace inloop {

namespace fs = std::filesystem;

InputFile::InputFile(const std::string& path, std::string what) : what_(std::move(what)) {
  if (path.find('\0') != std::string::npos) fail("cannot read ", what_, ": its path holds a zero byte");
  file_.reset(std::fopen(path.c_str(), "rbe"));
  if (!file_) fail_with_errno();
  std::error_code unknown;
  size_ = fs::file_size(path, unknown);
  if (unknown) size_ = 0;
}

bool InputFile::read(std::string& bytes, std::size_t count) {
  const std::size_t before = bytes.size();
  try {
    bytes.resize(before + count);
  } catch (const std::bad_alloc&) {
    fail("not enough memory to read ", before + count, " bytes of ", what_);
  }
  const std::size_t got = std::fread(bytes.data() + before, 1, count, file_.get());
  if (std::ferror(file_.get()) != 0) fail_with_errno();
  bytes.resize(before + got);
  return got == count;
}

void InputFile::read_rest(std::string& bytes, std::size_t most) {
  constexpr std::size_t block = 1 << 16;
  for (bool more = true; more && bytes.size() < most;) {
    // One byte more than is expected finds the end without another round.
    more = read(bytes, std::min(size_ > bytes.size() ? size_ - bytes.size() + 1 : block, most - bytes.size()));
  }
}

void InputFile::fail_with_errno() const {
  if (errno == ENOENT) fail("cannot read ", what_, ": it does not exist (no such file)");
  fail("cannot read ", what_, ": ", std::generic_category().message(errno));
}

std::string read_file(const std::string& path, std::size_t most) {
  std::string bytes;
  InputFile(path, quote(path)).read_rest(bytes, most);
  return bytes;
}

OutputFile::OutputFile(const std::string& path, bool replace, const std::vector<std::string>& inputs, Watcher watcher)
    : given_(quote(path)), replace_(replace), watcher_(watcher) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error || !real.has_filename() || path.find('\0') != std::string::npos) {
    fail("cannot write ", given_, ": it is not a valid name for a file");
  }
  if (fs::exists(real, error)) {
    if (!fs::is_regular_file(real, error)) fail("cannot write ", given_, ": it is not a regular file");
    for (const std::string& input : inputs) {
      if (fs::equivalent(real, input, error)) fail("cannot write ", given_, ": it is one of the inputs");
    }
    if (!replace) fail(given_, " exists; give --force to replace it");
  }
  std::random_device random;
  path_ = real;
  draft_ = real.parent_path() / text(".inloop-", random(), random(), ".part");
  if (watcher_) watcher_(draft_);
  const int file = open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file < 0) {
    if (watcher_) watcher_({});
    fail_with_errno();
  }
  close(file);
}

OutputFile::~OutputFile() {
  unlink(draft_.c_str());
  if (watcher_) watcher_({});
}

void OutputFile::commit() {
  // Network file systems report a full disk only here.
  const int file = open(draft_.c_str(), O_WRONLY | O_CLOEXEC);
  const bool synced = file >= 0 && (fsync(file) == 0 || errno == EINVAL);
  if (file < 0 || close(file) != 0 || !synced) fail_with_errno();
  if (!replace_) {
    // Unlike a rename, a link cannot replace a file that has appeared meanwhile. Not every file system has links.
    if (link(draft_.c_str(), path_.c_str()) == 0) return;
    if (fs::exists(path_)) fail(given_, " exists; give --force to replace it");
  }
  if (std::rename(draft_.c_str(), path_.c_str()) != 0) fail_with_errno();
}

void OutputFile::commit(std::string_view contents) {
  std::ofstream file(draft_, std::ios::binary);
  file << contents;
  file.close();
  if (!file) fail_with_errno();
  commit();
}

void OutputFile::fail_with_errno() const {
  fail("cannot write ", given_, ": ", std::generic_category().message(errno));
}

}  // namespace inloop
