// The native engine against ONNX Runtime.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>

#include "core/any_values.hpp"
#include "model/call.hpp"
#include "check/generate.hpp"

namespace inloop {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

bool are_identical(const AnyTensor& a, const AnyTensor& b) {
  const std::size_t count = a.shape.count();
  if (a.type != ElementType::string) {
    return count == 0 || std::memcmp(a.data, b.data, count * element_size(a.type)) == 0;
  }
  const auto* strings = static_cast<const std::string*>(a.data);
  return std::equal(strings, strings + count, static_cast<const std::string*>(b.data));
}

/// Of one output in one event.
Difference difference(const AnyTensor& result, const AnyTensor& reference) {
  if (result.type != reference.type || result.shape != reference.shape) return {.worst = infinity, .disagreements = 1};
  if (reference.type == ElementType::string) {
    return are_identical(result, reference) ? Difference{} : Difference{.worst = infinity, .disagreements = 1};
  }
  const std::vector<double> got = detail::values_as<double>(result);
  const std::vector<double> expected = detail::values_as<double>(reference);
  double worst = 0;
  double largest = 0;
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (std::isfinite(expected[i])) largest = std::max(largest, std::abs(expected[i]));
    if (got[i] == expected[i] || (std::isnan(got[i]) && std::isnan(expected[i]))) continue;
    const double gap = std::abs(got[i] - expected[i]);
    worst = std::isnan(gap) ? infinity : std::max(worst, gap);
  }
  double tolerance = 1e-5 + 1e-4 * largest;
  if (!is_floating(reference.type)) {
    tolerance = 0;
    // Large integers that differ can be one double.
    if (!are_identical(result, reference)) worst = std::max(worst, 1.0);
  }
  return {.worst = worst, .tolerance = tolerance, .disagreements = worst > tolerance ? 1U : 0U};
}

template <class T>
void nudge(T* values, std::size_t count, std::mt19937& random) {
  for (std::size_t i = 0; i < count; ++i) {
    values[i] *= 1 + static_cast<T>(static_cast<int>(random() % 9) - 4) * std::numeric_limits<T>::epsilon();
  }
}

class Comparison {
 public:
  Comparison(const Model& native, const Model& on_ort)
      : screen_(native.context()), reference_(on_ort.context()), nudged_(on_ort.context()) {
    for (const ValueInfo& output : on_ort.outputs()) report.outputs.push_back({.output = output.name});
  }

  Context& reference() { return reference_; }

  /// Runs the reference on the inputs that it has been given. `generated` is that event, unless it is the caller's.
  void add(const Context& native, const Event* generated) {
    reference_.run();
    const std::vector<Difference> found = differences(native);
    if (generated && any_disagree(found) && is_unstable(*generated, found)) {
      ++report.unstable;
      return;
    }
    for (std::size_t i = 0; i < found.size(); ++i) {
      Difference& total = report.outputs[i];
      total.disagreements += found[i].disagreements;
      // An event that disagrees is shown before one that differs by more but has the tolerance for it.
      const bool rivals = found[i].disagreements != 0 || total.disagreements == 0;
      if (rivals && (found[i].worst >= total.worst || (found[i].disagreements != 0 && total.disagreements == 1))) {
        total.worst = found[i].worst;
        total.tolerance = found[i].tolerance;
      }
    }
    ++report.events;
  }

  Verification report;

 private:
  static bool any_disagree(const std::vector<Difference>& found) {
    return std::ranges::any_of(found, [](const Difference& output) { return output.disagreements != 0; });
  }

  std::vector<Difference> differences(const Context& other) const {
    std::vector<Difference> found;
    for (std::size_t i = 0; i < report.outputs.size(); ++i) {
      found.push_back(difference(other.any_output(i), reference_.any_output(i)));
    }
    return found;
  }

  /// Whether each output on which the engines disagree is one on which ONNX Runtime disagrees with itself.
  bool is_unstable(const Event& event, std::vector<Difference> unexplained) {
    std::mt19937 random;
    for (int tries = 0; tries < 32 && any_disagree(unexplained); ++tries) {
      event.set_on(nudged_);
      for (std::size_t i = 0; i < event.inputs.size(); ++i) {
        AnyTensor input = event.inputs[i];
        input.data = nudged_.input(i, input.type, input.shape);
        if (input.type == ElementType::float32) nudge(static_cast<float*>(input.data), input.shape.count(), random);
        if (input.type == ElementType::float64) nudge(static_cast<double*>(input.data), input.shape.count(), random);
        screen_.set_input(i, detail::ref_of(input));
      }
      try {
        screen_.run();
        nudged_.run();
      } catch (const Error&) {
        continue;  // A value that had to be exact, such as an index, has moved.
      }
      const std::vector<Difference> moved = differences(nudged_);
      for (std::size_t i = 0; i < moved.size(); ++i) {
        if (moved[i].disagreements != 0) unexplained[i].disagreements = 0;
      }
    }
    return !any_disagree(unexplained);
  }

  Context screen_;
  Context reference_;
  Context nudged_;
};

}  // namespace

Model Model::on(Engine wanted) const {
  if (engine() == wanted) return *this;
  Options changed = options();
  changed.engine = wanted;
  if (wanted == Engine::native) changed.ort = {};
  return Model(std::make_shared<detail::ModelState>(state_->source, changed));
}

// The native engine always runs first: it reports an integer division by zero, of which ONNX Runtime would die.

Verification Model::verify(const Sampling& sampling) const {
  if (sampling.events == 0) state_->fail("verify needs at least one event");
  const Model native = on(Engine::native);
  detail::Generator generator(native, sampling);
  Comparison comparison(native, on(Engine::ort));
  for (std::size_t i = 0; i < sampling.events; ++i) {
    const Event event = generator.next();
    event.set_on(comparison.reference());
    comparison.add(generator.results(), &event);
  }
  return comparison.report;
}

Verification Model::verify(TensorRefs given) const {
  detail::check_list(*state_, given, "input", inputs());
  const Model on_native = on(Engine::native);
  Context native = on_native.context();
  Comparison comparison(on_native, on(Engine::ort));
  for (std::size_t i = 0; i < given.size; ++i) {
    const std::size_t index = given[i].name.empty() ? i : input_index(given[i].name);
    native.set_input(index, given[i]);
    comparison.reference().set_input(index, given[i]);
  }
  native.run();
  comparison.add(native, nullptr);
  return comparison.report;
}

}  // namespace inloop
