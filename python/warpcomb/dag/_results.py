"""What the functions return."""

import functools
import importlib
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._arrays import to_numpy


class Path(NamedTuple):
    """`nodes` has names if the graph has. `starts` is the length up to each, `finishes` with it."""

    length: int | float
    nodes: list[Any]
    starts: NDArray[Any]
    finishes: NDArray[Any]


class _Times(NamedTuple):
    length: int | float
    earliest_start: Any
    earliest_finish: Any
    latest_start: Any
    latest_finish: Any
    total_slack: Any
    free_slack: Any


class Schedule(_Times):
    """Total slack leaves the project's end as it is; free slack leaves every other node."""

    names: Sequence[Hashable] | None = None

    def to_frame(self) -> Any:
        """Return a pandas DataFrame with a row for each node, indexed by its name.

        Returns:
            The frame, with a column for each kind of time.

        Raises:
            ImportError: pandas is not installed.
        """
        pandas = importlib.import_module("pandas")
        names = range(len(self.total_slack)) if self.names is None else list(self.names)
        columns = dict(zip(self._fields[1:], map(to_numpy, self[1:]), strict=True))
        return pandas.DataFrame(columns, pandas.Index(names, name="node", tupleize_cols=False))


class _Scenarios(NamedTuple):
    lengths: Any
    criticality: Any


class Risk(_Scenarios):
    """The project's length in each scenario, and the share of them in which a node has no slack.

    `assumed` has the distributions, the correlation, and the counts of events and samples.
    """

    assumed: dict[str, Any]
    find_sensitivity: Callable[[], Any]

    @functools.cached_property
    def sensitivity(self) -> Any:
        """The correlation of each duration with the length; 0 for a node never critical."""
        return self.find_sensitivity()

    def chance_by(self, deadline: float) -> float:
        """Return the share of the scenarios that finish by then.

        Args:
            deadline: A length of the project.

        Returns:
            A share, from 0 to 1.

        Raises:
            TypeError: It is no number.
        """
        return float(np.mean(to_numpy(self.lengths) <= deadline + 1e-12 * abs(deadline)))


class Explanation(NamedTuple):
    """`savings` has what the length falls by if a task of `path` alone takes no time.

    With workers, `finish` is that of list scheduling, and each task has its start and its worker.
    One that takes no time has the worker -1.
    """

    work: float
    length: float
    path: list[Any]
    savings: NDArray[np.float64]
    finish: float | None = None
    starts: NDArray[np.float64] | None = None
    workers: NDArray[np.int32] | None = None


class PathCount(NamedTuple):
    """`exact` is None beyond 64 bits. `log10` is approximate."""

    exact: int | None
    log10: float
