"""Sparse matrices of SciPy and CuPy, as the extension takes them."""

from typing import Any

from . import _core
from ._arrays import as_type, contiguous, export, type_name


def is_sparse(value: Any) -> bool:
    return hasattr(value, "tocsr") and hasattr(value, "nnz")


def compressed(value: Any) -> Any:
    """Return compressed rows or columns of float32 or float64, with no index twice or out of order.

    The caller's matrix is never changed, and is copied only if it is not so already.
    """
    if len(value.shape) != 2 or value.dtype.kind not in "biuf":
        raise ValueError(f"expected a real matrix, not {value.dtype} of shape {value.shape}")
    matrix = value if type_name(value) in ("float32", "float64") else value.astype("float64")
    matrix = matrix if matrix.format in ("csr", "csc") else matrix.tocsr()
    if not matrix.has_canonical_format:
        matrix = matrix.copy() if matrix is value else matrix
        matrix.sum_duplicates()
    return matrix


def export_sparse(matrix: Any, context: _core.Context) -> tuple[Any, ...]:
    """Hand over a matrix from `compressed`."""
    entries = int(matrix.nnz)
    parts = (
        matrix.data[:entries],
        as_type(matrix.indices[:entries], "int32"),
        as_type(matrix.indptr, "int64"),
    )
    return *(export(contiguous(x), context) for x in parts), *matrix.shape, matrix.format == "csc"
