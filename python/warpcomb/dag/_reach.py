"""Which nodes reach which."""

from collections.abc import Iterable
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arrays import in_kind_of, to_numpy
from .._context import shared_context
from ._graph import Graph
from ._question import Plan, Question, Where

_ANCESTORS, _DESCENDANTS, _COMMON, _LOWEST = range(4)


def _kin(graph: Any, nodes: Any, kin: int, where: Where) -> list[Any]:
    if type(graph) is Plan and not where and (number := graph.graph.find(nodes)) is not None:
        context = shared_context(graph.device, graph.threads)
        return _core.dag_kin_of_one(context, graph.core, number, kin, graph.graph.names)
    q = Question(graph, False, where)
    return q.ask(_core.dag_kin, q.graph.numbers(nodes), kin, q.graph.names)


def ancestors(graph: Any, node: Any, **where: Unpack[Where]) -> list[Any]:
    """List the nodes with a path to any of some nodes.

    Args:
        graph: A `Graph`, a `Plan`, or anything that `to_graph` takes.
        node: A node, or a collection of them.
        **where: `device`, `threads` and `method`.

    Returns:
        The nodes, in the graph's order.

    Raises:
        CycleError: There is a cycle among them.
        ValueError: A node is unknown.
    """
    return _kin(graph, node, _ANCESTORS, where)


def descendants(graph: Any, node: Any, **where: Unpack[Where]) -> list[Any]:
    """List the nodes with a path from any of some nodes.

    Args:
        graph: A `Graph`, a `Plan`, or anything that `to_graph` takes.
        node: A node, or a collection of them.
        **where: `device`, `threads` and `method`.

    Returns:
        The nodes, in the graph's order.

    Raises:
        CycleError: There is a cycle among them.
        ValueError: A node is unknown.
    """
    return _kin(graph, node, _DESCENDANTS, where)


def common_ancestors(graph: Any, nodes: Any, *more: Any, **where: Unpack[Where]) -> list[Any]:
    """List the nodes with a path to each of some nodes.

    Args:
        graph: A `Graph`, a `Plan`, or anything that `to_graph` takes.
        nodes: A collection of nodes, or the first of several.
        *more: The others.
        **where: `device`, `threads` and `method`.

    Returns:
        The nodes, in the graph's order.

    Raises:
        CycleError: The graph has a cycle.
        ValueError: A node is unknown.
    """
    return _kin(graph, [nodes, *more] if more else nodes, _COMMON, where)


def lowest_common_ancestors(
    graph: Any, nodes: Any, *more: Any, **where: Unpack[Where]
) -> list[Any]:
    """List the common ancestors that reach no other. Here a node is its own ancestor too.

    Args:
        graph: A `Graph`, a `Plan`, or anything that `to_graph` takes.
        nodes: A collection of nodes, or the first of several.
        *more: The others.
        **where: `device`, `threads` and `method`.

    Returns:
        The nodes, in the graph's order.

    Raises:
        CycleError: The graph has a cycle.
        ValueError: A node is unknown.
    """
    return _kin(graph, [nodes, *more] if more else nodes, _LOWEST, where)


def _closure(graph: Any, of_ancestors: bool, where: Where) -> dict[Any, list[Any]]:
    q = Question(graph, False, where)
    names = range(q.graph.nodes) if q.graph.names is None else q.graph.names
    return q.ask(_core.dag_closure, of_ancestors, list(names))


def ancestors_of_each(graph: Any, **where: Unpack[Where]) -> dict[Any, list[Any]]:
    """Map every node to its ancestors.

    Args:
        graph: A `Graph`, a `Plan`, or anything that `to_graph` takes.
        **where: `device`, `threads` and `method`.

    Returns:
        A dict of lists.

    Raises:
        CycleError: The graph has a cycle.
    """
    return _closure(graph, True, where)


def descendants_of_each(graph: Any, **where: Unpack[Where]) -> dict[Any, list[Any]]:
    """Map every node to its descendants.

    Args:
        graph: A `Graph`, a `Plan`, or anything that `to_graph` takes.
        **where: `device`, `threads` and `method`.

    Returns:
        A dict of lists.

    Raises:
        CycleError: The graph has a cycle.
    """
    return _closure(graph, False, where)


def _many_numbers(graph: Graph, nodes: Any) -> NDArray[np.uint32]:
    if graph.names is None and hasattr(nodes, "dtype") and len(array := to_numpy(nodes).ravel()):
        graph.numbers([array.min(), array.max()])  # They must be nodes.
        return array.astype(np.uint32)
    return np.array(graph.numbers(nodes), np.uint32)


