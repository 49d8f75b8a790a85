// The lines of a LightGBM file.
#include "formats/lightgbm.hpp"
#include "formats/limits.hpp"

namespace inloop::formats::lightgbm {

Words words_of(std::string_view line) {
  Words words;
  for_each_word(line, [&](std::string_view word) {
    if (words.size() == limits::columns) fail("a line has more than the limit of ", limits::columns, " names");
    words.push_back(word);
  });
  return words;
}

std::string_view take_line(std::string_view& rest) {
  const std::string_view line(rest.begin(), std::ranges::find_if(rest, [](char c) { return c == '\n' || c == '\r'; }));
  rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  return trimmed(line);
}

Section::Section(std::string_view& rest, std::string name) : name_(std::move(name)) {
  // Several times what LightGBM writes.
  constexpr std::size_t most_lines = 100;
  while (!rest.empty()) {
    const std::string_view line = take_line(rest);
    if (line.starts_with("Tree=")) return;
    is_last_ = line == "end of trees" || line == "feature importances:";
    if (is_last_) return;
    if (line.empty()) continue;
    const std::size_t equals = std::min(line.find('='), line.size());
    const std::string_view key = trimmed(line.substr(0, equals));
    if (equals == line.size() && key != "tree" && key != "average_output") {
      if (rest.empty()) break;
      fail("the file is corrupt: ", name_, " has the line ", quote(line.substr(0, 40)), ", which is no key=value");
    }
    if (find(key)) {
      fail("the file is corrupt: ", name_, " has two lines ", quote(text(key.substr(0, 40), "=")),
           ", or a line \"Tree=\" is damaged");
    }
    if (lines_.size() == most_lines) fail("the file is corrupt: ", name_, " has more than ", most_lines, " lines");
    lines_.emplace_back(key, line.substr(std::min(equals + 1, line.size())));
  }
  fail("the file is cut short: it has no line \"end of trees\"");
}

std::optional<std::string_view> Section::find(std::string_view key) const {
  const auto found = std::ranges::find(lines_, key, &Line::first);
  return found == lines_.end() ? std::nullopt : std::optional(found->second);
}

std::string_view Section::operator[](std::string_view key) const {
  const std::optional<std::string_view> found = find(key);
  if (!found) fail("the file is corrupt: in ", name_, ", a line ", quote(text(key, "=")), " is missing");
  return *found;
}

}  // namespace inloop::formats::lightgbm
