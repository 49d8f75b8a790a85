"""A graph that is evaluated while it grows.

Each node is run by ONNX Runtime as soon as it is added, for every call that the test will make, but for the cases in
ort_faults.py. That gives its shapes, and rejects a node that is invalid. It is also run on inputs moved by rounding
error, which rejects a node whose result two correct engines could disagree on.
"""

from dataclasses import dataclass

import numpy as np
import onnx
from onnx import helper, numpy_helper

import agreement

from .ort_faults import corrected

CALLS = 4
FLOATS = ("float32", "float64")
INTEGERS = ("int32", "int64")
NUMBERS = FLOATS + INTEGERS
ANY = (*NUMBERS, "bool")
IR_VERSION = 10
MOST_ELEMENTS = 20_000

# These round nothing, so that engines agree on their results as closely as on their inputs.
EXACT = {
    *["Abs", "Ceil", "Clip", "Floor", "Max", "Min", "Neg", "Relu", "Round", "Sign", "Where"],
    *["GlobalMaxPool", "Hardmax", "MaxPool", "ReduceMax", "ReduceMin", "TopK"],
    *["Concat", "ConstantOfShape", "Gather", "GatherElements", "GatherND", "OneHot", "Pad", "Tile", "Trilu"],
    *["Dropout", "Expand", "Flatten", "Identity", "Reshape", "Slice", "Split", "Squeeze", "Transpose", "Unsqueeze"],
}


class Unfit(Exception):
    """The recipe does not apply to the values that it drew."""


def require(condition):
    if not condition:
        raise Unfit


def fixed(lengths):
    """A length that is the same in every call is an int; a ragged one is a tuple, with one entry per call."""
    return int(lengths[0]) if len(set(lengths)) == 1 else tuple(int(n) for n in lengths)


def per_call(length):
    return length if isinstance(length, tuple) else (length,) * CALLS


