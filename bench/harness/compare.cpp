#include <dlfcn.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <span>
#include <stdexcept>

#include "contenders.hpp"
#include "measurements.hpp"

namespace bench {
namespace {

std::unique_ptr<Contender> create(const Case& subject, const std::string& name, const std::string& plugin) {
  if (name == "inloop") return inloop_context(subject, {});
  if (name == "inloop_avx2") return inloop_context(subject, {.max_instruction_set = inloop::InstructionSet::avx2});
  if (name == "inloop_fast") return inloop_context(subject, {.precision = inloop::Precision::fast});
  if (name == "inloop_call") return inloop_call(subject);
  if (name == "inloop_ort") return inloop_context(subject, {.engine = inloop::Engine::ort});
  if (name == "ort_bound") return ort_bound(subject);
  if (name == "ort_plain") return ort_plain(subject);
  void* library = dlopen(plugin.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* factory = library != nullptr ? dlsym(library, "make_contender") : nullptr;
  if (factory == nullptr) throw std::runtime_error(dlerror());
  return std::unique_ptr<Contender>(reinterpret_cast<decltype(&make_contender)>(factory)(subject));
}

/// Within 1e-5 + 1e-4 of the largest value.
template <class T>
bool is_close(const std::byte* result, const Tensor& tensor) {
  const std::span expected(reinterpret_cast<const T*>(tensor.data), tensor.shape.count());
  double largest = 0;
  for (const T value : expected) largest = std::max<double>(largest, std::abs(value));
  return std::equal(expected.begin(), expected.end(), reinterpret_cast<const T*>(result),
                    [&](T a, T b) { return a == b || std::abs(a - b) <= 1e-5 + 1e-4 * largest; });
}

bool is_right(Contender& contender, const Event& event) {
  contender.score(event);
  for (std::size_t i = 0; i < event.expected.size(); ++i) {
    const Tensor& expected = event.expected[i];
    if (expected.type == inloop::ElementType::float32) {
      if (!is_close<float>(contender.result(i), expected)) return false;
    } else if (expected.type == inloop::ElementType::float64) {
      if (!is_close<double>(contender.result(i), expected)) return false;
    } else if (contender.gives_labels() && std::memcmp(contender.result(i), expected.data, expected.bytes) != 0) {
      return false;
    }
  }
  return true;
}

}  // namespace

std::map<std::string, Outcome> compare(const Case& subject, const std::map<std::string, std::string>& contenders,
                                       const Rules& rules) {
  std::map<std::string, Outcome> outcomes;
  std::vector<Outcome*> timed;
  std::vector<Calls> rivals;
  for (const auto& [name, plugin] : contenders) {
    Outcome& outcome = outcomes[name];
    try {
      const std::shared_ptr<Contender> contender = create(subject, name, plugin);
      for (const Event& event : subject.events) outcome.wrong_events += is_right(*contender, event) ? 0 : 1;
      rivals.push_back(each([contender, &subject](std::size_t i) { contender->score(subject.events[i]); }));
      timed.push_back(&outcome);
    } catch (const std::exception& error) {
      outcome.error = error.what();
    }
  }
  if (rivals.empty()) return outcomes;
  const std::vector<Times> times = race(rivals, subject.events.size(), rules);
  for (std::size_t i = 0; i < times.size(); ++i) timed[i]->times = times[i];
  return outcomes;
}

}  // namespace bench
