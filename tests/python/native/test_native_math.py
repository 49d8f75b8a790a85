"""Each approximated function against float64, from one end of its type to the other, on every instruction set.

One float32 in 4099 is tried. With INLOOP_EVERY_FLOAT=1, all of them are, which takes about an hour.
"""

import math
import os

import numpy as np
import pytest

import agreement
import inloop
from native_models import build, native

STRIDE = 1 if os.environ.get("INLOOP_EVERY_FLOAT") else 4099
SPECIAL = [0.0, -0.0, np.inf, -np.inf, np.nan, -np.nan, 1e4, -1e4, 1e-45, -1e-45, 88.7, 88.73, -87.3, -103.9, 1.0]


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def gated(x, gate):
    return np.where(gate == 0, 0, x * gate)


def erf(x):
    inside = np.abs(x) < 7
    result = np.sign(x)
    result[inside] = np.frompyfunc(math.erf, 1, 1)(x[inside]).astype(float)
    return result


def relative(exact, _):
    return np.maximum(np.abs(exact), 1e-29)


def of_input(_, x):
    return np.clip(np.abs(x), 1, np.finfo(np.float32).max)


# The node, its exact value, and the error that docs/numerics.md states, as a multiple of a scale.
FLOAT32 = {
    "Exp": (np.exp, 2e-7, relative),
    "Log": (np.log, 3e-7, relative),
    "Sigmoid": (sigmoid, 3e-7, relative),
    "Swish": (lambda x: gated(x, sigmoid(x)), 3e-7, relative),
    "Tanh": (np.tanh, 5e-7, relative),
    "Erf": (erf, 3e-7, relative),
    "Elu": (lambda x: np.where(x < 0, np.expm1(x), x), 3e-7, relative),
    "Softplus": (lambda x: np.logaddexp(0, x), 5e-7, relative),
    "Mish": (lambda x: gated(x, np.tanh(np.logaddexp(0, x))), 6e-7, relative),
    "Gelu": (lambda x: gated(x, (1 + erf(x / math.sqrt(2))) / 2), 1.5e-6, of_input),
    'Gelu<approximate="tanh">': (
        lambda x: gated(x, sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x**3))),
        3e-7,
        of_input,
    ),
    "Sin": (np.sin, 3e-7, lambda *_: 1),
    "Cos": (np.cos, 3e-7, lambda *_: 1),
    "Atan": (np.arctan, 4e-7, relative),
    **{
        name: (getattr(np, name.lower().replace("a", "arc", name[0] == "A")), 6e-8, relative)
        for name in ["Tan", "Asin", "Acos", "Sinh", "Cosh", "Asinh", "Acosh", "Atanh", "Sqrt"]
    },
}


def assert_within(got, x, function, error, scale):
    with np.errstate(all="ignore"):
        wide = x.astype(np.longdouble if x.dtype == np.float64 else np.float64)
        exact = function(wide)
        rounded = exact.astype(x.dtype)
        np.testing.assert_array_equal(np.isnan(got), np.isnan(exact))
        infinite = np.isinf(rounded)
        np.testing.assert_array_equal(got[infinite], rounded[infinite])
        errors = np.where(np.isfinite(rounded), np.abs(got - exact) / scale(exact, wide), 0)
    assert errors.max() <= error, f"{errors.max():.2e} at {x[errors.argmax()]!r}"


@pytest.mark.parametrize("node", FLOAT32)
def test_float32_function_keeps_its_stated_error(node):
    model = build("(float[n] x) => (float[n] y)", f"y = {node}(x)", opset=24)
    engines = [native(model, name) for name in inloop.instruction_sets()]
    chunk = STRIDE << 22
    for first in range(0, 1 << 32, chunk):
        bits = np.arange(first, min(first + chunk, 1 << 32), STRIDE).astype(np.uint32)
        x = np.concatenate([bits.view(np.float32), np.array(SPECIAL, np.float32)])
        for engine in engines:
            assert_within(engine.run({"x": x})["y"], x, *FLOAT32[node])


