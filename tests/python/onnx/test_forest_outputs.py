"""Forests from skl2onnx, whose files declare the wrong type or width of their output."""

import numpy as np
import pytest

import inloop
from trained import classes, table

skl2onnx = pytest.importorskip("skl2onnx")
from sklearn import ensemble, multioutput  # noqa: E402

X, Y = table(60)
TWO = np.stack([Y, Y**2], axis=1)
FOREST = ensemble.RandomForestRegressor(3, random_state=0)
CASES = {
    "one target": (FOREST, Y),
    "two targets": (FOREST, TWO),
    "boosted": (ensemble.GradientBoostingRegressor(n_estimators=3), Y),
    "bagged": (ensemble.BaggingRegressor(n_estimators=3, random_state=0), Y),
    "a forest for each target": (multioutput.MultiOutputRegressor(FOREST), TWO),
    "classifier": (ensemble.GradientBoostingClassifier(n_estimators=3), classes(Y, 3)),
}


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("case", CASES)
def test_a_forest_lists_its_true_output(case, dtype, either_engine):
    estimator, y = CASES[case]
    x = X.astype(dtype)
    estimator.fit(x, y)
    options = {"zipmap": False} if case == "classifier" else None
    model = inloop.Model(skl2onnx.to_onnx(estimator, x[:1], options=options).SerializeToString(), either_engine)
    expected = (estimator.predict_proba if case == "classifier" else estimator.predict)(x).reshape(len(x), -1)
    output = model.outputs[-1]
    assert (output.dtype, output.shape[1]) == ("float32", expected.shape[1])
    for run in (model.run, model.run_rows):
        np.testing.assert_allclose(run({"X": x})[output.name], expected, rtol=1e-5, atol=1e-6)
