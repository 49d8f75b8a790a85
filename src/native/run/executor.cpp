// Binding a plan to one context's shapes, and running it.
#include <algorithm>
#include <chrono>
#include <map>

#include "core/float_traps.hpp"
#include "native/run/plan.hpp"
#include "native/run/workspace.hpp"

namespace inloop::native {
namespace {

constexpr std::uint64_t everything = ~std::uint64_t{0};

class alignas(64) PlanExecutor final : public Executor {
 public:
  PlanExecutor(const Plan& plan, Ports& ports, bool is_for_rows = false)
      : plan_(plan),
        steps_(plan.graph->steps),
        registers_(plan.graph->dims.registers()),
        addresses_(plan.blocks),
        workspace_(plan.blocks, plan.max_workspace_bytes),
        stages_(plan.stages.size()),
        bound_(steps_.size()),
        frame_{registers_.data(), addresses_.data(), &ports},
        is_for_rows_(is_for_rows) {
    registers_[0] = 1;
    for (const Step& step : steps_) tasks_.push_back(step.primitive->task(step));
    for (std::size_t i = 0; i < stages_.size(); ++i) {
      stages_[i].calls.resize(plan.stages[i].end_step - plan.stages[i].first_step + 1);
    }
  }

  void prepare() override {
    const HoldFloatTraps held;
    undoing_growth([&] {
      take_inputs();
      fell_back_ = !bind(0);
      if (fell_back_) fall_back().prepare();
    });
  }

  void run(bool changed) override {
    const HoldFloatTraps held;
    if (changed || fell_back_ || stages_.size() > 1) return bind_and_run(changed);
    run_stage(0);
  }

  std::vector<StepTime> profile(int repeats) override {
    const HoldFloatTraps held;
    if (fell_back_) return as_own_steps(fallback_->profile(repeats));
    using Clock = std::chrono::steady_clock;
    const auto seconds_of = [](const Call& call) {
      const Clock::time_point start = Clock::now();
      call.function(call.argument);
      return std::chrono::duration<double>(Clock::now() - start).count();
    };
    std::vector<StepTime> times;
    for (std::size_t step = 0; step < bound_.size(); ++step) {
      if (bound_[step].function) times.push_back({step, 1e9});
    }
    // The best of the repeats, less the cost of reading the clock.
    double overhead = 1e9;
    for (int repeat = 0; repeat < repeats; ++repeat) {
      run(false);
      overhead = std::min(overhead, seconds_of({[](const void*) {}}));
      for (StepTime& time : times) time.seconds = std::min(time.seconds, seconds_of(bound_[time.step]));
    }
    for (StepTime& time : times) time.seconds = std::max(time.seconds - overhead, 0.0);
    return times;
  }

 private:
  struct StageState {
    /// The roots that have changed since the stage was bound.
    std::uint64_t stale = everything;
    /// What there is to do, ended by an empty call.
    std::vector<Call> calls;
  };

  void mark_stale(std::uint64_t roots, std::size_t first_stage = 0) {
    for (std::size_t i = first_stage; i < stages_.size(); ++i) stages_[i].stale |= roots;
  }

  void take_inputs() {
    const std::vector<Port>& inputs = frame_.ports->inputs;
    std::uint64_t changed = 0;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      auto* const data = static_cast<std::byte*>(inputs[i].tensor.data);
      if (std::exchange(addresses_[i], data) != data) changed = everything;
    }
    for (const Plan::Source& source : plan_.sources) {
      const std::int64_t length = inputs[source.input].tensor.shape[source.axis];
      if (length > source.root.term->high) fail("an input's axis of length ", length, " is too long");
      if (std::exchange(registers_[source.root.reg], length) != length) changed |= source.root.roots();
    }
    if (changed == everything) ++frame_.moves;
    mark_stale(changed);
  }

  /// A call that fails gives back the memory that it took.
  template <class Body>
  void undoing_growth(const Body& body) {
    try {
      body();
    } catch (...) {
      if (workspace_.undo()) take_addresses();
      throw;
    }
    workspace_.keep();
  }

  [[gnu::noinline]] void bind_and_run(bool changed) {
    undoing_growth([&] {
      if (changed) take_inputs();
      for (std::size_t stage = 0; stage < stages_.size(); stage = frame_.next_stage) {
        fell_back_ = stages_[stage].stale != 0 && !bind(stage);
        if (fell_back_) return fall_back().run(true);
        frame_.next_stage = stage + 1;
        run_stage(stage);
        mark_stale(std::exchange(frame_.changed, 0), frame_.next_stage);
      }
    });
  }

  /// The two executors point the same outputs at their own memory, so each must bind all its steps after the other.
  [[gnu::cold]] PlanExecutor& fall_back() {
    mark_stale(everything);
    if (is_for_rows_ && !plan_.fallback().has_independent_rows) fail("rows of these shapes cannot be batched");
    if (!fallback_) fallback_ = std::make_unique<PlanExecutor>(plan_.fallback(), *frame_.ports);
    fallback_->mark_stale(everything);
    return *fallback_;
  }

