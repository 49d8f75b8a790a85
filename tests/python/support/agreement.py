"""What it means for an engine to agree with ONNX Runtime."""

import numpy as np
import onnxruntime

onnxruntime.set_default_logger_severity(4)


def session(model, optimize=True):
    """A plain, single-threaded ONNX Runtime session over a path or a model's bytes."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    if not optimize:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def run(reference, feeds):
    """A session's outputs by name, with a ZipMap as the table that inloop gives."""
    results = {}
    for output, value in zip(reference.get_outputs(), reference.run(None, feeds), strict=True):
        if isinstance(value, list):
            value = np.array([list(row.values()) for row in value], np.float32)
        results[output.name] = value
    return results


def difference(actual, expected, scale=1.0):
    """Why two arrays disagree, or None. Floats may differ by `scale` times the tolerance.

    That is 1e-5 + 1e-4 times the largest value in their column, which is a position along the last axis.
    """
    if actual.dtype != expected.dtype or actual.shape != expected.shape:
        return f"expected {expected.dtype}{list(expected.shape)}, got {actual.dtype}{list(actual.shape)}"
    wrong = actual != expected
    if expected.dtype.kind == "f":
        rows = tuple(range(expected.ndim - 1))
        tolerance = scale * (1e-5 + 1e-4 * np.abs(expected).max(rows, initial=0, where=np.isfinite(expected)))
        with np.errstate(invalid="ignore", over="ignore"):
            wrong &= ~((np.abs(actual - expected) <= tolerance) | (np.isnan(actual) & np.isnan(expected)))
    if not wrong.any():
        return None
    first = tuple(int(i) for i in np.argwhere(wrong)[0])
    return f"{wrong.sum()} of {wrong.size} differ; at {first} expected {expected[first]}, got {actual[first]}"


def disagreement(actual, expected):
    """The first output on which two results disagree, and how, or None."""
    for name, value in expected.items():
        if why := difference(actual[name], value):
            return f"{name}: {why}"
    return None


def same_bits(a, b):
    return a.keys() == b.keys() and all(a[k].shape == b[k].shape and a[k].tobytes() == b[k].tobytes() for k in a)
