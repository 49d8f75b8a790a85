// From a spec and the types of the columns to a plan.
#include "columns/plan/plan.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "columns/formula/parse.hpp"
#include "columns/plan/models.hpp"
#include "columns/plan/sets.hpp"
#include "columns/plan/variables.hpp"
#include "core/element.hpp"
#include "model/model_state.hpp"
#include "recipe/checks.hpp"
#include "recipe/inputs.hpp"

namespace inloop::detail::columns {
namespace {

class Planner {
 public:
  Planner(const Spec& spec, const Schema& schema, Plan& plan)
      : spec_(spec),
        schema_(schema),
        plan_(plan),
        models_(recipe::models_to_run(spec)),
        model_(models_[0]),
        specs_(spec.inputs) {}

  void plan() {
    plan_.formulas.rename(spec_.renames);
    read_features();
    find_outputs();
    lay_out_feeds();
    find_rows();
    if (!spec_.where.empty()) plan_.where = row_formula("where", spec_.where);
    if (!spec_.fold.empty()) add_fold();
    plan_.formulas.check_renames();
    for (const OutputSpec& output : spec_.outputs) add_pick(output);
    prepare_models();
  }

 private:
  const Formula* read(const std::string& text) { return of_numbers(parse(plan_.formulas, schema_, text)); }

  void read_features() {
    const Renames& renames = spec_.variables;
    for (Model& model : models_) {
      Variables variables(model, schema_, plan_.formulas, renames);
      variables.check_renames(false);
      for (InputSpec& input : specs_) {
        if (!input.are_defaults || &model != &model_) continue;
        input.columns = variables.defaults(model.inputs()[recipe::find_input(model, input.name)]);
      }
      model = variables.with_categories_of(specs_[0]);
    }
    Variables variables(model_, schema_, plan_.formulas, renames);
    for (const InputSpec& input : specs_) add_feed(input, variables);
    variables.check_renames(true);
    for (const Model& other : std::span(models_).subspan(1)) check_reads_alike(other, renames);
  }

  /// The folds share their features.
  void check_reads_alike(const Model& other, const Renames& renames) {
    Variables variables(other, schema_, plan_.formulas, renames);
    for (std::size_t i = 0; i < specs_.size(); ++i) {
      const Feed& feed = plan_.feeds[i];
      for (std::size_t k = 0; feed.mask_of.empty() && k < feed.features.size(); ++k) {
        std::string note;
        const Formula* const node = variables.as_taken(variables.read(specs_[i], *feed.info, k, note), *feed.info, k);
        if (node == feed.features[k].node) continue;
        fail("the folds differ: this model and ", printable(other.name()),
             " have other categories or another meaning for ", quote(feed.features[k].text));
      }
    }
  }

  void add_feed(const InputSpec& spec, Variables& variables) {
    Feed& feed = plan_.feeds.emplace_back();
    feed.input = recipe::find_input(model_, spec.name);
    feed.info = &model_.inputs()[feed.input];
    feed.mask_of = spec.mask_of;
    if (!spec.row_shape.empty()) pin_row(feed, spec.row_shape);
    if (!spec.mask_of.empty()) {
      feed.features.push_back({plan_.formulas.constant(Integer{spec.invert ? 0 : 1}), spec.invert ? "0" : "1"});
      return choose_type(feed);
    }
    variables.check_order(spec, *feed.info);
    for (std::size_t i = 0; i < spec.columns.size(); ++i) {
      Feature& feature = feed.features.emplace_back(Feature{.text = spec.columns[i]});
      feature.node = variables.as_taken(variables.read(spec, *feed.info, i, feature.note), *feed.info, i);
      feed.depth = std::max(feed.depth, feature.node->depth);
    }
    choose_type(feed);
    for (std::size_t i = 0; i < spec.columns.size() && feed.type != ElementType::string; ++i) {
      choose_conversion(feed, spec, i);
    }
    feed.copies_floats = feed.type == ElementType::float32 && std::ranges::all_of(feed.features, [&](const Feature& f) {
                           return f.copy && f.node->element == feed.type;
                         });
    if (!spec.group.index.empty()) add_group(feed, spec.group);
  }

  void pin_row(Feed& feed, const std::vector<std::size_t>& lengths) {
    ValueInfo& info = plan_.pinned.emplace_back(*feed.info);
    std::transform(lengths.rbegin(), lengths.rend(), info.shape.rbegin(),
                   [](std::size_t length) { return Dimension{static_cast<std::int64_t>(length)}; });
    feed.info = &info;
  }

