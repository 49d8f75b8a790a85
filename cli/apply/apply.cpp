// `inloop apply`: ROOT files in, friend trees of scores out.
#include <algorithm>
#include <array>
#include <chrono>
#include <filesystem>

#include "apply/root_module.hpp"
#include "apply/writing.hpp"
#include "core/files.hpp"
#include "core/os.hpp"
#include "display.hpp"
#include "inloop/system.hpp"
#include "report.hpp"
#include "signals.hpp"

namespace inloop::cli {
namespace {

std::string describe_plans(const Survey& survey) {
  std::string plans;
  for (const Plan& plan : survey.plans) {
    const std::string own = plan.scorer().describe();
    if (plans.find(own) != std::string::npos) continue;
    const std::size_t first = std::ranges::find(survey.plan_of, &plan) - survey.plan_of.begin();
    plans += plans.empty() ? own : text("\nfor files like ", printable(survey.sources[first].file.path), ":\n", own);
  }
  return plans.empty() ? "the inputs have no events and no branches\n" : plans;
}

void summarise(const Arguments& arguments, const Model& model, const Survey& survey, const std::vector<Target>& targets,
               const Writing& how, std::int64_t events, double seconds) {
  std::vector<std::string> branches;
  const char* per = "event";
  if (!survey.plans.empty()) {
    for (const Branch& branch : survey.plans[0].branches()) branches.push_back(branch.name);
    per = std::array{"event", "object", "constituent"}[survey.plans[0].scorer().row_depth()];
  }
  std::vector<std::string> written;
  std::vector<std::string> skipped;
  for (const Target& target : targets) (target.is_finished ? skipped : written).push_back(target.path);
  const std::string place =
      !names_a_folder(arguments.output)
          ? printable(arguments.output)
          : text(written.size(), written.size() == 1 ? " file in " : " files in ", printable(arguments.output),
                 ", and skipped ", skipped.size(), " finished earlier");
  const double rate = events == 0 ? 0 : static_cast<double>(events) / seconds;
  report(arguments,
         {{"output", arguments.output},
          {"tree", how.tree},
          {"branches", branches},
          {"per", per},
          {"events", events},
          {"engine", to_string(model.engine())},
          {"threads", how.threads},
          {"seconds", seconds},
          {"events_per_second", rate},
          {"written", written},
          {"skipped", skipped},
          {"plan", describe_plans(survey)}},
         text("wrote ", listed(branches), " for each ", per, " to tree ", quote(how.tree), " of ", place, "\n", events,
              " events in ", show_seconds(seconds), ", ", fixed(rate, 0), " per second, on the ",
              to_string(model.engine()), " engine\n"));
}

}  // namespace

Status apply(const Arguments& arguments) {
  if (arguments.output.empty() && !arguments.plan) fail("--output is required");
  const Request request(arguments);
  std::vector<std::string> read = request.files;
  const std::vector<std::string> inputs = expand_lists(arguments.inputs, read);
  std::ranges::copy(inputs, std::back_inserter(read));
  std::vector<FriendPaths> friends;
  for (const std::string& setting : arguments.friends) {
    std::ranges::copy(friends.emplace_back(find_friend(setting, inputs, read)).paths, std::back_inserter(read));
  }
  const RootFiles& root = open_root_module();
  if (arguments.plan) {
    const std::string plans = describe_plans(Survey(root, request, inputs, friends, arguments.tree));
    report(arguments, {{"plan", plans}}, plans);
    return Status::success;
  }

  std::vector<Target> targets = name_targets(arguments.output, inputs);
  spare_named_files(read, targets);
  const bool to_folder = names_a_folder(arguments.output);
  if (!to_folder) const OutputFile can_be_written(arguments.output, arguments.force, {}, remove_on_signal);
  const Survey survey(root, request, inputs, friends, arguments.tree);
  spare_opened_files(root, targets);
  const Writing how{.tree = arguments.output_tree.empty() ? survey.tree : arguments.output_tree,
                    .threads = arguments.threads != 0 ? arguments.threads : os::usable_cores(),
                    .replace = arguments.force,
                    .progress_as_lines = arguments.from_python};
  add_records(request, survey, targets);
  if (to_folder) {
    if (!arguments.force) find_finished(root, request, how.tree, targets);
    std::error_code error;
    std::filesystem::create_directories(arguments.output, error);
    if (error) fail("cannot make the folder ", quote(arguments.output), ": ", error.message());
  }
  const auto start = std::chrono::steady_clock::now();
  const std::int64_t events = write_targets(root, survey, targets, how);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  summarise(arguments, request.spec.models[0], survey, targets, how, events, time.count());
  return Status::success;
}

}  // namespace inloop::cli
