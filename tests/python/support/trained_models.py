"""Small models that scikit-learn, XGBoost and LightGBM train and their own converters export."""

import numpy as np
import onnxmltools
import skl2onnx
from lightgbm import LGBMClassifier, LGBMRegressor
from onnxmltools.convert.common.data_types import FloatTensorType
from sklearn import ensemble, linear_model, svm, tree
from xgboost import XGBClassifier, XGBRegressor

FEW = {"n_estimators": 4, "max_depth": 3, "random_state": 0}
LIGHT = FEW | {"verbose": -1, "n_jobs": 1}

# onnxmltools 1.16 writes wrong files for the random forests of XGBoost and LightGBM, and for reg:logistic.
# An extreme base score, or a lopsided sample, leaves a boosted forest with leaves of one sign.
CLASSIFIERS = {
    "tree": lambda: tree.DecisionTreeClassifier(max_depth=3, random_state=0),
    "random forest": lambda: ensemble.RandomForestClassifier(**FEW),
    "extra trees": lambda: ensemble.ExtraTreesClassifier(**FEW),
    "gradient boosting": lambda: ensemble.GradientBoostingClassifier(**FEW),
    "gradient boosting from zero": lambda: ensemble.GradientBoostingClassifier(init="zero", **FEW),
    "histogram boosting": lambda: ensemble.HistGradientBoostingClassifier(max_iter=3),
    "AdaBoost": lambda: ensemble.AdaBoostClassifier(n_estimators=4, random_state=0),
    "logistic regression": linear_model.LogisticRegression,
    "linear SVC": svm.LinearSVC,
    "XGBoost": lambda: XGBClassifier(n_jobs=1, **FEW),
    "XGBoost from below": lambda: XGBClassifier(n_jobs=1, base_score=0.02, learning_rate=0.05, **FEW),
    "XGBoost from above": lambda: XGBClassifier(n_jobs=1, base_score=0.98, learning_rate=0.05, **FEW),
    "XGBoost from a half": lambda: XGBClassifier(n_jobs=1, base_score=0.5, **FEW),
    "LightGBM": lambda: LGBMClassifier(**LIGHT),
    "LightGBM softmax": lambda: LGBMClassifier(objective="multiclass", num_class=2, **LIGHT),
    "LightGBM from zero": lambda: LGBMClassifier(boost_from_average=False, **LIGHT),
}

REGRESSORS = {
    "tree": lambda: tree.DecisionTreeRegressor(max_depth=3, random_state=0),
    "random forest": lambda: ensemble.RandomForestRegressor(**FEW),
    "gradient boosting": lambda: ensemble.GradientBoostingRegressor(**FEW),
    "linear": linear_model.LinearRegression,
    "XGBoost": lambda: XGBRegressor(n_jobs=1, **FEW),
    "LightGBM": lambda: LGBMRegressor(**LIGHT),
    "LightGBM Poisson": lambda: LGBMRegressor(objective="poisson", **LIGHT),
}


def sample(shares, rows=400):
    """Features, and classes in about these shares that depend on them only weakly."""
    rng = np.random.default_rng(len(shares))
    x = rng.normal(size=(rows, 4)).astype(np.float32)
    rank = np.argsort(np.argsort(x[:, 0] - x[:, 1] + 4 * rng.normal(size=rows))) / rows
    return x, np.searchsorted(np.cumsum(shares), rank, side="right")


def exported(model, x):
    library = type(model).__module__.partition(".")[0]
    if library == "sklearn":
        return skl2onnx.to_onnx(model, x[:1], target_opset={"": 17, "ai.onnx.ml": 3})
    convert = onnxmltools.convert_xgboost if library == "xgboost" else onnxmltools.convert_lightgbm
    return convert(model, initial_types=[("X", FloatTensorType([None, x.shape[1]]))], target_opset=15)
