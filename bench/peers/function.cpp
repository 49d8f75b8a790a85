// The plugin of a peer that compiles a model into one function, from a row of floats to a row of scores.
#include <cstddef>

#include "../harness/contender.hpp"

extern "C" void score_row(const float* features, float* scores);

namespace {

class FunctionContender final : public bench::Contender {
 public:
  explicit FunctionContender(const bench::Case& subject) : Contender(subject) {}

  void score(const bench::Event& event) override {
    score_row(reinterpret_cast<const float*>(event.inputs[0].data),
              reinterpret_cast<float*>(result(event.expected.size() - 1)));
  }
  bool gives_labels() const override { return false; }
};

}  // namespace

bench::Contender* make_contender(const bench::Case& subject) { return new FunctionContender(subject); }
