"""Formulas, against NumPy and Python's own integers."""

import math
import random

import awkward as ak
import numpy as np
import pytest

import inloop
import small_models as small

X = np.array([0.25, -1.5, 3.0])
K = np.array([7, -7, 0])
EVENTS = {"x": X, "k": K, "t._dt": X, "big": np.array([2**64 - 1, 2**63, 2**53 + 1], np.uint64)}
EVENTS["v"] = ak.Array([[1, 2], [], [3]])
REALS, INTEGERS = small.echo("double[n, 1]"), small.echo("int64[n, 1]")


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("1 + 2 * x - 4 / 8", 1 + 2 * X - 0.5),
        ("k / 2", K / 2),
        ("k % 4", [3, -3, 0]),
        ("x % 2", np.fmod(X, 2)),
        ("-x^2", -(X**2)),
        ("2^3^2 * x**-1", 512 / X),
        ("10^30", [1e30] * 3),
        ("1e2 + .5 + 2. + 0x10 + 0.1f", [118.5 + float(np.float32(0.1))] * 3),
        ("x > 0 && k != 0 || !k", [1, 0, 1]),
        ("x < 0 ? 1 : x < 1 ? 2 : 3", [2, 1, 3]),
        ("(k & 2) | 1 << 3", [10, 8, 8]),
        ("TMath::Abs(t._dt) + fabs(x) + std::abs(x)", 3 * abs(X)),
        ("TMath::Power(x, 2) + TMath::Sq(x) + TMath::Pi()", 2 * X**2 + math.pi),
        ("TMath::ATan2(x, 2) + TMath::Sign(2, x)", np.arctan2(X, 2) + 2 * np.sign(X)),
        ("TMath::Max(x, 1) * min(k, 1)", np.maximum(X, 1) * np.minimum(K, 1)),
        ("max(0 / 0, x) + 0", [math.nan] * 3),
        ("fmax(0 / 0, x) + fmin(x, 0 / 0)", 2 * X),
        ("std::max(x, 0 / 0) + std::min(x, 0 / 0)", 2 * X),
        ("TMath::Max(0 / 0, x) + TMath::Min(0 / 0, x)", 2 * X),
        ("(k & 2) == 2", [1, 0, 0]),
        ("log(x)", [math.log(0.25), math.nan, math.log(3)]),
        ("isnan(log(x)) + int(x) + floor(x)", [0, -2, 6]),
        ("phi_mpi_pi(x + 4 * pi)", X),
        ("size(v) + v.size() + Length$(v)", [6, 0, 3]),
        ("Alt$(v[1] + v[0], -1)", [3, -1, -1]),
        ("size(v) && v[0] > 1", [0, 0, 1]),
        ("size(v) ? (v * 2)[size(v) - 1] : 0", [4, 0, 6]),
        *[
            (f"{name}(x)", getattr(np, name)(X))
            for name in ("exp", "sin", "cos", "tan", "sinh", "cosh", "tanh", "ceil")
        ],
        *[(f"{name}(abs(x))", getattr(np, name)(abs(X))) for name in ("sqrt", "cbrt", "log10", "log2", "log1p")],
        *[(f"a{name}(x / 4)", getattr(np, "arc" + name)(X / 4)) for name in ("sin", "cos", "tan", "sinh", "tanh")],
    ],
)
def test_values(formula, expected):
    np.testing.assert_allclose(np.asarray(inloop.score(EVENTS, REALS, [formula])), expected, rtol=1e-14)


@pytest.mark.parametrize("number", [0.1, -2, 5e-324, 1e300, math.inf, -math.inf, math.nan, np.float32(0.1), True])
def test_a_number_is_a_constant(number):
    np.testing.assert_array_equal(inloop.score({"x": X, "-2": X}, REALS, [number]), [float(number)] * 3)


