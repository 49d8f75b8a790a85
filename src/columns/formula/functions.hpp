// The operators and functions of formulas.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/text.hpp"

namespace inloop::detail::columns {

/// Holds every int64 and every uint64. A result outside both is an error.
__extension__ using Integer = __int128;

inline bool fits_64_bits(Integer value) { return value >= INT64_MIN && value <= UINT64_MAX; }
std::string to_text(Integer value);
using inloop::to_text;

struct Function {
  enum class Result : std::uint8_t {
    number,   ///< An integer if the arguments are and there is a kernel for them; else a real.
    truth,    ///< 0 or 1.
    integer,  ///< The real kernel gives whole numbers.
  };

  std::string_view name;
  int arity;
  Result result;
  /// Both replace each of `a` by its result. `b` is not read by a function of one argument. Either may be null.
  void (*reals)(double* a, const double* b, std::size_t count);
  void (*integers)(Integer* a, const Integer* b, std::size_t count);
};

/// By any of its spellings: `abs`, `fabs`, `std::abs`, `TMath::Abs`. Null if there is none.
const Function* find_function(std::string_view name);
/// Those that are words.
std::vector<std::string> elementwise_names();
/// TTreeFormula's own operator or function of this name; null if it has none that differs from the above.
const Function* find_tree_function(std::string_view name);

}  // namespace inloop::detail::columns
