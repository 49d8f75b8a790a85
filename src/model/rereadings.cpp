// The variants of a forest that are made by reading its own file again.
#include "model/rereadings.hpp"

#include "core/fork.hpp"
#include "formats/formats.hpp"
#include "model/model_state.hpp"

namespace inloop::detail {

const Rereadings::Ranked& Rereadings::ranked(const ModelState& forest) {
  if (has_ranked_.load(std::memory_order_acquire)) return ranked_;
  const DelayFork delay;
  const std::scoped_lock lock(mutex_);
  if (has_ranked_) return ranked_;
  formats::Ranks ranks;
  std::string bytes = formats::onnx_of_ranks(forest.source.original, forest.options, ranks);
  if (ranks.size() != static_cast<std::size_t>(forest.signature.inputs.at(0).shape.at(1).length)) {
    forest.fail("the serialized model is damaged");
  }
  ranked_ = {std::move(ranks),
             std::make_shared<ModelState>(onnx::Source{.name = forest.source.name, .bytes = std::move(bytes)},
                                          forest.options)};
  has_ranked_.store(true, std::memory_order_release);
  return ranked_;
}

Model Rereadings::with_categories(const ModelState& forest, const std::vector<std::string>& variables) {
  const DelayFork delay;
  const std::scoped_lock lock(mutex_);
  if (const auto found = with_categories_.find(variables); found != with_categories_.end()) return found->second;
  Options options = forest.options;
  options.categories = variables;
  const Model model = Model::from_bytes(forest.source.original, options, forest.source.name);
  return with_categories_.emplace(variables, model).first->second;
}

}  // namespace inloop::detail
