"""Random graphs that aim at the algebraic passes, with large offsets, integers and step functions."""

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

import inloop

F = np.float32
ROWS = 64
EPSILON = 2.0**-24
SEEDS = range(0, 600, 100)
ARITHMETIC = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": np.divide}
STEPS = {"Floor": np.floor, "Ceil": np.ceil, "Round": np.round, "Sign": np.sign}


class Chain:
    """Layers and elementwise nodes, evaluated one node at a time as they are added.

    `value` is in float32, `exact` in float64, and `bound` is how far rounding each node can take the first from the
    second, in any order of the sums.
    """

    def __init__(self, rng, x):
        self.rng, self.nodes, self.constants, self.inputs = rng, [], [], {"x": x}
        self.name, self.value, self.exact, self.bound = "x", x, x.astype(np.float64), np.zeros(x.shape)

    def constant(self, array):
        self.constants.append(numpy_helper.from_array(np.asarray(array), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def node(self, op, *inputs, **attributes):
        self.name = f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [self.name], **attributes))
        return self.name

    def product(self, w):
        form = self.rng.choice(["MatMul", "Gemm", "Conv", "Einsum"])
        if form == "Conv":
            axis = self.constant([2])
            self.node(
                "Squeeze",
                self.node("Conv", self.node("Unsqueeze", self.name, axis), self.constant(w.T[..., None])),
                axis,
            )
        else:
            self.node(form, self.name, self.constant(w), **({"equation": "nk,kj->nj"} if form == "Einsum" else {}))
        self.bound = (self.bound + len(w) * EPSILON * np.abs(self.exact)) @ np.abs(w)
        self.value, self.exact = (self.value.astype(np.float64) @ w).astype(F), self.exact @ w

    def arithmetic(self, op, operand):
        """An operand with rows is an input of the model."""
        name = self.constant(operand) if operand.ndim < 2 else f"r{len(self.inputs)}"
        if operand.ndim == 2:
            self.inputs[name] = operand
        swapped = op in ("Add", "Mul") and self.rng.random() < 0.3
        self.node(op, *([name, self.name] if swapped else [self.name, name]))
        self.value, self.exact = ARITHMETIC[op](self.value, operand), ARITHMETIC[op](self.exact, operand)
        self.bound = ARITHMETIC[op](self.bound, np.abs(operand)) if op in ("Mul", "Div") else self.bound
        self.bound = self.bound + EPSILON * np.abs(self.exact)

    def function(self, op, function):
        self.node(op, self.name)
        self.value, self.exact = function(self.value), function(self.exact)

    def step(self):
        op = self.rng.choice([*STEPS, "Cast", "Greater", "Mod"])
        if op in STEPS:
            return self.function(op, STEPS[op])
        if op == "Mod":
            self.node("Mod", self.name, self.constant(F(1)), fmod=1)
            self.value = np.fmod(self.value, F(1))
            return None
        if op == "Cast":
            self.node("Cast", self.name, to=TensorProto.INT64)
        else:
            self.node("Greater", self.name, self.constant(F(1)))
        self.node("Cast", self.name, to=TensorProto.FLOAT)
        self.value = np.trunc(self.value) if op == "Cast" else (self.value > 1).astype(F)
        return None

    def affine(self, offsets):
        """A few scales, shifts and residuals."""
        rng, width = self.rng, self.value.shape[1]
        for _ in range(rng.integers(1, 5)):
            op, shape = rng.choice(list(ARITHMETIC)), [(), (width,), (width,)][rng.integers(3)]
            if op in ("Mul", "Div"):
                self.arithmetic(op, np.asarray(rng.choice([3, 0.7, 0.1, -7, 10, 0.5, 4], shape), F))
            elif rng.random() < 0.25:
                self.arithmetic("Add", (rng.normal(size=self.value.shape) - self.value).astype(F))
            elif rng.random() < 0.3:
                self.arithmetic("Sub", np.round(self.value.mean(0)))
            else:
                self.arithmetic(op, np.asarray(rng.choice(offsets, shape), F))

    def run(self, outputs=()):
        """The last value. Other outputs have to be computed as they stand, so nothing is fused across them."""

        def declare(name, shape=None):
            return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)

        inputs = [declare(name, ["n", x.shape[1]]) for name, x in self.inputs.items()]
        graph = helper.make_graph(self.nodes, "g", inputs, [declare(y) for y in [*outputs, self.name]], self.constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=8)
        return inloop.Model(model.SerializeToString(), engine="native").run(self.inputs)[self.name]


def relu(x):
    return np.maximum(x, 0)


def differences(rng, depth, width):
    """Weights with two terms in each column, whose sum is the same in any order."""
    w = np.zeros((depth, width), F)
    for column in range(width):
        w[rng.choice(depth, 2, replace=False), column] = rng.choice([1, 1, 2, 0.5]) * np.array([1, -1])
    return w


def width(rng):
    return rng.choice([2, 3, 8, 17, 40])


@pytest.mark.parametrize("first", SEEDS)
def test_exact_products_keep_every_bit(first):
    for seed in range(first, first + SEEDS.step):
        rng = np.random.default_rng(seed)
        if seed % 2:
            chain = Chain(rng, rng.integers(0, 16, (ROWS, width(rng))).astype(F))
            chain.product(rng.integers(-3, 4, (chain.value.shape[1], width(rng))).astype(F))
        else:
            chain = Chain(rng, (rng.uniform(1e5, 2e5, (ROWS, 1)) + rng.normal(size=(ROWS, width(rng)))).astype(F))
            chain.product(differences(rng, chain.value.shape[1], width(rng)))
        for _ in range(rng.integers(3)):
            chain.affine([0.3, 1, -1e5, 1.5 * 2**23])
            chain.function("Relu", relu)
            chain.affine([0.3, 1, 2])
            chain.product(differences(rng, chain.value.shape[1], width(rng)))
        chain.affine([0.3, 1, -1e5, 1.5 * 2**23])
        if rng.random() < 0.5:
            chain.step()
        np.testing.assert_array_equal(chain.run(), chain.value, err_msg=f"seed {seed}")


@pytest.mark.parametrize("first", SEEDS)
def test_trained_layers_stay_within_the_rounding_of_their_nodes(first):
    for seed in range(first, first + SEEDS.step):
        rng = np.random.default_rng(seed)
        chain = Chain(rng, (rng.choice([0, 1e5]) + rng.normal(size=(ROWS, width(rng)))).astype(F))
        for _ in range(rng.integers(1, 4)):
            chain.affine([0.3, 1, -200, 1e4])
            chain.product(rng.normal(size=(chain.value.shape[1], width(rng))).astype(F))
            chain.affine([0.3, 1, -200, 1e4])
            chain.function("Relu", relu)
        # A folded shift is at most 8, and its rounding stays even where the shifted value is 0.
        assert np.all(np.abs(chain.run() - chain.exact) <= 2 * chain.bound + 1e-5), f"seed {seed}"


@pytest.mark.parametrize("first", SEEDS)
def test_nothing_is_regrouped_before_a_step_function(first):
    for seed in range(first, first + SEEDS.step):
        rng = np.random.default_rng(seed)
        chain = Chain(rng, rng.integers(0, 4, (ROWS, width(rng))).astype(F) * 10)
        chain.product(rng.choice([0.1, 0.3, -0.7, 0], (chain.value.shape[1], width(rng))).astype(F))
        chain.affine([0.3, 1, -2])
        before = [node.output[0] for node in chain.nodes]
        chain.step()
        np.testing.assert_array_equal(chain.run(), chain.run(before), err_msg=f"seed {seed}")
