"""`inloop apply`. The files are described in apply_events.C."""

import contextlib
import os
import pty
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

import agreement
from command import as_json, inloop, needs_command, refusal, save
from frames import values
from small_models import dense, digits

pytestmark = [needs_command, pytest.mark.xdist_group("apply")]

either_format = pytest.mark.parametrize("name", ["tree.root", "ntuple.root"])
ENTRIES = range(3000)


@pytest.fixture(scope="module")
def events(root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("events")
    subprocess.run(["root", "-b", "-l", "-q", Path(__file__).with_name("apply_events.C")], cwd=folder, check=True)
    return folder


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out" / "scores.root"


@pytest.fixture
def read(root):
    def branch(path, name="score", tree="Events"):
        with root.TFile.Open(str(path)) as file:
            values = (getattr(entry, name) for entry in file.Get(tree))
            return [list(value) if np.iterable(value) else value for value in values]

    return branch


def number(folder, count):
    return save(folder, f"(float[1, {count}] x) => (float[1, 1] y) {{ y = MatMul(x, w) }}", w=digits(count))


@either_format
def test_events_keep_their_order(tmp_path, events, out, read, name, either_engine):
    files = [events / name, events / "empty.root", events / "more.root"]
    options = ["-c", "entry,jets", "-j", 4, "--engine", either_engine]
    assert as_json("apply", number(tmp_path, 2), *files, "-o", out, *options)["events"] == 4000
    assert read(out) == [10 * i + i % 4 for i in range(4000)]
    assert list(out.parent.iterdir()) == [out]


@either_format
def test_objects_with_scalars_broadcast(tmp_path, events, out, read, name):
    inloop("apply", number(tmp_path, 5), events / name, "-o", out, "-c", "pt,jets,jet_b-eta,parts,tight")
    assert read(out) == [[10000 * (j + 1) + 1000 * (i % 4) + 561 for j in range(i % 4)] for i in ENTRIES]


@either_format
def test_a_collection_as_one_row(tmp_path, events, out, read, name):
    model = number(tmp_path, 2)
    assert 'entry 0: model.onnx: input "x" expects' in refusal("apply", model, events / name, "-o", out, "-c", "pt")
    inloop("apply", model, events / name, "-o", out, "-c", "fixed")
    assert read(out) == [78] * 3000


@either_format
def test_paths_are_not_read_as_urls(tmp_path, events, read, name):
    folder = tmp_path / "run #1?a=$HOME"
    folder.mkdir()
    shutil.copy(events / name, folder / "in:*.root")
    inloop("apply", number(tmp_path, 1), folder / "in:*.root", "-o", folder / "out#.root", "-c", "entry")
    assert read((folder / "out#.root").rename(tmp_path / "out.root")) == list(ENTRIES)


@pytest.mark.parametrize("name", ["leaves.root", "bare_leaves.root"])
@pytest.mark.parametrize("kind", ["one", "many"])
def test_every_kind_of_leaf(tmp_path, events, out, read, name, kind):
    types = {"O": "?", "B": "i1", "b": "u1", "S": "i2", "s": "u2", "I": "i4", "i": "u4", "L": "i8", "l": "u8"}
    types |= {"G": "i8", "g": "u8", "F": "f4", "D": "f8", "f": "f4", "d": "f8"}
    model = save(tmp_path, f"(double[1, {len(types)}] x) => (double[1, {len(types)}] y) {{ y = Identity(x) }}")
    inloop("apply", model, events / name, "-o", out, "-c", ",".join(f"{kind}_{code}" for code in types), "-j", 3)
    rows = [[float(np.array(i % 100 - 50).astype(dtype)) for dtype in types.values()] for i in range(1000)]
    assert read(out) == [row * (i % 4 if kind == "many" else 1) for i, row in enumerate(rows)]


def test_an_event_that_the_model_rejects_is_named(tmp_path, events, out):
    model = save(tmp_path, "(int64[N, 1] x) => (float[N, 1] y) { y = Gather(table, x) }", table=np.ones(1234))
    assert "tree.root: entry 1234: " in refusal("apply", model, events / "tree.root", "-o", out, "-c", "entry")


def test_values_that_are_missing_or_too_large(tmp_path, events, out):
    arguments = ["apply", save(tmp_path, "(int64[1, 1] x) => (int64[1, 1] y) { y = Neg(x) }"), events / "leaves.root"]
    assert 'cannot read column "behind" at entry 900' in refusal(*arguments, "-o", out, "-c", "behind")
    assert 'column "one_l": the value 18446744073709551566' in refusal(*arguments, "-o", out, "-c", "one_l")


def test_leaves_of_a_tree_in_a_folder(tmp_path, events, out, read):
    inloop("apply", number(tmp_path, 2), events / "nested.root", "-o", out, "-c", "point.x,point.y")
    assert read(out, tree="analysis/Events") == [34] * 10


@pytest.mark.parametrize(("shape", "axes"), [("1, n, 2", [1]), ("1, 2, n", [2])])
def test_a_set_with_a_mask(tmp_path, events, out, read, shape, axes):
    graph = f"""(float[{shape}] x, float[1, n] m) => (float[1, 2] sums, float[1, 1] count) {{
        sums = ReduceSum<keepdims = 0>(x, axes)
        count = ReduceSum(m, last)
    }}"""
    options = ["-c", "x=pt,parts", "--mask", "m=x", "-s", "sums=sums", "-s", "count=count"]
    inloop("apply", save(tmp_path, graph, axes=axes, last=[1]), events / "more.root", "-o", out, *options)
    assert read(out, "sums") == [[0, 0], [1, 6], [3, 12], [6, 18]] * 250
    assert read(out, "count") == [0, 1, 2, 3] * 250


@either_format
@pytest.mark.parametrize(
    ("shape", "mask", "features"),
    [("1, 2, 2", "1, 2", "first"), ("b, 2, 2", "b, 1, 2", "last"), ("1, 2, n", "1, n", "first"), ("n, 2", "n", "last")],
)
def test_a_padded_and_truncated_set(tmp_path, events, out, read, name, shape, mask, features):
    graph = f"""(float[{shape}] x, int64[{mask}] m) => (float[{shape}] y, int64[{mask}] z) {{
        y = Identity(x)
        z = Identity(m)
    }}"""
    options = ["-c", "pt,entry", "--mask", "m=x", "-s", "y=y", "-s", "z=z", "--features", features]
    options += ["--pad-to", 2, "--pad-value=-9", "--truncate-to", "x=2"]
    inloop("apply", save(tmp_path, graph), events / name, "-o", out, *options)
    sets = [np.array([[j + 1, i] if j < i % 4 else [-9, -9] for j in range(2)]) for i in ENTRIES]
    assert read(out, "y") == [objects.ravel("C" if features == "last" else "F").tolist() for objects in sets]
    assert read(out, "z") == [[0, 0], [1, 0], [1, 1], [1, 1]] * 750


def test_each_object_gets_a_padded_row(tmp_path, events, out, read):
    graph = "(float[1, 1] x, float[1, 3] all) => (float[1, 3] y) { y = Sub(all, x) }"
    options = ["-c", "x=pt", "-c", "all=pt", "--pad-to", "all=3"]
    inloop("apply", save(tmp_path, graph), events / "more.root", "-o", out, *options)
    assert read(out) == [[], [0, -1, -1], [0, 1, -1, -1, 0, -2], [0, 1, 2, -1, 0, 1, -2, -1, 0]] * 250


def test_sets_of_one_length_may_give_results_of_several(tmp_path, events, out, read):
    graph = """(float[1, n] x) => (float[1, k] y) {
        flat = Reshape(x, all)
        keep = Less(flat, limit)
        y = Compress<axis = 1>(x, keep)
    }"""
    model = save(tmp_path, graph, all=[-1], limit=1.5)
    inloop("apply", model, events / "more.root", "-o", out, "-c", "pt", "--pad-to", 3)
    assert read(out) == [[0, 0, 0], [1, 0, 0], [1, 0], [1]] * 250


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--pad-to", 2], "features are first or last"),
        (["--features", "last"], 'entry 0: model.onnx: input "x" expects int64[1, 2, 2]'),
        (["--features", "last", "--pad-to", 2], 'entry 3: model.onnx: input "x"'),
        (["--features", "last", "--pad-to", 3], "only to 2"),
        (["--pad-to", "two"], 'pad_to cannot be "two"'),
        (["--pad-to", "y=2"], 'no input "y"'),
        (["--features", "last", "--pad-to", 2**31 - 1], "only to 2"),
        (["--features", "last", "--pad-to", 2, "--truncate-to", 1], "more than"),
        (["--pad-value", 2], "no --pad-to"),
        (["--features", "last", "--pad-to", 2, "--pad-value", 0.5], "cannot be padded with 0.5"),
    ],
)
def test_mistakes_with_a_set(tmp_path, events, out, options, words):
    model = save(tmp_path, "(int64[1, 2, 2] x) => (int64[1, 2, 2] y) { y = Neg(x) }")
    assert words in refusal("apply", model, events / "more.root", "-o", out, "-c", "jets,parts", *options)
    assert not list(out.parent.iterdir())


