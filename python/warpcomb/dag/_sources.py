"""Graphs from what a caller holds."""

import copy
import sys
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from .._arrays import contiguous
from ._by_name import in_step_with, is_pandas, labels_of, pick
from ._edge_lists import attributes, edge_data, from_dict, from_edges, from_ends, from_frame
from ._graph import Graph


def _weights(items: dict[Any, Any], given: Any, kind: str, default: int) -> Any:
    if labels_of(given) is not None:
        return pick(given, list(items), kind, may_go_by_position=False)
    return attributes(list(items.values()), given, kind, default)


def _is_from(value: Any, module: str, *classes: str) -> bool:
    return module in sys.modules and isinstance(
        value, tuple(getattr(sys.modules[module], x) for x in classes)
    )


def _from_networkx(graph: Any, node_weights: Any, edge_weights: Any) -> Graph:
    if not graph.is_directed():
        raise ValueError("this graph has no directions")
    numbers = {name: i for i, name in enumerate(graph)}
    listed = graph.edges(keys=True, data=True) if graph.is_multigraph() else graph.edges(data=True)
    edges = {edge[:-1]: edge[-1] for edge in listed}
    node_weights = _weights(dict(graph.nodes(data=True)), node_weights, "node", 0)
    result = Graph(
        [numbers[edge[0]] for edge in edges],
        [numbers[edge[1]] for edge in edges],
        node_weights=node_weights,
        # networkx takes a missing weight for 1. Between tasks it is a lag, and so is none.
        edge_weights=_weights(edges, edge_weights, "edge", int(node_weights is None)),
        names=list(numbers),
    )
    result.has_callers_order = False
    result.has_unused_durations = any("duration" in data for data in graph.nodes.values())
    return result


def _from_rustworkx(graph: Any, node_weights: Any, edge_weights: Any) -> Graph:
    """Nodes go by their indices, which have gaps where some were removed."""
    if not hasattr(graph, "in_degree"):
        raise ValueError("this graph has no directions")
    indices = np.asarray(graph.node_indices(), np.int64)
    has_gaps = len(indices) and indices[-1] >= len(indices)
    ends = np.searchsorted(indices, np.asarray(graph.edge_list(), np.int64).reshape(-1, 2))
    node_weights = attributes(graph.nodes(), node_weights, "node", 0)
    return Graph(
        *ends.T,
        nodes=len(indices),
        node_weights=node_weights,
        edge_weights=edge_data(graph.edges(), edge_weights, node_weights is not None),
        names=indices.tolist() if has_gaps else None,
    )


def _from_igraph(graph: Any, node_weights: Any, edge_weights: Any) -> Graph:
    if not graph.is_directed():
        raise ValueError("this graph has no directions")

    def weights(items: Any, given: Any, kind: str, default: int) -> Any:
        if given is not None and not isinstance(given, str):
            return given
        if (name := given or "weight") in items.attributes():
            return [default if x is None else x for x in items[name]]
        if given:
            raise ValueError(f"no {kind} has the attribute {given!r}")
        return None

    node_weights = weights(graph.vs, node_weights, "node", 0)
    result = Graph(
        *np.array(graph.get_edgelist(), np.int32).reshape(-1, 2).T,
        nodes=graph.vcount(),
        node_weights=node_weights,
        edge_weights=weights(graph.es, edge_weights, "edge", int(node_weights is None)),
        names=graph.vs["name"] if graph.is_named() else None,
    )
    result.has_unused_durations = "duration" in graph.vs.attributes()
    return result


def _from_pair(sources: Any, targets: Any, node_weights: Any, edge_weights: Any) -> Graph:
    """Whole numbers are the nodes' own, and anything else is their names."""
    is_listed = isinstance(sources, list | tuple | np.ndarray) or is_pandas(sources)
    if is_listed and isinstance(next(iter(sources), 0), str | tuple):
        edge_weights = in_step_with(edge_weights, sources)
        return from_ends(list(sources), list(targets), node_weights, edge_weights)
    is_counted = node_weights is not None and labels_of(node_weights) is None
    nodes = contiguous(node_weights).shape[-1] if is_counted else None
    return Graph(
        sources, targets, nodes=nodes, node_weights=node_weights, edge_weights=edge_weights
    )


def _from_sparse(matrix: Any) -> Graph:
    """Each stored entry is an edge, even a zero. Repeated entries add up, as in SciPy."""
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"a graph's matrix must be square, not of shape {matrix.shape}")
    rows = matrix.tocsr()
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return Graph.from_csr(
        rows.indptr, rows.indices, edge_weights=None if rows.dtype == bool else rows.data
    )


def _convert(value: Any, *weights: Any) -> Graph:
    if _is_from(value, "networkx", "Graph"):
        return _from_networkx(value, *weights)
    if _is_from(value, "rustworkx", "PyDiGraph", "PyGraph"):
        return _from_rustworkx(value, *weights)
    if _is_from(value, "igraph", "Graph"):
        return _from_igraph(value, *weights)
    if isinstance(value, tuple) and len(value) == 2:
        return _from_pair(*value, *weights)
    if hasattr(value, "columns"):
        return from_frame(value, *weights)
    if type(value).__module__ == "networkx.classes.reportviews" and hasattr(value, "data"):
        return from_edges(value.data(), *weights)
    if isinstance(value, Mapping):
        return from_dict(value, *weights)
    if isinstance(value, np.ndarray) and value.shape[1:] == (2,):
        return from_ends(*value.T, *weights)
    if (
        isinstance(value, Iterable)
        and not isinstance(value, str | bytes)
        and not hasattr(value, "shape")
    ):
        return from_edges(value, *weights)
    raise TypeError(
        "expected a Graph, a Plan, a digraph of networkx, rustworkx or igraph, a sparse matrix, "
        "a data frame, a dict, a list of edges or a tuple (sources, targets), "
        f"not {type(value).__name__}"
    )


def as_graph(value: Any, node_weights: Any, edge_weights: Any) -> tuple[Graph, Any, Any]:
    """Return the graph, and the weights that apply: those given, or else its own."""
    if not isinstance(value, Graph) and not hasattr(value, "tocsr"):
        graph = _convert(value, node_weights, edge_weights)
        return graph, graph.node_weights, graph.edge_weights
    graph = value if isinstance(value, Graph) else _from_sparse(value)
    return (
        graph,
        graph.by_node(graph.node_weights if node_weights is None else node_weights),
        graph.by_edge(graph.edge_weights if edge_weights is None else edge_weights),
    )


def to_graph(value: Any, *, node_weights: Any = None, edge_weights: Any = None) -> Graph:
    """Convert once what the other functions take.

    Args:
        value: A digraph of networkx, rustworkx or igraph; a sparse matrix; a data frame or a list
            of edges; a dict of successors; or a tuple (sources, targets).
        node_weights: An array; a dict or pandas, matched by name; or the name of an attribute. They
            replace the graph's own.
        edge_weights: Likewise, matched by (u, v); or the name of a column.

    Returns:
        The graph. Arrays of results follow its `names`.

    Raises:
        TypeError: It is none of those.
        ValueError: It has no directions or two readings, or a weight is missing.
    """
    given, node_weights, edge_weights = as_graph(value, node_weights, edge_weights)
    graph = copy.copy(given)
    graph.has_gaps &= node_weights is given.node_weights
    graph.node_weights, graph.edge_weights = node_weights, edge_weights
    return graph
