"""Labels and scores of the ai.onnx.ml operators, on both engines: as specified, and as the training libraries give."""

import warnings

import numpy as np
import pytest
from scipy import special
from xgboost import XGBClassifier

import inloop
import trained_models
from ml_models import TRANSFORMS, ml_model

engines = pytest.mark.parametrize("engine", ["native", "ort"])
transforms = pytest.mark.parametrize("transform", TRANSFORMS)
LABELS = [7, -2, 5]
CLASSIFIED = ("int64", "float32")
# Row i reaches leaf i.
ROWS = np.arange(8, dtype=np.float32)[:, None]


def transformed(scores, transform):
    if transform == "SOFTMAX_ZERO":
        terms = np.exp(scores) * (scores != 0)
        with np.errstate(invalid="ignore"):
            return np.nan_to_num(terms / terms.sum(1, keepdims=True), nan=0.5)
    functions = {"NONE": np.asarray, "LOGISTIC": special.expit, "PROBIT": special.ndtri}
    return special.softmax(scores, 1) if transform == "SOFTMAX" else functions[transform](scores)


def assert_scores(actual, raw, transform):
    # The probit is the approximation of ONNX's reference, which is good to 2e-3.
    tolerance = 2e-3 if transform == "PROBIT" else 1e-5
    np.testing.assert_allclose(actual, transformed(raw, transform), rtol=tolerance, atol=1e-6, strict=False)
    assert actual.shape == raw.shape


def leaves(columns, signs):
    """Exact in float32, and with a base still between 0 and 1 if they are positive."""
    values = np.random.default_rng(columns).permutation(np.arange(2, 50, 2))[: 8 * columns].reshape(8, columns) / 64
    return {"positive": values, "negative": -values, "mixed": 4 * values - 1.5}[signs]


def tree(prefix, weights, targets):
    """One tree that gives row i the weights[i], for these targets."""
    branches, ends = list(range(7)), list(range(7, 15))
    return {
        "nodes_treeids": [0] * 15,
        "nodes_nodeids": branches + ends,
        "nodes_modes": ["BRANCH_LEQ"] * 7 + ["LEAF"] * 8,
        "nodes_featureids": [0] * 15,
        "nodes_values": [float(i) for i in branches + ends],
        "nodes_truenodeids": ends[:7] + [0] * 8,
        "nodes_falsenodeids": [*branches[1:], 14] + [0] * 8,
        f"{prefix}_treeids": [0] * weights.size,
        f"{prefix}_nodeids": np.repeat(ends, len(targets)).tolist(),
        f"{prefix}_ids": targets * 8,
        f"{prefix}_weights": weights.ravel().tolist(),
    }


def run(engine, operator, outputs=("float32",), x=ROWS, **attributes):
    model = inloop.Model(ml_model(operator, [x], outputs, **attributes), engine=engine)
    return list(model.run({"x0": x}).values())


def signs_for(transform):
    return ["positive"] if transform == "PROBIT" else ["positive", "negative", "mixed"]


@engines
@transforms
@pytest.mark.parametrize("base", [[], [0.125], [0.125, 0.125]], ids=len)
def test_one_score_for_two_classes(engine, transform, base):
    for signs in signs_for(transform):
        weights = leaves(1, signs)
        settings = {"post_transform": transform, "base_values": base or None, **tree("class", weights, [0])}
        label, scores = run(engine, "TreeEnsembleClassifier", CLASSIFIED, classlabels_int64s=LABELS[:2], **settings)
        s = weights + sum(base[:1])
        is_probability = signs == "positive" and transform in ("NONE", "PROBIT")
        raw = np.hstack([is_probability - s, s])
        assert_scores(scores, raw, transform)
        assert label.tolist() == np.take(LABELS, raw.argmax(1)).tolist()


