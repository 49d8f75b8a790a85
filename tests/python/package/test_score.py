"""inloop.score on each kind of events. test_columns.py has the rules that it shares with the other front ends."""

import tracemalloc

import awkward as ak
import numpy as np
import pytest

import inloop
import small_models as small
from column_cases import EVENTS, FOLDS, TOTAL

FLAT = {"a": np.array([1.0, 2, 3], "f4"), "b": np.array([True, False, True])}


def load(proto, engine="auto"):
    return inloop.Model(proto.SerializeToString(), engine)


def tables():
    pandas, arrow = pytest.importorskip("pandas"), pytest.importorskip("pyarrow")
    frame = pandas.DataFrame(FLAT).assign(word="text")
    yield from (FLAT, {"a": [1, 2, 3], "b": (1, 0, 1)}, frame, frame.convert_dtypes(), frame.to_records())
    yield from (
        frame.convert_dtypes(dtype_backend="pyarrow"),
        frame.astype({"a": "category"}),
        arrow.record_batch(FLAT),
    )
    yield arrow.concat_tables([arrow.table(FLAT)[:1], arrow.table(FLAT)[1:]])
    yield {"a": np.array([3, 0, 2, 0, 1], ">f8")[::-2], "b": np.array([1, 0, 1], "f2")}


def test_flat_events_give_numpy():
    for events in tables():
        scores = inloop.score(events, small.number(2), ["a", "b"])
        np.testing.assert_array_equal(scores, np.array([11, 20, 31], "f4"), strict=True)


def test_the_shape_of_the_result():
    def kind(declaration, columns, **options):
        return str(inloop.score(EVENTS, small.echo(declaration), columns, **options).type)

    assert kind("double[n, 1]", ["s"]) == "3 * float64"
    assert kind("float[n, 2]", ["s", "s"]) == "3 * 2 * float32"
    assert kind("float[n, 2]", ["a", "s"]) == "3 * var * 2 * float32"
    assert kind("float[b, n, 2]", ["c", "s"]) == "3 * var * var * 2 * float32"
    assert kind("float[b, 2, n]", ["a", "b"]) == "3 * 2 * var * float32"
    assert inloop.score({"x": np.ones((4, 2))}, small.number(2), ["x"]).tolist() == [11] * 4


def test_several_outputs():
    outputs = {"best": "label", "last": inloop.Output(label=21)}
    records = inloop.score(EVENTS, small.classifier(), ["a", 2, "b - 5"], output=outputs)
    assert (records.best.tolist(), records.last.tolist()) == ([[1, 0, 0], [], [0]], [[0, 1, 2], [], [3]])
    arrays = inloop.score(FLAT, small.classifier(), ["a", 2, "b"], output=outputs)
    assert {name: array.tolist() for name, array in arrays.items()} == {"best": [1, 0, 0], "last": [1, 0, 1]}


@pytest.mark.parametrize("threads", [1, 3])
def test_what_is_missing_has_no_score(threads):
    events = ak.Array({"x": [[1, None, 2], None, [3], [4]], "y": [5, 6, 7, None]})
    scores = inloop.score(events, small.number(2), ["x", "y"], threads=threads)
    assert scores.tolist() == [[15, None, 25], None, [37], None]
    with pytest.raises(inloop.Error, match=r'"x" that is needed is missing.*\(in event 0\)'):
        inloop.score(events, load(TOTAL), ["x"], threads=threads)


def test_a_null_of_pandas_is_missing():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"k": pandas.array([1, None], "Int64")})
    assert inloop.score(frame, small.number(1), ["k"]).tolist() == [1, None]


@pytest.mark.parametrize("threads", [1, 3])
def test_many_events_in_any_order_of_folds_and_lengths(either_engine, threads):
    rng = np.random.default_rng(0)
    jets = rng.integers(0, 4, 5000)
    tracks = rng.integers(0, 6, jets.sum())
    x = ak.unflatten(ak.unflatten(rng.integers(0, 99, tracks.sum()), tracks), jets)
    events = ak.Array({"x": x, "pt": ak.sum(x, axis=2), "event": np.arange(5000)})[rng.permutation(5000)][7:]
    total = inloop.score(events, load(TOTAL, either_engine), ["x"], threads=threads)
    assert total.tolist() == events.pt.tolist()
    echoed = inloop.score(events, small.echo("float[b, n]", either_engine), ["x"], threads=threads)
    assert echoed.tolist() == events.x.tolist()
    models = [load(fold, either_engine) for fold in FOLDS]
    folded = inloop.score(events, models, ["pt"], fold="event % 3", where="pt % 2", otherwise=0, threads=threads)
    assert folded.tolist() == (events.pt * (events.pt % 2) * 10 ** (events.event % 3)).tolist()
    with pytest.raises(inloop.Error, match=rf"in event {np.argmax(ak.to_numpy(events.event) > 4990)}\)"):
        inloop.score(events, models, ["event"], fold="event > 4990 ? 3 : 0", threads=threads)


