"""The singular value decomposition."""

import functools
import importlib
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._arrays import export, in_kind_of, new_array, selected, type_name
from ._context import shared_context
from ._core import count
from ._libraries import library_of, wants_gradient
from ._matrices import REAL_OF, as_matrices, as_stack, call_linalg, from_lower_triangle

_REAL_TYPES = {np.dtype(name): np.dtype(real) for name, real in REAL_OF.items()}
_SMALL = 1 << 16  # Entries. No result of so few can fail to fit.

_options = functools.lru_cache(_core.SvdOptions)


class SVDResult(NamedTuple):
    U: Any
    S: Any
    Vh: Any


def _of_small(a: Any, vectors: str, context: _core.Context, options: _core.SvdOptions) -> Any:
    """The short way for one plain NumPy matrix, whose SVD may take less than a microsecond."""
    rows, columns = a.shape
    size = min(rows, columns)
    s = np.empty(size, _REAL_TYPES[a.dtype])
    u = vh = None
    if vectors != "none":
        u = np.empty((rows, rows if vectors == "full" else size), a.dtype)
        vh = np.empty((columns if vectors == "full" else size, columns), a.dtype)
    try:
        _core.svd(context, a, options, u, s, vh)
    except ValueError as error:
        raise np.linalg.LinAlgError(str(error)) from None
    return s if u is None else tuple.__new__(SVDResult, (u, s, vh))


def _of_any(a: Any, hermitian: bool, context: _core.Context, options: _core.SvdOptions) -> Any:
    array = as_matrices(a)
    *batch, rows, columns = array.shape
    stack = as_stack(from_lower_triangle(array) if hermitian else array, tuple(batch))
    u_columns, values, vh_rows = _core.svd_sizes(export(stack, context), options)
    name = type_name(array)
    u = new_array(array, (*batch, rows, u_columns), name)
    s = new_array(array, (*batch, values), REAL_OF[name])
    vh = new_array(array, (*batch, vh_rows, columns), name)
    call_linalg(_core.svd, context, stack, options, u, s, vh)
    return SVDResult(*(in_kind_of(a, x) for x in (u, s, vh)))


def _truncate(found: SVDResult, rank: int | None, cutoff: float | None) -> SVDResult:
    u, s, vh = found
    with selected(s):
        s = s[..., :rank]
        if cutoff is not None:
            is_cut = s <= cutoff * s[..., :1]
            is_needed = (~is_cut).any(tuple(range(s.ndim - 1))) if s.ndim > 1 else ~is_cut
            s = library_of(s).module.where(is_cut, 0, s)[..., : int(is_needed.sum())]
        return SVDResult(u[..., : s.shape[-1]], s, vh[..., : s.shape[-1], :])


def svd(
    a: Any,
    full_matrices: bool = True,
    compute_uv: bool = True,
    hermitian: bool = False,
    *,
    rank: int | None = None,
    cutoff: float | None = None,
    errors: str = "raise",
    method: str = "auto",
    device: str = "auto",
    threads: int = 0,
) -> Any:
    """Return `U, S, Vh` with `a = U @ diag(S) @ Vh`, or only `S`, as `numpy.linalg.svd` does.

    Args:
        a: A matrix, or a stack of them in the last two axes, in any array library.
        full_matrices: Whether U and Vh are square, and not thin.
        compute_uv: Whether to find the vectors too.
        hermitian: Whether to read only the lower triangle, and the diagonal's real part.
        rank: Keep only so many of the largest values, with thin vectors.
        cutoff: Keep only the values above this share of the largest, with thin vectors. A stack
            keeps as many as any of its matrices does, with zeros for the others' values.
        errors: With "nan", a matrix that holds NaN or infinity has NaN for its results, and raises
            no error.
        method: "auto", "jacobi", "block" or "reference".
        device: "auto", "cpu", "cuda" or "cuda:N".
        threads: Of the CPU; 0 takes them all.

    Returns:
        Arrays in the library and on the device of `a`, differentiable in PyTorch. The values
            descend, and the largest entry of each row of `Vh` is positive.

    Raises:
        ValueError: An entry is NaN or infinite, or a shape or an option is not valid.
    """
    context = shared_context(device, threads)
    is_whole = rank is None and cutoff is None
    vectors = ("full" if full_matrices and is_whole else "thin") if compute_uv else "none"
    if (
        type(a) is np.ndarray
        and a.ndim == 2
        and is_whole
        and not hermitian
        and a.dtype in _REAL_TYPES
        and a.size <= _SMALL
        and (vectors != "full" or max(a.shape) ** 2 <= _SMALL)
        and a.flags.aligned
        and a.flags.forc
    ):
        return _of_small(a, vectors, context, _options(vectors, 0, method, errors))
    if rank is not None and count("rank", rank) == 0:
        raise ValueError("rank must be at least 1")
    if cutoff is not None and not 0 <= cutoff < 1:
        raise ValueError(f"cutoff is a share of the largest value, from 0 to below 1, not {cutoff}")
    options = _options(vectors, rank or 0, str(method), str(errors))
    if wants_gradient(a):
        # The gradient of any factor needs all the thin ones.
        _core.svd_sizes(export(as_stack(as_matrices(a.detach()), a.shape[:-2]), context), options)
        options = _options(vectors if compute_uv else "thin", 0, str(method), str(errors))
        found = SVDResult(
            *importlib.import_module("._autograd", __package__).Svd.apply(
                from_lower_triangle(a) if hermitian else a,
                lambda x: _of_any(x, False, context, options),
            )
        )
    else:
        found = _of_any(a, hermitian, context, options)
    if not is_whole:
        found = _truncate(found, rank, cutoff)
    return found if compute_uv else found.S
