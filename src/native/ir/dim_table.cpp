// Making terms, bounding them and evaluating them.
#include <algorithm>
#include <limits>

#include "core/text.hpp"
#include "native/ir/dim.hpp"

namespace inloop::native {
namespace {

using Kind = Term::Kind;
__extension__ using Wide = __int128;

constexpr std::int64_t lowest = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t highest = std::numeric_limits<std::int64_t>::max();

/// Clamping a bound is sound because a value that overflows throws.
std::int64_t clamped(Wide value) { return static_cast<std::int64_t>(std::clamp<Wide>(value, lowest, highest)); }

struct Range {
  Wide low, high;
};

Range times(const Range& a, const Range& b) {
  const auto [low, high] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  return {clamped(low), clamped(high)};
}

Range range_of(const Dim& dim) {
  return times({dim.factor, dim.factor}, dim.known() ? Range{1, 1} : Range{dim.term->low, dim.term->high});
}

Range bound(Kind kind, const Dims& args) {
  Range a = range_of(args[0]);
  const Range b = range_of(args[1]);
  switch (kind) {
    case Kind::sum:
    case Kind::product:
      for (std::size_t i = 1; i < args.size(); ++i) {
        const Range next = range_of(args[i]);
        a = kind == Kind::sum ? Range{a.low + next.low, a.high + next.high} : times(a, next);
      }
      return a;
    case Kind::quotient:
      if (b.low == b.high && b.low > 0) return {a.low / b.low, a.high / b.low};
      return a.low >= 0 && b.low >= 0 ? Range{0, a.high} : Range{lowest, highest};
    case Kind::min:
      return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Kind::max:
      return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case Kind::select:
      return {std::min(b.low, range_of(args[2]).low), std::max(b.high, range_of(args[2]).high)};
    default:
      return {0, 1};
  }
}

/// For the kinds that compare their two arguments.
template <class T>
T compare(Kind kind, T a, T b) {
  if (kind == Kind::min) return std::min(a, b);
  if (kind == Kind::max) return std::max(a, b);
  return (kind == Kind::equal ? a == b : a < b) ? 1 : 0;
}

double guess(Kind kind, const Dims& args) {
  double a = args[0].hint();
  const double b = args[1].hint();
  switch (kind) {
    case Kind::sum:
    case Kind::product:
      for (std::size_t i = 1; i < args.size(); ++i) a = kind == Kind::sum ? a + args[i].hint() : a * args[i].hint();
      return std::clamp(a, -1e18, 1e18);
    case Kind::quotient:
      return b == 0 ? 0 : a / b;
    case Kind::select:
      return a != 0 ? b : args[2].hint();
    default:
      return compare(kind, a, b);
  }
}

}  // namespace

Dim::Dim(std::int64_t times, const Term* of) : factor(times), term(times ? of : nullptr), reg(term ? term->reg : 0) {}

std::int64_t Dim::value(const char* what) const {
  if (!known()) fail(what, " must be known when the model is loaded");
  return factor;
}

std::int64_t Dim::low() const { return clamped(range_of(*this).low); }
std::int64_t Dim::high() const { return clamped(range_of(*this).high); }
double Dim::hint() const { return static_cast<double>(factor) * (term ? term->hint : 1); }
std::uint64_t Dim::roots() const { return term ? term->roots : 0; }

Dim DimTable::root(std::string name, std::uint32_t stage, std::int64_t low, std::int64_t high, double hint) {
  // The first root has a bit of its own, which the proof that rows are independent relies on.
  const unsigned bit = roots_ == 0 ? 0 : 1 + (roots_ - 1) % 62;
  ++roots_;
  const auto reg = static_cast<std::uint32_t>(registers());
  terms_.push_back({Kind::root, {}, this, reg, stage, std::uint64_t{1} << bit, low, high, hint, std::move(name)});
  return {1, &terms_.back()};
}

const Term* DimTable::intern(Kind kind, Dims args) {
  constexpr std::size_t max_args = 256;
  if (args.size() > max_args) fail("the arithmetic on shapes is too involved");
  std::vector<std::int64_t> key = {static_cast<std::int64_t>(kind)};
  for (const Dim& arg : args) key.insert(key.end(), {arg.factor, arg.reg});
  const Term*& found = index_[key];
  if (found) return found;
  const Range range = bound(kind, args);
  Term term = {kind,
               {},
               this,
               static_cast<std::uint32_t>(registers()),
               0,
               0,
               clamped(range.low),
               clamped(range.high),
               guess(kind, args)};
  for (const Dim& arg : args) {
    term.roots |= arg.roots();
    if (arg.term) term.stage = std::max(term.stage, arg.term->stage);
  }
  term.args = std::move(args);
  return found = &terms_.emplace_back(std::move(term));
}

void throw_overflow() { fail("a length is too large for 64 bits"); }

std::int64_t evaluate(const Term& term, const std::int64_t* registers) {
  std::int64_t a = evaluate(term.args[0], registers);
  const std::int64_t b = evaluate(term.args[1], registers);
  switch (term.kind) {
    case Kind::sum:
    case Kind::product:
      for (std::size_t i = 1; i < term.args.size(); ++i) {
        const std::int64_t next = evaluate(term.args[i], registers);
        if (term.kind == Kind::sum ? __builtin_add_overflow(a, next, &a) : __builtin_mul_overflow(a, next, &a)) {
          throw_overflow();
        }
      }
      return a;
    case Kind::quotient:
      if (a == lowest && b == -1) throw_overflow();
      return b == 0 ? 0 : a / b;
    case Kind::select:
      return a != 0 ? b : evaluate(term.args[2], registers);
    default:
      return compare(term.kind, a, b);
  }
}

std::string to_string(const Dim& dim) {
  if (dim.known()) return text(dim.factor);
  const auto simple = [](const Dim& part) { return part.known() || part.term->kind == Kind::root; };
  const Term& term = *dim.term;
  std::string name = term.name;
  if ((term.kind == Kind::sum || term.kind == Kind::product) && std::ranges::all_of(term.args, simple)) {
    for (const Dim& part : term.args) {
      name += (name.empty() ? "" : term.kind == Kind::sum ? "+" : "*") + to_string(part);
    }
    if (term.kind == Kind::sum && dim.factor != 1) name = "(" + name + ")";
  }
  if (name.empty()) return "?";
  return dim.factor == 1 ? name : text(dim.factor, "*", name);
}

std::string to_string(const Dims& dims) {
  return text("[", join(dims, [](const Dim& dim) { return to_string(dim); }), "]");
}

}  // namespace inloop::native
