"""Paths, distances and schedules."""

from typing import Any, Unpack

import numpy as np

from .. import _core
from .._arrays import selected
from .._core import count
from ._question import Plan, Question, Weighted, Where
from ._results import Path, PathCount, Schedule


def _weighted(graph: Any, settings: Weighted, dimensions: int = 1) -> Question:
    question = Question(graph, True, settings)
    if question.plain is not None:
        return question
    question.weigh_edges_if_bare()
    sizes = (question.graph.nodes, len(question.graph.targets))
    for kind, values, size in zip(("node", "edge"), question.weights, sizes, strict=True):
        if values is not None and (values.ndim > dimensions or values.shape[-1] != size):
            raise ValueError(
                f"there are {size} {kind}s, but weights of shape {tuple(values.shape)}"
            )
    return question


def _paths(q: Question, k: int, source: Any, target: Any, shortest: bool) -> list[Path]:
    paths = []
    found = q.ask(
        _core.dag_paths, k, q.graph.names, source=source, target=target, shortest=shortest
    )
    for length, nodes, content in found:
        times = np.frombuffer(content, q.dtype)
        paths.append(Path(length, nodes, times[: len(nodes)], times[len(nodes) :]))
    return paths


def best_paths(
    graph: Any,
    k: int,
    source: Any = None,
    target: Any = None,
    *,
    shortest: bool = False,
    **settings: Unpack[Weighted],
) -> list[Path]:
    """Return up to `k` paths, the longest or the shortest first.

    Args:
        graph: A `Graph`, a `Plan`, or anything that `to_graph` takes.
        k: The most to return, up to a million.
        source: The node at which paths begin.
        target: The node at which they end.
        shortest: Whether the shortest is the best, and not the longest.
        **settings: `node_weights` and `edge_weights`, as for `to_graph`; `in_plan_order`, as for
            `Plan`; and `device`, `threads` and `method`.

    Returns:
        The paths; none if there is no such path.

    Raises:
        CycleError: The graph has a cycle.
        ValueError: A node is unknown, a weight is not finite, or a length overflows.
    """
    return _paths(_weighted(graph, settings), count("k", k), source, target, shortest)


def _only(paths: list[Path], source: Any, target: Any) -> Path:
    if not paths:
        raise ValueError(f"there is no path from {source!r} to {target!r}")
    return paths[0]


def critical_path(
    graph: Any, source: Any = None, target: Any = None, **settings: Unpack[Weighted]
) -> Path:
    """Return the longest path. Unless they are given, it begins and ends at any node.

    Args:
        graph: A `Graph`, a `Plan`, or anything that `to_graph` takes.
        source: The node at which paths begin.
        target: The node at which they end.
        **settings: `node_weights` and `edge_weights`, as for `to_graph`; `in_plan_order`, as for
            `Plan`; and `device`, `threads` and `method`.

    Returns:
        Its length, its nodes, and their times.

    Raises:
        CycleError: The graph has a cycle.
        ValueError: There is no such path, a weight is not finite, or a length overflows.
    """
    return _only(_paths(_weighted(graph, settings), 1, source, target, False), source, target)


def shortest_path(
    graph: Any, source: Any = None, target: Any = None, **settings: Unpack[Weighted]
) -> Path:
    """Return the shortest path. By default it runs from any source to any sink.

    Args:
        graph: A `Graph`, a `Plan`, or anything that `to_graph` takes.
        source: The node at which paths begin.
        target: The node at which they end.
        **settings: `node_weights` and `edge_weights`, as for `to_graph`; `in_plan_order`, as for
            `Plan`; and `device`, `threads` and `method`.

    Returns:
        Its length, its nodes, and their times.

    Raises:
        CycleError: The graph has a cycle.
        ValueError: There is no such path, a weight is not finite, or a length overflows.
    """
    return _only(_paths(_weighted(graph, settings), 1, source, target, True), source, target)


