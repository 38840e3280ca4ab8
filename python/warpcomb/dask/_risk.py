"""Monte Carlo on a graph that each worker holds whole."""

import itertools
from typing import Any

import numpy as np

from .. import dag
from .._arrays import to_numpy
from .._core import count
from ..dag._risk import Durations
from ._workers import Placement, place, round_robin, slots, submit


def _held(value: Any) -> Any:
    return value


def _draw(given: tuple[Any, ...], scenarios: range, seed: int, where: Placement) -> tuple[Any, Any]:
    """Return the lengths, and in how many scenarios each node is critical."""
    graph, (low, mode, high), settings = given
    part: dict[str, Any] = {"samples": len(scenarios), "first": scenarios.start, "seed": seed}
    lengths, shares = map(
        to_numpy, dag.risk(graph, low, mode, high, **settings, **part, **where.here())
    )
    return lengths, np.rint(shares * len(scenarios)).astype(np.uint32)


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
    device: str = "auto",
    threads: int = 1,
) -> dag.Risk:
    """Return the very scenarios that `warpcomb.dag.risk` does, as NumPy arrays.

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
        device: "auto", "cpu" or "cuda", on each worker.
        threads: For each task.

    Returns:
        Each scenario's length and each node's criticality, with their `sensitivity` and what was
            `assumed`.

    Raises:
        CycleError: The graph has a cycle.
        ValueError: Estimates are missing or do not rise, or a setting is not valid.
    """
    if not 1 <= count("samples", samples) < 2**31:
        raise ValueError(f"the number of samples must be from 1 to {2**31 - 1}, not {samples}")
    where = place(device, threads)
    edges = graph.graph if isinstance(graph, dag.Plan) else graph
    points = (optimistic, likely, pessimistic)
    settings: dict[str, Any] = {
        "spread": spread,
        "distribution": distribution,
        "correlation": correlation,
        "probability": probability,
    }
    durations = Durations(dag.to_graph(edges), points, **settings, origin=(count("seed", seed), 0))
    given = submit(_held, value=(edges, points, settings))
    parts = min(slots(), -(-samples // 64))
    bounds = itertools.pairwise(samples * i // parts for i in range(parts + 1))
    offer = round_robin()
    tasks = [offer(_draw, given, scenarios=range(*b), seed=seed, where=where) for b in bounds]
    lengths, counts = [], np.zeros(1, np.uint32)
    while tasks:
        more, own = tasks.pop(0).result()
        lengths.append(more)
        counts = counts + own
    return durations.result({}, np.concatenate(lengths), counts / samples)
