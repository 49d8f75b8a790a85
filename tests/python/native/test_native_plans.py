"""What the passes fuse, what they must leave alone, and how a plan follows a call's shapes."""

import re
from pathlib import Path

import numpy as np
import pytest

import inloop
from native_models import assert_as_specified, build, native, normal, steps

RNG = np.random.default_rng(0)
ROWS = "(float[b, n, 16] x) => (float[b, n, 16] y)"
F = np.float32
WEIGHTS = {
    **{name: normal(RNG, 16, 16) / 4 for name in ["w", "v"]},
    **{name: normal(RNG, 16) for name in ["c", "g"]},
    **{"one": F(1), "two": F(2), "three": F(3), "half": F(0.5), "root": F(2**0.5), "near": F(1.4), "eps": F(1e-5)},
    **{"k": F(0.044715), "t": F(0.7978845608), "last": [-1], "far": np.full(16, 1e4, F)},
}
CENTRED = "m = ReduceMean(x, last) d = Sub(x, m) s = Pow(d, two) a = ReduceMean(s, last) e = Add(a, eps) r = Sqrt(e)"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("z = MatMul(x, w) a = Add(c, z) y = Relu(a)", ["dense 16x16 + bias + relu"]),
        ("z = MatMul(x, w) a = Mul(z, g) r = Add(x, a) y = Tanh(r)", ["dense 16x16 + mul + add + tanh"]),
        ("z = MatMul(x, w) r = Relu(z) y = Mul(r, z)", ["dense 16x16", "map relu, mul"]),
        ("a = Div(x, root) e = Erf(a) p = Add(e, one) m = Mul(x, p) y = Mul(m, half)", ["map gelu"]),
        ("a = Div(x, root) e = Erf(a) p = Add(one, e) h = Mul(half, x) y = Mul(h, p)", ["map gelu"]),
        ("n = Neg(x) a = Div(n, root) e = Erf(a) p = Sub(one, e) h = Div(p, two) y = Mul(h, x)", ["map gelu"]),
        ("a = Div(x, near) e = Erf(a) p = Add(e, one) y = Mul(x, p)", ["map div, erf, add, mul"]),
        (
            "q = Pow(x, three) a = Mul(q, k) s = Add(x, a) u = Mul(s, t) h = Tanh(u) p = Add(h, one) m = Mul(x, half)"
            " y = Mul(m, p)",
            ["map gelu_tanh"],
        ),
        ("s = Sigmoid(x) y = Mul(x, s)", ["map silu"]),
        (f"{CENTRED} z = Div(d, r) u = Mul(z, g) y = Add(u, c)", ["layer norm + mul + bias"]),
        (f"{CENTRED} i = Reciprocal(r) y = Mul(i, d)", ["layer norm"]),
        ("a = Sub(x, c) s = Mul(a, g) y = MatMul(s, w)", ["map sub, mul", "dense 16x16"]),
        (
            "z = MatMul(x, w) r = Relu(z) a = Sub(r, c) s = Mul(a, g) y = MatMul(s, v)",
            ["dense 16x16 + relu", "dense 16x16 after sub after mul"],
        ),
        (
            "z = MatMul(x, w) r = Relu(z) a = Sub(r, far) y = MatMul(a, v)",
            ["dense 16x16 + relu", "map sub", "dense 16x16"],
        ),
        ("s = Shape(x) a = Transpose<perm=[1, 0, 2]>(x) r = Transpose<perm=[1, 0, 2]>(a) y = Reshape(r, s)", []),
    ],
)
def test_fusion(body, expected):
    model = build(ROWS, body, **WEIGHTS)
    assert steps(model) == expected
    assert_as_specified(model, {"x": normal(RNG, 2, 5, 16)})


def test_the_repeated_part_of_a_product_is_computed_once():
    model = build(
        "(float[b, 1, 12] a, float[b, n, 12] like, float[b, n, 4] x) => (float[b, n, 16] y)",
        "s = Shape(like) e = Expand(a, s) j = Concat<axis=2>(e, x) y = MatMul(j, w)",
        **WEIGHTS,
    )
    assert [step.split(" in ")[0] for step in steps(model)] == ["dense 12x16", "dense 4x16 + add"]
    assert_as_specified(model, {"a": normal(RNG, 2, 1, 12), "like": normal(RNG, 2, 5, 12), "x": normal(RNG, 2, 5, 4)})


