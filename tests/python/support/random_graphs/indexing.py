"""Recipes for operators that reshape, move and index."""

import numpy as np
from onnx import numpy_helper

from .drawing import recipe
from .graph import ANY, CALLS, INTEGERS, NUMBERS, fixed, per_call, require

WITH_AXES = range(1, 6)


def replaced(shape, axis, length):
    shape = list(shape)
    shape[axis] = length
    return shape


def indices(g, shape, length, dtype="int64"):
    """Valid positions on an axis of `length`."""
    least = min(per_call(length))
    require(least > 0)
    return g.generated(shape, lambda s, _: np.asarray(g.rng.integers(-least * (g.opset >= 11), least, s), dtype))


@recipe(3)
def transpose(g):
    x = g.pick(ranks=range(2, 6))
    g.op("Transpose", x, perm=g.rng.permutation(x.rank) if g.chance(0.9) else None)


@recipe(3)
def reshape(g):
    x = g.pick(ranks=WITH_AXES)
    shape, axis = x.shape, g.integer(0, x.rank - 1)
    if axis + 1 < x.rank and g.chance(0.6):
        shape[axis : axis + 2] = [fixed(np.multiply(per_call(shape[axis]), per_call(shape[axis + 1])))]
    else:
        part = g.choice([k for k in (1, 2, 3, 4, 8) if not any(n % k for n in per_call(shape[axis]))])
        shape[axis : axis + 1] = [fixed([n // part for n in per_call(shape[axis])]), part][:: g.choice([1, -1])]
    allow_zero = 1 if g.opset >= 14 and g.chance(0.3) else None
    if not allow_zero and g.chance():
        shape[:axis] = [0] * axis
    if g.chance():
        shape[g.integer(0, len(shape) - 1)] = -1
    g.op("Reshape", x, g.lengths(shape), allowzero=allow_zero)


@recipe(2)
def shape_arithmetic(g):
    x = g.pick(ranks=range(2, 6))
    first, second = (g.op("Gather", g.op("Shape", x), g.constant([axis], "int64")) for axis in (0, 1))
    product = g.op("Mul", first, second)
    kind = g.choice("merge range fill size")
    if kind == "merge":
        g.op("Reshape", x, g.op("Concat", product, *[g.lengths([n]) for n in x.shape[2:]], axis=0))
    elif kind == "range":
        limit = g.op("Squeeze", g.op(g.choice("Add Sub Max Min"), first, second), axes=[0])
        g.op("Range", g.constant(g.integer(-2, 2)), limit, g.constant(g.choice([1, 1, 2, -1])))
    elif kind == "fill":
        shape = g.op("Concat", g.op("Div", product, g.constant([g.integer(1, 3)])), second, axis=0)
        g.op("ConstantOfShape", shape, value=g.maybe(numpy_helper.from_array(g.array([1], g.choice(ANY)))))
    elif g.chance():
        g.op("Size", x)
    else:
        g.op("Shape", x, start=g.maybe(g.integer(-3, 2)), end=g.maybe(g.integer(-2, 4)))


@recipe(3)
def unit_axes(g):
    x = g.pick()
    kind = g.choice("Flatten Squeeze Unsqueeze")
    if kind == "Flatten":
        g.op(kind, x, axis=g.maybe(g.axis(x.rank)))
    elif kind == "Squeeze":
        g.op(kind, x, axes=[g.signed(g.choice(i for i, n in enumerate(x.shape) if n == 1), x.rank)])
    else:
        added = g.integer(1, 2)
        g.op(kind, x, axes=[g.signed(int(i), x.rank + added) for i in g.rng.permutation(x.rank + added)[:added]])


@recipe(3)
def slice_(g):
    x = g.pick(ranks=WITH_AXES)
    axes = g.axes(x.rank)[:2]
    steps = [g.choice([1, 1, 1, 2, 3, -1, -2]) if g.opset >= 10 else 1 for _ in axes]
    starts = [g.choice([0, 0, 1, 2, -3] if step > 0 else [-1, -1, -2, 3, 99]) for step in steps]
    ends = [g.choice([2**63 - 1, 2**31 - 1, -1, 3, 5] if step > 0 else [-(2**63) + 1, -99, 0, -4]) for step in steps]
    if g.chance(0.15):
        ends = g.lengths([g.choice(g.ragged) for _ in axes])
    g.op("Slice", x, starts=starts, ends=ends, axes=axes, steps=steps if set(steps) != {1} else None)


@recipe(3)
def concat(g):
    x = g.pick(ranks=WITH_AXES)
    axis = g.axis(x.rank)
    lengths = [g.choice([x.shape[axis], g.length()]) for _ in range(g.integer(0, 3))]
    g.op(
        "Concat", *g.rng.permutation([x, *[g.shaped(replaced(x.shape, axis, n), x.dtype) for n in lengths]]), axis=axis
    )


@recipe(2)
def split(g):
    x = g.pick(ranks=WITH_AXES)
    axis = g.axis(x.rank)
    if g.chance():
        parts = g.integer(2, 3)
        g.op("Split", x, outputs=parts, axis=axis, num_outputs=parts if g.opset >= 18 else None)
    else:
        head = g.integer(0, x.least(axis))
        sizes = [head, fixed([n - head for n in per_call(x.shape[axis])])]
        g.op("Split", x, outputs=2, axis=axis, split=sizes if isinstance(sizes[1], int) else g.lengths(sizes))


@recipe(2)
def repeat(g):
    x = g.pick()
    if g.chance():
        shape = [g.length() if n == 1 else g.choice([n, 1]) for n in x.shape]
        g.op("Expand", x, g.lengths([g.length()] * g.integer(0, 1) + shape))
    else:
        require(x.rank > 0)
        g.op("Tile", x, g.lengths([g.choice([1, 1, 1, 2, 3, g.ragged[0]]) for _ in x.shape]))


@recipe(2)
def pad(g):
    x = g.pick(ranks=WITH_AXES)
    mode = g.choice(["constant", "constant", "reflect", "edge"] + ["wrap"] * (g.opset >= 19))
    axes = g.maybe(g.axes(x.rank)) if g.opset >= 18 else None
    most = [2 if mode == "constant" else min(2, x.least(axis) - 1) for axis in axes or range(x.rank)]
    pads = [g.integer(0, n) * g.chance() for n in most * 2]
    if mode == "constant" and axes is None and x.least(0) > 1 and g.chance(0.2):
        pads[0] = -1
    fill = {"constant_value" if g.opset >= 11 else "value": g.maybe(np.array(2.5, x.dtype))}
    g.op("Pad", x, pads=pads, mode=mode, axes=axes, **fill)


@recipe()
def triangle(g):
    g.op("Trilu", g.pick(ranks=range(2, 6)), k=g.maybe(g.integer(-3, 3)), upper=g.maybe(0))


@recipe()
def one_hot(g):
    x = g.pick(["int64"], range(1, 4))
    require(g.opset >= 11)
    values = g.constant([-1, 3], g.choice("float32 int64 int32"))
    g.op("OneHot", x, g.constant(g.integer(1, 9)), values, axis=g.maybe(g.axis(x.rank + 1)))


@recipe()
def non_zero(g):
    x = g.pick(ranks=range(1, 4))
    found = g.op("NonZero", x)
    if g.chance():
        g.op("GatherND", g.shaped(x.shape, "float32"), g.op("Transpose", found))


@recipe(3)
def gather(g):
    x = g.pick(ranks=WITH_AXES)
    axis, dtype = g.axis(x.rank), g.choice(INTEGERS)
    if g.chance(0.7):
        shape = [g.length() for _ in range(g.integer(0, 2))]
        g.op("Gather", x, indices(g, shape, x.shape[axis], dtype), axis=axis)
    else:
        g.op("GatherElements", x, indices(g, replaced(x.shape, axis, g.length()), x.shape[axis], dtype), axis=axis)


@recipe()
def gather_nd(g):
    x = g.pick(ranks=WITH_AXES)
    batch = g.integer(0, x.rank - 1) if g.opset >= 12 else 0
    depth = g.integer(1, x.rank - batch)
    least = min(x.least(axis) for axis in range(batch, batch + depth))
    g.op("GatherND", x, indices(g, [*x.shape[:batch], g.length(), depth], least), batch_dims=batch or None)


@recipe(2)
def scatter(g):
    x = g.pick(NUMBERS, WITH_AXES)
    reduction = g.choice([None] + ["add", "add", "mul"] * (g.opset >= 16) + ["max", "min"] * (g.opset >= 18))
    elements = g.chance()
    axis = g.integer(0, x.rank - 1) if elements else 0
    depth = 1 if elements else g.integer(1, x.rank)
    least = min(x.least(axis + i) for i in range(depth))
    require(least > 0)
    count = g.length() if reduction else g.integer(1, least)
    shape = replaced(x.shape, axis, count) if elements else [count, depth]
    if reduction:
        where = indices(g, shape, least)
    else:  # Without a reduction, the positions must be distinct.
        where = g.generated(
            shape, lambda s, _: g.rng.random(replaced(s, axis, least)).argsort(axis).take(range(count), axis)
        )
    if elements:
        name = "ScatterElements" if g.opset >= 11 else "Scatter"
        g.op(name, x, where, g.shaped(shape, x.dtype), axis=axis, reduction=reduction)
    else:
        g.op("ScatterND", x, where, g.shaped([count, *x.shape[depth:]], x.dtype), reduction=reduction)


@recipe()
def range_(g):
    dtype = g.choice(NUMBERS)
    limit = g.input([np.array(g.integer(-3, 12), dtype) for _ in range(CALLS)])
    g.op("Range", g.constant(g.integer(-2, 2), dtype), limit, g.constant(g.choice([1, 2, -1]), dtype))
