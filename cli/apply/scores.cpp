#include "apply/scores.hpp"

#include <algorithm>
#include <charconv>

#include "inputs.hpp"
#include "text.hpp"

namespace inloop::cli {
namespace {

const ValueInfo& find_output(const Model& model, const std::string& name) {
  const std::vector<ValueInfo>& outputs = model.outputs();
  if (!name.empty()) return outputs[model.output_index(name)];
  const auto is_default = [&](const ValueInfo& info) { return outputs.size() == 1 || is_floating(info.type); };
  if (std::ranges::count_if(outputs, is_default) != 1) {
    fail("say which output to write, with --score BRANCH=OUTPUT; there are ", listed(names_of(outputs)));
  }
  return *std::ranges::find_if(outputs, is_default);
}

/// The number of values for one row, if the model's description fixes it.
std::optional<std::size_t> row_width(const ValueInfo& output, const Feeds& feeds) {
  if (!output.has_shape) return std::nullopt;
  std::size_t width = 1;
  for (const Dimension& axis : output.shape) {
    const auto may_follow = [&](const Feed& feed) {
      return feed.ragged_axis &&
             (!feed.has_batch_axis() || (!axis.name.empty() && feed.info->shape[*feed.ragged_axis].name == axis.name));
    };
    const bool is_batch = &axis == output.shape.data() && std::ranges::none_of(feeds.inputs, may_follow);
    if (!axis.is_fixed() && !is_batch) return std::nullopt;
    width *= axis.is_fixed() ? static_cast<std::size_t>(axis.length) : 1;
  }
  return width;
}

/// A ZipMap's label, or else a position.
std::size_t find_class(const ValueInfo& output, const std::string& name, std::optional<std::size_t> width) {
  if (!output.labels.empty()) {
    const auto found = std::ranges::find(output.labels, name);
    if (found != output.labels.end()) return found - output.labels.begin();
    fail("output ", in_quotes(output.name), " has no class ", in_quotes(name), "; its labels are ",
         listed(output.labels));
  }
  std::size_t position = 0;
  const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), position);
  if (error != std::errc() || end != name.data() + name.size() || position >= width.value_or(SIZE_MAX)) {
    fail("output ", in_quotes(output.name), " is ", to_string(output), ", which has no class ", in_quotes(name));
  }
  return position;
}

Score plan_score(const Model& model, const Feeds& feeds, const std::string& setting) {
  const std::size_t equals = setting.find('=');
  const std::string branch = setting.substr(0, equals);
  // A branch's name is also its leaf list, in which these have meanings.
  if (branch.empty() || branch.find_first_of("/:[]") != std::string::npos) {
    fail(in_quotes(branch), " cannot name a branch: it is empty, or holds one of / : [ ]");
  }
  std::string name = equals == std::string::npos ? "" : setting.substr(equals + 1);
  std::optional<std::string> picked;
  const std::size_t bracket = name.rfind('[');
  if (name.ends_with(']') && bracket != std::string::npos &&
      std::ranges::count(model.outputs(), name, &ValueInfo::name) == 0) {
    picked = name.substr(bracket + 1, name.size() - bracket - 2);
    name.erase(bracket);
  }
  const ValueInfo& output = find_output(model, name);
  if (output.kind != ValueKind::tensor || output.type == ElementType::string || output.type == ElementType::undefined) {
    fail("output ", in_quotes(output.name), " is ", to_string(output), ", and only numbers can fill a branch");
  }
  const std::optional<std::size_t> width = row_width(output, feeds);
  using enum ElementType;
  const ElementType type = output.type == float64 ? float64 : is_floating(output.type) ? float32 : int64;
  Score score{.branch = {branch, type, feeds.per_object || (width != 1 && !picked)}, .output = &output};
  if (picked) score.pick = find_class(output, *picked, width);
  return score;
}

}  // namespace

std::vector<Score> plan_scores(const Model& model, const Feeds& feeds, std::vector<std::string> settings) {
  if (settings.empty()) settings = {"score"};
  std::vector<Score> scores;
  for (const std::string& setting : settings) {
    const Score score = plan_score(model, feeds, setting);
    for (const Score& other : scores) {
      if (other.branch.name == score.branch.name) fail("branch ", in_quotes(score.branch.name), " is given twice");
    }
    scores.push_back(score);
  }
  return scores;
}

}  // namespace inloop::cli
