"""inloop.score reads each kind of container, and only the columns that it uses."""

import awkward as ak
import numpy as np
import pytest

import inloop
import small_models as small

pandas, pyarrow, polars, uproot = map(pytest.importorskip, ["pandas", "pyarrow", "polars", "uproot"])

COLUMNS = {
    "met": [1.0, 2, 3, 4],
    "gaps": [1, None, 3, None],
    "flag": [True, None, False, True],
    "pt": [[1.0, 2], [], [3.0], [4.0, 5]],
    "holes": [[1.0, None], None, [3.0], []],
    "deep": [[[1.0], None], [], None, [[2.0, None]]],
}
RECORDS = {"Jet": [[{"pt": value} for value in values] for values in COLUMNS["pt"]], "MET": [{"pt": 7.0}] * 4}
SAME = small.echo("float[n, 1]")


def scores(events, column):
    return inloop.score(events, SAME, [column]).tolist()


def from_parquet(table, folder):
    pytest.importorskip("pyarrow.parquet").write_table(table, folder / "events.parquet", row_group_size=3)
    return ak.from_parquet(folder / "events.parquet")


CONTAINERS = {
    "Arrow": lambda table, _: table,
    "a batch": lambda table, _: table.to_batches()[0],
    "a slice": lambda table, _: pyarrow.concat_tables([table[1:], table]).combine_chunks()[3:],
    "pieces": lambda table, _: pyarrow.concat_tables([table[:1], table[1:1], table[1:]]),
    "Awkward from Arrow": lambda table, _: ak.from_arrow(table),
    "Arrow from Awkward": lambda table, _: ak.to_arrow_table(ak.from_arrow(table)),
    "Parquet": from_parquet,
    "pandas on Arrow": lambda table, _: table.to_pandas(types_mapper=pandas.ArrowDtype),
    "Polars": lambda table, _: polars.from_arrow(table),
    "series of Polars": lambda table, _: polars.from_arrow(table).to_dict(),
}


@pytest.mark.parametrize("kind", CONTAINERS)
def test_lists_records_and_nulls(tmp_path, kind):
    events = CONTAINERS[kind](pyarrow.table(COLUMNS | RECORDS | {"word": list("abcd")}), tmp_path)
    for name, expected in (COLUMNS | {"Jet.pt": COLUMNS["pt"], "MET_pt": [7] * 4, "nJet": [2, 0, 1, 2]}).items():
        assert scores(events, name) == expected, name
    assert scores(events, "5") == [5] * 4


def layouts():
    contents, index = ak.contents, ak.index
    values = contents.NumpyArray(np.arange(9.0))
    yield contents.BitMaskedArray(index.IndexU8([0b101]), values, True, 3, True)
    yield contents.BitMaskedArray(index.IndexU8([0b01000000]), values, False, 4, False)
    yield contents.ByteMaskedArray(index.Index8([0, 1, 0]), values, False)
    yield contents.UnmaskedArray(values)
    yield contents.IndexedArray(index.Index32([4, 4, 0]), values)
    yield contents.IndexedOptionArray(index.Index64([-1, 8, -1]), values)
    yield contents.IndexedOptionArray(index.Index64([-1, -1]), contents.EmptyArray())
    yield contents.ListArray(index.IndexU32([5, 99, 0]), index.IndexU32([7, 99, 3]), values)
    yield contents.ListOffsetArray(index.Index32([2, 2, 5]), values)
    yield contents.NumpyArray(np.arange(12.0).reshape(3, 4)[::-1, ::2])
    yield contents.RegularArray(values, 2)
    yield contents.RegularArray(values, 0, 3)
    yield contents.IndexedArray(index.Index64([2, 0]), values, parameters={"__array__": "categorical"})
    yield contents.UnionArray(
        index.Index8([0, 1, 0]), index.Index64([3, 0, 1]), [values, contents.NumpyArray(np.array([True]))]
    )


@pytest.mark.parametrize("layout", list(layouts()), ids=lambda layout: type(layout).__name__)
def test_every_layout_of_awkward(layout):
    array = ak.Array(layout)
    for column in (
        array,
        array[1:],
        ak.unflatten(array, [1, 0, len(array) - 1]),
        ak.mask(array, np.arange(len(array)) > 0),
    ):
        assert inloop.score({"x": column}, SAME, ["x + 0"]).tolist() == column.tolist()


@pytest.mark.parametrize(
    "dtype", ["Int8", "UInt64", "Float32", "int16[pyarrow]", "double[pyarrow]", "category", object]
)
def test_nulls_of_pandas(dtype):
    frame = pandas.DataFrame({"x": pandas.Series([1, None, 3], dtype="Int64").astype(dtype)}).set_axis([5, 5, 2])
    assert scores(frame, "x") == [1, None, 3]


