"""The native engine against unoptimised ONNX Runtime, on seeded random graphs. See random_graphs for a long run."""

import pytest

from random_graphs.check import fault, generate, report

SEEDS_PER_TEST = 50


@pytest.mark.parametrize("first", range(0, 500, SEEDS_PER_TEST))
def test_random_graphs_agree_with_onnx_runtime(first, tmp_path):
    for seed in range(first, first + SEEDS_PER_TEST):
        g, outputs = generate(seed)
        if fault(g, outputs):
            pytest.fail(f"seed {seed}: {report(g, outputs, tmp_path)}", pytrace=False)
