// inloop bench.
#include <algorithm>
#include <chrono>
#include <numeric>
#include <optional>

#include "core/text.hpp"
#include "display.hpp"
#include "inloop/system.hpp"
#include "inputs.hpp"
#include "report.hpp"

namespace inloop::cli {
namespace {

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The events to time: the user's one, or enough generated ones that the branch predictor cannot learn them.
class Workload {
 public:
  Workload(const Model& model, const Arguments& arguments) {
    if (!arguments.inputs.empty()) {
      given_ = read_inputs(model, arguments);
      std::vector<Input>& event = events_.emplace_back();
      for (Array& array : given_) {
        // An input with a default has no position.
        const auto found = std::ranges::find(model.inputs(), array.name, &ValueInfo::name);
        event.push_back({array.name, found == model.inputs().end() ? Key(array.name) : found - model.inputs().begin(),
                         array.ref()});
      }
      return;
    }
    Sampling sampling{1, arguments.sampling.seed, arguments.sampling.dimensions, 1};
    const double one = seconds_of([&] { generated_ = model.generate(sampling); });
    sampling.events = static_cast<std::size_t>(std::clamp(arguments.seconds / one, 1.0, 256.0));
    generated_ = model.generate(sampling);
    for (const Event& generated : generated_) {
      std::vector<Input>& event = events_.emplace_back();
      for (const AnyTensor& input : generated.inputs) {
        event.push_back({model.inputs()[event.size()].name,
                         event.size(),
                         {.data = input.data, .type = input.type, .shape = input.shape}});
      }
    }
  }

  std::size_t size() const { return events_.size(); }

  void set(std::size_t event, Context& context) const {
    for (const Input& input : events_[event]) context.set_input(input.key, input.tensor);
  }
  void run_all(Context& context) const {
    for (std::size_t event = 0; event < size(); ++event) {
      set(event, context);
      context.run();
    }
  }

  /// One line for each input, with the range of each axis: "x [1, 2..24]".
  std::vector<std::string> shapes() const {
    std::vector<std::string> lines;
    for (std::size_t i = 0; i < events_[0].size(); ++i) {
      std::vector<std::string> axes;
      for (std::size_t axis = 0; axis < events_[0][i].tensor.shape.size(); ++axis) {
        std::vector<std::int64_t> lengths;
        for (const auto& event : events_) lengths.push_back(event[i].tensor.shape[axis]);
        const auto [low, high] = std::ranges::minmax(lengths);
        axes.push_back(low == high ? text(low) : text(low, "..", high));
      }
      lines.push_back(text(printable(events_[0][i].name), " [", joined(axes), "]"));
    }
    return lines;
  }

 private:
  struct Input {
    std::string name;
    Key key;
    TensorRef tensor;
  };

  std::vector<Array> given_;
  std::vector<Event> generated_;
  std::vector<std::vector<Input>> events_;
};

struct Contender {
  std::string name;
  Model model;
  double load_seconds;
  Context context = model.context();
  std::size_t passes = 1;      ///< Over the workload, in one round.
  std::vector<double> rounds;  ///< Seconds per call, sorted.

