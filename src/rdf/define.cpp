// Booking new columns. The C++ and the Python define() both end here.
#include <algorithm>

#include "core/text.hpp"
#include "rdf/glue.hpp"
#include "rdf/scorer.hpp"

namespace inloop::rdf {
namespace {

bool is_identifier(std::string_view name) {
  constexpr std::string_view allowed = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  return !name.empty() && allowed.find(name[0]) >= allowed.find('_') &&
         name.find_first_not_of(allowed) == std::string_view::npos;
}

std::vector<std::string> new_names(const detail::Frame& frame, const std::vector<detail::OutputSpec>& outputs) {
  if (outputs.empty()) fail("no new column was named");
  std::vector<std::string> names;
  for (const detail::OutputSpec& output : outputs) {
    const std::string& name = output.column;
    if (!is_identifier(name)) fail("a new column's name must be a C++ identifier, and ", quote(name), " is not");
    if (!frame.column_type(name).empty()) fail("the frame already has a column ", quote(name));
    if (std::ranges::count(names, name) != 0) fail("the new column ", quote(name), " is named twice");
    names.push_back(name);
  }
  // ROOT leaves names of this form out of GetColumnNames and Snapshot.
  if (names.size() > 1) names.push_back(text("rdfinloop_", names[0], "_"));
  return names;
}

void score(const void* scorer, const Values* columns, const Sink* sinks) {
  static_cast<const Scorer*>(scorer)->score(columns, sinks);
}

void score_with_plain_errors(const void* scorer, const Values* columns, const Sink* sinks) {
  try {
    score(scorer, columns, sinks);
  } catch (const Error& error) {
    throw std::runtime_error(error.what());
  }
}

}  // namespace

void detail::define(const Frame& frame, const Outputs& outputs, const Model& model, const Inputs& inputs, Per per) {
  try {
    const std::vector<std::string> names = new_names(frame, outputs.specs());
    Feeds feeds = plan_feeds(frame, model, inputs.specs(), per);
    std::vector<Pick> picks;
    picks.reserve(outputs.specs().size());
    for (const OutputSpec& output : outputs.specs()) picks.push_back(plan_pick(model, feeds, output));
    std::vector<std::string> columns;
    columns.reserve(feeds.columns.size());
    for (const Column& column : feeds.columns) columns.push_back(column.name);

    const Book book = compile_glue(frame, feeds.columns, picks);
    book(frame.node, std::make_shared<Scorer>(model, std::move(feeds), std::move(picks)),
         frame.plain_errors ? score_with_plain_errors : score, columns, names);
  } catch (const std::runtime_error& error) {
    fail(printable(model.name()), ": ", error.what());
  }
}

}  // namespace inloop::rdf
