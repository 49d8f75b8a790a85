"""The names, categories and missing values of a forest's variables. test_round_trips.py draws them at random."""

import json

import numpy as np
import pytest

import inloop
import small_formats

pandas, xgboost, lightgbm = map(pytest.importorskip, ["pandas", "xgboost", "lightgbm"])
X = np.random.default_rng(0).normal(size=(300, 3)).astype("f4")
libraries = pytest.mark.parametrize("library", ["XGBoost", "LightGBM"])


def train(library, table, target=None, **options):
    """The file's contents, and the library's scores for the table."""
    target = X @ [1, 2, 3] if target is None else target
    if library == "XGBoost":
        fitted = xgboost.XGBRegressor(n_estimators=5, n_jobs=1, enable_categorical=True, **options).fit(table, target)
        return bytes(fitted.get_booster().save_raw()), fitted.predict(table)
    booster = lightgbm.train({"verbose": -1, "num_threads": 1}, lightgbm.Dataset(table, target, **options), 5)
    return booster.model_to_string().encode(), booster.predict(table)


def trained(library, table, *arguments, **options):
    file, expected = train(library, table, *arguments, **options)
    return inloop.Model(file), expected


def assert_close(got, expected):
    np.testing.assert_allclose(np.ravel(got), expected, rtol=1e-5, atol=1e-6)


@libraries
@pytest.mark.parametrize("names", [["0", "1", "2"], ["a-b", "a", "b"], ["pi", "a", "b"], ["a*2", "a", "b"]], ids=str)
def test_a_name_is_never_computed(library, names):
    model, expected = trained(library, pandas.DataFrame(X, columns=names))
    events = pandas.DataFrame(X, columns=["c", "a", "b"])
    with pytest.raises(inloop.Error, match="no column"):
        inloop.score(events, model)
    assert_close(inloop.score(events, model, dict(zip(names, events, strict=True))), expected)


@libraries
def test_tables_without_names(library):
    for table in (pandas.DataFrame(X), pandas.DataFrame(X, columns=[2, 0, 1])):
        model, expected = trained(library, table)
        assert_close(inloop.score(table, model), expected)
    model, expected = trained(library, X)
    assert_close(inloop.score({"features": X}, model), expected)


def test_lightgbm_alters_names():
    frame = pandas.DataFrame(X, columns=["jet pt", " eta", "m\tGeV"])
    model, expected = trained("LightGBM", frame)
    assert_close(inloop.score(frame, model), expected)
    assert_close(inloop.score(frame.rename(columns={"jet pt": "x"}), model, {"jet pt": "x"}), expected)
    with pytest.raises(inloop.Error, match='calls both .* "jet_pt"'):
        inloop.score(frame.assign(jet_pt=0.0), model)


@libraries
def test_own_names_are_never_taken_by_position(library):
    frame = pandas.DataFrame(X, columns=["pt", "eta", "mass"])
    model, expected = trained(library, frame)
    other = frame[["eta", "mass", "pt"]]
    for names in (list(other), ["eta", "pt_up", "mass"]):
        with pytest.raises(inloop.Error, match='variable "eta" in the place of "pt"'):
            inloop.score(frame.assign(pt_up=0.0), model, names)
    for given in (other, other.assign(weight=1.0), other.to_records(index=False)):
        assert_close(model.run(given)["score"], expected)
        assert_close(model.run_rows(given)["score"], expected)
    assert_close(model.run(other.iloc[7])["score"], expected[7])
    assert_close(model.run_rows(frame.set_axis(["a", "eta", "c"], axis=1))["score"], expected)
    with pytest.raises(inloop.Error, match='variable "eta" in the place of "pt"'):
        model.run_rows(other.rename(columns={"pt": "pt_up"}))


def test_mistakes_and_replacements_are_shown():
    model, _ = trained("XGBoost", pandas.DataFrame(X[:, :2], columns=["lep_pt", "lep_dz"]))
    events = {"Muon_pt": [1.0], "Muon_dz": [2.0]}
    assert "lep_pt = 1.1 * Muon_pt" in inloop.explain(events, model, {"lep_pt": "1.1 * Muon_pt", "lep_dz": "Muon_dz"})
    with pytest.raises(inloop.Error, match='no column "Muon_dZ".*"Muon_dz"'):
        inloop.score(events, model, {"lep_pt": "Muon_pt", "lep_dz": "Muon_dZ"})
    with pytest.raises(inloop.Error, match='no input or variable "lep_dZ".*"lep_dz"'):
        inloop.score(events, model, {"lep_pt": "Muon_pt", "lep_dZ": "Muon_dz"})


def test_a_category_that_training_did_not_have():
    frame = pandas.DataFrame({"kind": pandas.Categorical(["e", "mu", "tau"] * 100)})
    new = pandas.DataFrame({"kind": pandas.Categorical(["mu", "photon", None])})
    with pytest.raises(inloop.Error, match='category "photon", which variable "kind" did not have'):
        inloop.score(new, trained("XGBoost", frame, [0, 5, 1] * 100)[0])
    file, _ = train("LightGBM", frame, [0, 5, 1] * 100)
    assert_close(inloop.score(new, inloop.Model(file)), lightgbm.Booster(model_str=file.decode()).predict(new))
    with pytest.raises(inloop.Error, match="use inloop.score"):
        inloop.Model(file).run_rows(frame)


