"""Writes the small files that fuzzing starts from: seeds.py FOLDER [GRAPHS]"""

import gzip
import io
import json
import shutil
import sys
import zipfile
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

sys.path.insert(0, str(Path(__file__).parents[1] / "python" / "support"))
from random_graphs.check import generate
from small_formats import FILES, TMVA, TREE, XGBOOST, ubjson

NETWORKS = Path(__file__).parents[1] / "python" / "formats" / "networks"
HEADER = '<ir_version: 10, opset_import: ["" : 24, "ai.onnx.ml" : 3, "own" : 1]>'
NODES = """nodes_treeids = [0, 0, 0, 1], nodes_nodeids = [0, 1, 2, 0], nodes_featureids = [1, 0, 0, 0],
    nodes_modes = ["BRANCH_LEQ", "LEAF", "LEAF", "LEAF"], nodes_values = [0.5, 0.0, 0.0, 0.0],
    nodes_truenodeids = [1, 0, 0, 0], nodes_falsenodeids = [2, 0, 0, 0],
    nodes_missing_value_tracks_true = [1, 0, 0, 0]"""

# What the random graphs lack.
TEXTS = {
    "regressor": f"""g (float[N, 2] x) => (float[N, 1] y) {{
        y = ai.onnx.ml.TreeEnsembleRegressor<{NODES}, n_targets = 1, base_values = [0.5], target_treeids = [0, 0, 1],
            target_nodeids = [1, 2, 0], target_ids = [0, 0, 0], target_weights = [1.0, 2.0, 3.0]>(x)
    }}""",
    "classifier": f"""g (float[N, 2] x) => (int64[N] label, seq(map(int64, float)) y) {{
        label, p = ai.onnx.ml.TreeEnsembleClassifier<{NODES}, classlabels_int64s = [3, 4], class_treeids = [0, 0, 1],
            class_nodeids = [1, 2, 0], class_ids = [0, 1, 1], class_weights = [1.0, 2.0, 3.0],
            post_transform = "SOFTMAX">(x)
        y = ai.onnx.ml.ZipMap<classlabels_int64s = [3, 4]>(p)
    }}""",
    "linear": """g (float[N, 2] x) => (int64[N] label, float[N, 2] p, float[N, 1] y) <int64[2] i = {2, 0}> {
        s = ai.onnx.ml.Scaler<offset = [1.0, 2.0], scale = [3.0, 4.0]>(x)
        v = ai.onnx.ml.FeatureVectorizer<inputdimensions = [2, 1]>(s, x)
        e = ai.onnx.ml.ArrayFeatureExtractor(v, i)
        n = ai.onnx.ml.Normalizer<norm = "L2">(e)
        label, p = ai.onnx.ml.LinearClassifier<coefficients = [1.0, 2.0, 3.0, 4.0], intercepts = [0.0, 1.0],
            classlabels_ints = [0, 1], post_transform = "LOGISTIC">(n)
        y = ai.onnx.ml.LinearRegressor<coefficients = [1.0, 2.0], intercepts = [1.0]>(n)
    }""",
    "encoders": """g (float[N, 2] x, int64[N] k) => (float[N, 2] b, float[N, 3] h, float[N] r, int64[N] i) {
        filled = ai.onnx.ml.Imputer<imputed_value_floats = [1.0, 2.0], replaced_value_float = 0.0>(x)
        b = ai.onnx.ml.Binarizer<threshold = 0.5>(filled)
        known = ai.onnx.ml.Imputer<imputed_value_int64s = [1], replaced_value_int64 = -1>(k)
        h = ai.onnx.ml.OneHotEncoder<cats_int64s = [0, 1, 2], zeros = 0>(known)
        r = ai.onnx.ml.LabelEncoder<keys_int64s = [1, 2], values_floats = [0.5, 1.5]>(k)
        i = ai.onnx.ml.LabelEncoder<keys_floats = [0.5], values_int64s = [7]>(r)
    }""",
    "from_data": """g (float[N, 3] x, int64[1] axis, bool[N] keep) => (float[A, B] y, float[N, 3] z, float[K, 3] kept) {
        eye = EyeLike<k = 1>(x)
        top = ReduceMax(eye, axis)
        y = ReduceLogSumExp(top, axis)
        z = CumSum(x, axis)
        kept = Compress<axis = 0>(x, keep)
    }""",
    "attention": """g (float[N, 2, 4] x, bool[2, 2] mask) => (float[N, 2, 4] y) {
        y = Attention<q_num_heads = 2, kv_num_heads = 2, is_causal = 1, softcap = 2.0>(x, x, x, mask)
    }""",
    # Broadcast weights make layers wide enough for every kernel, in a small file.
    "wide": """g (float[N, 64] x) => (float[N, 3] y) <float c = {0.5}, int64[2] s = {64, 64}, int64[2] t = {64, 3}> {
        w = Expand(c, s)
        a = MatMul(x, w) b = Relu(a) d = MatMul(b, w) e = Relu(d) f = MatMul(e, w)
        v = Expand(c, t)
        y = MatMul(f, v)
    }""",
    # Just large enough for the paths of large operands, within the fuzzer's workspace.
    "large_product": """g (float[N, 1] x) => (float[48, 1] y) <int64[2] s = {48, 130}, int64[2] t = {130, 130}> {
        mean = ReduceMean(x)
        a = Expand(mean, s) b = Expand(mean, t) c = MatMul(a, b)
        row = Einsum<equation = "ij->j">(c) column = Flatten(row)
        y = MatMul(c, column)
    }""",
    "long_lines": """g (float[N, 1] x) => (float[1, 130] sum, int64[130, 9] top)
        <float zero = {0}, float end = {130}, float one = {1}, int64[1] first = {0}, int64[1] k = {9}> {
        ramp = Range(zero, end, one) mean = ReduceMean(x)
        row = Pow(ramp, mean) column = Transpose(row)
        a = Sub(row, column) p = Softmax(a) totals = CumSum(p, first)
        values, top = TopK(totals, k)
        sum = ReduceSum(totals, first)
    }""",
    "image": """g (float[N, 8, 4, 4] x) => (float[N, 2, 3, 3] y, float[N, 8, 2, 2] top, int64[N, 8, 2, 2] at)
        <float c = {0.5}, int64[4] s = {2, 8, 2, 2}, int64[4] t = {8, 1, 3, 3}> {
        w = Expand(c, s)
        v = Expand(c, t)
        each = Conv<group = 8, pads = [1, 1, 1, 1]>(x, v)
        y = Conv(each, w)
        top, at = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(x)
    }""",
    "function": """g (float[N, 2] x, bool c) => (float[N, 2] y) { y = own.f<slope = 0.5>(x, c) }
        <domain: "own", opset_import: ["" : 24]>
        f <slope> (a, c) => (b) {
            r = LeakyRelu<alpha: float = @slope>(a)
            b = If(c) <then_branch = t () => (float[N, 2] u) { u = Neg(r) },
                       else_branch = e () => (float[N, 2] v) { v = Add(r, a) }>
        }""",
}


