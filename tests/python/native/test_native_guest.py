"""What a native call leaves behind in its host: floating-point flags, and memory."""

import ctypes
import os
import platform

import numpy as np
import pytest

import inloop
from isolation import isolated
from native_models import build, native, normal
from random_graphs.check import generate

LIBM = ctypes.CDLL("libm.so.6")
# Invalid, division by zero and overflow.
FLAGS = 0x07 if platform.machine() == "aarch64" else 0x0D


def raised_by(call):
    LIBM.feclearexcept(FLAGS)
    call()
    return LIBM.fetestexcept(FLAGS)


@pytest.mark.parametrize("instruction_set", inloop.instruction_sets())
def test_finite_inputs_raise_no_flag(instruction_set):
    for seed in range(60):
        graph, outputs = generate(seed)
        proto, fed = graph.extract(outputs)
        model = native(proto, instruction_set)
        for call in range(3):
            event = {x.name: x.calls[call] for x in fed}
            assert raised_by(lambda model=model, event=event: model.run(event)) == 0, f"seed {seed}"


def test_what_an_earlier_event_left_raises_no_flag():
    model = native(build("(float[n] a, float[n] b) => (float[n] y)", "d = Div(a, b) y = Relu(d)"))
    model.run({"a": np.full(8, np.nan, np.float32), "b": np.zeros(8, np.float32)})
    event = {"a": np.ones(3, np.float32), "b": np.ones(3, np.float32)}
    assert raised_by(lambda: model.run(event)) == 0


def test_the_hosts_own_flags_stay():
    model, x = native(build("(float[3] x) => (float[3] y)", "y = Exp(x)")), np.ones(3, np.float32)
    assert raised_by(lambda: (LIBM.feraiseexcept(FLAGS), model.run(x))) == FLAGS


def test_real_models_load_and_run_with_traps_on(shared):
    def run_all():
        for path in sorted((shared / "models").glob("*.onnx")):
            events = inloop.Model(path).generate(events=2)
            LIBM.feclearexcept(FLAGS)
            LIBM.feenableexcept(FLAGS)
            traps = LIBM.fegetexcept()
            model = inloop.Model(path)
            for event in events:
                model.run(event)
            assert LIBM.fegetexcept() == traps
            LIBM.fedisableexcept(FLAGS)
        return True

    assert isolated(run_all, seconds=300)


# Not attention, which would need no matrix of all the pairs.
PAIRS = "t = Transpose({0}) s = MatMul({0}, t) p = LogSoftmax(s) {1} = MatMul(p, {0})"
# The number of objects is known only once the first steps have run.
SELECTED = "r = Exp(x) m = ReduceMax<keepdims=0>(r, last) k = Greater(m, zero) z = Compress<axis=0>(x, k) "
BODIES = {"one stage": PAIRS.format("x", "y"), "two stages": SELECTED + PAIRS.format("z", "y")}


def pairs_model(body, limit):
    model = build("(float[n, 4] x) => (float[m, 4] y)", BODIES[body], last=[-1], zero=np.float32(0))
    return inloop.Model(model.SerializeToString(), engine="native", max_workspace_bytes=limit)


def accepts(model, event):
    try:
        model.run(event)
    except inloop.Error as error:
        assert "max_workspace_bytes" in str(error)
        return False
    return True


@pytest.mark.parametrize("body", BODIES)
def test_whether_an_event_fits_does_not_depend_on_earlier_ones(body):
    rng = np.random.default_rng(0)
    model, outcomes = pairs_model(body, 1 << 20), set()
    for n in [500, 300, *rng.integers(200, 600, 30)]:
        x = normal(rng, n, 4)
        fresh = pairs_model(body, 1 << 20)
        outcomes.add(fits := accepts(fresh, x))
        assert accepts(model, x) == fits
        assert not fits or model.run(x)["y"].tobytes() == fresh.run(x)["y"].tobytes()
    assert outcomes == {False, True}


def test_events_of_different_shapes_share_the_limit():
    body = "t = Tile(a, two) y = Neg(t) u = Tile(b, two) z = Neg(u)"
    proto = build("(float[m] a, float[n] b) => (float[] y, float[] z)", body, two=[2]).SerializeToString()
    model, long, short = inloop.Model(proto, max_workspace_bytes=1 << 20), np.ones(60_000, "f"), np.ones(3, "f")
    for a, b in [(long, short), (short, long)] * 2:
        results = model.run({"a": a, "b": b})
        assert results["y"].tolist() == [-1] * 2 * len(a) and results["z"].tolist() == [-1] * 2 * len(b)


@pytest.mark.skipif("asan" in os.environ.get("LD_PRELOAD", ""), reason="ASan holds on to freed memory")
@pytest.mark.parametrize("why", ["limit", "index"])
def test_a_refused_event_leaves_no_memory_behind(why):
    def resident():
        with open("/proc/self/statm") as file:
            return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    body = PAIRS.format("x", "z") + " y = Gather(z, i)"
    proto = build("(float[n, 4] x, int64[2] i) => (float[2, 4] y)", body).SerializeToString()
    model = inloop.Model(proto, max_workspace_bytes=(100 if why == "limit" else 200) << 20)
    small, large = np.ones((5, 4), np.float32), np.ones((4000, 4), np.float32)
    model.run({"x": small, "i": [0, 1]})
    before = resident()
    with pytest.raises(inloop.Error, match=why):
        model.run({"x": large, "i": [0, 4000]})
    assert resident() - before < 16 << 20  # Its two matrices have 61 MiB each.
    np.testing.assert_allclose(model.run({"x": small, "i": [0, 1]})["y"], np.full((2, 4), -5 * np.log(5)), rtol=1e-6)
