"""TMVA, XGBoost and LightGBM as peers: loading their own files, and scoring a table on one thread."""

import gzip
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

Predict = Callable[[np.ndarray], Any]

READER = """
#include <TMVA/Reader.h>
struct BenchReader {
  BenchReader(const std::string& path, const std::vector<std::string>& variables,
              const std::vector<std::string>& spectators)
      : row(variables.size() + 1) {
    for (std::size_t i = 0; i < variables.size(); ++i) reader.AddVariable(variables[i], &row[i]);
    for (const auto& name : spectators) reader.AddSpectator(name, &row.back());
    method = dynamic_cast<TMVA::MethodBase*>(reader.BookMVA("method", path));
  }
  std::vector<float> predict(const float* x, std::size_t rows) {
    std::vector<float> scores;
    for (; rows > 0; --rows, x += row.size() - 1) {
      std::copy_n(x, row.size() - 1, row.begin());
      if (method->DoRegression() || method->DoMulticlass()) {
        const auto& all =
            method->DoRegression() ? reader.EvaluateRegression(method) : reader.EvaluateMulticlass(method);
        scores.insert(scores.end(), all.begin(), all.end());
      } else {
        scores.push_back(reader.EvaluateMVA(method));
      }
    }
    return scores;
  }
  std::vector<float> row;
  TMVA::Reader reader{"Silent"};
  TMVA::MethodBase* method;
};
"""


@dataclass(frozen=True)
class Library:
    name: str
    #: Does what is no part of loading, and returns the function that loads.
    loader: Callable[[Path], Callable[[], Predict]]


@cache
def _root() -> Any:
    import ROOT

    ROOT.gInterpreter.Declare(READER)
    return ROOT


def _tmva(path: Path) -> Callable[[], Predict]:
    setup = ElementTree.fromstring(path.read_bytes())
    names = [[e.attrib["Expression"] for e in setup.findall(f"{kind}s/{kind}")] for kind in ("Variable", "Spectator")]

    def load() -> Predict:
        reader = _root().BenchReader(str(path), *names)
        return lambda x: reader.predict(x, len(x))

    return load


def _xgboost(path: Path) -> Callable[[], Predict]:
    import xgboost

    def load() -> Predict:
        with warnings.catch_warnings(action="ignore"):
            booster = xgboost.Booster({"nthread": 1}, model_file=path)
        return lambda x: booster.inplace_predict(x, validate_features=False)

    return load


def _lightgbm(path: Path) -> Callable[[], Predict]:
    import lightgbm

    def load() -> Predict:
        booster = lightgbm.Booster(model_file=path)
        return lambda x: booster.predict(x, num_threads=1)

    return load


LIBRARIES = {
    "TMVA": Library("TMVA::Reader", _tmva),
    "XGBoost": Library("XGBoost", _xgboost),
    "LightGBM": Library("LightGBM", _lightgbm),
}


def unpacked(path: Path, folder: Path) -> Path:
    """The libraries read neither gzip nor white space before XML."""
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    plain = folder / path.name.removesuffix(".gz")
    plain.write_bytes(content.lstrip() if plain.suffix == ".xml" else content)
    return plain


def trained(folder: Path, rounds: int) -> list[Path]:
    """A forest from XGBoost and one from LightGBM, on seeded data."""
    import lightgbm
    import xgboost

    paths = [folder / f"xgboost_{rounds}.json", folder / f"lightgbm_{rounds}.txt"]
    if not all(path.exists() for path in paths):
        rng = np.random.default_rng(0)
        x = rng.normal(size=(5000, 16)).astype(np.float32)
        y = np.sin(x @ rng.normal(size=16)) + x[:, 0] * x[:, 1] + rng.normal(size=len(x))
        xgboost.train({"max_depth": 6, "eta": 0.02}, xgboost.DMatrix(x, y), rounds).save_model(paths[0])
        lightgbm.train({"learning_rate": 0.02, "verbose": -1}, lightgbm.Dataset(x, y), rounds).save_model(paths[1])
    return paths
