// The library's side of inloop/narf/pinned_model.hpp.
#include "inloop/narf/pinned_model.hpp"

#include "model/context_state.hpp"

namespace inloop::detail {

std::vector<std::optional<Shape>> inferred_shapes(const Model& model, const std::vector<Shape>& inputs) {
  ContextState context(ModelState::of(model));
  context.prepare(inputs);
  std::vector<std::optional<Shape>> shapes;
  for (const Port& port : context.output_ports()) {
    shapes.push_back(port.tensor.data ? std::optional(port.tensor.shape) : std::nullopt);
  }
  return shapes;
}

}  // namespace inloop::detail
