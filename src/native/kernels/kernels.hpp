// The table of kernels for one instruction set.
//
// The order of every sum depends on the operator's own lengths alone, never on the vector width or the number of rows.
// Kernels work in whole vectors: they read, and where it is noted write, up to Storage::slack bytes past a row's end.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "core/text.hpp"
#include "inloop/options.hpp"
#include "inloop/tensor.hpp"
#include "native/kernels/op.hpp"

namespace inloop::native {

/// `count` contiguous elements; may write past them. `out` may be one of the operands if it has their type.
using ElementKernel = void (*)(void* out, const void* a, const void* b, const void* c, std::int64_t count);

enum class Rectifier : std::uint8_t { none, relu, leaky, capped };

constexpr std::int64_t round_up(std::int64_t count, std::int64_t multiple) {
  return (count + multiple - 1) / multiple * multiple;
}

struct IntegerWeights;

/// A second layout of a product's weights, in the panels of `sparse_tiles`.
struct WidePanels {
  const float* weights;
  std::int64_t vectors;
};

/// out = activation(rectifier(a x weights + bias + addend)). Steps are in elements. Each row of `out` is written up to
/// a whole number of vectors.
struct Product {
  const void* a;
  const void* weights;
  void* out;
  const void* bias;    ///< May be null.
  const void* addend;  ///< May be null.
  ElementKernel activation;
  std::int64_t rows;
  std::int64_t columns;
  /// A row of `a` is `tap_count` runs of `depth` elements, which start at the offsets `taps`.
  std::int64_t depth;
  std::int64_t tap_count;
  const std::int64_t* taps;
  std::int64_t a_step;
  std::int64_t out_step;
  std::int64_t addend_step;
  /// `tiles` and `integer_tiles` alone repeat the rows in this many more groups, which follow one another in `out`.
  std::int64_t more_groups;
  std::int64_t a_group_step;
  std::int64_t addend_group_step;
  /// The weights are panels of `panel_vectors` vectors of columns; each has one row for each element of a row of `a`.
  std::int64_t panel_vectors;
  std::int64_t panel_step;
  std::int64_t weight_step;
  /// A leaky rectifier's slope, or a capped one's largest result.
  double parameter;
  Rectifier rectifier;
  /// A kernel for one row may take the panels from the last to the first. A caller that turns this over between
  /// products finds the first of them still in the cache.
  bool backwards;
  /// For `integer_tiles`, with the working memory of IntegerScratch.
  const IntegerWeights* integers;
  void* scratch;
  /// For `sparse_tiles`.
  WidePanels wide;
};

/// Takes a Product.
using ProductKernel = void (*)(const void*);

/// The longest row whose zeros can be skipped.
inline constexpr std::int64_t max_sparse_depth = 2048;
/// The most vectors of columns that the row kernels hold in registers.
constexpr std::int64_t max_row_vectors(std::int64_t splits) { return splits == 1 ? 14 : 8 / splits; }

/// `rows` rows of `length` contiguous elements, `step` elements apart.
struct Rows {
  const void* in;
  void* out;
  std::int64_t rows;
  std::int64_t length;
  std::int64_t step;
};

enum class Reduction : std::uint8_t { sum, min, max, product };

struct Normalization {
  bool centre;
  double epsilon;
  const void* scale;  ///< May be null, as may the shift.
  const void* shift;
};

/// An activation of a recurrent layer: Op::sigmoid, tanh or relu, or Op::min for clamp(alpha x + beta, 0, 1).
struct Gate {
  Op op;
  float alpha = 0;
  float beta = 0;

  bool operator==(const Gate&) const = default;
};

/// One time step of some rows. In `inputs` and `recurrent`, a row's gates lie side by side, in ONNX's order. The other
/// arrays are planes: their rows are `pitch` apart, and they are written up to `plane` elements.
struct Cells {
  const float* const* inputs;  ///< For each row: the input's part of each gate, with the biases.
  const float* recurrent;      ///< The hidden state's part.
  const float* peepholes;      ///< May be null.
  float* hidden;
  float* state;  ///< An LSTM's cell state. For a GRU that resets first, the hidden state once it is reset.
  float* gates;  ///< Four planes of working memory, and a vector more.
  std::int64_t rows;
  std::int64_t size;
  std::int64_t pitch;
  std::int64_t plane;  ///< A whole number of vectors.
  std::int64_t recurrent_step;
  float clip;  ///< 0 for none.
  Gate activations[3];
};

/// Attention, for a block of queries that lie across the lanes of some vectors. Each array but `a` has rows of that
/// many vectors.
struct AttentionKernels {
  static constexpr std::int64_t most_vectors = 3;
  /// `product` reads and writes up to this many rows, less one, past the last.
  static constexpr std::int64_t tile_rows = 8;

