"""The limits of docs/limits.md, and corrupt files. Each is refused by the command, with 2 GiB of address space."""

import pickle
import resource
import zipfile

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from command import as_json, needs_command, refusal, save
from small_models import dense, proto, save_with_external_weights

pytestmark = needs_command

CAPPED = {"limits": {resource.RLIMIT_AS: 2 << 30, resource.RLIMIT_CPU: 20}}
NEG = "(float[2] x) => (float[2] y) { y = Neg(x) }"


def refused(path, command="run", *options):
    message = refusal(command, path, *options, **CAPPED)
    assert path.name in message
    return message


def field(number, payload):
    """A length-delimited field, for what the onnx package will not write."""
    size, length = len(payload), b""
    while size >= 128:
        length, size = length + bytes([size % 128 + 128]), size // 128
    return bytes([number << 3 | 2]) + length + bytes([size]) + payload


def with_graph(folder, graph):
    (folder / "model.onnx").write_bytes(b"\x08\x09" + field(7, graph) + field(8, b"\x10\x13"))
    return folder / "model.onnx"


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "Git LFS"),
        (b"\x89HDF\r\n\x1a\n" + bytes(100), "HDF5 file is cut short"),
        (pickle.dumps({"weights": 1}), "pickle"),
        (b"<!DOCTYPE html><html>", "HTML"),
        (b"a,b\n1,2\n", "text file"),
        (bytes(100), "not an ONNX model"),
        ("archive/data.pkl", "PyTorch"),
        ("config.json", "Keras"),
    ],
)
def test_files_of_other_kinds(tmp_path, contents, words):
    if isinstance(contents, str):
        with zipfile.ZipFile(tmp_path / "m.onnx", "w") as archive:
            archive.writestr(contents, "")
    else:
        (tmp_path / "m.onnx").write_bytes(contents)
    assert words in refused(tmp_path / "m.onnx")


def test_a_file_cut_anywhere(tmp_path):
    whole = proto(NEG).SerializeToString()
    for size in range(1, whole.rindex(b"B\x04") + 6):  # To the end of the first opset.
        (tmp_path / "m.onnx").write_bytes(whole[:size])
        assert "cut short" in refused(tmp_path / "m.onnx")


def test_file_size(tmp_path):
    path = save(tmp_path, NEG)
    with open(path, "ab") as file:
        file.truncate(3 << 30)
    assert "limit of 2 GiB" in refused(path)
    with open(path, "ab") as file:
        file.truncate((2 << 30) - 10)
    assert "not enough memory" in refused(path)


def test_rank(tmp_path):
    def of_rank(rank):
        axes = ", ".join("1" * rank)
        return save(tmp_path, f"(float[{axes}] x) => (float[{axes}] y) {{ y = Neg(x) }}")

    assert len(as_json("run", of_rank(12))["outputs"][0]["shape"]) == 12
    assert "limit of 12" in refused(of_rank(13))
    assert "limit is 12" in refused(save(tmp_path, NEG, unused=np.ones([1] * 13)))


def test_subgraph_nesting(tmp_path):
    graph = b""
    for _ in range(5000):
        graph = field(1, field(4, b"If") + field(5, field(1, b"then_branch") + field(6, graph)))
    assert "limit of 32" in refused(with_graph(tmp_path, graph))


def test_node_count(tmp_path):
    assert "limit of 1000000 nodes" in refused(with_graph(tmp_path, field(1, field(4, b"Neg")) * 1_000_001))


@pytest.mark.parametrize(
    ("levels", "calls", "last", "words"),
    [(30, 2, "Neg", "expand past"), (500, 1, "Neg", "limit of 32"), (3, 1, "f0", "calls itself")],
)
def test_functions(tmp_path, levels, calls, last, words):
    model = proto("(float[2] x) => (float[2] y) { y = own.f0(x) }")
    model.opset_import.append(helper.make_opsetid("own", 1))
    for level in range(levels):
        callee = f"f{level + 1}" if level + 1 < levels else last
        domain = "" if callee == "Neg" else "own"
        nodes = [helper.make_node(callee, [f"v{i}"], [f"v{i + 1}"], domain=domain) for i in range(calls)]
        model.functions.append(
            helper.make_function("own", f"f{level}", ["v0"], [f"v{calls}"], nodes, model.opset_import)
        )
    assert words in refused(save(tmp_path, model))


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("a = Add(x, y) y = Neg(a)", "cycle"),
        ("y = If(x) <then_branch = t () => (float[2] u) { u = Neg(y) }>", "cycle"),
        ("y = Neg(z)", '"z"'),
        ("z = Neg(x)", '"y"'),
        ("y = Neg(x) y = Abs(x)", '"y" twice'),
    ],
)
def test_bad_connections(tmp_path, body, words):
    assert words in refused(save(tmp_path, f"(float[2] x) => (float[2] y) {{ {body} }}"))


@pytest.mark.parametrize("engine", ["auto", "native", "ort"])
def test_a_cyclic_tree(tmp_path, engine):
    graph = """(float[1, 1] x) => (float[1, 1] y) {
        y = ai.onnx.ml.TreeEnsembleRegressor<n_targets = 1, nodes_treeids = [0, 0, 0], nodes_nodeids = [0, 1, 2],
            nodes_featureids = [0, 0, 0], nodes_modes = ["BRANCH_LEQ", "BRANCH_LEQ", "LEAF"],
            nodes_values = [9.0, 9.0, 0.0], nodes_truenodeids = [1, 0, 0], nodes_falsenodeids = [2, 2, 0],
            target_treeids = [0], target_nodeids = [2], target_ids = [0], target_weights = [1.0]>(x)
    }"""
    assert "cycle" in refused(save(tmp_path, graph), "run", "--engine", engine)


