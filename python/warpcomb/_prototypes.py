"""What the estimators of clusters and of classes share."""

import numbers
import warnings
from typing import Any

import numpy as np
from sklearn.base import (
    BaseEstimator,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_array, check_is_fitted

from . import _core
from ._arrays import on_gpu_like, to_numpy
from ._cluster_rows import Results, Rows, rows_for
from ._context import shared_context
from ._samples import note_features

_SHARED = ("kernel", "method", "fuzziness", "gamma", "standardize", "max_iter", "tol")


def on_host(values: Any) -> Any:
    return to_numpy(values) if hasattr(values, "__dlpack__") or on_gpu_like(values) else values


def start_centres(values: Any, columns: int) -> Any:
    centres = check_array(on_host(values), dtype=np.float64, order="C", input_name="init")
    if centres.shape[1] != columns:
        raise ValueError(f"init has {centres.shape[1]} features, but X has {columns}")
    return centres


class Prototypes(BaseEstimator):  # type: ignore[misc]
    _depth = 3  # From a warning to the caller of fit.

    def _options(self, **own: Any) -> _core.ClusterOptions:
        seed = self.random_state
        if not isinstance(seed, numbers.Integral):
            seed = check_random_state(seed).randint(2**31)
        shared = {name: getattr(self, name) for name in _SHARED}
        restarts = None if self.n_init == "auto" else self.n_init
        return _core.ClusterOptions(**shared, **own, n_init=restarts, random_state=seed)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _context(self) -> _core.Context:
        return shared_context(self.device, self.threads)

    def _keep(
        self, model: _core.ClusterModel, quality: Any, compared: Any, masses: list[float]
    ) -> tuple[Any, Any]:
        self._model, self._masses = model, masses
        self.gamma_ = self._model.gamma
        self.fuzziness_ = quality["fuzziness"]
        self.objective_ = quality["objective"]
        self.n_iter_ = quality["iterations"]
        if quality["collapsed"]:
            chosen = [name for name in ("fuzziness", "gamma") if getattr(self, name) is not None]
            advice = "fewer of them" + "".join(f", or a lower {name}" for name in chosen)
            warnings.warn(
                f"the fit collapsed: some prototypes have met or have no rows. Try {advice}",
                ConvergenceWarning,
                stacklevel=self._depth,
            )
        if not quality["converged"] and self.tol != 0:
            warnings.warn(
                f"the fit had not settled after max_iter={self.max_iter} iterations",
                ConvergenceWarning,
                stacklevel=self._depth,
            )
        return quality, compared

    def _restore(self, model: _core.ClusterModel, names: list[str]) -> None:
        self._model, self.gamma_, self.fuzziness_ = model, model.gamma, model.fuzziness
        self.kernel, self.standardize = model.kernel(), any(scale != 1 for scale in model.scale)
        note_features(self, model.columns(), names)

    def _centres(self) -> Any:
        return np.frombuffer(self._model.centres()).reshape(-1, self.n_features_in_).copy()

    def _rows(self, X: Any) -> Rows:
        check_is_fitted(self)
        return rows_for(self, X, fitting=False)

    def _assign(
        self, rows: Rows, out: Results, weights: Any = None, diagonal: Any = None, model: Any = None
    ) -> float:
        """Fill `out`, and return the objective."""
        context = self._context()
        table, results = rows.table(context, weights, diagonal), out.exported(context)
        return _core.cluster_assign(context, table, model or self._model, str(self.method), results)

    def _labels(self, X: Any) -> Any:
        rows = self._rows(X)
        self._assign(rows, out := Results.of(rows))
        return out.labels
