"""Model.run_rows on what is not a plain table."""

from typing import Any

import numpy as np


def run_rows(model: Any, inputs: dict[str, Any], outputs: Any, threads: int, per: str) -> Any:
    from . import _awkward

    if "awkward" not in repr([type(x) for v in inputs.values() for x in (v if isinstance(v, (list, tuple)) else [v])]):
        return model.run_rows({name: np.asarray(value) for name, value in inputs.items()}, outputs, threads)
    return _awkward.run_rows(model, inputs, outputs, threads)
