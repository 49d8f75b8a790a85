// A compiled model.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "core/engine.hpp"
#include "native/ir/graph.hpp"

namespace inloop::native {

class Plan final : public Program {
 public:
  /// Runs the passes over a graph that has just been lowered.
  Plan(std::unique_ptr<Graph> graph, std::size_t max_workspace_bytes);

  std::unique_ptr<Executor> executor(Ports& ports) const override;
  /// One that refuses a call which would need a second plan whose rows may mix.
  std::unique_ptr<Executor> executor_for_rows(Ports& ports) const;
  std::vector<PlanStep> plan() const override;
  /// The plan for calls that break an assumption of this one. The first such call compiles it.
  const Plan& fallback() const;

  /// An axis of an input that gives a root its value.
  struct Source {
    std::size_t input, axis;
    Dim root;
  };
  /// Memory that a step writes.
  struct MemoryDemand {
    Dim elements, guard;
    std::uint64_t roots;
    std::size_t element_bytes, block;
  };
  /// Steps that can be bound together. Each stage but the last ends by reading lengths from data.
  struct Stage {
    std::vector<const Term*> terms;
    std::vector<const Check*> checks;
    /// Those whose size or guard varies come first.
    std::vector<MemoryDemand> demands;
    std::size_t first_step = 0, end_step = 0;
  };

  std::unique_ptr<Graph> graph;
  std::size_t max_workspace_bytes;
  std::size_t blocks;
  std::vector<Source> sources;
  std::vector<Stage> stages;
  /// For each step: the roots that its binding depends on, and `no_root`.
  std::vector<std::uint64_t> step_roots;
  bool has_guards = false;
  bool has_independent_rows = false;  ///< Known only of a second plan.
  std::function<std::unique_ptr<Plan>()> compile_fallback;

 private:
  void divide_into_stages();

  mutable std::mutex fallback_mutex_;
  mutable std::unique_ptr<Plan> fallback_;
};

}  // namespace inloop::native
