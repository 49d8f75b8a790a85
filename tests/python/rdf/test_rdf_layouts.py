"""What the model is given, and what column comes back, for each arrangement of columns."""

import pytest

import inloop
import small_models as small
from frames import frame, values
from inloop.rdf import Columns, Mask, Output, define


@pytest.fixture(scope="module")
def df(root):
    return frame(
        root,
        s=[7, 8, 9],
        t=[1, 2, 3],
        a=[[1, 2, 3], [], [4]],
        b=[[5, 6, 7], [], [8]],
        pair=[[1, 2], [3, 4], [5, 6]],
        other=[[7, 8], [9, 0], [1, 2]],
    )


JETS = {"x": ["a", "b"]}


@pytest.mark.parametrize(
    ("declaration", "columns", "expected"),
    [
        ("float[1, 1]", "s", [7, 8, 9]),
        ("float[n]", ["s"], [7, 8, 9]),
        ("float", ["s"], [7, 8, 9]),
        ("float[n, 2]", ["s", "t"], [[7, 1], [8, 2], [9, 3]]),
        ("float[2]", ["s", "t"], [[7, 1], [8, 2], [9, 3]]),
        ("float[n]", ["s", "t"], [[7, 1], [8, 2], [9, 3]]),
        ("float[b, n]", ["s", "t"], [[7, 1], [8, 2], [9, 3]]),
        ("float16[1, 1, 2]", ["s", "t"], [[7, 1], [8, 2], [9, 3]]),
        # Each object is a row.
        ("float[1, 1]", ["a"], [[1, 2, 3], [], [4]]),
        ("float[n]", ["a"], [[1, 2, 3], [], [4]]),
        ("float[n, 2]", ["a", "b"], [[1, 5, 2, 6, 3, 7], [], [4, 8]]),
        ("float[2]", ["a", "b"], [[1, 5, 2, 6, 3, 7], [], [4, 8]]),
        ("float[b, n]", ["a", "b"], [[1, 5, 2, 6, 3, 7], [], [4, 8]]),
        ("float[1, 2]", ["s", "a"], [[7, 1, 7, 2, 7, 3], [], [9, 4]]),
        # One collection is one row.
        ("float[n, 2]", "pair", [[1, 2], [3, 4], [5, 6]]),
        ("float[b, n, 2]", "pair", [[1, 2], [3, 4], [5, 6]]),
        ("float[1, 2]", Columns("a", pad_to=2, truncate_to=2), [[1, 2], [0, 0], [4, 0]]),
        # Sets.
        ("float[b, n]", ["a"], [[1, 2, 3], [], [4]]),
        ("float[b, n, 2]", ["a", "b"], [[1, 5, 2, 6, 3, 7], [], [4, 8]]),
        ("float[b, 2, n]", ["a", "b"], [[1, 2, 3, 5, 6, 7], [], [4, 8]]),
        ("float[2, n]", ["a", "b"], [[1, 2, 3, 5, 6, 7], [], [4, 8]]),
        ("float[b, 2, n]", ["s", "a"], [[7, 7, 7, 1, 2, 3], [], [9, 4]]),
        ("float[b, f, n]", Columns(["a", "b"], features="first"), [[1, 2, 3, 5, 6, 7], [], [4, 8]]),
        ("float[b, n, f]", Columns(["a", "b"], features="last"), [[1, 5, 2, 6, 3, 7], [], [4, 8]]),
        ("float[b, n, 2]", Columns(["a", "b"], truncate_to=2), [[1, 5, 2, 6], [], [4, 8]]),
        ("float[b, 2, n]", Columns(["a", "b"], pad_to=2, pad_value=-1), [[1, 2, 3, 5, 6, 7], [-1] * 4, [4, -1, 8, -1]]),
        ("float[1, 2, 3, 1]", Columns(["a", "b"], pad_to=3), [[1, 2, 3, 5, 6, 7], [0] * 6, [4, 0, 0, 8, 0, 0]]),
        ("float[1, 3, 2]", Columns(["a", "b"], pad_to=3), [[1, 5, 2, 6, 3, 7], [0] * 6, [4, 8, 0, 0, 0, 0]]),
        ("float[1, 2, 2]", Columns(["pair", "other"], features="last"), [[1, 7, 2, 8], [3, 9, 4, 0], [5, 1, 6, 2]]),
        ("float[1, 2]", Columns(["a", "b"], pad_to=1, truncate_to=1), [[1, 5], [0, 0], [4, 8]]),
    ],
)
def test_what_the_model_is_given(df, declaration, columns, expected):
    both = define(define(df, "auto_", small.echo(declaration), columns), "ort", small.echo(declaration, "ort"), columns)
    assert values(both, "auto_", "ort") == [expected, expected]


