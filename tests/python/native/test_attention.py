"""Attention against the specification as corrected by its errata, on both engines."""

import numpy as np
import pytest
from onnx import helper

import inloop
import specified
from native_models import build, normal

RNG = np.random.default_rng(0)
KEYS = 6


def run(engine, opset, queries=4, mask=None, past=0, lengths=None, stage=None, **settings):
    """Compares with the specification."""
    q, k, v = 2 * normal(RNG, 2, 4, queries, 8), normal(RNG, 2, 2, KEYS, 8), normal(RNG, 2, 2, KEYS, 3)
    inputs = {"q": q, "k": k[:, :, past:], "v": v[:, :, past:], "mask": mask}
    inputs |= {"pk": k[:, :, :past] if past else None, "pv": v[:, :, :past] if past else None, "n": lengths}
    given = {name: x for name, x in inputs.items() if x is not None}
    types = {"f": "float", "b": "bool", "i": "int64"}
    declared = ", ".join(f"{types[x.dtype.kind]}{list(x.shape)} {name}" for name, x in given.items())
    outputs = ["y"] + ["ak", "av"] * (past > 0 or stage is not None) + ["s"] * (stage is not None)
    model = build(f"({declared}) => ({', '.join(f'float[] {y}' for y in outputs)})", "y = Identity(q)", opset)
    written = settings | ({} if stage is None else {"qk_matmul_output_mode": stage})
    if "window" in written:
        written["left_window_size"], written["right_window_size"] = written.pop("window")
    names = " ".join(name if name in given else "" for name in inputs).rstrip().split(" ")
    model.graph.node[0].CopyFrom(helper.make_node("Attention", names, outputs, **written))
    results = inloop.Model(model.SerializeToString(), engine=engine).run(given)
    expected, stages = specified.attention(q, k, v, mask, past, lengths, **settings)
    np.testing.assert_allclose(results["y"], expected, atol=1e-5)
    if stage is not None:
        np.testing.assert_allclose(results["s"], stages[stage], atol=1e-5)


def mask_of(kind, queries=4):
    seen = RNG.random((2, 1, queries, KEYS)) < 0.6
    seen[..., 0] = True
    seen[0, 0, -1] = "blind" not in kind
    return seen if "bool" in kind else np.where(seen, normal(RNG, *seen.shape), np.float32(-np.inf))


engines = pytest.mark.parametrize("engine", ["native", "ort"])


@engines
@pytest.mark.parametrize("softcap", [0.0, 2.0])
@pytest.mark.parametrize("is_causal", [0, 1])
@pytest.mark.parametrize("kind", [None, "bool", "float", "blind bool", "blind float"])
@pytest.mark.parametrize(("queries", "past"), [(4, 0), (1, 0), (4, 2)])
def test_a_masked_key_has_no_weight(engine, queries, past, kind, is_causal, softcap):
    run(engine, 23, queries, kind and mask_of(kind, queries), past, is_causal=is_causal, softcap=softcap)


@engines
@pytest.mark.parametrize("softcap", [0.0, 2.0])
@pytest.mark.parametrize("stage", range(4))
def test_the_scores_of_each_stage(engine, stage, softcap):
    run(engine, 24, mask=mask_of("blind float"), past=2, stage=stage, softcap=softcap)


@engines
@pytest.mark.parametrize("softcap", [0.0, 2.0])
@pytest.mark.parametrize("is_causal", [0, 1])
@pytest.mark.parametrize("lengths", [[6, 5], [2, 0]], ids=str)
def test_padded_keys(engine, lengths, is_causal, softcap):
    run(engine, 24, lengths=np.array(lengths), is_causal=is_causal, softcap=softcap)


@pytest.mark.parametrize("window", [(2, -1), (-1, 1), (0, 0), (1, 2)], ids=str)
@pytest.mark.parametrize("before", [{}, {"past": 2}, {"lengths": np.array([6, 3])}, {"is_causal": 1}], ids=str)
def test_windows(window, before):
    run("native", 25, window=window, **before)
