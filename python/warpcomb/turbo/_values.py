"""Checks arrays of bits and of soft bits, and brings them to the types that the extension takes."""

from collections.abc import Callable
from typing import Any

from .. import _core
from .._arrays import (
    as_type,
    contiguous,
    copy_of,
    in_kind_of,
    is_immutable,
    is_writable,
    new_array,
    selected,
    strided,
    to_numpy,
    type_name,
)
from .._libraries import known, library_of

Shape = tuple[int, ...]


def as_bits(value: Any) -> Any:
    array = contiguous(value)
    with selected(array):
        if type_name(array) not in ("uint8", "bool") and not ((array == 0) | (array == 1)).all():
            raise ValueError("bits must be the numbers 0 and 1")
    return as_type(array, "uint8")


def as_soft(value: Any) -> Any:
    array = contiguous(value)
    name = type_name(array)
    if name in ("int8", "int16", "float32", "float64"):
        return array
    if not name.startswith(("int", "float", "bfloat")):
        raise TypeError(f"soft bits must be real and signed, not {name}: hard=True reads bits")
    return as_type(array, "float32")


def as_received(
    value: Any, positive_is_one: bool, hard: bool, surely_soft: bool
) -> tuple[Any, _core.TurboReading]:
    reading = _core.TurboReading(bool(positive_is_one), bool(hard), bool(surely_soft))
    return as_bits(value) if hard else as_soft(value), reading


def as_symbols(value: Any, noise_variance: Any) -> tuple[Any, float, Any]:
    """Return the symbols, and either one variance and None, or 1 and a variance for each."""
    array = contiguous(value)
    if not type_name(array).startswith("complex"):
        raise TypeError(f"symbols must be complex, not {type_name(array)}")
    array, variances = as_type(array, "complex64"), strided(noise_variance)
    if not type_name(variances).startswith(("int", "uint", "float")):
        raise TypeError(f"the noise variance must be real, not {type_name(variances)}")
    if variances.ndim == 0:
        return array, float(variances), None
    if library_of(variances) is not library_of(array):
        variances = in_kind_of(array, to_numpy(variances))
    shape, own = tuple(array.shape), tuple(variances.shape)
    if len(own) > len(shape) or any(
        a not in (1, b) for a, b in zip(own[::-1], shape[::-1], strict=False)
    ):
        raise ValueError(f"noise variances of the shape {own} do not fit symbols of {shape}")
    with selected(array):
        variances = library_of(array).module.broadcast_to(as_type(variances, "float32"), shape)
    return array, 1.0, contiguous(variances)


def check_result(array: Any, name: str, dtype: str, shape: Shape) -> Any:
    if type_name(array) != dtype:
        raise TypeError(f"{name} must be a contiguous, writable array of {dtype}")
    if tuple(array.shape) != shape:
        raise ValueError(f"{name} must have the shape {shape}, not {tuple(array.shape)}")
    return array


def borrow_result(value: Any, name: str, dtype: str, shape: Shape) -> Any:
    """View an array that the caller owns and the extension will write."""
    if not is_writable(value):
        raise TypeError(f"{name} must be a contiguous, writable array of {dtype}")
    return contiguous(check_result(known(value), name, dtype, shape))


def add_to_buffer(
    buffer: Any, received: Any, array: Any, shape: Shape, add: Callable[[Any], None]
) -> Any:
    """Call `add` on the buffer and return it; a new one if it is None, or immutable as JAX's are.

    `array` is `received` as the extension takes it.
    """
    if buffer is not None and not is_immutable(buffer):
        add(borrow_result(buffer, "buffer", "float32", shape))
        return buffer
    if buffer is None:
        sums = new_array(array, shape, "float32", zeroed=True)
    else:
        sums = copy_of(check_result(buffer, "buffer", "float32", shape))
    add(sums)
    return in_kind_of(received if buffer is None else buffer, sums)


def reshaped(shape: Shape, unit: int, new_unit: int, what: str) -> Shape:
    """Return `shape` with each `unit` values along its last axis turned into `new_unit`."""
    if shape[-1] % unit:
        raise ValueError(f"the last axis has {shape[-1]} values, but {what} has {unit}")
    return (*shape[:-1], shape[-1] // unit * new_unit)
