// The categories of a forest's variables, and their form in a converted model's metadata.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace inloop::formats {

/// Of one variable. The trees of XGBoost and LightGBM test a category's code, which is its position here.
class Categories {
 public:
  enum class Kind : std::uint8_t {
    none,     ///< The variable is a quantity.
    unsaved,  ///< It is categorical, but the file does not tell what its codes stand for. The graph takes the codes.
    numbers,  ///< The graph takes those numbers.
    strings,  ///< The graph takes their codes.
  };

  explicit Categories(Kind kind = Kind::none) : kind_(kind) {}
  /// Throws if two are the same in float64.
  explicit Categories(std::vector<double> numbers);
  explicit Categories(std::vector<std::string> strings) : kind_(Kind::strings), strings_(std::move(strings)) {}

  Kind kind() const { return kind_; }
  const std::vector<double>& numbers() const { return numbers_; }
  const std::vector<std::string>& strings() const { return strings_; }

  /// Whether they are numbers other than their own codes.
  bool is_recoded() const { return is_recoded_; }
  /// Whether float32 tells each from every other whole number, and holds each fraction.
  bool fit_float32() const;
  /// The numbers that stand for a code: its category, and what a float32 column makes of a fraction such as 0.1.
  std::vector<double> spellings(std::size_t code) const;

 private:
  Kind kind_;
  std::vector<double> numbers_;
  std::vector<std::string> strings_;
  std::map<float, int> roundings_;  ///< How many of the numbers round to each.
  bool is_recoded_ = false;
};

inline constexpr const char* categories_key = "inloop.categories";

/// A JSON list with an entry for each variable: null, "unsaved", or a list. Empty if no variable has categories.
std::string write_categories(const std::vector<Categories>& variables);
std::vector<Categories> read_categories(const std::string& json);

}  // namespace inloop::formats
