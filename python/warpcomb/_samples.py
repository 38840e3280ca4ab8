"""The rows that the estimators take, on the host or on a GPU."""

import os
from typing import Any

import numpy as np
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from ._arrays import on_gpu_like, strided, type_name
from ._libraries import known
from ._matrices import as_floats

Path = str | os.PathLike[str]

_TYPES = [np.float64, np.float32]


def real_matrix(X: Any, **checks: Any) -> Any:
    """Return `X` as float32 or float64, in the memory where it is."""
    if not on_gpu_like(X):
        return strided(check_array(known(X), dtype=_TYPES, **checks))
    array = as_floats(X)
    if array.ndim != 2 or type_name(array).startswith("complex"):
        raise ValueError(
            f"expected a real matrix, not {type_name(array)} of shape {tuple(array.shape)}"
        )
    return array


def samples_for(estimator: Any, X: Any, fitting: bool, fewest: int = 1, **checks: Any) -> Any:
    """The same, noting its features in `estimator` when fitting, or else checking them."""
    if on_gpu_like(X):
        return validate_data(estimator, real_matrix(X), reset=fitting, skip_check_array=True)
    plain = strided(X) if hasattr(X, "__dlpack__") else X
    try:
        rows = validate_data(
            estimator, plain, reset=fitting, dtype=_TYPES, ensure_min_samples=fewest, **checks
        )
    except (TypeError, ValueError) as error:
        types = X.dtypes.items() if hasattr(X, "select_dtypes") else ()
        if others := [f"{name!r} ({x})" for name, x in types if x.kind not in "biuf"]:
            error.add_note(f"These columns are not of a numeric type: {', '.join(others)}.")
        raise
    return strided(rows)


def feature_names(estimator: Any) -> list[str]:
    """Return those of a fitted estimator, if it has any."""
    check_is_fitted(estimator)
    return list(getattr(estimator, "feature_names_in_", ()))


def note_features(estimator: Any, count: int, names: list[str]) -> None:
    """For an estimator that is loaded rather than fitted."""
    estimator.n_features_in_ = count
    if names:
        estimator.feature_names_in_ = np.array(names, object)
