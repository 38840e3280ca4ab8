"""The rows that PCA takes: dense or sparse, on the host or on a GPU, and never copied whole."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.utils.validation import validate_data

from . import _core
from ._arrays import export, new_array, selected, strided, type_name
from ._samples import samples_for
from ._sparse import compressed, export_sparse, is_sparse

_PIECE_VALUES = 1 << 22


def _is_converted_in_pieces(X: Any) -> bool:
    """Whether it is a large array of a type that the extension does not read."""
    return (
        isinstance(X, np.ndarray)
        and X.ndim == 2
        and X.dtype.kind in "biuf"
        and X.dtype not in (np.float32, np.float64)
        and X.size > 4 * _PIECE_VALUES
        and len(X) > 8 * X.shape[1]
    )


def rows_for(estimator: Any, X: Any, fitting: bool, fewest: int = 1) -> Any:
    """Note the features of `X` in `estimator` when fitting, or else check them."""
    if is_sparse(X) or _is_converted_in_pieces(X):
        rows = compressed(X) if is_sparse(X) else X
        return validate_data(estimator, rows, reset=fitting, skip_check_array=True)
    return samples_for(estimator, X, fitting, fewest, ensure_all_finite=False)


def pieces_of(rows: Any) -> Iterator[tuple[slice, Any]]:
    """Yield runs of rows from `rows_for`, as float32 or float64: one, if they are so already."""
    if not _is_converted_in_pieces(rows):
        yield slice(None), rows
        return
    yield from runs_of(rows, max(_PIECE_VALUES // rows.shape[1], 4 * rows.shape[1]))


def runs_of(rows: Any, step: int) -> Iterator[tuple[slice, Any]]:
    for first in range(0, rows.shape[0], step):
        run = slice(first, first + step)
        with selected(rows):
            part = rows[run]
        yield run, part.astype(float) if _is_converted_in_pieces(rows) else part


def export_rows(rows: Any, context: _core.Context) -> Any:
    return export_sparse(rows, context) if is_sparse(rows) else export(strided(rows), context)


def new_rows(like: Any, count: int, width: int) -> Any:
    """Return room for results, in the type and the memory of rows from `rows_for`."""
    model = like.data if is_sparse(like) else like
    return new_array(
        model, (count, width), "float32" if type_name(model) == "float32" else "float64"
    )


def accumulate(rows: Any, context: _core.Context) -> _core.PcaAccumulator:
    accumulator = _core.PcaAccumulator()
    for run, piece in pieces_of(rows):
        try:
            accumulator.add(context, export_rows(piece, context))
        except ValueError as error:
            if not run.start:
                raise
            raise ValueError(f"counting from row {run.start}: {error}") from None
    return accumulator


def is_whole(rows: Any) -> bool:
    return not _is_converted_in_pieces(rows)
