"""Model.run_rows on NumPy and Awkward arrays."""

import json
import runpy

import awkward as ak
import numpy as np
import pytest

import inloop
import small_models as small


@pytest.mark.parametrize("batch", ["1", "batch"])
@pytest.mark.parametrize("rows", [0, 1, 2, 7, 256, 257, 1500])
def test_rows_have_the_bits_of_single_calls(either_engine, batch, rows):
    model = inloop.Model(small.dense(5, 3, batch).SerializeToString(), either_engine)
    x = np.random.default_rng(rows).normal(0, 30, (rows, 5))
    expected = np.array([model.run({"x": row[None]})["y"][0] for row in x], np.float32).reshape(rows, 3)
    for threads in (1, 3, 0):
        np.testing.assert_array_equal(model.run_rows({"x": x}, threads=threads)["y"], expected, strict=True)


def test_a_million_rows():
    x = np.random.default_rng(0).integers(0, 10, (1_000_000, 4), np.uint8)
    y = small.number(4, "native").run_rows({"x": x}, threads=2)["y"]
    assert np.array_equal(y, x @ small.digits(4))


@pytest.mark.parametrize(
    ("declaration", "shape", "result"),
    [
        ("float[3]", (4, 3), (4, 3)),
        ("float[2, 3]", (4, 2, 3), (4, 2, 3)),
        ("float[1, 3]", (4, 1, 3), (4, 1, 3)),
        ("float[n]", (4,), (4,)),
        ("float[n]", (4, 2), (4, 2)),
        ("float", (4,), (4,)),
        ("float[n, 1]", (4,), (4, 1)),
        ("float[b, n, 2]", (4, 3, 2), (4, 3, 2)),
        ("float[b, n, 2]", (4, 0, 2), (4, 0, 2)),
        ("float[b, n, 2]", (0, 3, 2), (0, 3, 2)),
        ("float[3]", (0, 3), (0, 3)),
    ],
)
def test_where_the_rows_go(either_engine, declaration, shape, result):
    x = np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
    y = small.echo(declaration, either_engine).run_rows({"x": x})["y"]
    np.testing.assert_array_equal(y, x.reshape(result), strict=True)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("y = Softmax<axis = 0>(x)", np.ones_like),
        ("m = ReduceMean(x)\n y = Sub(x, m)", lambda x: x - x.mean(axis=1, keepdims=True)),
        ("t = Transpose(x)\n g = MatMul(t, x)\n y = MatMul(x, g)", lambda x: x * (x * x).sum(axis=1, keepdims=True)),
        ("s = Shape<end = 1>(x)\n f = Cast<to = 1>(s)\n y = Mul(x, f)", lambda x: x),
    ],
)
def test_rows_never_see_each_other(either_engine, body, expected):
    model = small.load(f"(float[n, 2] x) => (float[n, 2] y) {{ {body} }}", either_engine)
    x = np.arange(10, dtype=np.float32).reshape(5, 2)
    np.testing.assert_allclose(model.run_rows({"x": x})["y"], expected(x), rtol=1e-6)


def test_inputs_with_and_without_a_batch_axis(either_engine):
    model = small.load("(float[1, 2] a, float[2] b) => (float[1, 2] y) { y = Sub(a, b) }", either_engine)
    a, b = np.random.default_rng(0).integers(0, 9, (2, 6, 2))
    assert np.array_equal(model.run_rows({"b": b, "a": a})["y"], a - b)
    with pytest.raises(inloop.Error, match=r'input "b" expects a table of 6 rows of float32\[2\], got int64\[5, 2\]'):
        model.run_rows({"a": a, "b": b[:5]})
    with pytest.raises(inloop.Error, match='"b"'):
        model.run_rows({"a": a})


@pytest.mark.parametrize("shape", [(), (3,), (4, 2), (0, 2), (4, 3, 1)])
def test_a_table_of_another_shape_is_an_error(shape):
    with pytest.raises(inloop.Error, match=r'input "x" expects a table .*float32\[1, 3\], got float64'):
        small.number(3).run_rows({"x": np.zeros(shape)})


@pytest.mark.parametrize("threads", [1, 4])
def test_an_error_names_the_first_bad_row(either_engine, threads):
    model = small.load("(int64[n] i) => (float[n] y) { y = Gather(w, i) }", either_engine, w=[1.0, 2.0])
    indices = np.zeros(3000, np.int64)
    indices[[1234, 2900]] = 2
    with pytest.raises(inloop.Error, match=r"in row 1234\)"):
        model.run_rows({"i": indices}, threads=threads)
    assert model.run_rows({"i": [1, 0]})["y"].tolist() == [2, 1]