  /// out[i] = the sum over k of a[i * row_step + k * depth_step] * b[k], which starts from out[i] if it `continues`.
  void (*product)(float* out, const float* a, std::int64_t row_step, std::int64_t depth_step, const float* b,
                  std::int64_t rows, std::int64_t depth, bool continues);
  void (*raise_maxima)(float* maxima, const float* scores, std::int64_t rows);
  /// Replaces each score by exp(score - maximum), and adds that to the sums.
  void (*exponentiate)(float* sums, float* scores, const float* maxima, std::int64_t rows);
  void (*divide)(float* values, const float* sums, std::int64_t rows);
};

/// rectifier((x + shift) * scale + bias), with a value of each for every column, each rounded on its own.
struct Epilogue {
  const float* shift;  ///< If null, so are the next two.
  const float* scale;
  const float* bias;
  bool relu;
};

/// Row i of `out` is the epilogue of row `indices[i]` of `table` plus row i of `addend`. Steps are in elements.
struct GatheredSum {
  const float* table;
  const std::int64_t* indices;
  const float* addend;
  float* out;  ///< Each row is written up to a whole number of vectors.
  std::int64_t rows;
  std::int64_t length;
  std::int64_t table_rows;
  std::int64_t table_step;
  std::int64_t index_step;
  std::int64_t addend_step;
  std::int64_t out_step;
  Epilogue epilogue;
};

/// A layer for rows that lie across the lanes. Term k goes to partial sum k % splits, and those are added in halves.
struct LaneLayer {
  /// Inputs and columns together, so that a block of both stays in the first cache.
  static constexpr std::int64_t most_features = 160;

  const void* weights;  ///< Row-major.
  const void* bias;
  ElementKernel activation;
  std::int64_t depth;
  std::int64_t columns;
  std::int64_t splits;
  double parameter;
  Rectifier rectifier;
  /// Inputs that are zero in a whole block are left out. It needs finite weights, and a single sum.
  bool skips_zeros;
};

/// Adds, subtracts, multiplies by or divides by a constant for each feature.
struct LaneScaling {
  Op op;
  const void* constants;
};

/// Rows through several layers, a block of them at a time. Steps are in elements.
struct LaneProduct {
  /// The bytes that a block has for each feature.
  static constexpr std::int64_t block_bytes = 256;

  const LaneLayer* layers;
  std::int64_t layer_count;
  /// These come before the layers.
  const LaneScaling* scalings;
  std::int64_t scaling_count;
  const void* in;
  void* out;
  std::int64_t rows;
  std::int64_t in_step;
  std::int64_t out_step;
  /// Room for the inputs and the results of any layer, in turn.
  void* blocks[2];
};

/// Row j of `out` is the weighted sum of the rows of `in` that the terms from `starts[j]` to `starts[j + 1]` name. As
/// in a dense product, a value that is not finite makes a NaN of the sums that give it no weight.
struct SparseProduct {
  struct Term {
    std::int32_t row;
    float weight;
  };

  const float* in;
  float* out;  ///< Contiguous, and written past its end.
  std::int64_t in_rows;
  std::int64_t out_rows;
  std::int64_t length;
  std::int64_t in_step;
  const std::int32_t* starts;
  const Term* terms;
  /// 1 or 2 if every row of `out` has that many terms, and otherwise 0.
  std::int64_t terms_per_row;
  Epilogue epilogue;
};

struct TypedKernels {
  /// The table for rows of this length. Lanes that hold nothing take time and room all the same.
  const TypedKernels& for_rows(std::int64_t length) const { return length <= narrow->lanes ? *narrow : *this; }
  /// The table for one row at a time. Up to eight narrow vectors, its time is the latency of each sum.
  const TypedKernels& for_one_row(std::int64_t length) const { return length <= 8 * narrow->lanes ? *narrow : *this; }

  std::int64_t lanes;
  /// The width of a panel that suits `tiles` best.
  std::int64_t tile_vectors;
  /// The table of narrow_instruction_set(), which gives the same bits.
  const TypedKernels* narrow;
  /// Null where plain_kernel() serves.
  ElementKernel elementwise[op_count];

  /// Many rows, each sum taken in order.
  ProductKernel tiles;
  /// Row by row, with a single tap. Term k goes to partial sum k % splits, and those are added in halves.
  ProductKernel (*by_row)(std::int64_t splits, std::int64_t panel_vectors, bool one_panel);
  /// As by_row with one sum, but weights whose input is zero are not read. They must be finite.
  ProductKernel sparse_rows;
  /// Up to four columns, with eight partial sums. In float32 there may be several taps, each of depth 8. The weights
  /// are transposed, `weight_step` apart and padded with zeros to a multiple of eight. Rows of `out` need no padding.
  ProductKernel dots;
  /// Column j of the result reads only element j of each tap.
  ProductKernel depthwise;
  void (*across_lanes)(const LaneProduct&);

