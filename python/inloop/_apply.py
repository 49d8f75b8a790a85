"""`inloop apply` from Python. It runs in a process of its own, since it takes over ROOT's errors and signals."""

from __future__ import annotations

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union

from ._core import Error
from ._installation import command, environment_for_apply
from ._parts import ColumnsLike, OutputsLike
from ._progress import Progress
from ._recipe import Models, Options, named, thread_count

if TYPE_CHECKING:
    from typing_extensions import Unpack

_Path = Union[str, os.PathLike[str]]
_Paths = Union[_Path, Iterable[_Path]]


def apply(
    model: Models,
    files: _Paths,
    to: _Path,
    columns: ColumnsLike = None,
    *,
    name: str | OutputsLike | None = None,
    keep: str | Iterable[str] = (),
    friends: _Paths | Mapping[str, _Paths] = (),
    tree: str | None = None,
    output_tree: str | None = None,
    threads: int = 0,
    force: bool = False,
    **options: Unpack[Options],
) -> dict[str, Any]:
    """Scores ROOT files into a friend tree in the file `to`, and returns what `inloop apply --json` prints.

    If `to` is a folder, or a string that ends in a slash, each file gets its own friend there, and finished ones are
    skipped. `model`, `columns`, `name` and the options are those of `inloop.rdf.define`. `keep` names columns to copy.
    Each of `friends` is a file, a folder or "@list"; in `{name: friend}` it may be a list with a file for each input.
    `threads=0` uses every core.
    """
    recipe, threads = named(name, model, columns, options), thread_count(threads)
    with tempfile.TemporaryDirectory() as folder:
        scratch = _Scratch(Path(folder))
        request = scratch.add(recipe._spec.request([keep] if isinstance(keep, str) else list(map(_text, keep))))
        given = [("output", _path(to))]
        if isinstance(friends, Mapping):
            given += [("friend", f"{_text(key)}={scratch.list(value)}") for key, value in friends.items()]
        else:
            given += [("friend", _path(each)) for each in _each(friends)]
        given += [("tree", tree or ""), ("output-tree", output_tree or ""), ("threads", str(threads))]
        flags = [f"--{option}={value}" for option, value in given if value] + ["--force"] * force
        inputs = [_path(each) for each in _each(files)]
        # A command line has a limited length. A list cannot name another list.
        inputs = inputs if any(path.startswith("@") for path in inputs) else [scratch.list(inputs)]
        return _run(["apply", "--json", "--from-python", *flags, "--", request, *inputs])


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


def _text(name: object) -> str:
    # GetColumnNames gives std::string, which is not a str.
    if not isinstance(name, str) and getattr(type(name), "__cpp_name__", "") != "std::string":
        raise Error(f"expected a name, got {name!r}")
    return str(name)


def _path(given: object) -> str:
    return os.fsdecode(given) if isinstance(given, os.PathLike) else _text(given)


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
