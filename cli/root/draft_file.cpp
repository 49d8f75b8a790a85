// TFile's calls to the system, replaced.
#include "root/draft_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

namespace inloop::cli {

// "WEB" is TFile's option for a derived class that opens the file itself.
DraftFile::DraftFile(const std::string& path, int compression) : TFile("scores.root", "WEB", "", compression) {
  fD = open(path.c_str(), O_RDWR | O_CLOEXEC);
  if (fD < 0) {
    SysError("DraftFile", "cannot open the file:");
    MakeZombie();
    return;
  }
  fOption = "CREATE";
  fWritable = true;
  Init(true);
}

// TFile's destructor would close it with TFile's writes.
DraftFile::~DraftFile() { Close(); }

Bool_t DraftFile::WriteBuffer(const char* bytes, Int_t count) {
  if (!IsOpen() || !fWritable) return true;
  for (const char* end = bytes + count; bytes < end;) {
    const ssize_t written = write(fD, bytes, end - bytes);
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) {
      SysError("WriteBuffer", "cannot write the file:");
      SetBit(kWriteError);
      SetWritable(false);
      return true;
    }
    bytes += written;
  }
  fBytesWrite += count;
  return false;
}

}  // namespace inloop::cli
