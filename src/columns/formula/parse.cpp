// Recursive descent, with the precedence of C++ and TMVA's `^` for a power.
#include "columns/formula/parse.hpp"

#include <algorithm>
#include <charconv>
#include <numbers>
#include <utility>

#include "core/text.hpp"

namespace inloop::detail::columns {
namespace {

constexpr int max_nesting = 64;

/// An error that already shows its place.
struct Mistake : Error {
  using Error::Error;
};

struct Operator {
  std::string_view sign;
  int precedence;
};

constexpr int equalities = 5;
constexpr int comparisons = 6;
// A sign comes before those that it starts with.
constexpr auto operators = std::to_array<Operator>({{"||", 1},
                                                    {"&&", 2},
                                                    {"|", 3},
                                                    {"&", 4},
                                                    {"==", equalities},
                                                    {"!=", equalities},
                                                    {"<<", 7},
                                                    {">>", 7},
                                                    {"<=", comparisons},
                                                    {">=", comparisons},
                                                    {"<", comparisons},
                                                    {">", comparisons},
                                                    {"+", 8},
                                                    {"-", 8},
                                                    {"*", 9},
                                                    {"/", 9},
                                                    {"%", 9}});

/// In the order of Reduction.
constexpr std::array<std::string_view, 8> reductions = {"sum", "min", "max", "mean", "any", "all", "argmin", "argmax"};

std::vector<std::string> function_names() {
  std::vector<std::string> names = elementwise_names();
  names.insert(names.end(), reductions.begin(), reductions.end());
  names.insert(names.end(), kinematic_names.begin(), kinematic_names.end());
  names.insert(names.end(), {"bin", "size", "take"});
  return names;
}

bool compares(int precedence) { return precedence == equalities || precedence == comparisons; }
bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (c & 0x80) != 0; }

class Parser {
 public:
  Parser(Formulas& formulas, const Schema& schema, const std::string& text)
      : formulas_(formulas), schema_(schema), text_(text) {}

  const Formula* whole() {
    if (const Formula* const node = find(text_)) return node;
    if (text_.size() > max_length) fail("a formula may have ", max_length, " characters, and one has ", text_.size());
    try {
      const Formula* const node = choice();
      if (skip_space() != text_.size()) refuse(at_, "expected an operator or the end");
      return node;
    } catch (const Mistake&) {
      throw;
    } catch (const Error& error) {
      refuse(blamed_, error.what());
    }
  }

 private:
  [[noreturn]] void show(std::size_t place, const std::string& message) const {
    // Enough of a long formula to find the place by.
    constexpr std::size_t margin = 60;
    const std::size_t first = place - std::min(place, margin);
    const std::string before = printable(text_.substr(first, place - first));
    const auto width = std::ranges::count_if(before, [](char c) { return (c & 0xc0) != 0x80; });
    throw Mistake(text(message, "\n    ", before, printable(text_.substr(place, margin)), "\n    ",
                       std::string(width, ' '), "^"));
  }

  [[noreturn]] void refuse(std::size_t place, const std::string& why) const {
    show(place, text(quote(text_), " is no column, and as a formula it has a mistake: ", why));
  }

  std::size_t skip_space() {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
    return at_;
  }
  char peek(std::size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }
  bool sees(std::string_view sign) { return text_.compare(skip_space(), sign.size(), sign) == 0; }
  bool takes(std::string_view sign) {
    if (!sees(sign)) return false;
    at_ += sign.size();
    return true;
  }
  void expect(std::string_view sign) {
    if (!takes(sign)) refuse(at_, text("expected ", quote(sign)));
  }
  std::string_view since(std::size_t start) const {
    const std::string_view part = std::string_view(text_).substr(start, at_ - start);
    return part.substr(0, part.find_last_not_of(" \t\r\n") + 1);
  }

  const Formula* find(const std::string& name) { return formulas_.column(schema_, name); }

  const Formula* apply(std::size_t start, std::string_view name, const Formula* a, const Formula* b = nullptr) {
    return formulas_.call(since(start), *find_function(name), a, b);
  }
  const Formula* truth(std::size_t start, const Formula* node) {
    return node->is_truth ? node : apply(start, "!=", node, formulas_.constant(Integer{0}));
  }
  const Formula* both(std::size_t start, const Formula* a, const Formula* b) {
    return formulas_.choice(since(start), a, truth(start, b), formulas_.constant(Integer{0}, true));
  }

  template <class Part>
  const Formula* nested(const Part& part) {
    if (++nesting_ > max_nesting) refuse(at_, text("it is nested more than ", max_nesting, " deep"));
    const Formula* const node = part();
    --nesting_;
    return node;
  }
  const Formula* inner() {
    return nested([&] { return choice(); });
  }

