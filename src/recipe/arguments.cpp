// The arguments of Recipe and of the C++ define(), as settings.
#include <utility>

#include "inloop/recipe.hpp"
#include "recipe/file.hpp"
#include "recipe/models.hpp"
#include "recipe/settings.hpp"
#include "recipe/weaver.hpp"

namespace inloop::detail::recipe {

/// Copies of a Part share its settings, so each change makes new ones.
struct Arguments {
  static const Json& of(const Part& part) { return *static_cast<const Json*>(part.settings_.get()); }
  static void replace(Part& part, Json settings) { part.settings_ = std::make_shared<const Json>(std::move(settings)); }
  template <class Self>
  static Self& set(Self& part, const char* key, Json value) {
    Json settings = of(part);
    settings[key] = std::move(value);
    replace(part, std::move(settings));
    return part;
  }
};

Part::Part() { Arguments::replace(*this, Json::object()); }

Item::Item(const char* name) : text(name) {}
Item::Item(std::string name) : text(std::move(name)) {}

}  // namespace inloop::detail::recipe

namespace inloop {

using namespace detail::recipe;

namespace rdf {
namespace {

std::vector<std::string> texts_of(std::initializer_list<Item> items) {
  std::vector<std::string> texts;
  for (const Item& item : items) texts.push_back(item.text);
  return texts;
}

/// A very large one can only be a negative number, converted.
Json count(std::size_t value) { return static_cast<std::int64_t>(value); }

Scoring& add_over(Scoring& scoring, const Part& part) {
  Json all = Arguments::of(scoring).value("over", Json::array());
  all.push_back(Arguments::of(part));
  return Arguments::set(scoring, "over", std::move(all));
}

std::shared_ptr<const Spec> shared(Spec spec) { return std::make_shared<const Spec>(std::move(spec)); }

}  // namespace

Group::Group(const std::string& index, const std::string& count) {
  Arguments::set(*this, "index", index);
  if (!count.empty()) Arguments::set(*this, "count", count);
}
Group::Group(std::nullopt_t /*none*/) { Arguments::set(*this, "whole_event", true); }
Group& Group::sort_by(const std::string& key) { return key.empty() ? *this : Arguments::set(*this, "sort_by", key); }

Input::Input(std::string name) : name_(std::move(name)) {}
Input::Input(std::string name, std::initializer_list<Item> columns) : Input(std::move(name), texts_of(columns)) {}
Input::Input(std::string name, const std::vector<std::string>& columns) : Input(std::move(name)) {
  Arguments::set(*this, "names", columns);
}

Input Input::mask(std::string name, const std::string& of, bool invert) {
  Input input(std::move(name));
  return Arguments::set(Arguments::set(input, "mask_of", of), "invert", invert);
}

Input& Input::pad_to(std::size_t length, double value) { return pad_to(length, std::vector{value}); }
Input& Input::pad_to(std::size_t length, const std::vector<double>& values) {
  return Arguments::set(Arguments::set(*this, "pad_to", count(length)), "pad_value", values);
}
Input& Input::truncate_to(std::size_t length) { return Arguments::set(*this, "truncate_to", count(length)); }
Input& Input::group(const Group& by) { return Arguments::set(*this, "group", Arguments::of(by)); }
Input& Input::where(const std::string& formula) { return Arguments::set(*this, "where", formula); }
Input& Input::sort_by(const std::string& key) { return Arguments::set(*this, "sort_by", key); }
Input& Input::mean(const std::vector<double>& values) { return Arguments::set(*this, "mean", values); }
Input& Input::std(const std::vector<double>& values) { return Arguments::set(*this, "std", values); }
Input& Input::features(Features where) {
  return Arguments::set(*this, "features", settings_of(InputSpec{.features = where}).value("features", Json()));
}

Output::Output() : is_named_(false) {}
Output::Output(std::string column, const std::string& output) : column_(std::move(column)), is_named_(true) {
  if (!output.empty()) Arguments::set(*this, "output", output);
}
Output& Output::index(std::size_t position) { return Arguments::set(*this, "index", count(position)); }
Output& Output::label(const std::string& name) { return Arguments::set(*this, "label", name); }

Inputs::Inputs() = default;
Inputs::Inputs(const std::vector<std::string>& columns) { Arguments::set(*this, "columns", columns); }
Inputs::Inputs(std::initializer_list<Item> columns) : Inputs(texts_of(columns)) {}
Inputs::Inputs(std::initializer_list<Input> inputs) : Inputs(std::vector(inputs)) {}
Inputs::Inputs(const std::vector<Input>& inputs) {
  Json columns = Json::object();
  for (const Input& input : inputs) append(columns, input.name_, Arguments::of(input));
  Arguments::set(*this, "columns", std::move(columns));
}

Inputs weaver(const std::string& path, const std::vector<std::pair<std::string, std::string>>& variables,
              const std::vector<std::pair<std::string, Group>>& groups) {
  Json formulas = Json::object();
  for (const auto& [name, formula] : variables) append(formulas, name, formula);
  Json patterns = Json::object();
  for (const auto& [pattern, group] : groups) append(patterns, pattern, Arguments::of(group));
  Inputs inputs;
  return Arguments::set(inputs, "columns", read_weaver(path, formulas, patterns));
}

Outputs::Outputs() = default;
Outputs::Outputs(const char* column) : Outputs(Output(column)) {}
Outputs::Outputs(const std::string& column) : Outputs(Output(column)) {}
Outputs::Outputs(const Output& output) : Outputs(std::vector{output}) {}
Outputs::Outputs(std::initializer_list<Output> outputs) : Outputs(std::vector(outputs)) {}
Outputs::Outputs(const std::vector<Output>& outputs) {
  Json named = Json::object();
  for (const Output& output : outputs) append(named, output.column_, Arguments::of(output));
  const bool is_unnamed = outputs.size() == 1 && !outputs[0].is_named_;
  Arguments::replace(*this, is_unnamed ? Arguments::of(outputs[0]) : Json{{"output", named}});
}

Models::Models(const Model& model) : Models(std::vector{model}) {}
Models::Models(const Recipe& recipe) : spec_(recipe.spec_) {}
Models::Models(const char* path) : Models(std::string(path)) {}
Models::Models(const std::string& path) : spec_(shared(open(path))) {}
Models::Models(const std::vector<Model>& models) : spec_(shared({.models = models})) {}
Models::Models(std::shared_ptr<const Spec> spec) : spec_(std::move(spec)) {}
Models Models::with(const Inputs& columns) const {
  return Models(shared(with_own_columns(*spec_, Arguments::of(columns).value("columns", Json()))));
}
Models::Models(const std::vector<std::string>& paths) {
  std::vector<Spec> folds;
  for (const std::string& path : paths) folds.push_back(open(path));
  spec_ = shared(join_models(std::move(folds)));
}
Models::Models(std::initializer_list<Models> models) : Models(list(models)) {}
Models Models::list(const std::vector<Models>& models) {
  std::vector<Spec> parts;
  for (const Models& some : models) parts.push_back(*some.spec_);
  return Models(shared(join_models(std::move(parts))));
}

Objects::Objects(const char* collection) : Objects(std::string(collection)) {}
Objects::Objects(const std::string& collection) { Arguments::set(*this, "collection", collection); }
Objects& Objects::where(const std::string& formula) { return Arguments::set(*this, "where", formula); }
Objects& Objects::first(std::size_t number) { return Arguments::set(*this, "first", count(number)); }

Combinations::Combinations(const std::vector<std::pair<std::string, Objects>>& names) {
  Json all = Json::object();
  for (const auto& [key, objects] : names) append(all, key, Arguments::of(objects));
  Arguments::set(*this, "combinations", std::move(all));
}
Combinations::Combinations(std::initializer_list<std::pair<std::string, Objects>> names)
    : Combinations(std::vector(names)) {}

Scan::Scan(const std::string& name, const std::vector<double>& values) { with(name, values); }
Scan& Scan::with(const std::string& name, const std::vector<double>& values) {
  Json all = Arguments::of(*this).value("scan", Json::object());
  append(all, name, values);
  return Arguments::set(*this, "scan", std::move(all));
}

Scoring::Scoring(Per per) { Arguments::set(*this, "per", settings_of(Spec{.per = per}).value("per", Json())); }
Scoring& Scoring::fold(const std::string& formula) { return Arguments::set(*this, "fold", formula); }
Scoring& Scoring::where(const std::string& formula) { return Arguments::set(*this, "where", formula); }
Scoring& Scoring::otherwise(double value) { return Arguments::set(*this, "otherwise", value); }
Scoring& Scoring::over(const Combinations& combinations) { return add_over(*this, combinations); }
Scoring& Scoring::over(const Scan& scan) { return add_over(*this, scan); }
Scoring& Scoring::best(const std::string& formula) { return Arguments::set(*this, "best", formula); }
Scoring& Scoring::combine(const std::string& how) { return Arguments::set(*this, "combine", how); }

}  // namespace rdf

Recipe::Recipe(const rdf::Models& models, const rdf::Inputs& inputs, const rdf::Scoring& scoring,
               const rdf::Outputs& outputs) {
  Json settings = Arguments::of(inputs);
  settings.update(Arguments::of(scoring));
  settings.update(Arguments::of(outputs));
  spec_ = std::make_shared<const Spec>(with_settings(*models.spec_, settings));
}

void Recipe::save(const std::string& path) const { detail::recipe::save(*spec_, path); }
const std::vector<Model>& Recipe::models() const { return spec_->models; }
std::string Recipe::describe() const { return detail::recipe::describe(*spec_); }

}  // namespace inloop