def test_one_value_is_a_scalar_and_several_are_an_rvec(df):
    scored = define(df, "event", small.number(2), ["s", "t"])
    scored = define(scored, "objects", small.number(2), ["a", "b"])
    scored = define(scored, "wide", small.echo("double[1, 2]"), ["s", "t"])
    types = [scored.GetColumnType(name) for name in ("event", "objects", "wide")]
    assert types == ["float", "ROOT::VecOps::RVec<float>", "ROOT::VecOps::RVec<double>"]
    assert values(scored, "event", "objects") == [[71, 82, 93], [[15, 26, 37], [], [48]]]


@pytest.mark.parametrize(
    ("declaration", "columns", "mask", "expected"),
    [
        ("bool[b, n]", ["a", "b"], Mask("x"), [[1, 1, 1], [], [1]]),
        ("float[b, 1, n]", Columns(["a", "b"], pad_to=2), Mask("x"), [[1, 1, 1], [0, 0], [1, 0]]),
        ("int64[b, n]", Columns(["a", "b"], pad_to=2, truncate_to=2), Mask("x", invert=True), [[0, 0], [1, 1], [0, 1]]),
        ("float[b, n]", ["a", "b"], "b", [[5, 6, 7], [], [8]]),
    ],
)
def test_masks(df, either_engine, declaration, columns, mask, expected):
    graph = f"(float[b, n, 2] x, {declaration} m) => (float[b, n] y) {{ f = Cast<to = 1>(m)\n y = Flatten(f) }}"
    assert values(define(df, "y", small.load(graph, either_engine), {"m": mask, "x": columns}), "y") == expected


@pytest.mark.parametrize("declaration", ["float[]", "float[rows, classes]"])
def test_an_output_whose_shape_the_file_leaves_open(df, either_engine, declaration):
    def model(inputs, body, **weights):
        return small.load(f"({inputs} x) => ({declaration} y) {{ {body} }}", either_engine, **weights)

    scored = define(df, "one", model("float[n, 2]", "y = MatMul(x, w)", w=small.digits(2)), ["s", "t"])
    scored = define(scored, "two", model("float[n, 2]", "y = Abs(x)"), ["s", "t"])
    scored = define(scored, "picked", model("float[n, 2]", "y = Abs(x)"), ["a", "b"], index=1)
    scored = define(scored, "ragged", model("float[b, n]", "y = Abs(x)"), ["a"])
    assert values(scored, "one", "two") == [[71, 82, 93], [[7, 1], [8, 2], [9, 3]]]
    assert values(scored, "picked", "ragged") == [[[5, 6, 7], [], [8]], [[1, 2, 3], [], [4]]]


def test_a_set_along_the_first_axis(df, either_engine):
    def total(result, keep):
        graph = f"(float[n, 2] x) => ({result} y) {{ y = ReduceSum<keepdims = {keep}>(x, axis) }}"
        return small.load(graph, either_engine, axis=[0])

    sums = [[6, 18], [0, 0], [4, 8]]
    assert values(define(df, "y", total("float[2]", 0), JETS), "y") == sums
    with pytest.raises(inloop.Error, match="could be a batch or a set"):
        define(df, "y", total("float[1, 2]", 1), JETS)
    assert values(define(df, "y", total("float[1, 2]", 1), JETS, per="event"), "y") == sums
    assert values(define(df, "y", total("float[1, 2]", 1), JETS, per="object"), "y")[0] == [1, 5, 2, 6, 3, 7]


def test_each_object_can_share_the_events_set(df, either_engine):
    graph = "(float[b, 2] x, float[b, n] u) => (float[b, n] y) { z = MatMul(x, w)\n y = Mul(z, u) }"
    model = small.load(graph, either_engine, w=small.digits(2))
    scores = values(define(df, "y", model, {"x": ["a", "b"], "u": "pair"}), "y")
    assert scores == [[15, 30, 26, 52, 37, 74], [], [240, 288]]


