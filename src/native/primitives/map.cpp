// A chain of elementwise operations, run a block at a time while the block is in the cache.
#include "native/primitives/map.hpp"

#include <algorithm>
#include <utility>

#include "native/kernels/copy.hpp"
#include "native/primitives/lane_chain.hpp"
#include "native/primitives/loops.hpp"
#include "native/primitives/primitives.hpp"

namespace inloop::native {

class Map::Work final : public Task {
 public:
  Work(const Map& map, const Step& step)
      : map_(map), step_(step), loops_(looped(map, step), step.outputs[0].rank()), values_(map.offsets_.size()) {
    const std::size_t inputs = step.inputs.size();
    for (std::size_t i = 0; i < inputs; ++i) {
      values_[i] = map.uniform_[i].data();
      if (!values_[i]) sources_.push_back({.value = i, .element_bytes = step.inputs[i].buffer->element_bytes});
    }
    for (const Instruction& instruction : map.instructions) {
      Action& action = actions_.emplace_back(instruction.kernels.for_count(0), &values_[inputs + actions_.size()]);
      for (int i = 0; i < 3; ++i) {
        const Value value = instruction.operands[i < arity(instruction.op) ? i : 0];
        action.operands[i] = &values_[value >= 0 ? value : inputs + ~value];
      }
    }
  }

  Call bind(Frame& frame) override {
    if (!loops_.bind(frame)) return {};
    if (map_.chain && !leave_rows_to_chain(frame)) return {};
    std::byte* const scratch = frame(step_.outputs[1]);
    for (std::size_t i = step_.inputs.size(); i + 1 < values_.size(); ++i) values_[i] = scratch + map_.offsets_[i];
    values_.back() = loops_.start(0);
    // Long rows are taken one at a time, so that a slice or a row that repeats is read where it lies.
    constexpr std::int64_t long_row = 128;
    columns_ = std::min(loops_.length(0), map_.block_);
    rows_ = columns_ >= long_row || loops_.depth() < 2
                ? 1
                : std::min(loops_.length(1) - first_row_, map_.block_ / columns_);
    choose_kernels(rows_ * columns_);
    bool direct = loops_.depth() < 2 && columns_ == loops_.length(0);
    for (std::size_t i = 0; i < sources_.size(); ++i) {
      Source& source = sources_[i];
      const std::int64_t row = loops_.step(i + 1, 1);
      const std::int64_t column = loops_.step(i + 1, 0);
      values_[source.value] = loops_.start(i + 1);
      source.gather = nullptr;
      if ((column == 1 || columns_ == 1) && (rows_ == 1 || row == columns_)) continue;
      direct = false;
      values_[source.value] = scratch + map_.offsets_[source.value];
      source.block = {values_[source.value], nullptr, rows_, columns_, columns_, 1, row, column};
      source.gather = copy_kernel(source.block, source.element_bytes, true);
    }
    if (!direct) return call_run(this);
    return {[](const void* self) { static_cast<const Work*>(self)->execute(static_cast<const Work*>(self)->columns_); },
            this};
  }

  void run() {
    const std::int64_t result_bytes = step_.outputs[0].buffer->element_bytes;
    for (Source& source : sources_) source.block.from = nullptr;
    loops_.for_each(2, [&](std::byte* const* at) {
      for (std::int64_t row = first_row_; row < loops_.length(1); row += rows_) {
        const std::int64_t rows = std::min(rows_, loops_.length(1) - row);
        for (std::int64_t column = 0; column < loops_.length(0); column += columns_) {
          const std::int64_t columns = std::min(columns_, loops_.length(0) - column);
          for (std::size_t i = 0; i < sources_.size(); ++i) {
            const std::int64_t offset = row * loops_.step(i + 1, 1) + column * loops_.step(i + 1, 0);
            fetch(sources_[i], at[i + 1] + offset * sources_[i].element_bytes, rows, columns);
          }
          values_.back() = at[0] + (row * loops_.length(0) + column) * result_bytes;
          execute(rows * columns);
        }
      }
    });
  }

 private:
  /// An input that is read from memory, directly or through a copy into its block.
  struct Source {
    std::size_t value;
    std::int64_t element_bytes;
    CopyKernel gather = nullptr;
    Block block = {};
  };
  struct Action {
    ElementKernel kernel;
    std::byte* const* result;
    std::array<std::byte* const*, 3> operands = {};
  };

