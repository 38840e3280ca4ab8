"""The general sweep."""

import math
import sys
from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np

from .. import _core
from .._arrays import as_type, contiguous, new_array, on_gpu_like, selected, to_numpy, type_name
from ._by_name import is_pandas, labels_of
from ._graph import Graph
from ._question import Plan, Question, Where, as_weights
from ._sources import as_graph


def _spread_out(graph: Graph, values: Any, nothing: float | None) -> Any:
    """Return a row for each node, from labelled ones. Those that are absent have `nothing`."""
    is_dict = isinstance(values, Mapping)
    labels = list(values) if is_dict else values.index.tolist()
    rows = np.array(list(values.values())) if is_dict else values.to_numpy()
    # The names in a file are text, where pandas reads the same column as numbers.
    numbers = [graph.find(str(x)) if (found := graph.find(x)) is None else found for x in labels]
    if (
        None in numbers
        and not is_dict
        and labels == list(range(graph.nodes))
        and graph.has_callers_order
    ):
        return rows
    if None in numbers:
        raise ValueError(f"there is no node {labels[numbers.index(None)]!r}")
    uses = np.bincount(np.array(numbers, np.int64), minlength=graph.nodes)
    if uses.max(initial=0) > 1:
        raise ValueError(f"node {graph.named([int(uses.argmax())])[0]!r} has several values")
    spread = np.zeros((graph.nodes, *rows.shape[1:]), rows.dtype)
    if len(numbers) < graph.nodes and nothing is None:
        raise ValueError(f"there is no value for node {graph.named([int(uses.argmin())])[0]!r}")
    if len(numbers) < graph.nodes and nothing:
        spread = np.full(spread.shape, nothing)
    spread[np.array(numbers, np.int64)] = rows
    return spread


def _indexed(values: Any) -> Any:
    """A frame may have the nodes in a column."""
    if not hasattr(values, "columns"):
        return values
    columns = list(getattr(values, "column_names", values.columns))
    keys = [x for x in columns if str(x).lower() in ("id", "node", "name", "task")]
    if not is_pandas(values) and keys:
        raise TypeError(f"to match values by {keys[0]!r}, pass a pandas frame or a dict")
    if not is_pandas(values) or values.index.tolist() != list(range(len(values))):
        return values
    keys += [x for x in columns if values[x].dtype.kind not in "biuf"]
    return values.set_index(keys[0]) if keys else values


def _labelled_like(model: Any, graph: Graph, rows: Any) -> Any:
    names = list(range(graph.nodes) if graph.names is None else graph.names)
    if isinstance(model, Mapping):
        return dict(zip(names, to_numpy(rows).tolist(), strict=True))
    pandas = sys.modules["pandas"]
    index = pandas.Index(names, name=model.index.name, tupleize_cols=False)
    if model.ndim == 1:
        return pandas.Series(to_numpy(rows), index, name=model.name)
    return pandas.DataFrame(to_numpy(rows), index, model.columns)


def _inheritance(graph: Graph) -> Any:
    if len(unknown := np.flatnonzero(np.isnan(graph.inheritance))):
        ends = graph.named([int(ends[unknown[0]]) for ends in graph.host_edges()])
        raise ValueError(f"the edge {ends[0]} -> {ends[1]} lacks a probability of inheritance")
    return graph.inheritance


def _new_rows(q: Question, shape: tuple[int, ...], dtype: str) -> Any:
    """On the host they begin at a cache line, which makes wide rows a fifth quicker to read."""
    if on_gpu_like(q.like):
        return q.new(shape, dtype)
    size = math.prod(shape)
    room = np.empty(size + 16, dtype)
    first = -room.ctypes.data % 64 // room.itemsize
    return room[first : first + size].reshape(shape)


