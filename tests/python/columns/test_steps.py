"""Combinations, scans, ensembles and chosen sets, in seeded random requests, against plain loops and `vector`."""

import itertools
import math
import pickle
import time

import awkward as ak
import numpy as np
import pytest

import inloop
import small_models as small
from inloop import Columns, Combinations, Mask, Objects, Output, Scan

vector = pytest.importorskip("vector")

COORDINATES = [
    ("pt", "phi", "eta", "mass"),
    ("px", "py", "pz", "energy"),
    ("pt", "phi", "theta", "E"),
    ("x", "y", "z", "tau"),
]
OF_SUMS = {"mass": "tau", "pt": "rho", "eta": "eta", "phi": "phi", "energy": "t"}
OF_PAIRS = {"delta_r": "deltaR", "delta_phi": "deltaphi", "delta_eta": "deltaeta"}


def collection(rng, name, fields, most, events):
    """`tag` has ties and NaN."""
    counts = rng.integers(0, most + 1, events)
    n = counts.sum()
    four = vector.array(
        {
            "pt": rng.uniform(10, 90, n),
            "phi": rng.uniform(-3.14, 3.14, n),
            "eta": rng.normal(0, 1.5, n),
            "mass": rng.uniform(1, 20, n),
        }
    )
    flat = {field: np.asarray(getattr(four, field)) for field in fields}
    flat["tag"] = rng.choice([0.25, 0.5, 0.75, 1, np.nan], n)
    return {f"{name}_{field}": ak.unflatten(values, counts) for field, values in flat.items()}


def combinations_by_loops(event, keys):
    choices = []
    for names, objects in keys.items():
        passing = [i for i, tag in enumerate(event[f"{objects.collection}_tag"]) if not objects.where or tag > 0.3]
        chosen = itertools.combinations(passing[: objects.first], len(names.split()))
        choices.append([[(objects.collection, i) for i in some] for some in chosen])
    every = [sum(parts, []) for parts in itertools.product(*choices)]
    return [dict(zip(" ".join(keys).split(), each, strict=True)) for each in every if len(set(each)) == len(each)]


def first_largest(values):
    return max(
        range(len(values)), key=lambda i: (not math.isnan(values[i]), 0 if math.isnan(values[i]) else values[i], -i)
    )


@pytest.mark.parametrize("seed", range(16))
def test_random_combinations(seed):
    rng = np.random.default_rng(seed)
    fields = {name: COORDINATES[rng.integers(4)] for name in ("Jet", "Muon")}
    events = ak.Array(collection(rng, "Jet", fields["Jet"], 5, 12) | collection(rng, "Muon", fields["Muon"], 2, 12))

    def objects(name):
        return Objects(
            name, where=f"{name}_tag > 0.3" if rng.random() < 0.3 else None, first=[None, 3][rng.integers(2)]
        )

    keys = {["a", "a b"][seed % 2]: objects("Jet"), "m": objects("Muon"), **({"c": objects("Jet")} if seed % 3 else {})}
    names = " ".join(keys).split()
    asked = [(f, list(rng.choice(names, rng.integers(1, len(names) + 1), replace=False))) for f in OF_SUMS]
    asked += [(f, list(rng.choice(names, 2, replace=False))) for f in OF_PAIRS]
    formulas = [f"{function}({', '.join(some)})" for function, some in asked] + ["a.tag", "m"]

    def by_vector(event, chosen):
        four = {
            name: vector.obj(**{f: event[f"{kind}_{f}"][i] for f in fields[kind]}) for name, (kind, i) in chosen.items()
        }
        values = []
        for function, (first, *rest) in asked:
            if function in OF_PAIRS:
                values.append(getattr(four[first], OF_PAIRS[function])(four[rest[0]]))
            else:
                values.append(getattr(sum((four[name] for name in rest), four[first]), OF_SUMS[function]))
        return [*values, event["Jet_tag"][chosen["a"][1]], chosen["m"][1]]

    expected = [[by_vector(event, each) for each in combinations_by_loops(event, keys)] for event in events.tolist()]
    model, over = small.echo(f"double[n, {len(formulas)}]"), Combinations(keys)
    scores = inloop.score(events, model, formulas, over=over)
    assert ak.num(scores).tolist() == list(map(len, expected))
    np.testing.assert_allclose(ak.flatten(scores).tolist(), sum(expected, []), rtol=1e-9, atol=1e-9)

    best = inloop.score(events, model, formulas, over=over, best="y[8]", output={"all": "y", "m": "m"}, otherwise=-1)
    kept = [rows[first_largest([row[8] for row in rows])] if rows else [-1] * len(formulas) for rows in expected]
    np.testing.assert_allclose(best["all"].tolist(), kept, rtol=1e-9, atol=1e-9)
    assert best["m"].tolist() == [row[-1] for row in kept]


