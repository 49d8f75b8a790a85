"""XGBoost's JSON, UBJSON and old binary files, against XGBoost itself."""

import json
import pickle

import numpy as np
import pytest

import inloop
from trained import NAMES, assert_scores, classes, probes, scores, table
from xgboost_binary import old_binary

xgboost = pytest.importorskip("xgboost")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
X, Y = table()
X[np.random.default_rng(1).random(X.shape) < 0.1] = np.nan
LABELS = {
    **dict.fromkeys(["binary:logistic", "binary:logitraw", "binary:hinge", "reg:logistic"], classes(Y, 3) // 2),
    **dict.fromkeys(["multi:softprob", "multi:softmax", "rank:pairwise", "rank:ndcg"], classes(Y, 3)),
    **dict.fromkeys(["count:poisson", "reg:gamma", "reg:tweedie", "reg:squaredlogerror"], np.exp(Y / 3)),
    **dict.fromkeys(["reg:squarederror", "reg:absoluteerror", "reg:pseudohubererror", "survival:cox"], Y + 10),
}


def train(objective="reg:squarederror", x=X, y=None, data=None, **parameters):
    if objective.startswith("multi"):
        parameters["num_class"] = 3
    matrix = xgboost.DMatrix(x, LABELS[objective] if y is None else y, **data or {})
    return xgboost.train({"objective": objective, "max_depth": 4, "nthread": 1, **parameters}, matrix, 8)


def as_dict(booster):
    return json.loads(booster.save_raw("json"))


def trees_of(model):
    booster = model["learner"]["gradient_booster"]
    return booster.get("gbtree", booster)["model"]


def encoded(model):
    return json.dumps(model).encode()


def rows_for(booster, x=X, special=(np.nan,)):
    trees = trees_of(as_dict(booster))["trees"]
    cuts = [cut for tree in trees for cut in zip(tree["split_indices"], tree["split_conditions"], strict=True)]
    return probes(x, [cut for cut in cuts if cut[0] < x.shape[1]], special)


def check(booster, x=X, special=(np.nan,)):
    rows = rows_for(booster, x, special)
    for kind in ("json", "ubj"):
        assert_scores(bytes(booster.save_raw(kind)), rows, booster.inplace_predict(rows))


@pytest.mark.parametrize("objective", LABELS)
@pytest.mark.parametrize("base_score", [None, 0.3])
def test_objectives(objective, base_score):
    check(train(objective, base_score=base_score))


def test_sums_have_the_bits_of_xgboost():
    booster = train()
    assert np.array_equal(scores(bytes(booster.save_raw()), X)[:, 0], booster.inplace_predict(X))


@pytest.mark.parametrize(
    "parameters",
    [
        {"booster": "dart", "rate_drop": 0.5},
        {"num_parallel_tree": 3, "subsample": 0.7},
        {"tree_method": "exact", "gamma": 5},
        {"grow_policy": "lossguide", "max_depth": 0, "max_leaves": 40},
        {"min_child_weight": 1000},
    ],
    ids=str,
)
@pytest.mark.parametrize("objective", ["binary:logistic", "multi:softprob"])
def test_ways_to_grow_trees(objective, parameters):
    check(train(objective, **parameters))


@pytest.mark.parametrize("strategy", ["one_output_per_tree", "multi_output_tree"])
def test_several_targets(strategy):
    check(train(y=np.stack([Y, 5 - Y**2], axis=1), multi_strategy=strategy))
    check(train("binary:logistic", y=np.stack([Y > 0, Y > 1], axis=1), multi_strategy=strategy))
    check(train("multi:softprob", multi_strategy=strategy))


@pytest.mark.parametrize("alpha", [0.3, [0.45, 0.5, 0.55]], ids=str)
def test_quantiles(alpha):
    check(train("reg:quantileerror", y=Y, quantile_alpha=alpha))


@pytest.mark.parametrize("count", [3, 70])
def test_categorical_splits(count):
    rng = np.random.default_rng(2)
    x = X.copy()
    x[:, 3] = rng.integers(0, count, len(x))
    y = Y + 5 * rng.normal(size=count)[x[:, 3].astype(int)]
    x[::9, 3] = np.nan
    booster = train(x=x, y=y, data={"feature_types": list("qqqc"), "enable_categorical": True})
    assert trees_of(as_dict(booster))["trees"][0]["categories"]
    check(booster, x, (np.nan, -1, -0.5, 0.5, 1.9, 2.5, 31, 32, 1000, 1e20))

    # Versions before 2.1 wrote NaN, which is not JSON, as such a split's threshold.
    model = as_dict(booster)
    for tree in trees_of(model)["trees"]:
        for node in tree["categories_nodes"]:
            tree["split_conditions"][node] = np.nan
    assert_scores(encoded(model), x, booster.inplace_predict(x))


def test_pandas_names_and_categories():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(X, columns=["jet pt", "η", "m/GeV", "id"])
    frame["id"] = pandas.Categorical(np.array([22, -11, 211, 13])[classes(Y, 4)])
    booster = train(x=frame, data={"enable_categorical": True})
    for kind in ("json", "ubj"):
        assert_scores(bytes(booster.save_raw(kind)), frame.to_numpy("f4"), booster.inplace_predict(frame))
        assert inloop.Model(bytes(booster.save_raw(kind))).inputs[0].labels == list(frame.columns)


@pytest.mark.parametrize("spelling", ["0.25", "2.5E-1", "[2.5E-1]", "0.250000", 0.25, [0.25]], ids=repr)
def test_spellings_of_base_score(spelling):
    booster = train("binary:logistic", base_score=0.25)
    model = as_dict(booster)
    model["learner"]["learner_model_param"]["base_score"] = spelling
    assert_scores(encoded(model), X, booster.inplace_predict(X))


def test_dart_as_versions_before_3_3_wrote_it():
    booster = train(booster="dart", rate_drop=0.5)
    model = as_dict(booster)
    inner = model["learner"]["gradient_booster"]
    if inner["name"] != "dart":
        weights = inner["model"].pop("weight_drop")
        model["learner"]["gradient_booster"] = {"name": "dart", "gbtree": inner, "weight_drop": weights}
    assert_scores(encoded(model), X, booster.inplace_predict(X))


def test_missing_value_and_classes_that_the_wrapper_recorded():
    x = np.nan_to_num(X, nan=-999)
    booster = train("multi:softprob", x, data={"missing": -999})
    booster.set_attr(scikit_learn=json.dumps({"missing": -999, "gamma": np.nan, "classes_": [0, 4, 5]}))
    assert_scores(bytes(booster.save_raw()), x, booster.inplace_predict(x, missing=-999))
    assert inloop.Model(bytes(booster.save_raw())).outputs[0].labels == ["0", "4", "5"]


@pytest.mark.parametrize("objective, parallel", [("binary:logistic", 1), ("multi:softprob", 2), ("reg:gamma", 2)])
def test_rounds(objective, parallel):
    booster = train(objective, num_parallel_tree=parallel, base_score=0.5)
    booster.set_attr(best_iteration="4", best_ntree_limit=str(5 * parallel))
    new, old = as_dict(booster), as_dict(booster)
    del trees_of(old)["iteration_indptr"], trees_of(old)["gbtree_model_param"]["num_parallel_tree"]
    for content in (encoded(new), encoded(old), old_binary(new, 0.5, 1)):
        with pytest.raises(inloop.Error, match='best_iteration=4.*rounds="all" or rounds="best"'):
            inloop.Model(content)
        assert_scores(content, X, booster.inplace_predict(X), rounds="all")
        assert_scores(content, X, booster.inplace_predict(X, iteration_range=(0, 5)), rounds="best")
    best = inloop.Model(encoded(new), rounds="best")
    assert np.array_equal(
        pickle.loads(pickle.dumps(best)).run({"features": X})["score"], best.run({"features": X})["score"]
    )

    booster.set_attr(best_iteration="7", best_ntree_limit=None)
    for rounds in (None, "best"):
        assert_scores(bytes(booster.save_raw()), X, booster.inplace_predict(X), rounds=rounds)
    with pytest.raises(inloop.Error, match='rounds must be one of "all", "best"'):
        inloop.Model(encoded(new), rounds=5)


@pytest.mark.parametrize("parameters", [{}, {"booster": "dart", "rate_drop": 0.5}], ids=str)
@pytest.mark.parametrize(
    "objective, margin", [("binary:logistic", -np.log(3)), ("count:poisson", -np.log(4)), ("multi:softprob", 0.25)]
)
def test_old_binary_format(objective, margin, parameters):
    booster = train(objective, base_score=0.25, **parameters)
    rows = rows_for(booster)
    for content in (old_binary(as_dict(booster), 0.25, 1), old_binary(as_dict(booster), margin, 0)):
        assert_scores(content, rows, booster.inplace_predict(rows))


def test_refusals():
    booster = train(data={"feature_names": NAMES})
    text = booster.save_raw("json").decode()
    looped = as_dict(booster)
    trees_of(looped)["trees"][2]["left_children"][1] = 0
    cases = {
        'booster "gblinear"': train(booster="gblinear").save_raw(),
        'objective "reg:novel"': text.replace("reg:squarederror", "reg:novel").encode(),
        "text dump of XGBoost trees, which has no objective": ("booster[0]:\n" + booster.get_dump()[0]).encode(),
        "JSON dump of XGBoost trees": f"[{booster.get_dump(dump_format='json')[0]}]".encode(),
        "pickle of an XGBoost model.*save_model": pickle.dumps(booster),
        "configuration of an XGBoost model": booster.save_config().encode(),
        "JSON is cut short": text[:-100].encode(),
        "UBJSON is cut short": booster.save_raw("ubj")[:-100],
        "file is cut short": old_binary(as_dict(booster), 0.5, 1)[:-100],
        "tree 2 has a cycle": encoded(looped),
    }
    for message, content in cases.items():
        with pytest.raises(inloop.Error, match=message):
            inloop.Model(bytes(content))