@engines
@transforms
@pytest.mark.parametrize("bases", ["none", "one", "each"])
@pytest.mark.parametrize(("classes", "scored"), [(2, [0, 1]), (3, [0, 1, 2]), (3, [0, 2]), (3, [1])], ids=str)
def test_a_score_for_each_class(engine, classes, scored, bases, transform):
    base = {"none": [], "one": [1 / 64], "each": [1 / 64, 9 / 64, 5 / 64][:classes]}[bases]
    if transform == "PROBIT" and not base and len(scored) < classes:
        base = [1 / 64]  # The probit of 0 is infinite.
    for signs in signs_for(transform):
        raw = np.zeros((8, classes))
        raw[:, scored] = leaves(len(scored), signs)
        settings = {"post_transform": transform, "base_values": base or None, **tree("class", raw[:, scored], scored)}
        labels = LABELS[:classes]
        label, scores = run(engine, "TreeEnsembleClassifier", CLASSIFIED, classlabels_int64s=labels, **settings)
        raw += base or 0
        assert_scores(scores, raw, transform)
        assert label.tolist() == np.take(LABELS, transformed(raw, transform).argmax(1)).tolist()


@engines
@pytest.mark.parametrize("signs", ["positive", "mixed"])
def test_a_margin_for_the_second_class_alone(engine, signs):
    weights = leaves(1, signs)
    settings = {"post_transform": "LOGISTIC", "classlabels_int64s": LABELS[:2], **tree("class", weights, [1])}
    label, scores = run(engine, "TreeEnsembleClassifier", CLASSIFIED, **settings)
    assert_scores(scores, np.hstack([0 * weights, weights]), "LOGISTIC")
    assert label.tolist() == np.where(weights[:, 0] > 0, LABELS[1], LABELS[0]).tolist()


@engines
@transforms
@pytest.mark.parametrize("has_base", [False, True])
@pytest.mark.parametrize("targets", [1, 2, 3])
def test_tree_regressor(engine, targets, has_base, transform):
    base = [1 / 64, 9 / 64, 5 / 64][:targets] if has_base else None
    for signs in signs_for(transform):
        weights = leaves(targets, signs)
        settings = {"post_transform": transform, "base_values": base, **tree("target", weights, list(range(targets)))}
        (scores,) = run(engine, "TreeEnsembleRegressor", n_targets=targets, **settings)
        assert_scores(scores, weights + (base or 0), transform)


@engines
@transforms
@pytest.mark.parametrize("targets", [1, 2])
def test_tree_ensemble(engine, targets, transform):
    """Each target has a stump."""
    weights = leaves(targets, signs_for(transform)[-1])[:2].astype(np.float32)
    each = list(range(targets))
    (scores,) = run(
        engine,
        "TreeEnsemble",
        x=ROWS[:2],
        version=5,
        n_targets=targets,
        post_transform=TRANSFORMS.index(transform),
        tree_roots=each,
        nodes_modes=np.zeros(targets, np.uint8),
        nodes_featureids=[0] * targets,
        nodes_splits=np.zeros(targets, np.float32),
        nodes_truenodeids=each,
        nodes_falsenodeids=[targets + i for i in each],
        nodes_trueleafs=[1] * targets,
        nodes_falseleafs=[1] * targets,
        leaf_targetids=each * 2,
        leaf_weights=weights.ravel(),
    )
    assert_scores(scores, weights, transform)


@engines
@transforms
@pytest.mark.parametrize("targets", [1, 2, 3])
def test_linear_regressor(engine, targets, transform):
    weights = leaves(targets, signs_for(transform)[-1])
    settings = {"coefficients": weights.T.ravel().tolist(), "intercepts": [1 / 64] * targets, "targets": targets}
    (scores,) = run(engine, "LinearRegressor", x=np.eye(8, dtype=np.float32), post_transform=transform, **settings)
    assert_scores(scores, weights + 1 / 64, transform)