def onnx_type(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


@dataclass(eq=False)
class Value:
    name: str
    calls: list  # Its array in each call.
    moved: list  # Likewise, with rounding error one way, and then the other.

    @property
    def dtype(self):
        return self.calls[0].dtype.name

    @property
    def rank(self):
        return self.calls[0].ndim

    @property
    def shape(self):
        return [fixed(lengths) for lengths in zip(*(array.shape for array in self.calls), strict=True)]

    def least(self, axis):
        return min(per_call(self.shape[axis]))


def names_read(node):
    inner = [n for attribute in node.attribute for n in attribute.g.node]
    outer = {name for n in inner for name in names_read(n)} - {name for n in inner for name in n.output}
    return {name for name in node.input if name} | outer


class Graph:
    def __init__(self, rng, opset):
        self.rng = rng
        self.opset = opset
        self.values = {}
        self.inputs = []
        self.constants = []
        self.results = []  # What later nodes may read.
        self.nodes = []
        self.functions = []

    def _value(self, prefix, calls, moved=None):
        value = Value(f"{prefix}{len(self.values)}", calls, moved or calls * 2)
        self.values[value.name] = value
        return value

    def input(self, calls):
        self.inputs.append(self._value("x", calls))
        return self.inputs[-1]

    def constant(self, array, dtype=None):
        self.constants.append(self._value("c", [np.array(array, dtype)] * CALLS))
        return self.constants[-1]

    def op(self, op_type, *inputs, outputs=1, **settings):
        """Adds a node. A setting that is an input in this opset becomes one; one that is None is left out."""
        require(onnx.defs.has(op_type, self.opset))
        schema = onnx.defs.get_schema(op_type, self.opset)
        require(not schema.deprecated)
        formal = [parameter.name for parameter in schema.inputs]
        inputs, attributes = list(inputs), {}
        for key, setting in settings.items():
            if setting is None:
                continue
            if key in schema.attributes:
                require(not isinstance(setting, Value))
                attributes[key] = setting.tolist() if isinstance(setting, np.ndarray) else setting
            else:
                require(key in formal)
                inputs += [None] * (formal.index(key) + 1 - len(inputs))
                inputs[formal.index(key)] = setting if isinstance(setting, Value) else self.constant(setting)
        while inputs and inputs[-1] is None:
            inputs.pop()
        require(not any(isinstance(setting, list) and not setting for setting in attributes.values()))
        node = helper.make_node(op_type, [x.name if x else "" for x in inputs], [], **attributes)
        results = self.add(node, outputs)
        return results[0] if outputs == 1 else results

    def add(self, node, outputs):
        node.output.extend(f"v{len(self.values) + i}" for i in range(outputs))
        results = []
        for arrays in zip(*self._evaluate(node), strict=True):
            calls, moved = list(arrays[:CALLS]), list(arrays[CALLS:])
            require(all(a.ndim == calls[0].ndim <= 6 and a.size <= MOST_ELEMENTS for a in calls))
            require(all(np.all(np.abs(a.astype("float64")) < 1e4) for a in calls))
            require(not any(agreement.difference(m, a, 0.25) for m, a in zip(moved, calls * 2, strict=True)))
            if calls[0].dtype.kind == "f" and node.op_type not in EXACT:
                errors = [(np.abs(a) + 0.25) * self.rng.choice([-4e-7, 4e-7], a.shape) for a in calls]
                errors += [-error for error in errors]
                moved = [np.asarray(m + error, m.dtype) for m, error in zip(moved, errors, strict=True)]
            results.append(self._value("v", calls, moved))
        self.nodes.append(node)
        self.results += results
        return results

    def add_equal_to(self, node, known):
        """Adds a node whose one result is that of an earlier value."""
        self.results.append(self._value("v", known.calls, known.moved))
        node.output.append(self.results[-1].name)
        self.nodes.append(node)

    def _evaluate(self, node):
        read = [self.values[name] for name in sorted(names_read(node))]
        inputs = [helper.make_tensor_value_info(x.name, onnx_type(x.dtype), None) for x in read]
        graph = helper.make_graph([node], "node", inputs, [onnx.ValueInfoProto(name=name) for name in node.output])
        try:
            model = self.model(graph)
            session = agreement.session(model.SerializeToString(), optimize=False)
            feeds = [{x.name: (x.calls + x.moved)[i] for x in read} for i in range(3 * CALLS)]
            return [corrected(model, each) or session.run(None, each) for each in feeds]
        except Exception as error:  # ONNX Runtime's exceptions have no base class of their own.
            raise Unfit(str(error)) from error

    def model(self, graph):
        opsets = [helper.make_opsetid("", self.opset)] + [helper.make_opsetid("local", 1)] * bool(self.functions)
        return helper.make_model(graph, opset_imports=opsets, functions=self.functions, ir_version=IR_VERSION)

    def extract(self, outputs, given=()):
        """The model that computes `outputs` from the inputs and the values in `given`, and the values it is fed."""
        needed, nodes = {x.name for x in outputs}, []
        for node in reversed(self.nodes):
            if needed.intersection(node.output) - {x.name for x in given}:
                nodes.insert(0, node)
                needed |= names_read(node)
        computed = {name for node in nodes for name in node.output}
        fed = [x for x in [*self.inputs, *given] if x.name in needed - computed]

        def declare(x):
            # A ragged axis is named after its lengths, so that equal axes share a name; some inputs name none.
            named = int(x.name[1:]) % 4 != 3
            axes = [n if isinstance(n, int) else "n" + "_".join(map(str, n)) if named else None for n in x.shape]
            return helper.make_tensor_value_info(x.name, onnx_type(x.dtype), axes)

        results = [helper.make_tensor_value_info(x.name, onnx_type(x.dtype), [None] * x.rank) for x in outputs]
        tensors = [numpy_helper.from_array(x.calls[0], x.name) for x in self.constants if x.name in needed]
        nodes = [helper.make_node("Constant", [], [t.name], value=t) for t in tensors[3::4]] + nodes
        del tensors[3::4]
        return self.model(helper.make_graph(nodes, "random", [declare(x) for x in fed], results, tensors)), fed
