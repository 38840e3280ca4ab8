"""A clustering's rows as the extension reads them, and the arrays that it fills for them."""

import math
import numbers
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.utils.validation import validate_data

from . import _core
from ._arrays import (
    as_type,
    contiguous,
    export,
    in_kind_of,
    new_array,
    on_gpu_like,
    strided,
    to_numpy,
    type_name,
)
from ._libraries import known, library_of
from ._samples import samples_for

_NOTHING = np.empty(0)
_NO_STARTS, _NO_INDICES = np.empty(0, np.int64), np.empty(0, np.int32)


class Rows:
    """`matrix` is canonical CSR, or an array from `strided`, in which int16 means bfloat16."""

    def __init__(self, matrix: Any) -> None:
        self.matrix = matrix
        self.count, self.columns = matrix.shape
        self.values = matrix.data if issparse(matrix) else matrix
        self.real = "float64" if type_name(self.values) == "float64" else "float32"

    def table(
        self, context: _core.Context, weights: Any = None, diagonal: Any = None
    ) -> _core.ClusterTable:
        own = self._one_for_each("sample_weight", weights), self._one_for_each("diagonal", diagonal)
        layout = _NO_STARTS, _NO_INDICES
        if issparse(self.matrix):
            layout = (
                np.ascontiguousarray(self.matrix.indptr, np.int64),
                np.ascontiguousarray(self.matrix.indices, np.int32),
            )
        values = np.ascontiguousarray(self.values) if issparse(self.matrix) else self.values
        values, weights, diagonal = (export(array, context) for array in (values, *own))
        return _core.ClusterTable(values, weights, diagonal, *layout, self.columns)

    def new(self, dtype: str, *width: int) -> Any:
        """Return room for a result of each row, in their memory."""
        return new_array(self.values, (self.count, *width), dtype)

    def spot_check(self) -> Any:
        """Return a copy of some rows from all over, which shows if the array has been reused."""
        step = 1 + math.prod(self.values.shape) // (1 << 16)
        return to_numpy(self.values[::step]).copy()

    def _one_for_each(self, name: str, values: Any) -> Any:
        if values is None:
            return _NOTHING
        if isinstance(values, numbers.Real):
            values = np.full(self.count, values)
        if not (on_gpu_like(self.values) and type(values) is type(self.values)):
            values = to_numpy(strided(values)).astype(float)
        if tuple(values.shape) != (self.count,):
            raise ValueError(
                f"{name} must have the shape ({self.count},), not {tuple(values.shape)}"
            )
        return contiguous(as_type(in_kind_of(self.values, values), self.real))


def rows_for(estimator: Any, X: Any, fitting: bool) -> Rows:
    """As `samples_for`. The extension finds values that are not finite, and says where."""
    checks: dict[str, Any] = {"ensure_all_finite": False}
    if issparse(X) or (hasattr(X, "columns") and hasattr(X, "sparse")):  # Or pandas' sparse frame.
        checks |= {"accept_sparse": "csr", "dtype": [np.float64, np.float32]}
        matrix = validate_data(estimator, X, reset=fitting, **checks)
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        return Rows(matrix)
    array = known(X)
    kind = type_name(array) if getattr(array, "ndim", 0) == 2 and hasattr(array, "dtype") else ""
    if kind not in ("float16", "bfloat16") or 0 in array.shape:
        return Rows(samples_for(estimator, X, fitting, **checks))
    validate_data(estimator, array, reset=fitting, skip_check_array=True)
    return Rows(strided(library_of(array).as_bits(array) if kind == "bfloat16" else array))


class Top(NamedTuple):
    """Each row's largest memberships, in falling order, and the clusters that they are of."""

    memberships: Any
    clusters: Any


class Results(NamedTuple):
    """The arrays that the extension fills. Those that are not wanted have no columns."""

    labels: Any
    memberships: Any
    top: Any
    distances: Any

    @classmethod
    def of(cls, rows: Rows, shares: int = 0, is_top: bool = False, distances: int = 0) -> Self:
        return cls(
            rows.new("int32"),
            rows.new(rows.real, shares),
            rows.new("int32", shares * is_top),
            rows.new(rows.real, distances),
        )

    def exported(self, context: _core.Context) -> _core.ClusterResults:
        return _core.ClusterResults(*(export(array, context) for array in self))

    def shares(self, model: Any) -> Any:
        """Return the memberships, in the kind of `model`."""
        memberships = in_kind_of(model, self.memberships)
        return Top(memberships, in_kind_of(model, self.top)) if self.top.shape[1] else memberships
