// TTreeFormula's dialect. All its values are float64, and it loops over the arrays that an expression names.
#include "columns/formula/tree_formula.hpp"

#include <charconv>
#include <numbers>
#include <utility>

#include "columns/formula/parse.hpp"
#include "core/text.hpp"
#include "core/tree_operators.hpp"

namespace inloop::detail::columns {
namespace {

using namespace tree_syntax;

constexpr int root_version(int major, int minor, int patch = 0) { return (major << 16) + (minor << 8) + patch; }

/// Before it, sqrt took the size of a negative argument.
constexpr int first_with_plain_sqrt = root_version(6, 40, 6);
/// Before it, TMath::ASin and TMath::ACos clamped their argument.
constexpr int first_with_plain_asin = root_version(6, 23);

/// A loop is read a second time if it needs its counter, so loops within loops could take without end.
constexpr int most_parts = 100'000;

constexpr auto constants = std::to_array<std::pair<std::string_view, double>>({
    {"pi", std::numbers::pi},
    {"TMath::Pi()", std::numbers::pi},
    {"TMath::TwoPi()", 2 * std::numbers::pi},
    {"TMath::PiOver2()", std::numbers::pi / 2},
    {"TMath::PiOver4()", std::numbers::pi / 4},
    {"TMath::E()", std::numbers::e},
    {"TMath::Sqrt2()", std::numbers::sqrt2},
    {"TMath::DegToRad()", std::numbers::pi / 180},
    {"TMath::RadToDeg()", 180 / std::numbers::pi},
    {"true", 1},
    {"false", 0},
});

/// The whole expression, or the argument of a function such as Sum$. It has as many values as its shortest array.
struct Loop {
  const Formula* counter;
  /// Whether every index is in range. If not, the loop has no values.
  const Formula* is_valid;
  /// In the first argument of Alt$, an array is read at the counter of the loop around it.
  bool reads_at_counter = false;
  bool needs_counter = false;
  std::vector<const Formula*> arrays = {};
};

class TreeParser {
 public:
  TreeParser(Formulas& formulas, const Schema& schema, const TreeDialect& dialect)
      : formulas_(formulas),
        schema_(schema),
        dialect_(dialect),
        zero_(formulas.constant(Integer{0})),
        one_(formulas.constant(Integer{1}, true)) {}

  const Formula* whole(std::string_view expression) { return looped({expression}).first[0]; }

 private:
  using Nodes = std::vector<const Formula*>;

  /// Reads expressions that share one loop.
  std::pair<Nodes, Loop> looped(const std::vector<std::string_view>& expressions) {
    Loop* const outer = loop_;
    for (Loop loop{zero_, one_};; loop = {formulas_.position(), one_}) {
      loop_ = &loop;
      Nodes nodes;
      for (const std::string_view expression : expressions) nodes.push_back(read(expression));
      loop_ = outer;
      if (!loop.needs_counter || loop.arrays.empty()) return {nodes, loop};
      if (std::ranges::count(loop.arrays, 2, &Formula::depth) != 0) fail("Alt$ and Iteration$ need flat arrays");
      if (loop.counter != zero_) return {nodes, loop};
    }
  }

  const Formula* plain(std::string_view text, std::string_view name, const Formula* a, const Formula* b = nullptr) {
    return formulas_.call(text, *find_function(name), a, b);
  }
  const Formula* real(const Formula* node) { return node->is_real ? node : plain(node->text, "double", node); }
  const Formula* truth(const Formula* node) { return node->is_truth ? node : plain(node->text, "!=", node, zero_); }
  const Formula* both(std::string_view text, const Formula* a, const Formula* b) {
    return a == one_ ? b : formulas_.choice(text, a, b, formulas_.constant(Integer{0}, true));
  }

  const Formula* read(std::string_view text) {
    if (++parts_ > most_parts) fail("it has too many loops within loops");
    if (++depth_ > Formulas::max_height) fail("it has a chain of more than ", Formulas::max_height, " operations");
    while (text.starts_with('(') && closing_bracket(text, 0) == text.size() - 1) text = text.substr(1, text.size() - 2);
    if (text.empty()) fail("an operand is missing");
    const std::optional<Cut> cut = outermost_cut(text);
    const Formula* const node = cut ? operation(text, *cut) : operand(text);
    --depth_;
    return node;
  }