def test_results_of_different_shapes_are_not_a_table(either_engine):
    model = small.load("(float[3] x) => (int64[1, k] y) { y = NonZero(x) }", either_engine)
    with pytest.raises(inloop.Error, match="not a table"):
        model.run_rows({"x": [[1, 0, 0], [1, 1, 0]]})


def test_real_models_give_the_bits_of_single_calls(shared):
    events = runpy.run_path(shared / "models" / "events.py")
    for case in json.loads((shared / "models" / "cases.json").read_text()):
        model = inloop.Model(shared / "models" / case["file"])
        case["axes"] = {axis: (low, low) for axis, (low, _) in case["axes"].items()}
        rng = np.random.default_rng(0)
        rows = [events["event"](case, rng) for _ in range(3)]
        expected = [model.run(row) for row in rows]
        joins = [np.stack]
        if all(x.shape[:1] == (1,) for x in rows[0].values()):
            joins.append(np.concatenate)
        for join in joins:
            got = model.run_rows({name: join([row[name] for row in rows]) for name in rows[0]})
            for name, table in got.items():
                np.testing.assert_array_equal(table.ravel(), np.ravel([one[name] for one in expected]), case["name"])


A = ak.Array([[1, 2], [], [3]])
B = ak.Array([[4.0, 5.0], [], [6.0]])


@pytest.mark.parametrize(
    "x",
    [
        [A, B],
        ak.zip({"a": A, "b": B}),
        ak.zip({"a": A, "b": B}, depth_limit=1),
        ak.Array([[[1, 4], [2, 5]], [], [[3, 6]]]),
        ak.unflatten(np.array([[1, 4], [2, 5], [3, 6]]), [2, 0, 1]),
        ak.zip({"a": [[9, 9, 9], [3], [], [1, 2]], "b": [[9, 9, 9], [6], [], [4, 5]]})[:0:-1],
    ],
    ids=["columns", "records", "record of lists", "nested lists", "regular axis", "slice"],
)
def test_a_jagged_array_gives_jagged_scores(either_engine, x):
    y = small.number(2, either_engine).run_rows({"x": x})["y"]
    assert y.tolist() == [[14, 25], [], [36]]
    assert str(y.type) == "3 * var * float32"


def test_awkward_values_of_an_event_are_broadcast():
    model = small.number(3)
    assert model.run_rows({"x": [A, np.array([7, 8, 9]), 1]})["y"].tolist() == [[171, 271], [], [391]]


def test_awkward_missing_objects_stay_missing():
    y = small.number(2).run_rows({"x": [ak.Array([[1, None, 2], None, [3]]), ak.Array([[4, 0, None], [0], [6]])]})["y"]
    assert ak.is_none(y).tolist() == [False, True, False]
    assert (list(y[0]), list(y[2])) == ([14, None, None], [36])


def test_awkward_deeper_nesting_and_several_outputs():
    x = ak.Array([[[[1, 9, 2]], []], [[[7, 0, 0], [0, 0, 1]]]])
    results = small.classifier().run_rows({"x": x})
    assert results["label"].tolist() == [[[1], []], [[0, 2]]]
    assert results["probabilities"].tolist() == x.tolist()


def test_awkward_inputs_of_one_value():
    model = small.load(
        "(float[n, 1] a, int64[n] b) => (float[n] y) { f = Cast<to = 1>(b)\n s = Squeeze(a, axis)\n y = Sub(s, f) }",
        axis=[1],
    )
    assert model.run_rows({"a": B, "b": A})["y"].tolist() == [[3, 3], [], [3]]
    assert model.run_rows({"a": B[..., None], "b": A})["y"].tolist() == [[3, 3], [], [3]]


