// Building the nodes of combinations, their objects' fields and four-vectors, and of scans.
#include <cmath>

#include "columns/formula/parse.hpp"

namespace inloop::detail::columns {
namespace {

using Kind = Formula::Kind;

/// How many components of a four-vector a function needs.
int dimensions_of(Kinematic kind) {
  using enum Kinematic;
  return kind == mass || kind == energy ? 4 : kind == pt || kind == phi || kind == delta_phi ? 2 : 3;
}

std::string capitalised(std::string name) {
  if (name[0] >= 'a' && name[0] <= 'z') name[0] = static_cast<char>(name[0] - 'a' + 'A');
  return name;
}

}  // namespace

std::optional<Kinematic> find_kinematic(std::string_view name) {
  const auto* const found = std::ranges::find(kinematic_names, name);
  return found == kinematic_names.end() ? std::nullopt
                                        : std::optional(static_cast<Kinematic>(found - kinematic_names.begin()));
}

const Formula* Formulas::combinations(const Schema& schema, const std::vector<recipe::RolesSpec>& specs) {
  counter_ = add({.kind = Kind::combinations, .depth = 1, .combinations = &combinations_}, "the combinations");
  counter_->lengths[0] = {counter_};
  std::vector<Collection>& collections = combinations_.collections;
  for (const auto& [names, objects] : specs) {
    auto collection = std::ranges::find(collections, objects.collection, &Collection::name);
    if (collection == collections.end()) collection = collections.insert(collection, {objects.collection});
    const Formula* const where = objects.where.empty() ? nullptr : of_numbers(parse(*this, schema, objects.where));
    if (where && where->depth > 1) fail("where ", quote(objects.where), " must have one value for each object");
    if (where) add_part(*collection, where);
    combinations_.choices.push_back(
        {joined(names, " "), static_cast<std::size_t>(collection - collections.begin()), where, objects.first});
  }
  for (std::size_t choice = 0; choice < specs.size(); ++choice) {
    const std::vector<std::string>& names = specs[choice].names;
    for (std::size_t place = 0; place < names.size(); ++place) {
      bind(names[place], add({.kind = Kind::role,
                              .depth = 1,
                              .operands = {counter_},
                              .integer = static_cast<Integer>(combinations_.roles.size()),
                              .lengths = counter_->lengths},
                             names[place]));
      combinations_.roles.push_back({choice, place, names.size() - 1 - place});
    }
  }
  return counter_;
}

void Formulas::add_part(Collection& collection, const Formula* node) {
  merge(collection.lengths, node->lengths[0]);
  check_not_mixed(collection.lengths);
  if (std::ranges::any_of(collection.lengths, is_own_axis)) {
    fail(quote(node->text), " is no column of ", quote(collection.name));
  }
  merge(counter_->parts, {node});
}

const Formula* Formulas::field_of(const Schema& schema, const Collection& collection, const std::string& name) {
  for (const char* separator : {"_", "."}) {
    const Formula* const node = column(schema, collection.name + separator + name);
    if (!node) continue;
    if (node->depth == 0) fail(quote(node->text), " is not a collection, so it has no objects to combine");
    return node;
  }
  return nullptr;
}

std::string Formulas::column_of_field(const std::string& name) const {
  const std::size_t dot = name.find('.');
  const auto found = bound_.find(name.substr(0, dot));
  if (dot == std::string::npos || found == bound_.end() || found->second->kind != Kind::role) return name;
  const Role& role = combinations_.roles[static_cast<std::size_t>(found->second->integer)];
  return text(combinations_.collections[combinations_.choices[role.choice].collection].name, "_", name.substr(dot + 1));
}

const Formula* Formulas::field(const Schema& schema, const std::string& name) {
  if (column_of_field(name) == name || name.find_first_not_of(text(word_letters, ".")) != std::string::npos) {
    return nullptr;
  }
  const std::size_t dot = name.find('.');
  const Formula* const role = bound_.at(name.substr(0, dot));
  const std::size_t choice = combinations_.roles[static_cast<std::size_t>(role->integer)].choice;
  Collection& collection = combinations_.collections[combinations_.choices[choice].collection];
  const Formula* const node = field_of(schema, collection, name.substr(dot + 1));
  if (!node) return nullptr;
  add_part(collection, node);
  return index(name, node, role);
}

/// The names are those of the vector package. Its x, y and z come last, since a vertex has those beside its momentum.
/// Stored fields come before computed ones, which have been rounded and which other front ends do not have.
void Formulas::find_vector(const Schema& schema, Collection& collection, int dimensions) {
  using Names = std::initializer_list<const char*>;
  using enum VectorFields::Longitudinal;
  VectorFields& vector = collection.vector;
  bool takes_computed = false;
  const auto either = [&](const auto& attempt) {
    takes_computed = false;
    if (attempt()) return true;
    takes_computed = true;
    return attempt();
  };
  const auto find = [&](int place, Names names) {
    for (const char* name : names) {
      for (const std::string& spelling : {std::string(name), capitalised(name)}) {
        if (vector.nodes[place]) continue;
        const auto is_computed = [&](const char* separator) {
          return schema.is_computed(collection.name + separator + spelling);
        };
        if (!takes_computed && (is_computed("_") || is_computed("."))) continue;
        vector.nodes[place] = field_of(schema, collection, spelling);
      }
    }
    return vector.nodes[place] != nullptr;
  };
  const auto refuse = [&](const char* wanted) {
    fail("a four-vector of ", quote(collection.name), " needs ", wanted, ", but ",
         no_column(schema, text(collection.name, "_", split(wanted, ' ')[0])));
  };
  const auto find_pair = [&](const char* first, const char* second, bool is_polar) {
    vector.nodes[0] = vector.nodes[1] = nullptr;
    vector.is_polar = is_polar;
    return find(0, {first}) && find(1, {second});
  };
  const auto transverse = [&] {
    return find_pair("px", "py", false) || find_pair("pt", "phi", true) || find_pair("x", "y", false) ||
           find_pair("rho", "phi", true);
  };
  const auto longitudinal = [&] {
    vector.longitudinal = find(2, {"pz"}) ? pz : find(2, {"eta"}) ? eta : find(2, {"theta"}) ? theta : pz;
    return find(2, {"z"});
  };
  const auto temporal = [&] {
    vector.has_mass = !find(3, {"energy", "e"}) && find(3, {"mass", "m"});
    if (!find(3, {"t"})) vector.has_mass = true;
    return find(3, {"tau"});
  };
  if (!vector.nodes[1] && !either(transverse)) {
    refuse(field_of(schema, collection, "pt") ? "phi and pt, or px and py" : "pt and phi, or px and py");
  }
  if (dimensions > 2 && !vector.nodes[2] && !either(longitudinal)) refuse("eta or pz or theta");
  if (dimensions > 3 && !vector.nodes[3] && !either(temporal)) refuse("mass or energy");
  for (const Formula* node : vector.nodes) {
    if (node && of_numbers(node)->depth != 1) fail(quote(node->text), " must have one value for each object");
    if (node) add_part(collection, node);
  }
}

const Formula* Formulas::kinematic(const Schema& schema, std::string_view text, Kinematic kind,
                                   const std::vector<const Formula*>& objects) {
  const std::string name = quote(kinematic_names[static_cast<std::size_t>(kind)]);
  const bool is_difference = kind >= Kinematic::delta_r;
  if (is_difference ? objects.size() != 2 : objects.empty()) {
    fail(name, " takes ", is_difference ? "2 objects" : "at least one object", ", not ", objects.size());
  }
  Formula node{
      .kind = Kind::kinematic, .is_real = true, .depth = 1, .operands = {counter_}, .integer = static_cast<int>(kind)};
  for (const Formula* object : objects) {
    if (object->kind != Kind::role) {
      fail(name, " takes the names of objects in Combinations, and ", quote(object->text), " is not one");
    }
    const std::size_t choice =
        combinations_.roles[node.roles.emplace_back(static_cast<std::uint8_t>(object->integer))].choice;
    Collection& collection = combinations_.collections[combinations_.choices[choice].collection];
    find_vector(schema, collection, dimensions_of(kind));
    (is_difference || objects.size() == 1 ? collection.vector.are_single : collection.vector.are_added) = true;
  }
  node.lengths = counter_->lengths;
  return add(std::move(node), text);
}

void Formulas::count_collections(const Schema& schema) {
  for (Collection& collection : combinations_.collections) {
    if (!collection.lengths.empty()) continue;
    const Formula* node = field_of(schema, collection, "pt");
    const Formula* const number = node ? nullptr : column(schema, "n" + collection.name);
    if (number && number->depth == 0) node = count(number);
    for (const std::string& name : node ? std::vector<std::string>() : schema.names()) {
      const bool is_field = name.starts_with(collection.name + "_") || name.starts_with(collection.name + ".");
      if (!node && is_field) node = field_of(schema, collection, name.substr(collection.name.size() + 1));
    }
    if (!node) {
      fail("there is no collection ", quote(collection.name), ": ", no_column(schema, collection.name + "_pt"));
    }
    add_part(collection, node);
  }
}

const Formula* Formulas::scan(const std::vector<recipe::ParameterSpec>& specs, int level, const Lengths& outer) {
  Formula* const points = add({.kind = Kind::points,
                               .depth = level,
                               .real = static_cast<double>(level),
                               .integer = std::ssize(specs[0].values)},
                              "the points of the scan");
  if (level == 2) points->lengths[0] = outer;
  if (level > 0) points->lengths[level - 1] = {points};
  const auto is_whole = [](double value) { return value == std::trunc(value) && std::abs(value) < 0x1p53; };
  for (std::size_t i = 0; i < specs.size(); ++i) {
    bind(specs[i].name, add({.kind = Kind::parameter,
                             .is_real = !std::ranges::all_of(specs[i].values, is_whole),
                             .depth = level,
                             .operands = {points},
                             .integer = static_cast<Integer>(i),
                             .lengths = points->lengths,
                             .numbers = specs[i].values},
                            specs[i].name));
  }
  return points;
}

}  // namespace inloop::detail::columns
