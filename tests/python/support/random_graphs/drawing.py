"""The random choices that recipes make."""

import numpy as np

from .graph import ANY, CALLS, FLOATS, MOST_ELEMENTS, Graph, Unfit, fixed, per_call, require

RECIPES = []


def recipe(weight=1):
    """Registers a function that adds a few nodes to a graph."""

    def register(function):
        RECIPES.extend([function] * weight)
        return function

    return register


class RandomGraph(Graph):
    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        super().__init__(rng, int(rng.integers(7, 25) if rng.random() < 0.5 else rng.integers(17, 25)))
        self.usual_type = "float32" if self.chance(0.85) else "float64"
        least, tops = self.choice([0, 0, 1, 3]), (6, self.choice([22, 22, 22, 150]))
        self.ragged = [fixed(rng.permutation([least, *rng.integers(max(least, 1), top, CALLS - 1)])) for top in tops]

    def chance(self, probability=0.5):
        return bool(self.rng.random() < probability)

    def choice(self, options):
        options = options.split() if isinstance(options, str) else list(options)
        require(options)
        return options[self.rng.integers(len(options))]

    def integer(self, low, high):
        require(low <= high)
        return int(self.rng.integers(low, high + 1))

    def maybe(self, setting):
        return setting if self.chance() else None

    def width(self):
        """A length on either side of the vector widths."""
        return self.choice([1, 2, 3, 4, 5, 7, 8, 9, 12, 16, 17, 24, 31, 32, 33, 48, 64, 70])

    def length(self):
        return self.choice([1, 1, 2, 3, 4, 5, *self.ragged * 2])

    def signed(self, axis, rank):
        return axis - rank if self.opset >= 11 and self.chance(0.4) else axis

    def axis(self, rank):
        return self.signed(self.integer(0, rank - 1), rank)

    def axes(self, rank):
        return [self.signed(int(axis), rank) for axis in self.rng.permutation(rank)[: self.integer(1, rank)]]

    def array(self, shape, dtype):
        if dtype in FLOATS:
            return np.asarray(self.rng.normal(0, 1, shape), dtype)
        return np.asarray(self.rng.integers(*((0, 2) if dtype == "bool" else (-6, 7)), shape), dtype)

    def generated(self, shape, make):
        """A constant or an input, with contents `make(shape, call)`."""
        calls = [np.asarray(make([per_call(n)[call] for n in shape], call)) for call in range(CALLS)]
        if all(isinstance(n, int) for n in shape) and self.chance():
            return self.constant(calls[0])
        return self.input(calls)

    def weights(self, like, *shape, fan_in=1, positive=False):
        require(all(isinstance(n, int) for n in [*shape, fan_in]))
        array = self.array(shape, like.dtype) / np.sqrt(max(fan_in, 1))
        return self.constant(np.abs(array) + 0.5 if positive else array, like.dtype)

    def scalar(self, like, number):
        return self.constant(number, like.dtype)

    def lengths(self, shape):
        """A shape as a tensor: a constant, an input, or arithmetic on the shapes of other values."""
        if all(isinstance(n, int) for n in shape) and (not shape or self.chance(0.8)):
            return self.constant(shape, "int64")
        if self.chance(0.1):
            return self.input([np.array([per_call(n)[call] for n in shape], "int64") for call in range(CALLS)])
        parts = [self.constant([n], "int64") if isinstance(n, int) else self.measured(n) for n in shape]
        return self.op("Concat", *parts, axis=0)

    def measured(self, length):
        """An int64[1] that holds a ragged length."""
        having = [x for x in self.inputs + self.results if length in x.shape]
        x = self.choice(having) if having else self.fresh([length], "float32", view=False)
        axis, shape = x.shape.index(length), self.op("Shape", x)
        if self.chance():
            return self.op("Unsqueeze", self.op("Gather", shape, self.constant(axis, "int64")), axes=[0])
        return self.op("Slice", shape, starts=[axis], ends=[axis + 1])

    def fresh(self, shape, dtype, view=True):
        """A new input, or a transposed, sliced or expanded view of one."""
        require(all(np.prod([per_call(n)[call] for n in shape]) <= MOST_ELEMENTS for call in range(CALLS)))
        kind = self.choice("plain plain plain transposed sliced expanded") if view and shape else "plain"
        if kind == "plain":
            return self.input([self.array([per_call(n)[call] for n in shape], dtype) for call in range(CALLS)])
        if kind == "transposed":
            order = self.rng.permutation(len(shape))
            return self.op("Transpose", self.fresh([shape[i] for i in order], dtype), perm=np.argsort(order))
        axis = self.integer(0, len(shape) - 1)
        if kind == "expanded":
            return self.op("Expand", self.fresh([*shape[:axis], 1, *shape[axis + 1 :]], dtype), self.lengths(shape))
        step = self.choice([1, 1, 2, -1]) if self.opset >= 10 else 1
        longer = fixed([abs(step) * n + 2 for n in per_call(shape[axis])])
        source = self.fresh([*shape[:axis], longer, *shape[axis + 1 :]], dtype)
        start, end = (1, -1) if step > 0 else (-2, 0)
        return self.op("Slice", source, starts=[start], ends=[end], axes=[axis], steps=[step] if step != 1 else None)

    def pick(self, types=ANY, ranks=range(5), fixed_axis=None):
        """A value of the graph, most often the latest that fits, or else a new one."""
        fitting = [
            x
            for x in self.inputs + self.results
            if x.dtype in types and x.rank in ranks and (fixed_axis is None or isinstance(x.shape[fixed_axis], int))
        ]
        if fitting and self.chance(0.92):
            return fitting[-1] if self.chance(0.7) else self.choice(fitting)
        rank = self.choice([r for r in [*ranks, 2, 2, 3, 3] if r in ranks])
        shape = [self.length() for _ in range(rank)]
        if rank > 1 and self.chance(0.3):
            shape[0] = 1
        if fixed_axis is not None or (shape and self.chance()):
            shape[-1 if fixed_axis is None else fixed_axis] = self.width()
        usual = self.usual_type in types and self.chance(0.75)
        return self.fresh(shape, self.usual_type if usual else self.choice(types))

    def shaped(self, shape, dtype):
        """A value of exactly this shape: an old one, a constant or a new one."""
        fitting = [x for x in self.inputs + self.results if x.dtype == dtype and x.shape == list(shape)]
        if fitting and self.chance():
            return self.choice(fitting)
        if all(isinstance(n, int) for n in shape) and self.chance():
            return self.constant(self.array(shape, dtype))
        return self.fresh(list(shape), dtype)

    def partner(self, x, dtype=None, widen=True):
        """A value that broadcasts with `x`. Unless `widen`, the result has the shape of `x`."""
        shape = x.shape
        if self.chance(0.6):
            shape = [1 if self.chance(0.3) else n for n in shape[self.integer(0, x.rank) :]]
        if widen and self.chance(0.2):
            own = x.shape[x.rank - len(shape) :]
            shape = [self.length() if n == 1 else m for n, m in zip(own, shape, strict=True)]
        return self.shaped(shape, dtype or x.dtype)

    def attempt(self, function):
        """Applies a recipe, or leaves the graph as it was. Returns whether it added a node."""
        lists = (self.inputs, self.constants, self.results, self.nodes, self.functions)
        before, nodes = [list(items) for items in lists], len(self.nodes)
        try:
            function(self)
        except Unfit:
            for items, old in zip(lists, before, strict=True):
                items[:] = old
        return len(self.nodes) > nodes