def forest():
    def tensor(values, dtype):
        return numpy_helper.from_array(np.array(values, dtype))

    node = helper.make_node(
        "TreeEnsemble", ["x"], ["y"], domain="ai.onnx.ml", n_targets=2, tree_roots=[0], nodes_featureids=[0, 1],
        nodes_modes=tensor([0, 6], "u1"), nodes_splits=tensor([0.5, 0], "f4"), nodes_truenodeids=[0, 1],
        nodes_trueleafs=[1, 1], nodes_falsenodeids=[1, 2], nodes_falseleafs=[0, 1], leaf_targetids=[0, 1, 0],
        leaf_weights=tensor([1, 2, 3], "f4"), membership_values=tensor([0.75, 1.5, np.nan], "f4"),
    )  # fmt: skip
    x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["N", 2]) for name in "xy")
    return helper.make_model(
        helper.make_graph([node], "g", [x], [y]), opset_imports=[helper.make_opsetid("ai.onnx.ml", 5)]
    )


def stumps(dtype, targets, aggregate, transform):
    """Enough small trees for the swept layout. Each leaf has a weight for every target."""
    trees, nodes = (column.ravel() for column in np.indices((16, 3)))
    leaf_trees, leaves, ids = (column.ravel() for column in np.indices((16, 2, targets)))
    node = helper.make_node(
        "TreeEnsembleRegressor", ["x"], ["y"], domain="ai.onnx.ml", n_targets=targets, aggregate_function=aggregate,
        post_transform=transform, nodes_treeids=trees, nodes_nodeids=nodes, nodes_featureids=0 * nodes,
        nodes_modes=["BRANCH_LT", "LEAF", "LEAF"] * 16, nodes_values=trees / 8 - 1, nodes_truenodeids=0 * nodes + 1,
        nodes_falsenodeids=0 * nodes + 2, target_treeids=leaf_trees, target_nodeids=leaves + 1, target_ids=ids,
        target_weights=leaves / 32,
    )  # fmt: skip
    model = onnx.parser.parse_model(HEADER + f"g ({dtype}[N, 1] x) => (float[N, {targets}] y) {{ }}")
    model.graph.node.append(node)
    return model


def sparse():
    model = onnx.parser.parse_model(HEADER + "g (float[N, 2] x) => (float[N, 3] y) { y = MatMul(x, w) }")
    values, indices = (
        numpy_helper.from_array(np.ones(2, "f4"), "w"),
        numpy_helper.from_array(np.array([[0, 1], [1, 2]])),
    )
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [2, 3]))
    return model


def write_models(folder, graphs):
    models = {name: onnx.parser.parse_model(HEADER + text) for name, text in TEXTS.items()}
    models |= {"forest": forest(), "sparse": sparse()}
    models["sums"] = stumps("float", 1, "SUM", "PROBIT")
    models["means"] = stumps("double", 2, "AVERAGE", "SOFTMAX_ZERO")
    models["extremes"] = stumps("float", 2, "MAX", "LOGISTIC")
    for seed in range(graphs):
        graph, outputs = generate(seed)
        models[f"random_{seed}"] = graph.extract(outputs)[0]
    for name, model in models.items():
        if model.ByteSize() < 4096:
            onnx.save(model, folder / f"{name}.onnx")


