// Finding the graphs in which ONNX Runtime must leave scales and shifts where they are.
#include "ort/folding.hpp"

#include <algorithm>
#include <cstring>
#include <set>
#include <unordered_map>

#include "core/element.hpp"
#include "core/text.hpp"
#include "ort/library.hpp"

namespace inloop::ort {
namespace {

/// Trained weights use the last byte of their mantissa, so their products are rounded anyway. Those with weights such
/// as 1 and -1 are exact, and a difference may rely on that.
bool looks_trained(const onnx::Tensor& tensor) {
  if (!is_floating(tensor.type)) return false;
  const std::size_t size = element_size(tensor.type);
  std::size_t short_ones = 0;
  for (std::size_t at = 0; at < tensor.bytes.size(); at += size) {
    const std::string_view weight = tensor.bytes.substr(at, size);
    short_ones += weight[0] == 0 && weight.find_first_not_of('\0') != std::string_view::npos ? 1 : 0;
  }
  return 10 * short_ones < tensor.shape.count();
}

bool has_jumps(const onnx::Node& node) {
  static const std::set<std::string_view> names = {"Ceil", "Equal",       "Floor", "Greater", "GreaterOrEqual",
                                                   "Less", "LessOrEqual", "Mod",   "Round",   "Sign"};
  const auto is_to_integer = [](const onnx::Attribute& given) {
    return given.name == "to" && !given.integers.empty() && !is_floating(static_cast<ElementType>(given.integers[0]));
  };
  return names.contains(node.op_type) ||
         (node.op_type == "Cast" && std::ranges::any_of(node.attributes, is_to_integer));
}

class Survey {
 public:
  void read(const onnx::Graph& graph) {
    for (const onnx::Tensor& tensor : graph.initializers) constants_[tensor.name] = &tensor;
    read(graph.nodes);
  }

  void read(const std::vector<onnx::Node>& nodes) {
    for (const onnx::Node& node : nodes) {
      for (const onnx::Attribute& given : node.attributes) {
        if (given.graph) read(*given.graph);
        if (given.tensor && node.op_type == "Constant" && !node.outputs.empty()) {
          constants_[node.outputs[0]] = given.tensor.get();
        }
      }
      if (node.op_type != "Shape" && node.op_type != "Size") read(node);
    }
  }

  bool has_exact_product = false;
  bool has_exact_convolution = false;
  bool has_jump = false;              ///< A value has a step in it.
  bool has_jump_after_layer = false;  ///< That value comes from a product.

 private:
  enum class Origin : std::uint8_t { other, exact_product, trained_layer };

  void read(const onnx::Node& node) {
    Origin origin = Origin::other;
    for (const std::string& name : node.inputs) {
      if (const auto found = origins_.find(name); found != origins_.end()) origin = std::max(origin, found->second);
    }
    has_jump |= has_jumps(node);
    has_jump_after_layer |= has_jumps(node) && origin != Origin::other;
    if (node.op_type == "MatMul" || node.op_type == "Gemm" || node.op_type == "Conv") {
      const onnx::Tensor* weights = nullptr;
      for (std::size_t i = 0; i < std::min<std::size_t>(node.inputs.size(), 2); ++i) {
        if (const auto found = constants_.find(node.inputs[i]); found != constants_.end()) weights = found->second;
      }
      const bool rounds = weights ? looks_trained(*weights) : origin == Origin::trained_layer;
      (node.op_type == "Conv" ? has_exact_convolution : has_exact_product) |= !rounds;
      origin = rounds ? Origin::trained_layer : std::max(origin, Origin::exact_product);
    }
    if (origin == Origin::other) return;
    for (const std::string& name : node.outputs) origins_[name] = origin;
  }

  std::unordered_map<std::string_view, const onnx::Tensor*> constants_;
  std::unordered_map<std::string_view, Origin> origins_;
};

}  // namespace

void restrain_folding(const onnx::Model& model, OrtOptions& options) {
  Survey survey;
  survey.read(model.graph);
  for (const onnx::Function& function : model.functions) survey.read(function.nodes);
  std::string names;
  if (survey.has_exact_product || survey.has_jump_after_layer) {
    names += "MatMulScaleFusion;MatMul_BatchNormalization_Fusion;";
  }
  if (survey.has_exact_convolution || survey.has_jump_after_layer) names += "ConvMulFusion;ConvAddFusion;ConvBNFusion;";
  constexpr int first_that_takes_names = 18;
  if (library_api() < first_that_takes_names && !names.empty()) options.optimization = Optimization::none;
  if (survey.has_jump) names += "DivMulFusion;";
  if (names.empty()) return;
  std::string& disabled = options.config["optimization.disable_specified_optimizers"];
  if (disabled.empty()) names.pop_back();
  disabled.insert(0, names);
}

}  // namespace inloop::ort