def test_a_first_axis_that_may_be_a_set_needs_a_choice(tmp_path, events, out, read):
    model = save(tmp_path, "(float[n, 1] x) => (float[1, 1] y) { y = ReduceSum(x) }")
    arguments = ["apply", model, events / "more.root", "-o", out, "-c", "pt"]
    assert "per object or per event" in refusal(*arguments)
    inloop(*arguments, "--per", "event")
    assert read(out) == [0, 1, 3, 6] * 250


def test_inputs_named_as_columns_and_several_scores(tmp_path, events, out, read):
    graph = """(int64[N, 1] entry, float[N, 1] jets) => (int64[N, 1] label, seq(map(int64, float)) p) {
        label = Add(entry, large)
        minus = Neg(jets)
        both = Concat<axis = 1>(jets, minus)
        p = ai.onnx.ml.ZipMap<classlabels_int64s = [5, 0]>(both)
    }"""
    options = ["-s", "all", "-s", "label=label", "-s", "light=p[0]", "--output-tree", "scores"]
    inloop("apply", save(tmp_path, graph, large=2**60), events / "more.root", "-o", out, *options)
    assert read(out, "all", "scores") == [[0, 0], [1, -1], [2, -2], [3, -3]] * 250
    assert read(out, "light", "scores") == [0, -1, -2, -3] * 250
    assert read(out, "label", "scores") == [2**60 + i for i in range(3000, 4000)]


