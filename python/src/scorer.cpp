// The library's scorer on NumPy buffers, under inloop.score.
#include "scorer.hpp"

#include <nanobind/ndarray.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <utility>

#include "inloop/columns/scorer.hpp"
#include "interruptible.hpp"
#include "request.hpp"

namespace inloop::python {
namespace {

using namespace detail::columns;

template <class... T>
using Flat = nb::ndarray<T..., nb::ro, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// Enough to fill the model's calls, also with folds, and few enough that the lists of their rows stay in the cache.
constexpr std::size_t events_per_batch = 2048;
constexpr std::int64_t objects_per_batch = 16384;

/// Calls the methods of inloop._events.Events.
class PySchema final : public Schema {
 public:
  explicit PySchema(nb::handle events) : events_(events) {}

  std::optional<ColumnType> find(const std::string& name) const override {
    const nb::object answer = events_.attr("find")(to_str(name));
    if (answer.is_none()) return std::nullopt;
    ColumnType type{.depth = nb::cast<int>(answer.attr("depth")),
                    .has_nulls = nb::cast<bool>(answer.attr("has_nulls")),
                    .is_category = nb::cast<bool>(answer.attr("is_category")),
                    .has_own_codes = nb::cast<bool>(answer.attr("has_own_codes"))};
    if (const nb::object strings = answer.attr("strings"); !strings.is_none()) {
      type.strings = std::make_shared<const std::vector<std::string>>(texts_of(strings));
    }
    const std::string element = utf8(answer.attr("element"));
    for (int code = 1; type.depth <= max_depth && code <= static_cast<int>(ElementType::uint64); ++code) {
      type.element = static_cast<ElementType>(code);
      if (type.element != ElementType::string && to_string(type.element) == element) return type;
    }
    throw Error("column \"" + name + "\" is " + utf8(answer.attr("text")) +
                ", and not a number, a collection of numbers or a collection of those");
  }

  std::vector<std::string> names() const override { return texts_of(events_.attr("all_names")()); }

 private:
  nb::handle events_;
};

/// Bytes that grow without being copied where the allocator can, and then become a NumPy array.
class Growing {
 public:
  std::byte* add(std::size_t bytes) {
    if (size_ + bytes > capacity_ || !data_) {
      capacity_ = std::max<std::size_t>(2 * (size_ + bytes), 1);
      void* const larger = std::realloc(data_.get(), capacity_);
      if (!larger) throw std::bad_alloc();
      std::ignore = data_.release();  // NOLINT(bugprone-unused-return-value): realloc has taken it over.
      data_.reset(larger);
    }
    size_ += bytes;
    return static_cast<std::byte*>(data_.get()) + (size_ - bytes);
  }
  /// Zeros if `from` is null.
  void append(const void* from, std::size_t bytes) {
    from ? std::memcpy(add(bytes), from, bytes) : std::memset(add(bytes), 0, bytes);
  }
  /// Continues a series of offsets with those of `count` more lists.
  void append_offsets(const std::int64_t* offsets, std::size_t count) {
    if (size_ == 0) append(nullptr, sizeof *offsets);
    auto* const to = reinterpret_cast<std::int64_t*>(add(count * sizeof *offsets));
    const std::int64_t base = to[-1];
    for (std::size_t i = 0; i < count; ++i) to[i] = base + offsets[i + 1];
  }

  nb::object take(const std::string& type) {
    add(0);
    void* const data = data_.release();
    const nb::capsule owner(data, [](void* memory) noexcept { std::free(memory); });
    return nb::cast(nb::ndarray<nb::numpy, std::uint8_t>(data, {size_}, owner)).attr("view")(type.c_str());
  }

 private:
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };
  std::unique_ptr<void, Free> data_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

/// `column` is (the bytes of its values, its offsets by level, its missing flags by level), which it keeps alive.
ColumnView view_of(const Column& described, nb::handle column, std::size_t first, std::size_t end) {
  const auto check = [&](bool holds) {
    if (!holds) throw Error("column \"" + described.name + "\" has offsets that do not fit its values");
  };
  ColumnView view;
  for (int level = 0;; ++level) {
    if (const nb::object flags = column[2][level]; !flags.is_none()) {
      const auto missing = nb::cast<Flat<bool>>(flags, false);
      check(end <= missing.size());
      view.missing[level] = missing.data();
    }
    if (level == described.type.depth) break;
    const auto offsets = nb::cast<Flat<std::int64_t>>(column[1][level], false);
    const std::int64_t* const at = view.offsets[level] = offsets.data();
    check(end < offsets.size() && at[first] >= 0 && std::is_sorted(at + first, at + end + 1));
    first = at[first];
    end = at[end];
    if (first == end) first = end = 0;
  }
  const auto values = nb::cast<Flat<std::uint8_t>>(column[0], false);
  check(end <= values.size() / element_size(described.type.element));
  view.values = values.data();
  return view;
}

ColumnView from_event(ColumnView view, const ColumnType& type, std::size_t event) {
  if (view.missing[0]) view.missing[0] += event;
  if (type.depth > 0) {
    view.offsets[0] += event;
  } else {
    view.values = static_cast<const std::byte*>(view.values) + (event * element_size(type.element));
  }
  return view;
}

/// How many of `count` events make a batch. It is at least one, if there is any.
std::size_t batch_length(const std::vector<ColumnView>& views, std::size_t count) {
  count = std::min(count, events_per_batch);
  for (const ColumnView& view : views) {
    const std::int64_t* const offsets = view.offsets[0];
    while (offsets && count > 1 && offsets[count] - offsets[0] > objects_per_batch) count /= 2;
  }
  return count;
}

/// The results of all the batches.
class Collected {
 public:
  explicit Collected(const Scorer& scorer) : scorer_(scorer), outputs_(scorer.new_columns().size()) {}

