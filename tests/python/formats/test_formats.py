"""What all formats share: real files, the ways that files are saved, limits, pickles, `inspect` and `convert`."""

import gzip
import json
import locale
import pickle
import resource
import shutil
import subprocess
import zlib
from xml.etree import ElementTree

import numpy as np
import onnx
import pytest
from conftest import CHECKOUT

import agreement
import command
import inloop
from small_formats import FILES, ROWS, SCORES, TEXTS, TMVA
from trained import assert_scores, scores

REAL = CHECKOUT.parent / "shared" / "formats"
every_format = pytest.mark.parametrize("name", FILES)


@pytest.mark.parametrize("reference", sorted(REAL.glob("*.npz")), ids=lambda path: path.stem)
def test_real_files_give_their_librarys_scores(reference):
    expected = np.load(reference)
    assert_scores(reference.with_suffix(""), expected["x"], expected["score"], rounds="all")


def test_real_files_that_the_reader_cannot_score(shared):
    categories = inloop.Model(REAL / "tmva_category_v4_0.xml.gz")
    jets = np.full((2, 16), 0.5, "f4")
    jets[:, 1:3] = [[30, 1], [30, 6]]  # Each category has |eta| below 5.
    inside, outside = categories.run({"features": jets})["score"][:, 0]
    assert 0 < abs(inside) <= 1 and outside == 0
    path = REAL / "tmva_ada_v3_8_converted.xml.gz"
    root = ElementTree.fromstring(gzip.decompress(path.read_bytes()))
    low, high = ([float(variable.get(end)) for variable in root.iter("Variable")] for end in ("Min", "Max"))
    x = np.random.default_rng(0).uniform(low, high, (50, len(low))).astype("f4")

    def vote(node, row):
        while node.get("nType") == "0":
            right = (row[int(node.get("IVar"))] >= float(node.get("Cut"))) == (node.get("cType") == "1")
            node = node.find(f"Node[@pos='{'lr'[int(right)]}']")
        return int(node.get("nType"))

    trees = list(root.iter("BinaryTree"))
    votes = [[vote(tree[0], row) for tree in trees] for row in x]
    assert_scores(path, x, np.average(votes, 1, [float(tree.get("boostWeight")) for tree in trees]))


@every_format
def test_a_file_is_known_by_its_contents(tmp_path, name):
    content = FILES[name]
    members = gzip.compress(content[:50]) + gzip.compress(content[50:]) + bytes(20)
    for saved in (content, gzip.compress(content), members):
        (tmp_path / "model.onnx").write_bytes(saved)
        assert scores(tmp_path / "model.onnx", ROWS).tolist() == scores(saved, ROWS, "ort").tolist() == SCORES


@pytest.mark.parametrize("name", TEXTS)
def test_text_as_people_save_it(name):
    text = TEXTS[name]
    ends = [text.replace("\n", end) for end in ("\r\n", "\r", " \t\n")]
    for saved in (*ends, "\ufeff" + text, "\ufeff \r\n\t" + text + "\n\n", "\n" * 5000 + text, text.rstrip()):
        assert scores(saved.encode(), ROWS).tolist() == SCORES
    with pytest.raises(inloop.Error, match="UTF-16.*save it as UTF-8"):
        inloop.Model(text.encode("utf-16"))


def test_what_tmva_takes_beside_its_weights():
    content = TMVA.replace("?>", f"?><!-- {'long ' * 1000} -->").replace('Expression="b"', 'Expression="η"').encode()
    model = inloop.Model(content.replace(b'Label="a"', b'Label="a" Unit="\xb5m" Type="\x01"'))
    assert model.inputs[0].labels == ["a", "η"] and model.run({"features": ROWS})["score"].tolist() == SCORES


@pytest.mark.skipif(not shutil.which("localedef"), reason="localedef is absent")
def test_a_locale_with_a_decimal_comma(tmp_path, monkeypatch):
    (tmp_path / "source").write_text('LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n')
    codes = "".join(f"<U{code:04X}> \\x{code:02x}\n" for code in range(128))
    (tmp_path / "map").write_text(f"<code_set_name> ANSI_X3.4-1968\nCHARMAP\n{codes}END CHARMAP\n")
    subprocess.run(["localedef", "-c", "-i", "./source", "-f", "./map", "./comma"], cwd=tmp_path, capture_output=True)
    monkeypatch.setenv("LOCPATH", str(tmp_path))
    before = locale.setlocale(locale.LC_NUMERIC)
    try:
        locale.setlocale(locale.LC_NUMERIC, "comma")
        assert locale.localeconv()["decimal_point"] == ","
        assert [scores(content, ROWS).tolist() for content in FILES.values()] == [SCORES] * len(FILES)
    finally:
        locale.setlocale(locale.LC_NUMERIC, before)