@pytest.mark.parametrize(
    ("file", "tree", "columns"),
    [
        ("nanoAOD_2015_CMS_Open_Data_ttbar.root", "Events", ["Jet_pt", "Jet_nConstituents", "MET_pt"]),
        (
            "Run2012BC_DoubleMuParked_Muons_1000evts_rntuple_v1-0-0-0.root",
            "Events",
            ["Muon_pt", "Muon_charge", "nMuon"],
        ),
        ("uproot-HZZ.root", "events", ["Jet_Px", "Jet_ID", "MET_px"]),
    ],
)
def test_real_files(tmp_path, shared, root, out, read, file, tree, columns):
    model, path = save(tmp_path, dense(3, 1, "N")), shared / "events" / file
    inloop("apply", model, path, "-o", out, "-c", ",".join(columns))
    frame = root.RDataFrame(tree, str(path)).Define("a", f"ROOT::RVecF({columns[0]})")
    frame = frame.Define("b", f"ROOT::RVecF({columns[1]})").Define("c", f"ROOT::RVecF(a.size(), {columns[2]})")
    first, second, third = values(frame, "a", "b", "c")
    x = np.stack([np.concatenate(column) for column in (first, second, third)], axis=1).astype("f4")
    scores = read(out, tree=tree)
    assert list(map(len, scores)) == list(map(len, first))
    expected = agreement.run(agreement.session(str(model)), {"x": x})["y"].ravel()
    assert agreement.difference(np.concatenate(scores).astype("f4"), expected) is None


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([], "--columns"),
        (["-c", "entry,jetz"], 'no column "jetz" in "Events"; there are "jets"'),
        (["-c", "entry,words"], "not a number"),
        (["-c", "entry,jets,jets"], "has 2 features, but got 3 columns"),
        (["-c", "pt,fixed"], '"pt" and "fixed" must have one length, but have 0 and 2'),
        (["-c", "entry,jets", "--tree", "events"], '"Events"'),
        (["-c", "entry,jets", "-s", "a=y[1]"], "no index 1"),
        (["-c", "entry,jets", "-s", "a/F"], "cannot name a branch"),
    ],
)
def test_mistakes_leave_nothing(tmp_path, events, out, options, words):
    assert words in refusal("apply", number(tmp_path, 2), events / "tree.root", "-o", out, *options)
    assert not list(out.parent.iterdir())


