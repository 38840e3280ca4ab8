"""Fuzzy c-means on a Dask array. Its rows stay on the workers."""

import copy
from typing import Any, Self, cast

import dask
import dask.array as da
import numpy as np
from sklearn.utils.validation import check_is_fitted

from .. import _cluster, _core
from .._arrays import strided
from .._cluster_rows import Rows
from .._context import shared_context
from ._arrays import check_features, for_blocks, local_copy, map_rows, real_rows
from ._workers import Placement, client, gather, place, submit

_Base = _cluster.KernelFuzzyCMeans


def _shards(rows: Any, weights: Any) -> list[tuple[Any, Any]]:
    """Return each block of rows and its weights, as futures that keep them on the workers."""
    blocks = client().compute(list(rows.to_delayed().ravel()))
    if weights is None:
        return [(block, None) for block in blocks]
    column = da.full(len(rows), weights) if np.isscalar(weights) else da.asarray(weights)
    if np.isnan(column.size):
        column = column.copy().compute_chunk_sizes()
    if column.shape != rows.shape[:1]:
        raise ValueError(f"sample_weight must have the shape {rows.shape[:1]}, not {column.shape}")
    parts = client().compute(list(column.rechunk(rows.chunks[:1]).to_delayed()))
    return list(zip(blocks, parts, strict=True))


def _answer(block: Any, weights: Any, request: bytes, where: Placement) -> bytes:
    context = shared_context(**where.here(block))
    return _core.cluster_answer(context, Rows(strided(block)).table(context, weights), request)


def _score(block: Any, weights: Any, estimator: Any, where: Placement) -> float:
    if weights is not None and not weights.any():
        return 0
    return float(
        copy.copy(estimator).set_params(**where.here(block)).score(block, sample_weight=weights)
    )


class KernelFuzzyCMeans(_Base):
    """`warpcomb.KernelFuzzyCMeans` of a Dask array, in input space.

    `labels_`, `memberships_` and the predictions are Dask arrays.
    """

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the clusters of these rows.

        Args:
            X: A Dask array, with a row for each sample.
            y: Ignored.
            sample_weight: One for each row.

        Returns:
            This estimator.

        Raises:
            ValueError: An entry is NaN or infinite, there are too few rows, or a setting is not
                valid.
        """
        rows, where = real_rows(X), place(self.device, self.threads)
        if self.top is not None:
            raise ValueError("Dask's memberships are lazy, and take no top: use their topk method")
        options = self._all_options(rows.shape[1])
        shards = _shards(rows, sample_weight)

        def ask(requests: list[bytes]) -> list[bytes]:
            pairs = zip(shards, requests, strict=True)
            return gather([submit(_answer, *shard, request=r, where=where) for shard, r in pairs])

        context = shared_context("cpu", 0)
        kinds = (bool(rows.dtype == np.float32), sample_weight is not None)
        sizes = list(rows.chunks[0])
        fitted = _core.cluster_fit_shards(context, sizes, rows.shape[1], *kinds, ask, options)
        check_features(self, rows, rows, fitting=True)
        self._describe(*self._keep(*fitted))
        self.labels_ = map_rows(self, "predict", rows, None, np.int32, where)
        self.memberships_ = map_rows(self, "predict_proba", rows, self.n_clusters_, where=where)
        check_features(self, X, rows, fitting=True)  # Now with its names, which `rows` lack.
        return self

    def to_local(self) -> _Base:
        """Return this as a `warpcomb.KernelFuzzyCMeans`, without the fitted rows' results.

        Returns:
            An estimator with the same settings and centres.
        """
        return cast(_Base, local_copy(self, _Base))

    def __getstate__(self) -> Any:
        """The lazy results would bring the rows along."""
        return self.to_local().__getstate__()

    def predict(self, X: Any) -> Any:
        """Find each row's nearest cluster.

        Args:
            X: A Dask array, with a row for each sample.

        Returns:
            A lazy array of their numbers.

        Raises:
            sklearn.exceptions.NotFittedError: It has not been fitted.
            ValueError: An entry is NaN or infinite, or the columns are not those of the fit.
        """
        return map_rows(self, "predict", X, None, np.int32)

    def transform(self, X: Any) -> Any:  # type: ignore[override]
        """Find each row's distance to each centre.

        Args:
            X: A Dask array, with a row for each sample.

        Returns:
            A lazy array, with a column for each cluster.

        Raises:
            sklearn.exceptions.NotFittedError: It has not been fitted.
            ValueError: An entry is NaN or infinite, or the columns are not those of the fit.
        """
        self._adopt_centres()
        return map_rows(self, "transform", X, self.n_clusters_)

    def predict_proba(self, X: Any) -> Any:  # type: ignore[override]
        """Find each row's memberships.

        Args:
            X: A Dask array, with a row for each sample.

        Returns:
            A lazy array, with a column for each cluster.

        Raises:
            sklearn.exceptions.NotFittedError: It has not been fitted.
            ValueError: An entry is NaN or infinite, or the columns are not those of the fit.
        """
        self._adopt_centres()
        return map_rows(self, "predict_proba", X, self.n_clusters_)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:  # type: ignore[override]
        """Measure the fit of these rows.

        Args:
            X: A Dask array, with a row for each sample.
            y: Ignored.
            sample_weight: One for each row.

        Returns:
            Minus their objective.

        Raises:
            sklearn.exceptions.NotFittedError: It has not been fitted.
            ValueError: An entry is NaN or infinite, or the columns are not those of the fit.
        """
        check_is_fitted(self)
        if not dask.is_dask_collection(X):
            return self.to_local().score(X, sample_weight=sample_weight)
        rows = real_rows(X)
        check_features(self, X, rows)
        plain = {"estimator": for_blocks(self), "where": place(self.device, self.threads)}
        tasks = [submit(_score, *shard, **plain) for shard in _shards(rows, sample_weight)]
        return float(sum(gather(tasks)))
