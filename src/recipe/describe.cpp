// A recipe in the user's words.
#include "recipe/describe.hpp"

#include "core/text.hpp"
#include "inloop/system.hpp"
#include "recipe/checks.hpp"
#include "recipe/file.hpp"
#include "recipe/inputs.hpp"
#include "recipe/models.hpp"
#include "recipe/options.hpp"
#include "recipe/over.hpp"
#include "recipe/settings.hpp"

namespace inloop::detail::recipe {
namespace {

std::string describe(const Renames& renames) {
  return join(renames, [](const auto& entry) { return text(printable(entry.first), " = ", printable(entry.second)); });
}

std::string describe_input(const ValueInfo& info, const InputSpec& input) {
  std::string words = text("  input ", quote(info.name), " ", info, describe_set(input), ":");
  if (!input.mask_of.empty()) {
    return text(words, input.invert ? " 0" : " 1", " for each member of ", quote(input.mask_of), "\n");
  }
  const std::vector<std::string> columns = input.are_defaults ? default_columns(info) : input.columns;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    words += text("\n    ", printable(columns[i]), describe_scaling(input, i));
  }
  return words + "\n";
}

}  // namespace

std::string describe_choices(const Spec& spec) {
  std::string words = describe(spec.over);
  if (!spec.best.empty()) {
    words += text("  best: the first with the largest ", printable(spec.best), "; with none, ", to_text(spec.otherwise),
                  "\n");
  }
  if (!spec.fold.empty()) words += text("  fold: ", printable(spec.fold), "\n");
  if (!spec.where.empty()) {
    words += text("  where: ", printable(spec.where), "; otherwise ", to_text(spec.otherwise), "\n");
  }
  for (const Renames& renames : spec.renames) words += text("  renamed: ", describe(renames), "\n");
  return words;
}

std::string describe_models(const Spec& spec) {
  if (spec.combine == Combine::none) return spec.models.size() > 1 ? " one of" : "";
  const auto size = [](std::size_t count) { return text(count); };
  return text(
      " the ", spec.combine == Combine::mean ? "mean" : "median", " of",
      spec.ensembles.size() > 1 ? text(" one ensemble, of ", join(spec.ensembles, size, " or "), " models, from") : "");
}

std::string describe_set(const InputSpec& input) {
  std::string words;
  if (!input.group.index.empty()) words += text(", grouped by ", printable(input.group.index));
  if (!input.where.empty()) words += text(", those with ", printable(input.where));
  if (const std::string key = input.group.sort_by + input.sort_by; !key.empty()) {
    words += text(", in falling ", printable(key));
  }
  if (input.truncate_to != unset) words += text(", truncated to ", input.truncate_to);
  if (input.pad_to != unset && input.pad_to != 0) words += text(", padded to ", input.pad_to);
  return words;
}

std::string describe_scaling(const InputSpec& input, std::size_t column) {
  const auto own = [&](const char* words, const std::vector<double>& values) {
    return values.empty() ? "" : words + to_text(values[std::min(column, values.size() - 1)]);
  };
  if (input.scalings.empty()) return own(", less ", input.means) + own(", over ", input.deviations);
  const Scaling& scaling = input.scalings[column];
  return text(", less ", to_text(scaling.median), ", times ", to_text(scaling.factor), ", within ",
              to_text(scaling.lower), " and ", to_text(scaling.upper));
}

std::string describe(const Spec& spec) {
  const std::string per = spec.over.combinations.empty()
                              ? settings_of(spec).value("per", "event or object, as its columns decide,")
                              : "combination";
  std::string words = text("Each ", per, " is scored by", describe_models(spec), ":\n");
  for (const Model& model : spec.models) {
    const Json options = write_options(model.options());
    words +=
        text("    ", printable(model.name()), ", on the ", model.engine(), " engine",
             options.empty() ? "" : ", with " + printable(options.dump(-1, ' ', false, Json::error_handler_t::replace)),
             "\n");
  }
  words += describe_choices(spec);
  for (std::size_t i = 0; i < std::max<std::size_t>(spec.own_columns.size(), 1); ++i) {
    const Spec alone = model_alone(spec, i);
    const Model own = model_to_run(alone);
    if (!spec.own_columns.empty()) words += text("  for ", printable(own.name()), ":\n");
    if (!alone.variables.empty()) words += text("  variables: ", describe(alone.variables), "\n");
    for (const InputSpec& input : alone.inputs) {
      words += describe_input(own.inputs()[find_input(own, input.name)], input);
    }
  }
  const Model& model = spec.models[0];
  for (const OutputSpec& output : spec.outputs) {
    if (is_formula(model, output)) {
      words += text("  ", quote(output.column), ": ", printable(output.output), "\n");
      continue;
    }
    const ValueInfo& info = model.outputs()[find_output(model, output.output)];
    words += text("  ", quote(output.column), ": output ", quote(info.name), " ", info);
    if (output.label || output.index != unset) {
      words += text(", class ", output.label ? quote(*output.label) : text(output.index));
    }
    words += "\n";
  }
  return words;
}

}  // namespace inloop::detail::recipe
