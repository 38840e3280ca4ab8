"""Dask arrays, cut so that a block holds whole rows or matrices."""

import copy
import functools
import math
from typing import Any

import dask.array as da
import numpy as np

from ._workers import Placement, place


def with_whole_axes(value: Any, axes: int) -> Any:
    """Return a Dask array of known shape, whose last `axes` are not cut."""
    array = da.asarray(value)
    if array.ndim < axes:
        raise ValueError(f"expected at least {axes} axes, not the shape {array.shape}")
    if math.isnan(array.size):
        array = array.copy().compute_chunk_sizes()
    if all(blocks == 1 for blocks in array.numblocks[-axes:]):
        return array
    return array.rechunk(("auto",) * (array.ndim - axes) + (-1,) * axes)


def real_rows(value: Any) -> Any:
    """Return a matrix of float32 or float64, in blocks that have rows."""
    rows = with_whole_axes(value, 1)
    if rows.ndim != 2 or rows.dtype.kind not in "biuf" or rows.size == 0:
        raise ValueError(f"expected a real matrix, not {rows.dtype} of shape {rows.shape}")
    rows = rows.rechunk((tuple(size for size in rows.chunks[0] if size), -1))
    return rows if rows.dtype == np.float32 else rows.astype(np.float64)


def note_features(estimator: Any, value: Any, rows: Any) -> None:
    estimator.n_features_in_ = rows.shape[1]
    estimator._columns = list(getattr(value, "columns", []))


def _call(block: Any, estimator: Any, method: str, where: Placement) -> Any:
    return getattr(copy.copy(estimator).set_params(**where.here(block)), method)(block)


def undistributed(estimator: Any, base: Any) -> Any:
    """Return a fitted copy of the class `base`, without the Dask arrays."""
    plain = base()
    vars(plain).update({k: v for k, v in vars(estimator).items() if not isinstance(v, da.Array)})
    return plain


def map_rows(
    estimator: Any, base: Any, method: str, value: Any, width: int | None, dtype: Any = None
) -> Any:
    """Apply a method of the class `base`, lazily. Without a width it gives one value a row."""
    rows = real_rows(value)
    names = list(getattr(value, "columns", []))
    if method != "inverse_transform" and names and estimator._columns not in ([], names):
        raise ValueError(f"the columns were {estimator._columns} when fitted, and are now {names}")
    plain = undistributed(estimator, base)
    where = place(estimator.device, estimator.threads)
    call = functools.partial(_call, estimator=plain, method=method, where=where)
    shape = {"drop_axis": 1} if width is None else {"chunks": (rows.chunks[0], (width,))}
    meta = da.utils.meta_from_array(rows, 1 + (width is not None), dtype or rows.dtype)
    return rows.map_blocks(call, meta=meta, **shape)
