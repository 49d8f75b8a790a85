// Answering a misspelt name with the one that was meant.
#include <algorithm>

#include "core/text.hpp"

namespace inloop {
namespace {

char folded(char letter) { return letter == '.' || letter == ' ' ? '_' : lower_letter(letter); }

/// Two for each letter that is added, dropped, changed or swapped with the next, and one for a change of case.
std::size_t distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> before(b.size() + 1);
  std::vector<std::size_t> last = before;
  std::vector<std::size_t> row = before;
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      row[j] = 2 * (i + j);
      if (i == 0 || j == 0) continue;
      const std::size_t change = a[i - 1] == b[j - 1] ? 0 : folded(a[i - 1]) == folded(b[j - 1]) ? 1 : 2;
      row[j] = std::min({last[j] + 2, row[j - 1] + 2, last[j - 1] + change});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) row[j] = std::min(row[j], before[j - 2] + 2);
    }
    before.swap(last);
    last.swap(row);
  }
  return last.back();
}

}  // namespace

std::string near_name(const std::string& name, const std::vector<std::string>& names) {
  constexpr std::size_t longest = 200;
  // One slip in a short name, and two in a longer one.
  std::size_t least = 1 + (name.size() < 3 ? 1 : name.size() < 8 ? 2 : 4);
  const std::string* nearest = nullptr;
  for (const std::string& other : names) {
    if (name.size() > longest || other.size() > name.size() + 2 || name.size() > other.size() + 2 || other == name) {
      continue;
    }
    const std::size_t own = std::ranges::equal(name, other, {}, folded, folded) ? 1 : distance(name, other);
    if (own < least) nearest = &other;
    least = std::min(least, own);
  }
  return nearest ? text(" (did you mean ", quote(*nearest), "?)") : "";
}

}  // namespace inloop
