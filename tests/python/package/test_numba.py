"""A model's call inside functions that Numba compiles."""

import gc
import subprocess
import sys

import numpy as np
import pytest

import inloop
import small_models as small

numba = pytest.importorskip("numba")


@pytest.fixture(scope="module")
def model():
    return inloop.Model(small.dense(3, 2).SerializeToString())


def test_a_parallel_loop_gives_the_bits_of_run_rows(model):
    call = inloop.numba(model)

    @numba.njit(parallel=True)
    def score(x):
        y = np.empty((len(x), 2), np.float32)
        for i in numba.prange(len(x)):
            call(x[i], y[i])
        return y

    x = np.random.default_rng(0).normal(size=(5000, 3)).astype("f4")
    np.testing.assert_array_equal(score(x), model.run_rows(x)["y"])


def test_several_arrays_in_their_shapes_outlive_the_model(either_engine):
    graph = "(float[n, 2] x, int64[1] k) => (float[2, n] y, int64[1] m) { y = Transpose(x)\n m = Neg(k) }"
    call = inloop.numba(small.load(graph, either_engine))
    compiled = numba.njit(lambda function, x, k, y, m: function(x, k, y, m))
    gc.collect()
    x, y, m = np.arange(6, dtype="f4").reshape(3, 2), np.zeros((2, 3), "f4"), np.zeros(1, "i8")
    compiled(call, x, np.array([5]), y, m)
    assert (y == x.T).all() and m == -5


def read_only(array):
    array.flags.writeable = False
    return array


X, Y = np.ones(3, "f4"), np.zeros(2, "f4")


@pytest.mark.parametrize(
    ("arrays", "why"),
    [
        ((np.ones(4, "f4"), Y), r'input "x" expects float32\[1, 3\]'),
        ((X, np.zeros(3, "f4")), r'output "y" is float32\[1, 2\]'),
        ((np.ones((3, 1), "f4"), Y), r'input "x" expects float32\[1, 3\]'),
        ((np.ones(3), Y), 'input "x" is float32.*the type float64'),
        ((np.ones(6, "f4")[::2], Y), "must be contiguous"),
        ((X,), 'an array for each input and then each output \\("x", "y"\\), got 1'),
        ((1.0, Y), '"x" needs an array'),
        ((X, read_only(np.zeros(2, "f4"))), "is read-only"),
    ],
)
def test_a_wrong_array_raises_and_the_next_call_is_right(model, arrays, why):
    call = inloop.numba(model)
    compiled = numba.njit(lambda *given: call(*given))
    with pytest.raises(inloop.Error, match=why):
        compiled(*arrays)
    y = np.zeros(2, "f4")
    compiled(X, y)
    np.testing.assert_array_equal(y, model.run(X[None])["y"][0])


def test_numba_is_optional():
    code = "import sys, inloop; assert 'numba' not in sys.modules; sys.modules['numba'] = None; inloop.numba('any')"
    assert "pip install numba" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
