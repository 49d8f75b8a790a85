// The layer's interface: a plan, and a thread's memory for it. Errors get their context here.
#include "columns/scorer.hpp"

#include "columns/plan/waiting.hpp"
#include "columns/run/one_call.hpp"

namespace inloop::detail::columns {
namespace {

std::string with_name(const Plan& plan, const std::string& message) {
  const auto prefix = [](const FedModel& fed) { return text(printable(fed.model.name()), ": "); };
  const bool is_named =
      std::ranges::any_of(plan.models, [&](const FedModel& f) { return message.starts_with(prefix(f)); });
  return is_named ? message : prefix(plan.models[0]) + message;
}

std::string context_of(const Plan& plan, const ColumnView* views, std::size_t event) {
  constexpr int most_shown = 12;
  std::string result =
      text("; while defining ", join(plan.spec.outputs, [](const OutputSpec& each) { return quote(each.column); }));
  int shown = 0;
  for (const Column& column : plan.columns) {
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

int deepest_rows(const Plan& plan) { return std::ranges::max(plan.new_columns, {}, &NewColumn::row_depth).row_depth; }

/// The columns that a plan was made with.
class EarlierSchema final : public Schema {
 public:
  explicit EarlierSchema(const Plan& plan) : plan_(plan) {}

  std::optional<ColumnType> find(const std::string& name) const override {
    const auto found = plan_.found.find(name);
    return found == plan_.found.end() ? std::nullopt : std::optional(found->second);
  }
  std::vector<std::string> names() const override { return plan_.listed; }

 private:
  const Plan& plan_;
};

}  // namespace

Scorer::Scorer(const Spec& spec, const Schema& schema, Calls calls)
    : plan_(naming(spec.models[0].name(), [&] { return std::make_shared<const Plan>(spec, schema, calls); })) {}

const std::vector<Column>& Scorer::columns() const { return plan_->columns; }
const std::vector<NewColumn>& Scorer::new_columns() const { return plan_->new_columns; }
int Scorer::row_depth() const { return deepest_rows(*plan_); }
std::string Scorer::describe() const { return columns::describe(*plan_); }

bool Scorer::can_wait() const { return columns::can_wait(*plan_); }

std::optional<Scorer> Scorer::for_waiting_events() const {
  Scorer scorer(plan_->spec, EarlierSchema(*plan_), plan_->reuses_scores ? Calls::varied_batches : Calls::batches);
  return is_ready_for_waiting(*scorer.plan_) ? std::optional(std::move(scorer)) : std::nullopt;
}

class Workspace::State {
 public:
  explicit State(std::shared_ptr<const Plan> shared)
      : plan(std::move(shared)),
        batch(*plan),
        results(plan->new_columns.size()),
        has_sure_filling(fills_without_faults(*plan)) {
    if (OneCall::suits(*plan)) one_call.emplace(*plan);
  }

  /// The order in which a batch meets its faults depends on its size, so its events are scored again one by one.
  [[noreturn]] void blame_an_event(const ColumnView* columns, std::size_t events, const Error& error) {
    for (std::size_t event = 0; event < events; ++event) {
      try {
        std::vector<ColumnView> views;
        for (std::size_t i = 0; i < plan->columns.size(); ++i) {
          views.push_back(from_event(columns[i], plan->columns[i].type, event));
        }
        batch.score(views.data(), 1, results.data());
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
  bool has_sure_filling;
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
    state.batch.score(columns, static_cast<std::int64_t>(events), state.results.data());
    return state.results.data();
  } catch (const Error& error) {
    state.blame_an_event(columns, events, error);
  }
}

void Workspace::score_range(const ColumnView* columns, std::size_t first, std::size_t end,
                            const std::function<void(const ColumnView*, std::size_t)>& use) {
  const std::vector<Column>& described = state_->plan->columns;
  std::vector<ColumnView> views(described.size());
  do {
    for (std::size_t i = 0; i < views.size(); ++i) views[i] = from_event(columns[i], described[i].type, first);
    std::size_t count = batch_length(views, end - first);
    if (state_->plan->combinations || state_->plan->points != 0) {
      count = state_->batch.count_fitting(views.data(), static_cast<std::int64_t>(count));
    }
    try {
      use(score(views.data(), count), count);
    } catch (EventError& error) {
      error.event += first;
      throw;
    }
    first += count;
  } while (first < end);
}

std::optional<std::int64_t> Workspace::check(const ColumnView* columns) try {
  const Plan& plan = *state_->plan;
  if (state_->has_sure_filling) {
    fold_of(plan, {{columns}});
    const std::int64_t rows = count_rows(plan, columns);
    return rows < 0 ? std::nullopt : std::optional(rows);
  }
  state_->batch.fill(columns, 1);
  return state_->batch.rows().level(plan.row_depth).coordinates.size();
} catch (const Error&) {
  return std::nullopt;
}

void Workspace::forget_scores() { state_->batch.forget_scores(); }

ColumnView Workspace::rows() const {
  ColumnView view;
  const int depth = deepest_rows(*state_->plan);
  for (int i = 0; i <= depth; ++i) {
    const Level& level = state_->batch.rows().level(i);
    if (i < depth) view.offsets[i] = level.offsets.data();
    if (!level.missing.empty()) view.missing[i] = reinterpret_cast<const bool*>(level.missing.data());
  }
  return view;
}

const std::int64_t* Workspace::row_starts(std::size_t new_column) const { return state_->batch.row_starts(new_column); }

}  // namespace inloop::detail::columns
