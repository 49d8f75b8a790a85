"""The ort engine on what ONNX Runtime alone gets wrong or dies of: empty operands, and integer division by zero."""

import numpy as np
import onnx
import pytest

import inloop
import small_models as small
from isolation import isolated

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork")

# Each gives y from w, of shape [n], and x, of shape [n, 3].
OVER_OBJECTS = {
    "t = Transpose(x) y = MatMul(t, w)": lambda w, x: w @ x,
    "t = Transpose(x) a = Abs(t) y = MatMul(a, w)": lambda w, x: w @ x,
    "y = MatMul(w, x)": lambda w, x: w @ x,
    "t = Transpose(x) y = MatMul(t, x)": lambda w, x: x.T @ x,
    "t = Transpose(x) p = MatMul(t, x) y = Mul(p, two)": lambda w, x: 2 * x.T @ x,
    "y = Gemm<transA = 1>(x, x)": lambda w, x: x.T @ x,
    "b = Unsqueeze(x, zero) y = MatMul(w, b)": lambda w, x: w @ x[None],
    # The product takes over the memory of a value that is not zero.
    """s = ReduceSum<keepdims = 0>(x, zero) e = Exp(s) c = Cos(e) n = ReduceMax<keepdims = 0>(c) a = Abs(n) g = Sign(a)
       v = Mul(w, g) t = Transpose(x) p = MatMul(t, v) y = Add(p, two)""": lambda w, x: w @ x + 2,
    'y = Einsum<equation = "n,nf->f">(w, x)': lambda w, x: w @ x,
    'y = Einsum<equation = "nf, ng">(x, x)': lambda w, x: x.T @ x,
    'y = Einsum<equation = "nf,mf->nm">(x, x)': lambda w, x: x @ x.T,
    'y = Einsum<equation = "nf->fn">(x)': lambda w, x: x.T,
    'y = Einsum<equation = "...f,...g->...fg">(x, x)': lambda w, x: x[:, :, None] * x[:, None],
    'b = Unsqueeze(x, zero) c = Concat<axis = 0>(b, b) y = Einsum<equation = "bnf,bng->bfg">(c, c)': lambda w, x: (
        np.stack([x.T @ x] * 2)
    ),
    "t = Transpose(x) y = ReduceSum<keepdims = 0>(t, last)": lambda w, x: x.sum(0),
    "y = ReduceMax(w, last)": lambda w, x: w.max(keepdims=True, initial=-np.inf),
    "y = ReduceProd<keepdims = 0>(w, last)": lambda w, x: np.asarray(w.prod()),
    "y = ReduceMin<keepdims = 0>(x, last)": lambda w, x: x.min(1),
    "i = ArgMax<axis = -1, keepdims = 0>(x) y = Cast<to = 1>(i)": lambda w, x: x.argmax(1),
    "y, i = TopK(x, one)": lambda w, x: x.max(1, keepdims=True),
    "i = Cast<to = 7>(w) y = OneHot(i, three, off_on)": lambda w, x: np.eye(3)[w.astype(int)],
    "i = Cast<to = 7>(w) y = OneHot<axis = 0>(i, three, off_on)": lambda w, x: np.eye(3)[w.astype(int)].T,
    """t = Transpose(x) a = Cast<to = 2>(t) b = Cast<to = 2>(x) p = MatMulInteger(a, b)
       y = Cast<to = 1>(p)""": lambda w, x: x.T @ x,
}
CONSTANTS = {"two": 2.0, "zero": [0], "last": [-1], "one": [1], "three": 3, "off_on": [0.0, 1.0], "end": [2**62]}
# How the objects come, and how many are then left of an event's.
SOURCES = {
    "as given": ("w = Identity(all_w) x = Identity(all_x)", lambda w: slice(None)),
    "selected": (
        "keep = Less(all_w, two) w = Compress<axis = 0>(all_w, keep) x = Compress<axis = 0>(all_x, keep)",
        lambda w: w < 2,
    ),
    "all but the first": ("w = Slice(all_w, one, end) x = Slice(all_x, one, end)", lambda w: slice(1, None)),
}
EVENTS = [[1, 1], [1, 1], [], [], [1, 2, 1], [2, 2, 2], [1], [1, 1], [2, 2], []]


