"""Rows for a forest. Normal inputs take few of a real forest's branches, so these are drawn from its thresholds."""

from functools import cache
from pathlib import Path

import numpy as np
import onnx
from onnx import helper


@cache
def _thresholds(model: Path) -> list[np.ndarray]:
    """Of each feature, with each as often as it is tested."""
    graph = onnx.load(model).graph
    node = next(node for node in graph.node if node.op_type.startswith("TreeEnsemble"))
    given = {attribute.name: np.array(helper.get_attribute_value(attribute)) for attribute in node.attribute}
    # A test for missing values has a huge threshold.
    is_cut = (given["nodes_modes"] != b"LEAF") & (np.abs(given["nodes_values"]) < 1e30)
    features = graph.input[0].type.tensor_type.shape.dim[-1].dim_value
    return [np.sort(given["nodes_values"][is_cut & (given["nodes_featureids"] == i)]) for i in range(features)]


def draw_rows(model: Path, rng: np.random.Generator, count: int) -> np.ndarray:
    """Each value lies just to one side of one of its feature's thresholds."""
    columns = [
        cuts[rng.integers(len(cuts), size=count)] if len(cuts) else np.zeros(count) for cuts in _thresholds(model)
    ]
    values = np.stack(columns, axis=1)
    return (values + rng.choice([-1e-5, 1e-5], values.shape) * (np.abs(values) + 1e-3)).astype(np.float32)
