"""Recipes for matrix products and normalisations, in the spellings that exporters use and the engine fuses."""

import math

from .drawing import recipe
from .elementwise import activate
from .graph import FLOATS, NUMBERS, require
from .indexing import indices


def batch_norm(g, x):
    require(x.rank > 1)
    scale, bias, mean = (g.weights(x, x.shape[1]) for _ in range(3))
    variance = g.weights(x, x.shape[1], positive=True)
    return g.op("BatchNormalization", x, scale, bias, mean, variance, epsilon=g.maybe(1e-2))


def gelu(g, x):
    half, one = g.scalar(x, 0.5), g.scalar(x, 1)
    if g.chance(0.6):
        scaled = g.op("Div", x, g.scalar(x, 2**0.5)) if g.chance() else g.op("Mul", x, g.scalar(x, 0.5**0.5))
        curve = g.op("Erf", scaled)
    else:
        cube = g.op("Pow", x, g.scalar(x, 3)) if g.chance() else g.op("Mul", x, g.op("Mul", x, x))
        inner = g.op("Add", x, g.op("Mul", cube, g.scalar(x, g.choice([0.044715] * 4 + [0.05]))))
        curve = g.op("Tanh", g.op("Mul", inner, g.scalar(x, math.sqrt(2 / math.pi))))
    # Now and then a constant is off, which makes it another function.
    gate = g.op("Add", *g.rng.permutation([curve, one if g.chance(0.9) else g.scalar(x, 1.01)]))
    first, second, third = g.rng.permutation([x, gate, half])
    return g.op("Mul", g.op("Mul", first, second), third)


def silu(g, x):
    gate = g.op("Sigmoid", x if g.chance(0.8) else g.op("Mul", x, g.scalar(x, 1.702)))
    return g.op("Mul", *g.rng.permutation([x, gate]))


def spelled_norm(g, x):
    axes = [g.signed(x.rank - 1, x.rank)] if g.chance(0.8) else g.axes(x.rank)
    centred = g.op("Sub", x, g.op("ReduceMean", x, axes=axes)) if g.chance(0.8) else x
    square = g.op("Pow", centred, g.scalar(x, 2)) if g.chance() else g.op("Mul", centred, centred)
    deviation = g.op("Sqrt", g.op("Add", g.op("ReduceMean", square, axes=axes), g.scalar(x, g.choice([1e-5, 1e-2]))))
    y = g.op("Div", centred, deviation) if g.chance(0.7) else g.op("Mul", centred, g.op("Reciprocal", deviation))
    for name in ("Mul", "Add"):
        y = g.op(name, y, g.weights(x, x.shape[-1])) if g.chance(0.8) else y
    return y


def epilogue(g, y):
    """What follows a layer."""
    steps = [
        lambda g, y: g.op("Add", *g.rng.permutation([y, g.weights(y, y.shape[-1])])),
        lambda g, y: g.op(g.choice("Add Add Sub Mul"), *g.rng.permutation([y, g.partner(y, widen=False)])),
        *[batch_norm, activate, activate, activate, gelu, silu],
    ]
    for _ in range(g.integer(0, 3)):
        step = g.choice(steps)
        if g.attempt(lambda g, y=y, step=step: step(g, y)):
            y = g.results[-1]
    return y


def dense_layer(g, x):
    k, n = x.shape[-1], g.width()
    if x.rank != 2 or g.chance():
        return epilogue(g, g.op("MatMul", x, g.weights(x, k, n, fan_in=k)))
    transposed = g.maybe(1)
    weights = g.weights(x, *((n, k) if transposed else (k, n)), fan_in=k)
    bias = g.weights(x, *g.choice([[n], [n], [1, n], [], [1]])) if g.opset < 11 or g.chance(0.8) else None
    scales = {"alpha": g.maybe(0.5), "beta": g.maybe(-2.0)} if g.chance(0.3) else {}
    return epilogue(g, g.op("Gemm", x, weights, bias, transB=transposed, **scales))


@recipe(8)
def dense(g):
    x = g.pick(FLOATS, range(1, 5), fixed_axis=-1)
    if g.chance(0.2):
        x = g.op("Div", g.op("Sub", x, g.weights(x, x.shape[-1])), g.weights(x, x.shape[-1], positive=True))
    for _ in range(g.integer(1, 3)):
        x = dense_layer(g, x)


@recipe(3)
def dense_of_parts(g):
    """Each object's own features, beside the event's or beside those of the objects it is linked to."""
    x = g.pick(FLOATS, [2, 3], fixed_axis=-1)
    parts = [x]
    for _ in range(g.integer(1, 2)):
        k = g.width()
        if g.chance():
            event = g.shaped([*x.shape[:-2], 1, k], x.dtype)
            if g.chance(0.7):
                parts.append(g.op("Expand", event, g.lengths([*x.shape[:-1], g.choice([k, 1])])))
            else:
                parts.append(g.op("Tile", event, g.lengths([*[1] * (x.rank - 2), x.shape[-2], 1])))
        else:
            table = g.shaped([g.length(), k], x.dtype)
            parts.append(g.op("Gather", table, indices(g, x.shape[:-1], table.shape[0])))
    dense_layer(g, g.op("Concat", *g.rng.permutation(parts), axis=g.signed(x.rank - 1, x.rank)))


