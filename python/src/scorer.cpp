// The library's scorer on NumPy buffers, under inloop.score.
#include "scorer.hpp"

#include <nanobind/ndarray.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <memory>

#include "collected.hpp"
#include "core/os.hpp"
#include "core/text.hpp"
#include "core/threads.hpp"
#include "interruptible.hpp"

namespace inloop::python {
namespace {

using namespace detail::columns;

template <class... T>
using Flat = nb::ndarray<T..., nb::ro, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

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

  bool is_computed(const std::string& name) const override {
    return nb::cast<bool>(events_.attr("is_computed")(to_str(name)));
  }
  std::vector<std::string> names() const override { return texts_of(events_.attr("all_names")()); }

 private:
  nb::handle events_;
};

/// `column` is (the bytes of its values, its offsets by level, its missing flags by level), which it keeps alive.
ColumnView view_of(const Column& described, nb::handle column, std::size_t end) {
  const auto check = [&](bool holds) {
    if (!holds) throw Error("column \"" + described.name + "\" has offsets that do not fit its values");
  };
  ColumnView view;
  std::size_t first = 0;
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

/// Tells `progress`, now and then, how many events have been scored since it was last called. Any thread may add some.
class Reports {
 public:
  explicit Reports(nb::handle progress) : progress_(progress) {}

  void add(std::size_t events) {
    constexpr std::chrono::milliseconds between(100);
    untold_ += events;
    if (os::coarse_time() - last_.load() < between) return;
    last_ = os::coarse_time();
    const nb::gil_scoped_acquire held;
    tell();
  }
  void tell() { progress_(untold_.exchange(0)); }

 private:
  nb::handle progress_;
  std::atomic<std::size_t> untold_ = 0;
  std::atomic<std::chrono::nanoseconds> last_ = os::coarse_time();
};

nb::tuple score(const Scorer& scorer, const nb::list& columns, std::size_t events, unsigned threads,
                nb::handle progress) {
  std::vector<ColumnView> views;
  for (const Column& column : scorer.columns()) views.push_back(view_of(column, columns[views.size()], events));
  // Several pieces for each thread, so that they end together.
  threads = detail::threads_for(static_cast<std::int64_t>(events), threads);
  const std::size_t step =
      threads == 1 ? events : std::min<std::size_t>((events + (4 * threads) - 1) / (4 * threads), 16384);
  std::vector<Collected> pieces;
  while (pieces.empty() || pieces.size() * step < events) pieces.emplace_back(scorer);
  Reports reports(progress);
  try {
    const Interruptible released;
    std::vector<std::optional<Workspace>> workspaces(threads);
    detail::run_in_threads(std::ssize(pieces), threads, [&](std::size_t piece, unsigned thread) {
      Workspace& workspace = workspaces[thread] ? *workspaces[thread] : workspaces[thread].emplace(scorer);
      const auto collect = [&](const ColumnView* results, std::size_t count) {
        pieces[piece].add(workspace, results, count);
        reports.add(count);
      };
      workspace.score_range(views.data(), piece * step, std::min((piece + 1) * step, events), collect);
    });
    for (std::size_t i = 1; i < pieces.size(); ++i) pieces[0].add(std::move(pieces[i]));
  } catch (const EventError& error) {
    fail(error.what(), " (in event ", error.event, ")");
  }
  reports.tell();
  return pieces[0].take();
}

nb::tuple to_tuple(const Shape& shape) {
  nb::list lengths;
  for (const std::int64_t length : shape) lengths.append(length);
  return nb::tuple(lengths);
}

}  // namespace

void bind_scorer(nb::module_& module) {
  nb::class_<Scorer>(module, "_Scorer")
      .def("__init__",
           [](Scorer* self, const Spec& spec, nb::handle events) { new (self) Scorer(spec, PySchema(events)); })
      .def_prop_ro("columns",
                   [](const Scorer& self) {
                     nb::list names;
                     for (const Column& column : self.columns()) names.append(to_str(column.name));
                     return names;
                   })
      .def_prop_ro("new_columns",
                   [](const Scorer& self) {
                     nb::list shapes;
                     for (const NewColumn& column : self.new_columns()) {
                       shapes.append(nb::make_tuple(to_str(column.name), column.row_depth, column.ragged,
                                                    to_tuple(column.outer), to_tuple(column.shape)));
                     }
                     return shapes;
                   })
      .def_prop_ro("row_depth", &Scorer::row_depth)
      .def("describe", [](const Scorer& self) { return to_str(self.describe()); })
      .def("score", &score);
}

}  // namespace inloop::python
