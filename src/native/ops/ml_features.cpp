// The operators of ai.onnx.ml that prepare features.
#include <algorithm>
#include <cmath>

#include "core/element.hpp"
#include "native/ops/ml_scores.hpp"

namespace inloop::native {
namespace {

using Kind = onnx::Attribute::Kind;

/// One value for all of x, or one for each feature.
Tensor per_feature(const Tensor& values, const Tensor& x) {
  if (values.shape[0] == 1) return cast(reshape(values, {}), x.type());
  if (x.rank() == 0 || x.rank() > 2) throw ShapeError(text("expected rows of features, got ", x));
  return cast(with_shape(values, {x.shape.back()}), x.type());
}

Results scaler(NodeReader& node) {
  const Tensor x = is_floating(node[0].type()) ? node[0] : cast(node[0], ElementType::float32);
  const Tensor offset = per_feature(node.graph().constant(node.reals("offset")), x);
  return cast((x - offset) * per_feature(node.graph().constant(node.reals("scale")), x), ElementType::float32);
}

Results normalizer(NodeReader& node) {
  const Tensor x = cast(rows_of(node), ElementType::float32);
  const std::string_view kind = node.string("norm", "MAX");
  if (kind != "MAX" && kind != "L1" && kind != "L2") fail("the norm ", quote(kind), " is not supported");
  const Tensor norm = kind == "MAX"  ? reduce(x, {1}, Reduction::max)
                      : kind == "L1" ? reduce(apply(Op::abs, x), {1}, Reduction::sum)
                                     : apply(Op::sqrt, reduce(x * x, {1}, Reduction::sum));
  return reshape(x / where(apply(Op::equal, norm, 0), 1, norm), node[0].shape);
}

Results binarizer(NodeReader& node) {
  const Tensor& x = node.floating();
  return cast(apply(Op::less, node.real("threshold", 0), x), x.type());
}

Results imputer(NodeReader& node) {
  Graph& graph = node.graph();
  const Tensor& x = node[0];
  const float missing_real = node.real("replaced_value_float", 0);
  const Tensor missing_integer = tensor_of(graph, node.integer("replaced_value_int64", 0));
  if (!is_floating(x.type())) {
    const Tensor fill = per_feature(graph.constant(node.integers("imputed_value_int64s")), x);
    return where(apply(Op::equal, cast(x, ElementType::int64), missing_integer), fill, x);
  }
  const Tensor fill = per_feature(graph.constant(node.reals("imputed_value_floats")), x);
  if (std::isnan(missing_real)) return where(apply(Op::equal, x, x), x, fill);
  return where(apply(Op::equal, x, missing_real), fill, x);
}

/// Each input's row is cut, or padded with zeros, to its stated width.
Results feature_vectorizer(NodeReader& node) {
  Tensors pieces = node.all();
  const std::vector<std::int64_t> widths = node.integers("inputdimensions");
  if (widths.size() != pieces.size()) fail("it has ", widths.size(), " dimensions for ", pieces.size(), " inputs");
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    const Tensor& x = node.with_axes(i, 1);
    const Dim width = node.graph().require_shape({widths[i]})[0];
    const Tensor rows = x.rank() == 1 ? insert_axis(x, 0) : reshape(x, {x.shape[0], product(part(x.shape, 1))});
    pieces[i] = cast(rows, ElementType::float32);
    if (rows.shape[1] != width) {
      pieces[i] = pad(pieces[i], {0, 0}, {0, width - rows.shape[1]}, scalar_like(pieces[i], 0));
    }
  }
  return concat(pieces, 1);
}

Results array_feature_extractor(NodeReader& node) {
  const Tensor& x = node.with_axes(0, 1);
  const Tensor picked = gather(x, reshape(node[1], {node[1].size()}), x.rank() - 1);
  return x.rank() == 1 ? insert_axis(picked, 0) : picked;
}

/// Whether each element of x is each of the keys, along a new last axis.
Tensor matches(const Tensor& x, const Tensor& keys) {
  if (keys.shape[0] == 0) fail("only numbers are supported as keys");
  return apply(Op::equal, insert_axis(x, x.rank()), keys);
}

Results one_hot_encoder(NodeReader& node) {
  const Tensor x = cast(node[0], ElementType::int64);
  const Tensor hot = cast(matches(x, node.graph().constant(node.integers("cats_int64s"))), ElementType::float32);
  if (!node.flag("zeros", true)) {
    const Tensor known = reshape(reduce(hot, {x.rank()}, Reduction::max), {x.size()});
    node.graph().require(dims_of(apply(Op::less, 0, reduce(known, {0}, Reduction::min)))[0],
                         "a value is in no category");
  }
  return hot;
}

Results label_encoder(NodeReader& node) {
  Graph& graph = node.graph();
  if (node.opset() < 2) fail("only numbers are supported as keys");
  const std::vector<float> real_keys = node.reals("keys_floats");
  if (std::ranges::any_of(real_keys, [](float key) { return std::isnan(key); })) fail("NaN is not supported as a key");
  const Tensor keys = real_keys.empty() ? graph.constant(node.integers("keys_int64s")) : graph.constant(real_keys);
  if (keys.shape[0] == 0) fail("only numbers are supported as keys");
  Tensors values;
  if (node.attribute("values_floats", Kind::reals)) {
    values = {graph.constant(node.reals("values_floats")),
              graph.constant(std::vector{node.real("default_float", -0.0F)})};
  } else if (node.attribute("values_strings", Kind::strings)) {
    values = {graph.constant(node.strings("values_strings")),
              graph.constant({node.string("default_string", "_Unused")})};
  } else {
    values = {graph.constant(node.integers("values_int64s")),
              graph.constant(std::vector{node.integer("default_int64", -1)})};
  }
  node.ignore({"default_float", "default_int64", "default_string"});
  return gather(concat({with_shape(values[0], keys.shape), values[1]}, 0), positions_among(node[0], keys), 0);
}

const Operators operators = {
    {"ai.onnx.ml.ArrayFeatureExtractor", array_feature_extractor},
    {"ai.onnx.ml.Binarizer", binarizer},
    {"ai.onnx.ml.FeatureVectorizer", feature_vectorizer},
    {"ai.onnx.ml.Imputer", imputer},
    {"ai.onnx.ml.LabelEncoder", label_encoder},
    {"ai.onnx.ml.Normalizer", normalizer},
    {"ai.onnx.ml.OneHotEncoder", one_hot_encoder},
    {"ai.onnx.ml.Scaler", scaler},
};

}  // namespace
}  // namespace inloop::native