  void add(const Workspace& workspace, const ColumnView* results, std::size_t count) {
    const ColumnView rows = workspace.rows();
    for (int level = 0; level <= scorer_.row_depth(); ++level) {
      if (rows.missing[level]) {
        missing_[level].append(nullptr, counts_[level] - flagged_[level]);
        missing_[level].append(rows.missing[level], count);
        flagged_[level] = counts_[level] + count;
      }
      counts_[level] += count;
      if (level == scorer_.row_depth()) break;
      offsets_[level].append_offsets(rows.offsets[level], count);
      count = rows.offsets[level][count];
    }
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      const std::int64_t* const starts = workspace.row_starts(i);
      if (starts) outputs_[i].starts.append_offsets(starts, count);
      const std::size_t values = starts ? starts[count] : count;
      const ElementType element = scorer_.new_columns()[i].element;
      if (element == ElementType::string) {
        const auto* const strings = static_cast<const std::string*>(results[i].values);
        outputs_[i].strings.insert(outputs_[i].strings.end(), strings, strings + values);
      } else {
        outputs_[i].values.append(results[i].values, values * element_size(element));
      }
    }
  }

  /// The rows' offsets by level, their missing flags by level, and for each new column its values and rows' starts.
  nb::tuple take() {
    nb::list offsets;
    nb::list missing;
    for (int level = 0; level <= scorer_.row_depth(); ++level) {
      if (level < scorer_.row_depth()) offsets.append(offsets_[level].take("int64"));
      if (flagged_[level] != 0) missing_[level].append(nullptr, counts_[level] - flagged_[level]);
      missing.append(flagged_[level] != 0 ? missing_[level].take("bool") : nb::none());
    }
    nb::list outputs;
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      const ElementType element = scorer_.new_columns()[i].element;
      nb::list strings;
      for (const std::string& value : outputs_[i].strings) strings.append(to_str(value));
      outputs.append(nb::make_tuple(
          element == ElementType::string ? nb::object(strings) : outputs_[i].values.take(to_string(element)),
          outputs_[i].starts.take("int64")));
    }
    return nb::make_tuple(offsets, missing, outputs);
  }

 private:
  struct Output {
    Growing values;
    std::vector<std::string> strings;
    Growing starts;
  };

  const Scorer& scorer_;
  Growing offsets_[max_depth];
  Growing missing_[max_depth + 1];
  std::size_t counts_[max_depth + 1] = {};
  std::size_t flagged_[max_depth + 1] = {};  ///< How many have a flag so far.
  std::vector<Output> outputs_;
};

/// Now and then, and at the end, `progress` gets the number of events that have been scored since it was last called.
nb::tuple score(const Scorer& scorer, const nb::list& columns, std::size_t first, std::size_t end,
                nb::handle progress) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds between_reports(100);
  Clock::time_point last_report = Clock::now();
  std::size_t reported = first;
  const std::vector<Column>& described = scorer.columns();
  std::vector<ColumnView> whole;
  for (std::size_t i = 0; i < described.size(); ++i) whole.push_back(view_of(described[i], columns[i], first, end));
  Collected collected(scorer);
  try {
    const Interruptible released;
    Workspace workspace(scorer);
    std::vector<ColumnView> views = whole;
    // With no events, one empty batch gives the offsets their 0.
    do {
      for (std::size_t i = 0; i < views.size(); ++i) views[i] = from_event(whole[i], described[i].type, first);
      const std::size_t count = batch_length(views, end - first);
      collected.add(workspace, workspace.score(views.data(), count), count);
      first += count;
      if (Clock::now() - last_report > between_reports) {
        const nb::gil_scoped_acquire held;
        progress(first - std::exchange(reported, first));
        last_report = Clock::now();
      }
    } while (first < end);
  } catch (const EventError& error) {
    throw Error(error.what() + (" (in event " + std::to_string(first + error.event) + ")"));
  }
  progress(end - reported);
  return collected.take();
}

nb::tuple to_tuple(const Shape& shape) {
  nb::list lengths;
  for (const std::int64_t length : shape) lengths.append(length);
  return nb::tuple(lengths);
}

}  // namespace

void bind_scorer(nb::module_& module) {
  nb::class_<Scorer>(module, "_Scorer")
      .def("__init__", [](Scorer* self, nb::handle request, nb::handle models,
                          nb::handle events) { new (self) Scorer(read_request(request, models), PySchema(events)); })
      .def_prop_ro("columns",
                   [](const Scorer& self) {
                     nb::list names;
                     for (const Column& column : self.columns()) names.append(to_str(column.name));
                     return names;
                   })
      .def_prop_ro("shapes",
                   [](const Scorer& self) {
                     nb::list shapes;
                     for (const NewColumn& column : self.new_columns()) {
                       shapes.append(nb::make_tuple(column.ragged, to_tuple(column.outer), to_tuple(column.shape)));
                     }
                     return shapes;
                   })
      .def_prop_ro("row_depth", &Scorer::row_depth)
      .def("describe", [](const Scorer& self) { return to_str(self.describe()); })
      .def("score", &score);
}

}  // namespace inloop::python