def test_many_events_have_the_bits_of_each_alone():
    rng = np.random.default_rng(0)
    events = ak.Array(collection(rng, "Jet", COORDINATES[0], 7, 700))
    asked = {
        "over": [Combinations({"a b": "Jet", "c": "Jet"}), Scan(m=[80, 91])],
        "best": "y",
        "output": {"c": "c", "p_{m}": "y"},
    }
    arguments = (inloop.Model(small.dense(2, 1).SerializeToString()), ["mass(a, b) - m", "delta_r(a, c)"])
    together = inloop.score(events, *arguments, **asked, otherwise=-1, threads=2)
    assert together.fields == ["c", "p_80", "p_91"] and str(together.c.type) == "700 * 2 * int64"
    for i in range(0, 700, 23):
        assert inloop.score(events[i : i + 1], *arguments, **asked, otherwise=-1).tolist() == [together[i].tolist()]


@pytest.mark.parametrize(
    "keys", [{"a": "Jet", "b": "Jet", "c": "Jet", "d": "Jet"}, {"a b c d e": "Jet", "f": "One", "g": "One"}]
)
def test_too_many_combinations_are_refused_at_once(keys):
    events = {"Jet_pt": ak.Array([[1.0] * 3, [1.0] * 3000] * 500), "One_pt": ak.Array([[1.0]] * 1000)}
    start = time.process_time()
    with pytest.raises(inloop.Error, match=r"limit of 200000 combinations.*3000 for.*first.*\(in event 1\)"):
        inloop.score(events, small.number(1), ["a"], over=Combinations(keys))
    assert time.process_time() - start < 20  # All of them would take years.
    fewer = {names: Objects(name, first=5) for names, name in keys.items()}
    assert len(inloop.score(events, small.number(1), ["a"], over=Combinations(fewer))[1]) in (0, 120)


def test_fields_of_records_and_a_missing_event():
    jets = ak.Array([[{"pt": 1.0, "phi": 0.0}, {"pt": 2.0, "phi": 0.0}], None, []])
    scores = inloop.score(
        ak.Array({"Jet": jets}), small.number(1), ["pt(a, b)"], over=Combinations({"a b": "Jet"}), best="y"
    )
    np.testing.assert_equal(scores.tolist(), [3, None, np.nan])


def test_a_recipe_renames_fields_and_reads_parameters():
    recipe = inloop.Recipe(small.number(2), ["j.pt", "shift"], over=[Combinations({"j": "Jet"}), Scan(m=[1, 2])])
    recipe = pickle.loads(pickle.dumps(inloop.Recipe(recipe, {"Jet_pt": "2 * up", "shift": "m + 1"})))
    assert inloop.score({"up": ak.Array([[1.0, 2.0]])}, recipe).tolist() == [[[22, 23], [42, 43]]]


