// Pairing each input with its friends' entries and with a plan.
#include "apply/survey.hpp"

#include <algorithm>

#include "report.hpp"

namespace inloop::cli {
namespace {

/// One --friend, while the inputs go by.
class FriendWalk {
 public:
  FriendWalk(const RootFiles& root, const FriendPaths& given) : root_(root), given_(given) {}

  /// Adds its part to the source at `position`, and returns the dataset that holds it. Null if there are no entries.
  std::shared_ptr<Dataset> pair_with(std::size_t position, Source& source) {
    const bool serves_all = given_.paths.size() == 1;
    if (!serves_all || !dataset_) open(given_.paths[serves_all ? 0 : position], source.file.tree);
    const std::int64_t left = (dataset_ ? dataset_->entries() : 0) - part_.first;
    if (serves_all ? left < source.entries() : left != source.entries()) refuse_entries(part_.first + source.entries());
    if (!dataset_) return nullptr;
    source.friends.push_back(part_);
    if (const auto made_from = recorded_.find(part_.first); made_from != recorded_.end() && source.entries() != 0) {
      if (made_from->second != source.file.origin.uuid) strangers_.emplace(made_from->second, part_.path);
    }
    part_.first += source.entries();
    return dataset_;
  }

  /// A friend may come from a copy of an input, but not from another of the inputs.
  void finish(const std::deque<Source>& sources) const {
    if (dataset_ && dataset_->entries() != part_.first) refuse_entries(part_.first);
    for (const Source& source : sources) {
      const auto found = strangers_.find(source.file.origin.uuid);
      if (found == strangers_.end()) continue;
      fail("friend ", printable(found->second), " holds the scores of ", printable(source.file.path),
           " where another input has its events; give the inputs and their friends in the same order");
    }
  }

 private:
  void open(const std::string& path, const std::string& tree) {
    part_ = {.path = path};
    recorded_.clear();
    about(path, root_, [&] {
      dataset_ = root_.open(
          path, given_.name.empty() ? std::vector{tree, given_.name} : std::vector{given_.name, tree, std::string()});
      if (!dataset_) return;
      if (dataset_->has_index()) {
        fail("the friend has an index, by which ROOT would match its entries; --friend matches by position");
      }
      part_ = {path, dataset_->name(), given_.name.empty() ? dataset_->name() : given_.name, 0, dataset_->origin()};
      read_records();
    });
  }

  void read_records() {
    std::int64_t first = 0;
    for (const std::string& stored : dataset_->records()) {
      const Json record = Json::parse(stored, nullptr, false);
      for (const Json& input : record.is_object() ? record.value("inputs", Json()) : Json()) {
        recorded_[first] = input.value("uuid", "");
        first += input.value("entries", std::int64_t{0});
      }
    }
    // A merge may keep only some of its parts' records, which then say nothing of where their entries lie.
    if (first != dataset_->entries()) recorded_.clear();
  }

  [[noreturn]] void refuse_entries(std::int64_t wanted) const {
    fail("friend ", printable(part_.path), " has ", dataset_ ? dataset_->entries() : 0, " entries, but needs ",
         given_.paths.size() == 1 ? "as many as all the inputs together, which have at least " : "its input's ",
         wanted);
  }

  const RootFiles& root_;
  const FriendPaths& given_;
  std::shared_ptr<Dataset> dataset_;
  FilePart part_;
  std::map<std::int64_t, std::string> recorded_;  ///< If apply wrote it: the UUID of each input, by its first entry.
  std::map<std::string, std::string> strangers_;  ///< The UUIDs of those that are not the input beside them.
};

std::string describe(const ColumnType& type) {
  return text(type.depth == 0 ? "" : type.depth == 1 ? "a collection of " : "collections of ", to_string(type.element));
}

const Plan& find_plan(const Request& request, OpenSource& source, std::deque<Plan>& plans) {
  const auto found = std::ranges::find_if(plans, [&](const Plan& plan) { return plan.suits(source); });
  if (found != plans.end()) return *found;
  const Plan& plan = plans.emplace_back(request, source);
  for (std::size_t i = 0; i < plan.branches().size(); ++i) {
    const Branch& own = plan.branches()[i];
    const ColumnType earlier = plans[0].branches()[i].type;
    if (own.type == earlier) continue;
    fail("the columns are not of the kinds that they have in the first file: branch ", quote(own.name), " would be ",
         describe(own.type), ", and not ", describe(earlier));
  }
  if (plan.scorer().row_depth() != plans[0].scorer().row_depth()) {
    fail("the columns are not of the kinds that they have in the first file");
  }
  return plan;
}

}  // namespace

Survey::Survey(const RootFiles& root, const Request& request, const std::vector<std::string>& inputs,
               const std::vector<FriendPaths>& friends, const std::string& wanted_tree)
    : tree(wanted_tree) {
  std::vector<FriendWalk> walks;
  for (const FriendPaths& given : friends) walks.emplace_back(root, given);
  const Source* empty_with_columns = nullptr;
  for (const std::string& path : inputs) {
    Source& source = sources.emplace_back(Source{.file = {.path = path}});
    plan_of.push_back(about(path, root, [&]() -> const Plan* {
      std::vector<std::shared_ptr<Dataset>> datasets{root.open(path, {tree})};
      if (!datasets[0]) return nullptr;
      tree = source.file.tree = datasets[0]->name();
      source.clusters = datasets[0]->clusters();
      source.file.origin = datasets[0]->origin();
      for (FriendWalk& walk : walks) {
        if (auto dataset = walk.pair_with(plan_of.size(), source)) datasets.push_back(std::move(dataset));
      }
      if (source.entries() == 0) {
        if (!datasets[0]->column_names().empty()) empty_with_columns = &source;
        return nullptr;
      }
      OpenSource open(root, source, datasets);
      const Plan& plan = find_plan(request, open, plans);
      source.file.origin = datasets[0]->origin();  // Now with the stored friends that the plan has looked in.
      return &plan;
    }));
  }
  for (const FriendWalk& walk : walks) walk.finish(sources);
  if (tree.empty()) fail(printable(inputs[0]), ": the file has no tree or RNTuple");
  if (plans.empty() && empty_with_columns != nullptr) {
    about(empty_with_columns->file.path, root, [&] {
      OpenSource open(root, *empty_with_columns);
      plans.emplace_back(request, open);
    });
  }
}

}  // namespace inloop::cli
