// A recipe's several models: its folds, their ensembles, and the columns of each.
#include "recipe/models.hpp"

#include <algorithm>
#include <numeric>

#include "core/text.hpp"
#include "recipe/inputs.hpp"

namespace inloop::detail::recipe {
namespace {

bool agree(const ValueInfo& a, const ValueInfo& b) {
  return a.name == b.name && a.kind == b.kind && a.optional == b.optional && a.type == b.type &&
         a.has_shape == b.has_shape && std::ranges::equal(a.shape, b.shape, {}, &Dimension::length, &Dimension::length);
}

void check_agree(const char* what, const Model& fold, const std::vector<ValueInfo>& first,
                 const std::vector<ValueInfo>& other) {
  if (!std::ranges::equal(first, other, agree)) {
    fail("the folds' ", what, " differ: this model has ", describe(first), ", and ", printable(fold.name()), " has ",
         describe(other));
  }
  for (std::size_t i = 0; i < first.size(); ++i) {
    if (first[i].labels == other[i].labels) continue;
    fail("the folds' ", what, " differ: ", quote(first[i].name), " holds [", join(first[i].labels, quote),
         "] in this model, and [", join(other[i].labels, quote), "] in ", printable(fold.name()));
  }
}

}  // namespace

Spec join_models(std::vector<Spec> parts) {
  if (parts.size() == 1 && parts[0].is_whole) return std::move(parts[0]);
  Spec joined;
  bool has_own_columns = false;
  for (Spec& part : parts) {
    if (part.is_whole) fail("a recipe has its own models, and cannot be one of several");
    if (part.models.empty()) fail("no model was given: a list of models is empty");
    if (part.ensembles.size() > 1) {
      if (parts.size() == 1) return std::move(part);
      fail("the models may be a list of lists, but no deeper");
    }
    has_own_columns = has_own_columns || !part.own_columns.empty();
    part.own_columns.resize(part.models.size());
    std::ranges::move(part.own_columns, std::back_inserter(joined.own_columns));
    std::ranges::copy(part.models, std::back_inserter(joined.models));
    std::ranges::copy(part.files, std::back_inserter(joined.files));
    joined.ensembles.push_back(part.models.size());
  }
  if (!has_own_columns) joined.own_columns.clear();
  if (joined.ensembles.size() == joined.models.size()) joined.ensembles.clear();
  return joined;
}

std::vector<std::size_t> fold_starts(const Spec& spec) {
  std::vector<std::size_t> sizes = spec.ensembles;
  if (spec.combine == Combine::none) sizes.assign(spec.models.size(), 1);
  if (sizes.empty()) sizes = {spec.models.size()};
  sizes.insert(sizes.begin(), 0);
  std::partial_sum(sizes.begin(), sizes.end(), sizes.begin());
  return sizes;
}

Spec model_alone(const Spec& spec, std::size_t position) {
  if (spec.own_columns.empty()) {
    return {.models = {spec.models[position]}, .inputs = spec.inputs, .variables = spec.variables};
  }
  const OwnColumns& own = spec.own_columns[position];
  return {.models = {spec.models[position]}, .inputs = own.inputs, .variables = own.variables};
}

void check_models(const Spec& spec) {
  const std::vector<std::size_t>& sizes = spec.ensembles;
  if (!sizes.empty() &&
      (std::ranges::min(sizes) == 0 || std::reduce(sizes.begin(), sizes.end()) != spec.models.size())) {
    fail("the ensembles must each have a model, and together all ", spec.models.size());
  }
  if (spec.combine == Combine::none && sizes.size() > 1) {
    fail(R"(the models are a list of lists, so give combine: "mean" or "median")");
  }
  if (spec.combine != Combine::none && sizes.empty() && !spec.fold.empty() && spec.models.size() > 1) {
    fail("with both fold and combine, the models are a list of lists: an ensemble for each fold");
  }
  if (const std::size_t folds = fold_starts(spec).size() - 1; folds > 1 && spec.fold.empty()) {
    if (spec.combine != Combine::none) {
      fail("there are ", folds, " ensembles, so give fold: the position of the one to run");
    }
    fail("there are ", folds,
         " models, so give fold: a formula for the position of the one to run; or combine, to run all");
  }
  const Model first = model_to_run(model_alone(spec, 0));
  for (std::size_t i = 1; i < spec.models.size(); ++i) {
    const Model other = model_to_run(model_alone(spec, i));
    if (spec.own_columns.empty()) check_agree("inputs", other, first.inputs(), other.inputs());
    check_agree("outputs", other, first.outputs(), other.outputs());
  }
}

}  // namespace inloop::detail::recipe
