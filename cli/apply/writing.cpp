// Cutting the work into tasks, and putting their results into files.
#include "apply/writing.hpp"

#include <algorithm>

#include "apply/in_order.hpp"
#include "apply/progress.hpp"
#include "apply/source_scorer.hpp"
#include "core/files.hpp"
#include "signals.hpp"

namespace inloop::cli {
namespace {

struct Task {
  const Target* target;
  std::size_t source;
  std::int64_t first;
  std::int64_t end;
};

/// Cuts at the ends of clusters where it can, since two threads that share one both have to unpack it. A source
/// without entries has one task too, so that its target is written.
void add_tasks(Task task, const std::vector<std::int64_t>& clusters, std::int64_t most, std::vector<Task>& tasks) {
  if (clusters.back() == 0) tasks.push_back(task);
  for (; task.first < clusters.back(); task.first = task.end) {
    const std::int64_t boundary = *(std::ranges::upper_bound(clusters, task.first + most) - 1);
    task.end = boundary > task.first ? boundary : task.first + most;
    tasks.push_back(task);
  }
}

/// Keeps its files open from one task to the next.
struct Worker {
  const RootFiles& root;
  const Survey& survey;
  const std::vector<Task>& tasks;
  std::size_t open_source = 0;
  std::unique_ptr<SourceScorer> scorer = nullptr;

  std::vector<Values> operator()(std::size_t number) {
    const Task& task = tasks[number];
    if (task.first == task.end) return {};
    const Source& source = survey.sources[task.source];
    return about(source.file.path, root, [&] {
      if (!scorer || open_source != task.source) {
        scorer = nullptr;
        scorer = std::make_unique<SourceScorer>(root, source, *survey.plan_of[task.source]);
        open_source = task.source;
      }
      return scorer->score(task.first, task.end);
    });
  }
};

}  // namespace

std::int64_t write_targets(const RootFiles& root, const Survey& survey, const std::vector<Target>& targets,
                           const Writing& how) {
  const auto for_each_source = [&](const auto& use) {
    for (const Target& target : targets) {
      for (std::size_t i = target.first_source; i < target.end_source && !target.is_finished; ++i) use(target, i);
    }
  };
  std::int64_t events = 0;
  for_each_source([&](const Target&, std::size_t i) { events += survey.sources[i].entries(); });
  // Several tasks for each thread, each small enough that its scores take little memory.
  const std::int64_t most = std::clamp<std::int64_t>(events / (4 * how.threads), 256, 32768);
  std::vector<Task> tasks;
  for_each_source(
      [&](const Target& target, std::size_t i) { add_tasks({&target, i}, survey.sources[i].clusters, most, tasks); });

  const std::vector<Branch> branches = survey.plans.empty() ? std::vector<Branch>() : survey.plans[0].branches();
  std::optional<OutputFile> file;
  std::unique_ptr<FriendTree> tree;
  Progress progress(events, how.progress_as_lines);
  std::int64_t done = 0;
  const auto write = [&](std::size_t number, const std::vector<Values>& values) {
    const Task& task = tasks[number];
    const bool is_last = number + 1 == tasks.size() || tasks[number + 1].target != task.target;
    if (!file) file.emplace(task.target->path, how.replace, std::vector<std::string>(), remove_on_signal);
    about(task.target->path, root, [&] {
      if (!tree) tree = root.create(file->draft(), how.tree, branches);
      if (!values.empty()) tree->append(values);
      if (is_last) std::exchange(tree, nullptr)->close(task.target->record);
    });
    if (is_last) {
      file->commit();
      file.reset();
    }
    progress.show(done += task.end - task.first);
  };
  in_order(tasks.size(), how.threads, [&] { return Worker{root, survey, tasks}; }, write);
  return events;
}

}  // namespace inloop::cli
