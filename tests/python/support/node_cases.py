"""Writes the node tests of the onnx package into a folder. ./dev test runs it with the newest version of that."""

import sys
import warnings
from pathlib import Path

import numpy as np
from onnx import TensorProto, numpy_helper
from onnx.backend.test.case.node import collect_testcases

# The types that NumPy cannot save, and those that inloop takes and gives for them.
STAND_INS = {"bfloat16": np.float32, "object": str}

with warnings.catch_warnings(action="ignore"):
    cases = collect_testcases(None)
for case in cases:
    folder = Path(sys.argv[1]) / case.name
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.onnx").write_bytes(case.model.SerializeToString())
    ((inputs, outputs),) = case.data_sets
    for kind, infos, values in [
        ("inputs", case.model.graph.input, inputs),
        ("outputs", case.model.graph.output, outputs),
    ]:
        arrays = {
            info.name: numpy_helper.to_array(x) if isinstance(x, TensorProto) else x
            for info, x in zip(infos, values, strict=True)
        }
        # A case of sequences or of the smallest types has no file here, and fails if the engine takes it.
        if all(isinstance(x, np.ndarray | np.generic) for x in arrays.values()):
            arrays = {name: x.astype(STAND_INS.get(x.dtype.name, x.dtype)) for name, x in arrays.items()}
            if all(x.dtype.kind in "biufU" and x.dtype.isbuiltin < 2 for x in arrays.values()):
                np.savez(folder / kind, **arrays)
