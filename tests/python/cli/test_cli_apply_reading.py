"""How `inloop apply` reads: `--keep` copies what it has read. The files are described in apply_layouts.C."""

import itertools
import resource
import shutil
import subprocess
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import uproot

from command import inloop, needs_command, refusal, save

pytestmark = [needs_command, pytest.mark.xdist_group("apply_reading")]

TYPES = {"O": "?", "B": "i1", "b": "u1", "S": "i2", "s": "u2", "I": "i4", "i": "u4", "L": "i8", "l": "u8", "G": "i8"}
TYPES |= {"g": "u8", "F": "f4", "D": "f8"}
PACKED = {"f": "f4", "d": "f8", "frange": "f4", "dbits": "f8"}


@pytest.fixture(scope="module")
def files(root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("layouts")
    shutil.copy(Path(__file__).with_name("apply_layouts.C"), folder)
    subprocess.run(["root", "-b", "-l", "-q", "apply_layouts.C+g"], cwd=folder, check=True)
    (folder / "gone.root").unlink()
    return folder


@pytest.fixture
def command(tmp_path):
    model = save(tmp_path, "(double[n, 1] x) => (double[n, 1] y) { y = Identity(x) }")
    return ["apply", model, "-o", tmp_path / "out.root", "--force", "--output-tree", "out", "-j", 2]


@pytest.fixture
def copied(tmp_path, command):
    def copy(path, names, *arguments, **options):
        inloop(*command, path, *arguments, "-c", "0", *(f"--keep={name}" for name in names), **options)
        with uproot.open(tmp_path / "out.root") as file:
            branches = {branch.name: branch for branch in file["out"].branches}
            return {name: branches[name].array() for name in names}

    return copy


def numbers(array):
    return ak.ravel(array).to_numpy()


def same(found, expected):
    """In lengths, type and bits."""
    lengths = all(ak.array_equal(ak.num(found, axis), ak.num(expected, axis)) for axis in range(1, expected.ndim))
    a, b = numbers(found), numbers(expected)
    return (
        (len(found), found.ndim, a.dtype) == (len(expected), expected.ndim, b.dtype)
        and lengths
        and a.tobytes() == b.tobytes()
    )


def flat_arrays(array):
    """A tree's array of several dimensions is one collection."""
    while array.ndim > 2 and isinstance(array.type.content.content, ak.types.RegularType):
        array = ak.flatten(array, axis=2)
    return array


def is_numeric(typename):
    return typename and "string" not in typename and "char*" not in typename


def numeric_columns(dataset):
    if not isinstance(dataset, uproot.TTree):
        events = dataset.arrays()
        found = {name: events[name] for name in events.fields if not events[name].fields}
        lengths = [
            name for name, typename in dataset.typenames().items() if typename.endswith("Cardinality<std::uint32_t>")
        ]
        found |= {name: ak.values_astype(found[name], "u4") for name in lengths}  # uproot widens them.
        return found | {f"{a}.{b}": events[a][b] for a in events.fields for b in events[a].fields}
    branches = [b for b in dataset.itervalues(recursive=True) if not b.branches and is_numeric(b.typename)]
    return {branch.name.partition("[")[0]: flat_arrays(branch.array()) for branch in branches}


@pytest.mark.parametrize(
    ("name", "tree", "count"),
    [
        ("p8_ee_WW_ecm240_edm4hep.root", "events", 224),
        ("pduneana.root", "pduneana/beamana", 385),
        ("uproot-HZZ.root", "events", 51),
        ("uproot-Zmumu.root", "events", 19),
        ("Run2012BC_DoubleMuParked_Muons_1000evts_rntuple_v1-0-0-0.root", "Events", 11),
        pytest.param("nanoAOD_2015_CMS_Open_Data_ttbar.root", "Events", 947, marks=pytest.mark.deep),
        pytest.param("pfnano.root", "Events", 1802, marks=pytest.mark.deep),
        pytest.param("pfnano.root", "Runs", 8, marks=pytest.mark.deep),
        pytest.param("pfnano.root", "LuminosityBlocks", 2, marks=pytest.mark.deep),
        pytest.param("pfnano_rntuple.root", "Events", 2419, marks=pytest.mark.deep),
    ],
)
def test_every_numeric_column_of_a_real_file(shared, copied, name, tree, count):
    with uproot.open(shared / "events" / name) as file:
        expected = numeric_columns(file[tree])
    found = copied(shared / "events" / name, expected, "--tree", tree)
    assert [column for column in expected if not same(found[column], expected[column])] == []
    assert len(expected) == count


def layouts():
    """Each column's type, and a function from a counter and the entry's number to the entry."""

    def run(length):
        return lambda count, i: [next(count) for _ in range(length(i))]

    def one(count, i):
        return next(count)

    def nested(count, i):
        return [[next(count) for _ in range(j)] for j in range(i % 4)]

    def fixed(length):
        return run(lambda i: length)

    def counted(repeats=1):
        return run(lambda i: i % 4 * repeats)

    def length(count, i):
        return i % 4

    leaves = {"one": one, "fixed": fixed(3), "square": fixed(4), "many": counted(), "pairs": counted(2)}
    found = {
        f"{kind}_{code}": (dtype, make) for kind, make in leaves.items() for code, dtype in (TYPES | PACKED).items()
    }
    found |= {f"{kind}_{code}": (dtype, counted()) for kind in ("vector", "rvec") for code, dtype in TYPES.items()}
    found |= {f"by_{code}_{item}": ("f4", counted()) for code in "BbSsIiLl" for item in "Ff"}
    found |= {f"nested_{code}": (TYPES[code], nested) for code in "FODI"}
    found |= {"list.time": ("u8", fixed(2)), "list.half": ("f4", one), "list.n": ("i4", length)}
    found |= {"list.many": ("f4", counted()), "list_I": ("i4", counted()), "hits_": ("i4", length)}
    found |= {"tracks.chi2": ("f4", counted()), "tracks.layers": ("i4", counted(2))}
    found |= {"event.pointed": ("f4", counted()), "event.lists": ("f4", nested), "event.n": ("i4", length)}
    members = {"y": ("f4", 1), "energy": ("f8", 1), "good": ("?", 1), "half": ("f4", 1), "ranged": ("f8", 1)}
    members |= {"cov": ("f4", 3), "grid": ("f4", 4), "pair": ("i2", 2), "inner.y": ("f4", 1)}
    for member, (dtype, repeats) in members.items():
        found[f"event.best.{member}"] = (dtype, one if repeats == 1 else fixed(repeats))
        found[f"hits.{member}"] = found[f"event.hits.{member}"] = (dtype, counted(repeats))
    return found | {
        "hits.cells": ("i4", nested),
        "event.hits.cells": ("i4", nested),
        "event.best.cells": ("i4", counted()),
    }


def written(dtype, make, entries):
    return ak.values_astype(ak.Array([make((k % 100 for k in itertools.count(i)), i) for i in range(entries)]), dtype)


@pytest.mark.parametrize("name", ["layouts.root", "no_offsets.root"])
def test_every_type_in_every_layout(files, copied, name):
    expected = {column: written(*kind, 300) for column, kind in layouts().items()}
    found = copied(files / name, expected)
    assert [column for column in expected if not same(found[column], expected[column])] == []
    if name == "layouts.root":  # Without offsets, uproot cannot be the reference.
        with uproot.open(files / name) as file:
            plain = [column for column in expected if column.split("_")[0] in ("one", "many", "by", "vector")]
            # uproot overlooks the range and the bits of a packed leaf that has a counter.
            plain = [column for column in plain if column not in ("many_frange", "many_dbits")]
            assert [column for column in plain if not same(found[column], file["Events"][column].array())] == []


def test_the_surest_name_wins(files, copied):
    expected = {"v": 1, "other": 2, "further": 2, "el.y": 3, "mu.y": 4, "first.b": 6, "second.b": 5}
    expected |= {"stamps": [5, 6], "stamps.stamp": [5, 6]}
    found = copied(files / "names.root", expected)
    assert {name: array.tolist() for name, array in found.items()} == {k: [v] * 10 for k, v in expected.items()}


def test_stored_friends(files, copied):
    found = copied(
        files / "friends.root", ["event", "matched", "plain.shared", "again.shared"], "--tree", "Events", cwd=files
    )
    firsts = {"event": 0, "matched": 0, "plain.shared": 100, "again.shared": 200}
    assert {k: v.tolist() for k, v in found.items()} == {k: list(range(v, v + 10)) for k, v in firsts.items()}


@pytest.mark.parametrize(
    ("name", "column", "words"),
    [
        ("names.root", "y", 'ambiguous: it could be "el.y", "mu.y"'),
        ("names.root", "twice", "ambiguous"),
        ("names.root", "first", 'its members are "first.a", "first.b"'),
        ("names.root", "sum", 'an alias of "v+w"'),
        ("names.root", "whole", "is Point, and not a number"),
        ("names.root", "late_vector", "at entry 6: its branch ends there"),
        ("names.root", "late_half", "at entry 6: its branch ends there"),
        ("names.root", "late_list.q", "at entry 6: its branch ends there"),
        ("counts.root", "by_small", "at entry 1: the bytes in the file do not match"),
        ("counts.root", "by_large", "at entry 1: the bytes in the file do not match"),
        ("friends.root", "lost", 'its friend "gone" in gone.root cannot be opened'),
        ("friends.root", "shared", 'in the friends "plain", "again"'),
        ("friends.root", "even", "at entry 1: its friend has no such event"),
        ("friends.root", "few", "a friend of 5 entries"),
    ],
)
def test_a_column_is_refused_with_its_cause(files, command, name, column, words):
    message = refusal(*command, files / name, "--tree", "Events", "-c", column, cwd=files)
    assert words in message and "no column" not in message


def test_nested_fields_of_an_rntuple(tmp_path, copied):
    lists = written("f4", layouts()["nested_F"][1], 300)
    flat = written("i2", layouts()["many_S"][1], 300)
    triples = ak.to_regular(written("f8", layouts()["fixed_D"][1], 300))
    jets = ak.zip({"charge": flat, "parts": ak.zip({"pt": lists})}, depth_limit=2)
    events = ak.zip({"lists": lists, "jets": jets, "vertex": ak.zip({"at": triples}, depth_limit=1)}, depth_limit=1)
    with uproot.recreate(tmp_path / "in.root") as file:
        ntuple = file.mkrntuple("Events", events[:101])
        ntuple.extend(events[101:])
    expected = {"lists": lists, "jets.charge": flat, "jets.parts.pt": lists, "vertex.at": triples}
    found = copied(tmp_path / "in.root", expected)
    assert [column for column in expected if not same(found[column], expected[column])] == []


def test_an_optional_field_is_no_collection(root, tmp_path, command):
    root.gInterpreter.Declare("""#include <ROOT/RNTupleWriter.hxx>
        void write_optional(const char* path) {
          auto fields = ROOT::RNTupleModel::Create();
          *fields->MakeField<std::optional<float>>("x") = 1;
          ROOT::RNTupleWriter::Recreate(std::move(fields), "Events", path)->Fill();
        }""")
    root.write_optional(str(tmp_path / "in.root"))
    assert "optional" in refusal(*command, tmp_path / "in.root", "-c", "x")


def write_tree(path, **branches):
    with uproot.recreate(path) as file:
        file.mktree("Events", branches)
    return path


def test_files_may_differ_in_a_type_but_not_in_depth(tmp_path, command):
    values = {"f4": 0.5, "f8": 0.1, "i2": -3, "u8": 2**40, "?": True}
    paths = [write_tree(tmp_path / f"{i}.root", x=np.array([v], t)) for i, (t, v) in enumerate(values.items())]
    inloop(*command, *paths)
    with uproot.open(tmp_path / "out.root") as file:
        assert file["out"]["score"].array().tolist() == list(values.values())
    assert '1.root: the columns are not of the kinds that they have in the first file: branch "x"' in refusal(
        *command, *paths, "--keep", "x"
    )
    assert "not of the kinds" in refusal(*command, paths[0], write_tree(tmp_path / "jagged.root", x=ak.Array([[1.0]])))


def test_empty_skims_and_more_files_than_may_be_open(tmp_path, root, copied):
    folder = tmp_path / "my {data}"
    folder.mkdir()
    with root.TFile(str(tmp_path / "bare.root"), "recreate") as file:
        file.WriteObject(root.TTree("Events", ""), "Events")
    root.TFile(str(tmp_path / "nothing.root"), "recreate").Close()
    full = write_tree(tmp_path / "full.root", x=np.array([7.0]))
    paths = [tmp_path / "nothing.root", tmp_path / "bare.root"]
    paths += [shutil.copy(full, folder / f"{i}.root") for i in range(100)] + paths
    assert copied(paths[0], ["x"], *paths, limits={resource.RLIMIT_NOFILE: 64})["x"].tolist() == [7] * 100