@pytest.mark.parametrize(
    ("type_name", "node"),
    [("float", f"{node}(x)") for node in [*FLOAT32, "Round", "Floor", "Ceil", "Sign"]]
    + [("float", f"{node}(x, z)") for node in ["Pow", "Min", "Max", "Div"]]
    + [("double", f"{node}(x)") for node in ["Exp", "Tanh", "Sigmoid"]],
)
def test_a_few_values_have_the_bits_of_many(type_name, node):
    """With AVX-512, they take different kernels."""
    model = native(build(f"({type_name}[n] x, {type_name}[n] z) => ({type_name}[n] y)", f"y = {node}", opset=24))
    rng = np.random.default_rng(0)
    drawn = rng.normal(size=(2, 20_000)) * 10 ** rng.uniform(-4, 3, (2, 20_000))
    x, z = np.hstack([drawn, np.reshape(np.meshgrid(SPECIAL, SPECIAL), (2, -1))]).astype(
        np.float32 if type_name == "float" else np.float64
    )
    few = [model.run({"x": x[i : i + 50], "z": z[i : i + 50]})["y"] for i in range(0, len(x), 50)]
    assert agreement.same_bits({"y": np.concatenate(few)}, model.run({"x": x, "z": z}))


@pytest.mark.parametrize("instruction_set", inloop.instruction_sets())
@pytest.mark.parametrize("node", ["Exp", "Tanh", "Sigmoid"])
def test_float64_function_keeps_its_stated_error(node, instruction_set):
    rng = np.random.default_rng(0)
    x = np.concatenate([rng.integers(0, 1 << 64, 50_000, np.uint64).view(float), rng.uniform(-750, 750, 50_000)])
    x = np.concatenate([x, rng.normal(0, 3, 50_000), SPECIAL])
    got = native(build("(double[n] x) => (double[n] y)", f"y = {node}(x)"), instruction_set).run({"x": x})["y"]
    assert_within(got, x, FLOAT32[node][0], 1e-15, lambda exact, _: np.maximum(np.abs(exact), 1e-300))


@pytest.mark.parametrize("instruction_set", inloop.instruction_sets())
def test_float32_power_keeps_its_stated_error(instruction_set):
    rng = np.random.default_rng(0)
    special = np.array([*SPECIAL, -1, 2, -2, 3, -3, 0.5, -0.5, 2**24 - 1, 2**24, 3e38, -3e38], np.float32)
    any_float = rng.integers(0, 1 << 32, (2, 100_000), np.uint32).view(np.float32)
    pairs = [
        np.reshape(np.meshgrid(special, special), (2, -1)),
        any_float,
        [any_float[0], rng.uniform(-2, 2, 100_000)],
        [rng.normal(0, 3, 100_000), rng.integers(-40, 40, 100_000)],
        [1 + rng.normal(0, 1e-5, 100_000), rng.normal(0, 3e6, 100_000)],
    ]
    with np.errstate(all="ignore"):
        x, y = np.concatenate(pairs, axis=1).astype(np.float32)
        signs = np.signbit(x.astype(float) ** y)
    model = native(build("(float[n] x, float[n] y) => (float[n] z)", "z = Pow(x, y)"), instruction_set)
    got = model.run({"x": x, "y": y})["z"]
    assert_within(got, x, lambda wide: wide**y, 6e-8, relative)
    np.testing.assert_array_equal(np.signbit(got)[~np.isnan(got)], signs[~np.isnan(got)])


@pytest.mark.parametrize("node", ["Sin", "Cos", "Atan"])
def test_a_value_does_not_depend_on_its_neighbours(node):
    model = native(build("(float[n] x) => (float[n] y)", f"y = {node}(x)"))
    x = np.linspace(-9, 9, 400, dtype=np.float32)
    mixed = x.copy()
    mixed[1::2] = np.inf
    np.testing.assert_array_equal(model.run({"x": mixed})["y"][::2], model.run({"x": x})["y"][::2])


def test_gelu_keeps_its_small_negative_values():
    x = np.linspace(-9, 0, 9001, dtype=np.float32)
    y = native(build("(float[n] x) => (float[n] y)", "y = Gelu(x)")).run(x)["y"]
    np.testing.assert_allclose(y, [v * math.erfc(-v / math.sqrt(2)) / 2 for v in x.tolist()], rtol=3e-4, atol=1e-7)
