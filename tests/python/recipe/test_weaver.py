"""weaver's preprocess.json, with the meaning that weaver and CMSSW give it."""

import json
import pickle

import awkward as ak
import numpy as np
import pytest

import front_ends as ends
import inloop
import small_models as small
from column_cases import EVENTS, MASKED
from command import needs_command


def load(proto):
    return inloop.Model(proto.SerializeToString())


SCALED = {"median": 2, "norm_factor": 0.5, "replace_inf_value": 4, "lower_bound": -9, "upper_bound": 1.25, "pad": 7}
PLAIN = {"median": 0, "norm_factor": 1}


def preprocess(folder, **lengths):
    settings = {
        "input_names": ["x", "m"],
        "x": {"var_names": ["c", "inverse"], "var_infos": {"c": SCALED, "inverse": SCALED}, **lengths},
        "m": {"var_names": ["my_mask"], "var_infos": {"my_mask": PLAIN}, **lengths},
    }
    (folder / "preprocess.json").write_text(json.dumps(settings, indent=1))
    return folder / "preprocess.json"


@pytest.mark.parametrize("lengths", [{"var_length": 3}, {"min_length": 3, "max_length": 5, "var_length": None}])
def test_weaver_on_nested_columns(tmp_path, lengths):
    columns = inloop.weaver(preprocess(tmp_path, **lengths), {"inverse": "2 / (c - 1)"})
    assert inloop.score(EVENTS[:1], load(MASKED), pickle.loads(pickle.dumps(columns)))[0].tolist() == [
        [[-0.5, 0, 7], [1, 0, 7], [1, 1, 0]],
        [[7, 7, 7], [7, 7, 7], [0, 0, 0]],
        [[0.5, 1, 1.25], [-0.5, np.float32(-2 / 3), -0.75], [1, 1, 1]],
    ]


@pytest.mark.parametrize(
    ("change", "arguments", "message"),
    [
        (lambda text: text[:-9], {}, "not valid JSON"),
        (lambda text: text.replace("input_names", "inputs"), {}, 'no "input_names"'),
        (lambda text: text.replace('"median": 2', '"median": "2"'), {}, '"median" of variable "c" must be a number'),
        (lambda text: text.replace('"median": 2', '"pad": 2'), {}, '"pad" is given twice'),
        (lambda text: "[" * 99, {}, "more than 32 deep"),
        (str, {"variables": {"typo": "c"}}, 'no variable "typo"'),
        (str, {"groups": {"pf_*": inloop.Group("owner")}}, r'no input matches "pf_\*"'),
        (str, {"groups": {"*": inloop.Group("owner"), "x": inloop.Group("id")}}, "two groups"),
    ],
)
def test_weaver_refuses(tmp_path, change, arguments, message):
    path = preprocess(tmp_path, var_length=3)
    path.write_text(change(path.read_text()))
    with pytest.raises(inloop.Error, match=message):
        inloop.weaver(path, **arguments)


def test_weaver_reads_a_file_as_windows_saves_it(tmp_path):
    path = preprocess(tmp_path, var_length=3)
    clean = inloop.weaver(path)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert inloop.weaver(path) == clean


def settings(folder, inputs, info=PLAIN, length=4, **more):
    groups = {
        name: {"var_names": names, "var_infos": dict.fromkeys(names, info), "var_length": length}
        for name, names in inputs.items()
    }
    (folder / "preprocess.json").write_text(json.dumps({"input_names": list(inputs), **groups, **more}))
    return folder / "preprocess.json"


def test_huge_values_are_replaced(tmp_path):
    path = settings(tmp_path, {"x": ["d"]}, SCALED, 6)
    events = {"d": ak.Array([np.float32([3.4e38, -3.4e38, 2e32, 1e31, np.inf, np.nan])])}
    assert inloop.score(events, small.echo("float[b, 1, 6]"), inloop.weaver(path)).tolist() == [[[1, 1, 1, 1.25, 1, 1]]]


def test_a_mask_that_has_a_column_is_that_column(tmp_path):
    columns = inloop.weaver(settings(tmp_path, {"x": ["pt", "hitmask"], "m": ["pf_mask"]}))
    events = {"pt": [[1.0, 2, 3]], "hitmask": [[7, 0, 5]], "pf_mask": [[1, 0, 1]]}
    assert inloop.score(events, load(MASKED), columns).tolist() == [[[1, 2, 3, 0], [7, 0, 5, 0], [1, 0, 1, 0]]]
    del events["hitmask"]
    with pytest.raises(inloop.Error, match='no column "hitmask"'):
        inloop.score(events, load(MASKED), columns)


TWO_SETS = {"pf_features": ["pf_pt"], "pf_mask": ["pf_mask"], "sv_features": ["sv_pt"], "sv_mask": ["sv_mask"]}
COUNTS = small.load(
    f"""({", ".join(f"float[b, 1, n] {name}" for name in TWO_SETS)}) => (float[b, 2] y) {{
        masks = Concat<axis = 1>(pf_mask, sv_mask) y = ReduceSum<keepdims = 0>(masks, axis) }}""",
    axis=[2],
)
MEMBERS = ak.Array({"pf_pt": [[1.0, 2, 3]], "sv_pt": [[4.0]], "pf_jet": [[0, 1, 1]], "sv_jet": [[1]], "nJet": [2]})


def test_a_mask_has_the_members_of_its_own_set(tmp_path):
    columns = inloop.weaver(settings(tmp_path, TWO_SETS, output_names=["candidates", "vertices"]))
    assert inloop.score(MEMBERS, COUNTS, columns).tolist() == [[3, 1]]
    assert inloop.score(MEMBERS, COUNTS, columns, label="vertices").tolist() == [1]


def test_the_whole_events_set_beside_a_jets_must_be_asked_for(tmp_path):
    path, by_jet = settings(tmp_path, TWO_SETS), {"pf_*": inloop.Group("pf_jet", "nJet")}
    with pytest.raises(inloop.Error, match='"sv_features" would get the members of the whole event'):
        inloop.score(MEMBERS, COUNTS, inloop.weaver(path, groups=by_jet))
    for vertices, expected in [(None, [[1, 1], [2, 1]]), (inloop.Group("sv_jet"), [[1, 0], [2, 1]])]:
        assert inloop.score(MEMBERS, COUNTS, inloop.weaver(path, groups=by_jet | {"sv_*": vertices})).tolist() == [
            expected
        ]


@needs_command
def test_all_of_it_reaches_the_other_front_ends(root, tmp_path):
    with pytest.importorskip("uproot").recreate(tmp_path / "events.root") as file:
        file.mkrntuple("Events", MEMBERS)
    path = settings(tmp_path, TWO_SETS, output_names=["candidates", "vertices"])
    columns = inloop.weaver(path, groups={"pf_*": inloop.Group("pf_jet", "nJet"), "sv_*": None})
    arguments = (COUNTS, columns, {"label": "candidates"})
    assert ends.by_define(root, root.RDataFrame("Events", str(tmp_path / "events.root")), *arguments) == [[1, 2]]
    assert ends.by_apply(root, tmp_path / "events.root", *arguments, tmp_path / "out.root") == [[1, 2]]


def test_an_input_of_integers(tmp_path):
    columns = inloop.weaver(settings(tmp_path, {"x": ["kind"]}))
    for kinds in ([[11, -13, 2**40]], [[11.0, -13.0, 2.0**40]]):
        assert inloop.score({"kind": kinds}, small.echo("int64[b, 1, 4]"), columns).tolist() == [[[11, -13, 2**40, 0]]]
