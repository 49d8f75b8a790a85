"""Mistakes are errors when booking. Only what depends on an event's values is an error in the loop."""

import pytest

import inloop
import small_models as small
from frames import frame, values
from inloop.rdf import Columns, Mask, Output, define


@pytest.fixture(scope="module")
def df(root):
    df = frame(root, s=[7, 8], a=[[1, 2], [3]], b=[[4, 5], [6, 7]])
    return (
        df.Define("word", 'std::string("x")')
        .Define("nested", "std::vector<ROOT::RVec<ROOT::RVecF>>{}")
        .Define("big", "300")
    )


SET = "(float[b, n, 2] x, bool[b, n] m) => (float[b, n, 2] y) { y = Identity(x) }"
TWO = "(float[1, 1] x) => (float[1, 1] y, double[1, 1] z) { y = Neg(x)\n z = Cast<to = 11>(x) }"


@pytest.mark.parametrize(
    ("model", "columns", "keywords", "message"),
    [
        ("float[1, 2]", ["s", "typo"], {}, 'no column "typo"'),
        ("float[1, 2]", ["s", 'x"); exit(1); //'], {}, "no column"),
        ("float[1, 2]", ["s", "word"], {}, 'column "word" is .*string'),
        ("float[1, 2]", ["nested"], {}, 'column "nested" is .*not a number, a collection of numbers or'),
        ("int64[1, 1]", ["s"], {}, r'expects int64\[1, 1\], but column "s" is floating'),
        ("float[1, 2]", ["s"], {}, "has 2 features, but got 1 column"),
        ("float[1, 2]", ["s", "s", "s"], {}, "has 2 features, but got 3 columns"),
        ("float[n, 4]", ["a", "b"], {}, "has 4 features, but got 2 columns"),
        ("float[b, n, 3]", ["a", "b"], {}, "has 3 features, but got 2 columns"),
        ("float[1, 2]", [], {}, "no columns"),
        ("float[1, 2]", {"s", "a"}, {}, "ordered list"),
        ("float[1, 2]", ["s", None], {}, "a column cannot be None"),
        ("float[1, 2]", {"z": "a"}, {}, r'no input "z"; the inputs are "x" float32\[1, 2\]'),
        ("string[1]", ["s"], {}, r'expects string\[1\], but "s" has numbers'),
        ("float[1, 2, 2]", ["a", "b"], {}, "first or last"),
        ("float[b, n, f]", ["a", "b"], {}, "several ragged axes"),
        ("float[b, n, 2]", Columns(["a", "b"], features="first"), {}, "features are not first"),
        ("float[1, 5, 2]", Columns(["a", "b"], pad_to=4), {}, "only to 5"),
        ("float[b, n]", Columns("a", pad_to=4, truncate_to=3), {}, "pad_to is more than"),
        ("float[b, n]", Columns("a", pad_to=-1), {}, "pad_to cannot be -1"),
        ("float[1, 1]", Columns("s", pad_to=1), {}, "no collection to pad"),
        ("float[1, 1]", ["s"], {"per": "object"}, "with a collection"),
        ("float[1, 1]", ["s"], {"per": "jet"}, "per must be one of"),
        ("float[1, 2]", ["s", "s"], {"index": 2}, "has 2 values, so no index 2"),
        ("float[n, 1]", ["a"], {"index": 1}, "has 1 value, so no index 1"),
        ("float[1, 2]", ["s", "s"], {"label": "b"}, 'no label "b"'),
        ("float[1, 2]", ["s", "s"], {"output": "z"}, 'no output "z"; the outputs are "y"'),
        (TWO, ["s"], {}, r'which output.*"y" float32\[1, 1\], "z" float64'),
        (SET, ["a", "b", "a", "b"], {}, '4 columns for the inputs "x" .*, "m" bool'),
        (SET, {"x": ["a", "b"]}, {}, 'input "m" .* no columns and is not a mask'),
        (SET, {"x": ["a", "b"], "m": Mask("z")}, {}, 'no input "z"'),
        (SET, {"x": ["a", "b"], "m": Mask("m")}, {}, "not a set"),
        (SET, {"x": Mask("m"), "m": "big"}, {}, "not a set|not one value for each"),
    ],
)
def test_a_mistake_is_an_error_when_booking(df, model, columns, keywords, message):
    with pytest.raises(inloop.Error, match=message):
        define(df, "y", small.load(model) if "=>" in model else small.echo(model), columns, **keywords)


@pytest.mark.parametrize(
    ("name", "message"),
    [("s", "already has"), ("a-b", "identifier"), ("", "identifier"), ({}, "no new column"), (3, "expected a name")],
)
def test_a_bad_name_for_the_new_column(df, name, message):
    with pytest.raises(inloop.Error, match=message):
        define(df, name, small.number(1), ["s"])


def test_arguments_of_the_wrong_kind(df):
    with pytest.raises(inloop.Error, match="expected an RDataFrame"):
        define("events.root", "y", small.number(1), ["s"])
    with pytest.raises(inloop.Error, match="expected an inloop.Model"):
        define(df, "y", None, ["s"])
    with pytest.raises(inloop.Error, match="in each one's Output"):
        define(df, {"y": Output()}, small.number(1), ["s"], index=0)
    assert values(define(df, "y", small.number(1), ["s"]), "y") == [7, 8]


@pytest.mark.parametrize(
    ("model", "columns", "message"),
    [
        ("float[1, 2]", ["a", "b"], 'collections "a" and "b" must have one length, but have 1 and 2'),
        ("float[b, n, 2]", ["a", "b"], 'collections "a" and "b" must have one length'),
        ("float[1, 2]", ["a"], '"a" must have 2 values, not 1'),
        ("float[b, n, 2]", ["a"], '"a" must have a multiple of 2 values, not 1'),
        ("float[1, 3, 2]", ["b", "b"], "must have 3 values, not 2 .nothing is padded"),
        ("uint8[1, 1]", ["big"], 'column "big": the value 300 is out of the range of uint8'),
        (SET.replace("bool", "float"), {"x": ["a", "a"], "m": "b"}, 'n is 1 .*"a" 1, "b" 2'),
    ],
)
def test_a_bad_event_stops_the_loop_and_names_the_columns(root, model, columns, message):
    df = frame(root, a=[[1, 2], [3]], b=[[4, 5], [6, 7]]).Define("big", "300")
    total = define(df, "y", small.load(model) if "=>" in model else small.echo(model), columns).Sum("y")
    with pytest.raises(root.std.runtime_error, match=message):
        total.GetValue()
