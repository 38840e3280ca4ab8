"""What is done with an SVD: polar decompositions, pseudo-inverses, least squares and alignments.

Each function takes a matrix or a stack of them, in any array library, and answers in that library
and on that device. Stacks broadcast against each other. With `errors="nan"`, an item that holds
NaN or infinity has NaN for its results, and raises no error.
"""

import importlib
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._arrays import as_type, in_kind_of, new_array, selected, type_name
from ._context import shared_context
from ._libraries import wants_gradient
from ._matrices import (
    REAL_OF,
    as_floats,
    as_matrices,
    as_stack,
    call_linalg,
    from_lower_triangle,
    in_common,
)
from ._svd import SVDResult, svd

__all__ = [
    "KabschResult",
    "LstsqResult",
    "PolarResult",
    "SVDResult",
    "kabsch",
    "lstsq",
    "pinv",
    "polar",
    "svd",
]

_UNSET: Any = object()


class PolarResult(NamedTuple):
    u: Any
    p: Any


class LstsqResult(NamedTuple):
    x: Any
    residuals: Any
    rank: Any
    s: Any


class KabschResult(NamedTuple):
    rotation: Any
    translation: Any
    rmsd: Any


def _common_batch(*arrays: Any) -> tuple[int, ...]:
    return np.broadcast_shapes(*(tuple(x.shape[:-2]) for x in arrays))


def _default_cutoff(array: Any) -> float:
    return float(np.finfo(type_name(array)).eps) * int(max(array.shape[-2:]))


def polar(
    a: Any, side: str = "right", *, errors: str = "raise", device: str = "auto", threads: int = 0
) -> PolarResult:
    """Return `u, p` with `a = u @ p`, or for the "left" side `p @ u`, as `scipy.linalg.polar` does.

    Args:
        a: A matrix, or a stack of them in the last two axes, in any array library.
        side: "right" or "left": where `p` stands.
        errors: With "nan", a matrix that holds NaN or infinity has NaN for its results, and raises
            no error.
        device: "auto", "cpu", "cuda" or "cuda:N".
        threads: Of the CPU; 0 takes them all.

    Returns:
        `u` is the nearest matrix to `a` with orthonormal columns or rows, and `p` is Hermitian and
            positive semidefinite. In PyTorch both are differentiable, at repeated singular values
            too.

    Raises:
        ValueError: An entry is NaN or infinite, or a shape or an option is not valid.
    """
    if side not in ("right", "left"):
        raise ValueError(f'side must be "right" or "left", not {side!r}')
    if wants_gradient(a):
        settings: dict[str, Any] = {"errors": errors, "device": device, "threads": threads}
        function = importlib.import_module("._autograd", __package__).Polar
        return PolarResult(*function.apply(a, side, polar, settings))
    array = as_matrices(a)
    batch, size = tuple(array.shape[:-2]), array.shape[-1 if side == "right" else -2]
    u = new_array(array, tuple(array.shape), type_name(array))
    p = new_array(array, (*batch, size, size), type_name(array))
    context = shared_context(device, threads)
    call_linalg(_core.polar, context, as_stack(array, batch), u, p, side == "left", str(errors))
    return PolarResult(in_kind_of(a, u), in_kind_of(a, p))


def pinv(
    a: Any,
    rcond: float | None = None,
    hermitian: bool = False,
    *,
    rtol: float | None = _UNSET,
    errors: str = "raise",
    device: str = "auto",
    threads: int = 0,
) -> Any:
    """Return the Moore-Penrose inverse, as `numpy.linalg.pinv` does.

    Args:
        a: A matrix, or a stack of them in the last two axes, in any array library.
        rcond: Singular values up to this times the largest count as zero. The default is the type's
            epsilon times the longer side, so that rounding errors are never inverted.
        hermitian: Whether to read only the lower triangle, and the diagonal's real part.
        rtol: Another name for `rcond`.
        errors: With "nan", a matrix that holds NaN or infinity has NaN for its results, and raises
            no error.
        device: "auto", "cpu", "cuda" or "cuda:N".
        threads: Of the CPU; 0 takes them all.

    Returns:
        An array in the library and on the device of `a`, with its last two axes exchanged.

    Raises:
        ValueError: An entry is NaN or infinite, or both `rcond` and `rtol` are given.
    """
    if rcond is not None and rtol is not _UNSET:
        raise ValueError("give rcond or rtol, not both")
    array = as_matrices(a)
    *batch, rows, columns = array.shape
    cutoff = rcond if rtol is _UNSET else rtol
    if cutoff is not None and np.ndim(cutoff) != 0:
        raise TypeError("rcond is one number, for all the matrices")
    inverse = new_array(array, (*batch, columns, rows), type_name(array))
    call_linalg(
        _core.pinv,
        shared_context(device, threads),
        as_stack(from_lower_triangle(array) if hermitian else array, tuple(batch)),
        inverse,
        _default_cutoff(array) if cutoff is None else float(cutoff),
        str(errors),
    )
    return in_kind_of(a, inverse)


