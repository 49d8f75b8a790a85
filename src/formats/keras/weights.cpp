// Where Keras keeps each weight. In neither kind of file do the layers' own names say that.
#include <algorithm>

#include "formats/keras/layer.hpp"

namespace inloop::formats::keras {
namespace {

bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
bool is_lower(char c) { return c >= 'a' && c <= 'z'; }

/// "LeakyReLU" gives "leaky_re_lu", and "Conv1DTranspose" gives "conv1d_transpose".
std::string snake_case(const std::string& name) {
  std::string result;
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (i > 0 && is_upper(name[i]) && (is_lower(name[i - 1]) || is_lower(name[i + 1]))) result += '_';
    result += name[i];
  }
  return lower_case(result);
}

void fill(const Layer& layer, const Layer::Weight& weight, const Archive::Array& array) {
  if (array.shape != weight.tensor.shape) {
    fail("the ", weight.name, " of layer ", quote(layer.name), " must have the shape ",
         graph::to_text(weight.tensor.shape), ", and the file's has ", graph::to_text(array.shape));
  }
  weight.tensor.graph->fill(weight.tensor, array.values);
}

/// A .keras or .weights.h5 file names a layer by its class, and counts those of one class.
class ByPath {
 public:
  /// Releases differ in the underscores before attributes' names, and in the name and the separator of the layers.
  explicit ByPath(const Archive& archive) {
    for (const auto& [given, array] : archive.arrays) {
      std::string path = given;
      std::ranges::replace(path, '\\', '/');
      std::string plain;
      for (const std::string& part : split(path, '/')) {
        plain += "/" + (part == "_layer_checkpoint_dependencies" ? "layers" : part.substr(part.starts_with('_')));
      }
      const bool is_state = plain.find("/seed_generator/") != std::string::npos;
      if (plain.starts_with("/layers/") && !is_state) unused_[plain] = &array;
    }
  }

  void visit(const Layer& layer, const std::string& path) {
    std::map<std::string, int> counts;
    for (const Layer::Weight& weight : layer.weights) {
      const std::string group = weight.part.empty() ? path : text(path, "/", weight.part);
      const auto found = unused_.extract(text(group, "/vars/", counts[group]++));
      if (!found) fail("the file lacks the ", weight.name, " of layer ", quote(layer.name));
      fill(layer, weight, *found.mapped());
    }
    for (const Layer& part : layer.parts) {
      const std::string name = snake_case(part.kind);
      const int earlier = counts[name]++;
      visit(part, layer.is_model() ? text(path, "/layers/", name, earlier == 0 ? "" : text("_", earlier))
                  : layer.kind == "TimeDistributed" ? path + "/layer"
                  : &part == layer.parts.data()     ? path + "/forward_layer"
                                                    : path + "/backward_layer");
    }
  }

  void check_all_used() const {
    if (!unused_.empty()) fail("the file has the weight ", quote(unused_.begin()->first), ", which no layer takes");
  }

 private:
  std::map<std::string, const Archive::Array*> unused_;
};

/// An .h5 file lists the layers, and for each its weights: the trainable ones first, also those of a nested model.
class ByOrder {
 public:
  ByOrder(const Archive& archive, std::string root) : archive_(archive), root_(std::move(root)) {}

  void visit(const Layer& model) const {
    std::vector<std::string> groups;
    for (const std::string& name : list(root_, "layer_names")) {
      const std::string group = root_.empty() ? name : text(root_, "/", name);
      if (!list(group, "weight_names").empty()) groups.push_back(group);
    }
    std::size_t next = 0;
    for (const Layer& layer : model.parts) {
      std::vector<Wanted> wanted;
      collect(layer, true, wanted);
      if (wanted.empty()) continue;
      if (next == groups.size()) fail("the file has no weights for layer ", quote(layer.name));
      std::ranges::stable_partition(wanted, &Wanted::is_trainable);
      assign(layer, wanted, groups[next++]);
    }
    if (next != groups.size()) fail("the file has the weights of ", quote(groups[next]), ", which no layer takes");
  }

 private:
  struct Wanted {
    const Layer* layer;
    const Layer::Weight* weight;
    bool is_trainable;
  };

  static void collect(const Layer& layer, bool is_trainable, std::vector<Wanted>& wanted) {
    if (const Json* const own = layer.config.find("trainable")) is_trainable = is_trainable && own->number != 0;
    for (const Layer::Weight& weight : layer.weights) {
      wanted.push_back({&layer, &weight, is_trainable && weight.is_trainable});
    }
    for (const Layer& part : layer.parts) collect(part, is_trainable, wanted);
  }

  /// A long one is cut into numbered pieces.
  std::vector<std::string> list(const std::string& group, const char* name) const {
    const auto& all = archive_.attributes;
    const std::string key = text(group, "@", name);
    if (all.contains(key)) return all.at(key);
    std::vector<std::string> entries;
    for (int i = 0; all.contains(text(key, i)); ++i) {
      std::ranges::copy(all.at(text(key, i)), std::back_inserter(entries));
    }
    return entries;
  }

  void assign(const Layer& layer, const std::vector<Wanted>& wanted, const std::string& group) const {
    const std::vector<std::string> names = list(group, "weight_names");
    if (names.size() != wanted.size()) {
      fail("layer ", quote(layer.name), " takes ", wanted.size(), " weights, and ", quote(group), " has ",
           names.size());
    }
    for (std::size_t i = 0; i < names.size(); ++i) {
      const auto found = archive_.arrays.find(text(group, "/", names[i]));
      if (found == archive_.arrays.end()) fail("the file lacks the weight ", quote(names[i]));
      // The four weights of a normalisation have one shape, so only their names show another order.
      const std::string kind = split(split(names[i], '/').back(), ':').front();
      const auto has_that_name = [&](const Wanted& each) { return each.weight->name == kind; };
      if (!has_that_name(wanted[i]) && std::ranges::any_of(wanted, has_that_name)) {
        fail("the weights of ", quote(group), " are not in the order that Keras reads");
      }
      fill(*wanted[i].layer, *wanted[i].weight, found->second);
    }
  }

  const Archive& archive_;
  std::string root_;
};

}  // namespace

void fill_weights(const Layer& model, const Archive& archive) {
  for (const std::string root : {"model_weights", ""}) {
    if (archive.attributes.contains(root + "@layer_names") || archive.attributes.contains(root + "@layer_names0")) {
      return ByOrder(archive, root).visit(model);
    }
  }
  ByPath store(archive);
  store.visit(model, "");
  store.check_all_used();
}

}  // namespace inloop::formats::keras
