"""The least time that a model's arithmetic and its weights could take."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import onnx

from .case import Case, Json, plain_session
from .harness import Harness

PRODUCTS = ("MatMul", "Gemm", "Conv", "ConvTranspose", "RNN", "GRU", "LSTM")


def _multiply_adds(node: onnx.NodeProto, shapes: Mapping[str, Sequence[int]]) -> int:
    x, weights = shapes[node.input[0]], shapes[node.input[1]]
    if node.op_type in ("RNN", "GRU", "LSTM"):
        return x[0] * x[1] * (math.prod(weights) + math.prod(shapes[node.input[2]]))
    y = shapes[node.output[0]]
    if node.op_type == "Gemm":
        return math.prod(x) * y[1]
    if node.op_type == "MatMul":
        return math.prod(y) * x[-1]
    return math.prod(y if node.op_type == "Conv" else x) * math.prod(weights[1:])


def work_of(case: Case, events: int = 8) -> tuple[int, float]:
    """The bytes of the weights in matrix products, and their mean multiply-adds per event, as the graph spells them."""
    model = onnx.load(case.model)
    nodes = [node for node in model.graph.node if node.op_type in PRODUCTS]
    if not nodes:
        return 0, 0
    varying = {value.name for value in model.graph.input} - {tensor.name for tensor in model.graph.initializer}
    for node in model.graph.node:
        varying.update(node.output if varying.intersection(node.input) else ())
    names = sorted({name for node in nodes for name in [*node.input[:3], node.output[0]] if name})
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    session, rng = plain_session(model.SerializeToString()), np.random.default_rng(0)
    total = 0
    for _ in range(events):
        values = dict(zip(names, session.run(names, case.draw(rng)), strict=True))
        total += sum(_multiply_adds(node, {name: array.shape for name, array in values.items()}) for node in nodes)
    return sum(array.nbytes for name, array in values.items() if name not in varying), total / events


def limits_of(case: Case, harness: Harness, machine: Json) -> Json:
    """Empty for a model with no matrix product."""
    weight_bytes, multiply_adds = work_of(case)
    if not multiply_adds:
        return {}
    return {
        "weight_bytes": weight_bytes,
        "multiply_adds": multiply_adds,
        "stream": harness.measure("stream", bytes=weight_bytes),
        "peak": multiply_adds / machine["peak_multiply_adds"],
    }
