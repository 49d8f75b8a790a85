"""Seeded pandas tables with odd names, types, categories and nulls, and a target that depends on every column."""

import numpy as np
import pandas

NAMES = ["0", "1e3", "a-b", "a", "b", "jet pt", "pi", "η", "log(x)", "x", "lep.pt", "lep", "nlep", "true", "p/E", "a_b"]
ROWS = 600


def _nullable(dtype, draw):
    return lambda rng: pandas.Series(draw(rng)).astype(dtype).mask(rng.random(ROWS) < 0.15)


def _category(levels, ordered=False):
    def draw(rng):
        """One level is never taken."""
        shuffled = [levels[i] for i in rng.permutation(len(levels))]
        return pandas.Categorical.from_codes(rng.integers(-1, len(levels) - 1, ROWS), shuffled, ordered)

    return draw


PLAIN = {
    "float32": lambda rng: np.where(rng.random(ROWS) < 0.1, np.nan, rng.normal(size=ROWS)).astype("f4"),
    "a narrow peak": lambda rng: 3096.9 + rng.normal(0, 0.001, ROWS),
    "tenths": lambda rng: rng.integers(-9, 9, ROWS) / 10,
    "seconds": lambda rng: 1_700_000_000 + rng.integers(0, 500, ROWS),
    "uint8": lambda rng: rng.integers(0, 256, ROWS).astype("u1"),
    "int16": lambda rng: rng.integers(-5, 5, ROWS).astype("i2"),
    "bool": lambda rng: rng.random(ROWS) < 0.5,
}
NULLABLE = {
    "Int32": _nullable("Int32", lambda rng: rng.integers(-3, 4, ROWS)),
    "Float64": _nullable("Float64", lambda rng: rng.normal(size=ROWS)),
    "boolean": _nullable("boolean", lambda rng: rng.random(ROWS) < 0.5),
}
CATEGORIES = {
    "numbers": _category([11, -11, 13, 22, 211, 0]),
    "small numbers": _category([0, 1, 2, 3]),
    "ordered numbers": _category([30, 10, 20, 5, 7], ordered=True),
    "large numbers": _category([2**24, 2**24 + 1, 2**24 + 2, 1000010020, 1000010030]),
}
STRINGS = {
    "strings": _category(["e", "mu", "tau", "1", "a,b", 'say "x"', ""]),
    "ordered strings": _category(["loose", "medium", "tight", "very tight"], ordered=True),
}


def draw(seed, kinds, count=6):
    rng = np.random.default_rng(seed)
    names = [NAMES[i] for i in rng.permutation(len(NAMES))[:count]]
    makers = list(kinds.values())
    chosen = rng.choice(len(makers), count, replace=count > len(makers))
    frame = pandas.DataFrame({name: makers[i](rng) for name, i in zip(names, chosen, strict=True)})
    target = np.zeros(ROWS)
    for _, column in frame.items():
        ranks = column.rank(method="dense") if column.dtype != "category" else column.cat.codes + 1
        ranks = ranks.to_numpy("f8", na_value=0)
        target += rng.normal(size=9)[(8 * ranks / ranks.max()).astype(int)]
    return frame, target


def categorical(frame):
    return [name for name, column in frame.items() if column.dtype == "category"]


def rearranged(frame, seed):
    """Some of the rows, with the columns in another order, and only the categories that occur, in another order."""
    rng = np.random.default_rng(seed)
    frame = frame.iloc[rng.permutation(len(frame))[:9], rng.permutation(frame.shape[1])].copy()
    for name in categorical(frame):
        used = frame[name].cat.remove_unused_categories()
        frame[name] = used.cat.reorder_categories(used.cat.categories[::-1])
    return frame


def as_arrays(frame, use_codes=False):
    """As a ROOT file has them: a category is its number, and a null is NaN."""
    arrays = {}
    for name, column in frame.items():
        if use_codes and column.dtype == "category":
            column = column.cat.codes.mask(column.isna())
        is_plain = isinstance(column.dtype, np.dtype)
        arrays[name] = column.to_numpy() if is_plain else column.astype("Float64").to_numpy("f8", na_value=np.nan)
    return arrays
