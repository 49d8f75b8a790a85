"""Trains a small dense network to tell Higgs events from background, and writes it as ONNX.

usage: train.py [OUTPUT.onnx]     by default, replaces higgs.onnx
"""

import itertools
import sys

import numpy as np
import onnx
import ROOT
from dataset import FEATURES, FILE, MODEL, TRAINING
from numpy.typing import NDArray

Array = NDArray[np.float64]

WIDTHS = [len(FEATURES), 32, 32, 1]
EPOCHS, BATCH, RATE, DECAY = 60, 128, 5e-3, 0.2


def read(tree: str) -> Array:
    columns = ROOT.RDataFrame(tree, str(FILE)).Filter(TRAINING).AsNumpy(FEATURES)
    return np.stack([columns[name] for name in FEATURES], axis=1).astype(np.float64)


def gradients(parameters: list[Array], x: Array, y: Array) -> list[Array]:
    """Of the cross-entropy. The parameters are each layer's weights and then its bias."""
    weights, biases = parameters[::2], parameters[1::2]
    inputs = [x]
    for w, b in zip(weights[:-1], biases[:-1], strict=True):
        inputs.append(np.maximum(inputs[-1] @ w + b, 0))
    logits = inputs[-1] @ weights[-1] + biases[-1]
    error = (0.5 + 0.5 * np.tanh(logits / 2) - y) / len(x)
    result: list[Array] = []
    for w, layer_input in zip(reversed(weights), reversed(inputs), strict=True):
        result[:0] = [layer_input.T @ error, error.sum(axis=0)]
        error = error @ w.T * (layer_input > 0)
    return result


def fit(x: Array, y: Array) -> list[Array]:
    """Adam with decoupled weight decay, at a rate that falls to zero."""
    rng = np.random.default_rng(0)
    parameters = []
    for fan_in, fan_out in itertools.pairwise(WIDTHS):
        parameters += [rng.normal(0, np.sqrt(2 / fan_in), (fan_in, fan_out)), np.zeros(fan_out)]
    moments = [(np.zeros_like(p), np.zeros_like(p)) for p in parameters]
    batches = [rows for _ in range(EPOCHS) for rows in np.array_split(rng.permutation(len(x)), len(x) // BATCH)]
    for step, rows in enumerate(batches, start=1):
        rate = RATE * (1 - step / len(batches))
        for p, (mean, square), g in zip(parameters, moments, gradients(parameters, x[rows], y[rows]), strict=True):
            mean += 0.1 * (g - mean)
            square += 0.001 * (g * g - square)
            p -= rate * (mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8) + DECAY * p)
    return parameters


def export(mean: Array, spread: Array, parameters: list[Array]) -> onnx.ModelProto:
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["" : 17]>
        higgs (float[batch, {len(FEATURES)}] features) => (float[batch, 1] score) {{
            centred = Sub(features, mean)
            scaled = Div(centred, spread)
            sum1 = Gemm(scaled, w1, b1)
            hidden1 = Relu(sum1)
            sum2 = Gemm(hidden1, w2, b2)
            hidden2 = Relu(sum2)
            logit = Gemm(hidden2, w3, b3)
            score = Sigmoid(logit)
        }}""")
    names = ["mean", "spread", "w1", "b1", "w2", "b2", "w3", "b3"]
    for name, values in zip(names, [mean, spread, *parameters], strict=True):
        model.graph.initializer.append(onnx.numpy_helper.from_array(values.astype(np.float32), name))
    onnx.checker.check_model(model, full_check=True)
    return model


def main() -> None:
    signal, background = read("sig_tree"), read("bkg_tree")
    x = np.concatenate([signal, background])
    y = np.concatenate([np.ones((len(signal), 1)), np.zeros((len(background), 1))])
    mean, spread = x.mean(axis=0), x.std(axis=0)
    output = sys.argv[1] if len(sys.argv) > 1 else MODEL
    onnx.save(export(mean, spread, fit((x - mean) / spread, y)), output)
    print(f"trained on {len(x)} events; wrote {output}")


if __name__ == "__main__":
    main()
