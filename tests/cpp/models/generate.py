"""Writes the C++ tests' models into a folder.

Each graph in this folder's *.onnxtxt files becomes NAME.onnx; a blank line separates graphs. The functions here make
the models that ONNX's text syntax cannot express.
"""

import shutil
import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper, parser

# Old enough for the oldest ONNX Runtime that is supported.
IR_VERSION = 9
OPSETS = {"": 18, "ai.onnx.ml": 3, "com.microsoft": 1, "test.inloop": 1}


def as_model(graph: onnx.GraphProto) -> onnx.ModelProto:
    domains = {""} | {node.domain for node in graph.node}
    opsets = [helper.make_opsetid(domain, OPSETS[domain]) for domain in sorted(domains)]
    return helper.make_model(graph, ir_version=IR_VERSION, opset_imports=opsets)


def parse(text: str) -> onnx.ModelProto:
    """A graph may follow a model's header, which then gives the versions."""
    text = "\n".join(line for line in text.splitlines() if not line.startswith("#"))
    return parser.parse_model(text) if text.startswith("<") else as_model(parser.parse_graph(text))


def with_weights(text: str, **weights: np.ndarray) -> onnx.ModelProto:
    model = parse(text)
    model.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in weights.items())
    return model


def identities() -> list[onnx.ModelProto]:
    """For each element type: an Identity, and a Cast to float32."""
    integers = [f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)]
    types = ["float", "double", "float16", "bfloat16", "bool", "string", *integers]
    text = "pass_{0} ({0}[n] x) => ({0}[n] y, float[n] real) {{ y = Identity(x) real = Cast<to=1>(x) }}"
    return [parse(text.format(name)) for name in types]


def zip_map(name: str, **labels: list[str] | list[int]) -> onnx.ModelProto:
    model = parse(f"{name} (float[n, 3] x) => (int64[n] label) {{ label = ArgMax<axis=1, keepdims=0>(x) p = Abs(x) }}")
    key = TensorProto.STRING if "classlabels_strings" in labels else TensorProto.INT64
    maps = helper.make_map_type_proto(key, helper.make_tensor_type_proto(TensorProto.FLOAT, []))
    model.graph.node.append(helper.make_node("ZipMap", ["p"], ["maps"], None, None, "ai.onnx.ml", None, **labels))
    model.graph.node.append(helper.make_node("Identity", ["maps"], ["probability"]))
    model.graph.output.append(helper.make_value_info("probability", helper.make_sequence_type_proto(maps)))
    return as_model(model.graph)


def with_sparse_weights(text: str) -> onnx.ModelProto:
    """w is [[2, 0], [0, 0], [0, 5]]."""
    model = parse(text)
    values = numpy_helper.from_array(np.array([2, 5], np.float32), "w")
    indices = numpy_helper.from_array(np.array([0, 5], np.int64), "at")
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [3, 2]))
    return model


def networks() -> list[onnx.ModelProto]:
    rng = np.random.default_rng(0)

    def normal(*shape: int) -> np.ndarray:
        return rng.normal(0, 0.3, shape).astype(np.float32)

    heavy = "heavy (float[1, 2048] x) => (float[1, 2048] y) { y = MatMul(x, w) }"
    dense = """dense (float[n, 4] x) => (float[n, 2] y) {
        h = Gemm(x, w1, b1) r = Relu(h) z = MatMul(r, w2) y = Softmax(z) }"""
    sets = """sets (float[1, n, 4] x, float[1, m] extra) => (float[1, 2] y, float[1, n, 16] each) {
        h = MatMul(x, w1) each = Tanh(h) sum = ReduceSum<keepdims=0>(each, axis)
        total = ReduceSum(extra, axis) both = Add(sum, total) y = MatMul(both, w2) }"""
    return [
        with_weights(heavy, w=normal(2048, 2048)),  # 16 MiB
        with_weights(dense, w1=normal(4, 16), b1=normal(16), w2=normal(16, 2)),
        with_weights(sets, w1=normal(4, 16), w2=normal(16, 2), axis=np.array([1])),
    ]


def save_external(folder: Path) -> None:
    """y = 2 x + 3, with one weight an initializer and the other an attribute in a subgraph."""
    model = with_weights(
        """external (float[n] x) => (float[n] y) <bool yes = {1}> {
            b = If(yes) <then_branch = a () => (float[1] t) { t = Constant<value = float[1] {0}>() },
                         else_branch = b () => (float[1] e) { e = Constant<value = float[1] {0}>() }>
            scaled = Mul(x, w) y = Add(scaled, b) }""",
        w=np.array([2], np.float32),
    )
    bias = numpy_helper.from_array(np.array([3], np.float32), "bias")
    model.graph.node[0].attribute[0].g.node[0].attribute[0].t.CopyFrom(bias)
    folder.mkdir()
    onnx.save(
        model,
        folder / "model.onnx",
        save_as_external_data=True,
        location="weights.bin",
        size_threshold=0,
        convert_attribute=True,
    )


def main(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    texts = [text for file in Path(__file__).parent.glob("*.onnxtxt") for text in file.read_text().split("\n\n")]
    zip_maps = [
        zip_map("zip_map_strings", classlabels_strings=["b", "c", "light"]),
        zip_map("zip_map_integers", classlabels_int64s=[5, 4, 0]),
    ]
    sparse = [
        with_sparse_weights("sparse_weights (float[n, 3] x) => (float[n, 2] y) { y = MatMul(x, w) }"),
        with_sparse_weights("sparse_output (float[n] x) => (float[n] y, sparse_tensor(float[3, 2]) w) { y = Neg(x) }"),
    ]
    for model in [*map(parse, texts), *identities(), *zip_maps, *sparse, *networks()]:
        onnx.save(model, folder / f"{model.graph.name}.onnx")
    save_external(folder / "external")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
