// Scoring a batch of events: its rows go to the model in runs that have one fold and one shape.
#include "columns/run/batch.hpp"

#include <cmath>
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

std::byte* shape_input(ContextState& context, const Plan& plan, const Feed& feed, const Shape& row, std::int64_t rows) {
  const auto memory = [&](const Shape& shape) {
    void* const data =
        feed.type == feed.info->type ? context.input(feed.input, feed.type, shape) : context.float64_input(shape);
    return static_cast<std::byte*>(data);
  };
  if (rows == 1) return memory(row);
  Shape shape{rows};
  for (std::size_t axis = plan.adds_row_axis ? 0 : 1; axis < row.size(); ++axis) shape.push_back(row[axis]);
  return memory(shape);
}

void refuse_fold(const Plan& plan, const std::string& value) {
  fail("fold ", quote(plan.spec.fold), " is ", value, ", which is not a position among the ", plan.folds.size(),
       " models");
}

Batch::Batch(const Plan& plan)
    : plan_(plan),
      rows_(plan),
      members_(plan, rows_),
      has_sets_(std::ranges::any_of(plan.feeds, &Feed::is_set)),
      fold_ends_(plan.folds.size()),
      staged_(plan.feeds.size()) {
  for (const Pick& pick : plan.picks) scores_.emplace_back(plan, pick);
  for (const Feed& feed : plan.feeds) shapes_.push_back(feed.shape);
}

void Batch::score(const ColumnView* columns, std::int64_t first_event, std::int64_t events, ColumnView* results) {
  rows_.find(columns, first_event, events);
  for (Scores& scores : scores_) {
    scores.begin(static_cast<std::int64_t>(rows_.level(plan_.row_depth).coordinates.size()));
  }
  if (has_sets_) count_members();
  order_by_fold();
  std::size_t first = 0;
  for (std::size_t fold = 0; fold < fold_ends_.size(); first = fold_ends_[fold++]) {
    score_fold(plan_.folds[fold], std::span(order_).subspan(first, fold_ends_[fold] - first));
  }
  for (Scores& scores : scores_) *results++ = scores.finish(rows_, members_);
}

void Batch::count_members() {
  members_.find();
  const Coordinates coordinates = rows_.coordinates(plan_.row_depth);
  const std::size_t feeds = plan_.feeds.size();
  counts_.resize(coordinates.count * feeds);
  for (const std::int64_t row : rows_.level(plan_.row_depth).active) {
    for (std::size_t i = 0; i < feeds; ++i) {
      if (plan_.feeds[i].is_set) counts_[(row * feeds) + i] = members_.count(plan_.feeds[i], coordinates[row]);
    }
  }
}

void Batch::order_by_fold() {
  const std::vector<std::int64_t>& active = rows_.level(plan_.row_depth).active;
  if (!plan_.fold) {
    order_ = active;
    fold_ends_[0] = active.size();
    return;
  }
  folds_.resize(active.size());
  std::ranges::fill(fold_ends_, 0);
  const auto note = [&](std::size_t i, auto value) {
    ++fold_ends_[folds_[i] = static_cast<std::uint32_t>(fold_position(plan_, value))];
  };
  if (const Coordinates coordinates = rows_.select(plan_.row_depth, active); plan_.fold->is_real) {
    for_each_value<double>(*plan_.fold, coordinates, note);
  } else {
    for_each_value<Integer>(*plan_.fold, coordinates, note);
  }
  std::size_t start = 0;
  for (std::size_t& end : fold_ends_) start += std::exchange(end, start);
  order_.resize(active.size());
  for (std::size_t i = 0; i < active.size(); ++i) order_[fold_ends_[folds_[i]]++] = active[i];
}

int Batch::compare_lengths(std::int64_t a, std::int64_t b) const {
  const std::size_t feeds = plan_.feeds.size();
  for (std::size_t i = 0; i < feeds; ++i) {
    const std::int64_t first = plan_.feeds[i].padded(counts_[(a * feeds) + i]);
    const std::int64_t second = plan_.feeds[i].padded(counts_[(b * feeds) + i]);
    if (first != second) return first < second ? -1 : 1;
  }
  return 0;
}

/// Returns the bytes of all the row's inputs.
std::size_t Batch::shape_inputs(std::int64_t row) {
  std::size_t bytes = 0;
  for (std::size_t i = 0; i < shapes_.size(); ++i) {
    const Feed& feed = plan_.feeds[i];
    if (feed.is_set) shapes_[i] = feed.shape_for(feed.padded(counts_[(row * shapes_.size()) + i]));
    bytes += shapes_[i].count() * feed.element_bytes;
  }
  return bytes;
}

