// Knowing a column of scores again, when a histogram of it is booked.
#include "rdf/defined.hpp"

#include <map>
#include <mutex>

#include "rdf/internals.hpp"

namespace inloop::rdf {
namespace {

struct Known {
  std::mutex mutex;
  /// From a column's Define to that of its tickets. Each is known by the address of its list of inputs.
  std::map<const void*, std::pair<const void*, DefinedScores>> by_define;
};

Known& known() {
  static Known all;
  return all;
}

}  // namespace

void remember(const detail::Frame& frame, const std::string& column, DefinedScores scores) {
  const Internals& root = internals_of(frame);
  if (root.version == 0) return;
  const auto define_of = [&](const std::string& name) { return root.define(root.columns(frame.node), name).inputs; };
  const std::scoped_lock lock(known().mutex);
  if (scores.new_column == 0) {
    std::erase_if(known().by_define, [](const auto& entry) { return entry.second.second.slots.expired(); });
  }
  const void* const tickets = define_of(scores.ticket_column);
  known().by_define[define_of(column)] = {tickets, std::move(scores)};
}

std::optional<DefinedScores> recall(const detail::Frame& frame, std::string column) {
  const Internals& root = internals_of(frame);
  if (root.version == 0) return std::nullopt;
  const void* const columns = root.columns(frame.node);
  root.resolve(columns, column);
  bool is_varied = false;
  root.each_variation(columns, column, [](void* flag, const Step&) { *static_cast<bool*>(flag) = true; }, &is_varied);
  const Step step = root.define(columns, column);
  // Another Define may have come to lie where one of ours did.
  if (is_varied || !step.inputs || std::string_view(step.kind).find("inloop_glue") == std::string::npos) {
    return std::nullopt;
  }
  const std::scoped_lock lock(known().mutex);
  const auto found = known().by_define.find(step.inputs);
  if (found == known().by_define.end()) return std::nullopt;
  const auto& [tickets, scores] = found->second;
  return tickets && root.define(columns, scores.ticket_column).inputs == tickets ? std::optional(scores) : std::nullopt;
}

}  // namespace inloop::rdf