  /// Callers know only this plan, so each of the fallback's times goes to the step here that stands for its node.
  std::vector<StepTime> as_own_steps(const std::vector<StepTime>& theirs) const {
    std::map<std::size_t, std::size_t> step_of_node;
    for (std::size_t step = 0; step < steps_.size(); ++step) {
      for (const std::size_t node : steps_[step].nodes) step_of_node.emplace(node, step);
    }
    std::map<std::size_t, double> seconds;
    for (const StepTime& time : theirs) {
      const auto found = step_of_node.lower_bound(fallback_->steps_[time.step].nodes.back());
      seconds[found != step_of_node.end() ? found->second : steps_.size() - 1] += time.seconds;
    }
    std::vector<StepTime> times;
    for (const auto& [step, sum] : seconds) times.push_back({step, sum});
    return times;
  }

  /// False if the shapes break an assumption.
  bool bind(std::size_t index) {
    const Plan::Stage& stage = plan_.stages[index];
    StageState& state = stages_[index];
    std::uint64_t stale = state.stale;
    const bool guarded = plan_.has_guards;
    for (const Term* term : stage.terms) {
      if ((term->roots | no_root) & stale) registers_[term->reg] = evaluate(*term, registers_.data());
    }
    for (const Check* check : stage.checks) {
      if (frame_(check->holds) != 0) continue;
      if (check->is_assumption) return false;
      reject(*check);
    }
    for (const Plan::MemoryDemand& demand : stage.demands) {
      if (demand.roots == no_root && !(stale & no_root)) break;
      if (guarded && frame_(demand.guard) == 0) {
        anticipate(demand);
      } else if (!workspace_.holds(demand.block, bytes_of(demand))) [[unlikely]] {
        make_room(index);
      }
    }
    stale = state.stale;
    const std::uint64_t* const roots = plan_.step_roots.data();
    Call* const bound = bound_.data();
    Call* next = state.calls.data();
    for (std::size_t step = stage.first_step, end = stage.end_step; step < end; ++step) {
      Call call = bound[step];
      if (roots[step] & stale) {
        call = guarded && frame_(steps_[step].guard) == 0 ? Call{} : tasks_[step]->bind(frame_);
        bound[step] = call;
      }
      *next = call;
      next += call.function ? 1 : 0;
    }
    *next = {};
    state.stale = 0;
    return true;
  }

  std::size_t bytes_of(const Plan::MemoryDemand& demand) const {
    std::size_t bytes = 0;
    return __builtin_mul_overflow(frame_(demand.elements), demand.element_bytes, &bytes) ? SIZE_MAX : bytes;
  }

  /// Makes room for a branch that is not taken, if that is little, so that a smaller event which takes it need not.
  void anticipate(const Plan::MemoryDemand& demand) {
    const double elements =
        static_cast<double>(demand.elements.factor) * static_cast<double>(registers_[demand.elements.reg]);
    const double bytes = std::max(elements, 0.0) * static_cast<double>(demand.element_bytes);
    if (static_cast<double>(workspace_.bytes()) + bytes > static_cast<double>(plan_.max_workspace_bytes) / 16) return;
    if (workspace_.holds(demand.block, static_cast<std::size_t>(bytes))) return;
    workspace_.grow(demand.block, static_cast<std::size_t>(bytes));
    take_addresses();
  }

  /// For all that this call writes, up to the end of a stage.
  [[gnu::noinline]] void make_room(std::size_t last_stage) {
    std::vector<std::optional<std::size_t>> wanted(plan_.blocks);
    for (std::size_t stage = 0; stage <= last_stage; ++stage) {
      for (const Plan::MemoryDemand& demand : plan_.stages[stage].demands) {
        if (frame_(demand.guard) != 0) {
          wanted[demand.block] = std::max(wanted[demand.block].value_or(0), bytes_of(demand));
        }
      }
    }
    workspace_.fit(wanted);
    take_addresses();
  }

  void take_addresses() {
    for (std::size_t block = plan_.graph->inputs.size(); block < plan_.blocks; ++block) {
      addresses_[block] = workspace_.data(block);
    }
    ++frame_.moves;
    mark_stale(everything);
  }

  void run_stage(std::size_t index) {
    const Call* call = stages_[index].calls.data();
    try {
      for (; call->function; ++call) call->function(call->argument);
    } catch (const Error& error) {
      const auto step = std::ranges::find(bound_, call->argument, &Call::argument) - bound_.begin();
      rethrow_after(plan_.graph->labels[steps_[step].nodes.back()], error);
    }
  }

  [[noreturn]] void reject(const Check& check) const {
    const std::uint32_t stage = check.holds.known() ? 0 : check.holds.term->stage;
    const auto show = [&](const Dim& dim) { return dim.known() || dim.term->stage <= stage ? text(frame_(dim)) : "?"; };
    fail(plan_.graph->labels[check.node], ": ", format(check, show));
  }

  const Plan& plan_;
  const std::vector<Step>& steps_;
  std::vector<std::int64_t> registers_;
  std::vector<std::byte*> addresses_;
  Workspace workspace_;
  std::vector<StageState> stages_;
  std::vector<std::unique_ptr<Task>> tasks_;
  /// Each step's call.
  std::vector<Call> bound_;
  Frame frame_;
  bool is_for_rows_;
  bool fell_back_ = false;  ///< In the last call.
  std::unique_ptr<PlanExecutor> fallback_;
};

}  // namespace

std::unique_ptr<Executor> Plan::executor(Ports& ports) const { return std::make_unique<PlanExecutor>(*this, ports); }

std::unique_ptr<Executor> Plan::executor_for_rows(Ports& ports) const {
  return std::make_unique<PlanExecutor>(*this, ports, true);
}

}  // namespace inloop::native
