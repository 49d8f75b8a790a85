"""Keras models and TensorFlow functions, whose sizes, settings and weights are drawn."""

import numpy as np
import tensorflow as tf

ROWS = 6
MODELS, FUNCTIONS = {}, {}
EVERY_EXPORT = ("", ".pb", ".tflite")


def model(*exports):
    """Keras 2's is also exported with these suffixes, of which the empty one is a SavedModel's."""
    return lambda build: MODELS.setdefault(build.__name__, (build, exports))


def function(build):
    FUNCTIONS[build.__name__] = build


def draw_inputs(network, rng):
    """A sequence has steps of zeros, anywhere; and in its first row nothing else."""
    inputs = {}
    for each in network.inputs:
        name, shape = each._keras_history[0].name, (ROWS, *(length or 5 for length in each.shape[1:]))
        values = rng.integers(0, 4, shape) if name == "codes" else rng.normal(size=shape)
        if name == "steps":
            values[1:][rng.random((ROWS - 1, shape[1])) < 0.4] = 0
            values[0] = 0
        inputs[name] = values.astype("f4")
    return inputs


def size(rng):
    return int(rng.integers(2, 6))


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


@model(*EVERY_EXPORT)
def dense(k, rng):
    layers = [k.Input((4,), name="x"), k.layers.Normalization(), k.layers.Rescaling(0.5, 0.1)]
    for activation in rng.permutation(["relu", "tanh", "selu", "elu", "swish", "gelu", "hard_sigmoid", "softplus"])[:4]:
        layers.append(k.layers.Dense(size(rng), str(activation), use_bias=pick(rng, True, False)))
    layers += [k.layers.BatchNormalization(center=pick(rng, True, False)), k.layers.Dropout(0.5), k.layers.PReLU()]
    return k.Sequential([*layers, k.layers.Dense(3, "softmax", name="score")])


@model("", ".tflite")
def activations(k, rng):
    x, layers = k.Input((6,), name="x"), k.layers
    names = ["relu", "tanh", "sigmoid", "selu", "elu", "swish", "gelu", "mish", "hard_sigmoid", "softplus", "softsign"]
    names += ["exponential", "softmax"]
    each = [layers.Activation(name) for name in names] + [layers.LeakyReLU(0.1), layers.ELU(0.7), layers.Softmax()]
    each += [layers.ReLU(), layers.ReLU(0.5), layers.ReLU(0.8, 0.1, 0.2), layers.ReLU(None, 0.3)]
    each += [layers.LayerNormalization(), layers.UnitNormalization(), layers.Dense(size(rng), layers.LeakyReLU(0.2))]
    return k.Model(x, layers.Concatenate()([layer(x) for layer in each]))


@model(*EVERY_EXPORT)
def images(k, rng):
    x, layers = k.Input((7 + size(rng), 8, 2), name="x"), k.layers
    y = layers.Conv2D(4, (size(rng), 2), pick(rng, 1, 2), "same", activation="relu")(x)
    y = layers.SeparableConv2D(4, 2, padding=pick(rng, "same", "valid"), depth_multiplier=2)(
        layers.BatchNormalization()(y)
    )
    y = layers.ZeroPadding2D(((1, 0), (2, 1)))(layers.MaxPooling2D(2, padding="same")(y))
    y = layers.Conv2DTranspose(2, pick(rng, 1, 2, 3), 2, pick(rng, "same", "valid"))(y)
    y = layers.AveragePooling2D(3, 2, "same")(layers.Cropping2D(((0, 1), (1, 0)))(y))
    return k.Model(x, layers.Dense(2)(layers.Flatten()(y)))


@model(*EVERY_EXPORT)
def windows(k, rng):
    x, layers = k.Input((8, 4), name="x"), k.layers
    image = layers.Reshape((4, -1, 2))(x)
    each = [
        layers.Conv1D(2, size(rng), padding="causal", dilation_rate=2)(x),
        layers.Conv1D(2, size(rng), 3, "same")(x),
        layers.DepthwiseConv1D(3, depth_multiplier=2)(x),
        layers.Conv1DTranspose(2, 3, 2, "same")(x),
        layers.UpSampling1D(2)(layers.AveragePooling1D(3, 2)(layers.ZeroPadding1D((1, 2))(x))),
        layers.GlobalMaxPooling1D()(layers.Permute((2, 1))(x)),
        layers.RepeatVector(2)(layers.GlobalAveragePooling1D()(x)),
        layers.UpSampling2D((2, 3), interpolation=pick(rng, "nearest", "bilinear"))(image),
        layers.DepthwiseConv2D(2, padding="same")(image),
        layers.GlobalAveragePooling2D(keepdims=True)(layers.GroupNormalization(2)(image)),
        layers.TimeDistributed(layers.Conv1D(3, 2))(image),
        layers.BatchNormalization(axis=1)(layers.PReLU(shared_axes=[1])(x)),
    ]
    return k.Model(x, layers.Concatenate()([layers.Flatten()(y) for y in each]))


