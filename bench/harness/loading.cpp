// The time and memory that a model takes to load.
#include <fstream>
#include <stdexcept>

#include "contenders.hpp"
#include "inloop/model.hpp"
#include "inloop/system.hpp"
#include "measurements.hpp"

namespace bench {
namespace {

double status_bytes(const std::string& field) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(field)) return 1024 * std::stod(line.substr(field.size()));
  }
  throw std::runtime_error("/proc/self/status has no " + field);
}

}  // namespace

Figures load_times(const std::string& model, const Rules& rules) {
  const Calls native = each([&](std::size_t) { inloop::Model(model, {.engine = inloop::Engine::native}).context(); });
  const Calls ort = each([&](std::size_t) { create_ort_session(model); });
  const std::vector<Times> times = race({native, ort}, 1, rules);
  return {{"native", times[0].best}, {"ort", times[1].best}};
}

Figures footprint(const Case& subject, inloop::Engine engine, std::size_t contexts) {
  if (engine == inloop::Engine::ort) inloop::ort_library();
  const double before = status_bytes("VmRSS:");
  const inloop::Model model(subject.model, {.engine = engine});
  std::vector<inloop::Context> held;
  while (held.size() < contexts) {
    inloop::Context& context = held.emplace_back(model.context());
    std::size_t index = 0;
    for (const Tensor& input : subject.events[0].inputs) {
      std::memcpy(context.input(index++, input.type, input.shape), input.data, input.bytes);
    }
    context.run();
  }
  return {{"peak", status_bytes("VmHWM:") - before}, {"resident", status_bytes("VmRSS:") - before}};
}

}  // namespace bench