def lstsq(
    a: Any,
    b: Any,
    rcond: float | None = None,
    *,
    errors: str = "raise",
    device: str = "auto",
    threads: int = 0,
) -> LstsqResult:
    """Return `x, residuals, rank, s` for the least squares of `b - a @ x`, as NumPy's `lstsq` does.

    Args:
        a: A matrix, or a stack of them in the last two axes, in any array library.
        b: One vector for each matrix if it has one axis, or the shape of `a` without its last;
            otherwise columns.
        rcond: As for `pinv`; a negative one is epsilon.
        errors: With "nan", a matrix that holds NaN or infinity has NaN for its results, and raises
            no error.
        device: "auto", "cpu", "cuda" or "cuda:N".
        threads: Of the CPU; 0 takes them all.

    Returns:
        `x` has the least norm among the solutions. For one matrix `residuals` is empty unless `a`
            is tall and of full rank. A stack has them all.

    Raises:
        numpy.linalg.LinAlgError: `a` and `b` differ in their rows.
        ValueError: An entry is NaN or infinite.
    """
    matrices, sides = in_common(as_matrices(a), as_floats(b))
    is_vector = sides.ndim == 1 or sides.shape == matrices.shape[:-1]
    with selected(sides):
        sides = sides[..., None] if is_vector else sides
    (rows, columns), name = matrices.shape[-2:], type_name(matrices)
    if sides.ndim < 2 or sides.shape[-2] != rows:
        raise np.linalg.LinAlgError(f"a has {rows} rows, but b has the shape {np.shape(b)}")
    batch, count = _common_batch(matrices, sides), sides.shape[-1]
    x = new_array(matrices, (*batch, columns) if is_vector else (*batch, columns, count), name)
    residuals = new_array(matrices, (*batch, count), REAL_OF[name])
    rank = new_array(matrices, batch, "int32")
    s = new_array(matrices, (*batch, min(rows, columns)), REAL_OF[name])
    cutoff = _default_cutoff(matrices) if rcond is None else float(rcond)
    call_linalg(
        _core.lstsq,
        shared_context(device, threads),
        *(as_stack(matrices, batch), as_stack(sides, batch), x, residuals, rank, s),
        float(np.finfo(name).eps) if cutoff < 0 else cutoff,
        str(errors),
    )
    if batch:
        return LstsqResult(*(in_kind_of(a, each) for each in (x, residuals, rank, s)))
    with selected(residuals):
        residuals = residuals if int(rank) == columns < rows else residuals[:0]
    return LstsqResult(in_kind_of(a, x), in_kind_of(a, residuals), int(rank), in_kind_of(a, s))


def kabsch(
    a: Any,
    b: Any,
    weights: Any = None,
    *,
    errors: str = "raise",
    device: str = "auto",
    threads: int = 0,
) -> KabschResult:
    """Return the `rotation`, `translation` and `rmsd` that best take the points `a` to `b`.

    Args:
        a: A point in each row, in any dimension; or a stack of such sets.
        b: The same points elsewhere.
        weights: One for each point.
        errors: With "nan", a matrix that holds NaN or infinity has NaN for its results, and raises
            no error.
        device: "auto", "cpu", "cuda" or "cuda:N".
        threads: Of the CPU; 0 takes them all.

    Returns:
        Arrays such that `b` is about `a @ rotation.T + translation`. The rotation is never a
            reflection. In PyTorch all are differentiable, for symmetric sets too.

    Raises:
        TypeError: The points are complex.
        ValueError: The shapes differ, or an entry is NaN or infinite.
    """
    if any(map(wants_gradient, (a, b, weights))):
        settings: dict[str, Any] = {"errors": errors, "device": device, "threads": threads}
        autograd = importlib.import_module("._autograd", __package__)
        return KabschResult(
            *autograd.Kabsch.apply(*autograd.tensors(a, b, weights), kabsch, settings)
        )
    arrays = in_common(as_matrices(a), as_matrices(b))
    (points, size), name = arrays[0].shape[-2:], type_name(arrays[0])
    if name not in REAL_OF.values():
        raise TypeError(f"points are real, not {name}")
    if arrays[0].shape[-2:] != arrays[1].shape[-2:]:
        shapes = " and ".join(str(tuple(x.shape)) for x in arrays)
        raise ValueError(f"a and b must have the same points and dimensions, not {shapes}")
    if weights is not None:
        given = in_common(arrays[0], as_type(as_floats(weights), name))[1]
        if tuple(given.shape[-1:]) != (points,):
            raise ValueError(f"there are {points} points, but weights of {tuple(given.shape)}")
        with selected(given):
            arrays.append(given[..., None])
    batch = _common_batch(*arrays)
    stacks = [*(as_stack(x, batch) for x in arrays), None][:3]
    results = [new_array(arrays[0], batch + (size,) * axes, name) for axes in (2, 1, 0)]
    call_linalg(_core.kabsch, shared_context(device, threads), *stacks, *results, str(errors))
    rotation, translation, rmsd = (in_kind_of(a, x) for x in results)
    return KabschResult(rotation, translation, rmsd[()] if isinstance(rmsd, np.ndarray) else rmsd)
