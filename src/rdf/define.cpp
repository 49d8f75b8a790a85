// Booking new columns. The C++ and the Python define() both end here.
#include <algorithm>
#include <map>

#include "core/text.hpp"
#include "rdf/defined.hpp"
#include "rdf/root_faults.hpp"

namespace inloop::rdf {
namespace {

class FrameSchema final : public columns::Schema {
 public:
  explicit FrameSchema(const detail::Frame& frame) : frame_(frame) {}

  std::optional<columns::ColumnType> find(const std::string& name) const override {
    const bool is_listed = has_column(frame_, name);
    // ROOT finds some members that it does not list, but it would also take "x[0]" or "a/x" for the leaf x.
    const bool may_be_member = !name.empty() && name.find_first_not_of(text(word_letters, ".#")) == std::string::npos;
    if (!is_listed && !may_be_member) return std::nullopt;
    std::string why;
    const std::string type_name = frame_.column_type(name, why);
    if (type_name.empty() && !is_listed) return std::nullopt;
    if (type_name.empty()) fail("ROOT lists the column ", quote(name), ", but cannot read it: ", printable(why));
    const std::optional<RootType> type = parse_column_type(type_name);
    if (!type) {
      fail("column ", quote(name), " is ", printable(type_name),
           ", and not a number, a collection of numbers or a collection of those");
    }
    return (types_[name] = *type).type;
  }

  std::vector<std::string> names() const override { return frame_.column_names(); }

  std::string no_column(const std::string& name) const override {
    return text("the frame has no column ", quote(name));
  }

  const RootType& type_of(const std::string& name) const { return types_.at(name); }

 private:
  const detail::Frame& frame_;
  mutable std::map<std::string, RootType> types_;
};

columns::Calls calls_of(const detail::Frame& frame) {
  return frame.has_variations() ? columns::Calls::varied_events : columns::Calls::single_events;
}

std::vector<std::string> new_names(const detail::Frame& frame, const std::vector<columns::NewColumn>& new_columns) {
  std::vector<std::string> names;
  for (const columns::NewColumn& column : new_columns) {
    const std::string& name = column.name;
    if (!is_identifier(name)) fail("a new column's name must be a C++ identifier, and ", quote(name), " is not");
    if (has_column(frame, name)) fail("the frame already has a column ", quote(name));
    names.push_back(name);
  }
  // ROOT leaves names of this form out of GetColumnNames and Snapshot.
  if (names.size() > 1) names.push_back(text("rdfinloop_", names[0], "_"));
  return names;
}

}  // namespace

void detail::define(const Frame& frame, const inloop::detail::recipe::Spec& spec) {
  const FrameSchema schema(frame);
  const columns::Calls calls = calls_of(frame);
  const columns::Scorer scorer(spec, schema, calls);
  try {
    const std::vector<std::string> names = new_names(frame, scorer.new_columns());
    std::vector<std::string> read;
    std::vector<RootType> types;
    for (const columns::Column& column : scorer.columns()) {
      read.push_back(column.name);
      types.push_back(schema.type_of(column.name));
    }
    std::vector<RootType> results;
    for (const columns::NewColumn& column : scorer.new_columns()) results.push_back(root_type_of(column));
    const Texts branches = checked_sources(frame, scorer.columns());
    copy_where_needed(frame, names[0], read);
    const Book book = compile_glue(frame, types, results);
    const auto files = ChainCheck::book(frame, names[0], branches, printable(spec.models[0].name()));
    const auto slots = std::make_shared<Slots>(scorer, files, frame.slots(), calls == columns::Calls::varied_events,
                                               frame.plain_errors);
    book(frame.node, slots, Slots::score, read, names);
    // A Define keeps the columns and the variations of its own place, so the tickets are defined here, for any
    // histogram that may follow.
    const std::optional<std::size_t> carrier = frame.is_distributed ? std::nullopt : slots->ticket_column();
    const std::string tickets = carrier ? text("rdfinloopticket_", names[0], "_") : "";
    if (carrier) {
      std::vector<std::string> hidden(names.size());
      hidden.back() = text("rdfinlooptickets_", names[0], "_");
      hidden[*carrier] = tickets;
      book(frame.node, slots, Slots::enqueue, read, hidden);
    }
    for (std::size_t i = 0; i < results.size(); ++i) {
      remember(frame, names[i], {slots, i, Queue::holds(scorer.new_columns()[i]) ? tickets : ""});
    }
  } catch (const std::runtime_error& error) {
    fail(printable(spec.models[0].name()), ": ", error.what());
  }
}

std::string detail::explain(const Frame& frame, const inloop::detail::recipe::Spec& spec) {
  return columns::Scorer(spec, FrameSchema(frame), calls_of(frame)).describe();
}

}  // namespace inloop::rdf
