"""A dense network as C++ from ROOT's SOFIE. conda-forge's ROOT lacks its ONNX parser, so this does that work."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

ARITHMETIC = ("Add", "Sub", "Mul", "Div")
ACTIVATIONS = ("Relu", "Sigmoid", "Tanh")

GLUE = """
#include <algorithm>
#include "network.hxx"

static TMVA_SOFIE_network::Session session(WEIGHTS);

extern "C" void score_row(const float* features, float* scores) {
  const auto result = session.infer(const_cast<float*>(features));
  std::copy(result.begin(), result.end(), scores);
}
"""


def _with_gemms(nodes: list[onnx.NodeProto]) -> list[onnx.NodeProto]:
    """Joins each MatMul with the Add after it, as SOFIE's parser does."""
    result: list[onnx.NodeProto] = []
    for node in nodes:
        if node.op_type == "Add" and result and result[-1].op_type == "MatMul" and result[-1].output[0] in node.input:
            product = result.pop()
            bias = next(name for name in node.input if name != product.output[0])
            node = helper.make_node("Gemm", [*product.input, bias], node.output)
        result.append(node)
    return result


def _operator(sofie: Any, node: onnx.NodeProto) -> Any:
    given = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
    names = [*node.input, *node.output]
    if node.op_type in ACTIVATIONS:
        return getattr(sofie, f"ROperator_{node.op_type}")["float"](*names)
    if node.op_type in ARITHMETIC:
        return sofie.ROperator_BasicBinary[f"float, TMVA::Experimental::SOFIE::{node.op_type}"](*names)
    if node.op_type == "Gemm":
        settings = [given.get("alpha", 1.0), given.get("beta", 1.0), given.get("transA", 0), given.get("transB", 0)]
        return sofie.ROperator_Gemm["float"](*settings, *names)
    if node.op_type == "LeakyRelu":
        return sofie.ROperator_LeakyRelu["float"](given.get("alpha", 0.01), *names)
    if node.op_type == "Softmax":
        return sofie.ROperator_Softmax["float"](-1, *names)
    return sofie.ROperator_Split(node.input[0], "", given.get("axis", 0), list(node.output))


def generate(model: Path, folder: Path) -> Path:
    """Writes the source of `score_row`. Raises ValueError for a model of another kind."""
    graph = onnx.load(model).graph
    nodes = _with_gemms([node for node in graph.node if node.op_type != "Constant"])
    others = {node.op_type for node in nodes} - {*ARITHMETIC, *ACTIVATIONS, "Gemm", "LeakyRelu", "Softmax", "Split"}
    if others:
        raise ValueError(f"SOFIE is not given {', '.join(sorted(others))}")
    weights = {tensor.name: tensor for tensor in graph.initializer}
    weights |= {node.output[0]: node.attribute[0].t for node in graph.node if node.op_type == "Constant"}
    (source,) = (value for value in graph.input if value.name not in weights)

    import ROOT

    ROOT.gInterpreter.Declare("#include <TMVA/RModel.hxx>\n#include <TMVA/OperatorList.hxx>")
    sofie, shape = ROOT.TMVA.Experimental.SOFIE, ROOT.std.vector["size_t"]
    network = sofie.RModel("network", "")
    features = source.type.tensor_type.shape.dim[-1].dim_value
    network.AddInputTensorInfo(source.name, sofie.ETensorType.FLOAT, shape([1, features]))
    network.AddInputTensorName(source.name)
    for name, tensor in weights.items():
        network.AddInitializedTensor["float"](name, shape(tensor.dims), np.array(numpy_helper.to_array(tensor)).ravel())
    for node in nodes:
        operator = _operator(sofie, node)
        ROOT.SetOwnership(operator, False)
        network.AddOperatorReference(operator)
    network.AddBlasRoutines(["Gemm", "Gemv"])
    network.AddNeededStdLib("cmath")
    network.AddOutputTensorNameList([graph.output[0].name])
    network.Generate()
    network.OutputGenerated(str(folder / "network.hxx"))
    path = "".join(f"\\{byte:03o}" for byte in bytes(folder / "network.dat"))
    (folder / "glue.cpp").write_text(GLUE.replace("WEIGHTS", f'"{path}"'))
    return folder / "glue.cpp"