  const Formula* operation(std::string_view text, const Cut& cut) {
    Nodes parts;
    for (const std::string_view part : cut.parts) parts.push_back(read(part));
    if (cut.sign == "?") return formulas_.choice(text, parts[0], real(parts[1]), real(parts[2]));
    if (cut.sign == "&&") return both(text, truth(parts[0]), truth(parts[1]));
    if (cut.sign == "||") return formulas_.choice(text, parts[0], one_, truth(parts[1]));
    if (parts.size() == 1) return plain(text, "unary -", real(parts[0]));
    if (cut.sign == "^" && cut.parts[1] == "2") return plain(text, "sq", real(parts[0]));
    const Function* const own = find_tree_function(cut.sign);
    return formulas_.call(text, own ? *own : *find_function(cut.sign == "^" ? "pow" : cut.sign), real(parts[0]),
                          real(parts[1]));
  }

  const Formula* operand(std::string_view text) {
    if (const std::optional<double> number = number_of(text)) return formulas_.constant(*number);
    if (const Formula* const node = dialect_.find(std::string(text))) return member_of_loop(node);
    if (const auto* const found = std::ranges::find(constants, text, [](const auto& pair) { return pair.first; });
        found != constants.end()) {
      return formulas_.constant(found->second);
    }
    if (text == "Iteration$") {
      loop_->needs_counter = true;
      return loop_->counter;
    }
    if (text.starts_with('!')) return plain(text, "==", read(text.substr(1)), zero_);
    if (text.starts_with('+')) return read(text.substr(1));
    if (text.ends_with(']')) return member_of_loop(array(text));
    // ROOT warns of a cast to a type of numbers, and ignores it.
    if (text.starts_with('(') && is_name(text.substr(1, text.find(')') - 1))) {
      return read(text.substr(text.find(')') + 1));
    }
    if (text.ends_with(".size()")) return size(text, text.substr(0, text.rfind('.')));
    if (const std::size_t open = text.find('(');
        text.ends_with(')') && closing_bracket(text, std::min(open, text.size())) == text.size() - 1) {
      return call(text, text.substr(0, open), arguments_of(text.substr(open + 1, text.size() - open - 2)));
    }
    refuse_name(text);
  }

  [[noreturn]] void refuse_name(std::string_view name) const { fail(no_column(schema_, std::string(name))); }

  static bool is_name(std::string_view text) {
    return !text.empty() && std::ranges::all_of(text, [](char c) {
      return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
    });
  }

  static std::optional<double> number_of(std::string_view text) {
    const char* const last = text.data() + text.size();
    if (text.starts_with("0x") || text.starts_with("0X")) {
      std::uint64_t bits = 0;
      const auto [end, error] = std::from_chars(text.data() + 2, last, bits, 16);
      return end == last && error == std::errc() ? std::optional(static_cast<double>(bits)) : std::nullopt;
    }
    double number = 0;
    const auto [end, error] = std::from_chars(text.data(), last, number);
    const bool is_spelt_in_digits = text[0] == '.' || (text[0] >= '0' && text[0] <= '9');
    return is_spelt_in_digits && end == last && error == std::errc() ? std::optional(number) : std::nullopt;
  }

  /// Notes an array among those that the loop goes through.
  const Formula* member_of_loop(const Formula* node) {
    if (node->depth == 0 || node->lengths[0].empty()) return node;
    loop_->arrays.push_back(node);
    if (!loop_->reads_at_counter) return node;
    if (node->depth == 2) fail("Alt$ and Iteration$ need flat arrays");
    return element(node->text, node, loop_->counter);
  }

  const Formula* element(std::string_view text, const Formula* collection, const Formula* position) {
    if (collection->depth == 0) fail(quote(collection->text), " is not a collection, so it takes no index");
    if (position->depth == 0 || loop_->reads_at_counter) {
      const Formula* const is_below = plain(text, "<", position, formulas_.size(text, collection, 1));
      loop_->is_valid = both(text, both(text, loop_->is_valid, plain(text, ">=", position, zero_)), is_below);
    }
    return formulas_.index(text, collection, position);
  }

  /// A name with any indices after it. In place of the name, an array of variables has an expression in brackets.
  const Formula* array(std::string_view text) {
    if (const Formula* const node = dialect_.find(std::string(text))) return node;
    if (text.starts_with('(') && closing_bracket(text, 0) == text.size() - 1) return looped({text}).first[0];
    if (!text.ends_with(']')) refuse_name(text);
    std::size_t open = text.find('[');
    for (std::size_t end = 0; open < text.size() && (end = closing_bracket(text, open)) < text.size() - 1;) {
      open = text.find('[', end);
    }
    if (open == 0 || open >= text.size()) refuse_name(text);
    const std::string_view name = text.substr(0, open);
    const std::string_view index = text.substr(open + 1, text.size() - open - 2);
    if (++depth_ > Formulas::max_height) fail("it has a chain of more than ", Formulas::max_height, " operations");
    const Formula* const collection = array(name);
    --depth_;
    if (index.empty()) return collection;
    if (name.ends_with("[]")) fail("an index after [] is not supported");
    const Formula* const position = read(index);
    return element(text, collection, position->is_real ? plain(index, "int", position) : position);
  }

