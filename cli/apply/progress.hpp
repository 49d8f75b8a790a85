// How far apply has come.
#pragma once

#include <cstdint>
#include <memory>

namespace inloop::cli {

/// A bar on stderr, if that is a terminal.
class Progress {
 public:
  explicit Progress(std::int64_t total);
  ~Progress();

  void show(std::int64_t done);

 private:
  struct Bar;
  std::int64_t total_;
  std::unique_ptr<Bar> bar_;
};

}  // namespace inloop::cli
