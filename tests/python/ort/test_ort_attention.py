"""Attention on the ort engine, against the specification's steps in NumPy."""

import numpy as np
import onnx
import pytest

import inloop

B, HEADS, KV_HEADS, D, DV = 2, 4, 2, 3, 5


def specified(q, k, v, mask, used, past, softcap=0.0, is_causal=0, scale=D**-0.5, qk_matmul_output_mode=0):
    k, v = (x.repeat(HEADS // KV_HEADS, 1).astype("f8") for x in (k, v))
    raw = q @ k.swapaxes(2, 3) * scale
    capped = softcap * np.tanh(raw / softcap) if softcap else raw
    bias = np.zeros(raw.shape)
    if mask is not None:
        bias[..., : mask.shape[-1]] += np.where(mask, 0, -np.inf) if mask.dtype == bool else mask
        bias[..., mask.shape[-1] :] = -np.inf
    for b, _, i, j in np.ndindex(B, 1, *raw.shape[2:]):
        offset = past if used is None else used[b] - q.shape[2]
        if (is_causal and j > i + offset) or (used is not None and j >= used[b]):
            bias[b, :, i, j] = -np.inf
    terms = np.exp(capped + bias)
    weights = terms / np.maximum(terms.sum(-1, keepdims=True), 1e-300)
    return weights @ v, [raw, capped, capped + bias, weights][qk_matmul_output_mode]


def flat(x):
    return x.swapaxes(1, 2).reshape(B, x.shape[2], x.shape[1] * x.shape[3])


@pytest.mark.parametrize("seed", range(60))
def test_masks_caps_and_caches(seed):
    rng = np.random.default_rng(seed)
    queries, new = rng.choice([1, 3]), rng.choice([1, 4])
    past = rng.choice([0, 0, 2])
    keys = past + new
    q, k, v = (
        rng.normal(size=(B, *shape)).astype("f4")
        for shape in [(HEADS, queries, D), (KV_HEADS, keys, D), (KV_HEADS, keys, DV)]
    )
    mask = [
        None,
        rng.random((queries, keys)) < 0.5,
        rng.random((B, 1, queries, max(keys - 1, 1))) < 0.5,
        rng.choice([0, 1.5, -np.inf], (HEADS, queries, keys)).astype("f4"),
    ][seed % 4]
    used = rng.integers(0, keys + 1, B) if past == 0 and rng.random() < 0.4 else None
    attributes = {
        "softcap": rng.choice([0, 0.7]),
        "is_causal": rng.integers(2),
        "qk_matmul_output_mode": rng.integers(4),
    }
    attributes |= {"scale": 0.25} if seed % 5 == 0 else {}
    y, scores = specified(q, k, v, mask, used, past, **attributes)

    layout = flat if seed % 3 == 0 else np.asarray
    attributes |= {"q_num_heads": HEADS, "kv_num_heads": KV_HEADS} if seed % 3 < 2 else {}
    feeds = {"q": layout(q), "k": layout(k[:, :, past:]), "v": layout(v[:, :, past:]), "mask": mask}
    feeds |= {"past_k": k[:, :, :past] if past else None, "past_v": v[:, :, :past] if past else None, "used": used}
    expected = {"y": layout(y), "all_k": k, "all_v": v, "scores": scores}
    node = onnx.helper.make_node(
        "Attention", ["" if x is None else n for n, x in feeds.items()], expected, **attributes
    )
    feeds = {name: x for name, x in feeds.items() if x is not None}
    declare = onnx.helper.make_tensor_value_info
    inputs = [declare(name, onnx.helper.np_dtype_to_tensor_dtype(x.dtype), x.shape) for name, x in feeds.items()]
    graph = onnx.helper.make_graph([node], "g", inputs, [declare(name, 1, None) for name in expected])
    model = onnx.helper.make_model(graph, ir_version=10, opset_imports=[onnx.helper.make_opsetid("", 24)])
    for name, result in inloop.Model(model.SerializeToString(), "ort").run(feeds).items():
        np.testing.assert_allclose(result, expected[name].astype("f4"), rtol=1e-5, atol=1e-5, strict=True, err_msg=name)
