"""Draw a table, train, save, and score that table through each container and front end: the library's own scores."""

import pickle
import subprocess
from pathlib import Path

import awkward as ak
import numpy as np
import pytest

import front_ends as ends
import inloop
from command import needs_command
from installs import SUPPORT, bare, environment

pandas, pyarrow, polars, uproot = map(pytest.importorskip, ["pandas", "pyarrow", "polars", "uproot"])
xgboost, lightgbm, dask_awkward = map(pytest.importorskip, ["xgboost", "lightgbm", "dask_awkward"])
tables = pytest.importorskip("drawn_tables")

NUMBERS = tables.PLAIN | tables.NULLABLE | tables.CATEGORIES
libraries = pytest.mark.parametrize("library", ["XGBoost", "LightGBM"])


def seeds(quick, in_all):
    return [*range(quick), *(pytest.param(seed, marks=pytest.mark.deep) for seed in range(quick, in_all))]


def train(library, frame, target, folder, seed):
    """The file, and the library's scores."""
    if library == "XGBoost":
        fitted = xgboost.XGBRegressor(n_estimators=12, max_depth=4, n_jobs=1, enable_categorical=True)
        path = folder / ("model.json" if seed % 2 else "model.ubj")
        fitted.fit(frame, target).save_model(path)
    else:
        fitted = lightgbm.LGBMRegressor(n_estimators=12, n_jobs=1, min_data_per_group=5, verbose=-1)
        path = folder / "model.txt"
        fitted.fit(frame, target).booster_.save_model(path)
    return path, fitted.predict(frame)


def assert_close(got, expected, where):
    np.testing.assert_allclose(np.array(list(got), "f8"), expected, rtol=1e-5, atol=1e-5, err_msg=where)


def typed_containers(frame):
    """Those that have categories and nulls of their own."""
    table = pyarrow.Table.from_pandas(frame, preserve_index=False)
    yield "pandas", frame
    yield "a dict of series", dict(frame.items())
    yield "Arrow", table
    yield "Arrow in pieces", pyarrow.concat_tables([table[:3], table[3:5], table[5:]])
    yield "pandas on Arrow", table.to_pandas(types_mapper=pandas.ArrowDtype)


def containers_of_values(frame, folder):
    """In these a category may become a plain column."""
    frame.to_parquet(folder / "events.parquet")
    yield "Parquet", pytest.importorskip("pyarrow.parquet").read_table(folder / "events.parquet")
    yield "Polars", polars.read_parquet(folder / "events.parquet")
    yield "objects", frame.astype(object)


def plain_containers(arrays, folder):
    yield "a dict", arrays
    yield "Awkward", ak.Array(arrays)
    yield "dask-awkward", dask_awkward.from_awkward(ak.Array(arrays), 2)
    yield "a structured array", np.rec.fromarrays(arrays.values(), names=list(arrays))
    with uproot.open(write_tree(arrays, folder)) as file:
        yield "uproot", file["Events"]


def write_tree(arrays, folder):
    with uproot.recreate(folder / "events.root") as file:
        file.mktree("Events", arrays)
    return folder / "events.root"


def check_containers(containers, model, expected):
    for name, events in containers:
        scores = inloop.score(events, model)
        assert_close(scores.compute() if name == "dask-awkward" else scores, expected, name)


def with_categories(library, path, frame):
    """For plain columns: LightGBM's file does not say which variables were categories."""
    return inloop.Model(path, **{"categories": tables.categorical(frame)} if library == "LightGBM" else {})


@libraries
@pytest.mark.parametrize("seed", seeds(8, 60))
def test_tables(tmp_path, library, seed):
    frame, target = tables.draw(seed, NUMBERS | tables.STRINGS)
    path, expected = train(library, frame, target, tmp_path, seed)
    model = inloop.Model(path, "ort" if seed % 4 == 3 else "native")
    check_containers(typed_containers(frame), model, expected)
    check_containers(containers_of_values(frame, tmp_path), with_categories(library, path, frame), expected)
    other = tables.rearranged(frame, seed)
    check_containers(typed_containers(other), pickle.loads(pickle.dumps(model)), expected[other.index])


@libraries
@pytest.mark.parametrize("seed", seeds(4, 30))
def test_arrays(tmp_path, library, seed):
    frame, target = tables.draw(100 + seed, NUMBERS)
    path, expected = train(library, frame, target, tmp_path, seed)
    model, arrays = with_categories(library, path, frame), tables.as_arrays(frame)
    check_containers(plain_containers(arrays, tmp_path), model, expected)
    rows = np.column_stack(list(arrays.values())).astype("f8")
    backwards = pandas.DataFrame(arrays).iloc[:, ::-1]
    for name, given in [("rows", rows), ("a frame", backwards)]:
        assert_close(model.run(given)["score"][:, 0], expected, name)
        assert_close(model.run_rows(given, threads=2)["score"][:, 0], expected, name)
    jets = ak.unflatten(ak.Array(dict(backwards.items())), [100, 0, tables.ROWS - 100])
    assert_close(ak.flatten(inloop.score(jets, model)), expected, "jets")
    assert_close(ak.flatten(model.run_rows(jets)["score"]), expected, "rows of jets")


