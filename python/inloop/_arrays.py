"""The slow path of reading a caller's value: whatever the extension module cannot use in place."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._core import Error


def plain(name: str, value: ArrayLike) -> NDArray[Any]:
    """Returns an aligned array in this machine's byte order. Strings come as a row-major array of objects."""
    if isinstance(value, np.ma.MaskedArray) and np.ma.is_masked(value):
        raise Error(f'input "{name}" has masked values; fill them first')
    try:
        array = np.asarray(value)
    except (TypeError, ValueError) as error:
        raise Error(f'input "{name}" is not a rectangular array: {error}') from error
    if array.dtype.kind in "USTO":
        return array.astype(object, order="C")
    if array.dtype.name == "bfloat16":
        return array.astype(np.float32)
    if array.dtype.kind not in "biuf":
        raise Error(f'input "{name}" has the unsupported type {array.dtype}')
    dtype = np.dtype(f"{array.dtype.kind}{min(array.itemsize, 8)}")
    in_place = array.flags.aligned and all(stride % array.itemsize == 0 for stride in array.strides)
    return array.astype(dtype, copy=not in_place)
