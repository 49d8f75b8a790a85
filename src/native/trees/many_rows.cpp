// Laying a forest out for tables.
#include "native/trees/many_rows.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace inloop::native::trees {
namespace {

/// A leaf's number must fit in a byte.
constexpr std::size_t most_leaves = 256;
/// A larger tree is cut into pieces, each of which also needs up to two tests for each level.
constexpr std::size_t most_depth_to_cut = 64;
/// Keeps the ranks of a block within 512 KiB.
constexpr std::size_t most_scales = 2048;
constexpr std::size_t most_width = 64;

// Cycles for one vector of rows, measured on an AMD EPYC.
constexpr double cycles_per_test = 1.3;
/// Each test also waits for the one before it, which takes longer through AVX-512's mask registers.
constexpr double cycles_of_waiting(std::size_t lanes) { return lanes == 64 ? 7 : 3; }
constexpr double cycles_per_sum = 6;
constexpr double cycles_per_leaf = 0.25;
/// For each row and feature.
constexpr double cycles_per_rank = 7;

/// The kernels compare signed integers, in which zero is 0.
std::int32_t signed_key(std::uint32_t key) { return static_cast<std::int32_t>(key ^ 0x80000000U); }

/// Infinite if the trees are too deep, or if spelling out their shared branches would take too much memory.
double block_cycles(const Trees<float>& trees, std::size_t width, std::size_t features, std::size_t lanes,
                    std::size_t rows) {
  double tests = 0;
  for (const Tree& tree : trees.trees) {
    if (tree.splits >= most_leaves && tree.depth > most_depth_to_cut) return INFINITY;
    tests += static_cast<double>(tree.splits);
  }
  if (tests > static_cast<double>(trees.most_slots)) return INFINITY;
  const double vectors = std::ceil(static_cast<double>(rows) / static_cast<double>(lanes));
  const double sums =
      static_cast<double>(width) * (cycles_per_sum * static_cast<double>(trees.trees.size()) + cycles_per_leaf * tests);
  return tests * (cycles_of_waiting(lanes) + vectors * cycles_per_test) +
         vectors * (sums + cycles_per_rank * static_cast<double>(features * lanes));
}

}  // namespace

class ManyRows::Builder {
 public:
  Builder(const Trees<float>& trees, const Sums& sums, ManyRows& result)
      : trees_(trees), sums_(sums), result_(result), tests_(trees.splits.size()) {}

  /// Returns false if there are too many scales.
  bool add_rankings() {
    std::vector<std::size_t> starts;
    for (std::span<const std::uint32_t> rest = trees_.sorted; !rest.empty() && result_.scales_ <= most_scales;) {
      starts.push_back(result_.thresholds_.size());
      add_ranking(take_feature(trees_, rest));
    }
    for (std::size_t i = 0; i < starts.size(); ++i) result_.rankings_[i].thresholds = &result_.thresholds_[starts[i]];
    return result_.scales_ <= most_scales;
  }

  void add_trees() {
    result_.tests_.reserve(trees_.splits.size());
    std::vector<std::array<std::size_t, 3>> ends = {{}};
    for (std::size_t series = 0; series + 1 < sums_.starts.size(); ++series) {
      for (std::size_t tree = sums_.starts[series]; tree < sums_.starts[series + 1]; ++tree) {
        add_tree(trees_.trees[tree]);
      }
      ends.push_back({result_.sizes_.size(), result_.tests_.size(), result_.weights_.size()});
    }
    for (std::size_t i = 0; i + 1 < ends.size(); ++i) {
      const auto [sizes, tests, weights] = ends[i];
      result_.series_.push_back({std::span(result_.sizes_).subspan(sizes, ends[i + 1][0] - sizes),
                                 result_.tests_.data() + tests, result_.weights_.data() + weights, sums_.width});
    }
  }

 private:
  static constexpr std::uint32_t in_each_byte = 0x01010101;
  /// Stands for the leaves that belong to another piece of the tree.
  static constexpr std::size_t elsewhere = SIZE_MAX;

  /// `sorted` has the splits of one feature.
  void add_ranking(std::span<const std::uint32_t> sorted) {
    std::vector<std::int32_t>& thresholds = result_.thresholds_;
    const std::size_t start = thresholds.size();
    for (const std::uint32_t split : sorted) {
      const std::int32_t threshold = signed_key(trees_.splits[split].threshold);
      if (thresholds.size() == start || thresholds.back() != threshold) thresholds.push_back(threshold);
      tests_[split].rank = static_cast<std::uint32_t>(thresholds.size() - start - 1);
    }
    const std::size_t count = thresholds.size() - start;
    Ranking ranking = {.halvings = static_cast<std::uint32_t>(std::bit_width(count / Ranking::most_pivots)),
                       .feature = static_cast<std::uint32_t>(trees_.splits[sorted[0]].column / columns_per_feature),
                       .scales = static_cast<std::uint32_t>((count - 1) / Ranking::scale_length + 1),
                       .first_scale = {-1, -1}};
    ranking.runs = static_cast<std::uint32_t>((count >> ranking.halvings) + 1);
    thresholds.resize(start + (std::size_t{ranking.runs} << ranking.halvings), INT32_MAX);
    for (const std::uint32_t split : sorted) {
      // Not even NaN lies above the greatest key.
      const bool nan_is_above = trees_.splits[split].column % columns_per_feature == 1 &&
                                trees_.splits[split].threshold != greatest_key<float>;
      std::int32_t& first_scale = ranking.first_scale[nan_is_above ? 1 : 0];
      if (first_scale < 0) {
        first_scale = static_cast<std::int32_t>(result_.scales_);
        result_.scales_ += ranking.scales;
      }
      RowTest& test = tests_[split];
      test.ranks = static_cast<std::uint32_t>((first_scale + test.rank / Ranking::scale_length) * block_rows);
      test.rank = static_cast<std::uint32_t>(test.rank % Ranking::scale_length ^ 0x80U) * in_each_byte;
    }
    result_.rankings_.push_back(ranking);
  }

