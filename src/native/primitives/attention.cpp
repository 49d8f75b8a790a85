// Running attention a block of queries at a time.
#include "native/primitives/attention.hpp"

#include <algorithm>
#include <cmath>

#include "native/kernels/copy.hpp"
#include "native/primitives/loops.hpp"
#include "native/primitives/primitives.hpp"

namespace inloop::native {
namespace {

enum Input : std::uint8_t { queries, keys, values, first_other };
/// The result, and then working memory: copies of one head's keys and values, and the arrays of one block of queries.
enum Output : std::uint8_t { result, own_keys, own_values, own_queries, scores, sums, totals, slots };

/// The scores of so many keys stay in the first cache from one operation to the next.
constexpr std::int64_t chunk_keys = 64;

using Instructions = std::vector<Map::Instruction>;

class Attention final : public Primitive {
 public:
  Attention(const TypedKernels& kernels, Instructions before, Instructions after)
      : kernels_(kernels), before_(std::move(before)), after_(std::move(after)) {}

  std::string describe() const override {
    std::string words = "attention";
    for (const Map::Instruction& each : before_) words += text(" + ", name_of(each.op));
    for (const Map::Instruction& each : after_) words += text(", then ", name_of(each.op));
    return words;
  }
  Action action() const override { return Action::attention; }
  std::vector<std::int64_t> settings() const override {
    std::vector<std::int64_t> all = Map::operations_of(before_);
    all.push_back(std::ssize(after_));
    return all;
  }
  std::unique_ptr<Task> task(const Step& step) const override { return std::make_unique<Work>(*this, step); }

  std::int64_t widest() const { return AttentionKernels::most_vectors * kernels_.lanes; }
  /// A slot holds a chunk of any element type, and a vector more.
  std::int64_t slot_bytes() const { return chunk_keys * widest() * 8 + std::int64_t{Storage::slack}; }

 private:
  class Work final : public Task {
   public:
    Work(const Attention& how, const Step& step)
        : how_(how), step_(step), loops_(looped(step), step.parallel_axes), others_(step.inputs.size() - first_other) {}

    Call bind(Frame& frame) override {
      const std::size_t axis = step_.parallel_axes;
      const auto matrix = [&](const Tensor& x) {
        return Matrix{frame(x.shape[axis]), frame(x.shape[axis + 1]), frame(x.strides[axis]),
                      frame(x.strides[axis + 1]), x.buffer->element_bytes};
      };
      result_ = matrix(step_.outputs[result]);
      if (!loops_.bind(frame) || result_.rows == 0 || result_.columns == 0) return {};
      for (const Input which : {queries, keys, values}) inputs_[which] = matrix(step_.inputs[which]);
      for (std::size_t i = 0; i < others_.size(); ++i) others_[i] = matrix(step_.inputs[first_other + i]);
      for (std::size_t i = own_keys; i <= slots; ++i) memory_[i] = frame(step_.outputs[i]);
      return call_run(this);
    }

    void run() {
      const std::int64_t lanes = how_.kernels_.lanes;
      const std::int64_t all_vectors = (result_.rows + lanes - 1) / lanes;
      loops_.for_each(0, [&](std::byte* const* at) {
        at_ = at;
        for (const auto& [from, to] : {std::pair(keys, own_keys), std::pair(values, own_values)}) {
          const Matrix& x = inputs_[from];
          copy({memory_[to], at[1 + from], x.rows, x.columns, x.columns, 1, x.row_step, x.column_step}, sizeof(float));
        }
        // Filled for the widest block, an operand that is one value serves every block.
        for (std::size_t i = 0; i < others_.size(); ++i) {
          if (!others_[i].is_uniform() || inputs_[keys].rows == 0) continue;
          const std::int64_t count = std::min(chunk_keys, inputs_[keys].rows) * how_.widest();
          copy({slot(i), at[1 + first_other + i], 1, count, 0, 1, 0, 0}, others_[i].element_bytes);
        }
        for (std::int64_t vector = 0; vector < all_vectors;) {
          // A block of one vector is the slowest, so four vectors of queries become two blocks of two, not three and
          // one.
          const std::int64_t left = all_vectors - vector;
          const std::int64_t vectors = left == 4 ? 2 : std::min(left, AttentionKernels::most_vectors);
          kernels_ = &how_.kernels_.attention[vectors - 1];
          width_ = vectors * lanes;
          first_ = vector * lanes;
          count_ = std::min(width_, result_.rows - first_);
          run_block();
          vector += vectors;
        }
      });
    }

   private:
    struct Matrix {
      bool is_uniform() const { return row_step == 0 && column_step == 0; }
      std::int64_t rows, columns, row_step, column_step, element_bytes;
    };

    static std::vector<const Tensor*> looped(const Step& step) {
      std::vector<const Tensor*> operands = {step.outputs.data()};
      for (const Tensor& input : step.inputs) operands.push_back(&input);
      return operands;
    }

    static void copy(const Block& block, std::int64_t element_bytes, bool overrun = true) {
      if (block.rows != 0 && block.columns != 0) copy_kernel(block, element_bytes, overrun)(&block);
    }

    float* floats(Output which) const { return reinterpret_cast<float*>(memory_[which]); }
    std::byte* slot(std::size_t which) const { return memory_[slots] + which * how_.slot_bytes(); }