  void choose_type(Feed& feed) const {
    const auto is_precise = [](const Feature& feature) {
      const Formula& node = *feature.node;
      return node.kind == Formula::Kind::column ? !fits_float32(node.element) : !node.is_truth;
    };
    const auto compares_precisely = [](const Model& model) { return ModelState::of(model).forest != nullptr; };
    const bool is_float64 =
        std::ranges::any_of(models_, compares_precisely) && std::ranges::any_of(feed.features, is_precise);
    const ElementType type = feed.type = is_float64 ? ElementType::float64 : feed.info->type;
    feed.element_bytes = static_cast<std::int64_t>(element_size(type));
    if (type == ElementType::string) return;
    feed.repeat = row_copier(type, type);
    feed.from_reals = is_floating(type) ? row_copier(ElementType::float64, type) : nullptr;
    feed.from_signed = row_copier(ElementType::int64, type);
    feed.from_unsigned = row_copier(ElementType::uint64, type);
  }

  static void choose_conversion(Feed& feed, const InputSpec& spec, std::size_t i) {
    Feature& feature = feed.features[i];
    const Formula& node = *feature.node;
    const bool is_column = node.kind == Formula::Kind::column;
    if (!spec.scalings.empty()) {
      // weaver reads every variable as a real, so an input of integers takes any value that is whole once scaled.
      const auto [median, factor, lower, upper, replacement, is_name] = spec.scalings[i];
      if (!feed.from_reals && (median != std::trunc(median) || factor != std::trunc(factor))) {
        fail("input ", quote(spec.name), " expects ", *feed.info, ", so ", quote(feature.text), " cannot be scaled");
      }
      const bool changes_nothing = median == 0 && factor == 1 && lower <= -0x1p64 && upper >= 0x1p64;
      if (feed.from_reals || node.is_real || !changes_nothing) feature.scaling = spec.scalings[i];
    } else if (node.is_real && !feed.from_reals) {
      fail("input ", quote(spec.name), " expects ", *feed.info, ", but ", is_column ? "column " : "",
           quote(feature.text), " is floating");
    }
    if (is_column && !feature.scaling) {
      feature.copy = row_copier(node.element, feed.type);
      feature.column_bytes = static_cast<std::int64_t>(element_size(node.element));
    }
  }

  const Formula* flat(const char* what, const std::string& text) {
    const Formula* const node = read(text);
    if (node->depth != 1) fail("a group's ", what, " must be a flat collection, and ", quote(text), " is not");
    return node;
  }

  void add_group(Feed& feed, const GroupSpec& spec) {
    if (feed.depth == 2) fail("input ", quote(feed.info->name), " has a group, so its collections must be flat");
    const Group made{spec, flat("index", spec.index), spec.sort_by.empty() ? nullptr : flat("sort_by", spec.sort_by)};
    if (made.index->is_truth) fail("a group's index must be a position, and ", quote(spec.index), " is true or false");
    if (!spec.count.empty()) {
      const Formula* const count = read(spec.count);
      if (count->depth == 2) fail("a group's count must be a number or a flat collection, not ", quote(spec.count));
      merge(plan_.row_lengths[0], (count->depth == 0 ? plan_.formulas.count(count) : count)->lengths[0]);
    }
    auto group = std::ranges::find_if(
        plan_.groups, [&](const Group& other) { return other.index == made.index && other.sort_by == made.sort_by; });
    if (group == plan_.groups.end()) group = plan_.groups.insert(group, made);
    merge(group->lengths, made.index->lengths[0]);
    if (made.sort_by) merge(group->lengths, made.sort_by->lengths[0]);
    merge(group->lengths, feed.lengths_at(1));
    feed.depth = 2;
    feed.members = {.level = 2, .group = group - plan_.groups.begin()};
  }

  void find_outputs() {
    for (const OutputSpec& output : spec_.outputs) {
      const std::size_t index = recipe::find_output(model_, output.output);
      if (std::ranges::count(plan_.outputs, index) == 0) plan_.outputs.push_back(index);
    }
  }

  void lay_out_feeds() {
    const std::vector<Feed> unplanned = plan_.feeds;
    choose_sets(model_, specs_, spec_.per, plan_.outputs, plan_.feeds);
    for (std::size_t i = 1; i < models_.size(); ++i) {
      std::vector<Feed> feeds = unplanned;
      choose_sets(models_[i], specs_, spec_.per, plan_.outputs, feeds);
      if (!std::ranges::equal(feeds, plan_.feeds, {}, &Feed::is_set, &Feed::is_set)) {
        fail("the folds differ: of this model and ", printable(models_[i].name()),
             ", one takes a set where the other takes a batch");
      }
    }
  }

