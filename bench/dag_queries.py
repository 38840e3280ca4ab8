"""Questions about graphs from Python, beside rustworkx, igraph, SciPy and NumPy."""

import argparse
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import igraph
import numpy as np
import rustworkx
import scipy.sparse
from common import cpu_seconds_in_turns, make_parser, median_seconds, require, score, wants_gpu
from numpy.typing import NDArray
from warpcomb import dag

Edges = tuple[NDArray[np.int32], NDArray[np.int32]]
ONE: Any = {"device": "cpu", "threads": 1}
RANDOM = np.random.default_rng(0)


def compare(case: str, calls: dict[str, Callable[[], object]], runs: int, each: int = 1) -> None:
    """Times are in ms, for one of the `each` things that a call does."""
    times = {who: 1e3 * x / each for who, x in cpu_seconds_in_turns(calls, runs).items()}
    score("cpu", case, times)
    peers = (
        f"{who} {x:.4g} ms, ratio {x / times['ours']:.3g}"
        for who, x in times.items()
        if who != "ours"
    )
    print(f"cpu {case:<44} {times['ours']:>10.4g} ms   {'   '.join(peers)}", flush=True)


def ontology(terms: int) -> Edges:
    """As in the Gene Ontology, a term has one to three parents that are akin."""
    children = np.repeat(
        np.arange(1, terms), RANDOM.choice([1, 2, 3], terms - 1, p=[0.5, 0.35, 0.15])
    )
    parents = np.clip(children // 3 + RANDOM.integers(-9, 9, len(children)), 0, children - 1)
    sources, targets = np.unique([parents, children], axis=1).astype(np.int32)
    return sources, targets


def layered(nodes: int, edges: int, width: int) -> Edges:
    """Each edge comes from the layer before, and the nodes are then shuffled."""
    targets = RANDOM.integers(width, nodes, edges)
    sources = (targets // width - 1) * width + RANDOM.integers(0, width, edges)
    order = RANDOM.permutation(nodes).astype(np.int32)
    return order[sources], order[targets]


def to_rustworkx(graph: dag.Graph, weights: Any) -> Any:
    peer = rustworkx.PyDiGraph()
    peer.add_nodes_from(range(graph.nodes))
    peer.add_edges_from(
        list(zip(graph.sources.tolist(), graph.targets.tolist(), weights.tolist(), strict=True))
    )
    return peer


def bench_relatives(graph: dag.Graph, runs: int) -> None:
    peer = to_rustworkx(graph, np.ones(len(graph.targets)))
    plan = dag.Plan(graph, **ONE)
    every = range(graph.nodes)
    some = RANDOM.integers(0, graph.nodes, 5000).tolist()
    closure = dag.ancestors_of_each(graph, **ONE)
    require(
        all(
            {*closure[v]} == {*dag.ancestors(plan, v)} == rustworkx.ancestors(peer, v) for v in some
        ),
        "ancestors",
    )
    print(f"{graph}, with {sum(map(len, closure.values())) / graph.nodes:.1f} ancestors each")

    def ask(call: Callable[[Any, int], object], given: Any) -> None:
        for v in some:
            call(given, v)

    calls = {
        "ours": lambda: ask(dag.ancestors, plan),
        "rustworkx": lambda: ask(rustworkx.ancestors, peer),
    }
    compare("one term's ancestors", calls, runs, len(some))
    calls = {
        "ours": lambda: dag.ancestors_of_each(graph, **ONE),
        "rustworkx": lambda: [rustworkx.ancestors(peer, v) for v in every],
    }
    compare("every term's ancestors", calls, runs)
    kept = len(dag.transitive_reduction(graph)[0])
    require(kept == rustworkx.transitive_reduction(peer)[0].num_edges(), "the reduction")
    calls = {
        "ours": lambda: dag.transitive_reduction(graph, **ONE),
        "rustworkx": lambda: rustworkx.transitive_reduction(peer),
    }
    compare("the reduction", calls, runs)


def bench_path(case: str, edges: Edges, calls: int, runs: int) -> None:
    weights = RANDOM.random(len(edges[0]))
    graph = dag.Graph(*edges, edge_weights=weights)
    peer = to_rustworkx(graph, weights)

    def by_rustworkx() -> Any:
        return rustworkx.dag_weighted_longest_path(peer, lambda _, __, weight: weight)

    require(dag.critical_path(graph).nodes == list(by_rustworkx()), "the path")
    settings = ONE if calls == 1 else {}
    peers: dict[str, Callable[[], object]] = {
        "ours": lambda: [dag.critical_path(graph, **settings).length for _ in range(calls)],
        "rustworkx": lambda: [len(by_rustworkx()) for _ in range(calls)],
    }
    if calls == 1:
        # igraph has no longest path, and would need at least its topological order.
        other = igraph.Graph(graph.nodes, np.stack(edges, axis=1), directed=True)
        peers["igraph's order"] = other.topological_sorting
    compare(case, peers, runs, calls)


def level_bounds(plan: dag.Plan) -> Iterator[tuple[int, int]]:
    return itertools.pairwise(np.cumsum(np.bincount(dag.levels(plan))).tolist())


def bench_sweep(edges: Edges, arguments: argparse.Namespace, runs: int) -> None:
    """The peer has a matrix for each level before it is timed, and sorts the rows to match."""
    weights = RANDOM.random(len(edges[0])) / 10
    plan = dag.Plan(edges, edge_weights=weights, **ONE)
    order = plan.node_order
    values = RANDOM.random((len(order), 64))
    places = np.argsort(order)
    whole = scipy.sparse.csr_array(
        (weights, (places[edges[1]], places[edges[0]])), (len(order),) * 2
    )
    levels = [(slice(*bounds), whole[slice(*bounds)]) for bounds in level_bounds(plan)]

    def by_scipy() -> NDArray[np.float64]:
        rows = values[order]
        for level, matrix in levels:
            rows[level] += matrix @ rows
        return rows[places]

    wanted = dag.propagate(plan, values)
    require(np.allclose(wanted, by_scipy()), "the sweep")
    case = "propagate, 64 columns"
    if arguments.only != "gpu":
        compare(case, {"ours": lambda: dag.propagate(plan, values), "SciPy": by_scipy}, runs)
    if not wants_gpu(arguments):
        return
    import cupy

    on_gpu = dag.Plan(tuple(map(cupy.asarray, edges)), edge_weights=cupy.asarray(weights))
    rows = cupy.asarray(values)
    require(np.array_equal(dag.propagate(on_gpu, rows).get(), wanted), "the GPU's sweep")
    ours = 1e3 * median_seconds(lambda: dag.propagate(on_gpu, rows), runs)
    peer = 1e3 * median_seconds(by_scipy, 1)
    score("gpu", case, {"ours": ours, "SciPy": peer})
    print(f"gpu {case:<44} {ours:>10.4g} ms   SciPy {peer:.4g} ms, ratio {peer / ours:.3g}")


def bench_risk(nodes: int, width: int, samples: int, runs: int) -> None:
    """The peer takes a level at a time, for all the scenarios, and finds only the lengths."""
    graph = dag.Graph(*layered(nodes, 3 * nodes, width), nodes=nodes)
    plan = dag.Plan(graph, **ONE)
    likely = RANDOM.uniform(1, 10, nodes)
    places = np.argsort(plan.node_order)
    sources, targets = (places[ends[plan.edge_order]] for ends in (graph.sources, graph.targets))
    firsts = np.searchsorted(targets, np.arange(nodes + 1))
    levels = [
        (a, b, sources[firsts[a] : firsts[b]], firsts[a:b] - firsts[a])
        for a, b in level_bounds(plan)
    ]
    modes = likely[plan.node_order, None]

    def by_numpy() -> NDArray[np.float64]:
        finishes = RANDOM.triangular(0.8, 1, 1.5, (nodes, samples))
        finishes *= modes
        for begin, end, entering, starts in levels:
            finishes[begin:end] += np.maximum.reduceat(finishes[entering], starts)
        return finishes.max(axis=0)

    def ours() -> Any:
        return dag.risk(plan, likely=likely, spread=(0.8, 1.5), samples=samples).lengths

    require(abs(ours().mean() / by_numpy().mean() - 1) < 0.02, "the mean length")
    compare(f"risk, {nodes} tasks", {"ours": ours, "NumPy": by_numpy}, runs)


def bench_queries(arguments: argparse.Namespace) -> None:
    million, runs = (10_000, 1) if arguments.quick else (1_000_000, 5)
    if arguments.only != "gpu":
        bench_relatives(dag.Graph(*ontology(45 * million // 1000)), runs)
        bench_path("a call on 20 nodes", layered(20, 40, 4), million // 100, runs)
        bench_path("wide, from Python", layered(million // 10, million, million // 1000), 1, runs)
        bench_path("deep, from Python", layered(million, 3 * million, 4), 1, 1)
        bench_risk(100, 5, 10_000, runs)
        bench_risk(million, million // 100, 64, runs)
    bench_sweep(layered(million, 10 * million, million // 100), arguments, runs)


if __name__ == "__main__":
    bench_queries(make_parser(__doc__).parse_args())
