// Keras's dense, embedding, masking, reshaping and normalising layers.
#include <algorithm>

#include "formats/keras/call.hpp"

namespace inloop::formats::keras {
namespace {

using namespace graph;

Outputs dense(Call& call) {
  const Signal input = call.input();
  const Tensor kernel = call.weight("kernel", {input.x.shape.back(), call.integer("units")});
  return input.with(call.activated(call.biased(matmul(cast(input.x, call.type), kernel))));
}

/// A float is cut to an integer, as in Keras.
Outputs embedding(Call& call) {
  const Tensor x = call.input().x;
  const Tensor table = call.weight("embeddings", {call.integer("input_dim"), call.integer("output_dim")});
  return Signal{gather(table, refusing_negatives(x), 0),
                call.flag("mask_zero") ? unary("Not", binary("Equal", x, like(x, 0))) : Tensor()};
}

Outputs masking(Call& call) {
  const Tensor x = call.input().x;
  const Tensor kept = any(unary("Not", binary("Equal", x, like(x, call.real("mask_value", 0)))), {-1}, true);
  return Signal{where(kept, x, like(x, 0)), squeeze(kept, -1)};
}

/// With the batch's own length before these, one of which may be -1.
Tensor reshaped(const Tensor& x, Dims lengths) {
  const std::int64_t row = count_of({x.shape.begin() + 1, x.shape.end()});
  if (const auto open = std::ranges::find(lengths, unknown); open != lengths.end() && row >= 0) {
    *open = 1;
    *open = row / std::max<std::int64_t>(count_of(lengths), 1);
  }
  if (row >= 0 && row != count_of(lengths)) fail("a row of ", row, " values cannot take the shape ", to_text(lengths));
  return reshape(x, concat({slice(shape_of(x), 0, 0, 1), x.graph->integers(lengths)}, 0));
}

Outputs flatten(Call& call) {
  const Tensor x = call.input().x;
  const bool moves = call.string("data_format", "channels_last") == "channels_first" && x.rank() > 1;
  return reshaped(moves ? move_axis(x, 1, -1) : x, {unknown});
}

Outputs permute(Call& call) {
  Dims order = call.integers("dims", 0);
  order.insert(order.begin(), 0);
  return transpose(call.input().x, order);
}

/// The lengths along some axes, and the same among ones, so that it broadcasts.
struct Across {
  Across(const Tensor& x, const Dims& given) : spread(x.rank(), 1) {
    for (const std::int64_t axis : given) axes.push_back(x.axis(axis));
    if (!std::ranges::is_sorted(axes)) fail("its axes must be in order");
    for (const std::int64_t axis : axes) lengths.push_back(spread[axis] = x.length(axis, "the length of its axis"));
    spread.erase(spread.begin(), axes.empty() ? spread.end() : spread.begin() + axes[0]);
  }

