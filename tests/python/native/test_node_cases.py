"""The node tests of the newest onnx package, on the native engine. node_cases.txt names those that pass.

Run as a script, it lists the refusals and failures, or writes that list anew:

    python tests/python/native/test_node_cases.py [PATTERN] [--all] [--update]
"""

import argparse
import re
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import pytest

import inloop
from isolation import isolated

CASES = sorted((Path(__file__).resolve().parents[3] / "build/extras/node_cases").glob("test_*"))
PASSING = Path(__file__).with_name("node_cases.txt")
REQUIRED_TYPES = {"float", "double", "int32", "int64", "bool"}


def outcome(case, instruction_set="avx512"):
    """("passed", ""), ("refused", why) or ("wrong", why)."""
    try:
        model = inloop.Model(case / "model.onnx", engine="native", max_instruction_set=instruction_set)
    except inloop.Error as error:
        return "refused", str(error)
    try:
        results = model.run(dict(np.load(case / "inputs.npz")))
        for name, expected in np.load(case / "outputs.npz").items():
            if expected.dtype.kind == "f":
                # The tolerance of the package's own runner.
                np.testing.assert_allclose(results[name], expected, rtol=1e-3, atol=1e-7, strict=True)
            else:
                np.testing.assert_array_equal(results[name], expected, strict=True)
    except (inloop.Error, AssertionError) as error:
        return "wrong", " ".join(str(error).split())[:300]
    return "passed", ""


@pytest.mark.parametrize("instruction_set", inloop.instruction_sets())
def test_the_listed_cases_pass_and_the_others_are_refused_at_load(instruction_set):
    assert CASES, "./dev test writes the cases"
    outcomes = {case.name: outcome(case, instruction_set) for case in CASES}
    assert {name: why for name, (verdict, why) in outcomes.items() if verdict == "wrong"} == {}
    assert [name for name, (verdict, _) in outcomes.items() if verdict == "passed"] == PASSING.read_text().split()


def has_required_types(case):
    graph = onnx.load(case / "model.onnx").graph
    types = {onnx.TensorProto.DataType.Name(v.type.tensor_type.elem_type) for v in [*graph.input, *graph.output]}
    return {name.lower() for name in types} <= REQUIRED_TYPES


def main():
    parser = argparse.ArgumentParser(description="Lists the node tests that the native engine refuses or gets wrong.")
    parser.add_argument("pattern", nargs="?", default="", help="only cases whose name matches")
    parser.add_argument("--all", action="store_true", help="also list refusals of other element types")
    parser.add_argument("--update", action="store_true", help=f"write the names of all that pass to {PASSING.name}")
    arguments = parser.parse_args()
    if arguments.update:
        PASSING.write_text("".join(f"{case.name}\n" for case in CASES if outcome(case)[0] == "passed"))
        return 0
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