def _sweep(q: Question, values: Any, weights: Any, rule: tuple[str, str, bool, bool]) -> Any:
    if values.ndim == 0 or len(values) != q.graph.nodes:
        raise ValueError(
            f"there are {q.graph.nodes} nodes, but values of shape {tuple(values.shape)}"
        )
    if weights is not None and tuple(weights.shape) != (len(q.graph.targets),):
        raise ValueError(
            f"there are {len(q.graph.targets)} edges, but weights of shape {tuple(weights.shape)}"
        )
    given = type_name(values)
    is_bits = given == "uint64" and rule[0] == "or" and weights is None
    if given not in ("float32", "float16", "bfloat16"):
        values = as_type(values, "int64") if is_bits else as_weights("values", values)
    kind = "float32" if given.endswith(("float32", "float16")) else type_name(values)
    if weights is not None and type_name(weights) != kind:
        weights = as_weights("edge_weights", weights)
        kind = type_name(weights) if kind == "int64" else kind
    q.like = next(filter(on_gpu_like, (values, weights)), q.like)
    out = _new_rows(q, tuple(values.shape), kind)
    q.ask(
        _core.dag_propagate,
        q.export(values, kind),
        q.export(weights, kind),
        *rule,
        q.export(out, kind),
    )
    is_truth = given == "bool" and rule[0] != "sum" and weights is None
    return as_type(out, given) if is_bits or is_truth else out


def propagate(
    graph: Any,
    values: Any,
    combine: str = "sum",
    along: str | None = None,
    reverse: bool = False,
    *,
    edge_weights: Any = None,
    in_plan_order: bool = False,
    **where: Unpack[Where],
) -> Any:
    """Let values flow along the edges, or against them, and return each node's result.

    That combines its own value with, for each edge that enters it, the source's result taken along
    that edge. Without weights a value passes unchanged; but if "plus" is asked of a graph that has
    none at all, each edge weighs 1.

    Args:
        graph: A `Graph`, a `Plan`, or anything that `to_graph` takes.
        values: A row for each node, of any number of columns. A dict or pandas is matched by name,
            and may leave out the nodes that have nothing.
        combine: "sum", "max", "min" or "or".
        along: "plus" or "times" the edge's weight: by default plus for max and min, and otherwise
            times. In a network from a Newick file, "times" takes the probabilities of inheritance.
        reverse: Whether values flow from targets to sources.
        edge_weights: As for `to_graph`.
        in_plan_order: Whether those are in the order of `Plan.edge_order`.
        **where: `device`, `threads` and `method`.

    Returns:
        The results, in the shape and kind of `values`. Integers are exact, and float32 stays so.

    Raises:
        CycleError: The graph has a cycle.
        ValueError: A node is unknown, a value is NaN, or a result overflows.
    """
    way = along or ("plus" if combine in ("max", "min") else "times")
    plan = graph if isinstance(graph, Plan) else None
    graph, node_weights, weights = as_graph(plan.graph if plan else graph, None, edge_weights)
    values = _indexed(values)
    is_labelled = isinstance(values, Mapping) or is_pandas(values)
    if (
        graph.has_gaps
        and not plan
        and not is_labelled
        and len(values) > graph.nodes
        and not len(graph.offsets)
    ):
        graph = Graph(graph.sources, graph.targets, nodes=len(values))
    q = Question(plan or graph, False, where)
    if edge_weights is None and way == "times" and graph.inheritance is not None:
        weights = _inheritance(graph)
    if weights is None:
        graph.refuse_unused_columns()
    if weights is None and node_weights is None and along == "plus":
        with selected(q.like):
            weights = new_array(q.like, (len(graph.targets),), "int64", True) + 1
    rows = values
    if is_labelled:
        nothing = {"max": -np.inf, "min": np.inf}.get(combine, 0)
        stays_nothing = weights is None or way == ("plus" if nothing else "times")
        rows = _spread_out(graph, values, nothing if stays_nothing else None)
    is_ordered = (
        bool(in_plan_order) and edge_weights is not None and labels_of(edge_weights) is None
    )
    rule = (str(combine), str(way), bool(reverse), is_ordered)
    out = _sweep(q, contiguous(rows), None if weights is None else contiguous(weights), rule)
    return _labelled_like(values, graph, out) if is_labelled else out
