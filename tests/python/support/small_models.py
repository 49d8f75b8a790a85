"""Models written in ONNX's text syntax, for the tests of the Python module and of RDataFrame."""

import numpy as np
import onnx

import inloop


def proto(graph, **weights):
    model = onnx.parser.parse_model('<ir_version: 9, opset_import: ["" : 19, "ai.onnx.ml" : 3]> g ' + graph)
    for name, values in weights.items():
        array = np.asarray(values)
        model.graph.initializer.append(
            onnx.numpy_helper.from_array(array.astype("f4") if array.dtype == "f8" else array, name)
        )
    return model


def load(graph, engine="auto", **weights):
    return inloop.Model(proto(graph, **weights).SerializeToString(), engine)


def digits(count):
    """Weights that write a row of small integers as a decimal number, so that any mix-up shows."""
    return (10.0 ** np.arange(count))[::-1].reshape(count, 1)


def number(count, engine="auto", batch="1"):
    return load(f"(float[{batch}, {count}] x) => (float[{batch}, 1] y) {{ y = MatMul(x, w) }}", engine, w=digits(count))


def echo(declaration, engine="auto"):
    """Returns its input, so that a test sees what the model was given."""
    return load(f"({declaration} x) => ({declaration} y) {{ y = Identity(x) }}", engine)


def classifier(engine="auto"):
    """Like scikit-learn's: a label, then probabilities with labelled classes. They are x itself."""
    return load(
        """(float[N, 3] x) => (int64[N] label, seq(map(int64, float)) probabilities) {
            label = ArgMax<axis = 1, keepdims = 0>(x)
            copy = Abs(x)
            probabilities = ai.onnx.ml.ZipMap<classlabels_int64s = [5, 4, 21]>(copy)
        }""",
        engine,
    )


def dense(features, outputs, batch="1"):
    rng = np.random.default_rng(features)
    return proto(
        f"""(float[{batch}, {features}] x) => (float[{batch}, {outputs}] y) {{
            sum = Gemm(x, w1, b1)
            hidden = Tanh(sum)
            y = MatMul(hidden, w2)
        }}""",
        w1=rng.normal(0, 0.02, (features, 24)),
        b1=rng.normal(0, 1, 24),
        w2=rng.normal(0, 1, (24, outputs)),
    )


def save_with_external_weights(model, folder):
    path = folder / "model.onnx"
    onnx.save(model, path, save_as_external_data=True, location="weights.bin", size_threshold=0)
    return path
