"""Writes an untrained network with the inputs and outputs of a muon reweighting model.

usage: python make_model.py OUTPUT.onnx
"""

import sys

import numpy as np
import onnx

GRAPH = """
<ir_version: 9, opset_import: ["" : 18]>
reweight (float[batch, 3] y_raw, float[batch, 6] c_raw, float[batch, n_var, 3] u, float[batch, n_var, 3] sigma)
    => (float[batch, n_var] d) <int64[1] variation_axis = {1}, int64[1] last_axis = {-1}> {
  muon = Concat<axis=-1>(y_raw, c_raw)
  muon_linear = MatMul(muon, muon_weights)
  muon_hidden = Tanh(muon_linear)
  muon_row = Unsqueeze(muon_hidden, variation_axis)
  variation = Concat<axis=-1>(u, sigma)
  variation_linear = MatMul(variation, variation_weights)
  variation_hidden = Tanh(variation_linear)
  terms = Mul(muon_row, variation_hidden)
  d = ReduceMean<keepdims=0>(terms, last_axis)
}
"""


def main(path: str) -> None:
    model = onnx.parser.parse_model(GRAPH)
    rng = np.random.default_rng(0)
    for name, rows in {"muon_weights": 9, "variation_weights": 6}.items():
        weights = rng.normal(0, 0.5, (rows, 32)).astype(np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(weights, name))
    onnx.save(model, path)


if __name__ == "__main__":
    main(sys.argv[1])
