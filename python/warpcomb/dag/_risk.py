"""Scenarios of a plan whose durations are uncertain."""

import functools
from collections import Counter
from typing import Any, Unpack

import numpy as np

from .. import _core
from .._arrays import as_type, copy_of, on_gpu_like, to_numpy
from .._core import count
from ._by_name import is_pandas, labels_of
from ._graph import Graph
from ._question import Question, Where
from ._results import Risk

_TYPES = ("float64",) * 4 + ("uint8", "uint8", "float64")


def _by_node(graph: Graph, values: Any, otherwise: Any) -> Any:
    """A dict need name only some of the nodes, and pandas may have gaps."""
    if labels_of(values) is None:
        return values
    if is_pandas(values):
        return graph.by_node(values.fillna(otherwise))
    column = [otherwise] * graph.nodes
    for node, value in values.items():
        column[graph.number(node)] = value
    return column


def _estimates(graph: Graph, given: tuple[Any, ...], has_spread: bool) -> tuple[Any, ...]:
    points = tuple(graph.by_node(x) for x in given)
    if all(x is None for x in points) and graph.estimates:
        points = graph.estimates
    if has_spread and points[1] is None:
        points = (points[0], graph.node_weights, points[2])
    if points[1] is None or (not has_spread and any(x is None for x in points)):
        raise ValueError(
            "give all three estimates, or durations and a spread, or read(..., estimates=True)"
        )
    return points


class Durations:
    """How a graph's durations are drawn. It has its own copies, to find sensitivities later."""

    def __init__(
        self,
        graph: Graph,
        points: tuple[Any, ...],
        spread: tuple[float, float] | None,
        distribution: Any,
        correlation: float,
        probability: Any,
        origin: tuple[int, int],
    ) -> None:
        is_one = isinstance(distribution, str)
        usual = distribution.lower() if is_one else "triangular"
        own = graph.distributions if is_one else _by_node(graph, distribution, usual)
        names = [str(name or usual).lower() for name in own]
        shapes = np.array([_core.dag_distribution(name) for name in names], np.uint8)
        chances = graph.probabilities if probability is None else _by_node(graph, probability, 1.0)
        lags = graph.edge_weights if graph.links is None else graph.lags
        given = (*_estimates(graph, points, spread is not None), lags, graph.links, shapes, chances)
        self.arrays = [
            None if x is None else as_type(copy_of(x), kind)
            for x, kind in zip(given, _TYPES, strict=True)
        ]
        self._settings = (spread, _core.dag_distribution(usual), float(correlation), *origin)
        self._assumed = {
            "distributions": dict(Counter(names)) or {usual: graph.nodes},
            "correlation": float(correlation),
            "events": 0 if chances is None else int((to_numpy(self.arrays[-1]) < 1).sum()),
        }

    def model(self, q: Question) -> _core.DagModel:
        arrays = [q.export(*each) for each in zip(self.arrays, _TYPES, strict=True)]
        return _core.DagModel(arrays, *self._settings)

    def _sensitivity(self, where: Where, lengths: Any, criticality: Any) -> Any:
        q = Question(Graph([], []), False, where)
        out = copy_of(criticality)
        found = (q.export(x, "float64") for x in (lengths, criticality, out))
        _core.dag_sensitivity(q.context, self.model(q), *found)
        return out

    def result(self, where: Where, lengths: Any, criticality: Any) -> Risk:
        out = Risk(lengths, criticality)
        out.assumed = {**self._assumed, "samples": len(lengths)}
        out.find_sensitivity = functools.partial(self._sensitivity, where, *map(copy_of, out))
        return out


def risk(
    graph: Any,
    optimistic: Any = None,
    likely: Any = None,
    pessimistic: Any = None,
    *,
    spread: tuple[float, float] | None = None,
    distribution: Any = "triangular",
    correlation: float = 0.0,
    probability: Any = None,
    samples: int = 10_000,
    seed: int = 0,
    first: int = 0,
    **where: Unpack[Where],
) -> Risk:
    """Draw each node's duration from its three estimates. Edges' weights are fixed lags.

    Args:
        graph: A `Graph`, a `Plan`, or anything that `to_graph` takes.
        optimistic: For each node, the least that it takes.
        likely: The likeliest; by default the file's estimates, or with `spread` the nodes' weights.
        pessimistic: The most.
        spread: Two factors that make the optimistic and pessimistic estimates from the likely ones.
        distribution: "triangular", "pert", "lognormal" or "uniform", for the nodes whose file names
            none; or one of those for each node.
        correlation: That of any two durations, from 0 to 1.
        probability: For each node, that it occurs at all. Otherwise it takes no time.
        samples: The number of scenarios.
        seed: It gives the same scenarios on every device.
        first: A run that begins with this scenario goes on from one that had so many samples.
        **where: `device`, `threads` and `method`.

    Returns:
        Each scenario's length and each node's criticality, with their `sensitivity` and what was
            `assumed`.

    Raises:
        CycleError: The graph has a cycle.
        ValueError: Estimates are missing or do not rise, or a setting is not valid.
    """
    q = Question(graph, False, where)
    points, origin = (optimistic, likely, pessimistic), (count("seed", seed), count("first", first))
    durations = Durations(q.graph, points, spread, distribution, correlation, probability, origin)
    q.like = next(filter(on_gpu_like, durations.arrays), q.like)
    out = q.new((count("samples", samples),), "float64"), q.new((q.graph.nodes,), "float64")
    q.ask(_core.dag_risk, durations.model(q), *(q.export(x, "float64") for x in out))
    return durations.result(where, *out)
