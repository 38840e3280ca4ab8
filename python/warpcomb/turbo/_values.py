"""Checks arrays of bits and of soft bits, and brings them to the types that the extension takes."""

from typing import Any

from .._arrays import as_type, contiguous, is_writable, type_name

Shape = tuple[int, ...]


def as_bits(value: Any) -> Any:
    array = contiguous(value)
    if type_name(array) not in ("uint8", "bool") and not ((array == 0) | (array == 1)).all():
        raise ValueError("bits must be the numbers 0 and 1")
    return as_type(array, "uint8")


def as_soft(value: Any) -> Any:
    array = contiguous(value)
    name = type_name(array)
    if name in ("int8", "int16", "float32", "float64"):
        return array
    if not name.startswith(("int", "float", "bfloat")):
        raise TypeError(f"soft bits must be real and signed, not {name}")
    return as_type(array, "float32")


def borrow_result(value: Any, name: str, dtype: str, shape: Shape) -> Any:
    """View an array that the caller owns and the extension will write."""
    if not is_writable(value) or type_name(value) != dtype:
        raise TypeError(f"{name} must be a contiguous, writable array of {dtype}")
    if tuple(value.shape) != shape:
        raise ValueError(f"{name} must have the shape {shape}, not {tuple(value.shape)}")
    return contiguous(value)


def reshaped(shape: Shape, unit: int, new_unit: int, what: str) -> Shape:
    """Return `shape` with each `unit` values along its last axis turned into `new_unit`."""
    if shape[-1] % unit:
        raise ValueError(f"the last axis has {shape[-1]} values, but {what} has {unit}")
    return (*shape[:-1], shape[-1] // unit * new_unit)
