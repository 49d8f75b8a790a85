// Loops. The body's steps are ordinary ones, in stages of their own. The index is a root, so a step that depends on it
// is bound again in each iteration, and the last step sends the executor back.
#include "native/primitives/iteration.hpp"

#include <algorithm>
#include <utility>

#include "core/engine.hpp"
#include "native/limits.hpp"
#include "native/primitives/copier.hpp"
#include "native/primitives/primitives.hpp"

namespace inloop::native {
namespace {

/// An unrolled loop can be fused and batched, but takes time to load.
constexpr std::int64_t most_unrolled_iterations = 256;
constexpr std::size_t most_unrolled_nodes = 50'000;
/// The collected elements have room for so many iterations at first, which doubles when it is used up.
constexpr std::int64_t first_room = 16;

/// The roots of a running loop.
struct Counters {
  Dim index, room;
};

/// Copies between pairs of views.
class Copies {
 public:
  void add(const Tensor& from, const Tensor& to) {
    copiers_.emplace_back(from, to);
    calls_.emplace_back();
  }
  void bind(const Frame& frame) {
    for (std::size_t i = 0; i < calls_.size(); ++i) calls_[i] = copiers_[i].bind(frame);
  }
  void run() const {
    for (const Call& call : calls_) {
      if (call.function) call.function(call.argument);
    }
  }

 private:
  std::vector<Copier> copiers_;
  std::vector<Call> calls_;
};

/// Copies the first states, and defines the counters.
class Begin final : public Primitive {
 public:
  std::string describe() const override { return "begin a loop"; }
  Action action() const override { return Action::move; }
  std::unique_ptr<Task> task(const Step& step) const override { return std::make_unique<Work>(step); }

 private:
  class Work final : public Task {
   public:
    explicit Work(const Step& step) : counters_{step.defines[0], step.defines[1]} {
      for (std::size_t i = 0; i < step.inputs.size(); ++i) states_.add(step.inputs[i], step.outputs[i]);
    }
    Call bind(Frame& frame) override {
      frame_ = &frame;
      states_.bind(frame);
      return call_run(this);
    }
    void run() {
      states_.run();
      frame_->define(counters_.index, 0);
      frame_->define(counters_.room, first_room);
    }

   private:
    Counters counters_;
    Copies states_;
    Frame* frame_ = nullptr;
  };
};

/// Does nothing. As the first step of the body, it keeps its outputs' memory from every other.
class Reserve final : public Primitive {
 public:
  std::string describe() const override { return "keep room for a loop's results"; }
  Action action() const override { return Action::move; }
  std::unique_ptr<Task> task(const Step& /*step*/) const override { return std::make_unique<Work>(); }

 private:
  struct Work final : Task {
    Call bind(Frame& /*frame*/) override { return {}; }
  };
};

/// Ends an iteration. Its inputs are `continues`, then each new state and the state itself, then each element and its
/// place. Its outputs hold the new states on their way, since one may be made of another. Its dims are whether the body
/// has run, and the count. It defines the number of iterations that have run.
class End final : public Primitive {
 public:
  End(const Counters& counters, bool ends_by_count) : counters_(counters), ends_by_count_(ends_by_count) {}
  std::string describe() const override { return "repeat the loop"; }
  Action action() const override { return Action::move; }
  std::unique_ptr<Task> task(const Step& step) const override {
    return std::make_unique<Work>(step, counters_, ends_by_count_);
  }

 private:
  class Work final : public Task {
   public:
    Work(const Step& step, const Counters& counters, bool ends_by_count)
        : step_(step), counters_(counters), ends_by_count_(ends_by_count) {
      for (std::size_t i = 0; 2 * i + 1 < step.inputs.size(); ++i) {
        const bool is_state = i < step.outputs.size();
        results_.add(step.inputs[2 * i + 1], is_state ? step.outputs[i] : step.inputs[2 * i + 2]);
        if (is_state) states_.add(step.outputs[i], step.inputs[2 * i + 2]);
      }
    }

    Call bind(Frame& frame) override {
      frame_ = &frame;
      has_run_ = frame(step_.dims[0]) != 0;
      if (has_run_) {
        index_ = frame(counters_.index);
        results_.bind(frame);
        states_.bind(frame);
      }
      return call_run(this);
    }

    void run() {
      Frame& frame = *frame_;
      const std::int64_t done = has_run_ ? index_ + 1 : 0;
      if (has_run_) {
        const bool continues = done < frame(step_.dims[1]) && *frame(step_.inputs[0]) != std::byte{0};
        results_.run();
        states_.run();
        if (continues) return go_back(done);
      }
      frame.define(step_.defines[0], done);
    }