def distances(
    graph: Any, source: Any = None, *, shortest: bool = False, **settings: Unpack[Weighted]
) -> Any:
    """Return the best length up to and with each node; without a path, the type's worst value.

    Args:
        graph: A `Graph`, a `Plan`, or anything that `to_graph` takes.
        source: The node at which paths begin.
        shortest: Whether the shortest is the best, and not the longest.
        **settings: `node_weights` and `edge_weights`, as for `to_graph`; `in_plan_order`, as for
            `Plan`; and `device`, `threads` and `method`.

    Returns:
        An array, with a value for each node.

    Raises:
        CycleError: The graph has a cycle.
        ValueError: A node is unknown, a weight is not finite, or a length overflows.
    """
    q = _weighted(graph, settings)
    out = q.new((q.graph.nodes,), q.dtype)
    q.ask(_core.dag_distances, q.export(out, q.dtype), source=source, shortest=shortest)
    return out


def lengths(graph: Any, **settings: Unpack[Weighted]) -> Any:
    """Return the longest path's length for each row of weights. One kind may have a single row.

    Args:
        graph: A `Graph`, a `Plan`, or anything that `to_graph` takes.
        **settings: `node_weights` and `edge_weights`, as for `to_graph`; `in_plan_order`, as for
            `Plan`; and `device`, `threads` and `method`.

    Returns:
        An array, with a length for each scenario.

    Raises:
        CycleError: The graph has a cycle.
        ValueError: A node is unknown, a weight is not finite, or a length overflows.
    """
    if not isinstance(graph, Plan):
        graph = Plan(graph, device=settings.get("device", "auto"))
    q = _weighted(graph, {"in_plan_order": False, **settings}, dimensions=2)
    scenarios = {len(x) for x in q.weights if x is not None and x.ndim == 2}
    if len(scenarios) != 1:
        raise ValueError("the weights need a row for each scenario, and equally many")
    out = q.new((scenarios.pop(),), q.dtype)
    q.ask(_core.dag_lengths, q.export(out, q.dtype))
    return out


def schedule(graph: Any, **settings: Unpack[Weighted]) -> Schedule:
    """Return each node's earliest and latest times, and its slack.

    Args:
        graph: A `Graph`, a `Plan`, or anything that `to_graph` takes.
        **settings: `node_weights` and `edge_weights`, as for `to_graph`; `in_plan_order`, as for
            `Plan`; and `device`, `threads` and `method`.

    Returns:
        The project's length, and an array for each kind of time.

    Raises:
        CycleError: The graph has a cycle.
        ValueError: A node is unknown, a weight is not finite, or a length overflows.
    """
    q = _weighted(graph, settings)
    out = q.new((6, q.graph.nodes), q.dtype)
    length = q.ask(_core.dag_schedule, q.export(out, q.dtype))
    with selected(out):
        result = Schedule(length, *out)
    result.names = q.graph.names
    return result


def levels(graph: Any, **where: Unpack[Where]) -> Any:
    """Return the most edges on a path to each node.

    Args:
        graph: A `Graph`, a `Plan`, or anything that `to_graph` takes.
        **where: `device`, `threads` and `method`.

    Returns:
        An int32 array, with a level for each node.

    Raises:
        CycleError: The graph has a cycle.
    """
    q = Question(graph, False, where)
    out = q.new((q.graph.nodes,), "int32")
    q.ask(_core.dag_levels, q.export(out, "int32"))
    return out


def count_paths(
    graph: Any, source: Any = None, target: Any = None, **where: Unpack[Where]
) -> PathCount:
    """Count the paths. By default they run from any source to any sink.

    Args:
        graph: A `Graph`, a `Plan`, or anything that `to_graph` takes.
        source: The node at which paths begin.
        target: The node at which they end.
        **where: `device`, `threads` and `method`.

    Returns:
        Their number if it fits in 64 bits, and its logarithm.

    Raises:
        CycleError: The graph has a cycle.
        ValueError: A node is unknown.
    """
    q = Question(graph, False, where)
    return PathCount(*q.ask(_core.dag_count, source=source, target=target))