@model(*EVERY_EXPORT)
def merging(k, rng):
    x, codes, layers = k.Input((3, 4), name="x"), k.Input((3,), name="codes"), k.layers
    y = layers.Embedding(4, 4)(codes)
    merges = [layers.Add, layers.Subtract, layers.Multiply, layers.Average, layers.Maximum, layers.Minimum]
    joined = layers.Concatenate(1)([merge()([x, y]) for merge in merges])
    return k.Model([x, codes], [joined, layers.Dot(pick(rng, 1, 2), pick(rng, True, False))([x, y])])


@model()
def operations(k, rng):
    x, ops = k.Input((3, 4), name="x"), getattr(k, "ops", tf)
    total = ops.sum if hasattr(k, "ops") else tf.reduce_sum
    y = total(ops.square(x) * 0.5 + x, axis=1) / (1.0 + ops.exp(x[:, 0, :])) - x[:, -1]
    return k.Model(x, k.layers.Dense(size(rng))(y[:, 1:3]))


@model("")
def nested(k, rng):
    x, other, layers = k.Input((3,), name="x"), k.Input((3,), name="other"), k.layers
    parts = [
        layers.Dense(3, trainable=False),
        layers.BatchNormalization(),
        layers.Dense(3),
        layers.BatchNormalization(),
    ]
    inner, shared = k.Sequential([k.Input((3,)), *parts]), layers.Dense(3, "tanh")
    a = k.Input((3,))
    pair = k.Model(a, [layers.Dense(size(rng))(a), layers.Dense(2)(a)])
    first, second = pair(layers.Add()([inner(shared(x)), inner(shared(other))]))
    return k.Model([x, other], [layers.Dense(1)(first), layers.Dense(2)(second)])


@model("", ".pb")
def masked_gru(k, rng):
    x, layers = k.Input((5, 3), name="steps"), k.layers
    settings = {"go_backwards": True, "reset_after": False, "recurrent_activation": "hard_sigmoid"}
    return k.Model(x, layers.GRU(size(rng), **settings)(layers.Masking()(x)))


@model(*EVERY_EXPORT)
def recurrent(k, rng):
    x, layers = k.Input((5, 3), name="x"), k.layers
    y, h, c = layers.LSTM(3, return_sequences=True, return_state=True, go_backwards=pick(rng, True, False))(x)
    each = [
        layers.LSTM(3, use_bias=False)(y, initial_state=[h, c]),
        layers.GRU(size(rng))(y),
        layers.Bidirectional(layers.SimpleRNN(2, "relu"), pick(rng, "sum", "mul", "ave"))(x),
    ]
    return k.Model(x, layers.Concatenate()(each))


@model("")
def masks(k, rng):
    x, codes, layers = k.Input((None, 3), name="steps"), k.Input((None,), name="codes"), k.layers
    a, b = layers.Dense(2)(layers.Masking()(x)), layers.Embedding(4, 2, mask_zero=True)(codes)
    both = layers.Bidirectional(layers.LSTM(size(rng), return_sequences=True))(a)
    each = [
        layers.GRU(2)(layers.TimeDistributed(layers.Dense(2))(both)),
        layers.LSTM(2)(layers.Add()([a, b])),
        layers.GRU(2)(layers.Concatenate()([a, b])),
        layers.SimpleRNN(2)(layers.Multiply()([a, b])),
        layers.Bidirectional(layers.GRU(2))(b),
        layers.GlobalMaxPooling1D()(layers.LSTM(2, return_sequences=True, go_backwards=True)(b)),
        layers.GlobalAveragePooling1D()(a),
    ]
    return k.Model([x, codes], [layers.Concatenate()(each), both])