  /// With an @, a collection is meant as a whole, and not member by member.
  const Formula* size(std::string_view text, std::string_view of) {
    std::string name(of);
    const bool is_whole = std::erase(name, '@') != 0;
    const Formula* const collection = array(name);
    return member_of_loop(formulas_.size(text, collection, is_whole ? 1 : 0));
  }

  const Formula* call(std::string_view text, std::string_view name, const std::vector<std::string_view>& arguments) {
    const auto expect = [&](int count) {
      if (std::ssize(arguments) == count) return;
      fail(quote(name), " takes ", count, count == 1 ? " argument" : " arguments", ", not ", arguments.size());
    };
    const bool has_condition = name == "MinIf$" || name == "MaxIf$";
    if (has_condition || name == "Sum$" || name == "Min$" || name == "Max$" || name == "Length$") {
      expect(has_condition ? 2 : 1);
      return reduction(text, name, arguments);
    }
    if (name == "Alt$") {
      expect(2);
      return alternative(text, arguments[0], arguments[1]);
    }
    const Function* const function = function_of(name);
    if (!function) {
      fail("there is no function ", quote(name), "; give a column for the part ", quote(text), " as a variable's");
    }
    expect(function->arity);
    const Formula* const first = real(read(arguments[0]));
    return formulas_.call(text, *function, first, function->arity == 2 ? real(read(arguments[1])) : nullptr);
  }

  const Function* function_of(std::string_view name) const {
    const int version = dialect_.root_version;
    const bool is_plain = name == "sqrt"
                              ? version >= first_with_plain_sqrt
                              : name.starts_with("TMath::") && (version == 0 || version >= first_with_plain_asin);
    const Function* const own = is_plain ? nullptr : find_tree_function(name);
    return own ? own : find_function(name);
  }

  const Formula* reduction(std::string_view text, std::string_view name,
                           const std::vector<std::string_view>& arguments) {
    const auto [nodes, loop] = looped(arguments);
    const Formula* length = nullptr;
    for (const Formula* const each : loop.arrays) {
      const Formula* const own = formulas_.size(text, each, 1);
      length = length && length != own ? plain(text, "min", length, own) : own;
    }
    length = formulas_.choice(text, loop.is_valid, length ? length : formulas_.constant(Integer{1}), zero_);
    if (name == "Length$" && nodes[0]->depth < 2) return length;
    if (name == "Length$") {
      return formulas_.reduction(text, Reduction::sum, formulas_.size(text, nodes[0]), one_, length);
    }
    const Reduction kind = name == "Sum$" ? Reduction::sum : name.starts_with("Min") ? Reduction::min : Reduction::max;
    return formulas_.reduction(text, kind, nodes[0], nodes.size() == 2 ? nodes[1] : one_, length);
  }

  const Formula* alternative(std::string_view text, std::string_view first, std::string_view second) {
    Loop own{loop_->counter, one_, true};
    Loop* const outer = std::exchange(loop_, &own);
    const Formula* const value = read(first);
    loop_ = outer;
    loop_->needs_counter = true;
    // What has no array has one value, and so none for the later turns of a loop.
    if (own.arrays.empty()) own.is_valid = both(text, own.is_valid, plain(text, "==", own.counter, zero_));
    return formulas_.choice(text, own.is_valid, real(value), real(read(second)));
  }

  Formulas& formulas_;
  const Schema& schema_;
  const TreeDialect& dialect_;
  const Formula* zero_;
  const Formula* one_;
  Loop* loop_ = nullptr;
  int parts_ = 0;
  int depth_ = 0;
};

}  // namespace

const Formula* parse_tree_formula(Formulas& formulas, const Schema& schema, const std::string& text,
                                  const TreeDialect& dialect) {
  if (const Formula* const node = dialect.find(text)) return node;
  if (text.size() > max_length) fail("a formula may have ", max_length, " characters, and one has ", text.size());
  const std::string expression = tidied(text);
  try {
    return TreeParser(formulas, schema, dialect).whole(expression);
  } catch (const Error& error) {
    if (expression.find_first_of("+-*/%^&|<>=!?([") == std::string::npos) throw;
    fail(error.what(), "; in the model's variable ", quote(text));
  }
}

}  // namespace inloop::detail::columns