def test_no_events():
    assert inloop.score({"x": np.zeros(0)}, small.number(1), ["x"]).shape == (0,)
    assert str(inloop.score(EVENTS[:0], load(TOTAL), ["c"]).type) == "0 * var * float32"


def test_columns_are_not_copied():
    values = np.ones(1_000_000, "f4")
    events = ak.Array({"x": ak.unflatten(values, np.full(1000, 1000))})
    model = load(TOTAL)
    tracemalloc.start()
    inloop.score(events, model, ["x"])
    inloop.score({"x": values.reshape(1000, 1000)}, model, ["x"])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < values.nbytes / 10


def test_records_answer_to_the_names_of_a_flat_file():
    events = ak.Array({"Jet": ak.zip({"pt": EVENTS.a, "n_2": EVENTS.b}), "MET": ak.zip({"pt": EVENTS.s})})
    scores = inloop.score(events, small.number(4), ["Jet.pt", "Jet_n_2", "MET_pt", "nJet"])
    assert scores.tolist() == [[1573, 2673, 3773], [], [4891]]


def test_dask_reads_only_the_columns_used(tmp_path):
    dask_awkward = pytest.importorskip("dask_awkward")
    ak.to_parquet(EVENTS[["a", "b", "s", "pt"]], tmp_path / "events.parquet")
    scores = inloop.score(dask_awkward.from_parquet(str(tmp_path / "events.parquet")), small.number(2), ["a", "2 * s"])
    assert list(dask_awkward.report_necessary_columns(scores).values()) == [{"a", "s"}]
    assert scores.compute().tolist() == [[24, 34, 44], [], [58]]


@pytest.mark.parametrize(
    ("events", "columns", "message"),
    [
        (np.zeros(3), ["a"], "map names to arrays"),
        (ak.Array([1]), ["a"], "map names to arrays"),
        ({"a": [1, 2], "b": [1]}, ["a + b"], "one number of events, but have 2 and 1"),
        ({"a": ["text"]}, ["a"], 'column "a" is .*not a number'),
        ({"a": ak.Array([[[[1]]]])}, ["a"], 'column "a" is .*not a number'),
        ({"a": 3}, ["a"], "one value"),
        ({0: [1.0]}, [0], "could be a constant or the column"),
    ],
)
def test_mistakes(events, columns, message):
    with pytest.raises(inloop.Error, match=message):
        inloop.score(events, small.number(1), columns)


def test_the_plan_is_in_the_users_words():
    plan = inloop.explain(EVENTS, small.echo("float[n, 2]"), ["log(a)", "s"], where="b > 5", otherwise=-1)
    for words in ("Each object is scored", "where: b > 5; otherwise -1", "    log(a)\n", "filled twice"):
        assert words in plan
    assert "twice" not in inloop.explain(EVENTS, small.echo("float[n, 2]"), ["a", "s"], index=1)


def test_a_random_model_is_not_guessed_at():
    model = small.load("(float[n, 1] x) => (float[n, 1] y) { y = RandomUniformLike(x) }")
    with pytest.raises(inloop.Error, match="could be a batch or a set"):
        inloop.score(EVENTS, model, ["a"])
    assert ak.num(inloop.score(EVENTS, model, ["a"], per="object")).tolist() == [3, 0, 1]


def test_a_file_names_its_own_columns(shared):
    path = shared / "formats" / "tmva_mlp_sigmoid_expressions_mu2e.xml"
    model, rng = inloop.Model(path), np.random.default_rng(0)
    events = {f"tchinfo._{name}": rng.normal(size=5) for name in ("dphi", "dt", "wdist", "nsh", "plane", "rho", "werr")}
    labels = model.inputs[0].labels
    table = np.column_stack(
        [eval(label.replace("tchinfo.", ""), {k[8:]: v for k, v in events.items()}) for label in labels]
    )
    expected = model.run_rows(table)["score"][:, 0]
    np.testing.assert_array_equal(inloop.score(events, path), expected)
    events["rho"], events["size"] = events.pop("tchinfo._rho"), abs(events.pop("tchinfo._dt"))
    np.testing.assert_array_equal(
        inloop.score(events, path, {"tchinfo._rho": "rho", "abs(tchinfo._dt)": "size"}), expected
    )
    with pytest.raises(inloop.Error, match='no input or variable "typo"'):
        inloop.score(events, path, {"tchinfo._rho": "rho", "abs(tchinfo._dt)": "size", "typo": "rho"})
