// The time and memory that a model takes to load.
#include <algorithm>
#include <ctime>
#include <fstream>
#include <limits>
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

/// A load is too long to go uninterrupted on a busy machine, so it is timed by the CPU that it uses.
double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

}  // namespace

Figures load_times(const std::string& model) {
  constexpr int rounds = 5;
  double native = std::numeric_limits<double>::infinity();
  double ort = native;
  for (int round = 0; round < rounds; ++round) {
    const double start = cpu_seconds();
    inloop::Model(model, {.engine = inloop::Engine::native}).context();
    const double middle = cpu_seconds();
    create_ort_session(model);
    ort = std::min(ort, cpu_seconds() - middle);
    native = std::min(native, middle - start);
  }
  return {{"native", native}, {"ort", ort}};
}

Figures footprint(const Case& subject, inloop::Engine engine, std::size_t contexts) {
  if (engine == inloop::Engine::ort) inloop::ort_library();
  const double before = status_bytes("VmRSS:");
  const double start = cpu_seconds();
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
  return {{"seconds", cpu_seconds() - start},
          {"peak", status_bytes("VmHWM:") - before},
          {"resident", status_bytes("VmRSS:") - before}};
}

}  // namespace bench
