"""The stacks of matrices that `svd` and `linalg` take."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core
from ._arrays import as_type, export, in_kind_of, on_gpu_like, selected, strided, type_name
from ._libraries import library_of

REAL_OF = {
    "float32": "float32",
    "float64": "float64",
    "complex64": "float32",
    "complex128": "float64",
}


def as_floats(value: Any) -> Any:
    """Keep any strides, and LAPACK's four types. Integers become float64, and halves float32."""
    if hasattr(value, "toarray"):
        raise TypeError("a sparse matrix must be made dense first, with .toarray()")
    array = strided(value)
    name = type_name(array)
    if name in REAL_OF:
        return array
    if not name.startswith(("int", "uint", "bool", "float16", "bfloat")):
        raise TypeError(f"a matrix of {name} is not supported")
    return as_type(array, "float32" if "float" in name else "float64")


def as_matrices(value: Any) -> Any:
    array = as_floats(value)
    if array.ndim < 2:
        raise np.linalg.LinAlgError(
            f"a matrix needs two axes, but the shape is {tuple(array.shape)}"
        )
    return array


def in_common(first: Any, *others: Any) -> list[Any]:
    """Return arrays from `as_floats` in one type. Host arrays join a first one on a GPU."""
    name = functools.reduce(np.promote_types, map(type_name, others), np.dtype(type_name(first)))
    if on_gpu_like(first):
        others = tuple(x if on_gpu_like(x) else in_kind_of(first, x) for x in others)
    return [as_type(x, str(name)) for x in (first, *others)]


def as_stack(array: Any, batch: tuple[int, ...]) -> Any:
    """Repeat the matrices over the axes `batch`, and make those one axis."""
    with selected(array):
        if tuple(array.shape[:-2]) != batch:
            array = library_of(array).module.broadcast_to(array, (*batch, *array.shape[-2:]))
        return array.reshape(math.prod(batch), *array.shape[-2:])


def from_lower_triangle(array: Any) -> Any:
    """Return the Hermitian matrix with this lower triangle, whose diagonal is taken to be real."""
    if array.shape[-1] != array.shape[-2]:
        raise np.linalg.LinAlgError(f"a Hermitian matrix is square, not {tuple(array.shape[-2:])}")
    module = library_of(array).module
    with selected(array):
        below = module.tril(array, -1)
        return below + below.swapaxes(-1, -2).conj() + module.triu(module.tril(array.real))


def call_linalg(function: Callable[..., Any], context: _core.Context, *arguments: Any) -> None:
    """Call the extension, with NumPy's type of error. That is a ValueError too."""
    try:
        function(context, *(export(x, context) for x in arguments))
    except ValueError as error:
        raise np.linalg.LinAlgError(str(error)) from None