    /// Copies some columns of the block's rows of a matrix, so that the queries lie across the lanes.
    void fetch(std::byte* to, const Matrix& x, const std::byte* data, std::int64_t column, std::int64_t columns) const {
      const std::byte* const from = data + (first_ * x.row_step + column * x.column_step) * x.element_bytes;
      copy({to, from, columns, count_, width_, 1, x.column_step, x.row_step}, x.element_bytes);
    }

    /// Takes a chunk of the scores through elementwise operations.
    void apply(const Instructions& instructions, std::int64_t key, std::int64_t count) const {
      float* const chunk = floats(scores) + key * width_;
      for (std::size_t i = 0; i < instructions.size(); ++i) {
        const Map::Instruction& instruction = instructions[i];
        const void* operands[3] = {};
        for (int j = 0; j < arity(instruction.op); ++j) {
          const Map::Value value = instruction.operands[j];
          std::byte* const place = value == 0 ? nullptr : slot(value > 0 ? value - 1 : others_.size() + ~value);
          if (value > 0 && !others_[value - 1].is_uniform()) {
            fetch(place, others_[value - 1], at_[first_other + value], key, count);
          }
          operands[j] = value == 0 ? static_cast<void*>(chunk) : place;
        }
        void* const to = i + 1 == instructions.size() ? static_cast<void*>(chunk) : slot(others_.size() + i);
        instruction.kernels.wide(to, operands[0], operands[1], operands[2], count * width_);
      }
    }

    template <class Use>
    void for_each_chunk(const Use& use) const {
      const std::int64_t all = inputs_[keys].rows;
      for (std::int64_t key = 0; key < all; key += chunk_keys) {
        use(key, std::min(chunk_keys, all - key), floats(scores) + key * width_);
      }
    }

    void run_block() const {
      const std::int64_t depth = inputs_[keys].columns;
      const std::int64_t size = result_.columns;
      float* const total = floats(totals);
      float* const maxima = total + how_.widest();
      std::fill_n(total, width_, 0.0F);
      std::fill_n(maxima, width_, -INFINITY);
      fetch(memory_[own_queries], inputs_[queries], at_[1 + queries], 0, depth);
      for_each_chunk([&](std::int64_t key, std::int64_t count, float* chunk) {
        kernels_->product(chunk, floats(own_keys) + key * depth, depth, 1, floats(own_queries), count, depth, false);
        apply(how_.before_, key, count);
        kernels_->raise_maxima(maxima, chunk, count);
      });
      const auto exponentiate = [&](std::int64_t /*key*/, std::int64_t count, float* chunk) {
        kernels_->exponentiate(total, chunk, maxima, count);
      };
      // Unless something reads the weights, it is the smaller result that is divided by their sum.
      const bool needs_weights = !how_.after_.empty();
      if (needs_weights) for_each_chunk(exponentiate);
      for_each_chunk([&](std::int64_t key, std::int64_t count, float* chunk) {
        if (needs_weights) {
          kernels_->divide(chunk, total, count);
          apply(how_.after_, key, count);
        } else {
          exponentiate(key, count, chunk);
        }
        kernels_->product(floats(sums), floats(own_values) + key * size, 1, size, chunk, size, count, key != 0);
      });
      if (inputs_[keys].rows == 0) {
        std::fill_n(floats(sums), size * width_, 0.0F);
      } else if (!needs_weights) {
        kernels_->divide(floats(sums), total, size);
      }
      std::byte* const to = at_[0] + first_ * result_.row_step * result_.element_bytes;
      copy({to, memory_[sums], count_, size, result_.row_step, result_.column_step, 1, width_}, sizeof(float), false);
    }

    const Attention& how_;
    const Step& step_;
    Loops loops_;
    Matrix result_ = {};
    Matrix inputs_[first_other] = {};
    std::vector<Matrix> others_;
    std::byte* memory_[slots + 1] = {};

    // The present head, and its block of `count_` queries from `first_` on.
    std::byte* const* at_ = nullptr;
    const AttentionKernels* kernels_ = nullptr;
    std::int64_t width_ = 0;
    std::int64_t first_ = 0;
    std::int64_t count_ = 0;
  };

  const TypedKernels& kernels_;
  Instructions before_;
  Instructions after_;
};

}  // namespace

Step attention_step(const AttentionOperands& given) {
  Graph& graph = given.result.graph();
  const std::size_t axes = given.result.rank() - 2;
  const auto primitive = std::make_shared<Attention>(graph.kernels.float32, given.before, given.after);
  const auto floats = [&](const Dim& count) { return graph.scratch(ElementType::float32, count); };
  // The products read and write whole tiles.
  const Dim rows = given.keys.shape[axes] + AttentionKernels::tile_rows;
  const Dim& depth = given.keys.shape.back();
  const Dim& size = given.values.shape.back();
  const std::int64_t width = primitive->widest();
  const std::int64_t slot_count =
      std::ssize(given.others) + std::max(std::ssize(given.before), std::ssize(given.after));
  Tensors inputs = {given.queries, given.keys, given.values};
  inputs.insert(inputs.end(), given.others.begin(), given.others.end());
  return {primitive,
          std::move(inputs),
          {given.result, floats(rows * depth), floats(rows * size), floats(depth * width), floats(rows * width),
           floats((size + AttentionKernels::tile_rows) * width), floats(2 * width),
           graph.scratch(ElementType::uint8, slot_count * primitive->slot_bytes())},
          axes};
}

}  // namespace inloop::native
