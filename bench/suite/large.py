"""Models with large operands, where a call's overhead is nothing and the kernels alone must keep up."""

from collections.abc import Callable

import numpy as np

from .generated import Network


def long_attention() -> Network:
    """Four heads over 512 tokens."""
    net = Network(tokens=[512, 64])
    q, k, v = (
        net.op("Transpose", net.op("Reshape", net.dense("tokens", [64, 64]), np.array([512, 4, 16])), perm=order)
        for order in ([1, 0, 2], [1, 2, 0], [1, 0, 2])
    )
    net.op("MatMul", net.op("Softmax", net.op("MatMul", q, k)), v)
    return net


def graph_convolution() -> Network:
    """A product of two tensors that both come with the event."""
    net = Network(adjacency=[256, 256], nodes=[256, 16])
    net.op("MatMul", "adjacency", net.dense("nodes", [16, 512]))
    return net


def neighbours() -> Network:
    """The distances from each of 500 hits to its 16 nearest."""
    net = Network(hits=[500, 1, 3])
    offsets = net.op("Sub", "hits", net.op("Transpose", "hits", perm=[1, 0, 2]))
    net.op("TopK", net.op("ReduceSumSquare", offsets, np.array([2]), keepdims=0), np.array([16]), largest=0)
    net.nodes[-1].output.append("positions")
    return net


def point_cloud() -> Network:
    net = Network(points=[512, 3])
    net.op("ReduceMax", net.dense("points", [3, 64, 1024]), np.array([0]))
    return net


def separable_convolutions() -> Network:
    net = Network(image=[1, 16, 40, 40])
    bounds = np.array(0, np.float32), np.array(6, np.float32)
    x = net.op("Clip", net.op("Conv", "image", net.random(96, 16, 1, 1)), *bounds)
    x = net.op("Clip", net.op("Conv", x, net.random(96, 1, 3, 3), group=96, pads=[1] * 4), *bounds)
    net.op("Conv", x, net.random(16, 96, 1, 1))
    return net


def waveform_filter() -> Network:
    net = Network(samples=[1, 1, 4096])
    net.op("Conv", "samples", net.random(1, 1, 33))
    return net


def wide_layers() -> Network:
    net = Network(rows=[128, 64])
    net.dense("rows", [64, 1024, 1024, 4])
    return net


NETWORKS: list[Callable[[], Network]] = [
    long_attention,
    graph_convolution,
    neighbours,
    point_cloud,
    separable_convolutions,
    waveform_filter,
    wide_layers,
]
