"""The same arguments through each front end. Each returns the scores as lists, in the form that a frame holds them."""

import itertools
import json
import math

import awkward as ak
import numpy as np

import inloop


class Refused(Exception):
    def __init__(self, message, in_loop):
        super().__init__(message)
        self.in_loop = in_loop


def listed(value):
    return [listed(item) for item in value] if hasattr(value, "__len__") else value


def depth_of(lists):
    return ak.Array(lists).ndim - 1


def flattened(scores, depth):
    """The several values of an event or an object lie flat in a frame."""
    scores = ak.Array(scores)
    while scores.ndim - 1 > depth:
        scores = ak.flatten(scores, axis=-1)
    return scores.tolist()


def by_score(events, models, columns, options, depth):
    try:
        inloop.explain(events, models, columns, **options)
    except inloop.Error as error:
        raise Refused(str(error), False) from None
    try:
        scores = inloop.score(events, models, columns, **options)
        return flattened(scores.compute() if hasattr(scores, "compute") else scores, depth)
    except inloop.Error as error:
        raise Refused(str(error), True) from None


def _column(root, df):
    try:
        return [listed(value) for value in df.AsNumpy(["score"])["score"]]
    except (root.std.exception, RuntimeError) as error:
        raise Refused(str(error), True) from None


def _nested_column_of_workers(df):
    """ROOT crashes when a worker sends it collections of collections, so they travel flat."""
    flat = "std::decay_t<decltype(score[0])> all; for (auto& x : score) all = Concatenate(all, x); return all;"
    lengths = "ROOT::RVecI all; for (auto& part : score) all.push_back(part.size()); return all;"
    got = df.Define("flat", flat).Define("lengths", lengths).AsNumpy(["flat", "lengths"])
    events = [
        (iter(listed(values)), listed(counts)) for values, counts in zip(got["flat"], got["lengths"], strict=True)
    ]
    return [[list(itertools.islice(values, count)) for count in counts] for values, counts in events]


def by_define(root, df, models, columns, options, nested_on_workers=False):
    try:
        df = inloop.rdf.define(df, "score", models, columns, **options)
    except inloop.Error as error:
        raise Refused(str(error), False) from None
    return _nested_column_of_workers(df) if nested_on_workers else _column(root, df)


def by_apply(root, file, models, columns, options, output):
    """The command does not tell when it found a mistake."""
    try:
        inloop.apply(models, [file], output, columns, tree="Events", force=True, threads=1, **options)
    except inloop.Error as error:
        raise Refused(str(error), None) from None
    with root.TFile.Open(str(output)) as written:
        return [listed(entry.score) for entry in written["Events"]]


def _cpp(value):
    if isinstance(value, inloop.Group):
        sort = f".sort_by({_cpp(value.sort_by)})" if value.sort_by else ""
        return f"Group({_cpp(value.index)}, {_cpp(value.count)}){sort}"
    if isinstance(value, list | tuple):
        return "{" + ", ".join(map(_cpp, value)) + "}"
    return "NAN" if isinstance(value, float) and math.isnan(value) else json.dumps(value)


def _cpp_input(name, spec):
    if isinstance(spec, inloop.Mask):
        return f"Input::mask({_cpp(name)}, {_cpp(spec.of)}, {_cpp(spec.invert)})"
    if not isinstance(spec, inloop.Columns):
        return f"Input({_cpp(name)}, {_cpp(spec)})"
    return (
        f"Input({_cpp(name)}, {_cpp(spec.names)})"
        + (f".pad_to({spec.pad_to}, {_cpp(spec.pad_value)})" if spec.pad_to else "")
        + (f".truncate_to({spec.truncate_to})" if spec.truncate_to else "")
        + (f".group({_cpp(spec.group)})" if spec.group else "")
    )


def cpp_inputs(columns):
    if isinstance(columns, inloop.Columns):
        columns = {"x": columns}
    if not isinstance(columns, dict):
        return _cpp(columns)
    return "{" + ", ".join(_cpp_input(name, spec) for name, spec in columns.items()) + "}"


def cpp_weaver(path, variables, groups):
    return (
        f"weaver({_cpp(str(path))}, {_cpp([(k, str(v)) for k, v in variables.items()])}, {_cpp(list(groups.items()))})"
    )


def by_cpp(root, df, paths, engine, inputs, options, serial=iter(range(10**6))):  # noqa: B008
    """Writes the call in C++, for ROOT's interpreter. `inputs` is C++ too."""
    name = f"front_end_{next(serial)}"
    output = f'Output("score", {_cpp(options.get("output", ""))})'
    output += f".index({options['index']})" if "index" in options else ""
    scoring = f"Scoring(Per::{options.get('per', 'automatic')})"
    scoring += "".join(f".{key}({_cpp(options[key])})" for key in ("fold", "where", "otherwise") if key in options)
    engine = "ort" if engine == "ort" else "automatic"
    models = ", ".join(f"inloop::Model({_cpp(str(path))}, {{inloop::Engine::{engine}}})" for path in paths)
    assert root.gInterpreter.Declare(f"""#include <inloop/rdf.hpp>
        std::string {name}(ROOT::RDF::RNode& df) try {{
          using namespace inloop::rdf;
          df = define(df, {output}, {{{models}}}, {inputs}, {scoring});
          return "";
        }} catch (const inloop::Error& error) {{ return error.what(); }}
        std::string {name}_loop(ROOT::RDF::RNode& df) try {{
          *df.Filter("(void)score; return true;").Count();
          return "";
        }} catch (const inloop::Error& error) {{ return error.what(); }}""")
    node = root.RDF.RNode(root.RDF.AsRNode(df))
    if message := str(getattr(root, name)(node)):
        raise Refused(message, False)
    try:
        return _column(root, node)
    except Refused:
        # PyROOT drops the message of an inloop::Error.
        raise Refused(str(getattr(root, name + "_loop")(node)), True) from None


def assert_same_bits(got, expected):
    def bits(value):
        if isinstance(value, list):
            return [bits(item) for item in value]
        return "nan" if math.isnan(value) else np.asarray(value).item()

    def signs(value):
        return [signs(item) for item in value] if isinstance(value, list) else value == 0 and math.copysign(1, value)

    assert (bits(got), signs(got)) == (bits(expected), signs(expected)), f"{got} != {expected}"
