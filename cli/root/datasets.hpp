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

template <class T>
Cell to_cell(T value, bool as_integer) {
  if constexpr (std::is_integral_v<T>) {
    if (as_integer && value > 0 && static_cast<std::int64_t>(value) < 0) fail("the value ", +value, " is too large");
    if (as_integer) return {.integer = static_cast<std::int64_t>(value)};
  }
  return {.real = static_cast<double>(value)};
}

[[noreturn]] inline void refuse_column(const std::string& name, const std::string& type) {
  fail("column ", in_quotes(name), " is ", shown(type), ", and not a number or a collection of numbers");
}

}  // namespace inloop::cli
