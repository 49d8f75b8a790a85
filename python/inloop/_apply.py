"""`inloop apply` from Python. It runs in a process of its own, since it takes over ROOT's errors and signals."""

from __future__ import annotations

import json
import math
import operator
import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any, Union

from ._core import Error, Model
from ._installation import command, environment_for_apply
from ._progress import Progress
from ._request import Columns, ColumnsLike, Formula, Mask, ModelLike, Output, OutputsLike, Per, Request, request, text

_Path = Union[str, os.PathLike[str]]
_Paths = Union[_Path, Iterable[_Path]]


def apply(
    model: ModelLike | Sequence[ModelLike],
    files: _Paths,
    to: _Path,
    columns: ColumnsLike = None,
    *,
    name: str | OutputsLike = "score",
    output: str | None = None,
    index: int | None = None,
    label: str | int | None = None,
    per: Per = "auto",
    fold: Formula | None = None,
    where: str | None = None,
    otherwise: float = math.nan,
    keep: str | Iterable[str] = (),
    friends: _Paths | Mapping[str, _Paths] = (),
    tree: str | None = None,
    output_tree: str | None = None,
    threads: int = 0,
    force: bool = False,
) -> dict[str, Any]:
    """Scores ROOT files into a friend tree in the file `to`, and returns what `inloop apply --json` prints.

    If `to` is a folder, or a string that ends in a slash, each file gets its own friend there, and finished ones are
    skipped. The arguments from `columns` to `otherwise` are those of `inloop.rdf.define`. `keep` names columns to copy.
    Each of `friends` is a file, a folder or "@list"; in `{name: friend}` it may be a list with a file for each input.
    `threads=0` uses every core.
    """
    wanted = request(name, columns, Output(output, index=index, label=label), per, fold, where, otherwise)
    models = list(model) if isinstance(model, (list, tuple)) else [model]
    if not models:
        raise Error("the list of models is empty")
    with tempfile.TemporaryDirectory() as folder:
        scratch = _Scratch(Path(folder))
        paths = [scratch.add(each.__getstate__()) if isinstance(each, Model) else _path(each) for each in models]
        settings = _settings(wanted) | {
            "serialized": [isinstance(each, Model) for each in models],
            "files": _files_read(wanted, models),
            "keep": [keep] if isinstance(keep, str) else [text(column) for column in keep],
        }
        options = [("request", scratch.add(json.dumps(settings).encode())), ("output", _path(to))]
        options += [("model", path) for path in paths[1:]]
        if isinstance(friends, Mapping):
            options += [("friend", f"{text(key)}={scratch.list(value)}") for key, value in friends.items()]
        else:
            options += [("friend", _path(each)) for each in _each(friends)]
        options += [("tree", tree or ""), ("output-tree", output_tree or ""), ("threads", str(threads))]
        flags = [f"--{option}={value}" for option, value in options if value] + ["--force"] * force
        inputs = [_path(each) for each in _each(files)]
        # A command line has a limited length. A list cannot name another list.
        inputs = inputs if any(path.startswith("@") for path in inputs) else [scratch.list(inputs)]
        return _run(["apply", "--json", *flags, "--", paths[0], *inputs])


class _Scratch:
    """Files for the command to read."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.count = 0

    def add(self, contents: bytes) -> str:
        self.count += 1
        path = self.folder / str(self.count)
        path.write_bytes(contents)
        return str(path)

    def list(self, given: _Paths) -> str:
        if isinstance(given, (str, os.PathLike)):
            return _path(given)
        paths = [os.fsencode(_path(each)) for each in given]
        if not paths or any(b"\n" in path or b"\r" in path for path in paths):
            raise Error("a list of files cannot be empty, or have a line break in a name")
        return "@" + self.add(b"".join(b'"%s"\n' % path for path in paths))


def _each(given: _Paths) -> Iterable[_Path]:
    return [given] if isinstance(given, (str, os.PathLike)) else given


def _path(given: object) -> str:
    return os.fsdecode(given) if isinstance(given, os.PathLike) else text(given)


def _run(arguments: list[str]) -> dict[str, Any]:
    program = command()
    if program is None:
        raise Error("inloop.apply needs the inloop command, which is not on PATH")
    with tempfile.TemporaryFile() as result, closing(Progress()) as progress:
        said = ""
        with subprocess.Popen(
            [program, *arguments], stdout=result, stderr=subprocess.PIPE, env=environment_for_apply()
        ) as process:
            try:
                for line in process.stderr or ():
                    if counts := re.fullmatch(rb"progress (\d+) (\d+)\n", line):
                        progress.show(*map(int, counts.groups()))
                    else:
                        said += line.decode(errors="replace")
                process.wait()
            finally:
                process.terminate()  # Unlike a kill, this lets it remove its hidden file.
        if process.returncode != 0:
            raise Error(said.strip().removeprefix("inloop: ") or f"inloop apply ended with status {process.returncode}")
        result.seek(0)
        summary: dict[str, Any] = json.load(result)
    return summary


def _files_read(wanted: Request, models: list[Any]) -> list[str]:
    """Those that the command does not open itself, and must not replace."""
    settings = [given._file for given in wanted.inputs.values() if isinstance(given, Columns) and given._file]
    return settings + [path for model in models if isinstance(model, Model) for path in model._files]


def _settings(wanted: Request) -> dict[str, Any]:
    """In the form that cli/apply/request.cpp reads."""
    return {
        "inputs": [{"name": name} | _input(given) for name, given in wanted.inputs.items()],
        "outputs": [{"column": name} | _output(given) for name, given in wanted.outputs.items()],
        "per": _choice("per", wanted.per, ["auto", "event", "object", "constituent"]),
        "fold": wanted.fold,
        "where": wanted.where,
        "otherwise": _real(wanted.otherwise),
    }


def _input(given: Columns | Mask) -> dict[str, Any]:
    if isinstance(given, Mask):
        return {"mask_of": text(given.of), "invert": bool(given.invert)}
    pad_values = given.pad_value if isinstance(given.pad_value, Sequence) else [given.pad_value]
    scaling = ["median", "factor", "lower", "upper", "replacement"]
    return {
        "columns": given.names,
        "pad_to": _position("pad_to", given.pad_to),
        "pad_values": [_real(value) for value in pad_values],
        "truncate_to": _position("truncate_to", given.truncate_to),
        "features": _choice("features", given.features, ["auto", "first", "last"]),
        "group": (asdict(given.group) if given.group else {}) | {"whole_event": given._whole_event},
        "are_names": given._are_names,
        "output_names": given._output_names,
        "scalings": [dict(zip(scaling, map(_real, each))) for each in given._scalings],
    }


def _output(given: Output) -> dict[str, Any]:
    label = {} if given.label is None else {"label": str(given.label), "has_label": True}
    return {"output": given.name and text(given.name), "index": _position("index", given.index), **label}


def _choice(what: str, given: str, choices: list[str]) -> int:
    if given not in choices:
        raise Error(f"{what} must be one of {', '.join(map(repr, choices))}, not {given!r}")
    return choices.index(given)


def _position(what: str, given: int | None) -> int | None:
    if given is not None and not (hasattr(given, "__index__") and 0 <= given < 2**63):
        raise Error(f"{what} must be an integer that is not negative, not {given!r}")
    return None if given is None else operator.index(given)


def _real(given: float) -> str:
    try:
        return repr(float(given))
    except (TypeError, ValueError):
        raise Error(f"expected a number, got {given!r}") from None