@pytest.mark.parametrize("name", ["short.root", "ntuple.root"])
@pytest.mark.parametrize("damage", ["cut", "overwritten"])
def test_damaged_input(tmp_path, events, out, name, damage):
    whole = (events / name).read_bytes()
    third = len(whole) // 3
    rest = b"" if damage == "cut" else b"\xff" * third + whole[2 * third :]
    (tmp_path / name).write_bytes(whole[:third] + rest)
    assert name in refusal("apply", number(tmp_path, 1), tmp_path / name, "-o", out, "-c", "entry")
    assert not list(out.parent.iterdir())


def test_a_file_is_replaced_only_when_asked_and_only_by_a_whole_one(tmp_path, events, out, read):
    out.write_text("old")
    arguments = ["apply", number(tmp_path, 1), "-o", out, "-c", "entry"]
    assert "--force" in refusal(*arguments, events / "more.root")
    for room in (100, 1000, 100_000):
        refusal(*arguments, events / "short.root", "--force", limits={resource.RLIMIT_FSIZE: room})
    assert out.read_text() == "old" and list(out.parent.iterdir()) == [out]
    inloop(*arguments, events / "more.root", "--force")
    assert read(out) == list(range(3000, 4000))
    shutil.copy(events / "more.root", out)
    assert "one of the inputs" in refusal(*arguments, out, "--force")


RARE_SIGNALS = [
    pytest.param(getattr(signal, f"SIG{name}"), marks=pytest.mark.deep)
    for name in [
        "USR2",
        "ALRM",
        "VTALRM",
        "PROF",
        "IO",
        "PWR",
        "STKFLT",
        "SYS",
        "TRAP",
        "FPE",
        "XCPU",
        "RTMIN",
        "RTMAX",
    ]
]


def unblock_signals():
    """A child inherits the signals that whatever runs the tests has blocked. A shell blocks none."""
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, *RARE_SIGNALS])
def test_an_interrupt_leaves_nothing(tmp_path, events, out, stop):
    arguments = ["inloop", "apply", number(tmp_path, 1), *[events / "long.root"] * 20, "-o", out, "-c", "entry"]
    with subprocess.Popen(arguments, preexec_fn=unblock_signals) as process:
        while process.poll() is None and not any(path.stat().st_size > 1000 for path in out.parent.iterdir()):
            time.sleep(0.02)
        process.send_signal(stop)
    assert process.returncode == -stop and not list(out.parent.iterdir())


def test_an_interrupt_during_a_write_is_not_lost(tmp_path, events, out):
    """ROOT's own files ignore SIGINT while they write."""
    source, library = Path(__file__).with_name("interrupt_in_write.cpp"), tmp_path / "interrupt.so"
    subprocess.run(["c++", "-std=c++17", "-shared", "-fPIC", source, "-o", library], check=True)
    arguments = ["apply", number(tmp_path, 1), events / "more.root", "-o", out, "-c", "entry"]
    for write in (1, 3, 6):  # As the file is opened, filled and closed.
        environment = os.environ | {"LD_PRELOAD": str(library), "INTERRUPTED_WRITE": str(write)}
        inloop(*arguments, status=-signal.SIGINT, env=environment, preexec_fn=unblock_signals)
        assert not list(out.parent.iterdir())


def test_progress_shows_on_a_terminal_alone(tmp_path, events, out):
    arguments = ["apply", number(tmp_path, 1), events / "tree.root", "-o", out, "-c", "entry", "-f"]
    assert inloop(*arguments).stderr == ""
    screen, terminal = pty.openpty()
    subprocess.run(["inloop", *arguments], stderr=terminal, stdout=subprocess.DEVNULL, check=True)
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError):
        while block := os.read(screen, 4096):
            shown += block
    os.close(screen)
    assert b"3000 of 3000 events" in shown


def test_memory_does_not_grow_with_the_input(tmp_path, events, out):
    def peak_mib(name):
        # The kernel counts a child's memory from before its exec, so the command is started from a small process.
        measure = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True, stdout=s.DEVNULL); "
        measure += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
        arguments = ["inloop", "apply", number(tmp_path, 1), events / name, "-o", out, "-c", "entry", "-f", "-j", "2"]
        return int(subprocess.check_output(["python", "-c", measure, *arguments])) / 1024

    # The larger file's 4.5 million more scores would alone take 17 MiB.
    assert peak_mib("long.root") < peak_mib("short.root") + 10
