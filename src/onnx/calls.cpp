// Both engines expand functions in place, so a few kilobytes of calls could otherwise take all memory, or never end.
#include <algorithm>
#include <map>
#include <string_view>
#include <tuple>

#include "core/text.hpp"
#include "onnx/limits.hpp"
#include "onnx/order.hpp"

namespace inloop::onnx {
namespace {

class Expansion {
 public:
  struct Size {
    std::size_t nodes = 0;
    std::size_t bytes = 0;  ///< Of the functions, once for each call.
    int calls = 0;          ///< The longest chain of calls.
  };

  explicit Expansion(const std::vector<Function>& functions) {
    for (const Function& function : functions) {
      callees_[{function.domain, function.name, function.overload}].function = &function;
    }
  }

  /// `depth` is the number of calls that lead to these nodes.
  Size measure(const std::vector<Node>& nodes, int depth) {
    Size total{.nodes = nodes.size()};
    const auto add = [&](const Size& part) {
      total = {.nodes = total.nodes + part.nodes,
               .bytes = total.bytes + part.bytes,
               .calls = std::max(total.calls, part.calls)};
      if (total.nodes > max_nodes) fail("the model's functions expand past the limit of ", max_nodes, " nodes");
      if (total.bytes > max_file_bytes) fail("the model's functions expand past the limit of 2 GiB");
    };
    for (const Node& node : nodes) {
      for (const Attribute& attribute : node.attributes) {
        if (attribute.graph) add(measure(attribute.graph->nodes, depth));
      }
      const auto found = callees_.find({node.domain, node.op_type, node.overload});
      if (found != callees_.end()) add(measure_call(found->second, depth));
    }
    return total;
  }

 private:
  struct Callee {
    const Function* function = nullptr;
    bool entered = false;
    Size size;  ///< Has no calls until it has been measured.
  };

  Size measure_call(Callee& callee, int depth) {
    if (callee.entered && callee.size.calls == 0) {
      fail("the model has a cycle: function ", quote(callee.function->name), " calls itself");
    }
    if (depth + std::max(callee.size.calls, 1) > max_nesting) {
      fail("function calls nest deeper than the limit of ", max_nesting);
    }
    if (!callee.entered) {
      callee.entered = true;
      callee.size = measure(callee.function->nodes, depth + 1);
      callee.size.bytes += callee.function->bytes;
      ++callee.size.calls;
    }
    return callee.size;
  }

  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, Callee> callees_;
};

}  // namespace

void check_calls(const Model& model) {
  if (!model.functions.empty()) Expansion(model.functions).measure(model.graph.nodes, 0);
}

}  // namespace inloop::onnx
