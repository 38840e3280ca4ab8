"""Graphs whose nodes have any ids: lists of edges, dicts, and data frames."""

import re
import sys
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Sized
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._by_name import in_step_with, is_only_numbered, is_pandas, labels_of
from ._graph import Graph

_SOURCES = ("source", "from", "src", "parent", "tail", "predecessor")
_TARGETS = ("target", "to", "dst", "dest", "destination", "child", "head", "successor")
_WEIGHTS = ("weight", "length", "duration", "cost", "distance", "delay", "latency", "lag", "w")


def attributes(items: Sequence[Any], given: Any, kind: str, default: int) -> Any:
    """Return the weights that `given` names in the items' dicts, or finds in them, or itself is."""
    if callable(given):
        return [given(item) for item in items]
    if given is not None and not isinstance(given, str):
        return given
    name = given or "weight"
    if any(isinstance(item, Mapping) and name in item for item in items):
        return [item.get(name, default) if item else default for item in items]
    if given and items:
        raise ValueError(f"no {kind} has the attribute {given!r}")
    return None


def edge_data(items: Sequence[Any], given: Any, has_node_weights: bool) -> Any:
    """Likewise, where an item may be the weight itself."""
    # networkx takes a missing weight for 1. Between tasks it is a lag, and so is none.
    default = int(not has_node_weights)
    if given is None and any(isinstance(item, Real) for item in items):
        return [default if item is None else item for item in items]
    return attributes(items, given, "edge", default)


def _number(ids: Any) -> tuple[list[Hashable], NDArray[Any]]:
    """Return the names, and each id's place among them. Whole numbers are in ascending order."""
    if isinstance(ids, np.ndarray) and ids.dtype.kind in "iu":
        names, numbers = np.unique(ids, return_inverse=True)
        return names.tolist(), numbers
    ids = ids.tolist() if isinstance(ids, np.ndarray) else ids
    places = dict.fromkeys(ids, 0)
    missing = getattr(sys.modules.get("pandas"), "NA", None)
    if any(x is None or x is missing or x != x for x in places):
        raise ValueError("an edge lacks one of its ends")
    is_whole = all(isinstance(x, int | np.integer) for x in places)
    places = {name: i for i, name in enumerate(sorted(places) if is_whole else places)}
    return list(places), np.fromiter(map(places.__getitem__, ids), np.int32, len(ids))


def from_ends(
    sources: Any, targets: Any, node_weights: Any, edge_weights: Any, first: Iterable[Any] = ()
) -> Graph:
    """The nodes are those `first`, then the edges' ends, and then any others that have a weight."""
    if len(sources) != len(targets):
        raise ValueError(f"there are {len(sources)} sources, but {len(targets)} targets")
    first = list(first)
    if isinstance(sources, np.ndarray) and sources.dtype == targets.dtype and not first:
        ids: Any = np.stack([sources, targets], axis=1).ravel()
    else:
        ids = [*first, *(end for edge in zip(sources, targets, strict=True) for end in edge)]
    names, numbers = _number(ids)
    has_numbers = all(isinstance(x, int | np.integer) for x in names)
    if (weighed := labels_of(node_weights)) and (has_numbers or not is_only_numbered(node_weights)):
        known = {*names, *map(str, names)}
        if more := [x for x in weighed if x not in known and str(x) not in known]:
            names, numbers = _number(
                [*(ids.tolist() if isinstance(ids, np.ndarray) else ids), *more]
            )
    ends = numbers[len(first) : len(ids)]
    graph = Graph(ends[::2], ends[1::2], names=names, edge_weights=edge_weights)
    graph.has_callers_order = False
    graph.node_weights = graph.by_node(node_weights)
    return graph