@recipe(3)
def matrix_product(g):
    x = g.pick(NUMBERS, range(1, 5))
    batch = [g.choice([n, n, 1]) if n != 1 else g.length() for n in x.shape[g.integer(0, x.rank) : -2]]
    n = g.choice([g.length(), g.width()])
    if g.chance(0.15):
        g.op("MatMul", x, g.shaped([x.shape[-1]], x.dtype))
    elif x.rank > 1 and x.least(-2) > 0 and g.chance(0.3):
        g.op("MatMul", g.shaped([*batch, n, x.shape[-2]], x.dtype), x)
    else:
        g.op("MatMul", x, g.shaped([*batch, x.shape[-1], n], x.dtype))


@recipe()
def gemm(g):
    x = g.pick(FLOATS, [2])
    flip_a, flip_b, n = g.integer(0, 1), g.integer(0, 1), g.length()
    m, k = x.shape[:: 1 - 2 * flip_a]
    require(x.least(1 - flip_a) > 0)
    other = g.shaped([k, n][:: 1 - 2 * flip_b], x.dtype)
    bias = g.shaped(g.choice([[m, n], [m, 1], [n], []]), x.dtype)
    g.op("Gemm", x, other, bias, transA=flip_a, transB=flip_b, alpha=g.maybe(0.5), beta=g.maybe(0.25))


@recipe(2)
def einsum(g):
    x = g.pick(NUMBERS, range(1, 5))
    lengths = dict(zip("abcd", x.shape, strict=False))
    terms, operands = ["".join(lengths)], [x]
    lengths |= {letter: g.length() for letter in "ij"}
    for _ in range(g.choice([0, 1, 1, 1, 2])):
        terms.append("".join(g.rng.choice(list(lengths), g.integer(1, 3), replace=g.chance(0.1))))
        operands.append(g.shaped([lengths[letter] for letter in terms[-1]], x.dtype))
    kept = "".join(letter for letter in g.rng.permutation(sorted(set("".join(terms)))) if g.chance(0.6))
    g.op("Einsum", *operands, equation=",".join(terms) + (f"->{kept}" if g.chance(0.85) else ""))


@recipe(3)
def composite(g):
    g.choice([gelu, silu, spelled_norm, spelled_norm])(g, g.pick(FLOATS, range(1, 5), fixed_axis=-1))


@recipe(2)
def last_axes_norm(g):
    x = g.pick(FLOATS, range(1, 5), fixed_axis=-1)
    axis = g.choice([-1, -1, g.axis(x.rank)])
    name = g.choice("LayerNormalization LayerNormalization RMSNormalization")
    bias = g.maybe(g.weights(x, *x.shape[axis:])) if name == "LayerNormalization" else None
    require(all(isinstance(n, int) and n > 0 for n in x.shape[axis:]))
    # In a row of equal values, only the rounding of the mean is left to be normalised.
    require(all(array.std(tuple(range(axis % x.rank, x.rank))).min(initial=1) > 0.01 for array in x.calls))
    g.op(name, x, g.weights(x, *x.shape[axis:]), bias, axis=axis, epsilon=g.maybe(1e-2))


@recipe(2)
def channel_norm(g):
    x = g.pick(FLOATS, range(2, 5), fixed_axis=1)
    channels, kind = x.shape[1], g.choice("batch instance group lp")
    if kind == "batch":
        batch_norm(g, x)
    elif kind == "lp":
        require(x.least(-1) > 0)
        g.op("LpNormalization", x, p=g.maybe(1))
    elif kind == "instance":
        # Of a single value, ONNX Runtime's result is mostly its own rounding error.
        require(any(x.least(axis) > 1 for axis in range(2, x.rank)))
        g.op("InstanceNormalization", x, g.weights(x, channels), g.weights(x, channels), epsilon=g.maybe(1e-2))
    else:
        groups = g.choice(k for k in (1, 2, 3, 4) if channels % k == 0)
        g.op("GroupNormalization", x, g.weights(x, channels), g.weights(x, channels), num_groups=groups, epsilon=1e-2)


@recipe(2)
def attention(g):
    q = g.pick(["float32"], [4], fixed_axis=-1)
    batch, heads, queries, size = q.shape
    require(isinstance(heads, int))
    keys = g.choice([queries, g.length()])
    shared = g.choice([heads, 1])
    k, v = g.shaped([batch, shared, keys, size], q.dtype), g.shaped([batch, shared, keys, g.width()], q.dtype)
    if g.opset >= 23:
        mask = g.maybe(g.shaped([queries, keys], q.dtype))
        g.op("Attention", q, k, v, mask, is_causal=g.maybe(1), scale=g.maybe(0.3), softcap=g.maybe(2.0))
        return
    require(all(array.size for array in k.calls))
    scores = g.op("MatMul", q, g.op("Transpose", k, perm=[0, 1, 3, 2]))
    scores = g.op(g.choice("Mul Div"), scores, g.scalar(q, 0.7))
    if g.chance():
        scores = g.op("Where", g.shaped([batch, 1, 1, keys], "bool"), scores, g.scalar(q, -1000))
    g.op("MatMul", g.op("Softmax", scores, axis=3), v)
