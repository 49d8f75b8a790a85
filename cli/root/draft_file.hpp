// The ROOT file that apply writes.
#pragma once

#include <TFile.h>

#include <string>

namespace inloop::cli {

/// A new ROOT file in an empty file that exists already. It does its own opening and writing, because TFile would
/// read the path as a URL, delete the file to make another, and ignore Ctrl-C for the length of each write.
class DraftFile final : public TFile {
 public:
  /// A zombie if `path` cannot be opened. Failures are reported as ROOT's errors.
  DraftFile(const std::string& path, int compression);
  ~DraftFile() override;

  using TFile::WriteBuffer;
  /// True on failure.
  Bool_t WriteBuffer(const char* bytes, Int_t count) override;
};

}  // namespace inloop::cli
