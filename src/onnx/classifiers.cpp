// What the classifiers of ai.onnx.ml compute, for both engines.
#include "onnx/classifiers.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"

namespace inloop::onnx {

PostTransform post_transform_named(std::string_view name) {
  constexpr std::array<std::string_view, 5> names = {"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"};
  const auto* const found = std::ranges::find(names, name);
  if (found == names.end()) fail("the post-transform ", quote(name), " is not supported");
  return static_cast<PostTransform>(found - names.begin());
}

Classification classify_forest(const ForestFacts& forest) {
  using enum Classification::Columns;
  const std::int64_t classes = forest.classes;
  if (classes < 1) fail("it has no class labels");
  if (forest.lowest_class_id < 0 || forest.highest_class_id >= classes) {
    fail("it has a score for class ", forest.lowest_class_id < 0 ? forest.lowest_class_id : forest.highest_class_id,
         ", and ", classes, classes == 1 ? " label" : " labels");
  }
  Classification result = {.sums = classes, .base = forest.base};
  if (result.base.size() == 1) result.base.resize(classes, forest.base[0]);
  if (!result.base.empty() && std::ssize(result.base) != classes) {
    fail("it has ", forest.base.size(), " base values for ", classes, " classes");
  }
  if (classes == 1 && forest.transform == PostTransform::logistic) result.columns = negated;
  if (classes != 2 || forest.lowest_class_id != forest.highest_class_id) return result;

  // Only one of two classes has weights. Under a sigmoid or a softmax they are margins, whatever their signs.
  const bool is_probability = forest.transform == PostTransform::probit ||
                              (forest.transform == PostTransform::none && forest.least_weight >= 0);
  if (forest.highest_class_id == 0) {
    // Exporters file the second class's score under the first, with one base value.
    if (!result.base.empty() && result.base[0] != result.base[1]) return result;
    result.sums = 1;
    if (!result.base.empty()) result.base.resize(1);
    result.columns = is_probability ? complemented : opposed;
    result.threshold = is_probability ? 0.5 : 0;
  } else if (is_probability && result.base.empty()) {
    result.threshold = 0.5;
  }
  return result;
}

Classification classify_linear(std::int64_t classes, std::int64_t sums) {
  if (classes == 2 && sums == 1) return {.sums = 1, .columns = Classification::Columns::opposed, .threshold = 0};
  if (sums != classes) fail("it has ", sums, " scores for ", classes, " classes");
  return {.sums = sums};
}

}  // namespace inloop::onnx
