// Loops and choices of a TensorFlow graph.
#include <algorithm>

#include "formats/limits.hpp"
#include "formats/tensorflow/items.hpp"

namespace inloop::formats::tensorflow {
namespace {

using namespace graph;

Tensor truth_of(const Items& results) {
  if (results.size() != 1) fail("a loop's condition must be one value");
  return reshape(cast(results[0].as_tensor(), ElementType::boolean), Dims());
}

Items iterate(const LoopPart& body, const Items& states) {
  Items next = body(states);
  if (next.size() != states.size()) fail("a loop's body must give as many values as it takes");
  return next;
}

/// As ONNX's Loop. What the body hands on unchanged, such as weights, stays outside and constant.
class OpenLoop {
 public:
  OpenLoop(Emitter& graph, Items initial)
      : graph_(graph), initial_(std::move(initial)), states_(initial_), varies_(states_.size()) {}

  Items run(const Tensor& starts, const LoopPart& condition, const LoopPart& body) {
    for (;;) {
      graph_.open_body();
      try {
        const Items next = iterate(body, states_);
        if (!widen(next)) return close(starts, truth_of(condition(next)), next);
      } catch (const Error&) {
        if (!is_closed_) graph_.drop_body();
        throw;
      }
      graph_.drop_body();
    }
  }

 private:
  /// Makes the states general enough for `next` too. Returns false if they were.
  bool widen(const Items& next) {
    bool has_changed = false;
    for (std::size_t i = 0; i < states_.size(); ++i) {
      Item& state = states_[i];
      if (!state.failure.empty() || state.is_same(next[i])) continue;
      Item wider = widened(state, next[i], varies_[i]);
      if (wider.is_same(state)) continue;
      state = std::move(wider);
      varies_[i] = has_changed = true;
    }
    return has_changed;
  }

  Item widened(const Item& state, const Item& next, bool varies) {
    if (!next.failure.empty()) return next;
    if (state.list && next.list) {
      if (varies) {
        return next.list->is_in_loop ? state : Item{.failure = "a loop whose length is not fixed replaces a list"};
      }
      return {.list = std::make_shared<const List>(List{.size = state.list->size, .is_in_loop = true})};
    }
    if (!state.tensor || !next.tensor || state.tensor.type != next.tensor.type ||
        state.tensor.rank() != next.tensor.rank()) {
      return {.failure = "a loop changes the kind, the type or the rank of one of its values"};
    }
    Tensor like = state.tensor;
    for (std::size_t i = 0; i < like.shape.size(); ++i) {
      if (like.shape[i] != next.tensor.shape[i]) like.shape[i] = unknown;
    }
    return varies && like.shape == state.tensor.shape ? state : Item{graph_.fresh(like)};
  }

  Items close(const Tensor& starts, const Tensor& continues, const Items& next) {
    Tensors given = {Tensor(), starts};
    Tensors inputs = {graph_.fresh({.type = ElementType::int64}), graph_.fresh(starts)};
    Tensors outputs = {continues};
    Tensors results;
    for (std::size_t i = 0; i < states_.size(); ++i) {
      if (!varies_[i] || !states_[i].tensor) continue;
      given.push_back(initial_[i].tensor);
      inputs.push_back(results.emplace_back(states_[i].tensor));
      outputs.push_back(next[i].tensor);
    }
    std::size_t written = results.size();
    const auto is_written = [&](std::size_t i) { return varies_[i] && states_[i].list && next[i].list->written; };
    for (std::size_t i = 0; i < states_.size(); ++i) {
      if (!is_written(i)) continue;
      for (const Tensor& each : {next[i].list->written_at, next[i].list->written}) {
        Dims& shape = results.emplace_back(outputs.emplace_back(each)).shape;
        shape.insert(shape.begin(), unknown);
      }
    }
    if (results.empty()) fail("a loop changes none of its values");
    is_closed_ = true;
    results = graph_.close_loop(given, inputs, outputs, results);
    Items last = states_;
    for (std::size_t i = 0, state = 0; i < states_.size(); ++i) {
      if (varies_[i] && states_[i].tensor) last[i] = {results[state++]};
      if (varies_[i] && states_[i].list) last[i] = initial_[i];
      if (!is_written(i)) continue;
      last[i] = after_writes(*initial_[i].list, results[written], results[written + 1]);
      written += 2;
    }
    return last;
  }

  Emitter& graph_;
  Items initial_;
  Items states_;  ///< As the body sees them.
  std::vector<bool> varies_;
  bool is_closed_ = false;
};

}  // namespace

Item choose(const Tensor& condition, const Item& yes, const Item& no) {
  if (yes.is_same(no)) return yes;
  const Dims& shape = yes.as_tensor().shape;
  if (shape != no.as_tensor().shape || std::ranges::count(shape, unknown) != 0) {
    fail("the two branches of a condition on the inputs must have one shape, and have ", to_text(shape), " and ",
         to_text(no.tensor.shape));
  }
  return {where(reshape(cast(condition, ElementType::boolean), Dims()), yes.tensor, no.tensor)};
}

Items branch(const Items& inputs, const LoopPart& yes, const LoopPart& no) {
  if (inputs.empty()) fail("it has no condition");
  const Tensor& condition = inputs[0].as_tensor();
  const Items given(inputs.begin() + 1, inputs.end());
  if (condition.is_known()) return (condition.integer("a condition") != 0 ? yes : no)(given);
  Items results = yes(given);
  const Items others = no(given);
  if (results.size() != others.size()) fail("its branches must give as many values");
  for (std::size_t i = 0; i < results.size(); ++i) results[i] = choose(condition, results[i], others[i]);
  return results;
}

Items repeat(Emitter& graph, Items states, const LoopPart& condition, const LoopPart& body) {
  for (std::size_t done = 0;; ++done) {
    const Tensor continues = truth_of(condition(states));
    if (continues.is_known() && continues.integer({}) == 0) return states;
    if (!continues.is_known() || done == limits::unrolled) {
      return OpenLoop(graph, states).run(continues, condition, body);
    }
    states = iterate(body, states);
  }
}

}  // namespace inloop::formats::tensorflow
