"""`inloop run`, and NumPy's files."""

import resource

import numpy as np
import pytest

from command import as_json, inloop, needs_command, refusal, save

pytestmark = needs_command

TWO = """(float[n, 3] a, float[n, 3] b) => (float[n, 3] difference, int64[n] best) {
    difference = Sub(a, b)
    best = ArgMax<axis = 1, keepdims = 0>(a)
}"""
A = np.array([[1.0, 5, 3], [9, 4, 6]])


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def echo(folder, kind="float", shape="a, b, c"):
    return save(folder, f"({kind}[{shape}] x) => ({kind}[{shape}] y) {{ y = Identity(x) }}")


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<f4", ">f4", "<f8", ">f8", ">f2", "i1", ">i2", "<u4", ">i8", "?"])
def test_any_type_and_layout(tmp_path, dtype, order):
    x = np.arange(24).reshape(2, 3, 4).astype(dtype, order=order)
    np.save("x.npy", x)
    np.savez_compressed("x.npz", x=x)
    for name in ("x.npy", "x.npz"):
        inloop("run", echo(tmp_path), name, "-o", "y.npy")
        np.testing.assert_array_equal(np.load("y.npy"), x.astype("f4"), strict=True)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_format_versions(tmp_path, version):
    with open("x.npy", "wb") as file:
        np.lib.format.write_array(file, A, version)
    assert as_json("run", echo(tmp_path, shape="a, b"), "x.npy")["outputs"][0]["values"] == A.tolist()


@pytest.mark.parametrize(
    ("kind", "shape", "x"),
    [
        ("float", "", np.float32(2.5)),
        ("float", "a, b", np.zeros((0, 3), "f4")),
        ("int64", "a", np.array([2**62 + 1, -1])),
        ("bool", "a", np.array([True, False])),
        ("float16", "a", np.array([0.5, 3], "f2")),
        ("string", "a, b", np.array([["", "a"], ["μ⁺", "😀"]], order="F")),
    ],
)
def test_round_trip(tmp_path, kind, shape, x):
    np.save("x.npy", x)
    inloop("run", echo(tmp_path, kind, shape), "x.npy", "-o", "y.npz")
    np.testing.assert_array_equal(np.load("y.npz")["y"], x, strict=True)


@pytest.mark.parametrize(
    "given", [["named.npz"], ["plain.npz"], ["a.npy", "b.npy"], ["b=b.npy", "a=a.npy"], ["b.npy", "a=a.npy"]]
)
def test_ways_to_give_several_inputs(tmp_path, given):
    np.savez("named.npz", b=A * 3, a=A)
    np.savez("plain.npz", A, A * 3)
    np.save("a.npy", A)
    np.save("b.npy", A * 3)
    inloop("run", save(tmp_path, TWO), *given, "-o", "out.npz")
    assert {k: v.tolist() for k, v in np.load("out.npz").items()} == {"difference": (-2 * A).tolist(), "best": [1, 0]}


def test_one_output_of_several(tmp_path):
    model = save(tmp_path, TWO)
    assert '"difference", "best"' in refusal("run", model, "-o", "out.npy")
    inloop("run", model, "-o", "out.npy", "--only", "best", "--dim", "n=7")
    assert np.load("out.npy").shape == (7,)


def test_rows(tmp_path):
    x = np.random.default_rng(0).normal(size=(3000, 3)).astype("f4")
    np.save("x.npy", x)
    model = echo(tmp_path, shape="1, 3")
    assert "float32[1, 3]" in refusal("run", model, "x.npy")
    inloop("run", model, "x.npy", "--rows", "-j", 2, "-o", "y.npy")
    np.testing.assert_array_equal(np.load("y.npy"), x, strict=True)


def test_json_holds_no_bare_nan(tmp_path):
    np.save("x.npy", [np.nan, -np.inf, 1])
    assert as_json("run", echo(tmp_path, shape="a"), "x.npy")["outputs"][0]["values"] == ["nan", "-inf", 1]


@pytest.mark.parametrize(
    ("arrays", "words"),
    [
        ({"a": A}, '"b" has not been set'),
        ({"a": A, "c": A}, '"a", "b"'),
        ({"a": A, "b": A.T}, "float32[n, 3]"),
        ({"a": A, "b": A.astype(complex)}, "c16"),
        ({"a": A, "b": np.array([[1], None], object)}, "pickled"),
        ({"a": A, "b": np.zeros(2, [("pt", "f4")])}, "named fields"),
    ],
)
def test_wrong_arrays(tmp_path, arrays, words):
    np.savez("in.npz", **arrays)
    assert words in refusal("run", save(tmp_path, TWO), "in.npz", "-o", "out.npz")
    assert {path.name for path in tmp_path.iterdir()} == {"in.npz", "model.onnx"}


@pytest.mark.parametrize("name", ["x.npy", "x.npz"])
def test_cut_files(tmp_path, name):
    (np.save if name == "x.npy" else np.savez_compressed)(name, A)
    model = echo(tmp_path, shape="a, b")
    whole = (tmp_path / name).read_bytes()
    for size in range(7, len(whole), 13):
        (tmp_path / name).write_bytes(whole[:size])
        assert "cut short" in refusal("run", model, name)


def test_a_small_archive_of_a_large_array_meets_the_limit(tmp_path):
    np.savez_compressed("x.npz", x=np.zeros(1 << 20, "f4"))
    assert "--max-workspace" in refusal("run", echo(tmp_path, shape="a"), "x.npz", "--max-workspace", "1MiB")


def test_a_failed_write_keeps_the_old_file_and_the_inputs(tmp_path):
    np.save("x.npy", np.zeros(10000))
    (tmp_path / "y.npy").write_text("old")
    model = echo(tmp_path, shape="a")
    assert "cannot write" in refusal("run", model, "x.npy", "-o", "y.npy", limits={resource.RLIMIT_FSIZE: 1000})
    assert "one of the inputs" in refusal("run", model, "x.npy", "-o", "./x.npy")
    assert (tmp_path / "y.npy").read_text() == "old" and len(list(tmp_path.iterdir())) == 3


def test_a_count_of_iterations_past_the_limit_is_refused_at_once(tmp_path):
    graph = """(int64 count) => (int64 y) {
        y = Loop(count, , count) <body = turn (int64 i, bool c, int64 s) => (bool d, int64 t) {
            d = Identity(c) t = Add(s, i) }> }"""
    np.save(tmp_path / "count.npy", np.int64(2**40))
    message = refusal("run", save(tmp_path, graph), tmp_path / "count.npy", "-o", tmp_path / "out.npz")
    assert "would not have ended after 16777216 iterations" in message