  Dims axes;
  Dims lengths;
  Dims spread;
};

Tensor scaled_and_shifted(Call& call, Tensor x, const Across& across) {
  if (call.flag("scale", true)) x = x * reshape(call.weight("gamma", across.lengths), across.spread);
  return call.flag("center", true) ? x + reshape(call.weight("beta", across.lengths), across.spread) : x;
}

Tensor standardised(const Tensor& x, const Dims& axes, double epsilon) {
  const Tensor centred = x - reduce("Mean", x, axes, true);
  return centred / unary("Sqrt", reduce("Mean", centred * centred, axes, true) + like(x, epsilon));
}

Outputs batch_normalisation(Call& call) {
  const Signal input = call.input();
  const Across across(input.x, {call.integer("axis", -1)});
  // Keras has these two before the statistics.
  const Tensor gamma = call.flag("scale", true) ? call.weight("gamma", across.lengths) : like(input.x, 1);
  const Tensor beta = call.flag("center", true) ? call.weight("beta", across.lengths) : Tensor();
  const Tensor mean = call.weight("moving_mean", across.lengths, {}, false);
  const Tensor variance = call.weight("moving_variance", across.lengths, {}, false);
  const Tensor scale = gamma / unary("Sqrt", variance + like(variance, call.real("epsilon", 1e-3)));
  const Tensor y = (input.x - reshape(mean, across.spread)) * reshape(scale, across.spread);
  return input.with(beta ? y + reshape(beta, across.spread) : y);
}

Outputs layer_normalisation(Call& call) {
  const Signal input = call.input();
  const Across across(input.x, call.integers("axis", 0, -1));
  return input.with(scaled_and_shifted(call, standardised(input.x, across.axes, call.real("epsilon", 1e-3)), across));
}

Outputs group_normalisation(Call& call) {
  const Signal input = call.input();
  const Tensor& x = input.x;
  const Across across(x, {call.integer("axis", -1)});
  const std::int64_t groups = call.integer("groups", 32) == -1 ? across.lengths[0] : call.integer("groups", 32);
  if (across.axes[0] != x.rank() - 1 || input.sure_mask()) fail("only the last axis is supported, and no mask");
  if (groups < 1 || across.lengths[0] % groups != 0) fail("its channels cannot form ", groups, " groups");
  const Tensor grouped = reshaped(x, {unknown, groups, across.lengths[0] / groups});
  return scaled_and_shifted(call, reshape(standardised(grouped, {1, 3}, call.real("epsilon", 1e-3)), shape_of(x)),
                            across);
}

void flatten_into(const Json& given, std::vector<double>& values) {
  if (given.find("config")) return flatten_into(given["config"]["value"], values);
  if (given.kind == Json::Kind::number) return values.push_back(given.exact_number);
  if (given.kind != Json::Kind::list) fail("a list of numbers is needed");
  for (const Json& item : given.items) flatten_into(item, values);
}

/// One number, or a list of them, as a constant.
Tensor constant_of(Call& call, std::string_view key, double otherwise) {
  std::vector<double> values;
  if (call.setting(key)) flatten_into(*call.setting(key), values);
  return values.size() > 1 ? call.graph.numbers(call.type, values)
                           : call.graph.scalar(call.type, values.empty() ? otherwise : values[0]);
}

/// Only Keras 3 hands a mask on through its preprocessing.
Signal preprocessed(const Call& call, const Signal& input, const Tensor& y) {
  return call.version.major >= 3 ? input.with(y) : Signal{y};
}

Outputs normalisation(Call& call) {
  const Signal input = call.input();
  const Tensor x = cast(input.x, call.type);
  const Across across(x,
                      call.setting("axis") || !call.layer.config.find("axis") ? call.integers("axis", 0, -1) : Dims());
  const bool is_adapted = !call.setting("mean");
  const auto statistic = [&](const char* name) {
    const Tensor own = is_adapted ? call.weight(name, across.lengths, {}, false) : constant_of(call, name, 0);
    return own.rank() == 0 ? own : reshape(own, across.spread);
  };
  const Tensor mean = statistic("mean");
  const Tensor width = binary("Max", unary("Sqrt", statistic("variance")), like(x, 1e-7));
  if (is_adapted) call.weight("count", {}, {}, false);
  return preprocessed(call, input, call.flag("invert") ? mean + (x * width) : (x - mean) / width);
}

Outputs rescaling(Call& call) {
  const Signal input = call.input();
  const Tensor x = cast(input.x, call.type);
  return preprocessed(call, input, (x * constant_of(call, "scale", 1)) + constant_of(call, "offset", 0));
}

Outputs unit_normalisation(Call& call) {
  const Signal input = call.input();
  return input.with(unit_length(input.x, call.integers("axis", 0, -1), call.version.is_since(6) ? 1e-24 : 1e-12));
}

/// The steps of all rows become one batch.
Outputs time_distributed(Call& call) {
  const Signal input = call.input();
  const Tensor& x = input.x;
  Layer& part = call.layer.parts[0];
  call.setting("layer");
  if (x.rank() < 3 || (input.mask && input.mask.rank() != 2)) fail("its input or its mask has an unsupported rank");
  // These work on the last axis alone, and the engine does better without the reshaping.
  if (part.kind == "Dense" || part.kind == "Dropout" || part.kind == "Activation" || part.kind == "LeakyReLU") {
    return as_sequence(call, input, call.inner(part, {{x}}).run()[0].x);
  }
  const Tensor lengths = shape_of(x);
  const Tensor rows = reduce("Prod", slice(lengths, 0, 0, 2), {0}, true);
  // A step's mask reaches the part, and it is an error if that uses it.
  const Signal steps{
      reshape(x, concat({rows, slice(lengths, 0, 2, INT64_MAX)}, 0)), {}, input.mask || input.is_in_doubt};
  const Signals results = call.inner(part, {steps}).run();
  if (results.size() != 1 || results[0].mask) fail("its layer must give one tensor, and no mask");
  const Tensor& y = results[0].x;
  return as_sequence(call, input,
                     reshape(y, concat({slice(lengths, 0, 0, 2), slice(shape_of(y), 0, 1, INT64_MAX)}, 0)));
}

const Layers layers = {
    {"Dense", dense},
    {"Embedding", embedding},
    {"Masking", masking},
    {"Dropout AlphaDropout GaussianDropout GaussianNoise SpatialDropout1D SpatialDropout2D SpatialDropout3D "
     "ActivityRegularization",
     [](Call& call) -> Outputs { return call.setting("data_format"), call.input(); }},
    {"Identity",
     [](Call& call) -> Outputs {
       const Signal input = call.input();
       return preprocessed(call, input, input.x);
     }},
    {"Flatten", flatten},
    {"Reshape", [](Call& call) -> Outputs { return reshaped(call.input().x, call.integers("target_shape", 0)); }},
    {"Permute", permute},
    {"RepeatVector",
     [](Call& call) -> Outputs {
       return expand(unsqueeze(call.input().x, 1), call.graph.integers({1, call.integer("n"), 1}));
     }},
    {"BatchNormalization BatchNormalizationV1 BatchNormalizationV2 SyncBatchNormalization", batch_normalisation},
    {"LayerNormalization", layer_normalisation},
    {"GroupNormalization", group_normalisation},
    {"UnitNormalization", unit_normalisation},
    {"Normalization", normalisation},
    {"Rescaling", rescaling},
    {"TimeDistributed", time_distributed},
};

}  // namespace

Tensor unit_length(const Tensor& x, const Dims& axes, double least) {
  return x / unary("Sqrt", binary("Max", reduce("Sum", x * x, axes, true), like(x, least)));
}

Signal as_sequence(const Call& call, const Signal& input, Tensor output) {
  // Keras 3.16 drops the mask here, and the earlier ones hand it on.
  const Version& version = call.version;
  if (version.major < 3 || (version.minor && *version.minor < 16)) return input.with(std::move(output));
  return {std::move(output), {}, version.minor != 16 && (input.mask || input.is_in_doubt)};
}

}  // namespace inloop::formats::keras