  const Formula* choice() {
    const std::size_t start = skip_space();
    const Formula* const condition = binary(1);
    if (!takes("?")) return condition;
    const Formula* const yes = inner();
    expect(":");
    const Formula* const no = inner();
    return formulas_.choice(since(start), condition, yes, no);
  }

  const Formula* binary(int least) {
    const std::size_t start = skip_space();
    const Formula* left = unary();
    for (int last = 0;;) {
      const auto* const found = std::ranges::find_if(operators, [&](const Operator& op) { return sees(op.sign); });
      if (found == operators.end() || found->precedence < least) {
        outermost_ = last;
        return left;
      }
      const int before = std::exchange(last, found->precedence);
      if (compares(before) && before == last) refuse(at_, "comparisons do not chain; join them with &&");
      const std::size_t place = std::exchange(at_, at_ + found->sign.size());
      const Formula* const right = binary(found->precedence + 1);
      // Python would take the bits first, and C++ the comparison. Between two truths that is what is meant.
      if ((found->sign == "&" || found->sign == "|") &&
          ((compares(before) && !right->is_truth) || (compares(outermost_) && !left->is_truth))) {
        refuse(place,
               text("a comparison beside ", found->sign, " needs brackets, as in (id ", found->sign, " 2) == 2"));
      }
      blamed_ = place;
      if (found->sign == "&&") {
        left = both(start, left, right);
      } else if (found->sign == "||") {
        left = formulas_.choice(since(start), left, formulas_.constant(Integer{1}, true), truth(start, right));
      } else {
        left = apply(start, found->sign, left, right);
      }
    }
  }

  const Formula* unary() {
    const std::size_t start = skip_space();
    const auto operand = [&] { return nested([&] { return unary(); }); };
    if (takes("+")) return operand();
    if (takes("-")) return apply(start, "unary -", operand());
    if (takes("!")) return apply(start, "==", operand(), formulas_.constant(Integer{0}));
    const Formula* const base = indexed();
    return takes("^") || takes("**") ? apply(start, "pow", base, operand()) : base;
  }

  const Formula* indexed() {
    const std::size_t start = skip_space();
    const Formula* node = primary();
    for (;;) {
      const std::size_t place = skip_space();
      if (takes(".size()")) {
        blamed_ = place;
        node = formulas_.size(since(start), node);
      } else if (takes("[")) {
        const Formula* const position = inner();
        expect("]");
        blamed_ = place;
        node = formulas_.subscript(since(start), node, position);
      } else {
        return node;
      }
    }
  }

  const Formula* primary() {
    const std::size_t start = blamed_ = skip_space();
    if (takes("(")) {
      const Formula* const node = inner();
      expect(")");
      return node;
    }
    if (takes("`")) {
      const std::size_t end = text_.find('`', at_);
      if (end == std::string::npos) refuse(start, "this ` is not closed");
      at_ = end + 1;
      const std::string name = text_.substr(start + 1, end - start - 1);
      const Formula* const one_class = class_of(name);
      return one_class ? one_class : variable(start, name);
    }
    if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) return number();
    if (!is_letter(peek())) refuse(at_, "expected a number, a name or \"(\"");
    skip_name();
    const std::string name(since(start));
    if (takes("(")) return call(start, name);
    const Formula* const one_class = class_of(name);
    return one_class ? one_class : variable(start, name);
  }

  /// After the name of an output, `[2]` is one of its classes, whatever its rows are.
  const Formula* class_of(const std::string& name) {
    const std::size_t end = text_.find(']', at_);
    if (!sees("[") || end == std::string::npos) return nullptr;
    const Formula* const node = formulas_.scoped(text(name, "[", trimmed(text_.substr(at_ + 1, end - at_ - 1)), "]"));
    if (node) at_ = end + 1;
    return node;
  }

  void skip_name() {
    for (;; ++at_) {
      if (peek() == ':' && peek(1) == ':' && is_letter(peek(2))) at_ += 2;
      const bool is_member = peek() == '.' && is_letter(peek(1)) && !sees(".size()");
      if (!is_letter(peek()) && !is_digit(peek()) && peek() != '$' && !is_member) return;
    }
  }

