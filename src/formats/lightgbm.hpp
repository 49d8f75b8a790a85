// The parts of the reader of LightGBM's text format: a header and then each tree, as lines of key=value.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/categories.hpp"
#include "formats/numbers.hpp"

namespace inloop::formats::lightgbm {

using Words = std::vector<std::string_view>;

Words words_of(std::string_view line);
/// Removes a line from the front of `rest`.
std::string_view take_line(std::string_view& rest);

/// The header, or one tree.
class Section {
 public:
  /// Takes the lines up to the next tree or the end of the trees. `name` stands for the section in errors.
  Section(std::string_view& rest, std::string name);

  bool is_last() const { return is_last_; }

  std::optional<std::string_view> find(std::string_view key) const;
  std::string_view operator[](std::string_view key) const;
  std::size_t count(std::string_view key) const { return parse_number<std::uint32_t>((*this)[key], key); }
  template <class T>
  std::vector<T> numbers(std::string_view key, std::size_t length) const {
    return length == 0 ? std::vector<T>() : parse_numbers<T>((*this)[key], length, key);
  }

 private:
  using Line = std::pair<std::string_view, std::string_view>;

  std::string name_;
  std::vector<Line> lines_;
  bool is_last_ = false;
};

/// The Python package ends a file with the categories of each pandas column that had them, but not with its name.
struct PandasCategories {
  /// `rest` is what follows the header. `named` are the variables that the user says had them; it may be empty.
  PandasCategories(const Section& header, std::string_view rest, const std::vector<std::string>& variables,
                   const std::vector<std::string>& named);

  std::vector<Categories> of_variables;
  /// The number of the file's lists, unless each has found its variable.
  std::size_t unplaced = 0;
  /// Empty unless the trees cannot be written without knowing more.
  std::string doubt;
};

}  // namespace inloop::formats::lightgbm