def test_a_scan_of_numpy_columns_is_a_table_or_a_column_for_each_point():
    events, scan = {"x": np.arange(3.0), "m": np.zeros(3)}, Scan(m=[0.5, -2, 300], k=np.arange(3))
    table = inloop.score(events, small.number(3), ["x", "m", "k"], over=scan)
    np.testing.assert_array_equal(table, 100 * events["x"][:, None] + [5, -19, 3002])
    each = inloop.score(events, small.number(3), ["x", "m", "k"], over=scan, output={"p_{m}_{k}": "y", "top": "max(y)"})
    assert list(each) == ["p_0p5_0", "p_m2_1", "p_300_2", "top"]
    np.testing.assert_array_equal(np.stack(list(each.values()), 1), table[:, [0, 1, 2, 2]])


@pytest.mark.parametrize(
    ("name", "why"),
    [("p_{mx}", 'no parameter "mx".*did you mean "mX"'), ("p_{mX", "not closed"), ("p_{mY}", '"p_1" is named twice')],
)
def test_mistakes_in_the_name_of_a_scan(name, why):
    with pytest.raises(inloop.Error, match=why):
        inloop.Recipe(small.number(1), ["mX"], over=Scan(mX=[1, 2], mY=[1, 1]), output={name: "y"})


@pytest.mark.parametrize("combine", ["mean", "median"])
@pytest.mark.parametrize("size", [2, 3, 4])
def test_ensembles_with_scaled_columns(combine, size):
    rng = np.random.default_rng(size)
    x = rng.normal(size=(600, 2)).astype("f4")
    x[7, 0] = np.nan
    events, model = (
        {"u": x[:, 0], "v": x[:, 1], "event": np.arange(600)},
        inloop.Model(small.dense(2, 3).SerializeToString()),
    )
    scales = rng.uniform(0.5, 2, (2, size, 2, 2))
    folds = [[(model, Columns(["u", "v"], mean=mean, std=std)) for mean, std in fold] for fold in scales]
    each = np.array([[model.run_rows(((x - mean) / std).astype("f4"))["y"] for mean, std in fold] for fold in scales])
    expected = getattr(np, combine)(each.astype("f8"), axis=1).astype("f4")[events["event"] % 2, events["event"]]
    np.testing.assert_array_equal(inloop.score(events, folds, fold="event % 2", combine=combine), expected)


@pytest.mark.parametrize(
    ("arrange", "options", "why"),
    [
        (lambda m: [[m, m], [m, m]], {"fold": "k"}, "list of lists, so give combine"),
        (lambda m: [[m, m], [m, m]], {"combine": "mean"}, "2 ensembles, so give fold"),
        (lambda m: [m, m], {"combine": "mean", "fold": "k"}, "an ensemble for each fold"),
        (lambda m: [m, m], {"combine": "average"}, 'combine must be one of "mean", "median"'),
        (lambda m: [[[m]]], {}, "no deeper"),
        (lambda m: [[m], []], {}, "list of models is empty"),
    ],
)
def test_mistakes_in_the_models(arrange, options, why):
    with pytest.raises(inloop.Error, match=why):
        inloop.Recipe(arrange(small.number(1)), ["x"], **options)


def test_labels_are_names_and_an_output_wins():
    model = small.load(
        """(float[n, 3] x) => (seq(map(string, float)) probabilities, float[n, 3] "b / c") {
            "b / c" = Neg(x)
            probabilities = ai.onnx.ml.ZipMap<classlabels_strings = ["light", "c", "b"]>(x) }"""
    )
    events = {"u": np.array([1.0]), "v": np.array([2.0]), "b": np.array([8.0])}
    outputs = {"ratio": "b / (b + c)", "odd": "b / c", "mixed": "light + v", "one": Output("`b / c`[2] * 2")}
    scores = inloop.score(events, model, ["u", "v", "b * 0 + 6"], output=outputs)
    assert {name: values.tolist() for name, values in scores.items()} == {
        "ratio": [0.75],
        "odd": [[-1, -2, -6]],
        "mixed": [3],
        "one": [-12],
    }
    assert (scores["ratio"].dtype, scores["mixed"].dtype) == ("f4", "f8")
    with pytest.raises(inloop.Error, match='no output "ligth".*did you mean "light"'):
        inloop.explain(events, model, ["u", "v", "b"], output="ligth / 2")