@pytest.mark.parametrize("ordered", [False, True])
def test_lightgbms_categories_belong_to_the_frames_category_columns(ordered):
    pdg, region = np.tile([11, 13, 22], 100), np.repeat([0, 1, 2], 100)
    frame = pandas.DataFrame({"pdg": pandas.Categorical(pdg, ordered=ordered), "region": region})
    file, expected = train("LightGBM", frame, (pdg == 13) + 2.0 * (region == 1), categorical_feature=["region"])
    assert_close(inloop.score(frame, inloop.Model(file)), expected)
    plain = {"pdg": pdg, "region": region}
    with pytest.raises(inloop.Error, match="categories="):
        inloop.score(plain, inloop.Model(file))
    assert_close(inloop.score(plain, inloop.Model(file, categories=["pdg"])), expected)


def test_a_file_without_its_categories_takes_codes():
    file = json.loads(json.dumps(small_formats.XGBOOST)) | {"version": [2, 1, 4]}
    file["learner"]["feature_types"] = ["float", "c"]
    model = inloop.Model(json.dumps(file).encode())
    assert inloop.score({"a": [1, 1], "b": pandas.Series(pandas.Categorical([0, 2], [0, 1, 2]))}, model).tolist() == [
        2,
        4,
    ]
    frame = pandas.DataFrame({"a": [1, 1], "b": pandas.Categorical([11, 22])})
    with pytest.raises(inloop.Error, match="cat.codes"):
        inloop.score(frame, model)
    with pytest.raises(inloop.Error, match="has categories"):
        model.run_rows(frame)


@pytest.mark.parametrize("missing", [-999, 0])
def test_the_missing_value_that_xgboost_does_not_save(either_engine, missing):
    x = np.where(X > 1, missing, X).astype("f4")
    file, expected = train("XGBoost", x, missing=missing)
    assert_close(inloop.Model(file, either_engine, missing=missing).run(x)["score"], expected)
    assert not np.allclose(inloop.Model(file).run(x)["score"][:, 0], expected)
    with pytest.raises(inloop.Error, match="missing"):
        inloop.Model(small_formats.FILES["lightgbm.txt"], missing=missing)


@pytest.mark.parametrize("values", [1_700_000_000 + np.arange(300), 3096.9 + X[:, 0] / np.float64(100)], ids=range(2))
def test_lightgbm_compares_in_float64(either_engine, values):
    file, expected = train("LightGBM", pandas.DataFrame({"x": values.astype("f8")}))
    model = inloop.Model(file, either_engine)
    assert_close(inloop.score({"x": values}, model), expected)
    assert_close(inloop.score({"half": values / 2}, model, {"x": "2 * half"}), expected)
    assert_close(model.run(values[:, None])["score"], expected)
    assert_close(model.run_rows(values[:, None], threads=2)["score"], expected)
    assert_close([model.context().run([[value]])["score"] for value in values.tolist()[:20]], expected[:20])


@pytest.mark.parametrize(("version", "base"), [([1, 2, 1], 0), ([1, 3, 0], 0), ([1, 3, 1], 0.5), ([3, 0, 0], 0.5)])
def test_the_version_in_the_file_decides_logitraw(version, base):
    file = json.loads(json.dumps(small_formats.XGBOOST)) | {"version": version}
    file["learner"]["objective"]["name"] = "binary:logitraw"
    scores = inloop.Model(json.dumps(file).encode()).run(small_formats.ROWS)["score"]
    assert_close(scores, np.array([0.5, 1.5, 3.5]) + base)


def test_the_third_format_of_pickles_holds_the_librarys_file_and_its_options():
    file = small_formats.FILES["lightgbm.txt"]
    state = inloop.Model(file, categories=["b"]).__getstate__()

    def number(value):
        return value.to_bytes(8, "little")

    options = number(0) + np.float64(np.nan).tobytes() + number(1) + number(1) + b"b"
    assert state.startswith(b"inloop model\n\x03") and state.endswith(number(len(file)) + file + options)
    third, second = inloop.Model.__new__(inloop.Model), inloop.Model.__new__(inloop.Model)
    third.__setstate__(state)
    second.__setstate__(state.replace(b"model\n\x03", b"model\n\x02", 1)[: -len(number(0) + file + options)])
    just_above = np.array([[0.5 + 1e-12, 0]])
    assert (third.run(just_above)["score"].item(), second.run(just_above)["score"].item()) == (2, 1)


@libraries
def test_a_category_column_for_a_plain_variable_could_mean_two_things(library):
    model, expected = trained(library, pandas.DataFrame({"k": [0, 1, 2] * 100}), [0, 5, 1] * 100)
    assert_close(inloop.score(pandas.DataFrame({"k": pandas.Categorical([0, 1, 2])}), model), expected[:3])
    with pytest.raises(inloop.Error, match="their values or their codes"):
        inloop.score(pandas.DataFrame({"k": pandas.Categorical([11, 13, 22])}), model)
