// Showing a source's columns to the layer's planner, and choosing the branches' types.
#include "apply/plan.hpp"

#include <algorithm>

namespace inloop::cli {
namespace {

std::optional<ColumnType> type_in(OpenSource& source, const std::string& name) {
  const std::unique_ptr<Column> column = source.column(name);
  return column ? std::optional(column->type) : std::nullopt;
}

class SourceSchema final : public columns::Schema {
 public:
  SourceSchema(const columns::Spec& spec, OpenSource& source,
               std::map<std::string, std::optional<ColumnType>>& looked_up)
      : spec_(spec), source_(source), looked_up_(looked_up) {}

  std::optional<columns::ColumnType> find(const std::string& name) const override {
    const std::optional<ColumnType> type = looked_up_[name] = type_in(source_, name);
    if (!type) return std::nullopt;
    if (type->depth > columns::max_depth) fail("column ", quote(name), " has more than two levels of collections");
    return columns::ColumnType{type->element, static_cast<int>(type->depth)};
  }

  std::vector<std::string> names() const override { return source_.column_names(); }

  std::string no_column(const std::string& name) const override {
    const bool are_defaults = spec_.variables.empty() && spec_.renames.empty() &&
                              std::ranges::all_of(spec_.inputs, &recipe::InputSpec::are_defaults);
    return (are_defaults ? "without --columns, the model's own names are looked for, but " : "") +
           source_.no_column(name);
  }

 private:
  const columns::Spec& spec_;
  OpenSource& source_;
  std::map<std::string, std::optional<ColumnType>>& looked_up_;
};

}  // namespace

Plan::Plan(const Request& request, OpenSource& source) : kept_(request.kept) {
  const SourceSchema schema(request.spec, source, looked_up_);
  scorer_.emplace(request.spec, schema);
  for (const columns::NewColumn& score : scorer_->new_columns()) {
    using enum ElementType;
    if (score.element == string) {
      fail("branch ", quote(score.name), " would hold strings, and only numbers can fill one");
    }
    const bool is_real = score.element == float32 || score.element == float64;
    add_branch(score.name, {is_real ? score.element : int64, static_cast<std::size_t>(score.depth)});
  }
  for (const std::string& name : kept_) {
    if (!schema.find(name)) fail(source.no_column(name));
    add_branch(name, *looked_up_[name]);
  }
}

bool Plan::suits(OpenSource& source) const {
  return std::ranges::all_of(looked_up_,
                             [&](const auto& known) { return type_in(source, known.first) == known.second; });
}

void Plan::add_branch(const std::string& name, ColumnType type) {
  // A branch's name is also its leaf list, in which these have meanings.
  if (name.empty() || name.find_first_of("/:[]") != std::string::npos) {
    fail(quote(name), " cannot name a branch: it is empty, or holds one of / : [ ]");
  }
  if (std::ranges::count(branches_, name, &Branch::name) != 0) fail("branch ", quote(name), " is given twice");
  branches_.push_back({name, type});
}

}  // namespace inloop::cli
