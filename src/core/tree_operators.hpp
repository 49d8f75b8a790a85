// Where TTreeFormula cuts an expression in two. It has no grammar: it looks for each operator in turn, outside
// brackets, and the first that it finds is applied last. So `a*b%c*d` is `(a*b)%(c*d)`, and `a<b==c` is `a<(b==c)`.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace inloop::tree_syntax {

/// Without spaces, with `^` for `**` and `.` for `->`, and with runs of signs made one.
std::string tidied(std::string_view expression);

/// The position of the bracket that closes the one at `open`; npos if there is none.
std::size_t closing_bracket(std::string_view expression, std::size_t open);

struct Cut {
  std::string_view sign;  ///< "?" for a choice, which has three parts. A minus has one if it stands first.
  std::vector<std::string_view> parts;
};

/// Of a tidied expression. Nothing if it has no operator outside brackets.
std::optional<Cut> outermost_cut(std::string_view expression);

/// The parts between the commas that are outside brackets.
std::vector<std::string_view> arguments_of(std::string_view list);

}  // namespace inloop::tree_syntax
