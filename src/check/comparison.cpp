// Comparing the two engines, one event at a time.
#include "check/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>
#include <random>

#include "core/any_values.hpp"

namespace inloop::detail {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr int nudges = 32;
/// So many nudges do not reach the ends of a value's range of errors.
constexpr double margin = 4;
/// Past so many tolerances, rounding leaves too little of a value to compare.
constexpr double most_noise = 100;

/// Moves each value by up to four units in the last place. Whole numbers stay, since they may be masks or indices.
template <class T>
void* nudged(const AnyTensor& tensor, std::deque<std::vector<T>>& memory, std::mt19937& random) {
  std::vector<T>& values = memory.emplace_back(values_as<T>(tensor));
  for (T& value : values) {
    const auto units = static_cast<T>(static_cast<int>(random() % 9) - 4);
    if (value != std::floor(value)) value *= 1 + units * std::numeric_limits<T>::epsilon();
  }
  return values.data();
}

/// Keeps the event that is furthest past its tolerance, or else nearest to it.
void keep_worst(Difference& total, double gap, double tolerance) {
  const auto share = [](double worst, double allowed) { return std::pair(worst == 0 ? 0 : worst / allowed, worst); };
  if (share(gap, tolerance) < share(total.worst, total.tolerance)) return;
  total.worst = gap;
  total.tolerance = tolerance;
}

}  // namespace

struct Comparison::Suspect {
  enum class Verdict : std::uint8_t { rounding, unstable, disagreement };

  /// A difference of meaning leaves ONNX Runtime the same distance from float64 on every nudge. Rounding does not.
  bool is_noise() const { return gap <= tolerance + margin * (highest_error - lowest_error); }

  Verdict verdict() const {
    if (!native_off && !ort_off && has_exact) return Verdict::rounding;
    if (has_exact && is_noise() && (!native_off || gap <= most_noise * tolerance)) return Verdict::rounding;
    return is_noise() || gap <= margin * jump ? Verdict::unstable : Verdict::disagreement;
  }

  void note_error(const OutputValues& ort, const OutputValues& exact) {
    if (element >= ort.numbers.size() || !std::isfinite(ort.gap(exact, element))) return;
    const auto error = static_cast<double>(ort.numbers[element] - exact.numbers[element]);
    lowest_error = has_error ? std::min(lowest_error, error) : error;
    highest_error = has_error ? std::max(highest_error, error) : error;
    has_error = true;
  }

  std::size_t output;
  std::size_t element;
  double gap;
  double tolerance;
  bool has_exact = false;
  bool native_off = false;
  bool ort_off = false;
  /// The range of ONNX Runtime's result less the one in float64.
  bool has_error = false;
  double lowest_error = 0;
  double highest_error = 0;
  /// How far ONNX Runtime's own result has moved.
  double jump = 0;
};

Comparison::Comparison(const Model& native, const Model& on_ort, std::function<Model()> in_float64)
    : model_(native), native_(native.context()), ort_(on_ort.context()), in_float64_(std::move(in_float64)) {
  for (const ValueInfo& output : native.outputs()) report_.outputs.push_back({.output = output.name});
}

std::vector<OutputValues> Comparison::exact_results(const Event& event) {
  try {
    if (!exact_) exact_ = in_float64_().context();
    return results_of(model_, *exact_, event);
  } catch (const Error&) {
    return {};
  }
}

void Comparison::add(const Event& event) {
  // The native engine always runs first: it reports an integer division by zero, of which ONNX Runtime would die.
  const std::vector<OutputValues> native = results_of(model_, native_, event);
  const std::vector<OutputValues> reference = results_of(model_, ort_, event);
  std::vector<Difference> found(native.size());
  std::vector<Suspect> suspects;
  for (std::size_t output = 0; output < native.size(); ++output) {
    if (native[output].shape != reference[output].shape) {
      suspects.push_back({output, 0, infinity, 0});
      keep_worst(found[output], infinity, 0);
      continue;
    }
    const std::vector<double> allowed = tolerances(reference[output], model_.outputs()[output]);
    for (std::size_t i = 0; i < allowed.size(); ++i) {
      const double gap = reference[output].gap(native[output], i);
      if (gap > allowed[i]) suspects.push_back({output, i, gap, allowed[i]});
      keep_worst(found[output], gap, allowed[i]);
    }
  }

  const std::vector<OutputValues> exact = suspects.empty() ? std::vector<OutputValues>() : exact_results(event);
  for (Suspect& suspect : suspects) {
    if (exact.empty()) break;
    const auto is_off = [&](const OutputValues& result) {
      const OutputValues& right = exact[suspect.output];
      if (suspect.element >= result.numbers.size()) return result.shape != right.shape;
      return result.gap(right, suspect.element) > suspect.tolerance;
    };
    suspect.has_exact = true;
    suspect.native_off = is_off(native[suspect.output]);
    suspect.ort_off = is_off(reference[suspect.output]);
    suspect.note_error(reference[suspect.output], exact[suspect.output]);
  }
  nudge(event, reference, suspects);

  auto verdict = Suspect::Verdict::rounding;
  for (const Suspect& suspect : suspects) {
    verdict = std::max(verdict, suspect.verdict());
    Difference& output = found[suspect.output];
    if (suspect.verdict() == Suspect::Verdict::disagreement) output.disagreements = 1;
    if (suspect.native_off) output.native_off = 1;
    if (suspect.ort_off) output.ort_off = 1;
  }
  const bool left_out = verdict == Suspect::Verdict::unstable;
  ++(left_out ? report_.unstable : report_.events);
  for (std::size_t output = 0; output < found.size(); ++output) {
    Difference& total = report_.outputs[output];
    total.disagreements += found[output].disagreements;
    total.native_off += found[output].native_off;
    total.ort_off += found[output].ort_off;
    if (!left_out) keep_worst(total, found[output].worst, found[output].tolerance);
  }
}

void Comparison::nudge(const Event& event, const std::vector<OutputValues>& reference, std::vector<Suspect>& suspects) {
  const auto is_explained = [](const Suspect& suspect) { return suspect.verdict() == Suspect::Verdict::rounding; };
  std::mt19937 random;
  for (int tries = 0; tries < nudges && !std::ranges::all_of(suspects, is_explained); ++tries) {
    Event moved = event;
    std::deque<std::vector<float>> floats;
    std::deque<std::vector<double>> doubles;
    for (AnyTensor& input : moved.inputs) {
      if (input.type == ElementType::float32) input.data = nudged(input, floats, random);
      if (input.type == ElementType::float64) input.data = nudged(input, doubles, random);
    }
    std::vector<OutputValues> results;
    try {
      results_of(model_, native_, moved);
      results = results_of(model_, ort_, moved);
    } catch (const Error&) {
      continue;  // A value that had to be exact has moved.
    }
    const std::vector<OutputValues> exact = exact_results(moved);
    for (Suspect& suspect : suspects) {
      const OutputValues& before = reference[suspect.output];
      const OutputValues& now = results[suspect.output];
      if (now.shape != before.shape) {
        suspect.jump = infinity;
      } else if (suspect.element < now.numbers.size()) {
        suspect.jump = std::max(suspect.jump, now.gap(before, suspect.element));
        if (!exact.empty()) suspect.note_error(now, exact[suspect.output]);
      }
    }
  }
}

}  // namespace inloop::detail