@model("", ".pb")
def attention(k, rng):
    x, other, layers = k.Input((5, 4), name="steps"), k.Input((3, 4), name="other"), k.layers
    a, b, c = (layers.Masking()(x) for _ in range(3))
    first = layers.Add()([a, layers.MultiHeadAttention(2, size(rng), 3)(a, a, use_causal_mask=pick(rng, True, False))])
    each = [
        layers.MultiHeadAttention(1, 2, dropout=0.1)(first, first),
        layers.MultiHeadAttention(2, 2, dropout=0.1, use_bias=False)(other, c),
        layers.Attention(use_scale=True, score_mode=pick(rng, "dot", "concat"))([other, b]),
        layers.AdditiveAttention()([b, other]),
    ]
    return k.Model([x, other], layers.Concatenate()([layers.Flatten()(y) for y in each]))


def table(rng, *shape, dtype="f4"):
    return rng.normal(size=(ROWS, *shape)).astype(dtype)


def joined(*parts):
    return {"y": tf.concat([tf.reshape(tf.cast(y, parts[0].dtype), [tf.shape(y)[0], -1]) for y in parts], 1)}


@function
def variables(rng):
    weights, bias = tf.Variable(table(rng, 3)[:4]), tf.Variable(table(rng, 3)[0])

    def compute(x, scale):
        y = tf.nn.bias_add(x @ weights, bias) * scale
        return {"score": tf.nn.softmax(y), "best": tf.argmax(y, 1)}

    return compute, [weights, bias], {"x": table(rng, 4), "scale": table(rng, 1)}


@function
def float64(rng):
    edges = np.sort(rng.normal(size=(1, 5)))

    def compute(pt, eta):
        place = tf.reshape(tf.searchsorted(edges, tf.reshape(eta, [1, -1]), "right"), [-1])
        return {"weight": tf.where(pt > 0, tf.math.log(pt), tf.gather(np.arange(6.0), place) * tf.tanh(eta))}

    return compute, [], {"pt": table(rng, dtype="f8"), "eta": table(rng, dtype="f8")}


@function
def arithmetic(rng):
    def compute(x, z):
        m = tf.math
        unary = [m.log1p(x * x), m.expm1(x), m.erf(x), m.rsqrt(x * x + 1), m.sign(x), tf.round(tf.round(x * 4) / 2)]
        binary = [m.atan2(x, z), x % z, x // z, m.divide_no_nan(x, tf.floor(z)), m.squared_difference(x, z)]
        sums = [m.cumsum(x, 1, True, True), m.reduce_std(x, 1), m.reduce_logsumexp(x, 1), m.reduce_any(x > z, 1)]
        return joined(*unary, *binary, *sums, m.reduce_prod(x, 1), tf.clip_by_value(x, -0.5, 0.3), tf.argmin(x, 1))

    count = size(rng)
    return compute, [], {"x": table(rng, count), "z": table(rng, count)}


@function
def indexing(rng):
    def compute(x, codes):
        slices = [x[:, ::-2, None, 1], x[..., 1:], x[:, -1], tf.reverse(x, [1]), tf.slice(x, [0, 1, 0], [-1, 2, -1])]
        gathers = [tf.gather(x, codes, batch_dims=1), tf.gather(x, [2, 0], axis=2), tf.one_hot(codes - 1, 2)]
        shapes = [tf.tile(x, [1, 2, 1]), tf.pad(x, [[0, 0], [1, 2], [0, 1]], "SYMMETRIC"), *tf.split(x, [1, 2], 2)]
        others = [*tf.math.top_k(x, 2), tf.reverse_sequence(x, codes[:, 0], 1), tf.einsum("bij,bkj->bki", x, x)]
        return joined(*slices, *gathers, *shapes, *others, tf.stack(tf.unstack(x, axis=2), 1))

    return compute, [], {"x": table(rng, 4, 3), "codes": rng.integers(0, 4, (ROWS, 2), "i4")}


@function
def open_loop(rng):
    def compute(x):
        def step(i, y):
            return i + 1, tf.cond(i > 1, lambda: y * 0.5 + x, lambda: tf.sin(y))

        # Every row has the same count, which only the inputs tell.
        count = 3 + tf.cast(tf.reduce_max(x) > 100, tf.int32)
        return {"y": tf.while_loop(lambda i, y: i < count, step, (0, x))[1]}

    return compute, [], {"x": table(rng, size(rng))}
