"""Why a build, a workflow or a plan takes as long as it does."""

from typing import Any, Unpack

import numpy as np

from .. import _core
from .._arrays import to_numpy
from .._core import count
from ._graph import Graph
from ._question import Plan, Question, Where
from ._results import Explanation


def _edges_as_tasks(graph: Graph, durations: Any) -> tuple[Graph, Any]:
    """Each edge becomes a node between its ends, after all of those."""
    sources, targets = graph.host_edges()
    tasks = graph.nodes + np.arange(len(targets))
    ends = zip(graph.named(sources.tolist()), graph.named(targets.tolist()), strict=True)
    names = [*graph.named(list(range(graph.nodes))), *ends]
    whole = Graph(np.concatenate([sources, tasks]), np.concatenate([tasks, targets]), names=names)
    return whole, np.concatenate([np.zeros(graph.nodes), durations])


def explain(
    graph: Any,
    *,
    workers: int | None = None,
    node_weights: Any = None,
    edge_weights: Any = None,
    **where: Unpack[Where],
) -> Explanation:
    """Return the total work, the critical path, and what shortening each of its tasks can save.

    If only the edges have weights, they are the tasks, and the path has pairs (u, v). A build's
    path leaves out what takes no time.

    Args:
        graph: A `Graph`, a `Plan`, or anything that `to_graph` takes.
        workers: Also schedule the tasks on so many, by upward rank.
        node_weights: An array; a dict or pandas, matched by name; or the name of an attribute. They
            replace the graph's own.
        edge_weights: Likewise, matched by (u, v); or the name of a column.
        **where: `device`, `threads` and `method`.

    Returns:
        Those figures.

    Raises:
        CycleError: The graph has a cycle.
        ValueError: A duration is negative or not finite.
    """
    settings: Any = {"node_weights": node_weights, "edge_weights": edge_weights, **where}
    q = Question(graph.graph if isinstance(graph, Plan) else graph, True, settings)
    q.weigh_edges_if_bare()
    given = q.graph
    durations, lags = (None if x is None else to_numpy(x).astype(float) for x in q.weights)
    links = given.links if edge_weights is None else None
    if links is not None:
        lags = given.lags_under(durations)
    first = given.nodes if durations is None else 0
    if durations is None:
        graph, durations = _edges_as_tasks(given, lags)
        lags = None
        Plan(given)  # A cycle is named by the caller's own nodes.
    else:
        graph = Graph(*given.host_edges(), nodes=given.nodes, names=given.names)
    q = Question(graph, False, where)
    tasks = (q.export(durations, "float64"), q.export(lags, "float64"), q.export(links, "uint8"))
    work, (length, nodes, _), savings = q.ask(_core.dag_explain, *tasks)
    kept = [i for i, v in enumerate(nodes) if v >= first and (durations[v] or not given.is_build)]
    found = (work, length, graph.named([nodes[i] for i in kept]), np.frombuffer(savings)[kept])
    if workers is None:
        return Explanation(*found)
    finish, starts, chosen = q.ask(_core.dag_assign, *tasks, count("workers", workers))
    return Explanation(
        *found, finish, np.frombuffer(starts)[first:], np.frombuffer(chosen, np.int32)[first:]
    )
