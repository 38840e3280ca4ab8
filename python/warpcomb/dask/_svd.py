"""Batches of SVDs, and the principal components of an array whose rows lie in many places."""

import functools
from typing import Any, Self, cast

import dask
import dask.array as da
import numpy as np
from sklearn.utils.validation import check_is_fitted

from .. import _core, _pca, _svd
from .._context import shared_context
from .._pca_rows import accumulate
from ._arrays import (
    check_features,
    local_copy,
    map_rows,
    real_rows,
    with_whole_axes,
    within_a_chunk,
)
from ._workers import Placement, check_settings, client, place


def _factor(block: Any, where: Placement, settings: dict[str, Any]) -> Any:
    with within_a_chunk():
        result = _svd.svd(block, **settings, **where.here(block))
    return tuple(result) if settings["compute_uv"] else result


def svd(
    a: Any,
    full_matrices: bool = True,
    compute_uv: bool = True,
    *,
    rank: int | None = None,
    errors: str = "raise",
    method: str = "auto",
    device: str = "auto",
    threads: int = 1,
) -> Any:
    """Return what `warpcomb.svd` does, as Dask arrays. Each matrix goes whole to one worker.

    Args:
        a: A Dask array: a stack of matrices in the last two axes.
        full_matrices: Whether U and Vh are square, and not thin.
        compute_uv: Whether to find the vectors too.
        rank: Keep only so many of the largest values, with thin vectors.
        errors: With "nan", a matrix that holds NaN or infinity has NaN for its results, and raises
            no error.
        method: "auto", "jacobi", "block" or "reference".
        device: "auto", "cpu" or "cuda", on each worker.
        threads: For each task.

    Returns:
        `U, S, Vh`, or only `S`.

    Raises:
        ValueError: An entry is NaN or infinite, or a shape or an option is not valid.
    """
    stack = with_whole_axes(a, 2)
    settings: dict[str, Any] = {
        "full_matrices": full_matrices,
        "rank": rank,
        "errors": errors,
        "method": method,
    }
    empty = _svd.svd(np.empty((0, *stack.shape[-2:]), stack.dtype), **settings)
    outputs = empty if compute_uv else [empty.S]
    call = functools.partial(
        _factor, where=place(device, threads), settings={**settings, "compute_uv": compute_uv}
    )
    sizes = {"u": empty.U.shape[-1], "s": empty.S.shape[-1], "v": empty.Vh.shape[-2]}
    metas = tuple(np.empty_like(stack._meta, x.dtype) for x in outputs)
    if not compute_uv:
        return da.apply_gufunc(call, "(m,n)->(s)", stack, output_sizes=sizes, meta=metas[0])
    signature = "(m,n)->(m,u),(s),(v,n)"
    return _svd.SVDResult(*da.apply_gufunc(call, signature, stack, output_sizes=sizes, meta=metas))


def _accumulate(block: Any, threads: int) -> _core.PcaAccumulator:
    with within_a_chunk():
        return accumulate(block, shared_context("auto", threads))


def _merge(*parts: _core.PcaAccumulator) -> _core.PcaAccumulator:
    merged = _core.PcaAccumulator()
    for part in parts:
        merged.merge(shared_context("cpu", 1), part)
    return merged


class PCA(_pca.PCA):
    """`warpcomb.PCA` of a Dask array. Scores are Dask arrays."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the components of these rows.

        Args:
            X: A Dask array, with a row for each sample.
            y: Ignored.

        Returns:
            This estimator.

        Raises:
            ValueError: An entry is NaN or infinite, there are too few rows, or a setting is not
                valid.
        """
        rows = real_rows(X)
        if (wanted := self._wanted().components) > min(rows.shape):
            raise ValueError(f"the shape {rows.shape} has fewer components than {wanted}")
        check_settings(self.device, self.threads)
        parts = [dask.delayed(_accumulate)(x, self.threads or 1) for x in rows.to_delayed().ravel()]
        while len(parts) > 1:
            parts = [dask.delayed(_merge)(*parts[i : i + 8]) for i in range(0, len(parts), 8)]
        self._accumulator = client().compute(parts[0]).result()
        self._fit_accumulator(self._accumulator, rows.shape[1], shared_context("cpu", 0))
        check_features(self, X, rows, fitting=True)
        return self

    def to_local(self) -> _pca.PCA:
        """Return this as a `warpcomb.PCA`, which needs no Dask.

        Returns:
            An estimator with the same settings and fit.
        """
        return cast(_pca.PCA, local_copy(self, _pca.PCA))

    def transform(self, X: Any) -> Any:
        """Find the scores of these rows.

        Args:
            X: A Dask array, with a row for each sample.

        Returns:
            A lazy array, with a column for each component.

        Raises:
            sklearn.exceptions.NotFittedError: It has not been fitted.
            ValueError: An entry is NaN or infinite, or the columns are not those of the fit.
        """
        check_is_fitted(self)
        return map_rows(self, "transform", X, self.n_components_)

    def inverse_transform(self, X: Any) -> Any:
        """Find the samples that have these scores.

        Args:
            X: A Dask array of scores.

        Returns:
            A lazy array, in the features' own units.

        Raises:
            sklearn.exceptions.NotFittedError: It has not been fitted.
            ValueError: An entry is NaN or infinite, or the columns are not those of the fit.
        """
        check_is_fitted(self)
        return map_rows(self, "inverse_transform", X, self.n_features_in_)
