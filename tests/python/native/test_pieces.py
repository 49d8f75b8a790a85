"""Layers that are applied before a gather or a selection, and gathers that look through a slice."""

from itertools import permutations

import numpy as np
import pytest

import inloop
from native_models import assert_as_specified, build, native, normal, steps

F = np.float32
every_set = pytest.mark.parametrize("instruction_set", inloop.instruction_sets())


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def edge_convolution(rng, first, width, after="y = Relu(z)"):
    """As ParticleNet's: each particle's own features, and its neighbours' less those."""
    return build(
        f"(float[1, n, 12] x, int64[1, n, 5] near) => (float[1, n, 5, {width}] y)",
        f"""{first}
        flat = Reshape(h, rows)
        others = Gather(flat, near)
        column = Unsqueeze(h, two)
        own = Expand(column, five)
        difference = Sub(others, own)
        edges = Concat<axis = 3>(own, difference)
        z = MatMul(edges, w)
        {after}""",
        v=normal(rng, 12, 12),
        w=normal(rng, 24, width),
        c=normal(rng, width),
        d=normal(rng, width),
        rows=[-1, 12],
        two=[2],
        five=[1, 1, 5, 1],
    )


@every_set
@pytest.mark.parametrize("width", [3, 16, 37])
@pytest.mark.parametrize(
    ("after", "fused"),
    [
        ("y = Relu(z)", " + relu"),
        ("a = Sub(z, c) b = Mul(a, d) e = Add(b, c) y = Relu(e)", " + sub + mul + add + relu"),
        ("a = Mul(z, c) b = Mul(a, d) y = Tanh(b)", " + mul"),
    ],
)
def test_the_edges_of_learned_features_need_no_product(rng, instruction_set, width, after, fused):
    model = edge_convolution(rng, "h = MatMul(x, v)", width, after)
    assert f"gather + add{fused}" in steps(model)
    for count in (1, 9):
        inputs = {"x": normal(rng, 1, count, 12) / 8, "near": rng.integers(-count, count, (1, count, 5))}
        assert_as_specified(model, inputs, instruction_set)
    inputs["near"][0, 4, 2] = 9
    with pytest.raises(inloop.Error, match="index 9 is out of range for an axis of length 9"):
        native(model, instruction_set).run(inputs)


def test_a_difference_of_raw_features_is_taken_first(rng):
    """Times near 1e6 that differ by little: a product of either would round the difference away."""
    model = edge_convolution(rng, "h = Identity(x)", 16, "y = Identity(z)")
    weights = next(tensor for tensor in model.graph.initializer if tensor.name == "w")
    weights.raw_data = bytes(4 * 12 * 16) + weights.raw_data[4 * 12 * 16 :]
    assert_as_specified(model, {"x": normal(rng, 1, 9, 12) + F(1e6), "near": rng.integers(0, 9, (1, 9, 5))})


def interaction_network(rng, batch, flattens):
    receiver, sender = np.eye(20, dtype=F)[:, np.array(list(permutations(range(20), 2))).T].swapaxes(0, 1)
    plain = "r = MatMul(x, receiver) s = MatMul(x, sender)"
    flat = (
        "f = Reshape(x, rows) p = MatMul(f, receiver) q = MatMul(f, sender) r = Reshape(p, back) s = Reshape(q, back)"
    )
    return build(
        f"(float[{batch}, 16, 20] x) => (float[m, 30] y)",
        f"""{flat if flattens else plain}
        pairs = Concat<axis = 1>(r, s)
        edges = Transpose<perm = [0, 2, 1]>(pairs)
        all = Reshape(edges, features)
        z = Gemm(all, w, c)
        y = Relu(z)""",
        receiver=receiver,
        sender=sender,
        w=normal(rng, 32, 30),
        c=normal(rng, 30),
        rows=[-1, 20],
        back=[-1, 16, 380],
        features=[-1, 32],
    )


@every_set
@pytest.mark.parametrize("flattens", [False, True])
@pytest.mark.parametrize("batch", ["b", "1"])
def test_a_layer_comes_before_the_selection_of_pairs(rng, instruction_set, batch, flattens):
    model, x = interaction_network(rng, batch, flattens), normal(rng, 3 if batch == "b" else 1, 16, 20)
    assert steps(model)[-1] == "sparse 40x380, 760 weights + add + relu"
    assert "dense 32x30" not in " ".join(steps(model))
    assert_as_specified(model, {"x": x}, instruction_set)
    # Zero times infinity reaches every pair of that event, and no other event.
    x[0, 3, 7] = np.inf
    y = native(model, instruction_set).run(x)["y"].reshape(len(x), -1)
    assert np.isnan(y[0]).all() and np.isfinite(y[1:]).all()


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_a_few_values_of_a_large_slice_are_read_where_they_lie(rng, axis):
    maps = np.moveaxis(normal(rng, 3, 40, 50), 0, axis)
    model = build(
        "(int64 which, int64[4, 2] places) => (float[4] y)",
        f"one = Gather<axis = {axis}>(maps, which) y = GatherND(one, places)",
        maps=maps,
    )
    assert steps(model).count("gather") == 1
    places = np.array([[0, 0], [39, 49], [-1, 3], [7, -50]])
    for which in (0, 2, -2):
        assert_as_specified(model, {"which": np.array(which), "places": places})
    with pytest.raises(inloop.Error, match="index 3 is out of range for an axis of length 3"):
        native(model).run({"which": np.array(3), "places": places})
    with pytest.raises(inloop.Error, match="index 40 is out of range for an axis of length 40"):
        native(model).run({"which": np.array(0), "places": places + [1, 0]})


def test_equal_lines_have_the_same_top(rng):
    x = np.repeat(rng.integers(0, 9, (6, 107)).astype(F), [1, 3, 1, 1, 5, 2], axis=0)
    model = build("(float[b, 107] x) => (int64[b, 17] y)", "values, y = TopK(x, k)", k=[17])
    np.testing.assert_array_equal(native(model).run(x)["y"], np.argsort(-x, axis=1, kind="stable")[:, :17])
