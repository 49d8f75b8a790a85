"""Ctrl-C stops a long run_rows."""

import signal

import numpy as np
import pytest

import inloop
import small_models as small

# Each table would take minutes or hours, so the test is that the call ends at all.
SLOW_ROWS = """(float[b, 1] x) => (float[b, 1] y) {
    column = Unsqueeze(x, last)
    wide = Mul(column, ones)
    first = MatMul(wide, w)
    second = MatMul(first, w)
    sums = ReduceSum<keepdims = 0>(second, last)
    y = ReduceMax(sums, last)
}"""


class Stop(Exception):
    pass


@pytest.fixture
def signal_soon():
    def stop(*_):
        raise Stop

    previous = signal.signal(signal.SIGALRM, stop)
    yield lambda: signal.setitimer(signal.ITIMER_REAL, 0.05)
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, previous)


@pytest.mark.parametrize("threads", [1, 3])
def test_a_signal_handler_ends_the_call(either_engine, threads, signal_soon):
    model = small.load(SLOW_ROWS, either_engine, last=[-1], ones=np.ones((512, 512)), w=np.eye(512))
    table = np.broadcast_to(np.float32(1), (10_000_000, 1))
    signal_soon()
    with pytest.raises(Stop):
        model.run_rows(table, threads=threads)
    assert model.run_rows(np.float32([[1], [2], [3]]), threads=threads)["y"].tolist() == [[512], [1024], [1536]]


def test_a_failing_row_is_still_the_first(either_engine):
    model = small.load("(int64[b] i) => (float[b] y) { y = Gather(w, i) }", either_engine, w=[1.0, 2.0])
    rows = np.zeros(5000, np.int64)
    rows[[2345, 4000]] = 7
    with pytest.raises(inloop.Error, match="in row 2345"):
        model.run_rows(rows, threads=3)
