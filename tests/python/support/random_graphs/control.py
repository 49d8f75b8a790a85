"""Recipes for If and for model-local functions."""

import onnx
from onnx import helper

from .drawing import RECIPES, recipe
from .graph import NUMBERS, Unfit, names_read, onnx_type, require
from .layers import epilogue


def captured(g, build):
    """The nodes that `build` adds, taken out of the graph, and the last of its results."""
    nodes, results = len(g.nodes), len(g.results)
    build()
    require(len(g.nodes) > nodes)
    body, result = g.nodes[nodes:], g.results[-1]
    del g.nodes[nodes:], g.results[results:]
    return body, result


def branch(nodes, result):
    return helper.make_graph(
        nodes, "branch", [], [helper.make_tensor_value_info(result.name, onnx_type(result.dtype), None)]
    )


def add_if(g, condition, then_branch, else_branch):
    g.add(helper.make_node("If", [condition.name], [], then_branch=then_branch, else_branch=else_branch), 1)


def length_above(g, x, axis, bound):
    return g.op("Greater", g.op("Gather", g.op("Shape", x), g.constant(axis)), g.constant(bound))


@recipe(2)
def either(g):
    x = g.pick(NUMBERS, range(1, 5))
    condition = g.shaped(g.choice([[], [1]]), "bool") if g.chance() else length_above(g, x, 0, g.integer(0, 3))
    first = captured(g, lambda: g.op("Identity", epilogue(g, g.op("Neg", x))))
    second = captured(g, lambda: g.op("Concat", x, x, axis=0) if g.chance(0.3) else g.op("Add", x, g.partner(x)))
    add_if(g, condition, branch(*first), branch(*second))


@recipe()
def guarded(g):
    """A branch that is invalid for the calls that don't take it."""
    x = g.pick(NUMBERS, range(1, 5))
    axis = g.choice(axis for axis, n in enumerate(x.shape) if isinstance(n, tuple))
    bound = x.least(axis)
    condition = length_above(g, x, axis, bound)
    nodes, total = captured(g, lambda: g.op("ReduceSum", x, axes=[axis], keepdims=0))
    element = helper.make_node("Gather", [x.name, g.constant(bound).name], [total.name], axis=axis)
    add_if(g, condition, branch([element], total), branch(nodes, total))


@recipe(2)
def function(g):
    body, result = captured(g, lambda: g.choice(RECIPES)(g))
    if any(attribute.type == onnx.AttributeProto.GRAPH for node in body for attribute in node.attribute):
        raise Unfit
    inputs = sorted({name for node in body for name in names_read(node)} - {o for node in body for o in node.output})
    name = f"function_{result.name}"
    call = helper.make_node(name, inputs, [], domain="local")
    for attribute in body[-1].attribute:
        call.attribute.append(attribute)
        attribute.CopyFrom(onnx.AttributeProto(name=attribute.name, type=attribute.type, ref_attr_name=attribute.name))
    opsets = [helper.make_opsetid("", g.opset), helper.make_opsetid("local", 1)]
    passed = [attribute.name for attribute in call.attribute]
    g.functions.append(helper.make_function("local", name, inputs, [result.name], body, opsets, passed))
    g.add_equal_to(call, result)
