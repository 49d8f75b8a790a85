// A product with constant weights: dense layers and convolutions, with what follows them fused in.
#include <algorithm>
#include <bit>
#include <cmath>

#include "native/limits.hpp"
#include "native/primitives/loops.hpp"
#include "native/primitives/packed_matrix.hpp"
#include "native/primitives/primitives.hpp"
#include "native/primitives/products.hpp"

namespace inloop::native {
namespace {

/// An extreme factor could overflow or flush a weight where it would not the sum.
bool is_moderate(double factor) { return std::abs(factor) > 1e-9 && std::abs(factor) < 1e9; }

bool is_power_of_two(double value) {
  int exponent = 0;
  return std::abs(std::frexp(value, &exponent)) == 0.5;
}

/// Whether most weights of every column, zeros aside, use the last byte of their mantissa, as trained ones do. Their
/// products are then rounded. With weights such as 1, -1 or 3 they can be exact, and large terms can cancel exactly.
template <class T>
bool has_long_weights(const Tensor& matrix) {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  const T* const weights = reinterpret_cast<const T*>(matrix.buffer->constant.data()) + matrix.offset.factor;
  std::vector<std::int64_t> lead(matrix.shape[1].factor);
  for (std::int64_t k = 0; k < matrix.shape[0].factor; ++k) {
    for (std::int64_t j = 0; j < std::ssize(lead); ++j) {
      const T weight = weights[k * matrix.strides[0].factor + j * matrix.strides[1].factor];
      if (weight != 0) lead[j] += (std::bit_cast<Bits>(weight) & 0xffU) != 0 ? 1 : -1;
    }
  }
  return std::ranges::min(lead) >= 0 && std::ranges::max(lead) > 0;
}

/// The first input is [rows..., taps..., run], and a second is added to the result.
class Dense final : public Primitive {
 public:
  Dense(Tensor matrix, Method method, Usage usage)
      : matrix_(std::move(matrix)),
        kernels_(matrix_.graph().kernels.of(matrix_.type()).for_rows(matrix_.shape[1].factor)),
        method_(method),
        usage_(usage) {}

  std::string describe() const override {
    return text("dense ", matrix_.shape[0], "x", matrix_.shape[1], method_, fused_);
  }
  std::unique_ptr<Task> task(const Step& step) const override { return std::make_unique<Work>(*this, step); }
  std::int64_t row_multiple() const override { return method_.kind == Method::Kind::dots ? 1 : kernels_.lanes; }
  double work_per_element(const Step& /*step*/) const override {
    return std::min(matrix_.shape[0].hint(), matrix_.shape[1].hint());
  }

  void expect_zeros() override { usage_.many_zeros = true; }
  bool makes_zeros() const override {
    return (product_.rectifier == Rectifier::relu || product_.rectifier == Rectifier::capped) && !activation_.wide;
  }

  bool always_rounds() const override {
    if (!always_rounds_) {
      always_rounds_ =
          matrix_.type() == ElementType::float32 ? has_long_weights<float>(matrix_) : has_long_weights<double>(matrix_);
    }
    return *always_rounds_;
  }

  bool absorb(Step& step, Op op, const Tensor& other, Rounding allowed) override {
    const bool linear = product_.rectifier == Rectifier::none && !activation_.wide;
    const double uniform = other ? uniform_value(other).value_or(NAN) : NAN;
    if (linear && (op == Op::relu || (op == Op::max && uniform == 0))) {
      product_.rectifier = Rectifier::relu;
    } else if (linear && op == Op::prelu && !std::isnan(uniform)) {
      product_.rectifier = Rectifier::leaky;
      product_.parameter = uniform;
    } else if (product_.rectifier == Rectifier::relu && !activation_.wide && op == Op::min && uniform > 0) {
      product_.rectifier = Rectifier::capped;
      product_.parameter = uniform;
    } else if (!other && op != Op::cast && !activation_.wide) {
      activation_ = matrix_.graph().kernels.elementwise(op, matrix_.type(), matrix_.type());
    } else if (!linear || !other || !absorb_linear(step, op, other, allowed)) {
      return false;
    }
    fused_ += text(" + ", op == Op::add && step.inputs.back() != other ? "bias" : name_of(op));
    return true;
  }

