// Matrix products of many rows that a ReLU has filled with zeros.
#include <algorithm>
#include <array>

#include "native/kernels/kernels.hpp"
#include "native/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "native/kernels/sparse_tiles.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep

#include "native/kernels/product-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace inloop::native::HWY_NAMESPACE {
namespace {

constexpr std::int64_t lanes = lanes_of<float>;
/// Fewer rows share more zeros, but read the weights more often.
constexpr int tallest = 3;
constexpr int widest = lanes == 16 ? 8 : 4;

/// The inputs that are not zero in some row of a tile.
struct Inputs {
  const std::int32_t* first;
  const std::int32_t* end;
};

/// Writes up to a vector past the list's end.
HWY_INLINE std::int32_t* list_inputs(const float* a, std::int64_t step, std::int64_t height, std::int64_t depth,
                                     std::int32_t* list) {
  const hn::ScalableTag<std::int32_t> tag;
  const std::int32_t* rows[tallest];
  for (std::int64_t i = 0; i < tallest; ++i) {
    rows[i] = reinterpret_cast<const std::int32_t*>(a + std::min(i, height - 1) * step);
  }
  auto positions = hn::Iota(tag, 0);
  const auto end = hn::Set(tag, static_cast<std::int32_t>(depth));
  for (std::int64_t k = 0; k < depth; k += lanes, positions = hn::Add(positions, hn::Set(tag, lanes))) {
    auto any = hn::LoadU(tag, rows[0] + k);
    INLOOP_UNROLL
    for (int i = 1; i < tallest; ++i) any = hn::Or(any, hn::LoadU(tag, rows[i] + k));
    const auto kept = hn::AndNot(hn::Eq(any, hn::Zero(tag)), hn::Lt(positions, end));
    hn::StoreU(hn::Compress(positions, kept), tag, list);
    list += hn::CountTrue(tag, kept);
  }
  return list;
}

template <int Height, int Width>
void tile(const Product& p, std::int64_t row, std::int64_t column, Inputs inputs) {
  const hn::ScalableTag<float> tag;
  const float* a[Height];
  INLOOP_UNROLL
  for (int i = 0; i < Height; ++i) a[i] = static_cast<const float*>(p.a) + (row + i) * p.a_step;
  const float* const panel = p.wide.weights + column * p.depth;
  const std::int64_t step = p.wide.vectors * lanes;
  hn::Vec<decltype(tag)> sums[Height][Width];
  clear<float>(sums);
  for (const std::int32_t* next = inputs.first; next != inputs.end; ++next) {
    const std::int64_t k = *next;
    const float* const w = panel + k * step;
    hn::Vec<decltype(tag)> x[Height];
    INLOOP_UNROLL
    for (int i = 0; i < Height; ++i) x[i] = hn::Set(tag, a[i][k]);
    INLOOP_UNROLL
    for (int j = 0; j < Width; ++j) {
      const auto weights = in_register(hn::LoadU(tag, w + j * lanes));
      INLOOP_UNROLL
      for (int i = 0; i < Height; ++i) sums[i][j] = hn::MulAdd(x[i], weights, sums[i][j]);
    }
  }
  finish(p, Destination<float>::at(p, row, column), sums);
}

template <int... Shapes>
constexpr auto tile_table(std::integer_sequence<int, Shapes...> /*from 0*/) {
  return std::array{tile<Shapes % tallest + 1, Shapes / tallest + 1>...};
}

/// Of a block, whose tiles take one panel after another.
constexpr std::int64_t most_tiles = 16;
constexpr std::int64_t list_room = 2 * max_sparse_depth;

/// Does nothing, and returns false, if too few inputs can be skipped.
HWY_INLINE bool try_block(const Product& p, std::int64_t first, std::int64_t end) {
  static constexpr auto table = tile_table(std::make_integer_sequence<int, tallest * widest>());
  std::int32_t lists[list_room + lanes];
  std::int32_t* starts[most_tiles + 1] = {lists};
  std::int64_t tiles = 0;
  for (std::int64_t row = first; row < end; row += tallest, ++tiles) {
    starts[tiles + 1] = list_inputs(static_cast<const float*>(p.a) + row * p.a_step, p.a_step,
                                    std::min<std::int64_t>(tallest, end - row), p.depth, starts[tiles]);
  }
  constexpr std::int64_t most_percent_kept = 85;
  if (100 * (starts[tiles] - lists) > most_percent_kept * tiles * p.depth) return false;
  for (std::int64_t column = 0; column < p.columns; column += p.wide.vectors * lanes) {
    const std::int64_t last_vector = std::min(p.wide.vectors - 1, (p.columns - column - 1) / lanes);
    for (std::int64_t i = 0, row = first; i < tiles; ++i, row += tallest) {
      const std::int64_t height = std::min<std::int64_t>(tallest, end - row);
      table[last_vector * tallest + height - 1](p, row, column, {starts[i], starts[i + 1]});
    }
  }
  activate<float>(p, first, end - first);
  return true;
}

ProductKernel dense_tiles = nullptr;

void sparse_tiles(const void* argument) {
  const Product& p = *static_cast<const Product*>(argument);
  const std::int64_t usual = tallest * std::min(most_tiles, list_room / p.depth);
  // Where zeros were few, it is a while until they are looked for again.
  constexpr std::int64_t dense_rows = 192;
  for (std::int64_t row = 0; row < p.rows;) {
    const std::int64_t end = std::min(row + usual, p.rows);
    if (try_block(p, row, end)) {
      row = end;
      continue;
    }
    Product part = p;
    const auto to = Destination<float>::at(p, row, 0);
    part.a = static_cast<const float*>(p.a) + row * p.a_step;
    part.out = to.out;
    part.addend = p.addend ? static_cast<const float*>(p.addend) + to.addend : nullptr;
    part.rows = p.rows - row < dense_rows + usual ? p.rows - row : dense_rows;
    dense_tiles(&part);
    row += part.rows;
  }
}

void fill(Kernels& kernels) {
  dense_tiles = kernels.float32.tiles;
  kernels.float32.sparse_tiles = sparse_tiles;
  kernels.float32.sparse_tile_vectors = widest;
}

}  // namespace
}  // namespace inloop::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void inloop::native::add_sparse_tile_kernels(Kernels& kernels, InstructionSet set) {
  INLOOP_FOR_SET(set, fill)(kernels);
}
#endif