@pytest.mark.parametrize("dims", [[3], [1 << 40], [1 << 62, 1 << 62], [-1], [0, 1 << 62]])
def test_a_constant_that_is_not_what_it_claims(tmp_path, dims):
    model = proto(NEG, w=[1.0, 2.0])
    model.graph.initializer[0].dims[:] = dims
    assert 'constant "w"' in refused(save(tmp_path, model))


@pytest.mark.parametrize(
    ("index", "dims", "words"), [(0, [1 << 20, 1 << 20], "limit of 512 MiB"), (4, [2, 2], "index 4")]
)
def test_sparse_constants(tmp_path, index, dims, words):
    model = proto(NEG)
    values, indices = numpy_helper.from_array(np.ones(1, "f4"), "w"), numpy_helper.from_array(np.array([index]))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, dims))
    assert words in refused(save(tmp_path, model))


@pytest.mark.parametrize(("length", "words"), [(1 << 29, "max_workspace_bytes"), (1 << 40, "too many elements")])
def test_a_huge_folded_constant(tmp_path, length, words):
    graph = "(int64[1] x) => (int64[1] y) { big = Range(one, end, one) sum = ReduceSum(big) y = Add(x, sum) }"
    assert words in refused(save(tmp_path, graph, one=1, end=length))


def test_a_function_that_is_large_and_often_called(tmp_path):
    model = proto("(float[2] v0) => (float[2] v3000) { }")
    model.opset_import.append(helper.make_opsetid("own", 1))
    model.graph.node.extend(helper.make_node("f", [f"v{i}"], [f"v{i + 1}"], domain="own") for i in range(3000))
    nodes = [
        helper.make_node("Constant", [], ["c"], value_floats=[1.0] * 200_000),
        helper.make_node("Neg", ["a"], ["b"]),
    ]
    model.functions.append(helper.make_function("own", "f", ["a"], ["b"], nodes, model.opset_import))
    assert "expand past the limit of 2 GiB" in refused(save(tmp_path, model))


def test_weights_that_are_one_value_repeated(tmp_path):
    graph = "(float[1, 40000] x) => (float[1, 40000] y) { w = Expand(one, square) y = MatMul(x, w) }"
    assert "packed weights" in refused(
        save(tmp_path, graph, one=1.0, square=[40000, 40000]), "run", "--engine", "native"
    )


@pytest.mark.parametrize("scaled", [False, True])
def test_weights_that_many_layers_use(tmp_path, scaled):
    """They are packed once, unless each layer folds another factor into them."""
    layers = " ".join(f"p{i} = MatMul(v{i}, w) v{i + 1} = Mul(p{i}, s{i})" for i in range(3000))
    factors = {f"s{i}": 1 + scaled * i / 1e6 for i in range(3000)}
    # No factor is folded into weights whose products are exact.
    w = np.random.default_rng(0).normal(0, 0.04, (512, 512)) if scaled else np.eye(512)
    path = save(tmp_path, f"(float[1, 512] v0) => (float[1, 512] v3000) {{ {layers} }}", w=w, **factors)
    if scaled:
        assert "packed weights" in refused(path, "run", "--engine", "native")
    else:
        np.save(tmp_path / "x.npy", np.arange(512.0))
        result = as_json("run", path, tmp_path / "x.npy", "--engine", "native", **CAPPED)
        assert result["outputs"][0]["values"] == [list(range(512))]


def test_workspace_can_be_adjusted(tmp_path):
    graph = "(float[n, 1] x) => (float[n, n] y) { t = Transpose(x) y = MatMul(x, t) }"
    path = save(tmp_path, graph)
    assert "max_workspace_bytes" in refused(path, "run", "--dim", "n=50000")
    assert "max_workspace_bytes" in refused(path, "run", "--dim", "n=10000000000")
    assert "max_workspace_bytes" in refused(path, "run", "--dim", "n=1000", "--max-workspace", "1MiB")
    assert as_json("run", path, "--dim", "n=1000", "-o", tmp_path / "y.npy")["outputs"][0]["shape"] == [1000, 1000]


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("location", "../weights.bin", "outside"),
        ("location", "a/../../weights.bin", "outside"),
        ("location", "{folder}/weights.bin", "outside"),
        ("location", "absent.bin", "missing"),
        ("location", ".", "not a regular file"),
        ("offset", "100000", "cut short"),
        ("offset", "-1", "corrupt"),
        ("length", "4", "corrupt"),
    ],
)
def test_bad_external_weights(tmp_path, key, value, words):
    (tmp_path / "inner").mkdir()
    save_with_external_weights(dense(3, 1), tmp_path)
    model = onnx.load(save_with_external_weights(dense(3, 1), tmp_path / "inner"), load_external_data=False)
    assert model.graph.initializer[0].data_location == TensorProto.EXTERNAL
    next(e for e in model.graph.initializer[0].external_data if e.key == key).value = value.format(folder=tmp_path)
    (tmp_path / "inner" / "model.onnx").write_bytes(model.SerializeToString())
    assert words in refused(tmp_path / "inner" / "model.onnx")
