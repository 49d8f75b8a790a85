// Drawing the progress bar.
#include "apply/progress.hpp"

#include <unistd.h>

#include <chrono>
#include <indicators/progress_bar.hpp>
#include <iostream>

#include "core/text.hpp"

namespace inloop::cli {

namespace option = indicators::option;

struct Progress::Bar {
  indicators::ProgressBar bar{option::BarWidth{24}, option::ShowPercentage{true}, option::ShowElapsedTime{true},
                              option::ShowRemainingTime{true}, option::Stream{std::cerr}};
  std::chrono::steady_clock::time_point drawn;
};

Progress::Progress(std::int64_t total, bool as_lines) : total_(total), as_lines_(as_lines) {
  if (total == 0 || as_lines || isatty(STDERR_FILENO) == 0) return;
  bar_ = std::make_unique<Bar>();
  bar_->bar.set_option(option::MaxProgress{static_cast<std::size_t>(total)});
  show(0);
}

Progress::~Progress() {
  if (bar_ && !bar_->bar.is_completed()) std::cerr << '\n';
}

void Progress::show(std::int64_t done) {
  if (as_lines_) std::cerr << text("progress ", done, " ", total_, "\n");
  const auto now = std::chrono::steady_clock::now();
  if (!bar_ || (done < total_ && now - bar_->drawn < std::chrono::milliseconds(100))) return;
  bar_->drawn = now;
  bar_->bar.set_option(option::PostfixText{text(done, " of ", total_, " events")});
  bar_->bar.set_progress(static_cast<std::size_t>(done));
}

}  // namespace inloop::cli
