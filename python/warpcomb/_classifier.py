"""Classification by the nearest prototype, as a scikit-learn estimator."""

import os
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import (
    ClassifierMixin,
)
from sklearn.metrics import accuracy_score
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d

from . import _core
from ._arrays import in_kind_of, selected, to_numpy
from ._cluster_rows import Results, rows_for
from ._prototypes import Prototypes, on_host, start_centres
from ._samples import Path, feature_names

_TEXT, _NUMBER, _BOOLEAN = range(3)  # The types of a saved classifier's labels.


def _label_value(label: str, label_type: int) -> Any:
    if label_type == _NUMBER:
        return int(label) if label.removeprefix("-").isdigit() else float(label)
    return label.lower() == "true" if label_type == _BOOLEAN else label


class NearestPrototype(ClassifierMixin, Prototypes):  # type: ignore[misc]
    """Fits `n_prototypes` fuzzy centres to each class, and labels a row by the nearest of all.

    Args:
        n_prototypes: For each class; fewer if it has fewer distinct rows.
        fuzziness: Above 1; by default 1.2.
        kernel: "gaussian" or "linear".
        gamma: Of the Gaussian; by default 0.5 over the total variance.
        standardize: Whether to divide each feature by its population standard deviation.
        init: It maps a class to the centres that it starts from.
        n_init: The number of restarts. "auto" makes more where they are cheap.
        max_iter: The most iterations of one start.
        tol: It bounds the last step. By default it is 1e-5, and a large fit also ends when its
            objective levels off.
        random_state: The seed of the starts.
        method: "auto", or "reference" for the plain version.
        device: "auto", "cpu", "cuda" or "cuda:N".
        threads: Of the CPU; 0 takes them all.

    Attributes:
        classes_: The labels that were seen.
        prototypes_: A row for each, whose class is in `prototype_labels_`.
        fuzziness_: What was used; `gamma_`, `objective_` and `n_iter_` are as in
            `KernelFuzzyCMeans`.

    Raises:
        ValueError: From `fit`, if a setting is not valid.
    """

    def __init__(
        self,
        n_prototypes: int = 8,
        *,
        fuzziness: float | None = None,
        kernel: str = "gaussian",
        gamma: float | None = None,
        standardize: bool = False,
        init: Mapping[Any, Any] | None = None,
        n_init: int | str = "auto",
        max_iter: int = 1000,
        tol: float | None = None,
        random_state: Any = 0,
        method: str = "auto",
        device: str = "auto",
        threads: int = 0,
    ) -> None:
        self.n_prototypes = n_prototypes
        self.fuzziness = fuzziness
        self.kernel = kernel
        self.gamma = gamma
        self.standardize = standardize
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.method = method
        self.device = device
        self.threads = threads

    def _start(self, options: _core.ClusterOptions, classes: list[Any], columns: int) -> None:
        if not isinstance(self.init, Mapping) or not self.init:
            raise ValueError("init must be None, or map classes to their starting centres")
        if unknown := [label for label in self.init if label not in classes]:
            raise ValueError(f"init has the class {unknown[0]!r}, which y lacks")
        centres = [start_centres(values, columns) for values in self.init.values()]
        owners = np.repeat([classes.index(label) for label in self.init], [len(x) for x in centres])
        options.start(np.concatenate(centres), owners.astype(np.int32))

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit prototypes to each class.

        Args:
            X: A row for each sample: an array of any library, a data frame, or a sparse matrix.
            y: Each row's class.
            sample_weight: One for each row.

        Returns:
            This estimator.

        Raises:
            ValueError: An entry is NaN or infinite, there are too few rows, or a setting is not
                valid.
        """
        if y is None:
            raise ValueError("NearestPrototype requires y to be passed, but the target y is None")
        rows = rows_for(self, X, fitting=True)
        y = column_or_1d(on_host(y), warn=True)
        check_classification_targets(check_array(y, dtype=None, ensure_2d=False, input_name="y"))
        classes, numbered = np.unique(y, return_inverse=True)
        options = self._options(space="input", n_prototypes=self.n_prototypes)
        if self.init is not None:
            self._start(options, classes.tolist(), rows.columns)
        context = self._context()
        table = rows.table(context, sample_weight)
        self._keep(*_core.cluster_fit_classes(context, table, options, numbered.astype(np.int32)))
        return self._name_classes(classes)

    def _name_classes(self, classes: Any) -> Self:
        self.classes_ = classes
        self.prototypes_ = self._centres()
        self.prototype_labels_ = classes[self._model.owners]
        return self

    def save(self, path: Path) -> None:
        """Write the model as `warpcomb classify --save` does.

        Args:
            path: Of the JSON file.

        Raises:
            OSError: The file cannot be written.
            sklearn.exceptions.NotFittedError: It has not been fitted.
        """
        names, labels = feature_names(self), list(map(str, self.classes_.tolist()))
        kind = self.classes_.dtype.kind
        label_type = _BOOLEAN if kind == "b" else _NUMBER if kind in "iuf" else _TEXT
        _core.save_classifier(os.fsencode(path), names, self._model, labels, label_type)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Return the estimator that `save` or `warpcomb classify --save` wrote.

        Args:
            path: Of the JSON file.

        Returns:
            The estimator.

        Raises:
            OSError: The file cannot be read.
            ValueError: It holds no such model.
        """
        names, model, labels, label_type = _core.load_classifier(os.fsencode(path))
        loaded = cls(int(np.bincount(model.owners).max()))
        loaded._restore(model, names)
        return loaded._name_classes(np.array([_label_value(x, label_type) for x in labels]))

    def predict(self, X: Any) -> Any:
        """Label each row by its nearest prototype.

        Args:
            X: A row for each sample: an array of any library, a data frame, or a sparse matrix.

        Returns:
            The classes: in the kind of `X` if they are numbers, and otherwise NumPy's.

        Raises:
            sklearn.exceptions.NotFittedError: It has not been fitted.
            ValueError: An entry is NaN or infinite, or the columns are not those of the fit.
        """
        labels = self._labels(X)
        if self.classes_.dtype.kind not in "biuf":
            return self.classes_[to_numpy(labels)]
        with selected(labels):
            return in_kind_of(X, in_kind_of(labels, self.classes_)[labels])

    def predict_proba(self, X: Any) -> Any:
        """Return the membership of each class, which follows from its nearest prototype.

        Args:
            X: A row for each sample: an array of any library, a data frame, or a sparse matrix.

        Returns:
            A row for each sample, and a column for each of `classes_`. It is no calibrated
                probability.

        Raises:
            sklearn.exceptions.NotFittedError: It has not been fitted.
            ValueError: An entry is NaN or infinite, or the columns are not those of the fit.
        """
        rows = self._rows(X)
        out = Results.of(rows, self._model.groups())
        self._assign(rows, out)
        return out.shares(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the share of the rows that get their own label.

        Args:
            X: A row for each sample: an array of any library, a data frame, or a sparse matrix.
            y: Each row's class.
            sample_weight: One for each row.

        Returns:
            The accuracy, from 0 to 1.

        Raises:
            sklearn.exceptions.NotFittedError: It has not been fitted.
            ValueError: An entry is NaN or infinite, or the columns are not those of the fit.
        """
        guesses, weights = to_numpy(self.predict(X)), on_host(sample_weight)
        return float(accuracy_score(on_host(y), guesses, sample_weight=weights))
