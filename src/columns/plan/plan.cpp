// From a spec and the types of the columns to a plan.
#include "columns/plan/plan.hpp"

#include <algorithm>
#include <cmath>

#include "columns/formula/parse.hpp"
#include "columns/plan/features.hpp"
#include "columns/plan/models.hpp"
#include "columns/plan/results.hpp"
#include "columns/plan/sets.hpp"
#include "model/model_state.hpp"
#include "recipe/models.hpp"

namespace inloop::detail::columns {
namespace {

/// Notes in the plan what the front end answers.
class NotedSchema final : public Schema {
 public:
  NotedSchema(const Schema& schema, Plan& plan) : schema_(schema), plan_(plan) {}

  std::optional<ColumnType> find(const std::string& name) const override {
    std::optional<ColumnType> type = schema_.find(name);
    if (type) plan_.found[name] = *type;
    return type;
  }
  std::vector<std::string> names() const override { return plan_.listed = schema_.names(); }
  bool is_computed(const std::string& name) const override { return schema_.is_computed(name); }
  std::string no_column(const std::string& name) const override { return schema_.no_column(name); }

 private:
  const Schema& schema_;
  Plan& plan_;
};

class Planner {
 public:
  Planner(const Schema& schema, Plan& plan)
      : spec_(plan.spec), schema_(schema), plan_(plan), formulas_(plan.formulas) {}

  void plan() {
    formulas_.rename(spec_.renames);
    if (!spec_.over.combinations.empty()) plan_.combinations = formulas_.combinations(schema_, spec_.over.combinations);
    // The inputs are laid out as if each parameter had one value, which tells the level that the points lie below.
    if (!spec_.over.scan.empty()) formulas_.scan(spec_.over.scan, 0, {});
    plan_.fold_starts = recipe::fold_starts(spec_);
    for (std::size_t i = 0; i < spec_.models.size(); ++i) plan_.models.push_back(read_model(i));
    plan_.outputs = outputs_that_may_be_read(spec_);
    find_rows();
    if (!spec_.over.scan.empty()) add_scan();
    if (!spec_.where.empty()) plan_.where = row_formula("where", spec_.where);
    if (!spec_.fold.empty()) add_fold();
    std::ranges::for_each(plan_.row_lengths, check_not_mixed);
    plan_results(schema_, plan_);
    formulas_.count_collections(schema_);
    formulas_.check_renames();
    std::ranges::remove_copy_if(formulas_.columns(), std::back_inserter(plan_.columns), &Column::is_made);
    prepare_models();
  }

 private:
  FedModel read_model(std::size_t position) {
    return read_features(recipe::model_alone(spec_, position), schema_, plan_);
  }

  /// The level of a model's rows, whose lengths it adds to the plan's.
  int add_rows(const FedModel& fed) {
    int depth = 0;
    for (const Feed& feed : fed.feeds) {
      const int owner = feed.is_set ? feed.members.level - 1 : feed.depth;
      depth = std::max(depth, owner);
      for (int level = 0; level < owner && !feed.members.group; ++level) {
        merge(plan_.row_lengths[level], feed.lengths_at(level + 1));
      }
      check_not_mixed(feed.members.lengths);
    }
    check_whole_events(fed, depth);
    return depth;
  }

  void find_rows() {
    for (FedModel& fed : plan_.models) {
      choose_sets(fed.model, fed.inputs, spec_.per, plan_.outputs, fed.feeds);
      const int depth = add_rows(fed);
      if (&fed == plan_.models.data()) plan_.row_depth = depth;
      if (depth == plan_.row_depth) continue;
      fail("the folds differ: this model scores each ", level_names[plan_.row_depth], ", and ",
           printable(fed.model.name()), " each ", level_names[depth]);
    }
    const auto is_set_of_combinations = [&](const Feed& feed) {
      return std::ranges::count(feed.members.lengths, plan_.combinations) != 0;
    };
    if (plan_.combinations && std::ranges::none_of(plan_.models[0].feeds, is_set_of_combinations)) {
      plan_.row_depth = std::max(plan_.row_depth, 1);
      merge(plan_.row_lengths[0], {plan_.combinations});
    }
    const int depth = plan_.row_depth;
    if (depth > 0 && plan_.row_lengths[0].empty()) fail("give the group a count: the number of the event's objects");
    const int asked = static_cast<int>(spec_.per) - static_cast<int>(Per::event);
    if (spec_.per == Per::automatic || depth == asked) return;
    if (depth < asked) {
      fail("scoring each ", level_names[asked], " needs one column per feature, with a collection",
           asked == 2 ? " of collections" : "");
    }
    fail("with these columns the model can score each ", level_names[depth], ", but not each ", level_names[asked]);
  }

  /// In weaver all the inputs are one jet's, so an input that lacks its group would give each jet the event's members.
  static void check_whole_events(const FedModel& fed, int row_depth) {
    for (std::size_t i = 0; i < fed.inputs.size(); ++i) {
      const Feed& feed = fed.feeds[i];
      const bool has_collection =
          std::ranges::any_of(feed.features, [](const Feature& f) { return f.node->depth > 0; });
      if (fed.inputs[i].scalings.empty() || !feed.is_set || !has_collection) continue;
      if (fed.inputs[i].group.whole_event && feed.members.level != 1) {
        fail("input ", quote(feed.info->name), " is said to be the whole event's, but its collections are nested");
      }
      if (fed.inputs[i].group.whole_event || feed.members.level != 1 || row_depth == 0) continue;
      fail("each object is scored, but input ", quote(feed.info->name), " would get the members of the whole event; ",
           "give it a Group in groups, or None if that is meant (--group ", printable(feed.info->name), "=none)");
    }
  }