@pytest.mark.parametrize("write", ["mktree", "mkrntuple"])
def test_uproot(tmp_path, monkeypatch, write):
    with uproot.recreate(tmp_path / "events.root") as file:
        columns = {"met": np.array(COLUMNS["met"]), "met_x": np.ones(4), "pt": ak.Array(COLUMNS["pt"])}
        getattr(file, write)("Events", columns | {"Jet": ak.Array(RECORDS["Jet"])})
    with uproot.open(tmp_path / "events.root") as file:
        tree, read = file["Events"], []
        array = type(tree["met"]).array
        monkeypatch.setattr(type(tree["met"]), "array", lambda self, **k: read.append(self.name) or array(self, **k))
        np.testing.assert_array_equal(inloop.score(tree, SAME, ["met_x * 2"]), np.full(4, 2, "f4"), strict=True)
        assert read == ["met_x"]
        assert scores(tree, "pt") == scores(tree, "Jet_pt") == COLUMNS["pt"]
        assert scores(tree, "1") == [1] * 4
        with pytest.raises(inloop.Error, match="got ReadOnlyDirectory; give one of its trees"):
            scores(file, "met")


def test_a_column_whose_name_starts_another_is_not_read():
    class Logged(dict):
        def __getitem__(self, name):
            read.append(name)
            return super().__getitem__(name)

    read = []
    assert scores(Logged(jet="AK4", jet_pt=[1.0], n=None), "jet_pt * 2") == [2]
    assert read == ["jet_pt"]


def test_fields_that_coffea_computes():
    vector = pytest.importorskip("coffea.nanoevents.methods.vector")
    fields = {"pt": [[50.0, 30], [40.0, 20]], "eta": [[0.5, -1], [2.0, 1]], "phi": [[1.0, -2], [0.0, 3]]}
    jets = ak.zip(fields | {"mass": 5.0}, with_name="PtEtaPhiMLorentzVector", behavior=vector.behavior)
    events = ak.zip({"Jet": jets, "pair": jets[:, 0] + jets[:, 1]}, depth_limit=1)
    lazy = pytest.importorskip("dask_awkward").from_awkward(events, 2)
    for name, expected in [
        ("Jet.px", jets.px),
        ("log(Jet_energy)", np.log(jets.energy)),
        ("pair.mass", events.pair.mass),
    ]:
        np.testing.assert_allclose(scores(events, name), expected.tolist(), 1e-6)
        assert inloop.score(lazy, SAME, [name]).compute().tolist() == scores(events, name)
    np.testing.assert_allclose(scores(jets, "pz"), jets.pz.tolist(), 1e-6)
    with pytest.raises(inloop.Error, match='no column "Jet.ndim"'):
        scores(events, "Jet.ndim")


@pytest.mark.parametrize("names", [("pt", "eta", "phi", "mass"), ("x", "y", "z", "t")])
def test_a_four_vector_comes_from_stored_fields_and_not_from_those_that_coffea_computes(names):
    vector = pytest.importorskip("coffea.nanoevents.methods.vector")
    values = np.random.default_rng(0).uniform(1, 3, (4, 20, 3)).astype("f4")
    fields = {name: ak.from_regular(each) for name, each in zip(names, values, strict=True)}
    kind = "PtEtaPhiMLorentzVector" if "pt" in names else "LorentzVector"
    jets = ak.zip(fields, with_name=kind, behavior=vector.behavior)
    events = ak.zip({"Jet": jets}, depth_limit=1)
    plain = {f"Jet_{name}": each for name, each in fields.items()} | {"Jet_up": jets.energy}
    over = inloop.Combinations({"a b": "Jet"})
    expected = inloop.score(plain, SAME, ["mass(a, b) + 0 * a.up"], over=over).tolist()
    assert inloop.score(events, SAME, ["mass(a, b) + 0 * a.energy"], over=over).tolist() == expected
    lazy = pytest.importorskip("dask_awkward").from_awkward(events, 2)
    assert inloop.score(lazy, SAME, ["mass(a, b) + 0 * a.energy"], over=over).compute().tolist() == expected


def test_what_is_skipped_may_be_missing():
    events = {"leading": ak.firsts(ak.Array(COLUMNS["pt"])), "n": [2, 0, 1, 2]}
    assert inloop.score(events, SAME, ["leading"], where="n > 0", otherwise=-1).tolist() == [1, -1, 3, 4]
    assert scores(events, "n > 0 ? leading : -1") == [1, -1, 3, 4]
    assert inloop.score(events, SAME, ["n"], where="leading > 1", otherwise=-1).tolist() == [-1, None, 1, 2]


@pytest.mark.parametrize(
    "events",
    [
        [{"x": 1.0}],
        pandas.Series({"x": 1.0}),
        polars.LazyFrame({"x": [1.0]}),
        ak.Record({"x": [1.0]}),
        "events.root",
        None,
    ],
    ids=lambda events: type(events).__name__,
)
def test_anything_else_is_refused_by_its_type(events):
    with pytest.raises(inloop.Error, match=f"got {type(events).__name__}"):
        scores(events, "x")


@pytest.mark.parametrize(
    "column",
    [
        np.array(["2020"], "M8[s]"),
        np.array([1j]),
        pandas.Series(pandas.cut([1], 2)),
        pyarrow.array([0], pyarrow.date32()),
        {1.0},
    ],
    ids=lambda column: type(column).__name__,
)
def test_a_column_of_another_type_is_refused(column):
    with pytest.raises(inloop.Error, match='column "x"'):
        scores({"x": column}, "x")