  const Formula* number() {
    const char* const first = text_.data() + at_;
    const char* const last = text_.data() + text_.size();
    const bool is_hexadecimal = peek() == '0' && peek(1) == 'x';
    std::uint64_t integer = 0;
    double real = 0;
    const auto whole = std::from_chars(first + (is_hexadecimal ? 2 : 0), last, integer, is_hexadecimal ? 16 : 10);
    const auto any = std::from_chars(first, last, real);
    const bool is_integer = whole.ptr >= any.ptr;
    if ((is_integer ? whole.ec : any.ec) != std::errc()) refuse(at_, "this number is out of range");
    at_ = (is_integer ? whole.ptr : any.ptr) - text_.data();
    if (is_integer) return formulas_.constant(Integer{integer});
    if (peek() != 'f') return formulas_.constant(real);
    ++at_;
    return formulas_.constant(static_cast<double>(static_cast<float>(real)));
  }

  const Formula* variable(std::size_t start, const std::string& name) {
    try {
      if (const Formula* const node = find(name)) return node;
    } catch (const Error& error) {
      show(start, text(error.what(), "; this formula needs it:"));
    }
    if (name == "pi" || name == "M_PI") return formulas_.constant(std::numbers::pi);
    if (name == "true" || name == "false") return formulas_.constant(Integer{name == "true" ? 1 : 0}, true);
    if (name == text_) throw Mistake(no_column(formulas_, schema_, name));
    show(start, text(no_column(formulas_, schema_, name), "; this formula needs it:"));
  }

  const Formula* call(std::size_t start, const std::string& name) {
    const Function* const function = find_function(name);
    const bool is_size = name == "size" || name == "Length$";
    const bool is_pi = name == "TMath::Pi" || name == "TMath::TwoPi";
    const std::optional<Kinematic> kinematic = find_kinematic(name);
    const auto* const reduction = std::ranges::find(reductions, name);
    const bool reduces = reduction != reductions.end();
    if (!function && !is_size && !is_pi && !kinematic && !reduces && name != "Alt$" && name != "take" &&
        name != "bin") {
      refuse(start, text("there is no function ", quote(name), near_name(name, function_names())));
    }
    std::vector<const Formula*> arguments;
    if (!sees(")")) {
      do {
        arguments.push_back(inner());
      } while (takes(","));
    }
    expect(")");
    blamed_ = start;
    if (kinematic) return formulas_.kinematic(schema_, since(start), *kinematic, arguments);
    if (reduces && arguments.size() == 1) {
      return formulas_.aggregate(since(start), static_cast<Reduction>(reduction - reductions.begin()), arguments[0]);
    }
    if (name == "bin") {
      if (arguments.size() < 3) fail("\"bin\" takes a value and at least two edges");
      return formulas_.bin(since(start), arguments[0], {arguments.begin() + 1, arguments.end()});
    }
    const int arity = function ? function->arity : is_pi ? 0 : is_size || reduces ? 1 : 2;
    if (std::ssize(arguments) != arity) {
      fail(quote(name), " takes ", arity, arity == 1 ? " argument" : " arguments", ", not ", arguments.size());
    }
    if (function) return formulas_.call(since(start), *function, arguments[0], arity == 2 ? arguments[1] : nullptr);
    if (is_pi) return formulas_.constant(std::numbers::pi * (name == "TMath::Pi" ? 1 : 2));
    if (is_size) return formulas_.size(since(start), arguments[0]);
    if (name == "take") return formulas_.index(since(start), arguments[0], arguments[1]);
    // TTree's Alt$(x[k], y) is y where x has no such member.
    const Formula* const exists = in_range(start, *arguments[0], formulas_.constant(Integer{1}, true));
    if (arguments[0]->depth != 0) fail("Alt$ needs one value for each event, such as x[1]");
    return formulas_.choice(since(start), exists, arguments[0], arguments[1]);
  }

  /// True where `so_far` is, and every index in `node` is within its collection.
  const Formula* in_range(std::size_t start, const Formula& node, const Formula* so_far) {
    for (const Formula* operand : node.operands) {
      if (operand && node.kind != Formula::Kind::choice) so_far = in_range(start, *operand, so_far);
    }
    if (node.kind != Formula::Kind::index) return so_far;
    const auto& [collection, position, none] = node.operands;
    if (collection->depth != 1 || position->depth != 0) fail("Alt$ takes only single indices into flat collections");
    so_far = both(start, so_far, apply(start, ">=", position, formulas_.constant(Integer{0})));
    return both(start, so_far, apply(start, "<", position, formulas_.size(since(start), collection)));
  }

  Formulas& formulas_;
  const Schema& schema_;
  const std::string& text_;
  std::size_t at_ = 0;
  std::size_t blamed_ = 0;  ///< The place of an error from Formulas.
  int nesting_ = 0;
  int outermost_ = 0;  ///< The precedence of the last operator outside brackets in what binary() has just returned.
};

}  // namespace

const Formula* parse(Formulas& formulas, const Schema& schema, const std::string& text) {
  return Parser(formulas, schema, text).whole();
}

}  // namespace inloop::detail::columns
