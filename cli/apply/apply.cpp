#include <sched.h>

#include <algorithm>
#include <chrono>
#include <iomanip>

#include "apply/in_order.hpp"
#include "apply/progress.hpp"
#include "apply/root_module.hpp"
#include "apply/scorer.hpp"
#include "inloop/system.hpp"
#include "inputs.hpp"
#include "output_file.hpp"
#include "report.hpp"
#include "text.hpp"

namespace inloop::cli {
namespace {

struct Task {
  const std::string* path;
  std::int64_t first;
  std::int64_t end;
};

/// Cuts at the ends of clusters where it can, since two threads that share one both have to unpack it.
void add_tasks(const std::string& path, const std::vector<std::int64_t>& clusters, std::int64_t most,
               std::vector<Task>& tasks) {
  for (std::int64_t first = 0; first < clusters.back(); first = tasks.back().end) {
    const std::int64_t boundary = *(std::ranges::upper_bound(clusters, first + most) - 1);
    tasks.push_back({&path, first, boundary > first ? boundary : first + most});
  }
}

/// Those that this process may use, which under a batch system are not all of the machine's.
unsigned cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(std::thread::hardware_concurrency(), 1U);
}

template <class Work>
auto about(const std::string& path, const RootFiles& root, const Work& work) {
  try {
    auto result = work();
    root.check();
    return result;
  } catch (const std::exception& error) {
    fail(shown(path), ": ", error.what());
  }
}

class Job {
 public:
  Job(const Arguments& arguments, const Model& model, const RootFiles& root)
      : arguments_(arguments), model_(model), root_(root) {
    // Every file is checked now, so that a mistake in the last does not cost the time of all the others.
    std::vector<std::vector<std::int64_t>> clusters;
    for (const std::string& path : arguments.inputs) {
      clusters.push_back(about(path, root, [&]() -> std::vector<std::int64_t> {
        std::unique_ptr<Dataset> dataset = root.open(path, {tree_.empty() ? arguments.tree : tree_});
        const bool is_last_chance = scores_.empty() && &path == &arguments.inputs.back();
        if (!dataset && is_last_chance) fail("the file has no tree or RNTuple");
        if (!dataset || (dataset->entries() == 0 && !is_last_chance)) return {0};
        tree_ = dataset->name();
        std::vector<std::int64_t> starts = dataset->clusters();
        auto source = std::make_unique<CellSource>(std::move(dataset));
        if (scores_.empty()) {
          feeds_ = plan_feeds(model, *source, arguments);
          scores_ = plan_scores(model, feeds_, arguments.scores);
        }
        const Scorer columns_exist(model, feeds_, scores_, std::move(source));
        return starts;
      }));
      events_ += clusters.back().back();
    }
    // Several tasks for each thread, each small enough that its scores take little memory.
    const std::int64_t most = std::clamp<std::int64_t>(events_ / (4 * threads_), 256, 32768);
    for (std::size_t i = 0; i < clusters.size(); ++i) add_tasks(arguments.inputs[i], clusters[i], most, tasks_);
  }

  void write(const std::string& draft) const {
    std::vector<Branch> branches;
    for (const Score& score : scores_)
      branches.push_back({score.branch.name, {score.branch.type, score.branch.is_collection ? 1U : 0U}});
    const auto writing = [&](const auto& work) { about(arguments_.output, root_, [&] { return work(), true; }); };
    std::unique_ptr<FriendTree> tree;
    writing([&] { tree = root_.create(draft, output_tree(), branches); });
    Progress progress(events_);
    std::int64_t done = 0;
    in_order(
        tasks_.size(), threads_, [this] { return Worker{this}; },
        [&](std::size_t task, const std::vector<Values>& values) {
          writing([&] { tree->append(values); });
          progress.show(done += tasks_[task].end - tasks_[task].first);
        });
    writing([&] { tree->close("{}"); });
  }

  void summarise(double seconds) const {
    std::vector<std::string> names;
    for (const Score& score : scores_) names.push_back(score.branch.name);
    const double rate = static_cast<double>(events_) / seconds;
    const char* per = feeds_.per_object ? "object" : "event";
    report(arguments_,
           {{"output", arguments_.output},
            {"tree", output_tree()},
            {"branches", names},
            {"per", per},
            {"events", events_},
            {"engine", to_string(model_.engine())},
            {"threads", threads_},
            {"seconds", seconds},
            {"events_per_second", rate}},
           text("wrote ", listed(names), " for each ", per, " to tree ", in_quotes(output_tree()), " of ",
                shown(arguments_.output), "\n", events_, " events in ", show_seconds(seconds), ", ", std::fixed,
                std::setprecision(0), rate, " per second, on the ", to_string(model_.engine()), " engine\n"));
  }

 private:
  /// Keeps its file open from one task to the next.
  struct Worker {
    const Job* job;
    const std::string* path = nullptr;
    std::unique_ptr<Scorer> scorer = nullptr;

    std::vector<Values> operator()(std::size_t number) {
      const Task& task = job->tasks_[number];
      return about(*task.path, job->root_, [&] {
        if (path != task.path) {
          scorer = nullptr;
          scorer = std::make_unique<Scorer>(job->model_, job->feeds_, job->scores_,
                                            std::make_unique<CellSource>(job->root_.open(*task.path, {job->tree_})));
          path = task.path;
        }
        std::vector<Values> values;
        for (const Cells& cells : scorer->score(task.first, task.end))
          values.push_back(to_values(job->scores_[values.size()].branch, cells));
        return values;
      });
    }
  };

  const std::string& output_tree() const { return arguments_.output_tree.empty() ? tree_ : arguments_.output_tree; }

  const Arguments& arguments_;
  const Model& model_;
  const RootFiles& root_;
  unsigned threads_ = arguments_.threads != 0 ? arguments_.threads : cores();
  std::string tree_;
  Feeds feeds_;
  std::vector<Score> scores_;
  std::vector<Task> tasks_;
  std::int64_t events_ = 0;
};

}  // namespace

Status apply(const Arguments& arguments) {
  const Model model(arguments.model, arguments.options);
  const RootFiles& root = open_root_module();
  OutputFile output(arguments.output, arguments.force, input_paths(arguments));
  const Job job(arguments, model, root);
  const auto start = std::chrono::steady_clock::now();
  job.write(output.draft());
  output.commit();
  job.summarise(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  return Status::success;
}

}  // namespace inloop::cli
