"""LightGBM's text files, against LightGBM itself."""

import json
import re

import numpy as np
import pytest

import inloop
from trained import NAMES, assert_scores, classes, probes, table

lightgbm = pytest.importorskip("lightgbm")
X, Y = table()
SPECIAL = (np.nan, 0, -0.0, 1e-35, -1e-35, 2e-35, -2e-35, np.inf, -np.inf)
LABELS = {
    "binary": classes(Y, 2),
    "multiclass": classes(Y, 3),
    "multiclassova": classes(Y, 3),
    "cross_entropy": 1 / (1 + np.exp(-Y)),
    "cross_entropy_lambda": 1 / (1 + np.exp(-Y)),
    **dict.fromkeys(["poisson", "gamma", "tweedie"], np.exp(Y / 3)),
    **dict.fromkeys(["regression", "regression_l1", "huber", "fair", "quantile", "mape"], Y),
}


def train(objective="regression", x=X, y=None, data=None, **parameters):
    if str(objective).startswith("multi"):
        parameters["num_class"] = 3
    y = LABELS[objective] if y is None else y
    parameters = {"objective": objective, "verbose": -1, "num_threads": 1, "min_data_in_leaf": 5, **parameters}
    return lightgbm.train(parameters, lightgbm.Dataset(x, y, **data or {}), 8)


def check(booster, x=X, special=SPECIAL):
    text = booster.model_to_string()
    features, thresholds = (" ".join(re.findall(f"^{key}=(.*)", text, re.M)) for key in ("split_feature", "threshold"))
    rows = probes(x, zip(map(int, features.split()), map(float, thresholds.split()), strict=True), special)
    assert_scores(text.encode(), rows, booster.predict(rows))
    return text


@pytest.mark.parametrize("objective", LABELS)
def test_objectives(objective):
    check(train(objective))


@pytest.mark.parametrize(
    "objective, parameters",
    [
        ("binary", {"sigmoid": 0.4}),
        ("multiclassova", {"sigmoid": 2.5}),
        ("regression", {"reg_sqrt": True}),
        ("huber", {"reg_sqrt": True}),
        ("regression", {"boosting": "dart", "drop_rate": 0.5}),
        ("regression", {"min_data_in_leaf": 1000}),
        *((kind, {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.6}) for kind in list(LABELS)[:2]),
    ],
)
def test_settings(objective, parameters):
    check(train(objective, **parameters))


def test_ranking_and_a_custom_objective_give_the_raw_score():
    check(train("lambdarank", y=classes(Y, 4), data={"group": [20] * 20}))
    check(train(lambda score, _: (score - Y, np.ones_like(Y)), y=Y))


@pytest.mark.parametrize("parameters", [{}, {"zero_as_missing": True}, {"use_missing": False}], ids=str)
def test_kinds_of_missing_value(parameters):
    rng = np.random.default_rng(1)
    x = np.where(rng.random(X.shape) < 0.2, rng.choice([0, np.nan], X.shape), X).astype("f4")
    check(train(x=x, y=Y + 3 * np.isnan(x[:, 1]) - 3 * (x[:, 1] == 0), **parameters), x)


def test_thresholds_between_two_floats():
    x = (1 + np.arange(400)[:, None] * 2.0**-26).repeat(2, axis=1)
    check(train(x=x), x.astype("f4"))


@pytest.mark.parametrize("count", [3, 70])
def test_categorical_splits(count):
    rng = np.random.default_rng(2)
    x = X.copy()
    x[:, 3] = rng.integers(0, count, len(x))
    y = Y + 5 * rng.normal(size=count)[x[:, 3].astype(int)]
    booster = train(x=x, y=y, data={"categorical_feature": [3]}, min_data_per_group=2, cat_smooth=1)
    assert "cat_threshold" in check(booster, x, (np.nan, -1, -0.5, 0.5, 1.9, 2.5, 31, 32, 1000, 1e20, np.inf))


def test_pandas_categories_are_given_by_their_values():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(X, columns=NAMES)
    frame["hits"] = pandas.Categorical(np.array([22, -11, 211, 13])[classes(Y, 4)])
    booster = train(x=frame, min_data_per_group=2)
    assert_scores(booster.model_to_string().encode(), frame.to_numpy("f4"), booster.predict(frame))


def test_variables_and_classes():
    model = inloop.Model(train("multiclass", data={"feature_name": NAMES}).model_to_string().encode())
    assert (model.inputs[0].name, model.inputs[0].labels) == ("features", NAMES)
    assert (model.outputs[0].name, model.outputs[0].labels) == ("score", ["0", "1", "2"])


def test_refusals():
    text = train().model_to_string()
    cases = {
        "linear trees": train(linear_tree=True).model_to_string(),
        "names no objective": text.replace("objective=regression\n", ""),
        'objective "novel"': text.replace("objective=regression", "objective=novel"),
        "cut short": text[: text.index("Tree=5")],
        "does not fit its 7 trees": text[: text.index("Tree=5")] + text[text.index("Tree=6") :],
        "header runs into a tree": text.replace("Tree=0", "Tre=0"),
        'header has the line "Tree 0"': text.replace("Tree=0", "Tree 0"),
        "header names 3 of its 4": text.replace(" Column_3\n", "\n", 1),
        "cycle": re.sub(r"left_child=-?\d+", "left_child=0", text),
        "reads variable 9 of 4": re.sub(r"split_feature=\d+", "split_feature=9", text),
        "not a valid number": text.replace(".", ","),
        "JSON dump of a LightGBM model": json.dumps(train().dump_model()),
    }
    for message, content in cases.items():
        with pytest.raises(inloop.Error, match=message):
            inloop.Model(content.encode())