@every_format
def test_every_truncation_is_refused(name):
    content = FILES[name].split(b"end of trees")[0].rstrip() if name in TEXTS else FILES[name]
    for whole in (content, gzip.compress(content)):
        for length in range(len(whole)):
            with pytest.raises(inloop.Error):
                inloop.Model(whole[:length], "native")


def bomb():
    """A weight file that goes on with 513 MiB of spaces."""
    packer = zlib.compressobj(wbits=31)
    start = packer.compress(TMVA.encode()) + packer.flush(zlib.Z_FULL_FLUSH)
    return start + (packer.compress(b" " * 2**20) + packer.flush(zlib.Z_FULL_FLUSH)) * 513


PAST_LIMITS = {
    "nests deeper than the limit of 1000": lambda: b"<MethodSetup>" + b"<a>" * 10**5,
    "more than the limit of 4000000 elements": lambda: b"<MethodSetup>" + b"<a/>" * 4_000_000,
    "declarations in a DOCTYPE": lambda: b'<!DOCTYPE a [<!ENTITY b "c">]><MethodSetup/>',
    "JSON nests deeper than the limit of 32": lambda: b'{"learner":' + b"[" * 10**5,
    "nests deeper than the limit of 32": lambda: b"{U\x01a" + b"[" * 10**5,
    "more entries than it has bytes": lambda: b"{U\x01a[$T#L" + (2**40).to_bytes(8, "big"),
    "once unpacked, the file is larger than the limit of 512 MiB": bomb,
    "gzipped twice": lambda: gzip.compress(gzip.compress(TMVA.encode())),
    "from 1 to 1000000": lambda: FILES["xgboost.json"].replace(b'"num_class": "0"', b'"num_class": "2000000000"'),
}


@command.needs_command
@pytest.mark.parametrize("message", PAST_LIMITS)
def test_limits(tmp_path, message):
    (tmp_path / "model").write_bytes(PAST_LIMITS[message]())
    assert message in command.refusal("inspect", tmp_path / "model", limits={resource.RLIMIT_AS: 2 << 30})


def test_a_large_file_is_refused_unread(tmp_path):
    with open(tmp_path / "model.xml", "w") as file:
        file.write(TMVA)
        file.truncate(2**29 + 1)
    with pytest.raises(inloop.Error, match="larger than the limit of 512 MiB"):
        inloop.Model(tmp_path / "model.xml")


def test_a_pickle_keeps_the_variables():
    model = pickle.loads(pickle.dumps(inloop.Model(FILES["tmva.xml"])))
    assert model.inputs[0].labels == ["a", "b"] and model.metadata["inloop.format"] == "TMVA"
    assert model.run({"features": ROWS})["score"].tolist() == SCORES


@command.needs_command
def test_inspect(tmp_path):
    (tmp_path / "bdt.xml").write_text(TMVA.replace('Expression="b"', 'Expression="log(b) &lt; 2"'))
    shown = command.inloop("inspect", tmp_path / "bdt.xml").stdout
    assert "TMVA: BDT, Grad, 1 trees" in shown and "1  log(b) < 2" in shown
    found = command.as_json("inspect", tmp_path / "bdt.xml")
    assert (found["format"], found["inputs"][0]["labels"]) == ("TMVA", ["a", "log(b) < 2"])


@command.needs_command
@every_format
def test_convert(tmp_path, name):
    source, result = tmp_path / name, tmp_path / "out.onnx"
    source.write_bytes(FILES[name])
    assert command.as_json("convert", source, "-o", result)["size_bytes"] == result.stat().st_size
    onnx.checker.check_model(result, full_check=True)
    assert agreement.run(agreement.session(result.read_bytes()), {"features": ROWS})["score"].tolist() == SCORES
    assert inloop.Model(result).inputs[0].labels == inloop.Model(source).inputs[0].labels
    assert scores(gzip.compress(result.read_bytes()), ROWS).tolist() == SCORES

    assert "exists" in command.refusal("convert", source, "-o", result)
    assert "an ONNX model already" in command.refusal("convert", result, "-o", tmp_path / "again.onnx")
    assert sorted(tmp_path.iterdir()) == sorted([source, result])


@command.needs_command
def test_rounds_on_the_command_line(tmp_path):
    model = json.loads(FILES["xgboost.json"])
    forest = model["learner"]["gradient_booster"]["model"]
    forest |= {key: 2 * items for key, items in forest.items()}
    (tmp_path / "model.json").write_text(json.dumps(model))
    assert "--rounds" in command.refusal("inspect", tmp_path / "model.json")
    for rounds, expected in (("best", SCORES), ("all", [[1.5], [3.5], [7.5]])):
        command.inloop("convert", tmp_path / "model.json", "--rounds", rounds, "-o", tmp_path / "out.onnx", "-f")
        assert scores(tmp_path / "out.onnx", ROWS).tolist() == expected
