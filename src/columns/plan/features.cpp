// From the columns of a model's inputs to their feeds, before it is known which of them are sets.
#include "columns/plan/features.hpp"

#include <algorithm>
#include <cmath>

#include "columns/formula/parse.hpp"
#include "columns/plan/variables.hpp"
#include "core/element.hpp"
#include "model/model_state.hpp"
#include "recipe/inputs.hpp"

namespace inloop::detail::columns {
namespace {

class FeatureReader {
 public:
  FeatureReader(const Spec& alone, const Schema& schema, Plan& plan)
      : schema_(schema), plan_(plan), renames_(alone.variables), fed_{recipe::model_to_run(alone), alone.inputs} {}

  FedModel read_all() && {
    Model& model = fed_.model;
    {
      Variables variables(model, schema_, plan_.formulas, renames_);
      variables.check_renames(false);
      for (InputSpec& input : fed_.inputs) {
        if (input.are_defaults) {
          input.columns = variables.defaults(model.inputs()[recipe::find_input(model, input.name)]);
        }
      }
      model = variables.with_categories_of(fed_.inputs[0]);
    }
    Variables variables(model, schema_, plan_.formulas, renames_);
    for (const InputSpec& input : fed_.inputs) add_feed(input, variables);
    variables.check_renames(true);
    return std::move(fed_);
  }

 private:
  const Formula* read(const std::string& text) { return of_numbers(parse(plan_.formulas, schema_, text)); }

  void add_feed(const InputSpec& spec, Variables& variables) {
    Feed& feed = fed_.feeds.emplace_back();
    feed.input = recipe::find_input(fed_.model, spec.name);
    feed.info = &fed_.model.inputs()[feed.input];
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
      feature.node = scaled(scaled(feature.node, "-", spec.means, i), "/", spec.deviations, i);
      feed.depth = std::max(feed.depth, feature.node->depth);
    }
    choose_type(feed);
    for (std::size_t i = 0; i < spec.columns.size() && feed.type != ElementType::string; ++i) {
      choose_conversion(feed, spec, i);
    }
    feed.copies_floats = feed.type == ElementType::float32 && std::ranges::all_of(feed.features, [&](const Feature& f) {
                           return f.copy && f.node->element == feed.type;
                         });
    if (!spec.group.index.empty()) return add_group(feed, spec);
    feed.members.where = spec.where.empty() ? nullptr : read(spec.where);
    feed.members.sort_by = spec.sort_by.empty() ? nullptr : read(spec.sort_by);
    for (const Formula* node : {feed.members.where, feed.members.sort_by}) {
      if (node) feed.depth = std::max(feed.depth, node->depth);
    }
  }

  const Formula* scaled(const Formula* node, const char* operation, const std::vector<double>& values, std::size_t i) {
    if (values.empty()) return node;
    const Formula* const value = plan_.formulas.constant(values[std::min(i, values.size() - 1)]);
    return plan_.formulas.call(node->text, *find_function(operation), node, value);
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
    const bool is_float64 = ModelState::of(fed_.model).forest && std::ranges::any_of(feed.features, is_precise);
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

  void add_group(Feed& feed, const InputSpec& input) {
    GroupSpec spec = input.group;
    spec.sort_by += input.sort_by;
    if (feed.depth == 2) fail("input ", quote(feed.info->name), " has a group, so its collections must be flat");
    Group made{spec, flat("index", spec.index), spec.sort_by.empty() ? nullptr : flat("sort_by", spec.sort_by)};
    if (made.index->is_truth) fail("a group's index must be a position, and ", quote(spec.index), " is true or false");
    if (!input.where.empty()) {
      made.index = plan_.formulas.choice(spec.index, flat("where", input.where), made.index,
                                         plan_.formulas.constant(Integer{-1}));
    }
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

  const Schema& schema_;
  Plan& plan_;
  const Renames& renames_;
  FedModel fed_;
};

}  // namespace

FedModel read_features(const Spec& alone, const Schema& schema, Plan& plan) {
  return FeatureReader(alone, schema, plan).read_all();
}

}  // namespace inloop::detail::columns
