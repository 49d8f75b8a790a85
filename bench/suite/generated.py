"""Models with seeded weights: one or more of each family, and larger ones for the measurements of loading."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from .case import Case, Event, forest_case

Shape = Sequence[int | str]


class Network:
    """Builds a model whose inputs are float32, and whose named axes run from 0 to 60, but for "batch", which is 1."""

    def __init__(self, **inputs: Shape) -> None:
        self.inputs = inputs
        self.rng = np.random.default_rng(0)
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[onnx.TensorProto] = []

    def op(self, op_type: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = []
        for value in inputs:
            if not isinstance(value, str):
                self.weights.append(numpy_helper.from_array(value, f"w{len(self.weights)}"))
            names.append(value if isinstance(value, str) else self.weights[-1].name)
        self.nodes.append(helper.make_node(op_type, names, [f"v{len(self.nodes)}"], **attributes))
        return str(self.nodes[-1].output[0])

    def random(self, *shape: int, fan_in: int = 100) -> np.ndarray:
        return self.rng.normal(0, (2 / fan_in) ** 0.5, shape).astype(np.float32)

    def dense(self, x: str, widths: Sequence[int], activation: str = "Relu") -> str:
        for layer, (k, n) in enumerate(pairwise(widths)):
            x = self.op(activation, x) if layer else x
            x = self.op("Add", self.op("MatMul", x, self.random(k, n, fan_in=k)), self.random(n))
        return x

    def case(self, folder: Path, name: str, family: str) -> Case:
        """Saves the model, with its last node as the output."""
        inputs = [helper.make_tensor_value_info(key, onnx.TensorProto.FLOAT, s) for key, s in self.inputs.items()]
        output = helper.make_tensor_value_info(self.nodes[-1].output[0], onnx.TensorProto.FLOAT, None)
        graph = helper.make_graph(self.nodes, name, inputs, [output], self.weights)
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("ai.onnx.ml", 3)]
        path = folder / f"{name}.onnx"
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=9), path)
        return forest_case(name, path) if family == "trees" else Case(name, family, path, self.draw)

    def draw(self, rng: np.random.Generator) -> Event:
        length = int(rng.integers(0, 61))
        shapes = {
            key: [n if isinstance(n, int) else 1 if n == "batch" else length for n in shape]
            for key, shape in self.inputs.items()
        }
        return {key: rng.normal(0, 1, shape).astype(np.float32) for key, shape in shapes.items()}


def perceptron(*widths: int) -> Network:
    net = Network(x=[1, widths[0]])
    net.op("Sigmoid", net.dense("x", widths))
    return net


def forest(trees: int, leaves: int, balanced: bool, features: int = 16) -> Network:
    """Trees grown level by level, as XGBoost's are, or leaf by leaf, as LightGBM's are."""
    net = Network(x=[1, features])
    size = 2 * leaves - 1
    first_child = np.zeros((trees, size), np.int64)
    for tree in first_child:
        open_leaves = [0]
        for child in range(1, size, 2):
            tree[open_leaves.pop(0 if balanced else net.rng.integers(len(open_leaves)))] = child
            open_leaves += [child, child + 1]
    tree_ids, node_ids = np.indices(first_child.shape)
    is_leaf = first_child == 0
    columns = {
        "nodes_treeids": tree_ids,
        "nodes_nodeids": node_ids,
        "nodes_modes": np.where(is_leaf, "LEAF", "BRANCH_LEQ"),
        "nodes_featureids": net.rng.integers(0, features, first_child.shape),
        "nodes_values": net.rng.normal(0, 0.7, first_child.shape),
        "nodes_truenodeids": first_child,
        "nodes_falsenodeids": first_child + ~is_leaf,
        "target_treeids": tree_ids[is_leaf],
        "target_nodeids": node_ids[is_leaf],
        "target_ids": first_child[is_leaf],
        "target_weights": net.random(trees * leaves),
    }
    lists = {key: column.ravel().tolist() for key, column in columns.items()}
    net.op("TreeEnsembleRegressor", "x", domain="ai.onnx.ml", n_targets=1, **lists)
    return net


def variations(count: int) -> Network:
    """A trunk for the event, and a head for each of its variations."""
    net = Network(event=[1, 1, 9], shifts=[1, count, 3])
    trunk = net.op("Expand", net.dense("event", [9, 64, 64, 32], "Gelu"), np.array([1, count, 32]))
    net.dense(net.op("Concat", trunk, "shifts", axis=-1), [35, 32, 32, 1], "Gelu")
    return net


def particle_set() -> Network:
    net = Network(particles=[1, "n", 4])
    pooled = net.op("ReduceSum", net.dense("particles", [4, 32, 32, 16]), np.array([1]), keepdims=0)
    net.op("Softmax", net.dense(pooled, [16, 32, 3]))
    return net


def convolutions() -> Network:
    net, x = Network(image=[1, 3, 24, 24]), "image"
    for k, n in pairwise([3, 16, 32]):
        x = net.op("Conv", x, net.random(n, k, 3, 3, fan_in=9 * k), net.random(n), pads=[1] * 4)
        x = net.op("MaxPool", net.op("Relu", x), kernel_shape=[2, 2], strides=[2, 2])
    net.dense(net.op("Flatten", x), [32 * 6 * 6, 10])
    return net


def recurrence() -> Network:
    net = Network(hits=[20, 1, 8])
    net.dense(net.op("LSTM", "hits", net.random(1, 256, 8), net.random(1, 256, 64), hidden_size=64), [64, 1])
    return net


def transformer() -> Network:
    net = Network(particles=[1, 24, 8])
    x = net.dense("particles", [8, 64])
    for _ in range(2):
        normal = net.op("LayerNormalization", x, np.ones(64, np.float32))
        q, k, v = (
            net.op("Transpose", net.op("Reshape", net.dense(normal, [64, 64]), np.array([1, 24, 4, 16])), perm=order)
            for order in ([0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3])
        )
        weights = net.op("Softmax", net.op("Mul", net.op("MatMul", q, k), np.array(0.25, np.float32)))
        mixed = net.op("Transpose", net.op("MatMul", weights, v), perm=[0, 2, 1, 3])
        x = net.op("Add", x, net.dense(net.op("Reshape", mixed, np.array([1, 24, 64])), [64, 64]))
        x = net.op("Add", x, net.dense(net.op("LayerNormalization", x, np.ones(64, np.float32)), [64, 256, 64], "Gelu"))
    return net


def generated_cases(folder: Path) -> list[Case]:
    families = {
        "dense-small": {"mlp_32x2": perceptron(16, 32, 32, 1), "mlp_64x2": perceptron(16, 64, 64, 1)},
        "dense-medium": {"mlp_128x3": perceptron(16, 128, 128, 128, 1)},
        "dense-large": {"mlp_512x3": perceptron(16, 512, 512, 512, 1)},
        "trees": {"forest_balanced": forest(300, 64, True), "forest_leafwise": forest(300, 31, False)},
        "reweight": {f"variations_{count}": variations(count) for count in (2, 288)},
        "structured": {"sets": particle_set(), "cnn": convolutions(), "lstm": recurrence(), "attention": transformer()},
    }
    return [net.case(folder, name, family) for family, nets in families.items() for name, net in nets.items()]
