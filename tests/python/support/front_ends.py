"""The same arguments through each front end. Each returns the scores as lists, in the form that a frame holds them."""

import itertools
import json
import math
import subprocess
from importlib.resources import files

import awkward as ak
import jsonschema
import numpy as np

import inloop

SCHEMA = json.loads((files("inloop") / "recipe.schema.json").read_text())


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
    return _written(root, output)


def _written(root, output):
    with root.TFile.Open(str(output)) as written:
        return [listed(entry.score) for entry in written["Events"]]


def _input_flags(name, spec):
    of = f"{name}=" if name else ""
    if isinstance(spec, inloop.Mask):
        return {"mask": f"{of}{'!' * spec.invert}{spec.of}"}
    spec = spec if isinstance(spec, inloop.Columns) else inloop.Columns(spec)
    group = spec.group and f"{spec.group.index},{spec.group.count or ''},{spec.group.sort_by or ''}"
    given = {"columns": spec.names, "pad-to": spec.pad_to, "pad-value": spec.pad_value or None}
    given |= {"truncate-to": spec.truncate_to, "group": group, "members": spec.where, "sort-by": spec.sort_by}
    given |= {"mean": spec.mean, "std": spec.std}
    lists = {flag: value if isinstance(value, tuple) else [value] for flag, value in given.items() if value is not None}
    flags = {flag: of + ",".join(map(str, values)) for flag, values in lists.items()}
    return flags | ({} if spec.features == "auto" else {"features": spec.features})


def _parts(over):
    return over if isinstance(over, list) else [over]


def _objects(given):
    return given if isinstance(given, inloop.Objects) else inloop.Objects(given)


def _over_flags(part):
    if isinstance(part, inloop.Scan):
        return [("scan", f"{name}={','.join(map(str, values))}") for name, values in part.parameters.items()]
    each = {names: _objects(given) for names, given in part.names.items()}
    return [
        ("objects", f"{names}={x.collection},{x.where or ''}" + (f",{x.first}" if x.first else ""))
        for names, x in each.items()
    ]


def by_flags(root, file, paths, engine, columns, options, output):
    flags = [("model", path) for path in paths[1:]] + [("engine", engine), ("tree", "Events")]
    for name, spec in (columns if isinstance(columns, dict) else {"": columns} if columns else {}).items():
        flags += _input_flags(name, spec).items()
    flags += [(key, value) for key, value in options.items() if key not in ("output", "index", "over")]
    flags += [flag for part in _parts(options.get("over", [])) for flag in _over_flags(part)]
    flags += [("score", f"score={options.get('output', '')}" + (f"[{options['index']}]" if "index" in options else ""))]
    command = ["inloop", "apply", paths[0], file, "-o", output, "-j1", *(f"--{flag}={value}" for flag, value in flags)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode == 2:
        raise Refused(done.stderr, None)
    assert done.returncode == 0, done.stderr
    return _written(root, output)


def written_by_hand(path, paths, engine, columns, options, arrange):
    """As the manual says to write a recipe, and not as inloop saves one."""

    def plain(value):
        if isinstance(value, inloop.Mask):
            return {"mask_of": value.of, "invert": value.invert}
        if isinstance(value, inloop.Combinations | inloop.Scan):
            return {"scan": value.parameters} if isinstance(value, inloop.Scan) else {"combinations": value.names}
        return {key: item for key, item in vars(value).items() if item is not None and key != "_more"}

    def by_input(given):
        return {"x": given} if hasattr(given, "names") else given

    models = arrange([{"path": model.name, "options": {"engine": engine}} for model in paths])
    document = {"version": 1, "models": models, "columns": by_input(columns)}
    if isinstance(models[0], tuple):
        document |= {"models": [model for model, _ in models], "model_columns": [by_input(own) for _, own in models]}
    path.write_text(json.dumps(document | options, default=plain).replace("NaN", '"nan"'))
    return path


def saved(path, models, columns, options):
    try:
        inloop.Recipe(models, columns, **options).save(path)
    except inloop.Error as error:
        raise Refused(str(error), False) from None
    jsonschema.validate(json.loads(path.read_text()), SCHEMA)
    return path


def _cpp(value):
    if isinstance(value, inloop.Group):
        sort = f".sort_by({_cpp(value.sort_by)})" if value.sort_by else ""
        return f"Group({_cpp(value.index)}, {_cpp(value.count)}){sort}"
    if isinstance(value, inloop.Objects):
        where, first = f".where({_cpp(value.where)})" * bool(value.where), f".first({value.first})" * bool(value.first)
        return f"Objects({_cpp(value.collection)}){where}{first}"
    if isinstance(value, inloop.Combinations):
        return "Combinations" + _cpp(list(value.names.items()))
    if isinstance(value, inloop.Scan):
        return "Scan" + ".with".join(f"({_cpp(name)}, {_cpp(values)})" for name, values in value.parameters.items())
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
        + "".join(f".{key}({_cpp(given)})" for key in ("where", "sort_by") if (given := getattr(spec, key)))
        + "".join(
            f".{key}({_cpp(np.atleast_1d(given).tolist())})"
            for key in ("mean", "std")
            if (given := getattr(spec, key)) is not None
        )
    )


def _cpp_models(given):
    if isinstance(given, tuple):
        return f"Models({given[0]}).with({cpp_inputs(given[1])})"
    return given if isinstance(given, str) else "{" + ", ".join(map(_cpp_models, given)) + "}"


def cpp_inputs(columns):
    if columns is None:
        return "{}"
    if isinstance(columns, inloop.Columns):
        columns = {"x": columns}
    if not isinstance(columns, dict):
        return _cpp(columns)
    return "{" + ", ".join(_cpp_input(name, spec) for name, spec in columns.items()) + "}"


def cpp_weaver(path, variables, groups):
    return (
        f"weaver({_cpp(str(path))}, {_cpp([(k, str(v)) for k, v in variables.items()])}, {_cpp(list(groups.items()))})"
    )


def by_cpp(root, df, paths, engine, inputs, options, arrange=list, serial=iter(range(10**6))):  # noqa: B008
    """Writes the call in C++, for ROOT's interpreter. `inputs` is C++ too."""
    name = f"front_end_{next(serial)}"
    output = f'Output("score", {_cpp(options.get("output", ""))})'
    output += f".index({options['index']})" if "index" in options else ""
    scoring = f"Scoring(Per::{options.get('per', 'automatic')})"
    scoring += "".join(
        f".{key}({_cpp(options[key])})" for key in ("fold", "where", "otherwise", "best", "combine") if key in options
    )
    scoring += "".join(f".over({_cpp(part)})" for part in _parts(options.get("over", [])))
    engine = "ort" if engine == "ort" else "automatic"
    models = arrange([f"inloop::Model({_cpp(str(path))}, {{inloop::Engine::{engine}}})" for path in paths])
    models = _cpp(str(paths[0])) if paths[0].suffix == ".json" else _cpp_models(models)
    assert root.gInterpreter.Declare(f"""#include <inloop/rdf.hpp>
        std::string {name}(ROOT::RDF::RNode& df) try {{
          using namespace inloop::rdf;
          df = define(df, {output}, {models}, {inputs}, {scoring});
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
