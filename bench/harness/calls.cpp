// The costs around a call: leasing, threads, batches and changes of shape.
#include <algorithm>
#include <latch>
#include <span>
#include <thread>
#include <tuple>

#include "contenders.hpp"
#include "inloop/model.hpp"
#include "measurements.hpp"

namespace bench {
namespace {

std::span<const float> features(const Event& event) {
  return {reinterpret_cast<const float*>(event.inputs[0].data), event.inputs[0].shape.count()};
}

std::vector<float> room_for_scores(const Case& subject) {
  return std::vector<float>(subject.events[0].expected[0].shape.count());
}

double calls_per_second(const inloop::Model& model, const Case& subject, std::ptrdiff_t threads) {
  constexpr std::size_t calls = 100'000;
  std::latch ready(threads);
  std::vector<double> seconds(static_cast<std::size_t>(threads));
  std::vector<std::thread> workers;
  workers.reserve(seconds.size());
  for (double& taken : seconds) {
    workers.emplace_back([&] {
      std::vector<float> scores = room_for_scores(subject);
      ready.arrive_and_wait();
      taken = seconds_of([&] {
        for (std::size_t i = 0; i < calls; ++i) {
          model(std::tuple(features(subject.events[i % subject.events.size()])), std::tie(scores));
        }
      });
    });
  }
  for (std::thread& worker : workers) worker.join();
  return static_cast<double>(calls * seconds.size()) / std::ranges::max(seconds);
}

}  // namespace

Figures call_overhead(const Case& subject, const Rules& rules) {
  const inloop::Model model(subject.model);
  inloop::Context context = model.context();
  std::vector<float> scores = room_for_scores(subject);
  const Calls through_context = each([&](std::size_t i) {
    const std::span<const float> x = features(subject.events[i]);
    std::ranges::copy(x, context.input<float>(0, {1, x.size()}).data());
    context.run();
    std::copy_n(context.output<float>(0).data(), scores.size(), scores.data());
  });
  const Calls through_tuples =
      each([&](std::size_t i) { model(std::tuple(features(subject.events[i])), std::tie(scores)); });
  const std::vector<Times> times = race({through_context, through_tuples}, subject.events.size(), rules);
  return {{"context", times[0].best}, {"tuple", times[1].best}};
}

Figures thread_scaling(const Case& subject, const Rules& rules) {
  const inloop::Model model(subject.model);
  Figures best;
  for (double spent = 0; spent < rules.seconds;) {
    spent += seconds_of([&] {
      best["one"] = std::max(best["one"], calls_per_second(model, subject, 1));
      best["two"] = std::max(best["two"], calls_per_second(model, subject, 2));
    });
  }
  return best;
}

Figures batch(const Case& subject, const Rules& rules) {
  const inloop::Model model(subject.model);
  const std::size_t rows = subject.events.size();
  std::vector<float> values;
  for (const Event& event : subject.events) values.insert(values.end(), features(event).begin(), features(event).end());
  const inloop::TensorView<const float> table(values.data(), {rows, values.size() / rows});
  std::vector<float> scores;
  const Calls calls = each([&](std::size_t) { model.run_rows(std::tie(table), std::tie(scores)); });
  return {{"row", race({calls}, 4, rules).front().best / static_cast<double>(rows)}};
}

Figures table_sizes(const std::string& path, const std::vector<Tensor>& inputs, const std::vector<std::int64_t>& sizes,
                    const Rules& rules) {
  inloop::Options fast;
  fast.precision = inloop::Precision::fast;
  const inloop::Model models[] = {inloop::Model(path), inloop::Model(path, fast)};
  const std::int64_t all = inputs[0].shape[0];
  std::vector<inloop::TensorRef> refs(inputs.size());
  std::vector<inloop::TensorRef*> pointers;
  for (inloop::TensorRef& ref : refs) pointers.push_back(&ref);
  std::vector<double> scores;
  inloop::detail::Adapter<std::vector<double>, true> result(scores);
  result.name = models[0].outputs().back().name;
  inloop::TensorRef* const output = &result;
  // Each call takes other rows, and a round takes about as many of them for every size.
  const auto round = [&](const inloop::Model& model, std::int64_t size) {
    for (std::int64_t first = 0; first + size <= all; first += size) {
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        refs[i].data = inputs[i].data + static_cast<std::int64_t>(inputs[i].bytes) / all * first;
        refs[i].type = inputs[i].type;
        refs[i].shape = inputs[i].shape;
        refs[i].shape[0] = size;
      }
      model.run_rows({pointers.data(), pointers.size()}, {&output, 1});
    }
  };
  std::vector<Calls> rivals;
  for (const std::int64_t size : sizes) {
    for (const inloop::Model& model : models) rivals.push_back(each([&, size](std::size_t) { round(model, size); }));
  }
  const std::vector<Times> times = race(rivals, 1, rules);
  Figures figures;
  for (std::size_t i = 0; i < times.size(); ++i) {
    const std::int64_t size = sizes[i / 2];
    const std::int64_t rows = all - all % size;
    figures[(i % 2 == 0 ? "exact " : "fast ") + std::to_string(size)] = times[i].best / static_cast<double>(rows);
  }
  return figures;
}

Figures ragged_overhead(const Case& subject, const Rules& rules) {
  // Both orders make the same calls: A B C ... A B C ... against A A ... B B ... C C ...
  constexpr std::size_t repeats = 32;
  constexpr std::size_t group = 16;
  const std::unique_ptr<Contender> contender = inloop_context(subject, {});
  const auto in_order = [&](auto event_of) {
    return each([&, event_of](std::size_t i) { contender->score(subject.events[event_of(i)]); });
  };
  const Calls changing = in_order([](std::size_t i) { return i / (group * repeats) * group + i % group; });
  const Calls steady = in_order([](std::size_t i) { return i / repeats; });
  const std::vector<Times> times = race({changing, steady}, subject.events.size() / group * group * repeats, rules);
  return {{"changing", times[0].best}, {"steady", times[1].best}};
}

}  // namespace bench
