"""The real jets of an event file, for the HLT ParticleNet."""

import runpy
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import onnx

import inloop

from .case import SHARED

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "particlenet.py"
FILE = SHARED.parent / "events" / "pfnano.root"
MODEL = SHARED / "cms_hlt_particlenet_ak4.onnx"


def events_and_columns() -> tuple[Any, dict[str, inloop.Columns]]:
    """The events have only the branches that the columns read."""
    import uproot

    example = runpy.run_path(str(EXAMPLE))
    preprocess = SHARED.parent / "taggers" / "cms_hlt_particlenet_ak4.preprocess.json"
    columns = inloop.weaver(preprocess, example["VARIABLES"], groups=example["GROUPS"])
    tree = uproot.open(FILE)["Events"]
    plan = inloop.explain(tree, MODEL, columns)
    return tree.arrays(["nJet", *(name for name in tree.keys() if name in plan and "_" in name)]), columns  # noqa: SIM118


def inputs_of_each_jet(events: Any, model: inloop.Model, columns: dict[str, inloop.Columns]) -> list[dict[str, Any]]:
    """From a model that returns what it is given."""
    shapes = {info.name: f"[N, {(info.shape or ())[1]}, {(info.shape or ())[2]}]" for info in model.inputs}
    inputs, outputs = (", ".join(f"float{shape} {name}{end}" for name, shape in shapes.items()) for end in ("", "_"))
    body = "\n".join(f"{name}_ = Identity({name})" for name in shapes)
    text = f'<ir_version: 8, opset_import: ["" : 17]> g ({inputs}) => ({outputs}) {{ {body} }}'
    echo = inloop.Model(onnx.parser.parse_model(text).SerializeToString())
    given = inloop.score(events, echo, columns, output={name: name + "_" for name in shapes})
    jets = zip(*(ak.flatten(given[name]).tolist() for name in shapes), strict=True)
    return [
        {i.name: np.array(x, "f4").reshape(1, int((i.shape or ())[1] or 0), -1) for i, x in zip(model.inputs, jet)}  # noqa: B905
        for jet in jets
    ]