def check_front_ends(root, file, model, expected, folder):
    frame = root.RDataFrame("Events", str(file))
    scores = ends.by_define(root, frame, model, None, {})
    assert_close(scores, expected, "define")
    ends.assert_same_bits(ends.by_apply(root, file, model, None, {}, folder / "out.root"), scores)
    with uproot.open(file) as opened:
        ends.assert_same_bits(inloop.score(opened["Events"], model).tolist(), scores)


@needs_command
@libraries
@pytest.mark.parametrize("seed", seeds(1, 10))
def test_front_ends(root, tmp_path, library, seed):
    frame, target = tables.draw(200 + seed, NUMBERS, 8)
    path, expected = train(library, frame, target, tmp_path, seed)
    file = write_tree(tables.as_arrays(frame), tmp_path)
    check_front_ends(root, file, with_categories(library, path, frame), expected, tmp_path)


@libraries
def test_strings_of_a_frame(root, tmp_path, library):
    frame = pandas.DataFrame({"kind": pandas.Categorical(["mu", "τ", "e"] * 100)})
    path, expected = train(library, frame, [0, 5, 1] * 100, tmp_path, 0)
    events = root.RDataFrame(3).Define("kind", 'std::string(rdfentry_ == 0 ? "mu" : rdfentry_ == 1 ? "τ" : "e")')
    assert_close(ends.by_define(root, events, path, None, {}), expected[:3], "define")


EXPRESSIONS = ["x/k", "log(x)", "sqrt(y)", "k%3", "Sum$(v*(v>0))", "Max$(v)", "Alt$(v[1],-9)", "n", "u>100", "r:=x^2-y"]


@needs_command
@pytest.mark.parametrize("seed", seeds(1, 6))
def test_tmva(root, tmp_path, seed):
    training = pytest.importorskip("tmva_training")
    rng = np.random.default_rng(seed)
    counts = rng.integers(0, 4, 600)
    events = {"x": rng.normal(size=600).astype("f4"), "y": rng.normal(size=600), "k": rng.integers(-3, 4, 600, "i4")}
    events |= {"u": rng.integers(0, 256, 600, "u1"), "v": ak.unflatten(rng.normal(size=counts.sum()), counts)}
    events |= {"n": counts.astype("i2"), "id": np.arange(600, dtype="i4")}
    variables = [EXPRESSIONS[i] for i in rng.permutation(len(EXPRESSIONS))[:7]]
    file = write_tree(events, tmp_path)
    methods = ["BDT:BoostType=Grad:NTrees=20", "BDT:NTrees=10", "MLP:NCycles=5:VarTransform=N:NeuronType=sigmoid"]
    for path, (ids, expected) in training.train_and_test(file, variables, "x + y / 2 + Sum$(v) > 0", methods):
        assert len(ids) > 250
        scores = inloop.score(events, path)
        assert_close(scores[ids], expected, path.name)
        assert_close(inloop.score(ak.to_arrow_table(ak.Array(events)), path), scores, "Arrow")
    check_front_ends(root, file, inloop.Model(path), scores, tmp_path)


@pytest.mark.deep
@pytest.mark.parametrize("version", ["1.0.2", "1.2.1", "1.3.3", "1.5.2", "1.6.2", "1.7.6", "2.0.3", "2.1.4", "3.1.3"])
def test_earlier_xgboost(tmp_path, version):
    prefix = environment("for-xgboost", "python=3.10", "pip", "numpy<1.24", "pandas<2", "scipy", "setuptools<80")
    python = [*bare(PYTHONPATH=f"{tmp_path}/site:{SUPPORT}"), prefix / "bin" / "python"]
    install = ["-m", "pip", "install", "--quiet", "--no-deps", "--target", tmp_path / "site"]
    subprocess.run([*python, *install, f"xgboost{'-cpu' * (version > '2.1')}=={version}"], check=True)
    subprocess.run([*python, Path(__file__).with_name("earlier_xgboost.py")], cwd=tmp_path, check=True)
    cases = sorted(tmp_path.glob("*.npz"))
    assert len(cases) >= 8
    for case in cases:
        arrays = dict(np.load(case))
        expected, is_category = arrays.pop("expected"), arrays.pop("is_category")
        for path in tmp_path.glob(f"{case.stem}.model.*"):
            if version.startswith("1.3") and path.suffix == ".bin" and b"logitraw" in path.read_bytes():
                with pytest.raises(inloop.Error, match="does not say which wrote it"):
                    inloop.Model(path)
                continue
            model = inloop.Model(path)
            scores = inloop.score(arrays, model, None if model.inputs[0].labels else list(arrays))
            assert_close(scores, expected, path.name)
            if is_category.any() and version < "3.1" and model.inputs[0].labels:
                name = list(arrays)[is_category.argmax()]
                with pytest.raises(inloop.Error, match="cat.codes"):
                    inloop.score(arrays | {name: pandas.Categorical(arrays[name] + 5)}, model)