  /// A large tree is the sum of pieces, each with a range of its leaves and a weight of zero for all the others.
  /// Adding zero changes no bit of a sum that starts from zero.
  void add_tree(const Tree& tree) {
    const std::size_t leaves = tree.splits + 1;
    const std::size_t step = leaves <= most_leaves ? leaves : most_leaves - 2 * tree.depth;
    for (from_ = 0; from_ < leaves; from_ += step) {
      to_ = from_ + step;
      leaves_.clear();
      add_subtree(tree.root, 0, leaves <= most_leaves);
      result_.sizes_.push_back(static_cast<std::uint8_t>(leaves_.size() - 1));
      for (std::size_t target = 0; target < sums_.width; ++target) add_weights(target);
    }
  }

  /// `first` is the number of its first leaf in the whole tree.
  void add_subtree(Link link, std::size_t first, bool is_whole) {
    if (!is_whole && (first >= to_ || first + count_leaves(link) <= from_)) return leaves_.push_back(elsewhere);
    if (is_leaf(link)) return leaves_.push_back(static_cast<std::size_t>(~link));
    const auto next_leaf = [&] { return static_cast<std::uint32_t>(leaves_.size()) * in_each_byte; };
    const auto [left, right] = trees_.splits[link].next;
    const std::size_t position = result_.tests_.size();
    result_.tests_.emplace_back(tests_[link]).first_leaf = next_leaf();
    add_subtree(left, first, is_whole);
    result_.tests_[position].right_leaf = next_leaf();
    add_subtree(right, is_whole ? 0 : first + count_leaves(left), is_whole);
  }

  std::size_t count_leaves(Link link) {
    if (is_leaf(link)) return 1;
    leaf_counts_.resize(trees_.splits.size());
    const auto [left, right] = trees_.splits[link].next;
    if (leaf_counts_[link] == 0) leaf_counts_[link] = count_leaves(left) + count_leaves(right);
    return leaf_counts_[link];
  }

  void add_weights(std::size_t target) {
    for (std::size_t i = 0; i < leaves_.size(); ++i) {
      if (i % LeafWeights::leaves == 0) result_.weights_.emplace_back();
      const float weight = leaves_[i] == elsewhere ? 0 : sums_.weights[leaves_[i] * sums_.width + target];
      if (result_.kernels_.takes_whole_weights) {
        result_.weights_.back().whole[i % LeafWeights::leaves] = weight;
        continue;
      }
      const auto bytes = std::bit_cast<std::array<std::uint8_t, sizeof(float)>>(weight);
      for (std::size_t byte = 0; byte < bytes.size(); ++byte) {
        result_.weights_.back().bytes[byte][i % LeafWeights::leaves] = bytes[byte];
      }
    }
  }

  const Trees<float>& trees_;
  const Sums& sums_;
  ManyRows& result_;
  /// Of each split, without its leaves.
  std::vector<RowTest> tests_;
  std::vector<std::size_t> leaf_counts_;
  // The piece at hand.
  std::size_t from_ = 0;
  std::size_t to_ = 0;
  std::vector<std::size_t> leaves_;
};

std::unique_ptr<const ManyRows> ManyRows::make(const Trees<float>& trees, const Sums& sums, InstructionSet set,
                                               double row_cycles) {
  if (set == InstructionSet::portable || sums.width > most_width) return nullptr;  // It has no byte shuffle.
  auto result = std::make_unique<ManyRows>();
  result->kernels_ = row_kernels(set);
  result->width_ = sums.width;
  const std::size_t lanes = result->kernels_.lanes;
  const auto cycles = [&](std::size_t rows) {
    return block_cycles(trees, sums.width, result->rankings_.size(), lanes, rows);
  };
  const auto pays = [&](std::size_t rows) { return cycles(rows) < row_cycles * static_cast<double>(rows); };
  if (!pays(block_rows)) return nullptr;
  Builder builder(trees, sums, *result);
  if (!builder.add_rankings() || !pays(block_rows)) return nullptr;
  builder.add_trees();
  std::vector<double> by_vectors;
  for (std::size_t rows = lanes; rows <= block_rows; rows += lanes) by_vectors.push_back(cycles(rows));
  // The least cycles for so many rows, of which the first `taken` go across the lanes.
  double least = 0;
  for (std::size_t rows = 1, taken = 0; rows <= block_rows; ++rows) {
    least += row_cycles;
    if (rows > 1 && (by_vectors[(rows - 1) / lanes] < least)) {
      least = by_vectors[(rows - 1) / lanes];
      taken = rows;
    }
    result->rows_taken_[rows] = static_cast<std::uint16_t>(taken);
  }
  return result;
}

void ManyRows::score(const float* rows, std::ptrdiff_t row_step, std::size_t count, void* scratch, float* scores,
                     std::ptrdiff_t score_step) const {
  std::size_t room = scratch_bytes();
  auto* const ranks = static_cast<std::int8_t*>(std::align(alignment, room - alignment, scratch, room));
  auto* const sums = reinterpret_cast<float*>(ranks + block_rows * scales_);
  kernels_.rank(rankings_, rows, row_step, count, ranks);
  for (const RowTrees& series : series_) kernels_.sum(series, ranks, count, sums, scores++, score_step);
}

}  // namespace inloop::native::trees
