// Arithmetic on Dims, with the few simplifications that let equal lengths be seen as equal.
#include "native/ir/dim.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <tuple>

namespace inloop::native {
namespace {

using Kind = Term::Kind;

std::int64_t multiply(std::int64_t a, std::int64_t b) {
  if (__builtin_mul_overflow(a, b, &a)) throw_overflow();
  return a;
}

bool is(const Dim& dim, Kind kind) { return dim.term && dim.term->kind == kind; }
bool before(const Dim& a, const Dim& b) { return std::tie(a.reg, a.factor) < std::tie(b.reg, b.factor); }

/// At least one argument is not a constant.
Dim make(Kind kind, Dims args) {
  DimTable* table = std::ranges::find_if(args, [](const Dim& arg) { return !arg.known(); })->term->table;
  const Term* term = table->intern(kind, std::move(args));
  return term->low == term->high ? Dim(term->low) : Dim(1, term);
}

Dim make_symmetric(Kind kind, const Dim& a, const Dim& b) { return make(kind, before(a, b) ? Dims{a, b} : Dims{b, a}); }

/// The terms whose product, with the factor, is `dim`.
Dims factors_of(const Dim& dim) {
  if (dim.known()) return {};
  return is(dim, Kind::product) ? dim.term->args : Dims{Dim(1, dim.term)};
}

Dim product_of(std::int64_t factor, Dims factors) {
  if (factors.empty() || factor == 0) return factor;
  std::ranges::sort(factors, before);
  const Dim whole = factors.size() == 1 ? factors[0] : make(Kind::product, std::move(factors));
  return {multiply(factor, whole.factor), whole.term};
}

/// Whether a - b can be formed without risk of overflow.
bool moderate(const Dim& a, const Dim& b) {
  constexpr std::int64_t limit = std::int64_t{1} << 32;
  return -limit < a.factor && a.factor < limit && -limit < b.factor && b.factor < limit;
}

/// Whether a + gap <= b in every call, for a gap of 0 or 1.
bool always_below(const Dim& a, const Dim& b, std::int64_t gap) {
  if (gap == 0 ? a.high() <= b.low() : a.high() < b.low()) return true;
  if (gap == 0 && a.factor == 1 && is(a, Kind::min) && (a.term->args[0] == b || a.term->args[1] == b)) return true;
  if (gap == 0 && b.factor == 1 && is(b, Kind::max) && (b.term->args[0] == a || b.term->args[1] == a)) return true;
  return !a.known() && !b.known() && moderate(a, b) && (b - a).low() >= gap;
}

}  // namespace

Dim operator+(const Dim& a, const Dim& b) {
  if (a == 0) return b;
  if (b == 0) return a;
  Dims parts;
  const auto add = [&](std::int64_t factor, const Term* term) {
    const auto like = std::ranges::find(parts, term, &Dim::term);
    if (like == parts.end()) return parts.emplace_back(factor, term), void();
    if (__builtin_add_overflow(like->factor, factor, &like->factor)) throw_overflow();
  };
  for (const Dim* side : {&a, &b}) {
    if (!is(*side, Kind::sum)) {
      add(side->factor, side->term);
      continue;
    }
    for (const Dim& part : side->term->args) add(multiply(part.factor, side->factor), part.term);
  }
  std::erase_if(parts, [](const Dim& part) { return part.factor == 0; });
  if (parts.size() <= 1) return parts.empty() ? 0 : parts[0];
  std::ranges::sort(parts, before);
  std::int64_t common = 0;
  for (const Dim& part : parts) {
    if (part.factor == std::numeric_limits<std::int64_t>::min()) throw_overflow();
    common = std::gcd(common, part.factor);
  }
  if (parts.back().factor < 0) common = -common;
  for (Dim& part : parts) part.factor /= common;
  return make(Kind::sum, std::move(parts)) * common;
}

Dim operator*(const Dim& a, const Dim& b) {
  const std::int64_t factor = multiply(a.factor, b.factor);
  if (a.known() || b.known()) return {factor, a.known() ? b.term : a.term};
  Dims factors = factors_of(a);
  for (const Dim& other : factors_of(b)) factors.push_back(other);
  return product_of(factor, std::move(factors));
}

std::optional<Dim> exact_quotient(const Dim& a, const Dim& b) {
  if (b == 0) return std::nullopt;
  if (a == 0) return a;
  if (b.factor != -1 && a.factor % b.factor != 0) return std::nullopt;
  Dims rest = factors_of(a);
  for (const Dim& divisor : factors_of(b)) {
    const auto found = std::ranges::find(rest, divisor);
    if (found == rest.end()) return std::nullopt;
    rest.erase(found);
  }
  return product_of(b.factor == -1 ? multiply(a.factor, -1) : a.factor / b.factor, std::move(rest));
}

Dim operator/(const Dim& a, const Dim& b) {
  if (b == 0) return 0;
  if (const std::optional<Dim> exact = exact_quotient(a, b)) return *exact;
  return a.known() && b.known() ? Dim(a.factor / b.factor) : make(Kind::quotient, {a, b});
}

Dim min(const Dim& a, const Dim& b) {
  if (always_below(a, b, 0)) return a;
  return always_below(b, a, 0) ? b : make_symmetric(Kind::min, a, b);
}

Dim max(const Dim& a, const Dim& b) {
  if (always_below(a, b, 0)) return b;
  return always_below(b, a, 0) ? a : make_symmetric(Kind::max, a, b);
}

Dim product(std::span<const Dim> dims) {
  Dim result = 1;
  for (const Dim& dim : dims) result = result * dim;
  return result;
}

Dim equal(const Dim& a, const Dim& b) {
  if (a == b) return 1;
  return always_below(a, b, 1) || always_below(b, a, 1) ? 0 : make_symmetric(Kind::equal, a, b);
}

Dim less(const Dim& a, const Dim& b) {
  if (always_below(a, b, 1)) return 1;
  return always_below(b, a, 0) ? 0 : make(Kind::less, {a, b});
}

Dim select(const Dim& condition, const Dim& then, const Dim& otherwise) {
  if (condition.known()) return condition.factor != 0 ? then : otherwise;
  if (then == otherwise) return then;
  if (is(condition, Kind::equal) && std::ranges::is_permutation(condition.term->args, Dims{then, otherwise})) {
    return otherwise;
  }
  return make(Kind::select, {condition, then, otherwise});
}

}  // namespace inloop::native