def from_edges(edges: Iterable[Any], node_weights: Any, edge_weights: Any) -> Graph:
    """Each is (u, v), or (u, v, its weight or a dict)."""
    edges = list(edges)
    if edges and all(isinstance(x, Mapping) for x in edges):
        columns = {name: [x.get(name) for x in edges] for name in edges[0]}
        return from_frame(columns, node_weights, edge_weights)
    is_pair_of_rows = len(edges) == 2 and not isinstance(edges[0], tuple) and len(edges[0]) != 2
    if is_pair_of_rows or any(isinstance(x, str) or len(x) not in (2, 3) for x in edges):
        raise TypeError(
            "each edge must be a tuple (u, v) or (u, v, weight); "
            "pass arrays of ends as a tuple (sources, targets)"
        )
    data = [edge[2] if len(edge) == 3 else None for edge in edges]
    weights = edge_data(data, edge_weights, node_weights is not None)
    return from_ends([x[0] for x in edges], [x[1] for x in edges], node_weights, weights)


def _among(columns: Iterable[Any]) -> Callable[[Sequence[str]], list[Any]]:
    """Return what finds the first column that one of some words names, if any does."""
    simple = {re.sub("[^a-z]|(node)?_?id$|node$", "", str(x).lower()): x for x in [*columns][::-1]}
    return lambda words: [simple[word] for word in words if word in simple][:1]


def _holds_columns(table: Mapping[Any, Any]) -> bool:
    """Were source and target nodes, the first one's successors would be keys too."""
    most_columns = 20
    if len(table) > most_columns or not all(isinstance(x, Sized) for x in table.values()):
        return False
    ends = [*_among(table)(_SOURCES), *_among(table)(_TARGETS)]
    sizes = {len(x) for x in table.values()}
    return len(ends) == 2 and len(sizes) == 1 and not any(x in table for x in table[ends[0]])


def from_dict(successors: Mapping[Any, Any], node_weights: Any, edge_weights: Any) -> Graph:
    """Each node has its successors, perhaps with weights in pairs or in a dict."""
    if _holds_columns(successors):
        return from_frame(successors, node_weights, edge_weights)
    has_tuples = any(isinstance(node, tuple) for node in successors)
    sources, targets, data = [], [], []
    for node, others in successors.items():
        if isinstance(others, str) or not isinstance(others, Iterable | None):
            raise TypeError(f"the successors of {node!r} must be a collection, not {others!r}")
        for other in () if others is None else others:
            is_weighted = isinstance(other, tuple | list) and len(other) == 2 and not has_tuples
            target, weight = other if is_weighted else (other, None)
            sources.append(node)
            targets.append(target)
            data.append(others[other] if isinstance(others, Mapping) else weight)
    weights = edge_data(data, edge_weights, node_weights is not None)
    return from_ends(sources, targets, node_weights, weights, successors)


def from_frame(frame: Any, node_weights: Any, edge_weights: Any) -> Graph:
    """From pandas, Polars, PyArrow or a dict. Its columns are named as in a file of edges."""
    columns = list(getattr(frame, "column_names", getattr(frame, "columns", frame)))
    among = _among(columns)

    def column(name: Hashable) -> NDArray[Any]:
        cells = frame[name]
        if hasattr(cells, "to_numpy"):
            return np.asarray(cells.to_numpy())
        is_numeric = all(isinstance(x, Real) for x in cells)
        return np.array(cells) if is_numeric else np.fromiter(cells, object)

    ends = among(_SOURCES) + among(_TARGETS)
    if len(ends) != 2:
        ends = columns[:2]
        is_turned = re.search("depend|pred|prereq|requir|parent|after", str(ends[1:]).lower())
        if len(ends) != 2 or is_turned or len({column(x).dtype.kind in "iuf" for x in ends}) != 1:
            raise ValueError(f"name the frame's columns source and target: it has {columns}")
    others = [x for x in columns if x not in ends and column(x).dtype.kind in "iuf"]
    if edge_weights is None and among(_WEIGHTS):
        edge_weights = among(_WEIGHTS)[0]
    if isinstance(edge_weights, str):
        if edge_weights not in columns:
            raise ValueError(f"there is no column {edge_weights!r}: the frame has {columns}")
        edge_weights = column(edge_weights)
    elif is_pandas(edge_weights) and is_pandas(frame):
        edge_weights = in_step_with(edge_weights, frame)
    graph = from_ends(column(ends[0]), column(ends[1]), node_weights, edge_weights)
    graph.unused_columns = others
    return graph
