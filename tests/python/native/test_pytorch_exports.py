"""Transformer taggers that the current PyTorch exports run natively."""

from pathlib import Path

import numpy as np
import pytest

import agreement
import inloop

CHECKOUT = Path(__file__).resolve().parents[3]


@pytest.mark.deep
def test_they_agree_with_onnx_runtime(monkeypatch):
    monkeypatch.syspath_prepend(CHECKOUT / "bench")
    from suite.harness import Harness
    from suite.taggers import tagger_cases

    cases, rng = tagger_cases(Harness(CHECKOUT / "build").folder("models")), np.random.default_rng(0)
    assert len(cases) == 2
    for case in cases:
        model, reference = inloop.Model(case.model, "native"), agreement.session(case.model)
        assert any(step.description.startswith("attention") for step in model.plan()), case.name
        for event in (case.draw(rng) for _ in range(10)):
            assert agreement.disagreement(model.run(event), agreement.run(reference, event)) is None, case.name
