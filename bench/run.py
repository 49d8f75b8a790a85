"""Times inloop beside ONNX Runtime and other peers, and holds it to its targets.

examples:
  ./dev bench                        everything
  ./dev bench --quick trees higgs    inloop and ONNX Runtime alone, on a family and a case
  ./dev bench ragged threads         two of the other measurements
  ./dev bench --docs                 everything, and rewrite the manual's tables and chart
"""

import argparse
import json
import os
import platform
import re
import sys
from dataclasses import replace
from pathlib import Path

from suite import publish, tables
from suite.case import Case, Json, shared_cases
from suite.comparison import ESSENTIAL, OWN, Comparison
from suite.expensive import Expensive
from suite.extras import Extras
from suite.forests import Forests
from suite.generated import generated_cases
from suite.harness import Harness, HarnessError
from suite.limits import limits_of
from suite.peers import Peers
from suite.targets import speed_figures


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("only", nargs="*", help="part of a case's or a family's name, or a measurement's name")
    parser.add_argument("--quick", action="store_true", help="only the best times of inloop and ONNX Runtime")
    parser.add_argument("--evict", action="store_true", help="overwrite the L1 cache before every timed call")
    parser.add_argument("--no-peers", action="store_true", help="leave out SOFIE, OpenVINO and tl2cgen")
    parser.add_argument("--generated", action="store_true", help="use generated models even where ../shared exists")
    parser.add_argument("--seconds", type=float, help="time per case (default 2, or 0.3 with --quick)")
    parser.add_argument("--json", type=Path, help="where to write the results (default BUILD/bench/results.json)")
    parser.add_argument("--docs", action="store_true", help="rewrite docs/performance.md and docs/speed.svg")
    parser.add_argument("--show", type=Path, metavar="JSON", help="use the results of an earlier run")
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    arguments = parser.parse_args()
    if arguments.docs and (arguments.only or arguments.quick or arguments.evict):
        parser.error("--docs needs a full run")
    return arguments


def describe_machine(harness: Harness) -> Json:
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return {"cpu": name[1] if name else platform.machine(), "cores": os.cpu_count(), **harness.measure("machine")}


def time_cases(cases: list[Case], harness: Harness, arguments: argparse.Namespace, report: Json) -> None:
    narrower = ("inloop_avx2",) if report["machine"]["instruction_set"] == "avx512" else ()
    if arguments.quick:
        comparison = Comparison(harness, arguments.seconds or 0.3, ESSENTIAL + narrower, evict=arguments.evict)
    else:
        peers = Peers(harness) if cases and not arguments.no_peers else None
        comparison = Comparison(harness, arguments.seconds or 2, OWN + narrower, peers, arguments.evict)
    cold = replace(comparison, seconds=comparison.seconds / 4, contenders=ESSENTIAL, peers=None, evict=True)
    for case in cases:
        try:
            result = comparison.run(case)
            if not arguments.quick:
                result |= {"limits": limits_of(case, harness, report["machine"]), "evicted": cold.run(case)}
                print(f"timed {case.name}", file=sys.stderr)
            report["cases"].append(result)
        except HarnessError as error:
            report["failures"][case.name] = str(error)
    report["targets"] = list(speed_figures(report["cases"]))


def measure(harness: Harness, arguments: argparse.Namespace) -> Json:
    cases = ([] if arguments.generated else shared_cases()) or generated_cases(harness.folder("models"))
    report: Json = {"format": 1, "machine": describe_machine(harness), "cases": [], "extras": [], "failures": {}}
    extras = Extras(harness, cases, report["machine"]).all() | Expensive(harness, cases).all()
    extras["forests"] = Forests(harness, cases, lambda: None if arguments.no_peers else Peers(harness)).forests
    if arguments.only:
        words = set(arguments.only) - extras.keys()
        for word in words:
            if not any(word in f"{case.name} {case.family}" for case in cases):
                names = dict.fromkeys([*(case.family for case in cases), *(case.name for case in cases), *extras])
                raise SystemExit(f"nothing is called {word!r}; there are: {', '.join(names)}")
        cases = [case for case in cases if any(word in f"{case.name} {case.family}" for word in words)]
    time_cases(cases, harness, arguments, report)
    for name, extra in extras.items():
        if name in arguments.only or not (arguments.only or arguments.quick):
            try:
                report["extras"] += extra()
            except HarnessError as error:
                report["failures"][name] = str(error)
    return report


def show(report: Json) -> None:
    print(tables.machine(report["machine"]))
    if report["cases"]:
        print("\nMicroseconds per event, at best:\n\n" + tables.times(report["cases"]))
    if any("evicted" in result for result in report["cases"]):
        print("\nMicroseconds per event, and the limits:\n\n" + tables.spread(report["cases"]))
    if report["targets"] or report["extras"]:
        print("\n" + tables.figures(report["targets"] + report["extras"]))
    for result in report["cases"]:
        for peer, why in result["errors"].items():
            print(f"{peer} is left out of {result['name']}: {' '.join(why.split())[:200]}", file=sys.stderr)
    for name, why in report["failures"].items():
        print(f"{name} FAILED: {why}", file=sys.stderr)


def main() -> int:
    """A wrong answer or an error fails the run. A missed target does not, since the machine may be busy."""
    arguments = parse_arguments()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # For SOFIE.
    if arguments.show:
        report = json.loads(arguments.show.read_text())
    else:
        harness = Harness(arguments.build.resolve())
        report = measure(harness, arguments)
        path = arguments.json or harness.build / "bench" / "results.json"
        path.write_text(json.dumps(report, indent=1))
        print(f"results: {path}", file=sys.stderr)
        if report["cases"] and not arguments.quick:
            publish.draw_chart(report["cases"], path.with_suffix(".svg"))
            print(f"chart: {path.with_suffix('.svg')}", file=sys.stderr)
    show(report)
    if arguments.docs and not report["failures"]:
        publish.update_docs(report)
    return int(bool(report["failures"]))


if __name__ == "__main__":
    raise SystemExit(main())
