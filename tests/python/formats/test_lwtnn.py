"""lwtnn's files, against its definitions."""

import json

import numpy as np
import pytest

import inloop

W, B = np.array([[1, -2], [0.5, 3], [-1, 0.25]]), np.array([0.1, -0.2, 0.3])
VARIABLES = [{"name": "pt", "offset": -1e6 - 0.1, "scale": 0.5}, {"name": "eta", "offset": 0, "scale": 2}]


def dense(activation):
    return {"architecture": "dense", "weights": list(W.ravel()), "bias": list(B), "activation": activation}


def sequential(activation="hard_sigmoid"):
    return {"inputs": VARIABLES, "defaults": {"eta": 0.25}, "layers": [dense(activation)], "outputs": ["b", "c", "l"]}


@pytest.mark.parametrize("encoding, newline", [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_variables_are_found_shifted_scaled_and_given_their_defaults(tmp_path, encoding, newline):
    (tmp_path / "model.json").write_text(json.dumps(sequential(), indent=1), encoding, newline=newline)
    model = inloop.Model(tmp_path / "model.json")
    assert (model.inputs[0].labels, model.outputs[0].labels) == (["pt", "eta"], ["b", "c", "l"])
    x = (np.array([[1e6 + 1, -0.5], [1e6, 0.25]]) + [-1e6 - 0.1, 0]) * [0.5, 2]
    scores = inloop.score({"eta": np.float32([-0.5, np.nan]), "pt": np.float32([1e6 + 1, 1e6])}, model)
    np.testing.assert_allclose(scores, np.clip(0.2 * (x @ W.T + B) + 0.5, 0, 1), atol=1e-6)


def test_a_graph_with_a_sequence(tmp_path):
    variables = [{"name": name, "offset": 0, "scale": 1} for name in "ab"]
    nodes = [
        {"type": "sum", "sources": [2]},
        {"type": "input_sequence", "sources": [0], "size": 2},
        {"type": "time_distributed", "sources": [1], "layer_index": 0},
        {"type": "input", "sources": [0], "size": 2},
        {"type": "concatenate", "sources": [0, 3]},
    ]
    ports = [{"name": "jet", "variables": variables}]
    file = {"inputs": ports, "input_sequences": ports, "layers": [dense("tanh")], "nodes": nodes}
    (tmp_path / "model.json").write_text(json.dumps(file | {"outputs": {"y": {"node_index": 4, "labels": [*"vwxyz"]}}}))
    steps = np.arange(8, dtype="f4").reshape(1, 4, 2) / 8
    y = inloop.Model(tmp_path / "model.json").run({"jet": steps[:, 1], "jet_sequence": steps})["y"]
    np.testing.assert_allclose(y, np.hstack([np.tanh(steps @ W.T + B).sum(1), steps[:, 1]]), atol=1e-6)


def test_an_unknown_activation_is_named(tmp_path):
    (tmp_path / "model.json").write_text(json.dumps(sequential("wavy")))
    with pytest.raises(inloop.Error, match='"wavy"'):
        inloop.Model(tmp_path / "model.json")
