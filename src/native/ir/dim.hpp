// Integers that may be known only in a call: lengths, strides, offsets and conditions on them.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace inloop::native {

struct Term;

/// A constant times a term. Equal expressions are mostly found equal; where they are not, a plan is slower but right.
struct Dim {
  Dim(std::int64_t constant = 0) : factor(constant) {}  // NOLINT(google-explicit-constructor): reads as an integer
  Dim(std::int64_t times, const Term* of);

  bool known() const { return term == nullptr; }
  /// The value of a constant; for anything else, throws that `what` must be known at load.
  std::int64_t value(const char* what) const;
  /// Bounds that hold in every call.
  std::int64_t low() const;
  std::int64_t high() const;
  /// A likely value. It may guide a layout, but never a result.
  double hint() const;
  /// One bit for each root that this depends on. Roots may share a bit.
  std::uint64_t roots() const;

  /// Whether the two are provably the same.
  friend bool operator==(const Dim& a, const Dim& b) { return a.factor == b.factor && a.term == b.term; }

  std::int64_t factor;
  const Term* term = nullptr;
  /// Where a context keeps the term's value. Register 0 holds 1.
  std::uint32_t reg = 0;
};

using Dims = std::vector<Dim>;

class DimTable;

struct Term {
  enum class Kind : std::uint8_t { root, sum, product, quotient, min, max, equal, less, select };

  Kind kind;
  Dims args;
  DimTable* table;
  std::uint32_t reg;
  /// How many steps that read lengths from data must have run before this is known.
  std::uint32_t stage = 0;
  std::uint64_t roots = 0;
  std::int64_t low;
  std::int64_t high;
  double hint;
  std::string name;  ///< Of a root.
};

/// Owns the terms of one model, each once, and each after its arguments.
class DimTable {
 public:
  DimTable() = default;
  DimTable(const DimTable&) = delete;
  DimTable& operator=(const DimTable&) = delete;

  /// A new unknown.
  Dim root(std::string name, std::uint32_t stage, std::int64_t low, std::int64_t high, double hint);
  const Term* intern(Term::Kind kind, Dims args);

  const std::deque<Term>& terms() const { return terms_; }
  std::size_t registers() const { return terms_.size() + 1; }

 private:
  std::deque<Term> terms_;
  std::map<std::vector<std::int64_t>, const Term*> index_;
  unsigned roots_ = 0;
};

/// A bit that no root has.
inline constexpr std::uint64_t no_root = std::uint64_t{1} << 63;

[[noreturn]] void throw_overflow();

inline std::int64_t evaluate(const Dim& dim, const std::int64_t* registers) {
  std::int64_t result;
  if (__builtin_mul_overflow(dim.factor, registers[dim.reg], &result)) throw_overflow();
  return result;
}
/// The value of a term that is not a root, from those of its arguments.
std::int64_t evaluate(const Term& term, const std::int64_t* registers);

Dim operator+(const Dim& a, const Dim& b);
Dim operator*(const Dim& a, const Dim& b);
inline Dim operator-(const Dim& a) { return a * -1; }
inline Dim operator-(const Dim& a, const Dim& b) { return a + -b; }
/// Rounds towards zero. Division by zero has no defined value but does not throw: check for it.
Dim operator/(const Dim& a, const Dim& b);
inline Dim operator%(const Dim& a, const Dim& b) { return a - a / b * b; }
/// a / b, if a is provably a multiple of b.
std::optional<Dim> exact_quotient(const Dim& a, const Dim& b);
/// For a >= 0 and b > 0.
inline Dim ceil_div(const Dim& a, const Dim& b) { return (a + b - 1) / b; }
Dim min(const Dim& a, const Dim& b);
Dim max(const Dim& a, const Dim& b);
Dim product(std::span<const Dim> dims);

// Conditions are 0 or 1.
Dim equal(const Dim& a, const Dim& b);
Dim less(const Dim& a, const Dim& b);
inline Dim negate(const Dim& condition) { return 1 - condition; }
inline Dim at_most(const Dim& a, const Dim& b) { return negate(less(b, a)); }
inline Dim both(const Dim& a, const Dim& b) { return min(a, b); }
inline Dim either(const Dim& a, const Dim& b) { return max(a, b); }
Dim select(const Dim& condition, const Dim& then, const Dim& otherwise);

/// "16*n"; anything involved is shown as "?".
std::string to_string(const Dim& dim);
std::string to_string(const Dims& dims);

}  // namespace inloop::native
