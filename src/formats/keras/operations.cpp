// Functions of TensorFlow or of keras.ops that a model uses between its layers. TensorFlow's operators compute them.
#include "core/element.hpp"
#include "formats/keras/call.hpp"
#include "formats/tensorflow/operation.hpp"

namespace inloop::formats::keras {
namespace {

using namespace graph;

struct Function {
  enum class Kind : std::uint8_t { unary, binary, reduction, other };
  Kind kind;
  std::string_view op;
};

/// By the name in lower case, without its module and its underscores.
std::optional<Function> function_of(std::string name) {
  using enum Function::Kind;
  name = lower_case(name.substr(name.rfind('.') + 1));
  std::erase(name, '_');
  if (name.starts_with("reduce")) name.erase(0, std::string_view("reduce").size());
  static const std::map<std::string, Function> functions = {
      {"abs", {unary, "Abs"}},
      {"absolute", {unary, "Abs"}},
      {"exp", {unary, "Exp"}},
      {"log", {unary, "Log"}},
      {"log1p", {unary, "Log1p"}},
      {"sqrt", {unary, "Sqrt"}},
      {"square", {unary, "Square"}},
      {"negative", {unary, "Neg"}},
      {"sin", {unary, "Sin"}},
      {"cos", {unary, "Cos"}},
      {"tanh", {unary, "Tanh"}},
      {"sigmoid", {unary, "Sigmoid"}},
      {"relu", {unary, "Relu"}},
      {"logicalnot", {unary, "LogicalNot"}},
      {"identity", {unary, "Identity"}},
      {"add", {binary, "Add"}},
      {"subtract", {binary, "Sub"}},
      {"multiply", {binary, "Mul"}},
      {"truediv", {binary, "RealDiv"}},
      {"truedivide", {binary, "RealDiv"}},
      {"divide", {binary, "RealDiv"}},
      {"pow", {binary, "Pow"}},
      {"power", {binary, "Pow"}},
      {"maximum", {binary, "Maximum"}},
      {"minimum", {binary, "Minimum"}},
      {"equal", {binary, "Equal"}},
      {"notequal", {binary, "NotEqual"}},
      {"greater", {binary, "Greater"}},
      {"less", {binary, "Less"}},
      {"logicaland", {binary, "LogicalAnd"}},
      {"logicalor", {binary, "LogicalOr"}},
      {"sum", {reduction, "Sum"}},
      {"mean", {reduction, "Mean"}},
      {"max", {reduction, "Max"}},
      {"min", {reduction, "Min"}},
      {"any", {reduction, "Any"}},
      {"all", {reduction, "All"}},
      {"concat", {other, "Concat"}},
      {"concatenate", {other, "Concat"}},
      {"stack", {other, "Stack"}},
      {"expanddims", {other, "ExpandDims"}},
      {"squeeze", {other, "Squeeze"}},
      {"getitem", {other, "GetItem"}},
      {"cast", {other, "Cast"}},
      {"converttotensor", {other, "Cast"}},
      {"zeroslike", {other, "ZerosLike"}},
      {"oneslike", {other, "OnesLike"}},
  };
  return functions.contains(name) ? std::optional(functions.at(name)) : std::nullopt;
}

class Reader {
 public:
  explicit Reader(Call& call) : call_(call) {}

  Tensor run(const Function& function) {
    using enum Function::Kind;
    call_.argument(SIZE_MAX, "name");
    if (function.kind == binary) return of_two(function.op);
    const Signals given = call_.argument(0, "x").signals;
    Tensors all;
    for (const Signal& each : given) all.push_back(each.x);
    if (function.op == "Concat") return concat(all, axis(0));
    if (function.op == "Stack") return stack(all, axis(0));
    if (all.size() != 1) fail("it takes one tensor");
    const Tensor& x = all[0];
    if (function.kind == unary) return apply(function.op, {x});
    if (function.kind == reduction) {
      const Json* const keeps = value(2, "keepdims");
      return apply(function.op, {x, call_.graph.integers(axes())},
                   {{"keep_dims", {.integers = {keeps ? integer_of(*keeps) : 0}}}});
    }
    if (function.op == "ExpandDims") return unsqueeze(x, axis({}));
    if (function.op == "Squeeze") return squeeze(x, axis({}));
    if (function.op == "GetItem") return subscripted(x);
    return typed(function.op == "Cast" ? x : apply(function.op, {x}));
  }

