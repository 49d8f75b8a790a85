"""A frame, or one of its rows, as the value of an input whose variables the model's file names."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._column import library_of
from ._core import Error, Model
from ._tables import table_of


def as_features(model: Model, name: str, value: Any) -> Any:
    """An array with the features in the model's order. What has no names is returned as it is."""
    library = library_of(value)
    if library == "pandas" and hasattr(value, "index") and value.ndim == 1:
        return value.iloc[model._places(name, list(map(str, value.index)))].infer_objects()
    if library == "awkward" and value.fields:
        features = [np.asarray(value[value.fields[place]]) for place in model._places(name, value.fields)]
        return np.stack(features, axis=-1)
    table = None if isinstance(value, Mapping) else table_of(value)
    if table is None or not table.names:
        return value
    places = model._places(name, table.names)
    is_whole = places == list(range(len(table.names)))
    try:
        columns = table.columns() if is_whole else [table.column(table.names[place]) for place in places]
    except (TypeError, ValueError) as error:
        raise Error(f'{model.name}: input "{name}" is not a table of numbers: {error}') from error
    metadata = model.metadata
    known = json.loads(metadata.get("inloop.categories", "[]"))
    for feature, (place, column) in enumerate(zip(places, columns)):
        takes_values = "inloop.format" not in metadata or isinstance((known[feature:] or [None])[0], list)
        needs_codes = column.is_category and not column.has_own_codes and not takes_values
        if column.strings is not None or column.has_nulls or needs_codes or not isinstance(column.array, np.ndarray):
            raise Error(
                f'{model.name}: column "{table.names[place]}" has categories, nulls or lists; '
                "use inloop.score, which reads them as the training did"
            )
    return np.column_stack([column.array for column in columns])
