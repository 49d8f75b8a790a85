// What a model's file does not tell, from runs on made-up values when booking.
#include "columns/plan/trial.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "columns/plan/models.hpp"
#include "core/element.hpp"

namespace inloop::detail::columns {
namespace {

/// Enough for a model that looks for each member's nearest neighbours.
constexpr std::int64_t trial_length = 32;

/// No value is zero, nor becomes zero as an integer: ONNX Runtime ends the process on an integer division by it.
void set_value(const Feed& feed, std::byte* to, double real, std::int64_t integer) {
  if (feed.type == ElementType::string) {
    *reinterpret_cast<std::string*>(to) = text(integer);
    return;
  }
  if (feed.from_reals) {
    return row_copier(ElementType::float64, feed.info->type)(reinterpret_cast<std::byte*>(&real), 0, to, 0, 1);
  }
  if (feed.info->type == ElementType::boolean) integer = 1;
  feed.from_signed(reinterpret_cast<std::byte*>(&integer), 0, to, 0, 1);
}

Shape trial_shape(const Feed& feed, std::int64_t members) {
  const std::int64_t length = feed.ragged_axis ? std::clamp(members, feed.min_length, feed.max_length) : 1;
  return feed.is_set ? feed.shape_for(length * feed.unit) : feed.shape;
}

Shape try_shape(const Model& model, const std::vector<Feed>& feeds, std::size_t output, std::int64_t members,
                double real) {
  const Lease context = model.lease();
  for (const Feed& feed : feeds) {
    const Shape shape = trial_shape(feed, members);
    auto* const to = static_cast<std::byte*>(context->input(feed.input, feed.info->type, shape));
    for (std::size_t i = 0; i < shape.count(); ++i) set_value(feed, to + (i * element_size(feed.info->type)), real, 1);
  }
  context->run();
  return context->any_output(output).shape;
}

/// A saturated model gives the same for any row, so several sizes of value are tried.
struct Draw {
  double scale;
  bool is_signed;
  std::int64_t integers;  ///< They run from 1 to this.
};
constexpr auto draws =
    std::to_array<Draw>({{1, false, 3}, {1, true, 1}, {30, false, 1}, {3e3, false, 1}, {1e5, true, 1}});

/// Each output's values, with a hash in place of a string.
using Results = std::vector<std::vector<double>>;

class RowTrial {
 public:
  RowTrial(const Model& model, const std::vector<Feed>& feeds, const std::vector<bool>& has_rows,
           const std::vector<std::size_t>& outputs)
      : model_(model), feeds_(feeds), has_rows_(has_rows), outputs_(outputs) {}

