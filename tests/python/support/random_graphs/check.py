"""Comparing the native engine with a random graph's known results."""

import numpy as np
import onnx

import agreement
import inloop

from . import control, elementwise, indexing, layers, sequences  # noqa: F401 (they register their recipes)
from .drawing import RECIPES, RandomGraph
from .graph import CALLS, names_read


def generate(seed):
    """A graph, and its outputs: the values that nothing reads, and a few that something does."""
    g = RandomGraph(seed)
    for _ in range(g.integer(1, 7)):
        while not g.attempt(g.choice(RECIPES)):
            pass
    read = {name for node in g.nodes for name in names_read(node)}
    share = g.choice([0, 0, 0.2])
    return g, [x for x in g.results if x.name not in read or g.chance(share)]


def fault(g, outputs, given=()):
    """What the native engine does wrong with a part of a graph, or None."""
    proto, fed = g.extract(outputs, given)
    try:
        model = inloop.Model(proto.SerializeToString(), engine="native")
    except inloop.Error as error:
        return f"refused: {error}"
    first = {}
    for call in [*range(CALLS), 0, 0, 2]:
        try:
            results = model.run({x.name: x.calls[call] for x in fed})
        except inloop.Error as error:
            return f"failed: call {call}: {error}"
        if why := agreement.disagreement(results, {x.name: x.calls[call] for x in outputs}):
            return f"wrong: call {call}: {why}"
        if not agreement.same_bits(results, first.setdefault(call, results)):
            return f"unsteady: call {call} gives other bits the second time"
    for name in inloop.instruction_sets()[:-1]:
        capped = inloop.Model(proto.SerializeToString(), engine="native", max_instruction_set=name)
        results = capped.run({x.name: x.calls[1] for x in fed})
        if why := agreement.disagreement(results, first[1]):
            return f"not portable: call 1 on {name}: {why}"
        if name != "portable" and not agreement.same_bits(results, first[1]):
            return f"not portable: call 1 has other bits on {name}"
    return next(filter(None, (mixed_rows(model, fed, call) for call in range(CALLS))), None)


def mixed_rows(model, fed, call):
    """How a table's rows differ from the same rows alone, or None. Few random graphs keep their rows apart."""

    def varied(x, row):
        return np.asarray(x * (1 + row / 8), x.dtype) if x.dtype.kind == "f" else x

    batched = all(x.rank > 0 and (x.shape[0] == 1 or isinstance(x.shape[0], tuple)) for x in fed)
    event = {x.name: x.calls[call][:1] if batched else x.calls[call][None] for x in fed}
    if not event or not all(len(x) for x in event.values()):
        return None
    rows = [{name: varied(x, row) for name, x in event.items()} for row in range(5)]
    try:
        alone = [model.run_rows(row) for row in rows]
    except inloop.Error:
        return None
    if any(result[name].shape != array.shape for result in alone for name, array in alone[0].items()):
        return None
    try:
        table = model.run_rows({name: np.concatenate([row[name] for row in rows]) for name in event})
    except inloop.Error as error:
        return f"table failed: call {call}: {error}"
    expected = {name: np.concatenate([result[name] for result in alone]) for name in table}
    return None if agreement.same_bits(table, expected) else f"rows mixed: call {call}"


def minimise(g, outputs, find=fault):
    """The fewest outputs, and the most values given as inputs, with which `find` still reports a fault."""
    single = next(([x] for x in g.results if find(g, [x])), None)
    outputs, given = single or list(outputs), []
    for x in list(outputs):
        if len(outputs) > 1 and find(g, [y for y in outputs if y is not x]):
            outputs.remove(x)
    for x in reversed(g.results):
        computed = {name for node in g.extract(outputs, given)[0].graph.node for name in node.output}
        if x not in outputs and x.name in computed and find(g, outputs, [*given, x]):
            given.append(x)
    return outputs, given


def report(g, outputs, folder, find=fault):
    """Saves a minimal reproducer, as model.onnx and one call_N.npz of inputs per call, and describes it."""
    outputs, given = minimise(g, outputs, find)
    proto, fed = g.extract(outputs, given)
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(proto, folder / "model.onnx")
    for call in range(CALLS):
        np.savez(folder / f"call_{call}.npz", **{x.name: x.calls[call] for x in fed})
    lines = [line if len(line) < 400 else line[:400] + " ..." for line in onnx.printer.to_text(proto).splitlines()]
    return "\n".join([str(find(g, outputs, given)), f"saved in {folder}", *lines])
