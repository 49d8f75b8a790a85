"""The code that Numba compiles for a call: it describes the arrays on the stack, and calls the C interface."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from ._core import Error, Model, _c_model, _library_path

_library = ctypes.CDLL(_library_path())
_error_message = ctypes.CFUNCTYPE(ctypes.POINTER(ctypes.c_uint8), ctypes.c_int64)(("inloop_error_message", _library))
_error_free = ctypes.CFUNCTYPE(None, ctypes.c_int64)(("inloop_error_free", _library))

_NAMES = [
    "",
    "float32",
    "uint8",
    "int8",
    "uint16",
    "int16",
    "int32",
    "int64",
    "",
    "bool",
    "float16",
    "float64",
    "uint32",
    "uint64",
]
"""By their numbers in inloop.h."""
_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
_TENSOR = ir.LiteralStructType([cgutils.voidptr_t, _INT32, _INT32, _INT64.as_pointer()])
_RUN = ir.FunctionType(_INT64, [cgutils.voidptr_t, _TENSOR.as_pointer(), _INT64, _TENSOR.as_pointer(), _INT64])
_NOT_CONTIGUOUS = 1
"""In place of the address of an error."""


class CallError(Error):
    """Compiled code raises it with the bytes of its message."""

    def __init__(self, message: Any) -> None:
        super().__init__(message if isinstance(message, str) else bytes(message).decode(errors="replace"))


def _raise(error: int) -> None:
    if error == _NOT_CONTIGUOUS:
        raise CallError("the arrays of a model's call must be contiguous, in C's order; give a copy")
    start, length = _error_message(error), 0
    while start[length]:
        length += 1
    message = numba.carray(start, length).copy()
    _error_free(error)
    raise CallError(message)


def _check_types(model: Model, arrays: Any) -> None:
    inputs, outputs = list(model.inputs), list(model.outputs)
    if len(arrays) != len(inputs) + len(outputs):
        names = ", ".join(f'"{info.name}"' for info in inputs + outputs)
        raise Error(f"{model.name}: expects an array for each input and then each output ({names}), got {len(arrays)}")
    for i, (info, array) in enumerate(zip(inputs + outputs, arrays)):
        if not isinstance(array, numba.types.Array) or str(array.dtype) not in _NAMES:
            raise Error(f'{model.name}: "{info.name}" needs an array of numbers, got {array}')
        if i >= len(inputs) and not array.mutable:
            raise Error(f'{model.name}: the array for output "{info.name}" is read-only')


def _describe(context: Any, builder: Any, kind: Any, value: Any) -> tuple[Any, Any]:
    """An inloop_tensor, and whether the array is contiguous."""
    array = context.make_array(kind)(context, builder, value)
    lengths, strides = (cgutils.unpack_tuple(builder, each, kind.ndim) for each in (array.shape, array.strides))
    is_contiguous, step = cgutils.true_bit, array.itemsize
    for length, stride in zip(lengths[::-1], strides[::-1]) if kind.layout != "C" else ():
        fits = builder.or_(builder.icmp_signed("==", stride, step), builder.icmp_signed("<=", length, _INT64(1)))
        is_contiguous, step = builder.and_(is_contiguous, fits), builder.mul(step, length)
    shape = builder.bitcast(cgutils.alloca_once_value(builder, array.shape), _INT64.as_pointer())
    fields = [
        builder.bitcast(array.data, cgutils.voidptr_t),
        _INT32(_NAMES.index(str(kind.dtype))),
        _INT32(kind.ndim),
        shape,
    ]
    return cgutils.make_anonymous_struct(builder, fields, _TENSOR), is_contiguous


def compile_call(model: Model) -> Callable[..., None]:
    handle, function = _c_model(model), ctypes.cast(_library.inloop_run, ctypes.c_void_p).value
    inputs, outputs = len(model.inputs), len(model.outputs)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        tensors, are_contiguous = cgutils.alloca_once(builder, _TENSOR, size=inputs + outputs), cgutils.true_bit
        for i, (kind, value) in enumerate(zip(signature.args[0], cgutils.unpack_tuple(builder, arguments[0]))):
            tensor, is_contiguous = _describe(context, builder, kind, value)
            builder.store(tensor, cgutils.gep(builder, tensors, i))
            are_contiguous = builder.and_(are_contiguous, is_contiguous)
        # Numba caches no function that holds such an address.
        own, run = (context.add_dynamic_addr(builder, address, info="inloop") for address in (handle, function))
        error = cgutils.alloca_once_value(builder, _INT64(_NOT_CONTIGUOUS))
        with builder.if_then(are_contiguous, likely=True):
            given = [own, tensors, _INT64(inputs), cgutils.gep(builder, tensors, inputs), _INT64(outputs)]
            builder.store(builder.call(builder.bitcast(run, _RUN.as_pointer()), given), error)
        return builder.load(error)

    def type_call(_context: Any, arrays: Any) -> tuple[Any, Any]:
        _check_types(model, arrays)
        return numba.int64(arrays), generate

    run_model, raise_error = intrinsic(type_call), numba.njit(_raise)

    def call(*arrays: Any) -> None:
        error = run_model(arrays)
        if error != 0:
            raise_error(error)

    compiled: Callable[..., None] = numba.njit(nogil=True)(call)
    return compiled
