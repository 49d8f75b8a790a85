"""Recipes for convolutions, pools and recurrent layers."""

import numpy as np

from .drawing import recipe
from .graph import CALLS, per_call, require
from .layers import epilogue


def image(g):
    if g.chance(0.4):
        spatial = [g.choice([g.ragged[1], 5, 9, 18]) for _ in range(g.integer(1, 2))]
        x = g.fresh([g.choice([1, 1, 2, g.ragged[0]]), g.choice([1, 3, 4, 8, 17]), *spatial], "float32")
    else:
        x = g.pick(["float32"], [3, 4], fixed_axis=1)
    require(all(x.least(axis) > 0 for axis in range(1, x.rank)))
    return x


def window(g, x, dilate=True):
    """The settings of a window that fits in every call."""
    axes = range(2, x.rank)
    kernel = [g.choice([1, 1, 2, 3, 3, 5]) for _ in axes]
    settings = {"kernel_shape": kernel, "strides": g.maybe([g.integer(1, 3) for _ in axes])}
    if g.chance(0.2):
        # ONNX Runtime shifts the window where the stride passes the kernel, instead of padding by nothing.
        require(all(s <= k for s, k in zip(settings["strides"] or kernel, kernel, strict=True)))
        return settings | {"auto_pad": g.choice("SAME_UPPER SAME_LOWER")}
    dilations = [g.integer(1, 2) for _ in axes] if dilate and g.chance(0.3) else None
    pads = g.maybe([g.integer(0, k - 1) for k in kernel * 2])
    for i, k in enumerate(kernel):
        padding = sum(pads[i :: len(kernel)]) if pads else 0
        require(x.least(2 + i) + padding > (k - 1) * (dilations[i] if dilations else 1))
    return settings | {"dilations": dilations, "pads": pads}


@recipe(6)
def convolution(g):
    x = image(g)
    for _ in range(g.integer(1, 2)):
        channels, settings = x.shape[1], window(g, x)
        groups = g.choice([1, 1, 1, channels] + [2] * (channels % 2 == 0))
        filters = g.width() if groups == 1 else groups * g.integer(1, 3)
        kernel = settings["kernel_shape"]
        fan_in = int(channels // groups * np.prod(kernel))
        settings |= {"kernel_shape": g.maybe(kernel), "group": groups, "B": g.maybe(g.weights(x, filters))}
        if g.chance(0.75):
            y = g.op("Conv", x, g.weights(x, filters, channels // groups, *kernel, fan_in=fan_in), **settings)
        else:
            if settings["strides"] and "auto_pad" not in settings:
                settings["output_padding"] = g.maybe([g.integer(0, stride - 1) for stride in settings["strides"]])
            y = g.op("ConvTranspose", x, g.weights(x, channels, filters // groups, *kernel, fan_in=fan_in), **settings)
        x = epilogue(g, y)


@recipe(3)
def pool(g):
    x = image(g)
    name = g.choice("MaxPool MaxPool AveragePool AveragePool LpPool GlobalAveragePool GlobalMaxPool GlobalLpPool")
    if name.startswith("Global"):
        g.op(name, x)
        return
    settings = window(g, x, dilate=g.opset >= 19)
    ceil_mode = g.maybe(1) if "auto_pad" not in settings else None
    count_pads = g.maybe(1) if name == "AveragePool" and not (ceil_mode and settings.get("dilations")) else None
    g.op(name, x, **settings, ceil_mode=ceil_mode, count_include_pad=count_pads)


@recipe(3)
def recurrent(g):
    x = g.pick(["float32"], [3], fixed_axis=-1)
    require(all(array.size for array in x.calls))
    steps, batch, size = x.shape
    name, gates = g.choice([("RNN", 1), ("GRU", 3), ("LSTM", 4)])
    direction, hidden = g.choice([None, None, "reverse", "bidirectional"]), g.width()
    ways = 2 if direction == "bidirectional" else 1
    settings = {"hidden_size": hidden, "direction": direction, "B": g.maybe(g.weights(x, ways, 2 * gates * hidden))}
    for state in ["initial_h"] + ["initial_c"] * (name == "LSTM"):
        settings[state] = g.shaped([ways, batch, hidden], x.dtype) if g.chance() else None
    if g.chance(0.2):
        lengths = [g.rng.integers(1, per_call(steps)[i] + 1, per_call(batch)[i], "int32") for i in range(CALLS)]
        settings["sequence_lens"] = g.input(lengths)
    if g.chance(0.2):
        functions = {"RNN": 1, "GRU": 2, "LSTM": 3}[name]
        settings["activations"] = [g.choice("Sigmoid Tanh Relu") for _ in range(functions * ways)]
    if g.chance(0.1):
        settings["clip"] = 0.8
    if name == "GRU":
        settings["linear_before_reset"] = g.maybe(1)
    if name == "LSTM" and g.chance(0.15):
        settings["P"] = g.weights(x, ways, 3 * hidden)
    weights = [g.weights(x, ways, gates * hidden, k, fan_in=k) for k in (size, hidden)]
    g.op(name, x, *weights, outputs=3 if name == "LSTM" else 2, **settings)
