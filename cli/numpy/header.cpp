// Parsing and writing the header of a .npy file.
#include "numpy/header.hpp"

#include <algorithm>
#include <charconv>
#include <set>

#include "core/text.hpp"

namespace inloop::cli {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

/// Reads the Python dictionary of a header.
class Parser {
 public:
  explicit Parser(std::string_view literal) : rest_(literal) {}

  Header dictionary() {
    Header header;
    std::set<std::string> keys;
    expect("{");
    while (!accept("}")) {
      const std::string key = string();
      expect(":");
      if (key == "descr") {
        if (accept("[")) fail("the array has named fields; save one plain array for each input");
        header.descr = string();
      } else if (key == "fortran_order") {
        header.fortran_order = accept("True");
        if (!header.fortran_order) expect("False");
      } else if (key == "shape") {
        header.shape = tuple();
      } else {
        corrupt();
      }
      keys.insert(key);
      accept(",");
    }
    if (keys.size() != 3) corrupt();
    return header;
  }

 private:
  [[noreturn]] static void corrupt() { fail("the NumPy header is corrupt"); }

  bool accept(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\n"), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }
  void expect(std::string_view token) {
    if (!accept(token)) corrupt();
  }

  std::string string() {
    const std::string_view quote = accept("\"") ? "\"" : "'";
    if (quote == "'") expect(quote);
    const std::size_t end = rest_.find(quote);
    if (end == std::string_view::npos) corrupt();
    std::string result(rest_.substr(0, end));
    rest_.remove_prefix(end + 1);
    return result;
  }

  Shape tuple() {
    Shape shape;
    expect("(");
    while (!accept(")")) {
      std::int64_t length = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), length);
      if (error != std::errc() || length < 0) corrupt();
      rest_.remove_prefix(end - rest_.data());
      shape.push_back(length);
      accept("L");  // Python 2 wrote this after an integer.
      if (!accept(",") && !rest_.starts_with(')')) corrupt();
    }
    return shape;
  }

  std::string_view rest_;
};

}  // namespace

Header take_header(std::string_view& file) {
  if (!file.starts_with(magic)) fail(file.empty() ? "the file is empty" : "this is not a NumPy .npy or .npz file");
  const auto take = [&](std::size_t count) {
    if (count > file.size()) fail("the file is cut short inside its header");
    const std::string_view part = file.substr(0, count);
    file.remove_prefix(count);
    return part;
  };
  const int version = static_cast<unsigned char>(take(magic.size() + 2)[magic.size()]);
  if (version < 1 || version > 3) fail("the NumPy format is version ", version, "; only 1 to 3 are known");
  std::size_t length = 0;
  const std::string_view digits = take(version == 1 ? 2 : 4);
  for (std::size_t i = 0; i < digits.size(); ++i) length |= std::size_t{static_cast<unsigned char>(digits[i])} << 8 * i;
  return Parser(take(length)).dictionary();
}

std::string write_header(const Header& header) {
  std::string lengths;
  for (const std::int64_t length : header.shape) lengths += text(length, ", ");
  std::string literal =
      text("{'descr': '", header.descr, "', 'fortran_order': ", header.fortran_order ? "True" : "False", ", 'shape': (",
           lengths, ")}");
  // The elements start on a multiple of 64 bytes.
  literal.append(63 - (magic.size() + 4 + literal.size()) % 64, ' ').append("\n");
  return text(magic, '\1', '\0', static_cast<char>(literal.size() % 256), static_cast<char>(literal.size() / 256),
              literal);
}

}  // namespace inloop::cli
