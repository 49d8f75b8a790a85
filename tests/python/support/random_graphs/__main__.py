"""The long run."""

import argparse
from collections import Counter
from pathlib import Path

from isolation import isolated

from .check import fault, generate, report


def fault_or_crash(*arguments):
    try:
        return isolated(fault, *arguments)
    except ChildProcessError as error:
        return f"crashed: {error}"


def examine(seed, folder):
    g, outputs = generate(seed)
    return fault_or_crash(g, outputs) and report(g, outputs, folder / str(seed), fault_or_crash)


def main():
    parser = argparse.ArgumentParser(description="Compares the native engine with ONNX Runtime on random graphs.")
    parser.add_argument("--seeds", default="0:1000", help="a seed, or FIRST:END")
    parser.add_argument("--out", type=Path, default=Path("failures"), help="where reproducers are saved")
    parser.add_argument("--brief", action="store_true", help="one line per failure")
    arguments = parser.parse_args()
    first, _, end = arguments.seeds.partition(":")
    counts = Counter()
    for seed in range(int(first), int(end or int(first) + 1)):
        try:
            description = isolated(examine, seed, arguments.out, seconds=600)
        except ChildProcessError as error:
            description = f"not generated: {error}"
        counts[description.partition(":")[0] if description else "passed"] += 1
        if description:
            print(f"seed {seed}:", description.splitlines()[0] if arguments.brief else description, flush=True)
    print(dict(counts))
    return int(bool(counts.keys() - {"passed", "not generated"}))


raise SystemExit(main())