  static std::vector<const Tensor*> looped(const Map& map, const Step& step) {
    std::vector<const Tensor*> operands = {step.outputs.data()};
    for (std::size_t i = 0; i < step.inputs.size(); ++i) {
      if (!map.uniform_[i].data()) operands.push_back(&step.inputs[i]);
    }
    return operands;
  }

  /// Returns whether any rows remain. Unless they are a loop of their own, all are computed here too.
  bool leave_rows_to_chain(const Frame& frame) {
    const Dims& shape = step_.outputs[0].shape;
    std::int64_t rows = 1;
    for (std::size_t axis = 0; axis + 1 < shape.size(); ++axis) rows *= frame(shape[axis]);
    const std::int64_t taken = map_.chain->rows_taken(rows);
    first_row_ = loops_.depth() == 2 && loops_.length(0) == frame(shape.back()) ? taken : 0;
    return taken < rows;
  }

  void choose_kernels(std::int64_t count) {
    if (const bool few = count <= ElementKernels::few; std::exchange(few_, few) == few) return;
    for (std::size_t i = 0; i < actions_.size(); ++i) {
      actions_[i].kernel = map_.instructions[i].kernels.for_count(count);
    }
  }

  void fetch(Source& source, std::byte* from, std::int64_t rows, std::int64_t columns) {
    if (!source.gather) {
      values_[source.value] = from;
    } else if (Block& block = source.block; block.from != from || block.rows < rows || block.columns < columns) {
      block.from = from;
      block.rows = rows;
      block.columns = columns;
      source.gather(&block);
    }
  }

  void execute(std::int64_t count) const {
    for (const Action& action : actions_) {
      action.kernel(*action.result, *action.operands[0], *action.operands[1], *action.operands[2], count);
    }
  }

  const Map& map_;
  const Step& step_;
  Loops loops_;
  /// The present block of each input, and then of each result.
  std::vector<std::byte*> values_;
  std::vector<Source> sources_;
  std::vector<Action> actions_;
  std::int64_t first_row_ = 0;
  std::int64_t rows_ = 0;
  std::int64_t columns_ = 0;
  /// Which kernels the actions have.
  bool few_ = true;
};

std::vector<std::int64_t> Map::operations_of(const std::vector<Instruction>& all) {
  std::vector<std::int64_t> operations;
  operations.reserve(all.size());
  for (const Instruction& instruction : all) operations.push_back(static_cast<std::int64_t>(instruction.op));
  return operations;
}

std::string Map::describe() const {
  return "map " + join(instructions, [](const Instruction& instruction) { return name_of(instruction.op); });
}

std::unique_ptr<Task> Map::task(const Step& step) const { return std::make_unique<Work>(*this, step); }

void Map::pack(Step& step) {
  constexpr std::int64_t largest_block = 512;
  block_ = std::clamp<std::int64_t>(step.outputs[0].size().high(), 1, largest_block);
  // An odd number of cache lines, so that the blocks do not all fall in the same sets.
  const std::int64_t block_bytes = (((block_ * 8 + 63) / 64 + 1) | 1) * 64;
  std::int64_t end = 0;
  for (const Tensor& input : step.inputs) {
    Storage& uniform = uniform_.emplace_back();
    offsets_.push_back(end);
    if (!uniform_value(input)) {
      end += block_bytes;
      continue;
    }
    const std::int64_t bytes = input.buffer->element_bytes;
    uniform.reserve(block_ * bytes);
    const Block block = {
        uniform.data(), input.buffer->constant.data() + input.offset.factor * bytes, 1, block_, 0, 1, 0, 0};
    copy_kernel(block, bytes)(&block);
  }

  std::vector<std::size_t> last_reader(instructions.size());
  for (std::size_t i = 0; i < instructions.size(); ++i) {
    for (int j = 0; j < arity(instructions[i].op); ++j) {
      if (instructions[i].operands[j] < 0) last_reader[~instructions[i].operands[j]] = i;
    }
  }
  std::vector<std::int64_t> free;
  for (std::size_t i = 0; i < instructions.size(); ++i) {
    if (free.empty()) free.push_back(std::exchange(end, end + block_bytes));
    offsets_.push_back(free.back());
    free.pop_back();
    for (std::size_t j = 0; j < i; ++j) {
      if (last_reader[j] == i) free.push_back(offsets_[step.inputs.size() + j]);
    }
  }
  step.outputs.push_back(step.outputs[0].graph().scratch(ElementType::boolean, end));
}

}  // namespace inloop::native
