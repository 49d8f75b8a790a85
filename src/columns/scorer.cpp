// The layer's interface: a plan, and a thread's memory for it. Errors get their context here.
#include "columns/scorer.hpp"

#include "columns/run/one_call.hpp"

namespace inloop::detail::columns {
namespace {

std::string with_name(const Plan& plan, const std::string& message) {
  const auto prefix = [](const Fold& fold) { return text(printable(fold.model.name()), ": "); };
  const bool is_named = std::ranges::any_of(plan.folds, [&](const Fold& f) { return message.starts_with(prefix(f)); });
  return is_named ? message : prefix(plan.folds[0]) + message;
}

std::string context_of(const Plan& plan, const ColumnView* views, std::size_t event) {
  constexpr int most_shown = 12;
  std::string result = text("; while defining ", join(plan.picks, [](const Pick& p) { return quote(p.column.name); }));
  int shown = 0;
  for (const Column& column : plan.formulas.columns()) {
    const std::int64_t* const offsets = (views++)->offsets[0];
    if (column.type.depth == 0) continue;
    if (shown == most_shown) return result + ", ...";
    result += text(shown++ == 0 ? " from an event with the lengths " : ", ", quote(column.name), " ",
                   offsets[event + 1] - offsets[event]);
  }
  return result;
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
  // Enough to fill the model's calls, also with folds, and few enough that the lists of their rows stay in the cache.
  constexpr std::size_t most_events = 2048;
  constexpr std::int64_t most_objects = 16384;
  count = std::min(count, most_events);
  for (const ColumnView& view : views) {
    const std::int64_t* const offsets = view.offsets[0];
    while (offsets && count > 1 && offsets[count] - offsets[0] > most_objects) count /= 2;
  }
  return count;
}

}  // namespace

Scorer::Scorer(const Spec& spec, const Schema& schema, Calls calls)
    : plan_(naming(spec.models[0].name(), [&] { return std::make_shared<const Plan>(spec, schema, calls); })) {}

const std::vector<Column>& Scorer::columns() const { return plan_->formulas.columns(); }
const std::vector<NewColumn>& Scorer::new_columns() const { return plan_->new_columns; }
int Scorer::row_depth() const { return plan_->row_depth; }
std::string Scorer::describe() const { return columns::describe(*plan_); }

class Workspace::State {
 public:
  explicit State(std::shared_ptr<const Plan> shared)
      : plan(std::move(shared)), batch(*plan), results(plan->picks.size()) {
    if (OneCall::suits(*plan)) one_call.emplace(*plan);
  }

  /// The order in which a batch meets its faults depends on its size, so its events are scored again one by one.
  [[noreturn]] void blame_an_event(const ColumnView* columns, std::size_t events, const Error& error) {
    for (std::size_t event = 0; event < events; ++event) {
      try {
        batch.score(columns, static_cast<std::int64_t>(event), 1, results.data());
      } catch (const Error& own) {
        throw EventError(with_name(*plan, own.what()) + context_of(*plan, columns, event), event);
      }
    }
    throw EventError(with_name(*plan, error.what()), 0);
  }

  std::shared_ptr<const Plan> plan;
  std::optional<OneCall> one_call;
  Batch batch;
  std::vector<ColumnView> results;
};

Workspace::Workspace(const Scorer& scorer) : state_(std::make_unique<State>(scorer.plan_)) {}
Workspace::Workspace(Workspace&&) noexcept = default;
Workspace& Workspace::operator=(Workspace&&) noexcept = default;
Workspace::~Workspace() = default;

const ColumnView* Workspace::score(const ColumnView* columns, std::size_t events) {
  State& state = *state_;
  try {
    if (const ColumnView* const results = state.one_call && events == 1 ? state.one_call->score(columns) : nullptr) {
      return results;
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the batch gives the error, or finds room for the rows.
  }
  try {
    state.batch.score(columns, 0, static_cast<std::int64_t>(events), state.results.data());
    return state.results.data();
  } catch (const Error& error) {
    state.blame_an_event(columns, events, error);
  }
}

void Workspace::score_range(const ColumnView* columns, std::size_t first, std::size_t end,
                            const std::function<void(const ColumnView*, std::size_t)>& use) {
  const std::vector<Column>& described = state_->plan->formulas.columns();
  std::vector<ColumnView> views(described.size());
  do {
    for (std::size_t i = 0; i < views.size(); ++i) views[i] = from_event(columns[i], described[i].type, first);
    const std::size_t count = batch_length(views, end - first);
    try {
      use(score(views.data(), count), count);
    } catch (EventError& error) {
      error.event += first;
      throw;
    }
    first += count;
  } while (first < end);
}

void Workspace::forget_scores() { state_->batch.forget_scores(); }

ColumnView Workspace::rows() const {
  ColumnView view;
  const int depth = state_->plan->row_depth;
  for (int i = 0; i <= depth; ++i) {
    const Level& level = state_->batch.rows().level(i);
    if (i < depth) view.offsets[i] = level.offsets.data();
    if (!level.missing.empty()) view.missing[i] = reinterpret_cast<const bool*>(level.missing.data());
  }
  return view;
}

const std::int64_t* Workspace::row_starts(std::size_t new_column) const {
  return state_->batch.scores(new_column).row_starts();
}

}  // namespace inloop::detail::columns
