"""A reader for each library's kind of array. A flat one needs only NumPy; any other becomes an Awkward array."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._column import Buffers, Column, are_own_codes, bytes_of, library_of


def buffers_of(column: Column) -> Buffers:
    if not isinstance(column.array, np.ndarray):
        from . import _awkward

        return _awkward.buffers_of(column.array)
    if isinstance(column.array, np.ma.MaskedArray):
        return bytes_of(column.array.data), [], [np.ascontiguousarray(column.array.mask)]
    shape = column.array.shape
    lists = np.cumprod(shape)
    offsets = [np.arange(lists[level] + 1, dtype=np.int64) * shape[level + 1] for level in range(column.depth)]
    return bytes_of(column.array), offsets, [None] * len(shape)


def column_of(value: Any) -> Column:
    """Raises TypeError or ValueError for what is no array."""
    readers = {"pandas": _from_pandas, "pyarrow": _from_arrow, "polars": _from_polars, "uproot": _from_uproot}
    library = library_of(value)
    return _from_awkward(value) if "awkward" in library else readers.get(library, _from_numpy)(value)


def _from_awkward(array: Any) -> Column:
    from . import _awkward

    return _awkward.column_of(array)


def _from_uproot(branch: Any) -> Column:
    return _from_awkward(branch.array(library="ak"))


def _from_numpy(value: Any) -> Column:
    if np.ma.is_masked(value) and value.ndim == 1:
        return replace(_with_nulls(_from_numpy(value.data), value.mask), has_nulls=False, optional=(0,))
    is_nested = isinstance(value, (list, tuple)) and any(item is None or np.iterable(item) for item in value)
    array = np.empty(1, object) if is_nested else np.asarray(value)
    if array.ndim == 0:
        raise ValueError(f"it is one value, a {type(value).__name__}; give a constant in place of the column's name")
    if array.dtype == object or np.ma.is_masked(value):
        import awkward as ak

        return _from_awkward(ak.from_iter(value) if array.dtype == object else ak.from_numpy(value))
    if array.dtype.kind in "UST":
        strings, codes = np.unique(array, return_inverse=True)
        return replace(_from_numpy(codes.reshape(array.shape)), strings=strings.tolist())
    return Column(array, array.dtype.name, array.ndim - 1, f"{array.dtype} of {array.ndim} axes")


def _with_nulls(flat: Column, nulls: NDArray[np.bool_]) -> Column:
    return replace(flat, array=np.ma.masked_array(flat.array, nulls), has_nulls=True) if nulls.any() else flat


def _from_codes(codes: NDArray[Any], categories: Column) -> Column:
    """A negative code is a null."""
    if categories.depth != 0 or not isinstance(categories.array, np.ndarray):
        raise TypeError(f"its categories are {categories.text}")
    values = categories.array if len(categories.array) else np.zeros(1, categories.array.dtype)
    taken = values[np.maximum(codes, 0)]
    own = are_own_codes(categories.array)
    column = replace(categories, array=np.ma.getdata(taken), has_nulls=False, is_category=True, has_own_codes=own)
    return _with_nulls(column, (codes < 0) | np.ma.getmaskarray(taken))


def _from_strings(codes: NDArray[Any], strings: list[Any]) -> Column:
    return _with_nulls(replace(_from_numpy(codes), strings=strings), codes < 0)


def _from_pandas(series: Any) -> Column:
    import pandas

    if isinstance(series, pandas.DataFrame):
        return _from_numpy(series.to_numpy())
    series = pandas.Series(series, copy=False)
    dtype = series.dtype
    if isinstance(dtype, pandas.CategoricalDtype):
        return _from_codes(series.cat.codes.to_numpy(), _from_pandas(dtype.categories))
    if isinstance(dtype, pandas.SparseDtype):
        return _from_pandas(series.sparse.to_dense())
    if hasattr(dtype, "pyarrow_dtype"):
        return _from_arrow(series.array.__arrow_array__())
    if hasattr(dtype, "numpy_dtype") and dtype.numpy_dtype.kind in "biuf":
        return _with_nulls(_from_numpy(series.to_numpy(dtype.numpy_dtype, na_value=0)), series.isna().to_numpy())
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return _from_numpy(series.to_numpy())
    nulls = series.isna().to_numpy()
    kind = pandas.api.types.infer_dtype(series[~nulls])
    if kind in ("string", "bytes"):
        codes, strings = pandas.factorize(series)
        return _from_strings(codes, list(strings))
    if kind in ("integer", "floating", "mixed-integer-float", "boolean", "empty"):
        return _with_nulls(_from_numpy(series.mask(nulls, False).tolist()), nulls)
    if not isinstance(dtype, np.dtype) and dtype.name != "awkward":
        raise TypeError(f"its type is {dtype}")
    return with_table_nulls(_from_numpy([None if is_null else item for item, is_null in zip(series, nulls)]))


def _from_arrow(array: Any) -> Column:
    import pyarrow
    from pyarrow import types

    if isinstance(array, pyarrow.ChunkedArray):
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    kind = array.type
    if types.is_dictionary(kind):
        return _from_codes(array.indices.cast("int64").fill_null(-1).to_numpy(), _from_arrow(array.dictionary))
    if str(kind).removeprefix("large_").removesuffix("_view") in ("string", "binary"):
        encoded = array.cast("large_binary").dictionary_encode()
        return _from_strings(encoded.indices.fill_null(-1).to_numpy(), encoded.dictionary.to_pylist())
    if types.is_null(kind):
        return _from_arrow(array.cast("uint8"))
    if types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind):
        if array.null_count == 0:
            return _from_numpy(array.to_numpy(zero_copy_only=False))
        filled = array if types.is_floating(kind) else array.fill_null(pyarrow.scalar(0).cast(kind))
        nulls = array.is_null().to_numpy(zero_copy_only=False)
        return _with_nulls(_from_numpy(filled.to_numpy(zero_copy_only=False)), nulls)
    if kind.num_fields == 0 and not isinstance(kind, pyarrow.BaseExtensionType):
        raise TypeError(f"its type is {kind}")
    import awkward as ak

    return with_table_nulls(_from_awkward(ak.from_arrow(array)))


def with_table_nulls(column: Column) -> Column:
    """For an Awkward array that stands for a table's column."""
    return replace(column, has_nulls=bool(column.optional))


def _from_polars(series: Any) -> Column:
    if not hasattr(series, "dtype"):
        return _from_numpy(series.to_numpy())
    if not (series.dtype.is_integer() or series.dtype.is_float()):
        return _from_arrow(series.to_arrow())
    if series.null_count() == 0:
        return _from_numpy(series.to_numpy())
    return _with_nulls(_from_numpy(series.fill_null(0).to_numpy()), series.is_null().to_numpy())
