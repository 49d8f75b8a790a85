// Constant weights, laid out for the kernels that read them.
#pragma once

#include <memory>
#include <vector>

#include "native/ir/graph.hpp"
#include "native/kernels/kernels.hpp"
#include "native/primitives/integer_matrix.hpp"

namespace inloop::native {

/// How a product with constant weights is summed. It follows from the layer's own lengths, and so fixes the result's
/// bits.
struct Method {
  enum class Kind : std::uint8_t { columns, dots, depthwise, integers };

  /// `one_row` is for a layer that sees one row of each event, where a single long sum would leave the CPU waiting.
  /// `channels` is the part of the depth that each tap of a window has.
  static Method of(ElementType type, std::int64_t depth, std::int64_t columns, bool one_row, std::int64_t channels);

  Kind kind = Kind::columns;
  /// The number of partial sums, for Kind::columns.
  std::int64_t splits = 1;

  bool operator==(const Method&) const = default;
};

std::string to_string(const Method& method);

/// Which calls a matrix is laid out for. It changes the speed, never the result.
struct Usage {
  /// For a product with so many rows in a call.
  static Usage of(const Dim& rows) {
    return {.one_row = rows.low() <= 1 && rows.hint() <= 3, .many_rows = rows.high() > 1};
  }

  bool one_row;
  bool many_rows;
  bool many_zeros;  ///< In the other operand, which a ReLU has made.

  bool operator==(const Usage&) const = default;
};

/// Factors for the rows and the columns of a matrix. Either may be empty.
struct Scale {
  std::vector<double> rows;
  std::vector<double> columns;

  bool operator==(const Scale&) const = default;
};

/// Whether most weights of every column, zeros aside, use the last byte of their mantissa, as trained ones do. Their
/// products are then rounded. With weights such as 1, -1 or 3 they can be exact, and large terms can cancel exactly.
bool looks_trained(const Tensor& matrix);
/// Whether a product with this constant matrix is quicker in integers, and loses little by them.
bool suits_integers(const Tensor& matrix, Usage usage = {});
/// Whether many rows at once gain by leaving out their zeros.
bool skips_zeros_in_tables(const Tensor& matrix, Method method, Usage usage);
/// Row-major, and rounded as a PackedMatrix has them.
Storage scaled_weights(const Tensor& matrix, const Scale& scale);

class PackedMatrix {
 public:
  /// Layers that use the same weights in the same way share them, as the rounds of an unrolled network do.
  static std::shared_ptr<const PackedMatrix> of(const Tensor& matrix, const Scale& scale, Method method, Usage usage);

  PackedMatrix(const Tensor& matrix, const Scale& scale, Method method, Usage usage);

  /// Completes a product whose rows and taps are set, and returns its kernel.
  ProductKernel bind(Product& product) const;
  /// Whether that kernel takes groups of rows.
  bool takes_groups(ProductKernel kernel) const { return kernel == tiles_ || method_.kind == Method::Kind::integers; }
  /// The bytes of working memory that a product with so many rows needs.
  Dim scratch_bytes(const Dim& rows) const;

 private:
  struct Layout {
    Storage storage;
    std::int64_t panel_vectors = 0;
    std::int64_t weight_step = 0;
    std::int64_t panel_step = 0;
  };

  Tensor matrix_;
  Scale scale_;
  Method method_;
  Usage usage_;
  /// For one row, wide panels keep its sums in registers; for many, narrow ones keep a tile's weights together. Either
  /// may be empty, and the other then serves.
  Layout few_;
  Layout many_;
  /// For `sparse_tiles_`, which may be null.
  Layout wide_;
  ProductKernel sparse_tiles_ = nullptr;
  std::unique_ptr<const IntegerMatrix> integers_;
  bool is_finite_ = true;
  ProductKernel tiles_ = nullptr;
  ProductKernel one_row_ = nullptr;
  ProductKernel two_rows_ = nullptr;
  ProductKernel many_rows_ = nullptr;
};

}  // namespace inloop::native
