"""Writes seeded models in each of TensorFlow's and Keras's formats, with their own results. It needs those libraries.

make.py FOLDER SEED    every model of catalogue.py
make.py FOLDER         the few that are kept in this folder
"""

import gzip
import json
import shutil
import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
import tf_keras
from catalogue import FUNCTIONS, MODELS, draw_inputs
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

FORMATS = {
    ".h5": "keras",
    ".keras": "keras",
    ".json": "keras",
    ".pb": "graphdef",
    ".tflite": "tflite",
    "": "savedmodel",
}
# Keras 3's JSON does not tell it.
NEED_THE_RELEASE = {"keras3_activations", "keras3_attention", "keras3_masks"}
KEPT = {
    "keras2_masked_gru": [".h5", ".pb"],
    "keras2_nested": [".json"],
    "keras3_dense": [".keras"],
    "keras3_images": [".keras"],
    "keras3_attention": [".h5"],
    "function_variables": ["", ".pb", ".tflite"],
    "function_float64": [".tflite"],
    "function_open_loop": ["", ".tflite"],
}


class Writer:
    def __init__(self, folder, keeps_few):
        self.folder, self.keeps_few, self.cases = folder, keeps_few, []

    def wanted(self, name, suffixes):
        return KEPT.get(name, []) if self.keeps_few else suffixes

    def note(self, path, inputs, outputs, **options):
        kind = FORMATS[path.suffix]
        if self.keeps_few and path.is_file():
            packed = path.with_name(f"{path.name}.gz")
            packed.write_bytes(gzip.compress(path.read_bytes(), mtime=0))
            path.unlink()
            path = packed
        arrays = {f"in/{k}": v for k, v in inputs.items()} | {f"out/{k}": np.asarray(v) for k, v in outputs.items()}
        np.savez_compressed(f"{path}.npz", **arrays)
        case = {"file": path.name, "format": kind, "inputs": list(inputs), "outputs": list(outputs)}
        self.cases.append(case | {"options": options})

    def function(self, name, suffixes, function, owner, inputs):
        """`function` takes the inputs by name, and gives a dictionary."""
        specs = [tf.TensorSpec((None, *x.shape[1:]), x.dtype, key) for key, x in inputs.items()]
        traced = tf.function(function, input_signature=specs)
        concrete = traced.get_concrete_function()
        outputs = concrete(*map(tf.constant, inputs.values()))
        path = self.folder / name
        if "" in suffixes or ".tflite" in suffixes:
            module = tf.Module()
            module.kept = list(owner)
            tf.saved_model.save(module, path, signatures=concrete)
        if ".tflite" in suffixes:
            converter = tf.lite.TFLiteConverter.from_saved_model(str(path))
            converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS, tf.lite.OpsSet.SELECT_TF_OPS]
            converter.target_spec.experimental_select_user_tf_ops = ["UpperBound"]
            converter._experimental_lower_tensor_list_ops = False
            path.with_suffix(".tflite").write_bytes(converter.convert())
            self.note(path.with_suffix(".tflite"), inputs, outputs)
        if "" in suffixes:
            (path / "fingerprint.pb").unlink()
            self.note(path, inputs, outputs)
        else:
            shutil.rmtree(path, ignore_errors=True)
        if ".pb" in suffixes:
            frozen = convert_variables_to_constants_v2(concrete, lower_control_flow=True)
            path.with_suffix(".pb").write_bytes(frozen.graph.as_graph_def().SerializeToString())
            named = {each.op.name: outputs[key] for each, key in zip(frozen.outputs, sorted(outputs), strict=True)}
            self.note(path.with_suffix(".pb"), inputs, named)

    def model(self, name, library, build, rng, exports):
        suffixes = self.wanted(name, [".h5", ".keras", ".json", *(exports if library is tf_keras else [])])
        if not suffixes:
            return
        library.backend.clear_session()
        model = build(library, rng)
        weights = [rng.normal(0, 0.4, each.shape) for each in model.weights]
        model.set_weights(
            [abs(w) + 0.1 if "variance" in v.name else w for v, w in zip(model.weights, weights, strict=True)]
        )
        for layer in model.layers:
            getattr(layer, "finalize_state", lambda: None)()
        inputs = draw_inputs(model, rng)

        def call(*given):
            return tf.nest.flatten(model(list(given) if len(given) > 1 else given[0], training=False))

        results = call(*map(tf.constant, inputs.values()))
        names = [each._keras_history[0].name for each in model.outputs]
        names = [name + (f"_{names[:i].count(name)}" if name in names[:i] else "") for i, name in enumerate(names)]
        outputs = dict(zip(names, results, strict=True))
        path = self.folder / name
        for suffix in {".h5", ".keras"}.intersection(suffixes):
            model.save(path.with_suffix(suffix))
            self.note(path.with_suffix(suffix), inputs, outputs)
        if ".json" in suffixes:
            path.with_suffix(".json").write_text(model.to_json())
            file = f"{name}.weights.h5" if library is keras else f"{name}_weights.h5"
            model.save_weights(self.folder / file)
            self.note(path.with_suffix(".json"), inputs, outputs, weights=file)
            if name in NEED_THE_RELEASE:
                self.cases[-1]["refused"] = "depends on the release of Keras"
        if others := [suffix for suffix in suffixes if FORMATS[suffix] != "keras"]:
            self.function(name, others, lambda *x: dict(zip(names, call(*x), strict=True)), model.variables, inputs)


def main(folder, seed=None):
    writer = Writer(Path(folder), seed is None)
    for i, (name, (build, exports)) in enumerate(MODELS.items()):
        for version, library in [(2, tf_keras), (3, keras)]:
            writer.model(f"keras{version}_{name}", library, build, np.random.default_rng([int(seed or 0), i]), exports)
    for i, (name, build) in enumerate(FUNCTIONS.items()):
        if suffixes := writer.wanted(f"function_{name}", ["", ".pb", ".tflite"]):
            writer.function(f"function_{name}", suffixes, *build(np.random.default_rng([int(seed or 0), i])))
    cases = sorted(writer.cases, key=lambda case: case["file"])
    (writer.folder / "cases.json").write_text("[\n" + ",\n".join(map(json.dumps, cases)) + "\n]\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