def check_events(model, kept, expected):
    for weights in EVENTS:
        w = np.array(weights, np.float32)
        x = np.arange(3 * len(w), dtype=np.float32).reshape(-1, 3) + 1
        y = model.run({"all_w": w, "all_x": x})["y"]
        np.testing.assert_array_equal(y, expected(w[kept(w)], x[kept(w)]).astype(np.float32), strict=True)


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("body", OVER_OBJECTS, ids=lambda body: " ".join(body.split())[-50:])
def test_an_event_with_no_objects(body, source):
    start, kept = SOURCES[source]
    graph = f"(float[n] all_w, float[n, 3] all_x) => (float[] y) {{ {start} {body} }}"
    isolated(check_events, small.load(graph, "ort", **CONSTANTS), kept, OVER_OBJECTS[body])


@pytest.mark.parametrize(
    "rest",
    [
        """{ yes = Constant<value = bool {1}>()
             y = If(yes) <then_branch = a () => (float[] p) { p = Einsum<equation = "n,nf->f">(all_w, all_x) },
                          else_branch = b () => (float[] q) { q = Neg(all_w) }> }""",
        """{ pooled = local.Pool(all_w, all_x) y = Abs(pooled) }
           <domain: "local", opset_import: ["" : 19]>
           Pool (w, x) => (y) { y = Einsum<equation = "n,nf->f">(w, x) }""",
    ],
    ids=["branch", "function"],
)
def test_guards_reach_nested_nodes(rest):
    model = small.proto(f"(float[n] all_w, float[n, 3] all_x) => (float[] y) {rest}")
    model.opset_import.add(domain="local", version=1)
    isolated(check_events, inloop.Model(model.SerializeToString(), "ort"), lambda w: slice(None), np.matmul)


@pytest.mark.parametrize(
    ("body", "empty_axes"),
    [
        ("y = RNN<hidden_size = 1>(x, w1, w1)", [0, 1]),
        ("y = GRU<hidden_size = 1>(x, w3, w3)", [0, 1]),
        ("y = LSTM<hidden_size = 1>(x, w4, w4)", [1]),
        ("t = Transpose<perm = [0, 2, 1]>(x) y = ConvTranspose(t, w1)", [1]),
        ("y = DFT(x)", [1]),
        ("y = Unique<axis = 0>(x)", [1]),
    ],
)
def test_what_would_end_the_process_is_refused(body, empty_axes):
    weights = {f"w{gates}": np.ones((1, gates, 1)) for gates in (1, 3, 4)}
    model = small.load(f"(float[a, b, 1] x) => (float[] y) {{ {body} }}", "ort", **weights)

    def check():
        good = np.ones((2, 2, 1))
        before = model.run(good)["y"]
        for axis in empty_axes:
            with pytest.raises(inloop.Error, match="cannot run it on the empty tensor"):
                model.run(np.take(good, [], axis))
            np.testing.assert_array_equal(model.run(good)["y"], before)

    isolated(check)


@pytest.mark.parametrize("declared", ["float[?, 2]", "float[4, 2]"])
def test_what_no_guard_knows_of_still_holds_no_earlier_event(declared):
    # ONNX Runtime accepts an empty operand of the wrong width, and leaves its rows of the result unwritten.
    graph = (
        f"(float[2, 2] a, float[2, n] b) => ({declared} y, float[?, 2] z) {{ y = Concat<axis = 0>(a, b) z = Neg(y) }}"
    )
    model = small.load(graph, "ort")
    for _ in range(2):
        model.run({"a": np.ones((2, 2)), "b": np.full((2, 2), 7)})
        for _ in range(2):
            assert not any(y[2:].any() for y in model.run({"a": np.ones((2, 2)), "b": np.ones((2, 0))}).values())


def test_a_transposed_matrix_times_constant_weights():
    model = small.load("(float[2, 2] x) => (float[2] y) { t = Transpose(x) y = MatMul(t, w) }", "ort", w=[1.0, 10.0])
    assert model.run([[1, 2], [3, 4]])["y"].tolist() == [31, 42]


def test_a_transpose_that_moves_nothing():
    graph = "(float[2, 2] x) => (float[2, 2] y) { t = Transpose<perm = [0, 1]>(x) y = Gemm(t, w) }"
    assert small.load(graph, "ort", w=np.eye(2)).run([[1, 2], [3, 4]])["y"].tolist() == [[1, 2], [3, 4]]


def test_axes_given_as_an_attribute():
    model = small.proto("(float[2, n] x) => (float[] y) { y = ReduceMean<axes = [-1], keepdims = 0>(x) }")
    model.opset_import[0].version = 11
    loaded = inloop.Model(model.SerializeToString(), "ort")
    assert [loaded.run(np.full((2, n), 5))["y"].tolist() for n in (3, 0)] == [[5, 5], [0, 0]]


