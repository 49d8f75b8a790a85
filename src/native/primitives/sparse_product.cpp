// A product with a constant matrix that is mostly zeros. With a selection matrix, as interaction networks have, it is a
// gather or a segment sum.
#include <algorithm>
#include <cmath>

#include "native/primitives/epilogue.hpp"
#include "native/primitives/loops.hpp"
#include "native/primitives/primitives.hpp"
#include "native/primitives/products.hpp"

namespace inloop::native {
namespace {

/// From [..., inputs, channels] to [..., outputs, channels].
class Sparse final : public Primitive {
 public:
  Sparse(std::int64_t depth, std::vector<std::int32_t> starts, std::vector<SparseProduct::Term> terms)
      : depth_(depth), starts_(std::move(starts)), terms_(std::move(terms)) {}

  std::string describe() const override {
    return text("sparse ", depth_, "x", columns(), ", ", terms_.size(), " weights", epilogue_.describe());
  }
  Action action() const override { return Action::sparse_product; }
  std::vector<std::int64_t> settings() const override { return epilogue_.settings({depth_, columns()}); }
  bool absorb(Op op, const Tensor& other) override { return epilogue_.absorb(op, other); }
  bool makes_zeros() const override { return epilogue_.makes_zeros(); }
  std::unique_ptr<Task> task(const Step& step) const override { return std::make_unique<Work>(*this, step); }
  double work_per_element(const Step& /*step*/) const override {
    return 1 + static_cast<double>(terms_.size()) / static_cast<double>(std::max(depth_, columns()));
  }

 private:
  std::int64_t columns() const { return std::ssize(starts_) - 1; }
  std::int64_t terms_per_row() const {
    const std::int32_t first = starts_[1];
    const auto differs = [&](std::int32_t start, std::int32_t next) { return next - start != first; };
    return first <= 2 && std::ranges::adjacent_find(starts_, differs) == starts_.end() ? first : 0;
  }

  class Work final : public Task {
   public:
    Work(const Sparse& matrix, const Step& step)
        : x_(step.inputs[0]),
          loops_({&step.outputs[0], &x_}, step.parallel_axes),
          product_{.in_rows = matrix.depth_,
                   .out_rows = matrix.columns(),
                   .length = x_.shape.back().factor,
                   .starts = matrix.starts_.data(),
                   .terms = matrix.terms_.data(),
                   .terms_per_row = matrix.terms_per_row(),
                   .epilogue = matrix.epilogue_.values()},
          kernel_(x_.graph().kernels.float32.for_rows(product_.length).sparse_product) {}

    Call bind(Frame& frame) override {
      product_.in_step = frame(x_.strides[x_.rank() - 2]);
      return loops_.bind(frame) ? call_run(this) : Call{};
    }

    void run() {
      loops_.for_each(0, [&](std::byte* const* at) {
        product_.out = reinterpret_cast<float*>(at[0]);
        product_.in = reinterpret_cast<const float*>(at[1]);
        kernel_(product_);
      });
    }

   private:
    const Tensor& x_;
    Loops loops_;
    SparseProduct product_;
    void (*kernel_)(const SparseProduct&);
  };

  std::int64_t depth_;
  std::vector<std::int32_t> starts_;
  std::vector<SparseProduct::Term> terms_;
  EpilogueOperations epilogue_;
};

/// The most weights with which a sparse product should take half the time of a dense one. The costs are cycles on AVX2.
double most_weights(double depth, double columns, double channels) {
  constexpr double per_weight = 1.5;
  constexpr double per_column = 4;
  const double dense = depth * columns * std::max(channels, 2.0) / 16;
  return (dense / 2 / std::ceil(channels / 8) - per_column * columns - depth) / per_weight;
}

}  // namespace

std::optional<Tensor> sparse_product(const Tensor& x, const Tensor& matrix) {
  const std::int64_t depth = matrix.shape[0].factor;
  const std::int64_t columns = matrix.shape[1].factor;
  if (x.type() != ElementType::float32 ||
      depth * columns > std::min<std::int64_t>(matrix.buffer->size.factor, INT32_MAX)) {
    return std::nullopt;
  }
  // A batch and its channels may have been flattened into one axis.
  if (x.rank() == 2 && !x.shape[0].known() && x.shape[0].factor > 1) {
    const Dim channels = x.shape[0].factor;
    const std::optional<Tensor> apart = view_as(x, {*exact_quotient(x.shape[0], channels), channels, x.shape[1]});
    if (const std::optional<Tensor> result = apart ? sparse_product(*apart, matrix) : std::nullopt) {
      Tensor flat = reshape(*result, {x.shape[0], columns});
      if (flat.buffer != result->buffer) {
        set_origin({.kind = Origin::Kind::flattened, .result = flat, .args = {*result}});
      }
      return flat;
    }
  }
  // The lanes run along the axis before the last, unless that may be the batch.
  const std::size_t last = x.rank() - 1;
  const bool has_channels = x.rank() >= 2 && x.shape[last - 1].known() && x.shape[last - 1].factor > 1;
  const double most =
      most_weights(matrix.shape[0].hint(), matrix.shape[1].hint(), has_channels ? x.shape[last - 1].hint() : 1);
  const float* const weights = reinterpret_cast<const float*>(matrix.buffer->constant.data()) + matrix.offset.factor;
  std::vector<std::int32_t> starts = {0};
  std::vector<SparseProduct::Term> terms;
  // Whether it only repeats rows, as one that takes particles to their pairs does. A layer can then come before it.
  bool spreads = has_channels && x.shape[last - 1].factor >= fewest_columns_of_a_piece && columns > 2 * depth;
  for (std::int64_t j = 0; j < columns; ++j) {
    for (std::int32_t k = 0; k < depth; ++k) {
      const float weight = weights[k * matrix.strides[0].factor + j * matrix.strides[1].factor];
      if (weight != 0) terms.push_back({k, weight});
    }
    spreads = spreads && std::ssize(terms) - starts.back() <= 1 && (terms.empty() || terms.back().weight == 1);
    if (static_cast<double>(terms.size()) > most && !spreads) return std::nullopt;
    starts.push_back(static_cast<std::int32_t>(terms.size()));
  }
  const Tensor input = with_contiguous_rows(has_channels ? move_axis(x, last - 1, last) : insert_axis(x, x.rank()));
  const std::size_t axis = input.rank() - 2;
  Dims shape = input.shape;
  shape[axis] = columns;
  const Tensor result = x.graph().add({std::make_shared<Sparse>(depth, std::move(starts), std::move(terms)),
                                       {input},
                                       {x.graph().allocate(x.type(), shape)},
                                       axis});
  if (spreads) set_origin({.kind = Origin::Kind::selection, .result = result, .args = {input, matrix}});
  return has_channels ? move_axis(result, last - 1, last) : index_axis(result, axis + 1);
}

}  // namespace inloop::native
