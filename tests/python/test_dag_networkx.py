"""networkx's own tests, with our functions in the place of its."""

import functools

import pytest
from warpcomb import dag

nx = pytest.importorskip("networkx")
paths = pytest.importorskip("networkx.algorithms.tests.test_dag")
separation = pytest.importorskip("networkx.algorithms.tests.test_d_separation")


def as_networkx(function, missing):
    @functools.wraps(function)
    def call(*arguments, **keywords):
        try:
            return function(*arguments, **keywords)
        except ValueError as error:
            kinds = {"no directions": nx.NetworkXNotImplemented, "there is no node": missing}
            raise next(
                (x for words, x in kinds.items() if words in str(error)), nx.NetworkXError
            ) from error

    return call


def longest(graph, default_weight=1):
    return dag.critical_path(graph, edge_weights=lambda data: data.get("weight", default_weight))


def closure(graph):
    whole = graph.copy()
    whole.add_edges_from((u, v) for u, all in dag.descendants_of_each(graph).items() for v in all)
    return whole


ADAPTERS = {
    "ancestors": lambda graph, node: set(dag.ancestors(graph, node)),
    "descendants": lambda graph, node: set(dag.descendants(graph, node)),
    "transitive_reduction": lambda graph: nx.DiGraph(
        zip(*dag.transitive_reduction(graph), strict=True)
    ),
    "transitive_closure_dag": closure,
    "dag_longest_path": lambda graph, **more: longest(graph, **more).nodes,
    "dag_longest_path_length": lambda graph: longest(graph).length,
    "is_d_separator": dag.d_separated,
}


@pytest.fixture(autouse=True)
def adapt(monkeypatch):
    for name, function in ADAPTERS.items():
        adapted = as_networkx(
            function, nx.NodeNotFound if name == "is_d_separator" else nx.NetworkXError
        )
        for module in (nx, nx.algorithms.dag):
            monkeypatch.setattr(module, name, adapted, raising=False)


class TestPaths(paths.TestDagLongestPath):
    pass


class TestLengths(paths.TestDagLongestPathLength):
    pass


class TestRelatives:
    test_ancestors = paths.TestDAG.test_ancestors
    test_descendants = paths.TestDAG.test_descendants
    test_transitive_reduction = paths.TestDAG.test_transitive_reduction
    test_transitive_closure_dag = paths.TestDAG.test_transitive_closure_dag


globals().update(
    (name, value)
    for name, value in vars(separation).items()
    if name.endswith(("_fixture", "_error", "_condition", "_supported"))
    or (name.endswith("_dsep") and "minimal" not in name)
)
