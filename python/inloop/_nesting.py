"""Taking the outer levels off Awkward arrays that are nested deeper than columns can be, and putting them back."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray


@dataclass
class Part:
    """An array taken apart: its objects in one flat array, and their nesting, which holds their positions there."""

    objects: Any
    nesting: Any


def split(array: Any, row_rank: int) -> Part:
    if array.ndim <= row_rank or array.fields:
        raise ValueError(f"{array.type} has too few axes, or records where numbers should be")
    found = []

    def number(layout: Any, depth: int, **_: Any) -> Any:
        if depth != array.ndim - row_rank or layout.is_option:
            return None
        found.append(ak.Array(layout))
        return ak.contents.NumpyArray(np.arange(layout.length))

    nesting = ak.transform(number, array, numpy_to_regular=True)
    if len(found) != 1:
        raise ValueError(f"{array.type} mixes several types")
    return Part(found[0], nesting)


def _flat(nesting: Any) -> NDArray[np.int64]:
    return np.asarray(ak.to_numpy(ak.flatten(nesting, axis=None)), np.int64)


def flatten(parts: list[Part]) -> tuple[list[Any], Part]:
    """The objects of each part, broadcast to one nesting. One that is missing from any is missing from all."""
    jagged = (ak.from_regular(p.nesting, axis=None) if len(parts) > 1 else p.nesting for p in parts)
    nestings = ak.broadcast_arrays(*jagged, right_broadcast=False)
    return [part.objects[_flat(nesting)] for part, nesting in zip(parts, nestings)], split(nestings[0], 0)


def nest(rows: Any, places: Part) -> Any:
    """Puts the rows of a layout in the places of the objects."""
    # A slice keeps objects that it no longer shows, and those take any row.
    shown = _flat(places.nesting)
    index = np.zeros(len(places.objects), np.int64)
    index[shown] = np.arange(len(shown))
    source = rows if len(rows) else rows.form.length_one_array()
    placed = ak.to_packed(ak.Array(source)[index]).layout
    return ak.transform(lambda layout, **_: placed if layout.is_numpy else None, places.nesting)
