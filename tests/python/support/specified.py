"""Operators as the ONNX specification describes them, in NumPy and float64, where no package has them right."""

import numpy as np


def attention(q, k, v, mask=None, past=0, lengths=None, scale=None, softcap=0, is_causal=0, window=(-1, -1)):
    """The result for operands of four axes, and the scores after each of the four stages."""
    k, v = (np.repeat(x.astype(np.float64), q.shape[1] // x.shape[1], axis=1) for x in (k, v))
    stages = [q @ k.swapaxes(2, 3) * (scale or q.shape[3] ** -0.5)]
    stages.append(softcap * np.tanh(stages[0] / softcap) if softcap else stages[0])
    key, query = np.arange(k.shape[2]), np.arange(q.shape[2])[:, None] + past
    seen = np.ones(stages[0].shape, bool)
    if lengths is not None:
        query = query + lengths.reshape(-1, 1, 1, 1) - q.shape[2]
        seen &= key < lengths.reshape(-1, 1, 1, 1)
    for limit, distance in zip([*window, 0 if is_causal else -1], [query - key, key - query, key - query], strict=True):
        seen &= (distance <= limit) | (limit < 0)
    if mask is not None:
        seen &= mask if mask.dtype == bool else mask > -np.inf
    stages.append(np.where(seen, stages[1] + (0 if mask is None or mask.dtype == bool else mask), -np.inf))
    weights = np.exp(stages[2] - stages[2].max(-1, keepdims=True, initial=-1e300))
    stages.append(weights / np.maximum(weights.sum(-1, keepdims=True), 1e-300))
    return stages[3] @ v, stages


def average_pool(x, kernel_shape, strides=None, dilations=None, pads=None, auto_pad=None, ceil_mode=0):
    """With count_include_pad: the pads count, and what a last window reaches beyond them does not."""
    sums, counts, rank = x.astype(np.float64), np.ones(x.shape), len(kernel_shape)
    for i, taps in enumerate(kernel_shape):
        stride, dilation = (strides or [1] * rank)[i], (dilations or [1] * rank)[i]
        length, extent = x.shape[2 + i], (taps - 1) * dilation + 1
        before, after = pads[i::rank] if pads else (0, 0)
        if auto_pad:
            total = max((-(-length // stride) - 1) * stride + extent - length, 0)
            before = total // 2 if auto_pad == b"SAME_UPPER" else total - total // 2
            after = total - before
        starts = np.arange(-before, length + after - extent + (stride if ceil_mode else 1), stride)
        places = starts[starts < length, None] + dilation * np.arange(taps)
        inside = (places[:, :, None] == np.arange(length)).sum(1)
        sums = np.moveaxis(np.tensordot(inside, sums, (1, 2 + i)), 0, 2 + i)
        counted = (places < length + after).sum(1)
        counts = np.moveaxis(np.multiply.outer(counted, counts.take(0, 2 + i)), 0, 2 + i)
    return sums / counts
