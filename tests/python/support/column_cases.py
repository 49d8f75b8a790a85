"""One table of cases for every front end. Each gives its scores as a frame or a tree holds them, or its error."""

import math
from dataclasses import dataclass, field

import awkward as ak
import numpy as np

import small_models as small
from inloop import Columns, Combinations, Group, Mask, Objects, Scan

NAN = math.nan


def typed(values, dtype):
    return ak.values_astype(ak.Array(values), dtype)


EVENTS = ak.Array(
    {
        "event": np.array([2**63 + 2, 5, 2**53 + 1], np.uint64),
        "s": typed([7, 8, 9], "f4"),
        "d": [0.1, -2.5, 4.0],
        "flag": [True, False, True],
        "n": typed([3, 0, 1], "i4"),
        "a-b": typed([1, 2, 3], "f4"),
        "a": typed([[1, 2, 3], [], [4]], "f4"),
        "b": typed([[5, 6, 7], [], [8]], "f4"),
        "pair": typed([[1, 2], [3, 4], [5, 6]], "f4"),
        "c": typed([[[1, 2], [], [3, 4, 5]], [], [[6]]], "f4"),
        "e": typed([[[9, 8], [], [7, 6, 5]], [], [[4]]], "f4"),
        "pt": typed([[2, 9, 4, 4, 7, 1], [3], [5, 6]], "f4"),
        "id": typed([[1, 2, 3, 4, 5, 6], [7], [8, 9]], "f4"),
        "ownerIdx": typed([[0, 1, 2, 2, 0, 2], [], [0, 0]], "i4"),
        "good": typed([[1, 0, 1], [], [0]], "i4"),
        "Jet_px": typed([[3, 0, -3], [], [1]], "f4"),
        "Jet_py": typed([[4, 2, -4], [], [0]], "f4"),
        "Jet_pz": typed([[0, 0, 0], [], [0]], "f4"),
        "Jet_energy": typed([[13, 2, 5], [], [1]], "f4"),
        "Mu_q": typed([[7, 8], [9], []], "i4"),
        "owner": typed([[0, -1, 2, 2, 0, 2], [-1], [0, 0]], "i4"),
    }
)


def echo(declaration):
    return small.proto(f"({declaration} x) => ({declaration} y) {{ y = Identity(x) }}")


def number(count, scale=1.0):
    graph = f"(float[n, {count}] x) => (float[n, 1] y) {{ y = MatMul(x, w) }}"
    return small.proto(graph, w=scale * small.digits(count))


ONE = echo("float[n, 1]")
EXACT = echo("int64[n, 1]")
SET = echo("float[b, n, 2]")
SCALED = small.proto("(float[b, 1] x, float[1] scale = {2}) => (float[b, 1] y) { y = Mul(x, scale) }")
FOLDS = [number(1, scale) for scale in (1.0, 10.0, 100.0)]
TOTAL = small.proto("(float[b, n, 1] x) => (float[b, 1] y) { y = ReduceSum<keepdims = 0>(x, axis) }", axis=[1])
MASKED = small.proto("(float[b, 2, n] x, float[b, 1, n] m) => (float[b, 3, n] y) { y = Concat<axis = 1>(x, m) }")
BESIDE = small.proto(
    """(float[b, 1] jet, float[b, n, 1] x) => (float[b, 1] y) {
        t = ReduceSum<keepdims = 0>(x, axis)
        y = Sub(t, jet) }""",
    axis=[1],
)
CENTRED = small.proto(
    "(float[n, 1] x) => (float[n, 1] y) { t = ReduceSum(x, axis)\n y = Sub(t, x) }",
    axis=[0],
)
CUMULATIVE = small.proto("(float[n, 1] x) => (float[n, 1] y) { y = CumSum(x, axis) }", axis=0)
# The shapes of ATLAS's GN2.
GN2 = small.proto(
    """(float[1, 1] jet, float[n, 1] x) => (float y, float[n] origin) {
        s = ReduceSum<keepdims = 0>(x, last)
        t = ReduceSum<keepdims = 0>(s, first)
        origin = Sub(t, s)
        j = ReduceSum<keepdims = 0>(jet)
        y = Add(t, j) }""",
    first=[0],
    last=[1],
)
SHARED_AXIS = small.proto(
    "(float[n, 1] x, float[n, 1] k) => (float[n, 1] y) { t = ReduceSum(x, axis)\n y = Mul(t, k) }", axis=[0]
)
TWO = echo("float[n, 2]")
PAIRS = Combinations({"j k": "Jet"})
ORDERED = Combinations({"j": "Jet", "k": "Jet"})
MASSES = Scan(m=[1, 2, 4])
BY_JET = Group("owner", count="n", sort_by="pt")


