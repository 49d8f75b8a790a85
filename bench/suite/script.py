"""The command line of a measurement that is a script of its own."""

import argparse
import json
from collections.abc import Callable, Iterable
from pathlib import Path

from . import tables
from .case import Json


def report(description: str | None, measure: Callable[[], Iterable[Json]]) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--json", type=Path, help="write the figures there, instead of printing them")
    path = parser.parse_args().json
    figures = list(measure())
    if path:
        path.write_text(json.dumps(figures))
    else:
        print(tables.figures(figures))
