"""An event that is refused leaves the model as it was."""

import ctypes
import os
from pathlib import Path

import numpy as np
import pytest

import inloop
import small_models as small

MIB = 1 << 20


def resident_bytes():
    ctypes.CDLL(None).malloc_trim(0)  # What earlier tests have freed would otherwise serve, and then stay resident.
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def test_one_events_inputs_do_not_count_against_the_next(either_engine):
    graph = "(float[n] a, float[m] b) => (float[1] y) { s = ReduceSum(a) t = ReduceSum(b) y = Sub(s, t) }"
    model = inloop.Model(small.proto(graph).SerializeToString(), either_engine, max_workspace_bytes=MIB)
    large, one = np.ones(200_000, np.float32), np.ones(1, np.float32)
    for _ in range(2):
        with pytest.raises(inloop.Error, match="past its limit"):
            model.run({"b": large, "a": large})
        assert model.run({"a": large, "b": one})["y"] == 199_999
        assert model.run({"b": large, "a": one})["y"] == -199_999


@pytest.mark.parametrize("way", ["run", "run_rows"])
@pytest.mark.parametrize("index", [[[1 << 40]], [[0, 0]]], ids=["by the engine", "before it"])
def test_its_memory_is_given_back(either_engine, way, index):
    graph = """(float[1, n] x, int64[1, 1] i) => (float[1, 1] y, float[1, n] all) {
        all = Neg(x)
        sums = Softmax(all)
        y = GatherElements<axis = 1>(sums, i)
    }"""
    call = getattr(small.load(graph, either_engine), way)
    good = {"x": np.zeros((1, 4), np.float32), "i": [[0]]}
    assert call(good)["y"] == 0.25
    before = resident_bytes()
    with pytest.raises(inloop.Error):
        call({"x": np.broadcast_to(np.float32(1), (1, 10 * MIB)), "i": index})
    assert resident_bytes() - before < 10 * MIB
    assert call(good)["y"] == 0.25


def test_it_does_not_start_a_state(either_engine):
    graph = """(float[n] x, int64 i, float[n] sum) => (float[n] next, float picked) {
        next = Add(x, sum)
        picked = Gather(x, i)
    }"""
    for refused in ({"x": [1, 1, 1], "i": 9}, {"x": [1], "i": 9, "sum": [50]}):
        stream = small.load(graph, either_engine).context()
        stream.feed_back("next", "sum")
        with pytest.raises(inloop.Error):
            stream.run(refused)
        for _ in range(2):
            assert [stream.run({"x": [x], "i": 0})["next"] for x in (1, 2)] == [1, 3]
            stream.reset_state()
