"""This build's engine over that of an earlier commit, which it builds: INLOOP_COMMIT, or else the last release."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

import numpy as np

import inloop
from suite import jets
from suite.builds import Builds, builds
from suite.case import SHARED, Case, Json, shared_cases
from suite.expensive import padded_jet
from suite.generated import forest
from suite.harness import Harness
from suite.large import interaction_network
from suite.script import report
from suite.tables_of_rows import table_of
from suite.targets import figure

RELEASE = "9f38b8c"
ROWS = 2048
NO_SLOWER = 0.95
ONE_ROW = {"cms_muon_mva_id": 2.5, "alice_ds_bdt": 1.4}
IN_TABLES = {"sofie_higgs": 1.4, "cms_ticl_supercluster": 1.4}
SMALL_IN_TABLES = {"avx512": 1.7, "avx2": 1.25}


def graph_networks(both: Builds) -> Iterator[Json]:
    rng = np.random.default_rng(0)
    events, columns = jets.events_and_columns()
    real = jets.inputs_of_each_jet(events, inloop.Model(jets.MODEL), columns)
    yield figure("HLT ParticleNet on real jets", both.from_python(jets.MODEL, real), at_least=1.7)
    large = SHARED.parent / "more_models" / "cms_particlenet_ak8.onnx"
    yield figure("AK8 ParticleNet", both.from_python(large, [padded_jet(rng) for _ in range(8)]), at_least=2.1)
    case = interaction_network().case(both.own.folder("models"), "interaction_network", "large")
    yield figure("an interaction network", both.one_event(case), at_least=1.7)


def tables(both: Builds, cases: list[Case]) -> Iterator[Json]:
    def gain(case: Case, **options: str) -> float:
        return both.from_python(case.model, [table_of(case, ROWS)], are_tables=True, **options)

    for case in cases:
        if case.family in ("dense-medium", "dense-large", "trees"):
            yield figure(f"a table of {case.name}", gain(case), at_least=IN_TABLES.get(case.name, NO_SLOWER))
    for name in SMALL_IN_TABLES.keys() & inloop.instruction_sets():
        gains = {case.name: gain(case, max_instruction_set=name) for case in cases if case.family == "dense-small"}
        print(name, *(f"{case} {value:.2f}" for case, value in gains.items()), sep="; ", file=sys.stderr)
        yield figure(f"dense-small in tables, {name}", geometric_mean(gains.values()), at_least=SMALL_IN_TABLES[name])


def measure() -> Iterator[Json]:
    cases, harness = shared_cases(), Harness(Path(inloop.__file__).parents[2])
    if not cases:
        return
    deep = forest(200, 512, balanced=True, features=47).case(harness.folder("models"), "deep_forest", "trees")
    targets = ONE_ROW if "avx512" in inloop.instruction_sets() else {}
    with builds(harness, os.environ.get("INLOOP_COMMIT", RELEASE)) as both:
        yield from graph_networks(both)
        yield from tables(both, cases)
        for case in [*cases, deep]:
            yield figure(f"one event of {case.name}", both.one_event(case), at_least=targets.get(case.name, NO_SLOWER))


if __name__ == "__main__":
    report(__doc__, measure)