@pytest.mark.parametrize("x", [[A[1:2], B[1:2]], ak.Array([[[1, 2]], []])[1:], [ak.Array([[]]), ak.Array([[]])]])
def test_awkward_with_no_objects(x):
    assert small.number(2).run_rows({"x": x})["y"].tolist() == [[]]


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ([A, ak.Array([[1], [2], [3]])], r'"x\[0\]" and "x\[1\]" must have one length'),
        ([A, B[:2]], "one number of events"),
        ([A, B, B], r"float32\[1, 2\], which has 2 features, but got 3 columns"),
        (ak.Array([[[1, 2], [3]]]), r"rows of <x: float32\[1, 2\]>"),
        (ak.Array([[[1, None]]]), r"rows of <x: float32\[1, 2\]>"),
    ],
)
def test_awkward_mistakes(x, message):
    with pytest.raises(inloop.Error, match=message):
        small.number(2).run_rows({"x": x})


def test_awkward_objects_that_see_each_other_are_a_set(either_engine):
    model = small.load("(float[n, 1] x) => (float[n, 1] y) { y = Softmax<axis = 0>(x) }", either_engine)
    x = ak.Array([[2.0, 2.0], [], [7.0]])
    for value in ([x], x, x[..., None]):
        assert model.run_rows({"x": value})["y"].tolist() == [[0.5, 0.5], [], [1]]
    assert model.run_rows({"x": [x]}, per="object")["y"].tolist() == [[1, 1], [], [1]]


def test_awkward_ragged_sets_need_no_padding():
    model = small.load("(float[b, n, 2] x) => (float[b, 2] y) { y = ReduceSum<keepdims = 0>(x, axis) }", axis=[1])
    whole = ak.Array([[[1, 4], [2, 5]], [], [[3, 6]]])
    for value in ([A, B], whole):
        assert model.run_rows({"x": value})["y"].tolist() == [[3, 9], [0, 0], [3, 6]]
    assert model.run_rows({"x": whole[None, None]})["y"].tolist() == [[[[3, 9], [0, 0], [3, 6]]]]


def test_awkward_regular_axes():
    padded = ak.fill_none(ak.pad_none(A, 2, clip=True), 0)
    y = small.number(2).run_rows({"x": [padded, ak.Array([7, 8, 9])]})["y"]
    assert (y.tolist(), str(y.type)) == ([[17, 27], [8, 8], [39, 9]], "3 * 2 * float32")
    y = small.number(2).run_rows({"x": [A, ak.sum(A, axis=1, keepdims=True)]})["y"]
    assert y.tolist() == [[13, 23], [], [33]]


def test_awkward_strings():
    words = ak.Array([["a", "bc"], [], ["d"]])
    assert small.echo("string[n]").run_rows({"x": words})["y"].tolist() == words.tolist()


def test_a_list_of_numpy_arrays_is_never_read_transposed():
    model, table = small.number(2), np.array([[1, 2], [3, 4], [5, 6]])
    for arrays in (list(table), list(table.T)):
        assert model.run_rows({"x": arrays})["y"].tolist() == [[12], [34], [56]]
    assert model.run_rows({"x": [table[0], 9]})["y"].tolist() == [[19], [29]]
    with pytest.raises(inloop.Error, match="could be rows or columns"):
        model.run_rows({"x": list(table[:2])})


def test_awkward_arrays_override_a_default():
    model = small.load("(float[b, 1] x, float[1] scale = {2}) => (float[b, 1] y) { y = Mul(x, scale) }")
    assert model.run_rows({"x": [A], "scale": [ak.Array([5, 6, 7])]})["y"].tolist() == [[5, 10], [], [21]]
    assert model.run_rows({"x": [A], "scale": np.float32([3])})["y"].tolist() == [[3, 6], [], [9]]


def test_awkward_rows_with_several_open_axes(either_engine):
    model = small.load("(float[b, h, w] x) => (float[b, w, h] y) { y = Transpose<perm = [0, 2, 1]>(x) }", either_engine)
    images = np.arange(18.0).reshape(3, 2, 3)
    y = model.run_rows({"x": ak.unflatten(images, [2, 0, 1])})["y"]
    assert y.tolist() == ak.unflatten(images.swapaxes(1, 2), [2, 0, 1]).tolist()
    with pytest.raises(inloop.Error, match="must have the length 2"):
        model.run_rows({"x": ak.Array([[[1, 2], [3]]])})


def test_strings_fill_an_input_of_strings_in_score_too():
    model = small.echo("string[n, 2]")
    events = {"a": ["x", "a long string that is not stored in place"], "b": ak.Array([["p", "q"], ["r"]])}
    assert inloop.score(events, model, ["a", "b"], threads=2).tolist() == [
        [["x", "p"], ["x", "q"]],
        [[events["a"][1], "r"]],
    ]