void Batch::score_fold(const Fold& fold, std::span<std::int64_t> rows) {
  if (has_sets_) {
    // Also without a batched model: a call of the last one's shape binds nothing anew.
    std::ranges::sort(rows, [&](std::int64_t a, std::int64_t b) {
      const int order = compare_lengths(a, b);
      return order != 0 ? order < 0 : a < b;
    });
  }
  const bool has_members =
      std::ranges::any_of(plan_.feeds, [](const Feed& f) { return f.is_set && f.features.size() > 1; });
  const std::int64_t call_bytes = has_members ? set_call_bytes : row_call_bytes;
  const std::int64_t least = has_sets_ ? 1 : least_wide_rows;
  while (!rows.empty()) {
    const auto row_bytes = static_cast<std::int64_t>(shape_inputs(rows[0]));
    std::int64_t count = fold.batched ? rows_per_call(std::ssize(rows), row_bytes, call_bytes, least) : 1;
    while (has_sets_ && compare_lengths(rows[0], rows[count - 1]) != 0) --count;
    const Run run = rows.first(count);
    if (plan_.reuses_scores && std::cmp_less_equal(row_bytes, fold.model.options().max_workspace_bytes)) {
      call_for_new_rows(fold, run, row_bytes);
    } else {
      call(fold, run, row_bytes, [&](std::size_t i, Run part, std::size_t, std::byte* to) { fill(i, part, to); });
    }
    rows = rows.subspan(count);
    if (plan_.calls == Calls::batches) poll_interrupt();
  }
}

void Batch::fill(std::size_t index, Run rows, std::byte* to) {
  const Feed& feed = plan_.feeds[index];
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
void Batch::call(const Fold& fold, Run rows, std::int64_t row_bytes, const Fill& fill_input) {
  const auto call_model = [&](ContextState& context, std::int64_t first, std::int64_t count) {
    const Run part = rows.subspan(first, count);
    if (fold.selects_outputs) {
      context.want_outputs(false);
      for (const std::size_t output : plan_.outputs) context.want_output(output);
    }
    for (std::size_t i = 0; i < shapes_.size(); ++i) {
      fill_input(i, part, first, shape_input(context, plan_, plan_.feeds[i], shapes_[i], count));
    }
    context.run();
    for (std::size_t i = 0; i < scores_.size(); ++i) {
      const Pick& pick = plan_.picks[i];
      scores_[i].store(pick.find_values(context.output(pick.output), count), part);
    }
  };
  Batcher(ModelState::of(fold.model), fold.batched, call_model).run(0, std::ssize(rows), row_bytes);
}

/// A row's key is its fold, and the shapes and bytes of its inputs.
void Batch::call_for_new_rows(const Fold& fold, Run rows, std::int64_t row_bytes) {
  const auto bytes_of = [&](std::size_t i) { return shapes_[i].count() * plan_.feeds[i].element_bytes; };
  for (std::size_t i = 0; i < staged_.size(); ++i) {
    staged_[i].reserve(rows.size() * bytes_of(i));
    fill(i, rows, staged_[i].data());
  }
  keys_.clear();
  new_rows_.clear();
  new_positions_.clear();
  for (std::size_t position = 0; position < rows.size(); ++position) {
    const std::size_t start = keys_.size();
    append(keys_, &fold - plan_.folds.data());
    for (std::size_t i = 0; i < staged_.size(); ++i) {
      if (plan_.feeds[i].is_set) append(keys_, bytes_of(i));
      keys_.append(reinterpret_cast<const char*>(staged_[i].data()) + (position * bytes_of(i)), bytes_of(i));
    }
    std::optional<std::string_view> value = memo_.find(std::string_view(keys_).substr(start));
    if (!value) {
      new_rows_.push_back(rows[position]);
      new_positions_.push_back(position);
      continue;
    }
    keys_.resize(start);
    for (Scores& scores : scores_) value->remove_prefix(scores.restore(*value, rows[position]));
  }
  if (new_rows_.empty()) return;

  call(fold, new_rows_, row_bytes, [&](std::size_t i, Run part, std::size_t first, std::byte* to) {
    const std::size_t bytes = bytes_of(i);
    for (std::size_t k = 0; k < part.size(); ++k) {
      copy_bytes(to + (k * bytes), staged_[i].data() + (new_positions_[first + k] * bytes), bytes);
    }
  });
  const std::size_t key_size = keys_.size() / new_rows_.size();
  for (std::size_t k = 0; k < new_rows_.size(); ++k) {
    value_.clear();
    for (const Scores& scores : scores_) scores.save(new_rows_[k], value_);
    memo_.add(std::string_view(keys_).substr(k * key_size, key_size), value_);
  }
}

}  // namespace inloop::detail::columns