SELECTION = """<Selection><Input><Input Type="Variable" Label="b" Expression="b"/></Input>
    <Output><Output Type="Variable" Label="b" Expression="b"/></Output></Selection>"""
TRANSFORMS = f"""<Transformations>
    <Transform Name="Normalize">{SELECTION}<Class><Ranges><Range Min="0" Max="2"/></Ranges></Class></Transform>
    <Transform Name="Decorrelation"><Matrix>1 2 3 4</Matrix></Transform>
    <Transform Name="PCA"><Statistics>1 2</Statistics><Eigenvectors>1 2 3 4</Eigenvectors></Transform>
    </Transformations><Weights"""
LAYERS = """<Weights><Layer><Neuron>1</Neuron><Neuron>2</Neuron><Neuron>3</Neuron></Layer>
    <Layer><Neuron>1 2</Neuron><Neuron>3 4</Neuron></Layer><Layer><Neuron/><Neuron/></Layer></Weights></MethodSetup>"""


def write_formats(folder):
    rich = json.loads(json.dumps(XGBOOST))
    learner = rich["learner"]
    learner["attributes"]["scikit_learn"] = '{"missing": -999, "classes_": [3, 4]}'
    learner["objective"]["name"], learner["learner_model_param"]["num_class"] = "multi:softprob", "2"
    categories = {"categories": [0, 2], "categories_nodes": [2], "categories_segments": [0], "categories_sizes": [2]}
    learner["gradient_booster"]["model"] = {
        "trees": [TREE | categories, TREE | {"tree_param": {"size_leaf_vector": "2"}, "base_weights": [1] * 10}],
        "tree_info": [1, 0],
        "weight_drop": [0.5, 1],
        "iteration_indptr": [0, 2],
        "cats": {"enc": [{"values": [0]}, {"values": [5, 7, 9]}]},
    }
    texts = {
        "transforms.xml": TMVA.replace("<Weights", TRANSFORMS),
        "median.xml": TMVA.replace("Grad", "AdaBoostR2").replace('"0.0"', '"1.0"'),
        "votes.xml": TMVA.replace("Grad", "AdaBoost").replace("Regression", "Classification"),
        "mlp.xml": TMVA.replace("BDT", "MLP").split("<Weights")[0] + LAYERS,
        "rich.json": json.dumps(rich),
    }
    files = FILES | {name: text.encode() for name, text in texts.items()}
    files |= {"rich.ubj": ubjson(rich), "packed.gz": gzip.compress(FILES["lightgbm.txt"], mtime=0)}
    # HDF5's parser is not ours, so Keras's files give only their architecture.
    for path in NETWORKS.glob("*.gz"):
        content = gzip.decompress(path.read_bytes())
        if path.stem.endswith(".keras"):
            files[f"{path.stem}.json"] = zipfile.ZipFile(io.BytesIO(content)).read("config.json")
        elif not path.stem.endswith(".h5"):
            files[path.stem] = content
    files |= {f"{path.parent.name}.saved": path.read_bytes() for path in NETWORKS.glob("*/saved_model.pb")}
    for name, content in files.items():
        (folder / name).write_bytes(content)


def write_checkpoint(folder):
    """The whole index, and its first block, which ends five bytes before the place that the footer starts with."""
    index = (NETWORKS / "function_variables" / "variables" / "variables.index").read_bytes()
    low, high = index[-48:-46]
    (folder / "block").write_bytes(index[: (low if low < 128 else low - 128 + 128 * high) - 5])
    (folder / "index").write_bytes(index)


def write_arrays(folder):
    table = np.arange(6).reshape(2, 3)
    for i, dtype in enumerate(["<f4", ">f8", "f2", "?", "u1", ">i2", "<i8", "<U2", ">U1", "S2"]):
        with open(folder / f"{i}.npy", "wb") as file:
            np.lib.format.write_array(file, table.astype(dtype, order="CF"[i % 2]), (1 + i % 3, 0))
    np.savez(folder / "plain.npz", table, x=np.float32(1))
    np.savez_compressed(folder / "compressed.npz", x=np.zeros((0, 2)), y=table)


if __name__ == "__main__":
    for kind in ("onnx", "formats", "checkpoint", "numpy"):
        Path(sys.argv[1], kind).mkdir(parents=True, exist_ok=True)
    write_models(Path(sys.argv[1], "onnx"), int(sys.argv[2]) if len(sys.argv) > 2 else 60)
    write_formats(Path(sys.argv[1], "formats"))
    write_checkpoint(Path(sys.argv[1], "checkpoint"))
    write_arrays(Path(sys.argv[1], "numpy"))
    for kind in ("formula", "recipe"):
        shutil.copytree(Path(__file__).with_name(f"{kind}s"), Path(sys.argv[1], kind), dirs_exist_ok=True)
