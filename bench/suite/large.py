"""Models with large operands, where a call's overhead is nothing and the kernels alone must keep up."""

from collections.abc import Callable
from itertools import pairwise, permutations

import numpy as np

from .generated import Network


def long_attention(length: int) -> Network:
    """Four heads."""
    net = Network(tokens=[length, 64])
    q, k, v = (
        net.op("Transpose", net.op("Reshape", net.dense("tokens", [64, 64]), np.array([length, 4, 16])), perm=order)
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


def interaction_network() -> Network:
    """Selection matrices take 30 particles to their ordered pairs, and the pairs' messages back."""
    net = Network(particles=[1, 16, 30])
    ends = np.eye(30, dtype=np.float32)[:, np.array(list(permutations(range(30), 2))).T].swapaxes(0, 1)
    pairs = net.op("Concat", *(net.op("MatMul", "particles", end) for end in ends), axis=1)
    messages = net.dense(net.op("Transpose", pairs, perm=[0, 2, 1]), [32, 30, 15, 10])
    net.op("MatMul", net.op("Transpose", messages, perm=[0, 2, 1]), ends[0].T)
    return net


def thin_convolutions() -> Network:
    """From three channels, and with Mish spelled out."""
    net = Network(image=[1, 3, 64, 64])
    x = net.op("Conv", "image", net.random(16, 3, 3, 3), pads=[1] * 4)
    net.op("GlobalMaxPool", net.op("Mul", x, net.op("Tanh", net.op("Softplus", x))))
    return net


def image_filters() -> Network:
    net, x = Network(image=[1, 1, 140, 180]), "image"
    for inputs, outputs in pairwise([1, 1, 2, 4, 1]):
        x = net.op("Relu", net.op("Conv", x, net.random(outputs, inputs, 3, 3, fan_in=9 * inputs), pads=[1] * 4))
    return net


def rescaled_images() -> Network:
    """Each layer is scaled to the range of its own values."""
    net, x = Network(image=[1, 1, 280, 360]), "image"
    for inputs, outputs in pairwise([1, 4, 8, 1]):
        low = net.op("ReduceMin", x)
        x = net.op("Div", net.op("Sub", x, low), net.op("Sub", net.op("ReduceMax", x), low))
        x = net.op("Conv", x, net.random(outputs, inputs, 3, 3, fan_in=9 * inputs), pads=[1] * 4)
    return net


NETWORKS: list[Callable[[], Network]] = [
    graph_convolution,
    neighbours,
    point_cloud,
    separable_convolutions,
    waveform_filter,
    wide_layers,
    interaction_network,
    thin_convolutions,
    image_filters,
    rescaled_images,
]