  double median() const { return rounds[rounds.size() / 2]; }
};

Contender load(const Arguments& arguments, Engine engine, Precision precision) {
  Options options = arguments.options;
  options.engine = engine;
  options.precision = precision;
  std::optional<Model> model;
  const double seconds = seconds_of([&] { model.emplace(arguments.model, options); });
  const bool is_fast = model->engine() == Engine::native && precision == Precision::fast;
  return {.name = is_fast ? "fast" : to_string(model->engine()), .model = *model, .load_seconds = seconds};
}

/// The engines take turns, so that a busy machine slows them alike.
void measure(std::vector<Contender>& contenders, const Workload& workload, double seconds) {
  constexpr double round_seconds = 2e-3;
  for (Contender& contender : contenders) {
    workload.run_all(contender.context);
    const double pass = seconds_of([&] { workload.run_all(contender.context); });
    contender.passes = static_cast<std::size_t>(std::clamp(round_seconds / pass, 1.0, 1e6));
  }
  for (double spent = 0; spent < seconds || contenders[0].rounds.size() < 3;) {
    for (Contender& contender : contenders) {
      const double round = seconds_of([&] {
        for (std::size_t pass = 0; pass < contender.passes; ++pass) workload.run_all(contender.context);
      });
      contender.rounds.push_back(round / static_cast<double>(contender.passes * workload.size()));
      spent += round;
    }
  }
  for (Contender& contender : contenders) std::ranges::sort(contender.rounds);
}

std::string profile(Contender& native, const Workload& workload, Json& steps) {
  const std::vector<PlanStep> plan = native.model.plan();
  const std::size_t events = std::min<std::size_t>(workload.size(), 8);
  const int repeats = static_cast<int>(std::clamp(0.02 / native.median(), 3.0, 1000.0));
  std::vector<double> times(plan.size());
  for (std::size_t event = 0; event < events; ++event) {
    workload.set(event, native.context);
    for (const StepTime& time : native.context.profile(repeats)) {
      times.at(time.step) += time.seconds / static_cast<double>(events);
    }
  }
  const double total = std::max(std::accumulate(times.begin(), times.end(), 0.0), 1e-12);
  std::vector<std::size_t> order(plan.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t step) { return times[step]; });
  Rows rows{{"share", "time", "step", "does"}};
  steps = Json::array();
  for (const std::size_t step : order) {
    steps.push_back({{"step", step}, {"seconds", times[step]}, {"description", plan[step].description}});
    rows.push_back({text(fixed(100 * times[step] / total, 1), "%"), show_seconds(times[step]), text(step),
                    printable(plan[step].description)});
  }
  return table(rows);
}

}  // namespace

Status bench(const Arguments& arguments) {
  std::vector<Contender> contenders;
  contenders.push_back(load(arguments, arguments.options.engine, arguments.options.precision));
  const bool has_native = contenders[0].model.engine() == Engine::native;
  if (!has_native) note("timing ort alone: " + contenders[0].model.engine_reason());
  const Workload workload(contenders[0].model, arguments);
  const bool has_fast = has_native && arguments.options.precision == Precision::fast;
  if (has_fast) contenders.push_back(load(arguments, Engine::native, Precision::exact));
  const std::size_t exact = contenders.size() - 1;
  if (has_native && arguments.options.engine == Engine::automatic) {
    workload.run_all(contenders[0].context);
    try {
      Contender on_ort = load(arguments, Engine::ort, Precision::exact);
      workload.run_all(on_ort.context);
      contenders.push_back(std::move(on_ort));
    } catch (const Error& error) {
      note(text("timing native alone: ", error.what()));
    }
  }
  measure(contenders, workload, arguments.seconds);

  const std::vector<std::string> shapes = workload.shapes();
  Json json{{"events", workload.size()}, {"inputs", shapes}};
  Rows rows{{"engine", "best", "median", "calls/s", "loading"}};
  for (const Contender& contender : contenders) {
    const std::string& engine = contender.name;
    json["engines"][engine] = {{"best_seconds", contender.rounds[0]},
                               {"median_seconds", contender.median()},
                               {"load_seconds", contender.load_seconds}};
    rows.push_back({engine, show_seconds(contender.rounds[0]), show_seconds(contender.median()),
                    fixed(1 / contender.median(), 0), show_seconds(contender.load_seconds)});
  }
  std::string words = text("one thread, one call on ", joined(shapes), "\n\n", table(rows));
  if (has_fast) {
    const double gain = contenders[exact].median() / contenders[0].median();
    json["fast_speedup"] = gain;
    words += text("\nfast precision is ", rounded(gain, 3), " times as fast as exact\n");
  }
  if (exact + 1 < contenders.size()) {
    const double speedup = contenders.back().median() / contenders[exact].median();
    json["speedup"] = speedup;
    words += text("\nnative is ", rounded(speedup, 3), " times as fast as ort\n");
  }
  if (arguments.profile && has_native) words += "\n" + profile(contenders[0], workload, json["profile"]);
  if (arguments.profile && !has_native) note("only the native engine has a profile of steps");
  report(arguments, json, words);
  return Status::success;
}

}  // namespace inloop::cli