  // Element k goes to partial result k % 8, and those are combined in halves. There is none for Reduction::product.
  /// One result for each row.
  void (*reduce_rows[3])(const Rows&);
  /// One result for each of the `length` columns; writes past the end.
  void (*reduce_columns[3])(const Rows&);

  // These write contiguous rows, and past the end. There is no softmax in float64.
  void (*softmax)(const Rows&, bool logarithm);
  void (*normalize)(const Rows&, const Normalization&);

  // For float32 alone.
  /// As `tiles`, in 16-bit integers. A row that those cannot hold is left to `tiles`, so both kinds of weights are set.
  ProductKernel integer_tiles;
  /// As `tiles` with a single tap and no groups, but a few rows skip the inputs that are zero in all of them. The
  /// weights must be finite.
  ProductKernel sparse_tiles;
  /// The most vectors in one of its panels.
  std::int64_t sparse_tile_vectors;
  void (*sparse_product)(const SparseProduct&);
  void (*gathered_sum)(const GatheredSum&);
  /// For blocks of one vector, of two, and so on.
  AttentionKernels attention[AttentionKernels::most_vectors];
  void (*rnn)(const Cells&);
  void (*lstm)(const Cells&);
  void (*gru)(const Cells&);
  /// The two halves of a GRU that resets first. Between them, `recurrent` becomes the product of the reset state.
  void (*gru_reset)(const Cells&);
  void (*gru_update)(const Cells&);
};

/// One elementwise operation. A few elements take the narrow kernel, as one row of a product does, since a load that is
/// wider than the store before it must wait for the cache.
struct ElementKernels {
  static constexpr std::int64_t few = 64;
  ElementKernel for_count(std::int64_t count) const { return count <= few ? narrow : wide; }

  ElementKernel wide = nullptr;
  ElementKernel narrow = nullptr;
};

struct Kernels {
  TypedKernels float32;
  TypedKernels float64;
  /// Element i of each row of `out`, which has `r.length` of them, is element `positions[i]` of that of `in`. There are
  /// float32.lanes positions, each less than that; writes past the end.
  void (*pick)(const Rows& r, const std::int32_t* positions);
  /// Writes each key's rank in ascending order, ties by position, and past the end. No key is INT32_MIN or INT32_MAX.
  void (*rank)(const std::int32_t* keys, std::int32_t count, std::int32_t* ranks);

  /// Throws unless the type is floating.
  const TypedKernels& of(ElementType type) const;
  /// `type` is that of the last operand, and `result` matters to Op::cast alone. Throws if there is no such kernel.
  ElementKernels elementwise(Op op, ElementType type, ElementType result) const;
};

/// The widest instruction set of this machine that is not above `cap`, or else its narrowest.
InstructionSet widest_instruction_set(InstructionSet cap);
/// AVX2 for AVX-512, unless the build is for the latter alone, and otherwise `set` itself.
InstructionSet narrow_instruction_set(InstructionSet set);
const Kernels& kernels_for(InstructionSet set);

/// A plain loop, for any instruction set; null if the operation does not apply to the type.
ElementKernel plain_kernel(Op op, ElementType type, ElementType result);

/// Returns `use(T{})` for the C++ type of an element type that the native engine computes with.
template <class Use>
auto with_native_type(ElementType type, const Use& use) {
  switch (type) {
    case ElementType::float32:
      return use(float{});
    case ElementType::float64:
      return use(double{});
    case ElementType::int32:
      return use(std::int32_t{});
    case ElementType::int64:
      return use(std::int64_t{});
    case ElementType::int8:
      return use(std::int8_t{});
    case ElementType::uint8:
      return use(std::uint8_t{});
    case ElementType::boolean:
      return use(bool{});
    default:
      fail("computing with the element type ", type, " is not supported");
  }
}

/// A cast that is defined for every value, as on x86: one that an int32 or an int64 cannot hold becomes its lowest, and
/// a byte is the low part of an int32.
template <class To, class From>
To cast_element(From value) {
  if constexpr (std::is_floating_point_v<From> && sizeof(To) == 1 && !std::is_same_v<To, bool>) {
    return static_cast<To>(cast_element<std::int32_t>(value));
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> && !std::is_same_v<To, bool>) {
    constexpr To lowest = std::numeric_limits<To>::min();
    if (!(value >= static_cast<From>(lowest) && value < -static_cast<From>(lowest))) return lowest;
  }
  return static_cast<To>(value);
}

[[noreturn]] void throw_bad_index(std::int64_t index, std::int64_t length);

/// Checks an index that may count from the end.
inline std::int64_t wrap_index(std::int64_t index, std::int64_t length) {
  const std::int64_t wrapped = index < 0 ? index + length : index;
  if (static_cast<std::uint64_t>(wrapped) >= static_cast<std::uint64_t>(length)) throw_bad_index(index, length);
  return wrapped;
}

}  // namespace inloop::native