@dataclass
class Case:
    name: str
    model: object
    columns: object
    expected: object
    """The scores, or a pattern of the error."""
    options: dict = field(default_factory=dict)
    engine: str = "auto"
    in_loop: bool = False
    """Whether the error needs an event."""
    arrange: object = list
    """From the models to folds of ensembles, or to models with their own columns."""

    @property
    def protos(self):
        return self.model if isinstance(self.model, list) else [self.model]


def case(name, model, columns, expected, engine="auto", in_loop=False, arrange=list, **options):
    return Case(name, model, columns, expected, options, engine, in_loop, arrange)


CASES = [
    # Rows, formulas and constants.
    case("per event", number(2), ["s", "n"], [73, 80, 91]),
    case("per object", number(2), ["a", "s"], [[17, 27, 37], [], [49]]),
    case("constants", number(3), ["a", 5.0, 2], [[152, 252, 352], [], [452]]),
    case("a name wins", number(2), ["a-b", "`a-b` + 1"], [12, 23, 34]),
    case("formula", ONE, ["max(a, 2) / 4 + abs(d) * flag"], typed([[0.6, 0.6, 0.85], [], [5]], "f4").tolist()),
    case("exact integers", EXACT, ["event % 1000"], [810, 5, 993]),
    case("leading jets", number(3), ["s", "n > 0 ? a[0] : 0", "n > 1 ? a[1] : 0"], [712, 800, 940]),
    case("indices", ONE, ["owner >= 0 ? take(b, owner) : -1"], [[5, -1, 7, 7, 5, 7], [-1], [8, 8]]),
    case("indices by their name", ONE, ["b[ownerIdx]"], [[5, 6, 7, 7, 5, 7], [], [8, 8]]),
    case("a comparison selects", number(2), ["a[a > 1]", "b[a > 1]"], [[26, 37], [], [48]]),
    case("a mask of integers selects", TOTAL, ["b[good != 0]"], [12, 0, 0]),
    case("the first that is selected", ONE, ["Alt$(b[a > 1][0], -1)"], [6, -1, 8]),
    case("float64 keeps its bits", echo("double[n, 1]"), ["d / 3"], [0.1 / 3, -2.5 / 3, 4 / 3]),
    case("masses of an event", number(2), ["s", "pair"], [[71, 72], [83, 84], [95, 96]]),
    case("one collection as a row", number(2), ["pair"], [12, 34, 56]),
    case("two classes lie flat", echo("float[n, 2]"), ["a", "b"], [[1, 5, 2, 6, 3, 7], [], [4, 8]]),
    case("one class", echo("float[n, 2]"), ["a", "b"], [[5, 6, 7], [], [8]], index=1),
    case("a class of each member", SET, ["a", "b"], [[5, 6, 7], [], [8]], index=1),
    case("the only class of each member", echo("float[b, n, 1]"), ["a"], [[1, 2, 3], [], [4]], index=0),
    case("value by value", number(1, 2.0), ["c"], [[[2, 4], [], [6, 8, 10]], [], [[12]]]),
    case("three depths", number(3), ["c", "a", "s"], [[[117, 217], [], [337, 437, 537]], [], [[649]]], "ort"),
    # where and folds.
    case("where an event", ONE, ["a[0]"], [1, NAN, 4], where="n > 0"),
    case("where an object", ONE, ["b"], [[-1, 6, 7], [], [8]], where="a > 1", otherwise=-1),
    case("where an object's event", ONE, ["pair"], [[1, 2], [0, 0], [5, 6]], where="flag", otherwise=0),
    case("where with classes", echo("float[n, 2]"), ["s", "n"], [[7, 3], [-1, -1], [9, 1]], where="n", otherwise=-1),
    case("folds", FOLDS, ["s"], [70, 800, 9], fold="event % 3"),
    case("folds of objects", FOLDS, ["b"], [[50, 600, 7], [], [80]], "ort", fold="int(a) % 3"),
    case("where guards the fold", FOLDS, ["s"], [0, 8, 90], fold="n", where="n < 3", otherwise=0),
    # Sets.
    case("a set for each event", TOTAL, ["a"], [6, 0, 4]),
    case("a set for each object", TOTAL, ["c"], [[3, 0, 12], [], [6]]),
    case("a set for each object, on ort", TOTAL, ["c * a"], [[3, 0, 36], [], [24]], "ort"),
    case("the leading object's set", TOTAL, ["c[0]"], [3, NAN, 6], where="n > 0"),
    case("a chosen set", TOTAL, ["n > 0 ? c[0] : pair"], [3, 7, 6]),
    case("an input beside the set", BESIDE, {"jet": ["a"], "x": ["c"]}, [[2, -2, 9], [], [2]]),
    case("per constituent", SET, ["c", "e"], [[[9, 8], [], [7, 6, 5]], [], [[4]]], index=1),
    case(
        "per constituent, where",
        SET,
        ["c", "e"],
        [[[0, 0], [], [7, 6, 5]], [], [[4]]],
        index=1,
        where="a > 1",
        otherwise=0,
    ),
    case(
        "pad values",
        MASKED,
        {"x": Columns(["c", "a"], pad_to=2, truncate_to=2, pad_value=[-1, -2]), "m": Mask("x")},
        [[[1, 2, 1, 1, 1, 1], [-1, -1, -2, -2, 0, 0], [3, 4, 3, 3, 1, 1]], [], [[6, -1, 4, -2, 1, 0]]],
    ),
    case("a group", TOTAL, Columns(["pt"], group=Group("owner", count="n")), [[9, 0, 9], [], [11]]),
    case(
        "sorted, then truncated",
        SET,
        Columns(["id", "take(b, owner)"], group=BY_JET, truncate_to=2),
        [[[5, 5, 1, 5], [], [3, 7, 4, 7]], [], [[9, 8, 8, 8]]],
    ),
    case(
        "a group, where",
        BESIDE,
        {"jet": ["a"], "x": Columns(["pt"], group=BY_JET)},
        [[NAN, -2, 6], [], [7]],
        where="a > 1",
    ),
    case(
        "NaN sorts last",
        echo("float[b, n, 1]"),
        Columns(["id"], group=Group("owner", count="n", sort_by="log(pt - 2)")),
        [[[5, 1], [], [3, 4, 6]], [], [[9, 8]]],
    ),
    case(
        "NaN sorts after minus infinity",
        echo("float[b, n, 1]"),
        Columns(["id"], group=Group("owner", count="n", sort_by="id == 3 ? 0 / 0 : id == 4 ? -1 / 0 : id")),
        [[[5, 1], [], [6, 4, 3]], [], [[9, 8]]],
    ),
    case("the mask of scalars", MASKED, {"x": ["s", "n"], "m": Mask("x")}, [[7, 3, 1], [8, 0, 1], [9, 1, 1]]),
    case(
        "constants along a shared axis",
        MASKED,
        {"x": ["pair", 0], "m": [5]},
        [[k, k + 1, 0, 0, 5, 5] for k in (1, 3, 5)],
    ),
    # A batch or a set.
    case("objects that see each other", CENTRED, ["a"], [[5, 4, 3], [], [0]]),
    case("the same on ort", CENTRED, ["a"], [[5, 4, 3], [], [0]], "ort"),
    case("unless told otherwise", CENTRED, ["a"], [[0, 0, 0], [], [0]], per="object"),
    case("objects that see earlier ones", CUMULATIVE, ["pair"], [[1, 3], [3, 7], [5, 11]], "ort"),
    case("a scalar along a set", SHARED_AXIS, {"x": ["pair"], "k": ["s"]}, [[21, 21], [56, 56], [99, 99]]),
    case("GN2 for each event", GN2, {"jet": ["s"], "x": ["pair"]}, [10, 15, 20], output="y"),
    case("GN2 for each jet", GN2, {"jet": ["a"], "x": ["c"]}, [[4, 2, 15], [], [10]], output="y"),
    case("GN2's tracks", GN2, {"jet": ["a"], "x": ["c"]}, [[[2, 1], [], [9, 8, 7]], [], [[0]]], output="origin"),
    case("an input that has a default", SCALED, {"x": ["a"], "scale": ["s"]}, [[7, 14, 21], [], [36]]),
    case("the same on ort, with a constant", SCALED, {"x": ["s"], "scale": [3]}, [21, 24, 27], "ort"),
    case("a default that is left", SCALED, ["s"], [14, 16, 18]),
    # Combinations.
    case("interchangeable objects", number(2), ["j", "k"], [[1, 2, 12], [], []], over=PAIRS),
    case("no object twice", number(2), ["j", "k"], [[1, 2, 10, 12, 20, 21], [], []], "ort", over=ORDERED),
    case(
        "two collections",
        number(3),
        ["j.energy", "mu.q", "s"],
        [[1377, 1387, 577, 587], [], []],
        over=Combinations({"j": Objects("Jet", where="Jet_energy > 2"), "mu": "Mu"}),
    ),
    case(
        "the first that pass",
        ONE,
        ["a[j]"],
        [[2], [], [4]],
        over=Combinations({"j": Objects("Jet", where="Jet_px < 2", first=1)}),
    ),
    case(
        "a sum of four-vectors", number(2), ["mass(j, k)", "pt(j)"], [185, -1, -1], over=PAIRS, best="y", otherwise=-1
    ),
    case("the best one's object", ONE, ["j"], [1, -1, -1], over=ORDERED, best="-y", output="k", otherwise=-1),
    case("a cut on combinations", ONE, ["k"], [[-1, 2, 2], [], []], over=PAIRS, where="k > 1", otherwise=-1),
    case("the best object", ONE, ["a"], [6, NAN, 8], best="-abs(y - 2)", output="b"),
    case("all the best object's classes", TWO, ["a", "b"], [[3, 7], [0, 0], [4, 8]], best="y[1]", otherwise=0),
    case("NaN is never best", ONE, ["log(a - 2)"], [7, NAN, 8], best="y", output="b"),
    # Scans, ensembles and folds with their own columns.
    case("a scan", number(2), ["s", "m"], [[71, 72, 74], [81, 82, 84], [91, 92, 94]], over=MASSES),
    case("a scan of objects", number(2), ["a", "m"], [[11, 12, 21, 22, 31, 32], [], [41, 42]], over=Scan(m=[1, 2])),
    case("a scan beside a set", BESIDE, {"jet": ["m"], "x": ["a"]}, [[5, 4, 2], [-1, -2, -4], [3, 2, 0]], over=MASSES),
    case("a cut on points", ONE, ["m"], [[1, 2, 0], [0, 0, 0], [0, 0, 0]], over=MASSES, where="m < n", otherwise=0),
    case("the best point", ONE, ["abs(m - n)"], [2, 1, 1], over=MASSES, best="-y", output="m"),
    case(
        "the best combination at each point",
        ONE,
        ["abs(j + k - m)"],
        [[1, 2], [-1, -1], [-1, -1]],
        over=[PAIRS, Scan(m=[1, 3])],
        best="-y",
        output="k",
        otherwise=-1,
    ),
    case("a mean", FOLDS, ["s"], [259, 296, 333], combine="mean"),
    case("a median", FOLDS, ["a"], [[10, 20, 30], [], [40]], "ort", combine="median"),
    case(
        "folds of ensembles",
        FOLDS,
        ["s"],
        [700, 44, 900],
        fold="flag",
        combine="median",
        arrange=lambda m: [m[:2], m[2:]],
    ),
    case(
        "folds with their own columns",
        [number(1), number(2)],
        None,
        [73, 3, 91],
        fold="flag",
        arrange=lambda m: [(m[0], Columns(["s"], mean=2, std=2)), (m[1], ["s", "n"])],
    ),
    case("mean and std", TWO, Columns(["s", "n"], mean=[7, 1], std=[2, 4]), [[0, 0.5], [0.5, -0.25], [1, 0]]),
    # Formulas of outputs.
    case("a formula of classes", TWO, ["a", "b"], [[4, 4, 4], [], [4]], output="y[1] - y[0]"),
    case("a formula of all classes", TWO, ["a", "b"], [[7, 35, 14, 42, 21, 49], [], [36, 72]], output="y * s"),
    case("the best class", TWO, ["a", "6 - b"], [[0, 0, 0], [], [0]], output="argmax(y)"),
    case("over the objects", ONE, ["b"], [18, 0, 8], output="sum(y)"),
    case("over those that are scored", ONE, ["b"], [6, -1, 8], output="min(y)", where="a > 1", otherwise=-1),
    case("the objects that pass", ONE, ["b"], [[2], [], []], output="a[y < 7]", where="a > 1", otherwise=-1),
    case("reductions as features", number(3), ["sum(a > 1)", "any(a > 3)", "argmin(-pair)"], [201, 1, 111]),
    # Chosen and sorted sets, and bins.
    case(
        "a chosen, sorted set",
        MASKED,
        {"x": Columns(["id", "pt"], where="pt > 3", sort_by="pt", pad_to=3, truncate_to=3), "m": Mask("x")},
        [[2, 5, 3, 9, 7, 4, 1, 1, 1], [0] * 9, [9, 8, 0, 6, 5, 0, 1, 1, 0]],
    ),
    case(
        "each object's chosen set",
        TOTAL,
        Columns(["c"], where="e < 9", sort_by="c", truncate_to=2),
        [[2, 0, 9], [], [6]],
    ),
    case(
        "a chosen group",
        TOTAL,
        Columns(["pt"], group=Group("owner", count="n"), where="id != 1"),
        [[7, 0, 9], [], [11]],
    ),
    case("a model for each bin", FOLDS, ["s"], [7, 80, 900], fold="bin(s, 7, 7.5, 9, 10)"),
    case("outside the bins", ONE, ["bin(pt, 2, 4, 7)"], [[0, -1, 1, 1, -1, -1], [0], [1, 1]]),
    # Mistakes.
    case("a near field", ONE, ["j.energi"], 'no column "Jet_energi".*"Jet_energy"', over=PAIRS),
    case(
        "a collection beside combinations", number(2), ["j", "a"], 'combinations are not the members of "a"', over=PAIRS
    ),
    case("no four-vector", ONE, ["mass(j)"], 'four-vector of "Mu" needs', over=Combinations({"j": "Mu"})),
    case("no collection", ONE, ["j"], 'no collection "Jets"', over=Combinations({"j": "Jets"})),
    case("the mass of a column", ONE, ["mass(a)"], '"mass" takes the names of objects'),
    case("parameters of unequal length", ONE, ["m"], '"m" has 2 and "k" has 1', over=Scan(m=[1, 2], k=[3])),
    case("a parameter in a set", TOTAL, ["a * m"], "cannot depend on the parameters|are not the members", over=MASSES),
    case("the best of one", ONE, ["s"], "best chooses among .* scores each event", best="y"),
    case("the best of several classes", TWO, ["a", "b"], "one value for each object; take one class", best="y"),
    case("an ensemble of integers", [EXACT, EXACT], ["n"], "only floating outputs can be combined", combine="mean"),
    case("no output in a formula", ONE, ["s"], 'reads no output of the model; those are "y"', output="s + 1"),
    case("a deviation of zero", ONE, Columns(["s"], std=0), "its std cannot be 0"),
    case("choosing among scalars", ONE, Columns(["s"], where="flag"), "has no collection to choose from"),
    case("edges that fall", ONE, ["bin(s, 2, 1)"], "edges of bins must rise"),
    case("a fold outside the bins", FOLDS, ["s"], "is -1.*outside the bins", in_loop=True, fold="bin(s, 0, 8)"),
    case("an empty cut", ONE, ["s"], "where cannot be empty", where=""),
    case("a length out of range", SET, Columns(["a", "b"], pad_to=2**31), "pad_to cannot be 2147483648"),
    case("padded, then cut", SET, Columns(["a", "b"], pad_to=3, truncate_to=2), "pad_to is more than its truncate_to"),
    case("no such output", ONE, ["s"], 'there is no output "z"', output="z"),
    case("no column", ONE, ["typo"], 'no column "typo"'),
    case("no column in a formula", ONE, ["s + typo"], r'no column "typo"(?s:.*)\n    s \+ typo\n {8}\^'),
    case("syntax", ONE, ["s + * 2"], r"expected a number(.*)\n    s \+ \* 2\n {8}\^"),
    case("a real for an integer", EXACT, ["n / 2"], r'"n / 2" is floating'),
    case("a mask of integers", ONE, ["a[good]"], '"good" could be a mask.*take'),
    case("a test of bits", ONE, ["n & 2 == 2"], "brackets"),
    case("a near name", ONE, ["pair_"], 'no column "pair_".*"pair"'),
    case("no fold", FOLDS, ["s"], "there are 3 models, so give fold"),
    case("folds that differ", [number(1), number(2)], ["s"], "the folds' inputs differ", fold="flag"),
    case(
        "where within a set",
        TOTAL,
        ["a"],
        "has a value for each object, but the model scores each event",
        where="a > 1",
    ),
    case("an integer is not NaN", EXACT, ["n"], "otherwise must be an integer", where="flag"),
    case("too few pad values", SET, Columns(["a", "b"], pad_to=2, pad_value=[1, 2, 3]), "3 pad values for 2 columns"),
    case("per event of constituents", TOTAL, ["c"], "can score each object, but not each event", per="event"),
    case("index out of range", ONE, ["a[0]"], r'index 0 is out of range in "a\[0\]", where "a" has 0', in_loop=True),
    case(
        "fold out of range", FOLDS, ["s"], 'fold "n" is 3, which is not a position among the 3', in_loop=True, fold="n"
    ),
    case(
        "unequal lengths",
        number(2),
        ["a", "pair"],
        '"a" and "pair" must have one length, but have 3 and 2',
        in_loop=True,
    ),
    case("overflow", EXACT, ["event * 2 % 3"], r'more than 64 bits in "event \* 2"', in_loop=True),
    case(
        "a group's index out of range",
        TOTAL,
        Columns(["pt"], group=Group("owner", count="2")),
        'index "owner" is 2, but the event has 2 objects',
        in_loop=True,
    ),
]