def test_integers_are_exact():
    rng = random.Random(0)

    def draw(depth):
        if depth == 0:
            name = rng.choice(["big", "k", "3", "1000003"])
            return name, [int(value) for value in EVENTS.get(name, [name] * 3)]
        (a, left), (b, right) = draw(depth - 1), draw(rng.randrange(depth))
        sign = rng.choice("+-*%<")
        values = []
        for p, q in zip(left, right, strict=True):
            if p is None or q is None or (sign == "%" and q == 0):
                value = None
            else:
                value = abs(p) % abs(q) * (-1 if p < 0 else 1) if sign == "%" else int(eval(f"p {sign} q"))
            values.append(value if value is not None and -(2**63) <= value < 2**64 else None)
        return f"({a} {sign} {b})", values

    exact = 0
    for _ in range(300):
        formula, values = draw(rng.randrange(1, 4))
        if None in values:
            with pytest.raises(inloop.Error, match="64 bits|by zero"):
                inloop.score(EVENTS, INTEGERS, [formula])
        else:
            exact += 1
            assert inloop.score(EVENTS, INTEGERS, [f"{formula} >> 1"]).tolist() == [value >> 1 for value in values]
    assert exact > 100


@pytest.mark.parametrize(
    ("formula", "message", "place"),
    [
        ("x +", "expected a number", 3),
        ("(x", r'expected "\)"', 2),
        ("x y", "expected an operator", 2),
        ("x = 1", "expected an operator", 2),
        ("1 + lg(x)", 'no function "lg"', 4),
        ("1 + log(x, 2)", "takes 1 argument, not 2", 4),
        ("0 < x < 1", "do not chain", 6),
        ("k == 1 == 1", "do not chain", 7),
        ("x[0]", "not a collection", 1),
        ("v[x]", "must be an integer", 1),
        ("v[-1]", "cannot be negative", 1),
        ("x & 1", "needs integers", 2),
        ("k % 0", "by zero", 2),
        ("x ? 1", 'expected ":"', 5),
        ("1 + 99999999999999999999", "out of range", 4),
        ("1 + `x", "not closed", 4),
    ],
)
def test_a_mistake_shows_its_place(formula, message, place):
    with pytest.raises(inloop.Error, match=message) as error:
        inloop.explain(EVENTS, REALS, [formula])
    assert str(error.value).splitlines()[-2:] == [f"    {formula}", " " * (4 + place) + "^"]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("x" + " " * 4096, "4096 characters"),
        ("(" * 65 + "x" + ")" * 65, "more than 64 deep"),
        ("-" * 65 + "x", "more than 64 deep"),
        ("x" + "+x" * 256, "more than 256 operations"),
        ("v[" * 40 + "0" + "]" * 40, "operations for each value"),
    ],
    ids=range(5),
)
def test_limits(formula, message):
    with pytest.raises(inloop.Error, match=message):
        inloop.explain(EVENTS, REALS, [formula])


def test_just_within_the_limits():
    assert inloop.score(EVENTS, REALS, ["x" + "+x" * 255]).tolist() == (256 * X).tolist()
    assert inloop.score(EVENTS, REALS, ["(" * 64 + "x" + ")" * 64]).tolist() == X.tolist()


@pytest.mark.parametrize("formula", ["k & 2 == 2", "k == 2 & 2", "k | 1 > 0", "k & 4 != 0"])
def test_a_test_of_bits_needs_brackets(formula):
    with pytest.raises(inloop.Error, match="brackets"):
        inloop.explain(EVENTS, REALS, [formula])


OF_ONE = """std::abs fabs sqrt cbrt exp log log10 log2 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh
    atanh floor ceil std::isnan TMath::Abs TMath::Sqrt TMath::Log TMath::Log10 TMath::Exp TMath::ASin TMath::ACos
    TMath::ATan TMath::Sq TVector2::Phi_mpi_pi"""
OF_TWO = """pow atan2 fmod hypot fmin fmax std::min std::max TMath::Min TMath::Max TMath::Power TMath::ATan2
    TMath::Sign"""


def test_a_function_that_cpp_has_means_what_it_does_there(root):
    special = [0.0, -0.0, 0.5, -2.5, 3, math.pi, -math.pi, 800, math.nan]
    a, b = (np.ravel(values) for values in np.meshgrid(special, special))
    calls = [f"{name}(a)" for name in OF_ONE.split()] + [f"{name}(a, b)" for name in OF_TWO.split()]
    body = ", ".join(f"double({call})" for call in calls)
    root.gInterpreter.Declare(f"std::vector<double> in_cpp(double a, double b) {{ return {{{body}}}; }}")
    expected = np.array([list(root.in_cpp(*pair)) for pair in zip(a, b, strict=True)])
    for call, values in zip(calls, expected.T, strict=True):
        np.testing.assert_allclose(inloop.score({"a": a, "b": b}, REALS, [call]), values, 1e-12, err_msg=call)