def test_operands_that_disagree_are_still_an_error():
    model = small.load('(float[n] a, float[m] b) => (float y) { y = Einsum<equation = "i,i->">(a, b) }', "ort")
    with pytest.raises(inloop.Error, match="lengths 0 and 5"):
        model.run({"a": np.ones(0), "b": np.ones(5)})


@pytest.mark.parametrize("kind", ["int32", "int64"])
@pytest.mark.parametrize("op", ["Div", "Mod"])
def test_integer_division_by_zero_is_an_error(op, kind):
    model = small.load(f"({kind}[n] a, {kind}[n] b) => ({kind}[n] y) {{ c = Abs(b) d = Neg(c) y = {op}(a, d) }}", "ort")

    def check():
        with pytest.raises(inloop.Error, match="integer division by zero"):
            model.run({"a": [7, 7], "b": [2, 0]})
        with pytest.raises(inloop.Error, match="lowest integer by -1"):
            model.run({"a": [np.iinfo(kind).min], "b": [1]})
        assert model.run({"a": [-7], "b": [2]})["y"] == (3 if op == "Div" else -1)

    isolated(check)


def test_an_integer_mean_of_no_objects_is_an_error():
    model = small.load("(int64[n] x) => (int64[1] y) { sum = ReduceSum(x) n = Shape(x) y = Div(sum, n) }", "ort")

    def check():
        assert model.run([3, 5])["y"] == 4
        with pytest.raises(inloop.Error, match="integer division by zero"):
            model.run(np.zeros(0, np.int64))

    isolated(check)


def test_a_newer_ir_version_loads_if_nothing_in_the_file_needs_it():
    model = small.proto("(float[1] x) => (float[1] y) { y = Neg(x) }")
    model.ir_version = 14
    assert inloop.Model(model.SerializeToString(), "ort").run([2])["y"] == -2
    model.graph.initializer.append(onnx.TensorProto(name="w", data_type=27, dims=[4], raw_data=b"abc"))
    model.graph.node.append(onnx.helper.make_node("Cast", ["w"], ["z"], to=1))
    with pytest.raises(inloop.Error, match=r"ONNX Runtime 1\.\d+.* IR version 14"):
        inloop.Model(model.SerializeToString(), "ort")


@pytest.mark.parametrize(("cell", "gates"), [("RNN", 1), ("GRU", 3), ("LSTM", 4)])
@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
def test_a_sequence_of_no_steps_leaves_zeros(cell, gates, direction):
    rng, ways = np.random.default_rng(0), 1 + (direction == "bidirectional")
    graph = f"""(float[n, b, 2] x, int32[b] lengths) => (float[n, d, b, 8] all, float[d, b, 8] last) {{
        all, last = {cell}<hidden_size = 8, direction = "{direction}">(x, w, r, , lengths) }}"""
    weights = {"w": rng.normal(size=(ways, 8 * gates, 2)), "r": rng.normal(size=(ways, 8 * gates, 8))}
    ort, native = (small.load(graph, engine, **weights) for engine in ("ort", "native"))
    for _ in range(40):
        event = {"x": rng.normal(size=(4, 3, 2)), "lengths": rng.integers(0, 3, 3).astype("i4")}
        got, is_empty = ort.run(event), event["lengths"] == 0
        assert not got["last"][:, is_empty].any() and not got["all"][:, :, is_empty].any()
        for name, expected in native.run(event).items():
            np.testing.assert_allclose(got[name], expected, atol=2e-5)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("a = Div(x, s) y = MatMul(a, w)", lambda x, s: np.diff(x / s)),
        ("a = Mul(x, s) y = MatMul(a, w)", lambda x, s: np.diff(x * s)),
        ("a = MatMul(x, w) y = Div(a, s)", lambda x, s: np.diff(x) / s),
        ("a = MatMul(x, w) b = Div(a, s) y = Floor(b)", lambda x, s: np.floor(np.diff(x) / s)),
        ("a = Div(one, s) b = MatMul(x, w) c = Mul(a, b) y = Floor(c)", lambda x, s: np.floor(1 / s * np.diff(x))),
    ],
)
def test_a_scale_is_applied_where_the_graph_has_it(either_engine, body, expected):
    start = np.random.default_rng(0).integers(200_000, 300_000, 500)
    x = np.column_stack([start, start + 41 * np.arange(500)]).astype("f4")
    model = small.load(
        f"(float[b, 2] x) => (float[b, 1] y) {{ {body} }}", either_engine, w=[[-1.0], [1]], s=41.0, one=1.0
    )
    np.testing.assert_array_equal(model.run(x)["y"], expected(x, np.float32(41)))
