// Computing equal rows of a product once.
#pragma once

#include "native/kernels/kernels.hpp"

namespace inloop::native {

/// A product's rows as consecutive units, such as the edges of one particle. An input that is padded to a fixed length
/// repeats one unit many times, through every layer.
struct Units {
  std::int64_t rows;  ///< In each.
  std::int64_t element_bytes;
};

/// Gives the bits of `kernel(&product)`, but copies the results of a unit whose operands equal those of the one before.
/// If the product has several groups, they are the units. The kernel must take any number of rows.
void multiply_distinct(ProductKernel kernel, const Product& product, const Units& units);

}  // namespace inloop::native