  /// Row `kept` has the same values in every run of a draw, and the others depend on `seed`. One row is that row.
  std::optional<Results> run(const Draw& draw, std::int64_t rows, std::int64_t seed) const {
    try {
      const Lease context = model_.lease();
      for (std::size_t i = 0; i < feeds_.size(); ++i) fill(*context, i, draw, has_rows_[i] ? rows : 1, seed);
      context->run();
      Results results;
      for (const std::size_t output : outputs_) results.push_back(numbers_of(context->any_output(output)));
      return results;
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  /// In the middle, so that a sum that runs either way shows.
  static constexpr std::int64_t kept = trial_length / 2;

 private:
  void fill(Context& context, std::size_t index, const Draw& draw, std::int64_t rows, std::int64_t seed) const {
    const Feed& feed = feeds_[index];
    Shape shape = trial_shape(feed, trial_length);
    const std::size_t width = shape.count();
    if (rows > 1) shape[0] = rows;
    auto* to = static_cast<std::byte*>(context.input(feed.input, feed.info->type, shape));
    for (std::int64_t row = 0; row < rows; ++row) {
      const std::int64_t stream = rows == 1 || row == kept ? 0 : (seed * trial_length) + row + 1;
      for (std::size_t i = 0; i < width; ++i, to += element_size(feed.info->type)) {
        const double noise = std::sin(static_cast<double>((stream * 7919) + (index * 104729) + (i * 31) + 1));
        const double size = draw.scale * (1.25 + (2.5 * std::abs(noise)));
        set_value(feed, to, draw.is_signed && noise < 0 ? -size : size,
                  1 + (static_cast<std::int64_t>(size * 1000) % draw.integers));
      }
    }
  }

  static std::vector<double> numbers_of(const AnyTensor& tensor) {
    std::vector<double> numbers(tensor.shape.count());
    if (tensor.type == ElementType::string) {
      const auto* const strings = static_cast<const std::string*>(tensor.data);
      std::transform(strings, strings + numbers.size(), numbers.begin(), std::hash<std::string>());
    } else {
      copy_in({.data = tensor.data, .type = tensor.type, .shape = tensor.shape}, numbers.data(), ElementType::float64);
    }
    return numbers;
  }

  const Model& model_;
  const std::vector<Feed>& feeds_;
  const std::vector<bool>& has_rows_;
  const std::vector<std::size_t>& outputs_;
};

bool is_close(double a, double b, double tolerance) {
  return a == b || (std::isnan(a) && std::isnan(b)) || std::abs(a - b) <= tolerance;
}

bool are_equal(const Results& a, const Results& b) {
  return std::ranges::equal(a, b, [](const auto& x, const auto& y) {
    return std::ranges::equal(x, y, [](double p, double q) { return is_close(p, q, 0); });
  });
}

/// Whether the kept row's results move when the other rows change, or when they go.
bool rows_mix(const std::vector<double>& alone, const std::vector<double>& together,
              const std::vector<double>& changed) {
  // Kernels for one row and for many round differently, in half precision too. Runs of one shape round alike.
  constexpr double between_shapes = 1e-2;
  constexpr double within_a_shape = 1e-6;
  const std::size_t width = alone.size();
  if (changed.size() != together.size()) return true;
  for (std::size_t i = 0; i < width; ++i) {
    double scale = 0;
    for (std::size_t at = i; at < together.size(); at += width) {
      if (std::isfinite(together[at])) scale = std::max(scale, std::abs(together[at]));
    }
    const std::size_t at = (RowTrial::kept * width) + i;
    if (!is_close(together[at], changed[at], within_a_shape * scale)) return true;
    if (!is_close(together[at], alone[i], between_shapes * scale)) return true;
  }
  return false;
}

}  // namespace

std::optional<std::vector<Dimension>> probe_shape(const Model& model, const std::vector<Feed>& feeds,
                                                  std::size_t output) {
  try {
    const Shape first = try_shape(model, feeds, output, trial_length, 2.5);
    const Shape second = try_shape(model, feeds, output, trial_length + 1, -3.5);
    if (first.size() != second.size()) return std::nullopt;
    std::vector<Dimension> axes(first.size());
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      if (first[axis] == second[axis]) axes[axis].length = first[axis];
    }
    return axes;
  } catch (const Error&) {
    return std::nullopt;
  }
}

FirstAxis try_first_axis(const Model& model, const std::vector<Feed>& feeds, const std::vector<bool>& has_rows,
                         const std::vector<std::size_t>& outputs) {
  const RowTrial trial(model, feeds, has_rows, outputs);
  // Its scale makes each row's rounding depend on the others, so only the shapes of its results are a sign.
  const bool trusts_values = !quantises_dynamically(model);
  bool ran_alone = false;
  bool ran_together = false;
  for (const Draw& draw : draws) {
    const std::optional<Results> alone = trial.run(draw, 1, 0);
    const std::optional<Results> together = trial.run(draw, trial_length, 0);
    ran_alone = ran_alone || alone;
    ran_together = ran_together || together;
    if (!alone || !together) continue;
    const std::optional<Results> again = trial.run(draw, trial_length, 0);
    const std::optional<Results> changed = trial.run(draw, trial_length, 1);
    if (!again || !are_equal(*together, *again)) return FirstAxis::unknown;
    for (std::size_t i = 0; changed && i < outputs.size(); ++i) {
      if ((*together)[i].size() != (*alone)[i].size() * trial_length) return FirstAxis::set;
      if (trusts_values && rows_mix((*alone)[i], (*together)[i], (*changed)[i])) return FirstAxis::set;
    }
  }
  if (ran_alone == ran_together) return FirstAxis::unknown;
  if (ran_together) return FirstAxis::set;
  return trial.run(draws[0], 2, 0) ? FirstAxis::unknown : FirstAxis::single;
}

}  // namespace inloop::detail::columns
