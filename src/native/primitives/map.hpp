// A chain of elementwise operations, run a block at a time while the block is in the cache.
#pragma once

#include <array>
#include <vector>

#include "native/ir/step.hpp"
#include "native/kernels/kernels.hpp"

namespace inloop::native {

class LaneChain;

/// The inputs all have the shape of the output, which is row-major.
class Map final : public Primitive {
 public:
  /// Refers to input i as i, and to the result of instruction i as ~i.
  using Value = int;

  struct Instruction {
    Op op;
    ElementKernels kernels;
    std::array<Value, 3> operands;
  };

  static std::vector<std::int64_t> operations_of(const std::vector<Instruction>& all);

  explicit Map(std::vector<Instruction> all) : instructions(std::move(all)) {}

  std::string describe() const override;
  Action action() const override { return Action::map; }
  std::vector<std::int64_t> settings() const override { return operations_of(instructions); }
  std::unique_ptr<Task> task(const Step& step) const override;
  bool makes_zeros() const override { return instructions.back().op == Op::relu; }
  void pack(Step& step) override;
  double work_per_element(const Step& /*step*/) const override { return static_cast<double>(instructions.size()); }

  /// The last gives the output.
  std::vector<Instruction> instructions;
  /// Layers that do this step's work for the rows that they take. May be null.
  std::shared_ptr<const LaneChain> chain;

 private:
  class Work;

  std::int64_t block_ = 0;
  /// For each input that is one constant: a block full of it.
  std::vector<Storage> uniform_;
  /// Where in the scratch each input, and then each result, has its block.
  std::vector<std::int64_t> offsets_;
};

/// Null if the step is not a map.
inline Map* map_of(const Step& step) {
  return step.primitive && step.primitive->action() == Action::map ? static_cast<Map*>(step.primitive.get()) : nullptr;
}

}  // namespace inloop::native
