// How far apply has come.
#pragma once

#include <cstdint>
#include <memory>

namespace inloop::cli {

/// A bar on stderr, if that is a terminal. For Python's inloop.apply, lines of "progress DONE TOTAL" there instead.
class Progress {
 public:
  Progress(std::int64_t total, bool as_lines);
  ~Progress();

  void show(std::int64_t done);

 private:
  struct Bar;
  std::int64_t total_;
  bool as_lines_;
  std::unique_ptr<Bar> bar_;
};

}  // namespace inloop::cli
