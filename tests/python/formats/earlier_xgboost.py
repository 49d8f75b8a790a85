"""Trains with whichever XGBoost this Python has. Each case leaves its files, and its columns with their scores."""

import numpy as np
import xgboost

import drawn_tables as tables

VERSION = tuple(map(int, xgboost.__version__.split(".")[:2]))


def case(name, seed, objective, kinds=tables.PLAIN, **parameters):
    frame, target = tables.draw(seed, kinds)
    target = {"binary": target > 0, "multi": np.digitize(target, [-1, 1]), "count": np.exp(target / 3)}.get(
        objective.split(":")[0], target
    )
    is_category = np.array([column in tables.categorical(frame) for column in frame])
    options = {"enable_categorical": True} if is_category.any() else {}
    matrix = xgboost.DMatrix(frame, target, **options)
    booster = xgboost.train({"objective": objective, "max_depth": 4, "nthread": 1, **parameters}, matrix, 10)
    endings = ["json"] + ["ubj"] * (VERSION >= (1, 6)) + ["bin"] * (VERSION < (2, 0) and not is_category.any())
    for ending in endings:
        booster.save_model(f"{name}.model.{ending}")
    # A booster that has been trained with dropout goes on dropping, in some versions.
    expected = xgboost.Booster(model_file=f"{name}.model.json").predict(matrix, validate_features=False)
    arrays = tables.as_arrays(frame, use_codes=VERSION < (3, 1))
    np.savez(name, **arrays, expected=expected, is_category=is_category)


for seed, objective in enumerate(["reg:squarederror", "binary:logistic", "binary:logitraw", "binary:hinge"]):
    case(f"plain{seed}", seed, objective)
case("raw", 4, "binary:logitraw", base_score=0.3)
case("counts", 5, "count:poisson", base_score=2)
case("classes", 6, "multi:softprob", num_class=3)
case("dart", 7, "binary:logistic", booster="dart", rate_drop=0.3)
if VERSION >= (1, 6):
    for seed in range(4):
        case(f"categories{seed}", seed, "reg:squarederror", tables.CATEGORIES | tables.PLAIN, tree_method="hist")
if VERSION >= (2, 0):
    case("quantiles", 8, "reg:quantileerror", quantile_alpha=np.array([0.49, 0.5, 0.51]))
