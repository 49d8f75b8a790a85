"""The nodes that ONNX Runtime 1.24 gets wrong or dies of, each as narrowly as is known, and their right results."""

import warnings

import numpy as np
import onnx.reference
from onnx import helper

import specified

# It may crash, or leave the result unwritten, when one of these gets an empty input.
FRAGILE = {"Einsum", "GatherND", "OneHot", "TopK"}


def is_wrong(op, settings, inputs):
    """Whether the onnx package's reference is to be believed instead."""
    first = inputs[0] if inputs else None
    if all(x is None or x.size for x in inputs):
        return False
    if op.startswith(("Reduce", "Arg")):
        # It ignores a negative axis, and gives 0 as the extreme of no integers.
        axes = inputs[1] if len(inputs) > 1 else settings.get("axes", settings.get("axis", 0))
        return np.any(np.less(axes, 0)) or (op in ("ReduceMin", "ReduceMax") and first.dtype.kind == "i")
    if op == "MatMul":  # It leaves some products over an empty axis unwritten.
        return first.shape[-1] == 0
    if op == "Gemm":  # Over an empty axis, it ignores beta.
        return first.shape[0 if settings.get("transA") else 1] == 0
    return op in FRAGILE


def corrected(model, feeds):
    """The results of a model of one node, if ONNX Runtime would be wrong about them; else None."""
    (node,) = model.graph.node
    settings = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
    inputs = [feeds.get(name) for name in node.input]
    if node.op_type == "Attention":
        is_masked = len(inputs) > 3 or settings.get("is_causal")
        caps_the_mask = is_masked and settings.get("softcap")
        lone_query_sees_all = settings.get("is_causal") and inputs[0].shape[2] == 1
        if caps_the_mask or lone_query_sees_all or not all(x.size for x in inputs):
            return [specified.attention(*inputs, **settings)[0].astype(inputs[0].dtype)]
    if node.op_type == "AveragePool" and settings.pop("count_include_pad", 0):
        # It miscounts the pads of the last windows with ceil_mode, or where those of the two ends differ.
        before, after = np.reshape(settings.get("pads", [0, 0]), (2, -1))
        if settings.get("ceil_mode") or "auto_pad" in settings or np.any(before != after):
            return [specified.average_pool(inputs[0], **settings).astype(inputs[0].dtype)]
    if is_wrong(node.op_type, settings, inputs):
        with warnings.catch_warnings(action="ignore"):  # Of a mean of nothing, whose NaN rejects the node.
            results = onnx.reference.ReferenceEvaluator(model).run(None, feeds)
        # NumPy widens a sum of int32, and the reference does not always undo that.
        return [np.asarray(y, inputs[0].dtype if node.op_type.startswith("Reduce") else None) for y in results]
    return None
