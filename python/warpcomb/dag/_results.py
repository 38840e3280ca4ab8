"""What the functions return."""

from typing import Any, NamedTuple

from numpy.typing import NDArray


class Path(NamedTuple):
    """`nodes` has names if the graph has. `starts` is the length up to each, `finishes` with it."""

    length: int | float
    nodes: list[Any]
    starts: NDArray[Any]
    finishes: NDArray[Any]


class Schedule(NamedTuple):
    """Total slack leaves the project's end as it is; free slack leaves every other node."""

    length: int | float
    earliest_start: Any
    earliest_finish: Any
    latest_start: Any
    latest_finish: Any
    total_slack: Any
    free_slack: Any


class Risk(NamedTuple):
    """The project's length in each scenario, and the share of them in which a node has no slack."""

    lengths: Any
    criticality: Any


class PathCount(NamedTuple):
    """`exact` is None beyond 64 bits. `log10` is approximate."""

    exact: int | None
    log10: float