@pytest.mark.parametrize("function", ["sum", "mean", "min", "max", "any", "all", "argmin", "argmax"])
@pytest.mark.parametrize("kind", ["f8", "i8"])
def test_reductions_are_those_of_numpy(function, kind):
    rng = np.random.default_rng(0)
    pool = [0, 1, 2, -3] + [np.nan] * (kind == "f8")
    lists = [rng.choice(pool, rng.choice([0, 1, 3, 70])).astype(kind) for _ in range(60)]
    of_none = {"sum": 0, "any": 0, "all": 1, "argmin": -1, "argmax": -1}.get(function, np.nan)
    expected = [float(getattr(np, function)(x)) if len(x) else of_none for x in lists]
    flat = ak.unflatten(np.concatenate(lists), list(map(len, lists)))
    for events in (flat, ak.unflatten(flat, [20, 0, 40])):
        scores = inloop.score({"x": events}, small.echo("double[n, 1]"), [f"{function}(x)"])
        np.testing.assert_allclose(ak.flatten(scores, axis=None).tolist(), expected, rtol=1e-14)


@pytest.mark.parametrize("seed", range(6))
def test_random_chosen_sets(seed):
    rng = np.random.default_rng(seed)
    events = ak.Array(collection(rng, "Jet", COORDINATES[0], 90, 40))
    cut, length, sorts = rng.uniform(10, 90), int(rng.integers(1, 30)), seed % 3 != 0
    model = small.load("(float[b, n, 2] x, float[b, n, 1] m) => (float[b, n, 3] y) { y = Concat<axis = 2>(x, m) }")
    jets = Columns(
        ["Jet_pt", "Jet_eta"],
        where=f"Jet_pt > {cut}",
        sort_by="Jet_tag" if sorts else None,
        pad_to=length,
        truncate_to=length,
        mean=[50, 0],
        std=[20, 1],
    )
    scores = inloop.score(events, model, {"x": jets, "m": Mask("x")})
    for event, got in zip(events, scores, strict=True):
        pt, eta, tag = (ak.to_numpy(event[f"Jet_{name}"]) for name in ("pt", "eta", "tag"))
        order = np.argsort(-tag, kind="stable") if sorts else np.arange(len(pt))
        rows = [[(pt[i] - 50) / 20, eta[i], 1] for i in order if pt[i] > cut][:length]
        np.testing.assert_array_equal(got.tolist(), np.float32(rows + [[0, 0, 0]] * (length - len(rows))))


def test_inputs_that_share_an_axis_must_be_sorted_alike():
    model = small.load("(float[b, n, 1] x, float[b, n, 1] z) => (float[b, n, 1] y) { y = Add(x, z) }")
    with pytest.raises(inloop.Error, match="same where and sort_by"):
        inloop.explain({"a": ak.Array([[1.0]])}, model, {"x": Columns(["a"], sort_by="a"), "z": ["a"]})


def test_the_plan_is_in_the_words_of_the_request():
    events = ak.Array(collection(np.random.default_rng(0), "Jet", COORDINATES[0], 3, 2))
    over = [Combinations({"w1 w2": Objects("Jet", where="Jet_pt > 30", first=6)}), Scan(mX=[300, 400])]
    columns, outputs = Columns(["mass(w1, w2)", "mX"], mean=[80, 0], std=10), {"p_{mX}": "y", "m": "mass(w1,w2)"}
    recipe = inloop.Recipe([small.number(2)] * 2, columns, over=over, best="y", combine="median", output=outputs)
    for words in (inloop.explain(events, recipe), repr(recipe)):
        for part in (
            "the median of",
            "w1, w2: any 2 of the first 6 of Jet with Jet_pt > 30",
            "scan: mX = 300, 400",
            "largest y",
            "mass(w1, w2), less 80, over 10",
            '"m": mass(w1,w2)',
        ):
            assert part in words
    assert "Each point of each combination" in inloop.explain(events, recipe)
    assert '"p_300" to "p_400"' in inloop.explain(events, recipe)
