"""The measurements besides one event's latency. Each gives figures."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from .case import Case, Json
from .comparison import ESSENTIAL, Comparison
from .generated import Network, forest, perceptron
from .harness import Harness, HarnessError
from .large import NETWORKS, long_attention
from .limits import work_of
from .targets import ANY_MODEL, figure, speedup

BENCH = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class Extras:
    harness: Harness
    cases: list[Case]
    machine: Json

    def all(self) -> dict[str, Callable[[], Iterator[Json]]]:
        own = [self.call, self.ragged, self.batch, self.large, self.threads, self.loading, self.growth, self.contexts]
        scripts = {
            "rdf": "rdf_bench.py",
            "python": "python_call.py",
            "apply": "apply_bench.py",
            "scaling": "scaling_bench.py",
            "histogram": "histogram_bench.py",
            "steps": "steps_bench.py",
            "networks": "networks_bench.py",
            "sweep": "sweep_bench.py",
        }
        return {measure.__name__: measure for measure in own} | {k: self._script(v) for k, v in scripts.items()}

    def _perceptron(self, name: str, *widths: int) -> Case:
        return perceptron(*widths).case(self.harness.folder("models"), name, "dense")

    def call(self) -> Iterator[Json]:
        times = self.harness.measure("call_overhead", self._perceptron("call", 16, 32, 32, 1), seconds=0.5)
        yield figure("tuple call, beyond a context call", 1e9 * (times["tuple"] - times["context"]), "ns", at_most=40)

    def ragged(self) -> Iterator[Json]:
        for case in self.cases:
            if case.name in ("deepsets", "sets"):
                times = self.harness.measure("ragged_overhead", case, seconds=0.5)
                extra = 100 * (times["changing"] / times["steady"] - 1)
                yield figure(f"a new length on every call ({case.name})", extra, "% more", at_most=15)

    def batch(self) -> Iterator[Json]:
        shares = []
        for case in self.cases:
            if case.family == "dense-medium":
                seconds = self.harness.measure("batch", case, events=256, seconds=0.3)["row"]
                shares.append(100 * work_of(case, 1)[1] / seconds / self.machine["peak_multiply_adds"])
                yield figure(f"256 rows of {case.name}", shares[-1], "% of FMA peak")
        yield figure("256 rows of a dense-medium model", geometric_mean(shares), "% of FMA peak", at_least=60)

    def large(self) -> Iterator[Json]:
        for length in (512, 2048):
            case = long_attention(length).case(self.harness.folder("models"), f"attention_{length}", "large")
            gain = speedup(Comparison(self.harness, 2, ESSENTIAL).run(case))
            yield figure(f"attention over {length} objects, over ONNX Runtime", gain, at_least=1.3)
        for network in NETWORKS:
            case = network().case(self.harness.folder("models"), network.__name__, "large")
            gain = speedup(Comparison(self.harness, 2, ESSENTIAL).run(case))
            yield figure(f"large operands over ONNX Runtime: {case.name.replace('_', ' ')}", gain, at_least=ANY_MODEL)

    def threads(self) -> Iterator[Json]:
        rates = self.harness.measure("thread_scaling", self._perceptron("call", 16, 32, 32, 1), seconds=2)
        yield figure("two threads over one", rates["two"] / rates["one"], at_least=1.9)

    def loading(self) -> Iterator[Json]:
        ratios = {}
        for case in {case.model: case for case in self.cases}.values():
            times = self.harness.measure("load_times", case, events=1)
            ratios[case.name] = times["native"] / times["ort"]
        name, worst = "native load time over an ONNX Runtime session's", max(ratios, key=ratios.__getitem__)
        yield figure(name, geometric_mean(ratios.values()), at_most=1)
        yield figure(f"{name}, worst case ({worst})", ratios[worst], at_most=1)

    def growth(self) -> Iterator[Json]:
        """Linear growth gives 10, and quadratic 100. The margin is for caches, which a larger model outgrows."""
        networks: dict[str, Callable[[int], Network]] = {
            "nodes": lambda scale: perceptron(*[8] * (1000 * scale)),
            "trees": lambda scale: forest(300 * scale, 31, balanced=False),
            "weights": lambda scale: perceptron(512, 1024 * scale, 512),
        }
        for kind, network in networks.items():
            costs = []
            for scale in (1, 10):
                case = network(scale).case(self.harness.folder("models"), f"{kind}_{scale}", "growth")
                runs = [self.harness.measure("footprint", case, 1, engine="native", contexts=1) for _ in range(3)]
                costs.append({"time": min(run["seconds"] for run in runs), "memory": runs[0]["peak"]})
            for cost in costs[0]:
                yield figure(f"{cost} to load ten times the {kind}", costs[1][cost] / costs[0][cost], at_most=15)

    def contexts(self) -> Iterator[Json]:
        case = self._perceptron("weights_16_mib", *[1024] * 5)
        for engine in ("native", "ort"):
            one, many = (self.harness.measure("footprint", case, events=1, engine=engine, contexts=n) for n in (1, 128))
            name = f"memory of 128 contexts over one, 16 MiB of weights, {engine}"
            yield figure(name, many["resident"] / one["resident"], at_most=2)

    def _script(self, name: str) -> Callable[[], Iterator[Json]]:
        def measure() -> Iterator[Json]:
            output = self.harness.folder() / "figures.json"
            output.unlink(missing_ok=True)
            command = [sys.executable, str(BENCH / name), "--json", str(output)]
            if subprocess.run(command, stdout=sys.stderr, check=False).returncode != 0:
                raise HarnessError(f"{name} failed")
            yield from json.loads(output.read_text()) if output.exists() else []

        return measure
