// The options that choose a network's signature, the shapes of its inputs, and its outputs.
#include "formats/graph/ports.hpp"

#include <algorithm>

namespace inloop::formats::graph {
namespace {

std::size_t position_of(const char* what, const std::string& name, const std::vector<std::string>& names) {
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return found - names.begin();
  fail("there is no ", what, " ", quote(name), near_name(name, names), "; the ", what, "s are ", listed(names));
}

}  // namespace

std::size_t choose_signature(const std::vector<std::string>& names, const Options& options) {
  if (options.signature.empty() && names.size() == 1) return 0;
  return position_of("signature", options.signature.empty() ? "serving_default" : options.signature, names);
}

Dims input_shape(const std::string& name, const std::optional<Dims>& declared, const Options& options) {
  const auto given = options.shapes.find(name);
  if (given == options.shapes.end()) {
    if (declared) return *declared;
    fail("the file does not give the shape of input ", quote(name), "; give it as the option shapes, as in shapes={",
         quote(name), ": [None, 25, 16]} or --shape ", printable(name), "=None,25,16");
  }
  Dims shape = given->second;
  bool agrees = !declared || declared->size() == shape.size();
  for (std::size_t i = 0; declared && agrees && i < shape.size(); ++i) {
    agrees = (*declared)[i] < 0 || shape[i] < 0 || shape[i] == (*declared)[i];
    shape[i] = std::max(shape[i], (*declared)[i]);
  }
  if (!agrees) fail("input ", quote(name), " has the shape ", to_text(*declared), ", and not ", to_text(given->second));
  return shape;
}

void check_shapes(const std::vector<std::string>& inputs, const Options& options) {
  for (const auto& [name, shape] : options.shapes) position_of("input", name, inputs);
}

std::vector<std::size_t> choose_outputs(const std::vector<std::string>& names, const Options& options) {
  std::vector<std::size_t> positions;
  for (const std::string& name : options.outputs.empty() ? names : options.outputs) {
    positions.push_back(position_of("output", name, names));
  }
  return positions;
}

}  // namespace inloop::formats::graph