  bool absorb_before(Op op, const Tensor& row) override {
    if (method_.kind == Method::Kind::depthwise || row.shape[0] != matrix_.shape[0] || !always_rounds()) return false;
    const std::vector<double> values = constant_values(row);
    std::vector<double> scale = scale_.rows.empty() ? std::vector<double>(values.size(), 1) : scale_.rows;
    std::vector<double> shift(values.size());
    for (std::size_t k = 0; k < values.size(); ++k) {
      if (op == Op::add || op == Op::sub) shift[k] = scale[k] * (op == Op::add ? values[k] : -values[k]);
      if (op == Op::mul || op == Op::div) scale[k] *= op == Op::mul ? values[k] : 1 / values[k];
      // The sum's rounding errors grow with the shift that it has to cancel.
      if (!is_moderate(scale[k]) || !(std::abs(shift[k]) <= 8)) return false;
    }
    scale_.rows = std::move(scale);
    fused_ = text(" after ", name_of(op), fused_);
    if (op == Op::mul || op == Op::div) return true;
    const std::vector<double> weights = constant_values(matrix_);
    bias_.resize(matrix_.shape[1].factor);
    for (std::size_t k = 0; k < shift.size(); ++k) {
      for (std::size_t j = 0; j < bias_.size(); ++j) bias_[j] += shift[k] * weights[k * bias_.size() + j];
    }
    return true;
  }

  void pack(Step& /*step*/) override {
    packed_ = PackedMatrix::of(matrix_, scale_, method_, usage_);
    if (bias_.empty()) return;
    with_native_type(matrix_.type(), [&]<class T>(T) {
      packed_bias_.reserve(bias_.size() * sizeof(T));
      std::ranges::transform(bias_, reinterpret_cast<T*>(packed_bias_.data()), cast_element<T, double>);
    });
    product_.bias = packed_bias_.data();
  }

 private:
  class Work final : public Task {
   public:
    Work(const Dense& dense, const Step& step)
        : product_(dense.product_), dense_(dense), step_(step), loops_(looped(step), step.parallel_axes) {
      const Tensor& x = step.inputs[0];
      taps_.resize(product(part(x.shape, step.parallel_axes, x.rank() - 1)).factor);
      product_.taps = taps_.data();
      product_.tap_count = std::ssize(taps_);
      product_.depth = x.shape.back().factor;
      product_.columns = dense.matrix_.shape[1].factor;
    }

    Call bind(Frame& frame) override {
      if (!loops_.bind(frame)) return {};
      const Tensor& x = step_.inputs[0];
      std::size_t known = 1;
      for (std::size_t axis = x.rank() - 1; axis-- > step_.parallel_axes; known *= x.shape[axis].factor) {
        const std::int64_t stride = frame(x.strides[axis]);
        for (std::size_t i = known; i < known * x.shape[axis].factor; ++i) taps_[i] = taps_[i - known] + stride;
      }
      product_.rows = loops_.length(0);
      product_.out_step = loops_.step(0, 0);
      product_.a_step = loops_.step(1, 0);
      product_.out = loops_.start(0);
      product_.a = loops_.start(1);
      if (step_.inputs.size() > 1) {
        product_.addend_step = loops_.step(2, 0);
        product_.addend_group_step = loops_.step(2, 1);
        product_.addend = loops_.start(2);
      }
      kernel_ = dense_.packed_->bind(product_);
      inner_ = kernel_ == dense_.kernels_.tiles ? 2 : 1;
      product_.more_groups = loops_.length(1) - 1;
      product_.a_group_step = loops_.step(1, 1);
      product_.activation = dense_.activation_.for_count(product_.rows * loops_.length(1) * product_.columns);
      return loops_.depth() <= inner_ ? Call{kernel_, &product_} : call_run(this);
    }

    void run() {
      loops_.for_each(inner_, [&](std::byte* const* at) {
        product_.out = at[0];
        product_.a = at[1];
        if (product_.addend) product_.addend = at[2];
        kernel_(&product_);
      });
    }

   private:
    static std::vector<const Tensor*> looped(const Step& step) {
      std::vector<const Tensor*> operands = {step.outputs.data()};
      for (const Tensor& input : step.inputs) operands.push_back(&input);
      return operands;
    }

    Product product_;
    const Dense& dense_;
    const Step& step_;
    Loops loops_;
    std::vector<std::int64_t> taps_;
    ProductKernel kernel_ = nullptr;
    /// How many of the loops the kernel takes.
    std::size_t inner_ = 1;
  };

