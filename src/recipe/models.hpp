// A recipe's several models: its folds, their ensembles, and the columns of each.
#pragma once

#include <vector>

#include "recipe/spec.hpp"

namespace inloop::detail::recipe {

/// One after another. A part that has several models is an ensemble. Throws if one of several is a whole recipe.
INLOOP_API Spec join_models(std::vector<Spec> parts);

/// Where each fold's models start, and then their number.
std::vector<std::size_t> fold_starts(const Spec& spec);

/// One of the models with its columns, and no other setting.
Spec model_alone(const Spec& spec, std::size_t position);

/// Whether `fold` and `combine` suit the models, and those one another.
void check_models(const Spec& spec);

}  // namespace inloop::detail::recipe
