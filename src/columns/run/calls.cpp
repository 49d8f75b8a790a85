// Giving one model its rows of a batch, in runs that have one shape.
#include "columns/run/calls.hpp"

#include <cstring>
#include <utility>

#include "columns/run/fill.hpp"
#include "rows/batching.hpp"

namespace inloop::detail::columns {
namespace {

/// Of thousands of features, still so many rows are filled together: each column then gives whole cache lines.
constexpr std::int64_t least_wide_rows = 32;

template <class T>
void append(std::string& bytes, const T& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

}  // namespace

std::byte* shape_input(ContextState& context, const FedModel& fed, const Feed& feed, const Shape& row,
                       std::int64_t rows) {
  const auto memory = [&](const Shape& shape) {
    void* const data =
        feed.type == feed.info->type ? context.input(feed.input, feed.type, shape) : context.float64_input(shape);
    return static_cast<std::byte*>(data);
  };
  if (rows == 1) return memory(row);
  Shape shape{rows};
  for (std::size_t axis = fed.adds_row_axis ? 0 : 1; axis < row.size(); ++axis) shape.push_back(row[axis]);
  return memory(shape);
}

void ModelCalls::count_members(Run rows) {
  const Coordinates coordinates = rows_.coordinates(plan_.row_depth);
  const std::size_t feeds = fed_->feeds.size();
  counts_.resize(coordinates.count * feeds);
  for (const std::int64_t row : rows) {
    for (std::size_t i = 0; i < feeds; ++i) {
      const Feed& feed = fed_->feeds[i];
      counts_[(row * feeds) + i] = feed.is_set ? members_.count(feed, coordinates[row]) : 0;
    }
  }
}

int ModelCalls::compare_lengths(std::int64_t a, std::int64_t b) const {
  const std::size_t feeds = fed_->feeds.size();
  for (std::size_t i = 0; i < feeds; ++i) {
    const std::int64_t first = fed_->feeds[i].padded(counts_[(a * feeds) + i]);
    const std::int64_t second = fed_->feeds[i].padded(counts_[(b * feeds) + i]);
    if (first != second) return first < second ? -1 : 1;
  }
  return 0;
}

/// Returns the bytes of all the row's inputs.
std::size_t ModelCalls::shape_inputs(std::int64_t row) {
  std::size_t bytes = 0;
  for (std::size_t i = 0; i < shapes_.size(); ++i) {
    const Feed& feed = fed_->feeds[i];
    if (feed.is_set) shapes_[i] = feed.shape_for(feed.padded(counts_[(row * shapes_.size()) + i]));
    bytes += shapes_[i].count() * feed.element_bytes;
  }
  return bytes;
}

void ModelCalls::score(const FedModel& fed, std::span<std::int64_t> rows, std::vector<Scores>* scores) {
  if (std::exchange(fed_, &fed) != &fed) {
    shapes_.clear();
    for (const Feed& feed : fed.feeds) shapes_.push_back(feed.shape);
  }
  scores_ = scores;
  repeats_.clear();
  if (plan_.calls == Calls::varied_batches) memo_.clear();
  const bool has_sets = std::ranges::any_of(fed.feeds, &Feed::is_set);
  if (has_sets) {
    count_members(rows);
    // Also without a batched model: a call of the last one's shape binds nothing anew.
    std::ranges::sort(rows, [&](std::int64_t a, std::int64_t b) {
      const int order = compare_lengths(a, b);
      return order != 0 ? order < 0 : a < b;
    });
  }
  const bool has_members =
      std::ranges::any_of(fed.feeds, [](const Feed& f) { return f.is_set && f.features.size() > 1; });
  const std::int64_t call_bytes = has_members ? set_call_bytes : row_call_bytes;
  const std::int64_t least = has_sets ? 1 : least_wide_rows;
  while (!rows.empty()) {
    const auto row_bytes = static_cast<std::int64_t>(shape_inputs(rows[0]));
    std::int64_t count = fed.batched ? rows_per_call(std::ssize(rows), row_bytes, call_bytes, least) : 1;
    while (has_sets && compare_lengths(rows[0], rows[count - 1]) != 0) --count;
    const Run run = rows.first(count);
    if (!scores) {
      stage(run);
    } else if (plan_.reuses_scores && std::cmp_less_equal(row_bytes, fed.model.options().max_workspace_bytes)) {
      call_for_new_rows(run, row_bytes);
    } else {
      call(run, row_bytes, [&](std::size_t i, Run part, std::size_t, std::byte* to) { fill(i, part, to); });
    }
    rows = rows.subspan(count);
    if (plan_.calls == Calls::batches) poll_interrupt();
  }
  for (const auto& [first, later] : repeats_) {
    for (Scores& each : *scores) each.copy(first, later);
  }
}

void ModelCalls::fill(std::size_t index, Run rows, std::byte* to) {
  const Feed& feed = fed_->feeds[index];
  if (!feed.is_set) return fill_rows(feed, rows_.select(plan_.row_depth, rows), plan_.row_depth, to);
  const Coordinates coordinates = rows_.coordinates(plan_.row_depth);
  const std::size_t row_bytes = shapes_[index].count() * feed.element_bytes;
  for (std::size_t i = 0; i < rows.size(); ++i, to += row_bytes) {
    const Coordinate coordinate = coordinates[rows[i]];
    const std::int64_t count = counts_[(rows[i] * shapes_.size()) + index];
    if (i > 0 && feed.members.level == 1 && feed.type != ElementType::string &&
        coordinate.event == coordinates.at[0][rows[i - 1]]) {
      copy_bytes(to, to - row_bytes, row_bytes);
    } else {
      fill_set(feed, members_.coordinates(feed, coordinate, count), feed.padded(count), to);
    }
  }
}

/// `fill_input` gets an input's position, some of the rows, their position among all, and the memory to fill.
template <class Fill>
void ModelCalls::call(Run rows, std::int64_t row_bytes, const Fill& fill_input) {
  const auto call_model = [&](ContextState& context, std::int64_t first, std::int64_t count) {
    const Run part = rows.subspan(first, count);
    if (fed_->selects_outputs) {
      context.want_outputs(false);
      for (const std::size_t output : plan_.outputs) context.want_output(output);
    }
    for (std::size_t i = 0; i < shapes_.size(); ++i) {
      fill_input(i, part, first, shape_input(context, *fed_, fed_->feeds[i], shapes_[i], count));
    }
    context.run();
    for (std::size_t i = 0; i < scores_->size(); ++i) {
      const Pick& pick = plan_.picks[i];
      (*scores_)[i].store(pick.find_values(context.output(pick.output), count), part);
    }
  };
  Batcher(ModelState::of(fed_->model), fed_->batched, call_model).run(0, std::ssize(rows), row_bytes);
}

void ModelCalls::stage(Run rows) {
  staged_.resize(std::max(staged_.size(), shapes_.size()));
  for (std::size_t i = 0; i < shapes_.size(); ++i) {
    staged_[i].reserve(rows.size() * bytes_of(i));
    fill(i, rows, staged_[i].data());
  }
}

/// A row's key is its model, and the shapes and bytes of its inputs.
void ModelCalls::call_for_new_rows(Run rows, std::int64_t row_bytes) {
  const bool is_within_batch = plan_.calls == Calls::varied_batches;
  stage(rows);
  keys_.clear();
  new_rows_.clear();
  new_positions_.clear();
  for (std::size_t position = 0; position < rows.size(); ++position) {
    const std::int64_t row = rows[position];
    const std::size_t start = keys_.size();
    append(keys_, fed_ - plan_.models.data());
    for (std::size_t i = 0; i < shapes_.size(); ++i) {
      if (fed_->feeds[i].is_set) append(keys_, bytes_of(i));
      keys_.append(reinterpret_cast<const char*>(staged_[i].data()) + (position * bytes_of(i)), bytes_of(i));
    }
    const std::string_view key = std::string_view(keys_).substr(start);
    std::optional<std::string_view> value =
        is_within_batch ? memo_.add(key, {reinterpret_cast<const char*>(&row), sizeof row}) : memo_.find(key);
    if (value || is_within_batch) keys_.resize(start);
    if (!value) {
      new_rows_.push_back(row);
      new_positions_.push_back(position);
    } else if (is_within_batch) {
      std::memcpy(&repeats_.emplace_back(0, row).first, value->data(), sizeof row);
    } else {
      for (Scores& scores : *scores_) value->remove_prefix(scores.restore(*value, row));
    }
  }
  if (new_rows_.empty()) return;

  call(new_rows_, row_bytes, [&](std::size_t i, Run part, std::size_t first, std::byte* to) {
    const std::size_t bytes = bytes_of(i);
    for (std::size_t k = 0; k < part.size(); ++k) {
      copy_bytes(to + (k * bytes), staged_[i].data() + (new_positions_[first + k] * bytes), bytes);
    }
  });
  const std::size_t key_size = keys_.size() / new_rows_.size();
  for (std::size_t k = 0; k < new_rows_.size() && !is_within_batch; ++k) {
    value_.clear();
    for (const Scores& scores : *scores_) scores.save(new_rows_[k], value_);
    memo_.add(std::string_view(keys_).substr(k * key_size, key_size), value_);
  }
}

}  // namespace inloop::detail::columns
