// The parts of the ROOT module.
#pragma once

#include <TFile.h>

#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "apply/files.hpp"
#include "text.hpp"

namespace inloop::cli {

std::unique_ptr<Dataset> open_tree(std::unique_ptr<TFile> file, const std::string& name);
std::unique_ptr<Dataset> open_ntuple(std::unique_ptr<TFile> file, const std::string& name);
std::unique_ptr<FriendTree> create_tree(const std::string& path, const std::string& name,
                                        const std::vector<Branch>& branches);

/// See RootFiles::check.
void check_root_errors();

/// A column that is read on its own, a run of entries at a time.
class RunColumn : public Column {
 public:
  /// Appends to `values`.
  virtual void read(std::int64_t first, std::int64_t end) = 0;
};

template <class T>
Cell to_cell(const Column& column, T value) {
  if constexpr (std::is_integral_v<T>) {
    const auto integer = static_cast<std::int64_t>(value);  // NOLINT(bugprone-signed-char-misuse): a number
    if (column.as_integers && value > 0 && integer < 0) {
      fail("column ", in_quotes(column.name), " has the value ", +value, ", which is too large");
    }
    if (column.as_integers) return {.integer = integer};
  }
  return {.real = static_cast<double>(value)};
}

[[noreturn]] inline void refuse_column(const std::string& name, const std::string& type) {
  fail("column ", in_quotes(name), " is ", shown(type), ", and not a number or a collection of numbers");
}

}  // namespace inloop::cli