  void find_rows() {
    for (const Feed& feed : plan_.feeds) {
      const int owner = feed.is_set ? feed.members.level - 1 : feed.depth;
      plan_.row_depth = std::max(plan_.row_depth, owner);
      for (int level = 0; level < owner && !feed.members.group; ++level) {
        merge(plan_.row_lengths[level], feed.lengths_at(level + 1));
      }
    }
    check_whole_events();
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
  void check_whole_events() const {
    for (std::size_t i = 0; i < specs_.size(); ++i) {
      const Feed& feed = plan_.feeds[i];
      const bool has_collection =
          std::ranges::any_of(feed.features, [](const Feature& f) { return f.node->depth > 0; });
      if (specs_[i].scalings.empty() || !feed.is_set || !has_collection) continue;
      if (specs_[i].group.whole_event && feed.members.level != 1) {
        fail("input ", quote(feed.info->name), " is said to be the whole event's, but its collections are nested");
      }
      if (specs_[i].group.whole_event || feed.members.level != 1 || plan_.row_depth == 0) continue;
      fail("each object is scored, but input ", quote(feed.info->name), " would get the members of the whole event; ",
           "give it a Group in groups, or None if that is meant (--group ", printable(feed.info->name), "=none)");
    }
  }

  const Formula* row_formula(const char* what, const std::string& text) {
    const Formula* const node = read(text);
    if (node->depth > plan_.row_depth) {
      fail(what, " ", quote(text), " has a value for each ", level_names[node->depth], ", but the model scores each ",
           level_names[plan_.row_depth], " as a whole");
    }
    for (int level = 0; level < node->depth; ++level) merge(plan_.row_lengths[level], node->lengths[level]);
    return node;
  }

  void add_fold() {
    const Formula& fold = *(plan_.fold = row_formula("fold", spec_.fold));
    reads_any(fold, [&](const Formula& column) {
      plan_.formulas.columns()[column.column].is_in_fold = true;
      return false;
    });
    if (fold.function && fold.function->name == "/") {
      fail("fold must be an integer, and in ", quote(spec_.fold), " / is real division; use % or int()");
    }
    const bool is_position =
        fold.real >= 0 && fold.real < static_cast<double>(models_.size()) && fold.real == std::trunc(fold.real);
    if (fold.kind == Formula::Kind::constant && !is_position) {
      fail("fold ", quote(spec_.fold), " is not a position among the ", models_.size(), " models");
    }
  }

  void add_pick(const OutputSpec& output) {
    Pick& pick = plan_.picks.emplace_back(plan_pick(model_, plan_.feeds, output, recipe::output_names(spec_)));
    if (plan_.where) set_otherwise(pick, spec_.otherwise);
    const bool objects_have_sets =
        std::ranges::any_of(plan_.feeds, [](const Feed& feed) { return feed.is_set && feed.members.level == 2; });
    const bool adds_level = plan_.row_depth == 0 ? !pick.is_single : pick.column.ragged && objects_have_sets;
    pick.column.depth = std::min(plan_.row_depth + (adds_level ? 1 : 0), max_depth);
    plan_.new_columns.push_back(pick.column);
  }

  /// The models for many rows are compiled here, so that the loop compiles nothing.
  void prepare_models() {
    const auto with_axis = std::ranges::count(plan_.feeds, true, &Feed::has_batch_axis);
    plan_.adds_row_axis = with_axis == 0;
    const bool may_batch = (plan_.calls == Calls::batches || plan_.row_depth > 0) &&
                           (with_axis == 0 || with_axis == std::ssize(plan_.feeds));
    const native::RowAxis axis = plan_.adds_row_axis ? native::RowAxis::added : native::RowAxis::first;
    for (const Model& model : models_) {
      const ModelState& state = ModelState::of(model);
      const auto is_real = [](const Feature& feature) {
        return feature.node->is_real && feature.node->element != ElementType::float32;
      };
      if (state.forest && std::ranges::any_of(plan_.feeds[0].features, is_real)) state.rereadings.ranked(state);
      plan_.folds.push_back({model, may_batch ? state.row_models.find(state, axis) : nullptr,
                             model.engine() == Engine::ort && plan_.outputs.size() != model.outputs().size()});
    }
    const bool has_strings = std::ranges::count(plan_.feeds, ElementType::string, &Feed::type) != 0;
    plan_.reuses_scores =
        plan_.calls == Calls::varied_events && !has_strings && std::ranges::all_of(models_, is_deterministic);
  }

  const Spec& spec_;
  const Schema& schema_;
  Plan& plan_;
  std::vector<Model> models_;
  const Model& model_;
  std::vector<InputSpec> specs_;  ///< One for each feed.
};

}  // namespace

Plan::Plan(Spec asked, const Schema& schema, Calls how) : spec(std::move(asked)), calls(how) {
  Planner(spec, schema, *this).plan();
}

}  // namespace inloop::detail::columns