  /// The points become the rows' own level, so the features that read a parameter are read again.
  void add_scan() {
    if (plan_.row_depth == max_depth) fail("a scan is for events, objects or combinations, and not for constituents");
    const int level = ++plan_.row_depth;
    plan_.points = std::ssize(spec_.over.scan[0].values);
    plan_.row_lengths[level - 1] = {formulas_.scan(spec_.over.scan, level, plan_.row_lengths[0])};
    const std::size_t groups = plan_.groups.size();
    for (std::size_t m = 0; m < plan_.models.size(); ++m) {
      const FedModel again = read_model(m);
      for (std::size_t i = 0; i < again.feeds.size(); ++i) {
        Feed& feed = plan_.models[m].feeds[i];
        const Feed& other = again.feeds[i];
        if (!feed.mask_of.empty()) continue;
        const bool is_same = std::ranges::equal(feed.features, other.features, {}, &Feature::node, &Feature::node);
        const bool chooses_by_parameter =
            std::ranges::any_of(std::array{other.members.where, other.members.sort_by},
                                [&](const Formula* node) { return node && reads_points(*node); });
        if ((feed.is_set && !is_same) || chooses_by_parameter || plan_.groups.size() != groups) {
          fail("input ", quote(feed.info->name), " is a set, which cannot depend on the parameters of a scan");
        }
        for (std::size_t k = 0; k < feed.features.size(); ++k) feed.features[k].node = other.features[k].node;
        if (!is_same) feed.depth = other.depth;
        if (!is_same) merge(plan_.row_lengths[level - 1], feed.lengths_at(level));
      }
    }
  }

  static bool reads_points(const Formula& node) {
    return node.kind == Formula::Kind::points ||
           std::ranges::any_of(node.operands, [](const Formula* operand) { return operand && reads_points(*operand); });
  }

  const Formula* row_formula(const char* what, const std::string& text) {
    const Formula* const node = of_numbers(parse(formulas_, schema_, text));
    if (node->depth > plan_.row_depth) {
      fail(what, " ", quote(text), " has a value for each ", level_names[node->depth], ", but the model scores each ",
           plan_.level_name(plan_.row_depth), " as a whole");
    }
    for (int level = 0; level < node->depth; ++level) merge(plan_.row_lengths[level], node->lengths[level]);
    return node;
  }

  void add_fold() {
    const Formula& fold = *(plan_.fold = row_formula("fold", spec_.fold));
    reads_any(fold, [&](const Formula& column) {
      formulas_.columns()[column.column].is_in_fold = true;
      return false;
    });
    if (fold.function && fold.function->name == "/") {
      fail("fold must be an integer, and in ", quote(spec_.fold), " / is real division; use % or int()");
    }
    const bool is_position =
        fold.real >= 0 && fold.real < static_cast<double>(plan_.folds()) && fold.real == std::trunc(fold.real);
    if (fold.kind == Formula::Kind::constant && !is_position) {
      fail("fold ", quote(spec_.fold), " is not a position among the ", plan_.folds(), " models");
    }
  }

  /// The models for many rows are compiled here, so that the loop compiles nothing.
  void prepare_models() {
    const bool has_batches = plan_.calls == Calls::batches || plan_.calls == Calls::varied_batches;
    plan_.reuses_scores = plan_.calls == Calls::varied_events || plan_.calls == Calls::varied_batches;
    for (FedModel& fed : plan_.models) {
      const auto with_axis = std::ranges::count(fed.feeds, true, &Feed::has_batch_axis);
      fed.adds_row_axis = with_axis == 0;
      const ModelState& state = ModelState::of(fed.model);
      const auto is_real = [](const Feature& feature) {
        return feature.node->is_real && feature.node->element != ElementType::float32;
      };
      if (state.forest && std::ranges::any_of(fed.feeds[0].features, is_real)) state.rereadings.ranked(state);
      if ((has_batches || plan_.row_depth > 0) && (with_axis == 0 || with_axis == std::ssize(fed.feeds))) {
        fed.batched = state.row_models.find(state, fed.adds_row_axis ? native::RowAxis::added : native::RowAxis::first);
      }
      fed.selects_outputs = fed.model.engine() == Engine::ort && plan_.outputs.size() != fed.model.outputs().size();
      plan_.reuses_scores = plan_.reuses_scores &&
                            std::ranges::count(fed.feeds, ElementType::string, &Feed::type) == 0 &&
                            is_deterministic(fed.model);
    }
  }

  const Spec& spec_;
  const Schema& schema_;
  Plan& plan_;
  Formulas& formulas_;
};

}  // namespace

Plan::Plan(Spec asked, const Schema& schema, Calls how) : spec(std::move(asked)), calls(how) {
  const NotedSchema noted(schema, *this);
  Planner(noted, *this).plan();
}

const char* Plan::level_name(int level) const {
  if (points != 0 && level == row_depth) return "point";
  return level == 1 && std::ranges::count(row_lengths[0], combinations) != 0 ? "combination" : level_names[level];
}

}  // namespace inloop::detail::columns