def reachable(graph: Any, sources: Any, targets: Any = None, **where: Unpack[Where]) -> Any:
    """Tell for each source whether a path leads to its target. A node reaches itself.

    Args:
        graph: A `Graph`, a `Plan`, or anything that `to_graph` takes.
        sources: Nodes, or one for all the targets; or without `targets`, the pairs.
        targets: Likewise.
        **where: `device`, `threads` and `method`.

    Returns:
        An array of bools; or with one node of each, a bool.

    Raises:
        CycleError: The graph has a cycle.
        ValueError: A node is unknown.
    """
    q = Question(graph, False, where)
    if targets is None:
        pairs = to_numpy(sources) if hasattr(sources, "shape") else list(sources)
        if any(len(pair) != 2 for pair in (pairs[:1] if hasattr(sources, "shape") else pairs)):
            raise ValueError("give pairs, or else sources and targets")
        sources, targets = (
            pairs.T if isinstance(pairs, np.ndarray) else ([x[i] for x in pairs] for i in (0, 1))
        )
    are_several = [q.graph.is_several(x) for x in (sources, targets)]
    ends = [_many_numbers(q.graph, x) for x in (sources, targets)]
    if all(are_several) and len(ends[0]) != len(ends[1]):
        raise ValueError(f"there are {len(ends[0])} sources, but {len(ends[1])} targets")
    ends = [np.ascontiguousarray(x) for x in np.broadcast_arrays(*ends)]
    out = np.empty(len(ends[0]), np.uint8)
    q.ask(_core.dag_reachable, *ends, out)
    return out.view(bool) if any(are_several) else bool(out[0])


def transitive_reduction(graph: Any, **where: Unpack[Where]) -> tuple[Any, Any]:
    """Return the sources and targets of the edges whose ends no other path joins.

    Of parallel edges the first remains.

    Args:
        graph: A `Graph`, a `Plan`, or anything that `to_graph` takes.
        **where: `device`, `threads` and `method`.

    Returns:
        Two arrays in the graph's order of edges. They hold names, if it has those.

    Raises:
        CycleError: The graph has a cycle.
    """
    q = Question(graph, False, where)
    marks = np.empty(len(q.graph.targets), np.uint8)
    q.ask(_core.dag_reduce, marks)
    sources, targets = (ends[marks.view(bool)] for ends in q.graph.host_edges())
    if q.graph.names is None:
        return in_kind_of(q.like, sources), in_kind_of(q.like, targets)
    names = np.fromiter(q.graph.names, object, q.graph.nodes)
    if all(type(name) is int and abs(name) < 2**63 for name in names):
        names = names.astype(np.int64)
    return names[sources], names[targets]


def _is_batch(graph: Graph, given: Any) -> bool:
    return isinstance(given, list) and bool(given) and all(map(graph.is_several, given))


def d_separated(
    graph: Any,
    x: Any,
    y: Any = None,
    given: Any = (),
    *,
    confounded: Iterable[tuple[Any, Any]] | None = None,
    **where: Unpack[Where],
) -> Any:
    """Tell whether some nodes block every path between two sets of others.

    For many answers, pass a list of (x, y, given) as `x`; or three lists, in which each of `given`
    is a collection.

    Args:
        graph: A `Graph`, a `Plan`, or anything that `to_graph` takes.
        x: A node, or a collection.
        y: Likewise.
        given: Likewise: those that are observed.
        confounded: Pairs that have a hidden common cause; by default those that a file joins by
            <->.
        **where: `device`, `threads` and `method`.

    Returns:
        A bool, or for many questions an array.

    Raises:
        CycleError: The graph has a cycle.
        ValueError: A node is unknown, or is in two of the sets.
    """
    q = Question(graph, False, where)
    is_single = y is not None and not _is_batch(q.graph, given)
    questions = [(x, y, given)] if is_single else x if y is None else zip(x, y, given, strict=True)
    nodes: list[int] = []
    ends = []
    for left, right, *rest in questions:
        if len(rest) > 1:
            raise ValueError("a question is (x, y, given), where `given` is a node or a collection")
        sets = [
            q.graph.numbers(each)
            for each in (left, right, () if not rest or rest[0] is None else rest[0])
        ]
        if shared := {*sets[0]}.intersection(sets[1]) or {*sets[2]}.intersection(sets[0] + sets[1]):
            name = q.graph.named([min(shared)])[0]
            raise ValueError(f"{name!r} is in two of x, y and the given nodes")
        for each in sets:
            nodes += each
            ends.append(len(nodes))
    pairs = q.graph.confounded if confounded is None else confounded
    hidden = np.array([q.graph.number(end) for u, v in pairs for end in (u, v)], np.uint32)
    out = np.empty(len(ends) // 3, np.uint8)
    q.ask(_core.dag_separated, nodes, ends, hidden, out)
    return bool(out[0]) if is_single else out.view(bool)
