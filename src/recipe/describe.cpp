// A recipe in the user's words.
#include "recipe/describe.hpp"

#include "core/text.hpp"
#include "inloop/system.hpp"
#include "recipe/checks.hpp"
#include "recipe/file.hpp"
#include "recipe/inputs.hpp"
#include "recipe/options.hpp"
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
    words += text("\n    ", printable(columns[i]), input.scalings.empty() ? "" : recipe::describe(input.scalings[i]));
  }
  return words + "\n";
}

}  // namespace

std::string describe_choices(const Spec& spec) {
  std::string words;
  if (!spec.fold.empty()) words += text("  fold: ", printable(spec.fold), "\n");
  if (!spec.where.empty()) {
    words += text("  where: ", printable(spec.where), "; otherwise ", to_text(spec.otherwise), "\n");
  }
  for (const Renames& renames : spec.renames) words += text("  renamed: ", describe(renames), "\n");
  return words;
}

std::string describe_set(const InputSpec& input) {
  std::string words;
  if (!input.group.index.empty()) words += text(", grouped by ", printable(input.group.index));
  if (!input.group.sort_by.empty()) words += text(", in falling ", printable(input.group.sort_by));
  if (input.truncate_to != unset) words += text(", truncated to ", input.truncate_to);
  if (input.pad_to != unset && input.pad_to != 0) words += text(", padded to ", input.pad_to);
  return words;
}

std::string describe(const Scaling& scaling) {
  return text(", less ", to_text(scaling.median), ", times ", to_text(scaling.factor), ", within ",
              to_text(scaling.lower), " and ", to_text(scaling.upper));
}

std::string describe(const Spec& spec) {
  const std::string per = settings_of(spec).value("per", "event or object, as its columns decide,");
  std::string words = text("Each ", per, " is scored by", spec.models.size() > 1 ? " one of" : "", ":\n");
  for (const Model& model : spec.models) {
    const Json options = write_options(model.options());
    words +=
        text("    ", printable(model.name()), ", on the ", model.engine(), " engine",
             options.empty() ? "" : ", with " + printable(options.dump(-1, ' ', false, Json::error_handler_t::replace)),
             "\n");
  }
  words += describe_choices(spec);
  if (!spec.variables.empty()) words += text("  variables: ", describe(spec.variables), "\n");
  const Model model = models_to_run(spec)[0];
  for (const InputSpec& input : spec.inputs) {
    words += describe_input(model.inputs()[find_input(model, input.name)], input);
  }
  for (const OutputSpec& output : spec.outputs) {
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
