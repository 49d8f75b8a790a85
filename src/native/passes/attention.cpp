// Recognising attention, however an exporter has spelled it.
#include "native/primitives/attention.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "native/passes/passes.hpp"
#include "native/primitives/primitives.hpp"

namespace inloop::native {
namespace {

/// Fewer queries would leave most lanes empty.
constexpr std::int64_t fewest_queries = 6;
/// Elementwise steps on either side of the softmax.
constexpr int most_maps = 4;

/// The kernels take any strides, so they can read what a product needed a copy of.
Tensor before_copying(const Tensor& x) {
  const Origin* const origin = origin_of(x, Origin::Kind::copy);
  return origin ? origin->args[0] : x;
}

bool is_plain_product(const Step& step) {
  return step.primitive->action() == Action::batched_product && step.outputs[0].type() == ElementType::float32 &&
         step.outputs[0].shape.back() != 1;
}

/// The steps of one attention.
class Chain {
 public:
  Chain(Graph& graph, const Uses& uses) : graph_(graph), uses_(uses) {}

  /// Follows the left operand of a product back, through a softmax, to another product.
  bool find(Step& last) {
    links_ = {{&last, 0}};
    return is_plain_product(last) && extend(false, 0);
  }

  /// The batch axes may have been merged or split on the way, so each step's own are tried.
  std::optional<AttentionOperands> operands() const {
    const Dims& weights = links_[0].step->inputs[0].shape;
    const Dims matrix = part(weights, weights.size() - 2);
    if (matrix[0].high() < fewest_queries) return std::nullopt;
    for (const Link& link : links_) {
      const Dims& shape = link.step->outputs[0].shape;
      const Action action = link.step->primitive->action();
      if (action == Action::softmax && shape.back() != matrix[1]) return std::nullopt;
      if (&link == &links_.back() && part(shape, shape.size() - 2) != matrix) return std::nullopt;
    }
    for (const Link& link : links_) {
      const Dims& shape = &link == links_.data() ? weights : link.step->outputs[0].shape;
      if (shape.size() < 2 || part(shape, shape.size() - 2) != matrix) continue;
      if (auto found = operands_for(part(shape, 0, shape.size() - 2), matrix)) return found;
    }
    return std::nullopt;
  }

  /// The nodes that the steps stand for.
  std::vector<std::size_t> nodes() const {
    std::vector<std::size_t> all;
    for (const Link& link : std::views::reverse(links_)) {
      all.insert(all.end(), link.step->nodes.begin(), link.step->nodes.end());
    }
    return all;
  }

 private:
  /// A step, and which of its inputs is the scores.
  struct Link {
    Step* step;
    std::size_t input;
  };

  bool extend(bool has_softmax, int maps) {
    const Link& reader = links_.back();
    const Tensor& scores = reader.step->inputs[reader.input];
    Step* const step =
        scores.type() == ElementType::float32 ? producer_of(graph_, uses_, *reader.step, scores) : nullptr;
    if (!step) return false;
    links_.push_back({step, 0});
    if (has_softmax && is_plain_product(*step)) return true;
    if (!has_softmax && step->primitive->action() == Action::softmax && extend(true, 0)) return true;
    for (std::size_t i = 0; map_of(*step) && maps < most_maps && i < step->inputs.size(); ++i) {
      links_.back().input = i;
      if (extend(has_softmax, maps + 1)) return true;
    }
    links_.pop_back();
    return false;
  }

  std::optional<AttentionOperands> operands_for(const Dims& batch, const Dims& matrix) const {
    bool fits = true;
    const auto in_batch = [&](const Tensor& x, const Dims& own) {
      const std::optional<Tensor> view = view_as(x, concatenated(batch, own));
      fits = fits && view;
      return view.value_or(x);
    };
    const auto matrices = [&](const Tensor& x) {
      const Dims own = part(x.shape, x.rank() - 2);
      return view_as(before_copying(x), concatenated(batch, own)) ? in_batch(before_copying(x), own) : in_batch(x, own);
    };
    const Step& first = *links_.back().step;
    const Step& last = *links_[0].step;
    AttentionOperands found = {matrices(first.inputs[0]), swap_last_two(matrices(first.inputs[1])),
                               matrices(last.inputs[1]), matrices(last.outputs[0])};
    std::vector<Map::Instruction>* list = &found.before;
    for (const Link& link : std::views::reverse(links_)) {
      if (link.step->primitive->action() == Action::softmax) list = &found.after;
      const Map* const map = map_of(*link.step);
      if (!map) continue;
      const auto earlier = static_cast<Map::Value>(list->size());
      std::vector<Map::Value> renamed;
      for (std::size_t i = 0; i < link.step->inputs.size(); ++i) {
        if (i != link.input) found.others.push_back(in_batch(link.step->inputs[i], matrix));
        const Map::Value scores = earlier == 0 ? 0 : ~(earlier - 1);
        renamed.push_back(i == link.input ? scores : static_cast<Map::Value>(found.others.size()));
      }
      for (Map::Instruction instruction : map->instructions) {
        for (int i = 0; i < arity(instruction.op); ++i) {
          Map::Value& value = instruction.operands[i];
          value = value < 0 ? value - earlier : renamed[value];
        }
        list->push_back(instruction);
      }
    }
    return fits ? std::optional(found) : std::nullopt;
  }

  Graph& graph_;
  const Uses& uses_;
  /// From the last step to the first.
  std::vector<Link> links_;
};

/// The step reads a mask along the queries. One that the heads share, or that is constant, is transposed only once.
Tensor along_queries(const Tensor& mask) {
  const Tensor once = without_repeats(mask);
  const bool is_matrix = once.shape.back() != 1 && once.shape[mask.rank() - 2] != 1;
  const bool is_reused = once.shape != mask.shape || once.is_constant();
  return is_matrix && is_reused ? swap_last_two(with_contiguous_rows(swap_last_two(mask))) : mask;
}

}  // namespace

void fuse_attention(Graph& graph) {
  const Uses uses(graph);
  std::map<std::size_t, AttentionOperands> found;
  for (std::size_t i = 0; i < graph.steps.size(); ++i) {
    Chain chain(graph, uses);
    std::optional<AttentionOperands> operands = chain.find(graph.steps[i]) ? chain.operands() : std::nullopt;
    if (!operands) continue;
    graph.steps[i].nodes = chain.nodes();
    found.emplace(i, std::move(*operands));
  }
  if (found.empty()) return;
  std::vector<Step> steps = std::exchange(graph.steps, {});
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (const auto match = found.find(i); match != found.end()) {
      graph.guard = steps[i].guard;
      graph.node = steps[i].nodes.back();
      for (Tensor& other : match->second.others) other = along_queries(other);
      Step fused = attention_step(match->second);
      fused.guard = std::exchange(graph.guard, 1);
      fused.nodes = std::move(steps[i].nodes);
      steps[i] = std::move(fused);
    }
    graph.steps.push_back(std::move(steps[i]));
  }
  remove_dead_steps(graph);
}

}  // namespace inloop::native
