"""For each line "FILE ROW.npz OUTPUT...", prints the seconds of that row in TensorFlow or TFLite, on one thread.

Beside the row of a graph it leaves tf2onnx.onnx, if tf2onnx can convert that.
"""

import logging
import sys
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tensorflow as tf
import tf2onnx
from tensorflow.core.protobuf.config_pb2 import CallableOptions


def export(path: Path, feeds: dict[str, np.ndarray], outputs: list[str], result: Path) -> None:
    graph = tf.compat.v1.GraphDef.FromString(path.read_bytes())
    for node in graph.node:
        if node.op == "Placeholder" and "learning_phase" in node.name:
            node.op = "Const"
            node.attr.pop("shape", None)
            node.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(False))
        elif node.name in feeds:
            node.attr["shape"].shape.CopyFrom(tf.TensorShape([None, *feeds[node.name].shape[1:]]).as_proto())
    names = {"input_names": [f"{name}:0" for name in feeds], "output_names": [f"{name}:0" for name in outputs]}
    renames = {name: name.removesuffix(":0") for name in names["input_names"]}
    try:
        tf2onnx.convert.from_graph_def(graph, **names, tensors_to_rename=renames, output_path=str(result))
    except Exception as error:  # It has no class of its own.
        print(f"tf2onnx cannot convert {path.name}: {str(error)[:100]}", file=sys.stderr)


def session(path: Path, feeds: dict[str, object], outputs: list[str]) -> Callable[[], object]:
    graph = tf.compat.v1.GraphDef.FromString(path.read_bytes())
    for node in graph.node:
        if node.op == "Placeholder":
            node.attr.pop("shape", None)
            feeds |= {node.name: False} if "learning_phase" in node.name else {}
    config = tf.compat.v1.ConfigProto(intra_op_parallelism_threads=1, inter_op_parallelism_threads=-1)
    own = tf.compat.v1.Session(graph=tf.Graph(), config=config)
    with own.graph.as_default():
        tf.import_graph_def(graph, name="")
    # This is the form of a call that has the least Python in it.
    names = {"feed": [f"{name}:0" for name in feeds], "fetch": [f"{name}:0" for name in outputs]}
    call = own._make_callable_from_options(CallableOptions(**names))
    values = [np.asarray(value) for value in feeds.values()]
    return lambda: (own, call(*values))


def interpreter(path: Path, feeds: dict[str, object]) -> Callable[[], object]:
    own = tf.lite.Interpreter(str(path), num_threads=1)
    own.allocate_tensors()
    for name, details in own.get_signature_runner().get_input_details().items():
        own.set_tensor(details["index"], feeds[name])
    return lambda: own.invoke()


if __name__ == "__main__":
    logging.disable()
    exported = set()
    for line in sys.stdin:
        file, row, *wanted = line.split()
        given = dict(np.load(row))
        if not file.endswith(".tflite") and file not in exported:
            export(Path(file), given, wanted, Path(row).with_name("tf2onnx.onnx"))
            exported.add(file)
        work = interpreter(Path(file), given) if file.endswith(".tflite") else session(Path(file), given, wanted)
        print(min(timeit.repeat(work, number=10, repeat=10)) / 10, flush=True)
