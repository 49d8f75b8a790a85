"""The ai.onnx.ml operators other than forests on the native engine, against ONNX Runtime.

test_ml_scores.py has the cases of a single score, which it gets wrong.
"""

import numpy as np
import pytest

import inloop
from ml_models import TRANSFORMS, assert_agrees, ml_model

any_number = pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "int64"])


def table(*shape, dtype="float32"):
    return np.random.default_rng(0).normal(0, 3, shape).astype(dtype)


def weights(count):
    return np.random.default_rng(count).normal(0, 0.2, count).tolist()


@any_number
@pytest.mark.parametrize("count", [1, 4])
@pytest.mark.parametrize("shape", [(4,), (6, 4)])
def test_scaler(shape, count, dtype):
    assert_agrees("Scaler", [table(*shape, dtype=dtype)], offset=weights(count), scale=weights(count + 1)[1:])


def test_scaler_subtracts_a_large_offset_in_the_input_precision():
    assert_agrees("Scaler", [table(6, 1, dtype="float64") + 1e7], offset=[1e7], scale=[2.0])


@any_number
@pytest.mark.parametrize("norm", ["MAX", "L1", "L2"])
def test_normalizer(norm, dtype):
    x = table(6, 4, dtype=dtype)
    x[1], x[2] = 0, -np.abs(x[2]) - 1
    assert_agrees("Normalizer", [x], norm=norm)
    assert_agrees("Normalizer", [x[0]], norm=norm)


@any_number
@pytest.mark.parametrize("transform", TRANSFORMS[:4])
@pytest.mark.parametrize(("scores", "labels"), [(2, [3, 8]), (3, [3, 8, -1])])
def test_linear_classifier(scores, labels, transform, dtype):
    settings = {"coefficients": weights(4 * scores), "intercepts": weights(scores), "classlabels_ints": labels}
    x = table(30, 4, dtype=dtype)
    assert_agrees("LinearClassifier", [x], ["int64", "float32"], post_transform=transform, **settings)


@pytest.mark.parametrize("transform", TRANSFORMS[:4])
@pytest.mark.parametrize("intercepts", [False, True])
@pytest.mark.parametrize("targets", [2, 3])
def test_linear_regressor(targets, intercepts, transform):
    settings = {"coefficients": weights(4 * targets), "intercepts": weights(targets) if intercepts else None}
    assert_agrees("LinearRegressor", [table(30, 4)], targets=targets, post_transform=transform, **settings)


@any_number
def test_feature_vectorizer_pads_and_cuts(dtype):
    inputs = [table(3, *shape, dtype=dtype) for shape in [(2,), (1,), (4,), (2, 2)]]
    assert_agrees("FeatureVectorizer", inputs, inputdimensions=[2, 3, 2, 4])


@any_number
@pytest.mark.parametrize("shape", [(5,), (3, 5), (3, 2, 5)])
def test_array_feature_extractor(shape, dtype):
    assert_agrees("ArrayFeatureExtractor", [table(*shape, dtype=dtype), np.array([4, 0, 0])], [dtype])


@pytest.mark.parametrize("index", [5, -6])
def test_array_feature_extractor_checks_its_index(index):
    x, indices = table(3, 5), np.array([index])
    model = inloop.Model(ml_model("ArrayFeatureExtractor", [x, indices]), engine="native")
    with pytest.raises(inloop.Error, match="index"):
        model.run({"x0": x, "x1": indices})


def test_binarizer():
    assert_agrees("Binarizer", [table(6, 4).round()], threshold=2.0)


@pytest.mark.parametrize("count", [1, 4])
@pytest.mark.parametrize("missing", [np.nan, 1.0])
def test_imputer(missing, count):
    x = table(6, 4).round()
    x[::2, 1:] = missing
    assert_agrees("Imputer", [x], replaced_value_float=missing, imputed_value_floats=weights(count))


def test_imputer_of_integers():
    assert_agrees("Imputer", [table(6, 2, dtype="int64")], ["int64"], imputed_value_int64s=[50, 60])


@any_number
def test_one_hot_encoder(dtype):
    assert_agrees("OneHotEncoder", [table(20, 2, dtype=dtype if dtype != "int32" else "int64")], cats_int64s=[0, 3, -1])


@pytest.mark.parametrize(("kind", "dtype"), [("int64", "int64"), ("float", "float32")])
def test_label_encoder(kind, dtype):
    cast = int if kind == "int64" else float
    settings = {"keys_int64s": [3, 0, -1], f"values_{kind}s": list(map(cast, [7, 8, 9])), f"default_{kind}": cast(-5)}
    assert_agrees("LabelEncoder", [table(20, 2, dtype="int64")], [dtype], **settings)