   private:
    void go_back(std::int64_t done) const {
      if (done == limits::iterations) throw EndlessLoop(text("it has not ended after ", done, " iterations"));
      if (ends_by_count_ && (*frame_)(step_.dims[1]) > limits::iterations) {
        fail("it would not have ended after ", limits::iterations, " iterations, which is the limit");
      }
      frame_->define(counters_.index, done);
      if (done == (*frame_)(counters_.room)) frame_->define(counters_.room, 2 * done);
      frame_->next_stage = step_.repeats_from.value_or(0);
    }

    const Step& step_;
    Counters counters_;
    bool ends_by_count_;
    Copies results_;
    Copies states_;
    Frame* frame_ = nullptr;
    bool has_run_ = false;
    std::int64_t index_ = 0;
  };

  Counters counters_;
  bool ends_by_count_;  ///< Its condition always holds.
};

/// What it has added is left for the passes to remove if it fails.
std::optional<Tensors> unrolled(Graph& graph, const Dim& count, const Dim& starts, Tensors states,
                                const LoopBody& body) {
  const std::size_t first_node = graph.labels.size();
  std::vector<Tensors> collected;
  Dim continues = starts;
  for (std::int64_t index = 0;; ++index) {
    const Dim runs = both(continues, less(index, count));
    // The elements' shapes are known only from the body.
    if (runs == 0 && index > 0) break;
    if (runs != 1 || index == most_unrolled_iterations || graph.labels.size() - first_node > most_unrolled_nodes) {
      return std::nullopt;
    }
    Iteration next = body(index, states);
    const std::optional<Dims> known = known_dims(next.continues);
    if (!known) return std::nullopt;
    continues = known->front();
    states = std::move(next.states);
    collected.resize(next.elements.size());
    for (std::size_t i = 0; i < collected.size(); ++i) collected[i].push_back(insert_axis(next.elements[i], 0));
  }
  for (const Tensors& elements : collected) states.push_back(concat(elements, 0));
  return states;
}

Tensors like(const Tensors& tensors) {
  Tensors fresh;
  for (const Tensor& x : tensors) fresh.push_back(x.graph().allocate(x.type(), x.shape));
  return fresh;
}

}  // namespace

Tensors repeat(Graph& graph, const Dim& count, const Dim& starts, const Tensors& initial, const LoopBody& body) {
  if (std::optional<Tensors> results = unrolled(graph, count, starts, initial, body)) return std::move(*results);

  const std::uint32_t stage = graph.stage + 1;
  const std::size_t node = graph.node;
  const Counters counters = {graph.dims.root("i", stage, 0, limits::iterations - 1, 0),
                             graph.dims.root("", stage, first_room, limits::iterations, first_room)};
  Tensors states = like(initial);
  graph.add({.primitive = std::make_shared<Begin>(),
             .inputs = initial,
             .outputs = states,
             .defines = {counters.index, counters.room}});
  const std::size_t reserve = graph.steps.size();
  graph.steps.push_back({.primitive = std::make_shared<Reserve>(), .guard = graph.guard, .nodes = {node}});

  const Dim runs = both(starts, less(0, count));
  const Dim outer = std::exchange(graph.guard, both(graph.guard, runs));
  Iteration next;
  try {
    next = body(counters.index, states);
  } catch (const ShapeError& error) {
    fail(error.what());  // It would not matter in a loop that never runs, which only the call can tell.
  }
  graph.guard = outer;
  graph.node = node;

  Step end = {.primitive = std::make_shared<End>(counters, known_dims(next.continues) == Dims{1}),
              .inputs = {next.continues},
              .outputs = like(states),
              .dims = {runs, count, counters.index},
              .defines = {graph.dims.root("", graph.stage + 1, 0, limits::iterations, 24)},
              .repeats_from = stage};
  for (std::size_t i = 0; i < states.size(); ++i) {
    if (next.states[i].shape != states[i].shape || next.states[i].type() != states[i].type()) {
      fail("a state that starts as ", states[i], " may become ", next.states[i]);
    }
    end.inputs.insert(end.inputs.end(), {next.states[i], states[i]});
  }
  for (const Tensor& element : next.elements) {
    if (std::ranges::any_of(element.shape,
                            [&](const Dim& length) { return !length.known() && length.term->stage >= stage; })) {
      fail("the shape of a result may change from one iteration to the next");
    }
    const Tensor all = graph.allocate(element.type(), concatenated({counters.room}, element.shape));
    graph.steps[reserve].outputs.push_back(all);
    end.inputs.insert(end.inputs.end(), {element, index_axis(all, 0, counters.index)});
    states.push_back(slice(all, 0, 0, end.defines[0]));
  }
  graph.add(std::move(end));
  return states;
}

}  // namespace inloop::native
