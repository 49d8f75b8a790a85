"""The onnx package's node tests, on the native engine.

Run as a script, it lists the refusals and failures by name:

    python tests/python/test_node_cases.py [PATTERN] [--all]
"""

import argparse
import re
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import inloop
from isolation import isolated

CASES = sorted((Path(onnx.__file__).parent / "backend/test/data/node").glob("test_*"))
REQUIRED_TYPES = {"float", "double", "int32", "int64", "bool"}


def tensors(folder, kind, values):
    return {v.name: numpy_helper.to_array(onnx.load_tensor(folder / f"{kind}_{i}.pb")) for i, v in enumerate(values)}


def outcome(case, instruction_set="avx512"):
    """("passed", ""), ("refused", why) or ("wrong", why)."""
    try:
        model = inloop.Model(case / "model.onnx", engine="native", max_instruction_set=instruction_set)
    except inloop.Error as error:
        return "refused", str(error)
    graph = onnx.load(case / "model.onnx").graph
    for folder in sorted(case.glob("test_data_set_*")):
        try:
            results = model.run(tensors(folder, "input", graph.input))
            for name, expected in tensors(folder, "output", graph.output).items():
                if expected.dtype.kind == "f":
                    # The tolerance of the package's own runner.
                    np.testing.assert_allclose(results[name], expected, rtol=1e-3, atol=1e-7, strict=True)
                else:
                    np.testing.assert_array_equal(results[name], expected, strict=True)
        except (inloop.Error, AssertionError) as error:
            return "wrong", " ".join(str(error).split())[:300]
    return "passed", ""


@pytest.mark.parametrize("instruction_set", inloop.instruction_sets())
def test_every_case_passes_or_is_refused_at_load(instruction_set):
    outcomes = {case.name: outcome(case, instruction_set) for case in CASES}
    assert {name: why for name, (verdict, why) in outcomes.items() if verdict == "wrong"} == {}
    assert sum(verdict == "passed" for verdict, _ in outcomes.values()) >= 700


def has_required_types(case):
    graph = onnx.load(case / "model.onnx").graph
    types = {onnx.TensorProto.DataType.Name(v.type.tensor_type.elem_type) for v in [*graph.input, *graph.output]}
    return {name.lower() for name in types} <= REQUIRED_TYPES


def main():
    parser = argparse.ArgumentParser(description="Lists the node tests that the native engine refuses or gets wrong.")
    parser.add_argument("pattern", nargs="?", default="", help="only cases whose name matches")
    parser.add_argument("--all", action="store_true", help="also list refusals of other element types")
    arguments = parser.parse_args()
    counts = Counter()
    for case in (case for case in CASES if re.search(arguments.pattern, case.name)):
        try:
            verdict, why = isolated(outcome, case)
        except ChildProcessError as error:
            verdict, why = "wrong", str(error)
        counts[verdict] += 1
        if verdict == "wrong" or (verdict == "refused" and (arguments.all or has_required_types(case))):
            print(verdict, case.name, why, flush=True)
    print(dict(counts))
    return int(counts["wrong"] > 0)


if __name__ == "__main__":
    raise SystemExit(main())
