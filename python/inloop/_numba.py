"""A model as a function that Numba's compiled code can call. Numba is imported on first use."""

from __future__ import annotations

import os
from collections.abc import Callable

from ._core import Error, Model

_calls: dict[Model, Callable[..., None]] = {}
"""Compiled code holds a model's address and is never unloaded, so each of these lasts as long as the process."""


def numba(model: Model | str | os.PathLike[str]) -> Callable[..., None]:
    """Returns `call(*inputs, *outputs)`, for a function that Numba compiles.

    Each argument is a contiguous array of the model's own type, flat or in its shape. One of another type or size
    raises. The call takes neither the GIL nor a lock, so it can stand in a `prange`.
    """
    try:
        from . import _numba_call
    except ImportError as error:
        raise Error(f"inloop.numba needs Numba, which cannot be imported ({error}): pip install numba") from error
    loaded = model if isinstance(model, Model) else Model(model)
    if loaded not in _calls:
        _calls[loaded] = _numba_call.compile_call(loaded)
    return _calls[loaded]
