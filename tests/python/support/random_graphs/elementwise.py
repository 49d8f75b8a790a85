"""Recipes for elementwise operators and reductions."""

import numpy as np

from .drawing import recipe
from .graph import ANY, FLOATS, INTEGERS, NUMBERS, onnx_type, require

ACTIVATIONS = {
    **{name: [] for name in ["Relu", "Sigmoid", "Tanh", "Softplus", "Softsign", "HardSwish", "Mish", "Erf", "Gelu"]},
    **{name: ["alpha"] for name in ["LeakyRelu", "Elu", "Celu", "ThresholdedRelu", "Swish"]},
    "Selu": ["alpha", "gamma"],
    "HardSigmoid": ["alpha", "beta"],
    "Shrink": ["bias", "lambd"],
}


def activate(g, x):
    name = "Relu" if g.chance(0.3) else g.choice(ACTIVATIONS)
    settings = {key: g.maybe(g.rng.uniform(0.1, 1.5)) for key in ACTIVATIONS[name]}
    return g.op(name, x, **settings, approximate=g.maybe("tanh") if name == "Gelu" else None)


@recipe(3)
def activation(g):
    activate(g, g.pick(FLOATS))


@recipe(3)
def unary(g):
    if g.chance(0.3):
        g.op(g.choice("Abs Neg Sign Relu Identity"), g.pick(NUMBERS))
    else:
        g.op(g.choice("Exp Sin Cos Tan Atan Sinh Cosh Asinh Floor Ceil Round Reciprocal IsNaN IsInf"), g.pick(FLOATS))


@recipe(2)
def unary_with_a_domain(g):
    x = g.pick(FLOATS)
    if g.chance():
        g.op(g.choice("Log Sqrt Acosh Reciprocal"), g.op("Add", g.op("Abs", x), g.scalar(x, 1.25)))
    else:
        g.op(g.choice("Asin Acos Atanh"), g.op("Mul", g.op("Tanh", x), g.scalar(x, 0.9)))


@recipe(6)
def arithmetic(g):
    x = g.pick(NUMBERS)
    g.op(g.choice("Add Sub Mul"), *g.rng.permutation([x, g.partner(x)]))


@recipe(2)
def division(g):
    x = g.pick(NUMBERS)
    # Never zero, of which ONNX Runtime dies.
    divisor = g.op("Add", g.op("Abs", g.partner(x)), g.scalar(x, 1)) if g.chance() else g.scalar(x, g.choice([2, 3]))
    divisor = g.op("Neg", divisor) if g.chance(0.3) else divisor
    if g.chance(0.7):
        g.op("Div", x, divisor)
    else:
        g.op("Mod", x, divisor, fmod=1 if x.dtype in FLOATS else g.maybe(1))


@recipe()
def power(g):
    x = g.pick(NUMBERS)
    if x.dtype in INTEGERS or g.chance():
        g.op("Pow", x, g.constant(g.integer(0, 4), g.choice([x.dtype, "int64"])))
    else:
        exponent = g.partner(x) if g.chance() else g.scalar(x, g.choice([0.5, -0.5, -1, 1.5]))
        g.op("Pow", g.op("Add", g.op("Abs", x), g.scalar(x, 0.5)), exponent)


@recipe(2)
def variadic(g):
    x = g.pick(NUMBERS)
    g.op(g.choice("Max Min Sum Mean"), x, *[g.partner(x) for _ in range(g.integer(0, 2))])


@recipe(2)
def comparison(g):
    x = g.pick()
    mask = g.op(g.choice("Equal Less Greater LessOrEqual GreaterOrEqual"), x, g.partner(x))
    if g.chance():
        g.op("Where", mask, *g.rng.permutation([x, g.partner(x)]))


@recipe()
def logic(g):
    x = g.pick(("bool", *INTEGERS))
    name = ("" if x.dtype == "bool" else "Bitwise") + g.choice("Not And Or Xor")
    g.op(name, x, None if name.endswith("Not") else g.partner(x))


@recipe()
def where(g):
    x = g.pick()
    g.op("Where", g.partner(x, "bool"), *g.rng.permutation([x, g.partner(x)]))


@recipe()
def clip(g):
    x = g.pick(NUMBERS)
    g.op("Clip", x, min=g.maybe(np.array(-1.25, x.dtype)), max=g.maybe(np.array(g.choice([0.5, 6]), x.dtype)))


@recipe()
def prelu(g):
    x = g.pick(FLOATS)
    g.op("PRelu", x, g.partner(x, widen=False))


@recipe(2)
def cast(g):
    if g.chance(0.7):
        g.op("Cast", g.pick(), to=onnx_type(g.choice(ANY)))
    else:
        g.op("CastLike", g.pick(), g.shaped([1], g.choice(ANY)))


@recipe()
def dropout(g):
    g.op("Dropout", g.pick(FLOATS), ratio=g.maybe(np.array(0.3, "float32")))


@recipe(5)
def reduction(g):
    x = g.pick(NUMBERS, range(1, 6))
    name = g.choice("Sum Sum Mean Mean Max Min Prod L1 L2 SumSquare LogSumExp LogSum")
    require(x.dtype in FLOATS or not name.startswith(("Log", "L2")))
    x = g.op("Exp", x) if name == "LogSum" else x
    g.op("Reduce" + name, x, axes=g.axes(x.rank) if g.chance(0.85) else None, keepdims=g.maybe(0))


@recipe()
def arg_extreme(g):
    x = g.pick(NUMBERS, range(1, 6))
    axis = g.axis(x.rank)
    require(x.least(axis) > 0)
    g.op(g.choice("ArgMax ArgMin"), x, axis=axis, keepdims=g.maybe(0), select_last_index=g.maybe(1))


@recipe()
def top_k(g):
    x = g.pick(NUMBERS, range(1, 6))
    axis = g.axis(x.rank)
    k = g.integer(1, x.least(axis))
    g.op("TopK", x, outputs=2, axis=axis, largest=g.maybe(0), **({"K": [k]} if g.opset >= 10 else {"k": k}))


@recipe()
def cumulative_sum(g):
    x = g.pick(NUMBERS, range(1, 6))
    g.op("CumSum", x, axis=g.axis(x.rank), exclusive=g.maybe(1), reverse=g.maybe(1))


@recipe(2)
def softmax(g):
    x = g.pick(FLOATS, range(1, 6))
    axis = g.axis(x.rank) if x.rank == 1 else g.maybe(g.axis(x.rank))
    g.op(g.choice("Softmax Softmax Softmax LogSoftmax LogSoftmax Hardmax"), x, axis=axis)
