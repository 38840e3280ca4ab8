"""Kernel fuzzy c-means, as a scikit-learn estimator."""

import contextlib
import os
from typing import Any, Self

import numpy as np
from sklearn.base import (
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils import ClassifierTags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from . import _core
from ._arrays import in_kind_of, selected
from ._classifier import NearestPrototype as NearestPrototype  # Stored pickles seek it here.
from ._cluster_rows import Results, Rows, rows_for
from ._core import count
from ._prototypes import Prototypes, on_host, start_centres
from ._samples import Path, feature_names

_NO_LABELS = np.empty(0, np.int32)
_MAX_EAGER = 1 << 22  # A fit computes so many memberships at once. More wait until they are read.
_MAX_PICKLED = 1 << 28  # Those that are still waiting are computed for a pickle, up to so many.


class _ChangedRowsError(ValueError, AttributeError):
    """Like scikit-learn's NotFittedError, it lets `hasattr` answer."""


class KernelFuzzyCMeans(
    ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    TransformerMixin,  # type: ignore[misc]
    ClusterMixin,  # type: ignore[misc]
    Prototypes,
):
    """Fuzzy clusters by kernel distance. With `kernel="linear"` it is plain fuzzy c-means.

    Args:
        n_clusters: A count, or (low, high) to choose among by the fuzzy silhouette.
        fuzziness: Above 1; nearer is crisper. The default is 1.2, or 1.1 in feature space, and is
            lowered if the fit collapses.
        kernel: "gaussian" or "linear"; or "neighbours", "polynomial" or "precomputed", which imply
            the feature space. "auto" is "neighbours" in feature space, unless `gamma` or `init` is
            given, and otherwise "gaussian".
        gamma: Of the kernel. The default is 0.5 over the total variance, or 2 over it in feature
            space.
        degree: Of the polynomial kernel.
        coef0: Its constant.
        space: Where the prototypes lie: "input", or "feature", which parts curved shapes and groups
            of unequal size. "auto" follows the kernel.
        n_landmarks: The rows that stand for all in feature space. 0 is exact at any size.
        standardize: Whether to divide each feature by its population standard deviation.
        init: "k-means++", a centre for each cluster, or a cluster for each row.
        n_init: The number of restarts. "auto" makes more where they are cheap.
        max_iter: The most iterations of one start.
        tol: It bounds the last step. By default it is 1e-5, and a large fit also ends when its
            objective levels off.
        top: With it, memberships are a pair of arrays: each row's `top` largest, and their
            clusters.
        algorithm: KMeans' own, and ignored.
        copy_x: KMeans' own, and ignored.
        verbose: KMeans' own, and ignored.
        random_state: The seed of the starts.
        method: "auto", or "reference" for the plain version.
        device: "auto", "cpu", "cuda" or "cuda:N".
        threads: Of the CPU; 0 takes them all.

    Attributes:
        labels_: Each fitted row's cluster, in the kind and memory of `X`.
        memberships_: Likewise, its share in each cluster.
        cluster_centers_: A row for each cluster.
        n_clusters_: The count that was used; `fuzziness_` and `gamma_` likewise.
        objective_: What the fit minimises. `inertia_` is k-means' measure, and `n_iter_` the
            iterations.
        comparison_: For each count, `partition_coefficient_` and `xie_beni_`, and in a range its
            silhouette.

    Raises:
        ValueError: From `fit`, if a setting is not valid.
    """

    _depth = 4
    # For pickles that lack them.
    top: int | None = None
    algorithm, copy_x, verbose = "lloyd", True, 0

    def __init__(
        self,
        n_clusters: int | tuple[int, int] = 2,
        *,
        fuzziness: float | None = None,
        kernel: str = "auto",
        gamma: float | None = None,
        degree: int = 3,
        coef0: float = 1.0,
        space: str = "auto",
        n_landmarks: int | None = None,
        standardize: bool = False,
        init: Any = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 1000,
        tol: float | None = None,
        top: int | None = None,
        algorithm: str = "lloyd",
        copy_x: bool = True,
        verbose: int = 0,
        random_state: Any = 0,
        method: str = "auto",
        device: str = "auto",
        threads: int = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.fuzziness = fuzziness
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.space = space
        self.n_landmarks = n_landmarks
        self.top = top
        self.algorithm = algorithm
        self.copy_x = copy_x
        self.verbose = verbose
        self.standardize = standardize
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.method = method
        self.device = device
        self.threads = threads

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        # scikit-learn's checks ask this of whatever has predict_proba and takes sparse rows.
        tags.classifier_tags = ClassifierTags(multi_class=self.n_clusters != 2)
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _all_options(self, columns: int) -> _core.ClusterOptions:
        own = {name: getattr(self, name) for name in ("n_clusters", "space", "degree", "coef0")}
        if isinstance(self.n_clusters, tuple | list):
            ends = [count("n_clusters", end) for end in self.n_clusters]
            if len(ends) != 2 or ends[1] < ends[0]:
                raise ValueError(f"n_clusters must be (low, high), not {self.n_clusters}")
            own["n_clusters"], own["most_clusters"] = ends
        options = self._options(**own, n_landmarks=self.n_landmarks)
        if self.init is None or (
            isinstance(self.init, str) and self.init in ("k-means++", "random")
        ):
            return options
        start = np.asarray(on_host(self.init))
        if start.ndim == 2:
            options.start(start_centres(start, columns), _NO_LABELS)
        elif start.ndim == 1 and start.dtype.kind in "iu":
            options.start(np.empty(0), start.astype(np.int64).clip(-1, 2**31 - 1).astype(np.int32))
        else:
            raise ValueError(
                "init must be 'k-means++', a matrix of centres, or a whole label for each row"
            )
        return options

    def _describe(self, quality: Any, compared: Any) -> None:
        self.comparison_ = compared
        self.n_clusters_ = quality["clusters"]
        self.partition_coefficient_ = quality["partition_coefficient"]
        self.inertia_ = quality["inertia"]
        self.xie_beni_ = quality["xie_beni"]
        self.cluster_centers_ = None if self.kernel == "precomputed" else self._centres()

    def _width(self, clusters: int, top: int | None) -> int:
        """Return how many memberships a row has."""
        if top is not None and count("top", top) == 0:
            raise ValueError("top must be at least 1")
        return clusters if top is None else min(clusters, top)

    def _fit(self, X: Any, rows: Rows, weights: Any, clusters: int, call: Any) -> Self:
        """`clusters` is 0 if the fit will choose it. call(context, table, results) runs the fit."""
        width = self._width(clusters, self.top)
        is_eager = width != 0 and (self.top is not None or rows.count * width <= _MAX_EAGER)
        out = Results.of(rows, width * is_eager, self.top is not None)
        context = self._context()
        self._describe(
            *self._keep(*call(context, rows.table(context, weights), out.exported(context)))
        )
        self.labels_ = in_kind_of(X, out.labels)
        for name in ("memberships_", "_waiting"):
            self.__dict__.pop(name, None)
        if is_eager:
            self.memberships_ = out.shares(X)
            return self
        self._waiting = X, rows, rows.spot_check(), self.top, self._model
        if rows.count * self.n_clusters_ <= _MAX_EAGER:
            self.memberships_ = self._take_waiting()
        return self

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the clusters of these rows.

        Args:
            X: A row for each sample: an array of any library, a data frame, or a sparse matrix.
            y: Ignored.
            sample_weight: One for each row.

        Returns:
            This estimator.

        Raises:
            ValueError: An entry is NaN or infinite, there are too few rows, or a setting is not
                valid.
        """
        rows = rows_for(self, X, fitting=True)
        options = self._all_options(rows.columns)

        def call(context: _core.Context, table: Any, results: Any) -> Any:
            return _core.cluster_fit(context, table, options, results)

        clusters = 0 if isinstance(self.n_clusters, tuple | list) else self.n_clusters
        return self._fit(X, rows, sample_weight, clusters, call)

    def _has_input_space(self) -> bool:
        return self.kernel == "linear" or (
            self.kernel in ("auto", "gaussian") and self.space != "feature"
        )

    @available_if(_has_input_space)  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit a first batch in full, or carry the fit on to a further one.

        The results for rows, and the indices, are those of this batch.

        Args:
            X: A row for each sample: an array of any library, a data frame, or a sparse matrix.
            y: Ignored.
            sample_weight: One for each row.

        Returns:
            This estimator.

        Raises:
            ValueError: An entry is NaN or infinite, there are too few rows, or a setting is not
                valid.
        """
        if hasattr(self, "_model"):
            rows, options, clusters = self._rows(X), self._options(), self.n_clusters_
        elif isinstance(self.n_clusters, tuple | list):
            return self.fit(X, sample_weight=sample_weight)
        else:
            rows, clusters = rows_for(self, X, fitting=True), self.n_clusters
            options = self._all_options(rows.columns)
        former = getattr(self, "_model", _core.ClusterModel()), getattr(self, "_masses", [])

        def call(context: _core.Context, table: Any, results: Any) -> Any:
            return _core.cluster_partial_fit(context, table, options, results, *former)

        return self._fit(X, rows, sample_weight, clusters, call)

    def _take_waiting(self) -> Any:
        X, rows, spots, top, model = self._waiting
        if not np.array_equal(spots, rows.spot_check()):
            raise _ChangedRowsError(
                "X has changed since the fit: call predict_proba on the fitted rows"
            )
        with selected(rows.values):
            diagonal = rows.matrix.diagonal() if self.kernel == "precomputed" else None
        out = Results.of(rows, self._width(model.groups(), top), top is not None)
        self._assign(rows, out, diagonal=diagonal, model=model)
        del self._waiting
        return out.shares(X)

    def __getattr__(self, name: str) -> Any:
        """Compute `memberships_` when they are read. A notebook would read a property at once."""
        if name != "memberships_" or "_waiting" not in self.__dict__:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        self.memberships_ = self._take_waiting()
        return self.memberships_

    def _adopt_centres(self) -> None:
        """People put the clusters in an order of their own by setting `cluster_centers_`."""
        check_is_fitted(self)
        if self.cluster_centers_ is None:
            return
        centres = np.ascontiguousarray(on_host(self.cluster_centers_), np.float64)
        if centres.shape[1:] != (self.n_features_in_,):
            raise ValueError(f"cluster_centers_ must have {self.n_features_in_} columns")
        if (moved := self._model.with_centres(centres)) is not None:
            self._model, self._masses, self.n_clusters_ = moved, [], len(centres)

    def _rows(self, X: Any) -> Rows:
        self._adopt_centres()
        return super()._rows(X)

    def __getstate__(self) -> Any:
        """The rows stay behind."""
        if hasattr(self, "_waiting") and self._waiting[1].count * self.n_clusters_ <= _MAX_PICKLED:
            with contextlib.suppress(_ChangedRowsError):  # Changed rows must not cost the model.
                self.memberships_ = self._take_waiting()
        return {name: value for name, value in super().__getstate__().items() if name != "_waiting"}

    @property
    def _n_features_out(self) -> int:
        return int(self.n_clusters_)

    def save(self, path: Path) -> None:
        """Write the model as `warpcomb cluster --save` does.

        Args:
            path: Of the JSON file.

        Raises:
            OSError: The file cannot be written.
            sklearn.exceptions.NotFittedError: It has not been fitted.
        """
        self._adopt_centres()
        _core.save_clusters(os.fsencode(path), feature_names(self), self._model)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Return the estimator that `save` or `warpcomb cluster --save` wrote, ready to predict.

        It has the centres, but not the results for the rows that were fitted.

        Args:
            path: Of the JSON file.

        Returns:
            The estimator.

        Raises:
            OSError: The file cannot be read.
            ValueError: It holds no such model.
        """
        names, model = _core.load_clusters(os.fsencode(path))
        space = "feature" if model.in_feature_space() else "input"
        loaded = cls(model.groups(), degree=model.degree, coef0=model.constant, space=space)
        loaded._restore(model, names)
        loaded.n_clusters_ = model.groups()
        loaded.cluster_centers_ = None if loaded.kernel == "precomputed" else loaded._centres()
        return loaded

    def predict(self, X: Any) -> Any:
        """Return each row's nearest cluster.

        Args:
            X: A row for each sample: an array of any library, a data frame, or a sparse matrix.

        Returns:
            A cluster's number for each row.

        Raises:
            sklearn.exceptions.NotFittedError: It has not been fitted.
            ValueError: An entry is NaN or infinite, or the columns are not those of the fit.
        """
        return in_kind_of(X, self._labels(X))

    def predict_proba(self, X: Any, diagonal: Any = None, *, top: int | None = None) -> Any:
        """Return each row's memberships.

        Args:
            X: A row for each sample: an array of any library, a data frame, or a sparse matrix.
            diagonal: For a precomputed kernel whose K(x, x) varies, that of each row.
            top: Keep only so many of the largest; by default as in the estimator.

        Returns:
            A row for each sample that sums to 1; or with `top`, the pair (memberships, clusters).

        Raises:
            sklearn.exceptions.NotFittedError: It has not been fitted.
            ValueError: An entry is NaN or infinite, or the columns are not those of the fit.
        """
        rows, top = self._rows(X), self.top if top is None else top
        out = Results.of(rows, self._width(self.n_clusters_, top), top is not None)
        self._assign(rows, out, diagonal=diagonal)
        return out.shares(X)

    def transform(self, X: Any, diagonal: Any = None) -> Any:
        """Return each row's distance to each centre: Euclidean, or that of the feature space.

        Args:
            X: A row for each sample: an array of any library, a data frame, or a sparse matrix.
            diagonal: For a precomputed kernel whose K(x, x) varies, that of each row.

        Returns:
            A row for each sample, and a column for each cluster.

        Raises:
            sklearn.exceptions.NotFittedError: It has not been fitted.
            ValueError: An entry is NaN or infinite, or the columns are not those of the fit.
        """
        rows = self._rows(X)
        self._assign(rows, out := Results.of(rows, distances=self.n_clusters_), diagonal=diagonal)
        return in_kind_of(X, out.distances)

    def score(
        self, X: Any, y: Any = None, sample_weight: Any = None, diagonal: Any = None
    ) -> float:
        """Return minus the objective of these rows.

        Args:
            X: A row for each sample: an array of any library, a data frame, or a sparse matrix.
            y: Ignored.
            sample_weight: One for each row.
            diagonal: For a precomputed kernel whose K(x, x) varies, that of each row.

        Returns:
            A number that is higher for a better fit.

        Raises:
            sklearn.exceptions.NotFittedError: It has not been fitted.
            ValueError: An entry is NaN or infinite, or the columns are not those of the fit.
        """
        rows = self._rows(X)
        objective = self._assign(rows, Results.of(rows), sample_weight, diagonal)
        if np.isnan(objective):
            raise ValueError("this kernel's diagonal varies, so the score needs that of the rows")
        return -objective