  /// The kernels add the bias to the sum and then the addend, so those two keep their bits in that order, as does a
  /// scale that is a power of two. Anything else is regrouped, which costs no more than the sum's own rounding does.
  bool absorb_linear(Step& step, Op op, const Tensor& other, Rounding allowed) {
    const auto may_regroup = [&] { return allowed == Rounding::regrouped && always_rounds(); };
    const bool scales = op == Op::mul || op == Op::div;
    const bool has_addend = step.inputs.size() > 1;
    if (!scales && op != Op::add && op != Op::sub) return false;
    const std::optional<Tensor> row = constant_row(other);
    if (!row) {
      if (op != Op::add || has_addend || !has_contiguous_rows(other)) return false;
      step.inputs.push_back(other);
      return true;
    }
    const std::vector<double> values = constant_values(*row);
    if (scales) {
      if (has_addend || !(std::ranges::all_of(values, is_power_of_two) || may_regroup())) return false;
      std::vector<double> scale = scale_.columns.empty() ? std::vector<double>(values.size(), 1) : scale_.columns;
      for (std::size_t j = 0; j < values.size(); ++j) {
        scale[j] = op == Op::mul ? scale[j] * values[j] : scale[j] / values[j];
      }
      if (!std::ranges::all_of(scale, is_moderate)) return false;
      scale_.columns = std::move(scale);
      for (std::size_t j = 0; j < bias_.size(); ++j) {
        bias_[j] = op == Op::mul ? bias_[j] * values[j] : bias_[j] / values[j];
      }
    } else {
      // Adding a large bias rounds the sum, and a graph may do that on purpose before it takes the bias away again.
      constexpr double largest_merged_bias = 256;
      const auto is_large = [](double bias) { return !(std::abs(bias) <= largest_merged_bias); };
      if ((has_addend || !bias_.empty()) && (!may_regroup() || std::ranges::any_of(bias_, is_large))) return false;
      bias_.resize(values.size());
      for (std::size_t j = 0; j < values.size(); ++j) bias_[j] += op == Op::add ? values[j] : -values[j];
    }
    return true;
  }

  Tensor matrix_;
  const TypedKernels& kernels_;
  Method method_;
  Usage usage_;
  Scale scale_;
  std::vector<double> bias_;
  ElementKernels activation_;
  std::string fused_;
  /// Found when it is first asked for, while the model loads.
  mutable std::optional<bool> always_rounds_;
  /// The fields that no call changes.
  Product product_ = {};
  std::shared_ptr<const PackedMatrix> packed_;
  Storage packed_bias_;
};

/// x as [rows..., taps..., run], with the run contiguous and as long as the layout allows.
Tensor in_runs(const Tensor& x, std::size_t row_axes) {
  const Tensor windows = with_contiguous_rows(x);
  for (std::size_t axis = row_axes;; ++axis) {
    const std::optional<Tensor> merged =
        view_as(windows, concatenated(part(x.shape, 0, axis), {product(part(x.shape, axis))}));
    if (merged && has_contiguous_rows(*merged)) return *merged;
  }
}

}  // namespace

Tensor dense(const Tensor& x, std::size_t axes, const Tensor& matrix, bool depthwise) {
  Graph& graph = x.graph();
  // Weights that are one value repeated cost the file nothing, but fusing and packing spell them out.
  if (matrix.size().factor > matrix.buffer->size.factor) {
    graph.count_packed(4 * matrix.size().factor * matrix.buffer->element_bytes);
  }
  const std::size_t row_axes = x.rank() - axes;
  const Dims rows = part(x.shape, 0, row_axes);
  const Dim count = product(rows);
  // One row for each event: there is no axis but the batch.
  const bool one_row = axes == 1 && product(part(rows, 1)) == 1 &&
                       (count.known() || (count.factor == 1 && count.term->kind == Term::Kind::root));
  Tensor input = depthwise ? with_contiguous_rows(x) : in_runs(x, row_axes);
  const std::int64_t depth = matrix.shape[0].factor;
  // A long window along a waveform is as good as a row. With more channels, whether it is in one piece could depend
  // on padding, and so on the instruction set.
  const bool waveform = x.shape.back() == 1 && input.shape.back() == depth && depth >= 16;
  const std::int64_t channels = waveform ? depth : x.shape.back().factor;
  const Method method = depthwise ? Method{Method::Kind::depthwise}
                                  : Method::of(x.type(), depth, matrix.shape[1].factor, one_row, channels);
  const Usage usage = {.few_rows = axes == 1 && count.hint() <= 3, .many_rows = count.high() > 3};

  if (method.kind == Method::Kind::dots && input.rank() > row_axes + 1) {
    input = reshape(input, concatenated(part(input.shape, 0, input.rank() - 1), {input.shape.back() / 8, 8}));
  }
  if (product(part(input.shape, row_axes, input.rank() - 1)).factor > limits::taps) fail("the window is too large");
  // The rows are taken in the order in which they lie, so that they form as few loops as possible.
  Axes order = axes == 1 ? memory_order({index_axis(input, row_axes)}) : first_axes(row_axes);
  order.push_back(row_axes);
  input = transpose(input, order);

  const auto primitive = std::make_shared<Dense>(matrix, method, usage);
  const Dims shape = concatenated(part(input.shape, 0, row_axes), {matrix.shape[1]});
  const Tensor result = allocate_product({input}, shape, primitive->row_multiple());
  return transpose(graph.add({primitive, {input}, {result}, row_axes}), inverse(order));
}

}  // namespace inloop::native
