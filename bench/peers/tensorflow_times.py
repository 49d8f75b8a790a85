"""For each line "FILE ROW.npz OUTPUT...", prints the seconds of that row in TensorFlow or TFLite, on one thread."""

import sys
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf.config_pb2 import CallableOptions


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
    for line in sys.stdin:
        file, row, *wanted = line.split()
        given = dict(np.load(row))
        work = interpreter(Path(file), given) if file.endswith(".tflite") else session(Path(file), given, wanted)
        print(min(timeit.repeat(work, number=10, repeat=10)) / 10, flush=True)
