// Matrix products.
#include "core/element.hpp"
#include "native/lower/node_reader.hpp"

namespace inloop::native {
namespace {

Results gemm(NodeReader& node) {
  const auto operand = [&](std::size_t index, const char* transposed) {
    const Tensor& x = node[index];
    const bool any_rank = index == 0 && node.opset() >= 29 && x.rank() > 0;
    if (x.rank() != 2 && !any_rank) throw ShapeError(text("expected a matrix, got ", x));
    return node.flag(transposed) && x.rank() > 1 ? swap_last_two(x) : x;
  };
  const auto scaled = [](const Tensor& x, float factor) {
    if (factor != 1 && !is_floating(x.type())) fail("scaling integers is not supported");
    return factor == 1 ? x : x * factor;
  };
  Tensor result = scaled(matmul(operand(0, "transA"), operand(1, "transB")), node.real("alpha", 1));
  const Tensor addend = node.optional(2);
  const float beta = node.real("beta", 1);
  return addend && beta != 0 ? result + broadcast_to(scaled(addend, beta), result.shape) : result;
}

const Operators operators = {
    {"Gemm", gemm},
    {"MatMul", [](NodeReader& node) -> Results { return matmul(node[0], node[1]); }},
};

}  // namespace
}  // namespace inloop::native