def test_several_inputs(df, either_engine):
    model = small.load("(float[n, 1] p, float[n, 1] q) => (float[n, 1] y) { y = Sub(p, q) }", either_engine)
    scored = define(define(df, "named", model, {"q": "t", "p": ["s"]}), "listed", model, ["a", "t"])
    assert values(scored, "named", "listed") == [[6, 6, 6], [[0, 1, 2], [], [1]]]


def test_a_plain_list_is_shared_out_by_feature(df):
    graph = "(float[b, n, 2] x, float[b, n, 1] m) => (float[b, n, 2] y) { y = Mul(x, m) }"
    assert values(define(df, "y", small.load(graph), ["a", "t", "b"]), "y") == [[5, 5, 12, 6, 21, 7], [], [32, 24]]


def test_a_classifier(df, either_engine):
    model = small.classifier(either_engine)
    scored = define(df, "all", model, ["t", "s", "t"])
    scored = define(scored, "second", model, ["t", "s", "t"], index=1)
    outputs = {"label": "label", "last": Output(label=21), "first": Output("probabilities", index=0)}
    scored = define(scored, outputs, model, ["a", "t", "b"])
    assert values(scored, "all", "second") == [[[1, 7, 1], [2, 8, 2], [3, 9, 3]], [7, 8, 9]]
    assert values(scored, *outputs) == [[[2, 2, 2], [], [2]], [[5, 6, 7], [], [8]], [[1, 2, 3], [], [4]]]
    assert {str(name) for name in scored.GetColumnNames()} - set(map(str, df.GetColumnNames())) == {
        *outputs,
        "all",
        "second",
    }


def test_a_class_of_each_member_of_a_set(df):
    assert values(define(df, "y", small.echo("float[b, n, 2]"), JETS, index=1), "y") == [[5, 6, 7], [], [8]]


def test_labels_that_are_strings(df):
    graph = """(float[n, 2] x) => (string[n] y) { i = ArgMax<axis = 1, keepdims = 0>(x)
        y = ai.onnx.ml.LabelEncoder<keys_int64s = [0, 1], values_strings = ["quark", "gluon"]>(i) }"""
    scored = define(define(df, "one", small.load(graph), ["s", "t"]), "each", small.load(graph), ["t", "a"])
    assert scored.Filter('one == "quark" && each.size() == 1 && each[0] == "gluon"').Count().GetValue() == 1


def test_several_outputs_come_from_one_evaluation(df):
    graph = "(float[1, 1] x) => (float[1, 1] y, float[1, 1] z) { y = RandomUniformLike(x)\n z = Neg(y) }"
    y, z = values(define(df, {"y": "y", "z": "z"}, small.load(graph), ["s"]), "y", "z")
    assert y == [-value for value in z]
    assert len(set(y)) == 3


def test_columns_of_every_type(root):
    scalars = ["double", "bool", "char", "signed char", "UChar_t", "short", "std::uint16_t", "int", "unsigned", "long"]
    scalars += ["Long64_t", "std::size_t", "ULong64_t", "Double32_t", "std::int64_t"]
    collections = ["ROOT::RVecD", "ROOT::RVecB", "ROOT::RVec<UChar_t>", "ROOT::RVecUL", "std::vector<int>"]
    collections += ["std::vector<bool>", "std::array<float, 2>"]
    expressions = [f"static_cast<{name}>(1)" for name in scalars] + [f"{name}{{1, 0}}" for name in collections]
    expressions += ["pow(ROOT::RVecF{1, 0}, 2)", "ROOT::RVecF{2, 1} > 1", "ROOT::RVecF{1, 0} * 1.0"]
    df = root.RDataFrame(1)
    for i, expression in enumerate(expressions):
        df = df.Define(f"c{i}", expression)
    df = define(df, "y", small.echo("float[b, n]"), [f"c{i}" for i in range(len(expressions))])
    assert values(df, "y") == [[1] * (len(expressions) + len(scalars)) + [0] * (len(expressions) - len(scalars))]