def test_only_the_branch_taken_must_suit_the_shapes():
    body = """
        n = Shape<start=1>(x) single = Equal(n, first)
        z = If(single) <
            then_branch = a () => (float[b] p) { p = Squeeze(x, first) },
            else_branch = b () => (float[b, n] q) { q = Neg(x) }
        >
        y = Exp(z)"""
    model = native(build("(float[b, n] x) => (float[] y)", body, first=[1]))
    for n in [3, 1, 0, 1, 4]:
        x = normal(RNG, 2, n)
        expected = np.exp(x[:, 0] if n == 1 else -x)
        y = model.run({"x": x})["y"]
        assert y.shape == expected.shape
        np.testing.assert_allclose(y, expected, rtol=1e-6)


def test_rows_keep_their_shape_when_a_constant_has_more_axes():
    model = native(build("(float[16] x) => (float[1, 16] y)", "y = Add(x, c)", c=normal(RNG, 1, 16)))
    table = normal(RNG, 257, 16)
    expected = np.stack([model.run({"x": row})["y"] for row in table])
    for rows in [1, 2, 257]:
        y = model.run_rows({"x": table[:rows]})["y"]
        assert y.shape == (rows, 1, 16)
        np.testing.assert_array_equal(y, expected[:rows])


def test_a_shape_that_cannot_work_names_the_node_and_spoils_nothing():
    model = native(build("(float[n] x) => (float[m, 3] y)", "y = Reshape(x, s)", s=[-1, 3]))
    with pytest.raises(inloop.Error, match=r'Reshape "y": cannot reshape \[7\]'):
        model.run({"x": np.zeros(7, F)})
    assert model.run({"x": np.arange(6, dtype=F)})["y"].tolist() == [[0, 1, 2], [3, 4, 5]]


@pytest.mark.parametrize(("shape", "kept"), [("n, 1, n", [0, 2]), ("n, 3, n", [0, 2]), ("1, 1, n, n", [0, 2, 3])])
def test_a_computed_zero_in_a_reshape_copies_a_length(shape, kept):
    factors = [1] * (len(kept) - 1) + [3 if "3" in shape else 1]
    body = "s = Shape(x) k = Gather(s, kept) t = Mul(k, factors) y = Reshape(x, t)"
    result = ", ".join("?" * len(kept))
    model = build(f"(float[{shape}] x) => (float[{result}] y)", body, kept=kept, factors=factors)
    for n in (2, 0):
        assert_as_specified(model, {"x": normal(RNG, *map(int, shape.replace("n", str(n)).split(",")))})


SWAPPED = build(
    "(float[b, n, 3, m] x) => (float[?, ?, ?, ?] y, float[?, ?] total)",
    "s = Shape(x) t = Gather(s, order) y = Reshape(x, t) e = Exp(y) total = ReduceSum<keepdims=0>(e, summed)",
    order=[0, 2, 3, 1],
    summed=[1, 3],
)


def test_a_computed_zero_copies_a_length_beside_another_empty_axis():
    """With n = m = 0 the shape is [b, 3, 0, 0], whose first 0 stands for 3. Such events have a plan of their own."""
    model = native(SWAPPED)
    context = model.context()
    for n, m in [(2, 4), (0, 0), (0, 0), (2, 4), (0, 0), (1, 1)]:
        x = normal(RNG, 2, n, 3, m)
        y = x.reshape(2, 3, m or 3, n)
        for results in (context.run({"x": x}), model.run({"x": x}), model.run_rows({"x": x})):
            np.testing.assert_array_equal(results["y"], y, strict=True)
            np.testing.assert_allclose(results["total"], np.exp(y).sum((1, 3)), rtol=1e-6, strict=True)
        with pytest.raises(inloop.Error, match=r"cannot reshape \[2, 1, 3, 0\]"):
            context.run({"x": normal(RNG, 2, 1, 3, 0)})


def test_an_unknown_attribute_is_never_ignored():
    with pytest.raises(inloop.Error, match='Relu "y": the attribute "slope" is not supported'):
        native(build(ROWS, "y = Relu<slope=0.5>(x)"))


def test_the_manual_lists_the_engines_operators():
    page = (Path(__file__).parents[3] / "docs" / "operators.md").read_text()
    listed = re.findall(r"`([\w.]+)`", page.split("<!-- operators -->")[1])
    assert listed == inloop.native_operators(), "the list is: " + " ".join(f"`{n}`" for n in inloop.native_operators())
