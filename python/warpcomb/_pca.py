"""Principal components, as a scikit-learn estimator."""

import functools
import numbers
import os
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import assert_all_finite, check_is_fitted

from . import _core, _likelihood
from ._arrays import export, in_kind_of, to_numpy, type_name
from ._context import shared_context
from ._core import count
from ._pca_rows import accumulate, export_rows, is_whole, new_rows, pieces_of, rows_for, runs_of
from ._samples import Path, feature_names, note_features, real_matrix
from ._sparse import is_sparse

_FITTED = {"components_", "mean_", "scale_", "n_components_", "n_samples_", "singular_values_"}
_FITTED |= {"explained_variance_", "explained_variance_ratio_", "noise_variance_"}
_FITTED |= {"_total_variance", "_exact_components"}
_SOLVERS = ("auto", "full", "covariance_eigh", "arpack", "randomized")


class _Wanted(NamedTuple):
    """What `n_components` asks the library for, where no count and no fraction is all."""

    components: int = 0
    fraction: float = 0.0


class PCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Exact principal component analysis, centred and computed in float64.

    Samples may be sparse, or a memory map; those on a GPU stay there, and so do their scores. The
    fitted attributes are those of `sklearn.decomposition.PCA`, as NumPy arrays of float64;
    `components_` has the samples' type. scikit-learn's other arguments tune its solvers, and are
    taken so that its code runs.

    Args:
        n_components: A count, a fraction of the variance to explain, or "mle" for Minka's estimate.
            None keeps all.
        whiten: Whether the scores have unit variance.
        standardize: Whether to divide each feature by its population standard deviation, `scale_`.
        method: "auto", "jacobi", "block" or "reference".
        device: "auto", "cpu", "cuda" or "cuda:N".
        threads: Of the CPU; 0 takes them all.
        copy: Ignored.
        svd_solver: Ignored, but that "arpack" without `n_components` keeps one fewer than all.
        tol: Ignored.
        iterated_power: Ignored.
        n_oversamples: Ignored.
        power_iteration_normalizer: Ignored.
        random_state: Ignored.

    Raises:
        ValueError: From `fit`, if a setting is not valid.
    """

    # For a pickle that lacks them.
    copy, svd_solver, tol, random_state = True, "auto", 0.0, None
    n_oversamples, power_iteration_normalizer = 10, "auto"
    iterated_power: int | str = "auto"

    def __init__(
        self,
        n_components: float | str | None = None,
        *,
        whiten: bool = False,
        standardize: bool = False,
        method: str = "auto",
        device: str = "auto",
        threads: int = 0,
        copy: bool = True,
        svd_solver: str = "auto",
        tol: float = 0.0,
        iterated_power: int | str = "auto",
        n_oversamples: int = 10,
        power_iteration_normalizer: str = "auto",
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.whiten = whiten
        self.standardize = standardize
        self.method = method
        self.device = device
        self.threads = threads
        self.copy = copy
        self.svd_solver = svd_solver
        self.tol = tol
        self.iterated_power = iterated_power
        self.n_oversamples = n_oversamples
        self.power_iteration_normalizer = power_iteration_normalizer
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        tags.input_tags.sparse = True
        return tags

    def _wanted(self) -> _Wanted:
        if self.svd_solver not in _SOLVERS:
            raise ValueError(f"svd_solver must be one of {_SOLVERS}, not {self.svd_solver!r}")
        wanted = self.n_components
        if wanted is None or wanted == "mle":
            return _Wanted()
        if isinstance(wanted, numbers.Integral) and wanted >= 0:
            return _Wanted(count("n_components", max(int(wanted), 1)))
        if isinstance(wanted, numbers.Real) and 0 < wanted < 1:
            return _Wanted(0, float(wanted))
        raise ValueError(
            f'n_components must be a count, a fraction below 1 or "mle", not {wanted!r}'
        )

    def _keep(self, model: _core.Pca, kept: int | None = None, is_single: bool = False) -> None:
        self.mean_, self.scale_, flat, variances = (np.frombuffer(x).copy() for x in model.arrays())
        self.components_ = flat.reshape(-1, len(self.mean_))[:kept]
        self.__dict__.pop("_exact_components", None)
        if is_single:
            self._exact_components = self.components_
            self.components_ = self.components_.astype(np.float32)
        self.explained_variance_ = variances[:kept]
        self.n_samples_ = self.n_samples_seen_ = model.samples
        self.n_components_ = len(self.components_)
        self._total_variance = total = model.total_variance
        self.explained_variance_ratio_ = np.minimum(self.explained_variance_ / (total or 1), 1)
        self.singular_values_ = np.sqrt(self.explained_variance_ * (self.n_samples_ - 1))
        rest = min(self.n_samples_, len(self.mean_)) - self.n_components_
        remaining = model.remaining_variance
        if remaining is None:
            remaining = max(total - variances.sum(), 0)
        self.noise_variance_ = (
            (remaining + variances[self.n_components_ :].sum()) / rest if rest else 0.0
        )

    def _fit_with(
        self, fit: Callable[[_core.PcaOptions], _core.Pca], shape: tuple[int, int], is_single: bool
    ) -> None:
        if self.n_components == "mle" and shape[0] < shape[1]:
            raise ValueError("n_components='mle' is only supported if n_samples >= n_features")
        model = fit(_core.PcaOptions(*self._wanted(), bool(self.standardize), str(self.method)))
        kept = None
        if self.n_components == "mle":
            kept = _likelihood.likeliest_count(np.frombuffer(model.arrays()[3]), shape[0])
        elif self.n_components == 0:
            kept = 0
        elif self.n_components is None and self.svd_solver == "arpack":
            kept = min(shape) - 1  # ARPACK can find no more, and its callers expect that width.
        self._keep(model, kept, is_single)

    def _fit_accumulator(
        self, rows: _core.PcaAccumulator, features: int, context: _core.Context
    ) -> None:
        self._fit_with(
            functools.partial(rows.fit, context), (rows.samples, features), rows.is_single
        )

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the components of these rows.

        Args:
            X: A row for each sample: an array of any library, a data frame, or a sparse matrix.
            y: Ignored.

        Returns:
            This estimator.

        Raises:
            ValueError: An entry is NaN or infinite, there are too few rows, or a setting is not
                valid.
        """
        self._wanted()
        rows = rows_for(self, X, fitting=True, fewest=2)
        context = shared_context(self.device, self.threads)
        if is_whole(rows):
            self._fit_with(
                lambda options: _core.pca_fit(context, export_rows(rows, context), options),
                tuple(rows.shape),
                type_name(rows) == "float32",
            )
        else:
            self._fit_accumulator(accumulate(rows, context), rows.shape[1], context)
        self._accumulator: _core.PcaAccumulator | None = None
        return self

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Add rows to those of the earlier calls. The result is that of one `fit` of them all.

        The estimator is fitted once there are two rows, and as many as `n_components`. It goes on
        from `fit` or `load` only if all the components were kept.

        Args:
            X: A row for each sample: an array of any library, a data frame, or a sparse matrix.
            y: Ignored.

        Returns:
            This estimator.

        Raises:
            ValueError: The columns differ from the earlier ones, or are fewer than the components.
        """
        components = self._wanted().components
        earlier = getattr(self, "_accumulator", None)
        if earlier is None and self.__sklearn_is_fitted__():
            earlier = _core.PcaAccumulator.of(self._model())
        rows = rows_for(self, X, fitting=earlier is None)
        if components > rows.shape[1]:
            raise ValueError(f"{rows.shape[1]} features have fewer components than {components}")
        context = shared_context(self.device, self.threads)
        accumulator = accumulate(rows, context)
        if earlier is not None:
            accumulator.merge(context, earlier)
        self._accumulator, self.n_samples_seen_ = accumulator, accumulator.samples
        for name in _FITTED:
            self.__dict__.pop(name, None)
        return self

    def __getattr__(self, name: str) -> Any:
        """After `partial_fit`, the SVD waits until one of its results is wanted."""
        rows = vars(self).get("_accumulator")
        is_waiting = name in _FITTED and rows and "components_" not in vars(self)
        if is_waiting and rows and rows.samples >= max(2, self._wanted().components):
            self._fit_accumulator(
                rows, self.n_features_in_, shared_context(self.device, self.threads)
            )
        if name not in vars(self):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return vars(self)[name]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "components_")

    def _components(self) -> _likelihood.Values:
        """Return them with all their digits, unless the caller has changed `components_`."""
        exact = getattr(self, "_exact_components", None)
        is_same = exact is not None and np.array_equal(exact.astype(np.float32), self.components_)
        return np.ascontiguousarray(exact if is_same else self.components_, float)

    def _model(self) -> _core.Pca:
        # A pickle may lack the total, but the first component's share gives it.
        total = getattr(self, "_total_variance", None)
        if total is None:
            total = self.explained_variance_[0] / (self.explained_variance_ratio_[0] or 1)
        parts = (self.mean_, self.scale_, self._components(), self.explained_variance_)
        arrays = (np.ascontiguousarray(x, float) for x in parts)
        return _core.Pca(self.n_samples_, bool(self.whiten), float(total), *arrays)

    def save(self, path: Path) -> None:
        """Write the model as `warpcomb pca --save` does.

        Args:
            path: Of the JSON file.

        Raises:
            OSError: The file cannot be written.
            sklearn.exceptions.NotFittedError: It has not been fitted.
        """
        names = feature_names(self)
        if self.n_components_ == 0:
            raise ValueError("a saved model needs at least 1 component")
        _core.save_pca(os.fsencode(path), names, self._model())

    @classmethod
    def load(cls, path: Path) -> Self:
        """Return the fitted estimator that `save` or `warpcomb pca --save` wrote.

        Args:
            path: Of the JSON file.

        Returns:
            The estimator.

        Raises:
            OSError: The file cannot be read.
            ValueError: It holds no such model.
        """
        names, model = _core.load_pca(os.fsencode(path))
        loaded = cls(whiten=model.whiten)
        loaded._keep(model)
        if loaded.n_components_ < min(loaded.n_samples_, len(loaded.mean_)):
            loaded.n_components = loaded.n_components_
        loaded.standardize = bool((loaded.scale_ != 1).any())
        note_features(loaded, len(loaded.mean_), names)
        return loaded

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def _map(self, like: Any, rows: Any, inverse: bool) -> Any:
        model, context = self._model(), shared_context(self.device, self.threads)
        out = new_rows(rows, rows.shape[0], self.components_.shape[inverse])
        for run, piece in pieces_of(rows):
            part = export(out if piece is rows else out[run], context)
            _core.pca_transform(context, model, export_rows(piece, context), inverse, part)
        return out if is_sparse(like) else in_kind_of(like, out)

    def transform(self, X: Any) -> Any:
        """Return the scores of the rows of `X`.

        Args:
            X: A row for each sample: an array of any library, a data frame, or a sparse matrix.

        Returns:
            A row for each sample, and a column for each component.

        Raises:
            sklearn.exceptions.NotFittedError: It has not been fitted.
            ValueError: An entry is NaN or infinite, or the columns are not those of the fit.
        """
        check_is_fitted(self)
        return self._map(X, rows_for(self, X, fitting=False), inverse=False)

    def inverse_transform(self, X: Any) -> Any:
        """Return the samples that have these scores.

        Args:
            X: A row of scores for each sample.

        Returns:
            Rows in the features' own units.

        Raises:
            sklearn.exceptions.NotFittedError: It has not been fitted.
            ValueError: An entry is NaN or infinite, or the columns are not those of the fit.
        """
        check_is_fitted(self)
        return self._map(X, real_matrix(X, ensure_min_features=0), inverse=True)

    def _variances(self) -> _likelihood.Values:
        check_is_fitted(self)
        return np.maximum(self.explained_variance_, self.noise_variance_, dtype=float)

    def get_covariance(self) -> _likelihood.Values:
        """Return the features' covariance, with `noise_variance_` where there is no component.

        Returns:
            A square NumPy array, in the features' own units.
        """
        variances = self._variances()
        matrix = _likelihood.with_spectrum(self._components(), variances, self.noise_variance_)
        return matrix * np.outer(self.scale_, self.scale_)

    def get_precision(self) -> _likelihood.Values:
        """Return the inverse of `get_covariance`, with 0 along any direction without variance.

        Returns:
            A square NumPy array, in the features' own units.
        """
        variances = np.append(self._variances(), self.noise_variance_)
        inverses = np.divide(1, variances, out=np.zeros_like(variances), where=variances > 0)
        matrix = _likelihood.with_spectrum(self._components(), inverses[:-1], inverses[-1])
        return matrix / np.outer(self.scale_, self.scale_)

    def score_samples(self, X: Any) -> Any:
        """Return each row's log-density, in the Gaussian with `mean_` and `get_covariance`.

        Args:
            X: A row for each sample: an array of any library, a data frame, or a sparse matrix.

        Returns:
            A value for each row.

        Raises:
            sklearn.exceptions.NotFittedError: It has not been fitted.
            ValueError: An entry is NaN or infinite, or the columns are not those of the fit.
        """
        variances, components = self._variances(), self._components()
        rows = rows_for(self, X, fitting=False)
        features, densities = rows.shape[1], np.empty(rows.shape[0])
        for run, part in runs_of(
            rows.tocsr() if is_sparse(rows) else rows, 1 + (1 << 20) // features
        ):
            x = (to_numpy(part.toarray() if is_sparse(part) else part) - self.mean_) / self.scale_
            assert_all_finite(x, input_name="X")
            scores = x @ components.T
            distances = np.square(x - scores @ components).sum(1)
            densities[run] = _likelihood.log_density(
                scores, distances, variances, self.noise_variance_, features - len(variances)
            )
        return in_kind_of(rows.data if is_sparse(X) else X, densities - np.log(self.scale_).sum())

    def score(self, X: Any, y: Any = None) -> float:
        """Return the mean of `score_samples`.

        Args:
            X: A row for each sample: an array of any library, a data frame, or a sparse matrix.
            y: Ignored.

        Returns:
            The mean log-density.

        Raises:
            sklearn.exceptions.NotFittedError: It has not been fitted.
            ValueError: An entry is NaN or infinite, or the columns are not those of the fit.
        """
        return float(to_numpy(self.score_samples(X)).mean())
