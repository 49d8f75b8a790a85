// Times a threaded RDataFrame loop with no model, with inloop, with five folds, and with a hand-written helper around
// ONNX Runtime.
//
// usage: inloop_rdf_bench FILE TREE MODEL COLUMN...
// Prints each contender's best seconds, by the clock and of CPU. The columns are 4 of float or of RVec<float>, and the
// tree has an `event` number.
#include <TROOT.h>
#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <ctime>
#include <deque>
#include <inloop/rdf.hpp>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

namespace {

using ROOT::RVecF;
using ROOT::RDF::RNode;
using Names = std::vector<std::string>;

Ort::SessionOptions one_thread() {
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1);
  return options;
}

/// What analyses write today: one session, and for each slot one row of buffers that are bound once.
class BoundHelper {
 public:
  BoundHelper(const std::string& path, std::int64_t features, unsigned slots)
      : session_(environment_, path.c_str(), one_thread()) {
    while (slots_.size() < slots) slots_.emplace_back(session_, features);
  }

  template <class... Feature>
  float operator()(unsigned slot, Feature... features) {
    Slot& own = slots_[slot];
    own.input = {features...};
    session_.Run(own.options, own.binding);
    return own.output;
  }

 private:
  struct alignas(128) Slot {
    Slot(Ort::Session& session, std::int64_t features) : binding(session) {
      const auto memory = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
      const std::array<std::int64_t, 2> in{1, features};
      const std::array<std::int64_t, 2> out{1, 1};
      binding.BindInput(session.GetInputNames()[0].c_str(),
                        Ort::Value::CreateTensor(memory, input.data(), features, in.data(), in.size()));
      binding.BindOutput(session.GetOutputNames()[0].c_str(),
                         Ort::Value::CreateTensor(memory, &output, 1, out.data(), out.size()));
    }
    std::array<float, 8> input{};
    float output = 0;
    Ort::RunOptions options;
    Ort::IoBinding binding;
  };

  Ort::Env environment_{ORT_LOGGING_LEVEL_ERROR, "bench"};
  Ort::Session session_;
  std::deque<Slot> slots_;
};

/// Defines "score" as `score(slot, features...)`, for the event or for each of its objects.
template <class Score>
RNode define_by_hand(RNode events, const Names& columns, Score score) {
  if (events.GetColumnType(columns[0]).find("RVec") == std::string::npos) {
    return events.DefineSlot(
        "score", [score](unsigned slot, float a, float b, float c, float d) { return score(slot, a, b, c, d); },
        columns);
  }
  return events.DefineSlot(
      "score",
      [score](unsigned slot, const RVecF& a, const RVecF& b, const RVecF& c, const RVecF& d) {
        RVecF scores(a.size());
        for (std::size_t i = 0; i < a.size(); ++i) scores[i] = score(slot, a[i], b[i], c[i], d[i]);
        return scores;
      },
      columns);
}

struct Contender {
  Contender(const char* label, RNode scored)
      : name(label),
        frame(scored.GetColumnType("score") == "float"
                  ? scored.Define("total", [](float score) { return double{score}; }, {"score"})
                  : scored.Define("total", [](const RVecF& scores) { return double{Sum(scores)}; }, {"score"})) {}

  void run() {
    auto sum = frame.Sum<double>("total");
    const auto start = std::chrono::steady_clock::now();
    const std::clock_t cpu_start = std::clock();
    total = *sum;
    cpu_seconds = std::min(cpu_seconds, static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC);
    seconds = std::min(seconds, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }

  const char* name;
  RNode frame;
  double total = 0;
  double seconds = INFINITY;
  double cpu_seconds = INFINITY;
};

}  // namespace

int main(int argc, char** argv) try {
  const Names columns(argv + std::min(argc, 4), argv + argc);
  if (columns.size() != 4) throw std::invalid_argument("usage: FILE TREE MODEL COLUMN...");
  ROOT::EnableImplicitMT();
  const auto events = [&] { return ROOT::RDataFrame(argv[2], argv[1]); };
  BoundHelper helper(argv[3], std::ssize(columns), events().GetNSlots());
  const Names folds(5, argv[3]);
  std::vector<Contender> contenders{
      {"none", define_by_hand(events(), columns, [](unsigned, auto... features) { return (features + ...); })},
      {"inloop", inloop::rdf::define(events(), "score", inloop::Model(argv[3]), columns)},
      {"ort", define_by_hand(events(), columns, [&](unsigned slot, auto... row) { return helper(slot, row...); })},
      {"folds", inloop::rdf::define(events(), "score", folds, columns, inloop::rdf::Scoring().fold("event % 5"))},
  };
  for (int round = 0; round < 6; ++round) {
    for (Contender& contender : contenders) contender.run();
  }
  if (!(std::abs(contenders[1].total / contenders[2].total - 1) < 1e-5)) throw std::runtime_error("the scores differ");
  for (const Contender& contender : contenders) {
    std::cout << contender.name << ' ' << contender.seconds << ' ' << contender.cpu_seconds << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
