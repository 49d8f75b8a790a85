// A benchmark case, and the interface of whatever scores it. Peers' plugins include this header alone.
#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "inloop/tensor.hpp"

namespace bench {

struct Tensor {
  inloop::ElementType type;
  inloop::Shape shape;
  std::byte* data;
  std::size_t bytes;
};

struct Event {
  std::vector<Tensor> inputs;
  std::vector<Tensor> expected;  ///< From a plain ONNX Runtime session.
};

struct Case {
  std::string model;  ///< The path of the ONNX file.
  std::vector<Event> events;
  std::vector<std::byte> storage;  ///< What the tensors point into.
};

/// One way to score an event, from the caller's own inputs into the caller's own outputs.
class Contender {
 public:
  explicit Contender(const Case& subject) : results_(subject.events.front().expected.size()) {
    for (const Event& event : subject.events) {
      for (std::size_t i = 0; i < results_.size(); ++i) {
        if (event.expected[i].bytes > results_[i].size()) results_[i].resize(event.expected[i].bytes);
      }
    }
  }
  virtual ~Contender() = default;

  virtual void score(const Event& event) = 0;
  /// False for a peer that gives a classifier's scores but not its label.
  virtual bool gives_labels() const { return true; }

  std::byte* result(std::size_t output) { return results_[output].data(); }

 protected:
  void keep(const Event& event, std::size_t output, const void* data) {
    std::memcpy(result(output), data, event.expected[output].bytes);
  }

 private:
  std::vector<std::vector<std::byte>> results_;
};

}  // namespace bench

/// What a peer's plugin exports. Throws if the peer cannot take the model.
extern "C" bench::Contender* make_contender(const bench::Case& subject);