@engines
@pytest.mark.parametrize("transform", TRANSFORMS[:4])
@pytest.mark.parametrize(("sums", "classes"), [(1, 2), (2, 2), (3, 3)])
def test_linear_classifier(engine, sums, classes, transform):
    weights = leaves(sums, "mixed")
    settings = {"coefficients": weights.T.ravel().tolist(), "intercepts": [1 / 64] * sums, "post_transform": transform}
    x = np.eye(8, dtype=np.float32)
    label, scores = run(engine, "LinearClassifier", CLASSIFIED, x, classlabels_ints=LABELS[:classes], **settings)
    raw = weights + 1 / 64 if sums == classes else (weights + 1 / 64) * [-1, 1]
    assert_scores(scores, raw, transform)
    assert label.tolist() == np.take(LABELS, raw.argmax(1)).tolist()


def assert_as_trained(model, x):
    """Returns the file's nodes."""
    exported = trained_models.exported(model, x)
    for engine in ("auto", "ort"):
        *label, scores = inloop.Model(exported.SerializeToString(), engine=engine).run({"X": x}).values()
        if label:
            assert label[0].tolist() == model.predict(x).tolist(), engine
        method = next(name for name in ("predict_proba", "decision_function", "predict") if hasattr(model, name))
        expected = getattr(model, method)(x).reshape(len(x), -1)
        # A model that met one class may still give two probabilities, and a binary one a single margin.
        shared = expected[:, : scores.shape[1]] if scores.shape[1] == 1 else expected
        np.testing.assert_allclose(scores[:, -shared.shape[1] :], shared, atol=1e-5, err_msg=engine)
    return exported.graph.node


def trained(make, x, y):
    with warnings.catch_warnings(action="ignore"):
        return make().fit(x, y)


libraries = pytest.mark.xdist_group("training")  # Importing them takes seconds.


@libraries
@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.12, 0.88], [0.3, 0.3, 0.4]], ids=str)
@pytest.mark.parametrize("name", trained_models.CLASSIFIERS)
def test_exported_classifier(name, shares):
    x, y = trained_models.sample(shares)
    assert_as_trained(trained(trained_models.CLASSIFIERS[name], x, y), x)


@libraries
@pytest.mark.parametrize("name", ["random forest", "XGBoost", "XGBoost from below", "LightGBM"])
def test_exported_classifier_that_met_one_class(name):
    x, y = trained_models.sample([1])
    assert_as_trained(trained(trained_models.CLASSIFIERS[name], x, y), x)


@libraries
@pytest.mark.parametrize("name", ["random forest", "gradient boosting from zero", "logistic regression"])
@pytest.mark.parametrize("labels", [[4, 9], ["light", "b"], ["light", "c", "b"]], ids=str)
def test_exported_classifier_with_other_labels(name, labels):
    x, y = trained_models.sample([1 / len(labels)] * len(labels))
    assert_as_trained(trained(trained_models.CLASSIFIERS[name], x, np.take(labels, y)), x)


@libraries
def test_boosted_classifier_with_no_negative_leaf():
    x, y = trained_models.sample([0.5, 0.5])
    (node,) = assert_as_trained(trained(trained_models.CLASSIFIERS["XGBoost from below"], x, y), x)
    assert min(next(a.floats for a in node.attribute if a.name == "class_weights")) > 0


@libraries
@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.12, 0.88]], ids=str)
def test_softmax_over_two_classes(shares):
    x, y = trained_models.sample(shares)
    model = XGBClassifier(objective="multi:softprob", num_class=2, n_jobs=1, **trained_models.FEW).fit(x, y)
    exported = trained_models.exported(model, x).SerializeToString()
    for engine in ("native", "ort"):
        label, scores = inloop.Model(exported, engine=engine).run({"X": x}).values()
        np.testing.assert_allclose(scores, model.predict_proba(x), atol=1e-6)
        assert label.tolist() == model.predict_proba(x).argmax(1).tolist()


@libraries
@pytest.mark.parametrize("name", trained_models.REGRESSORS)
def test_exported_regressor(name):
    x, y = trained_models.sample([0.5, 0.5])
    assert_as_trained(trained(trained_models.REGRESSORS[name], x, y / 2 + 0.2), x)