 private:
  /// Keras 3 keeps it among the settings, and Keras 2 among the arguments.
  const Json* value(std::size_t position, std::string_view name) {
    const Argument given = call_.argument(position, name);
    if (!given.signals.empty()) fail("its ", name, " must be constant");
    return given.value ? given.value : call_.layer.config.find("function") ? nullptr : call_.setting(name);
  }

  Dims axes() {
    const Json* const given = value(1, "axis");
    if (!given) fail("it must be given an axis");
    Dims all;
    for (const Json* const each : entries_of(*given)) all.push_back(integer_of(*each));
    return all;
  }

  std::int64_t axis(std::optional<std::int64_t> otherwise) {
    const Json* const given = value(1, "axis");
    if (!given && !otherwise) fail("it must be given an axis");
    return given ? integer_of(*given) : *otherwise;
  }

  Tensor typed(const Tensor& x) {
    using enum ElementType;
    static const std::map<std::string, ElementType> types = {
        {"float32", float32}, {"float64", float64}, {"int32", int32}, {"int64", int64}, {"bool", boolean}};
    const Json* const given = value(1, "dtype");
    call_.setting("sparse");
    if (given && !types.contains(given->string)) fail("the type ", quote(given->string), " is not supported");
    return given ? cast(x, types.at(given->string)) : x;
  }

  Tensor apply(std::string_view op, const Tensors& inputs, const tensorflow::AttrValues& attributes = {}) {
    return tensorflow::Operation(call_.graph, op, attributes, inputs).run()[0];
  }

  /// A number takes the type of the tensor beside it.
  Tensor of_two(std::string_view op) {
    const std::vector<Argument> sides = {call_.argument(0, "x"), call_.argument(1, "y")};
    const Signals& some = sides[sides[0].signals.empty() ? 1 : 0].signals;
    Tensors operands;
    for (const Argument& side : sides) {
      const bool is_number = side.value && side.value->kind == Json::Kind::number && !some.empty();
      if (side.signals.size() != 1 && !is_number) fail("each operand must be a tensor or one number");
      operands.push_back(is_number ? like(some[0].x, side.value->exact_number) : side.signals[0].x);
      if (is_number && !is_floating(operands.back().type)) integer_of(*side.value);
    }
    if (op == "RealDiv" && !is_floating(operands[0].type)) fail("a division of integers is not supported");
    return apply(op, operands);
  }

  /// As `x[:, 1:3, None, ..., 0]`.
  Tensor subscripted(Tensor x) {
    const Json* const key = value(1, call_.layer.config.find("function") ? "slice_spec" : "key");
    if (!key) fail("its subscripts are missing");
    const std::vector<const Json*> all = entries_of(*key);
    const auto is_ellipsis = [](const Json* each) { return each->optional("class_name").string == "__ellipsis__"; };
    std::int64_t left = x.rank();
    for (const Json* const each : all) left -= each->kind == Json::Kind::null || is_ellipsis(each) ? 0 : 1;
    std::int64_t place = 0;
    for (const Json* const each : all) {
      if (each->kind == Json::Kind::number) {
        x = at(x, place, integer_of(*each));
      } else if (each->kind == Json::Kind::null) {
        x = unsqueeze(x, place++);
      } else if (is_ellipsis(each)) {
        place += std::exchange(left, 0);
      } else {
        const Json& range = each->find("config") ? (*each)["config"] : *each;
        const auto bound = [&](const char* name, std::int64_t otherwise) {
          return range[name].kind == Json::Kind::null ? otherwise : integer_of(range[name]);
        };
        const std::int64_t step = bound("step", 1);
        x = slice(x, place++, bound("start", step > 0 ? 0 : INT64_MAX), bound("stop", step > 0 ? INT64_MAX : INT64_MIN),
                  step);
      }
    }
    return x;
  }

  Call& call_;
};

}  // namespace

Outputs operation(Call& call) {
  const std::string name = call.string("function", call.layer.kind);
  const std::optional<Function> function = function_of(name);
  if (!function) fail("the function ", quote(name), " is not supported; export the model as a SavedModel");
  return Reader(call).run(*function);
}

}  // namespace inloop::formats::keras
