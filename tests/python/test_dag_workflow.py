"""The general sweep, reachability, explanations, risk, and graphs of other libraries."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg
from warpcomb import dag

nx = pytest.importorskip("networkx")
pd = pytest.importorskip("pandas")
RANDOM = np.random.default_rng(0)
TESTS = Path(__file__).parents[1]
DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.gpu),
    pytest.param("vulkan", marks=pytest.mark.vulkan),
]
EDGES = [("s", "a", 2), ("a", "t", 3), ("s", "t", 4)]


def random_edges(nodes, edges):
    ends = np.sort(RANDOM.integers(nodes, size=(edges, 2)))
    return tuple(ends[ends[:, 0] != ends[:, 1]].T)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("reverse", [False, True])
def test_propagate_solves_a_triangular_system(device, reverse):
    edges = random_edges(500, 2000)
    weights, values = RANDOM.normal(size=len(edges[0])) / 2, RANDOM.normal(size=(500, 7))
    matrix = scipy.sparse.csr_array((weights, edges if reverse else edges[::-1]), (500, 500))
    system = scipy.sparse.eye_array(500, format="csr") - matrix
    wanted = scipy.sparse.linalg.spsolve_triangular(system, values, lower=not reverse)
    got = dag.propagate(edges, values, reverse=reverse, edge_weights=weights, device=device)
    np.testing.assert_allclose(got, wanted, atol=1e-10)
    plan = dag.Plan(dag.Graph(*edges, nodes=500), device=device)
    ordered = {"edge_weights": weights[plan.edge_order], "in_plan_order": True}
    assert np.array_equal(dag.propagate(plan, values, reverse=reverse, **ordered), got)


@pytest.mark.gpu
def test_arrays_stay_on_the_gpu():
    cupy = pytest.importorskip("cupy")
    edges, values = random_edges(500, 2000), RANDOM.random((500, 3))
    placed = tuple(map(cupy.asarray, edges))
    assert np.array_equal(
        dag.propagate(placed, cupy.asarray(values)).get(), dag.propagate(edges, values)
    )
    assert np.array_equal(
        dag.transitive_reduction(placed)[0].get(), dag.transitive_reduction(edges)[0]
    )
    on_host, on_gpu = (
        dag.risk(dag.Graph(*edges, nodes=500), likely=x, spread=(0.5, 2))
        for x in (values[:, 0], cupy.asarray(values[:, 0]))
    )
    np.testing.assert_allclose(on_gpu.sensitivity.get(), on_host.sensitivity, atol=1e-9)


def test_propagate_keeps_types_and_labels():
    chain = ([0, 1], [1, 2])
    for values, combine, wanted in [
        (np.array([1, 2, 4], np.float32), "sum", [1, 3, 7]),
        (np.array([False, True, False]), "or", [False, True, True]),
        (np.array([2**63, 1, 0], np.uint64), "or", [2**63, 2**63 + 1, 2**63 + 1]),
        (np.array([2**62 + 1, 0, 0]), "max", [2**62 + 1] * 3),
    ]:
        got = dag.propagate(chain, values, combine)
        assert (got.dtype, got.tolist()) == (values.dtype, wanted)
    assert dag.propagate(chain, [0, 0, 0], "max", "plus").tolist() == [0, 1, 2]
    assert dag.propagate(chain, [1, 0, 0], edge_weights=[0.5, 0.5]).tolist() == [1, 0.5, 0.25]
    assert dag.propagate(EDGES, {"s": 1}) == {"s": 1, "a": 2, "t": 10}
    assert dag.propagate(EDGES, {"a": 0}, "min") == {"s": np.inf, "a": 0, "t": 3}
    frame = pd.DataFrame({"x": [1, 0], "y": [0, 1]}, ["t", "a"])
    assert dag.propagate(EDGES, frame, reverse=True).loc["s"].to_dict() == {"x": 10, "y": 2}
    frame = pd.DataFrame({"node": [2, 1, 0], "x": [0, 0, 1]})
    assert dag.propagate([(1, 2, 2), (0, 1, 3)], frame).x.tolist() == [1, 3, 6]
    assert dag.critical_path({"source": ["target"], "target": ["end"]}).length == 2
    for values, along, cause in [
        ({"a": np.nan}, None, "node 'a' is NaN"),
        ({"z": 1}, None, "no node 'z'"),
        ({"s": 1}, "plus", "no value for node 'a'"),
        ([1], None, "3 nodes"),
    ]:
        with pytest.raises(ValueError, match=cause):
            dag.propagate(EDGES, values, along=along)


def test_inheritance_and_hidden_causes_come_from_files(tmp_path):
    (tmp_path / "n.nwk").write_text("((A:1,(B:2)#H1:3::0.75)L:4,(#H1:1,C:5)R:6)root;")
    shares = dag.propagate(dag.read(tmp_path / "n.nwk"), {"B": 1}, reverse=True)
    assert (shares["L"], shares["R"], shares["root"]) == (0.75, 0.25, 1)
    (tmp_path / "m.txt").write_text("dag { X -> M -> Y  X <-> Y }")
    model = dag.read(tmp_path / "m.txt")
    assert not dag.d_separated(model, "X", "Y", "M")
    assert dag.d_separated(model, "X", "Y", "M", confounded=[])


@pytest.mark.parametrize("device", DEVICES)
def test_reach_agrees_with_networkx(device):
    graph = nx.DiGraph(
        ((u, "x"), (v, "x")) for u, v in np.transpose(random_edges(60, 130)).tolist()
    )
    plan, nodes = dag.Plan(graph, device=device), list(graph)
    above = {v: nx.ancestors(graph, v) for v in graph}
    assert {v: set(x) for v, x in dag.ancestors_of_each(plan).items()} == above
    assert all(set(dag.ancestors(plan, v)) == above[v] for v in graph)
    assert set(zip(*dag.transitive_reduction(plan), strict=True)) == set(
        nx.transitive_reduction(graph).edges
    )
    picks = [[nodes[i] for i in RANDOM.choice(len(nodes), 5, replace=False)] for _ in range(300)]
    for u, v, *_ in picks:
        assert set(dag.ancestors(plan, {u, v})) == above[u] | above[v]
        assert set(dag.common_ancestors(plan, u, v)) == above[u] & above[v]
        assert nx.lowest_common_ancestor(graph, u, v) in (
            dag.lowest_common_ancestors(plan, [u, v]) or [None]
        )
    pairs = [x[:2] for x in picks]
    assert dag.reachable(plan, pairs).tolist() == [nx.has_path(graph, *x) for x in pairs]
    questions = [(u, v, given) for u, v, *given in picks]
    wanted = [nx.is_d_separator(graph, {u}, {v}, set(given)) for u, v, given in questions]
    assert dag.d_separated(plan, questions).tolist() == wanted
    assert dag.d_separated(plan, *map(list, zip(*questions, strict=True))).tolist() == wanted


def test_reach_by_number():
    graph = ([0, 1, 0], [1, 2, 2])
    assert dag.reachable(graph, 0, 2) is True
    assert dag.reachable(graph, 1, np.arange(3)).tolist() == [False, True, True]
    assert dag.reachable(graph, np.array([[0, 1], [2, 1], [2, 2]])).tolist() == [True, False, True]
    assert np.array_equal(dag.transitive_reduction(graph), [[0, 1], [1, 2]])
    with pytest.raises(ValueError, match="no node"):
        dag.reachable(graph, np.array([2**32]), np.array([0]))


def sources_of_graphs():
    frame = pd.DataFrame(EDGES, columns=["source", "target", "weight"])
    yield from (EDGES, iter(EDGES), [(u, v, {"weight": w}) for u, v, w in EDGES], frame)
    yield frame.set_axis(["From ID", "To ID", "cost"], axis=1).iloc[:, ::-1]
    yield from (frame.to_dict("list"), frame.to_dict("records"))
    yield nx.from_pandas_edgelist(frame, edge_attr=True, create_using=nx.DiGraph).edges
    yield {"s": [("a", 2), ("t", 4)], "a": [("t", 3)]}
    yield {"s": {"a": 2, "t": 4}, "a": {"t": 3}}
    yield pytest.importorskip("polars").DataFrame(frame.to_dict("list"))
    yield pytest.importorskip("pyarrow").table(frame.to_dict("list"))
    yield pytest.importorskip("igraph").Graph.TupleList(EDGES, directed=True, weights=True)


def test_graphs_from_anything():
    assert [dag.critical_path(x)[:2] for x in sources_of_graphs()] == [(5, [*"sat"])] * 13
    assert dag.critical_path((["s", "a"], ["a", "t"])).nodes == [*"sat"]
    assert dag.critical_path(
        {"s": ["a"], "z": []}, node_weights={"s": 1, "a": 1, "z": 3}
    ).nodes == ["z"]
    assert dag.critical_path([("s", "a")], node_weights={"s": 1, "a": 1, "z": 3}).nodes == ["z"]
    assert dag.levels([(2, 1), (1, 0)]).tolist() == [2, 1, 0]
    assert dag.ancestors(np.array([[10**12, -5], [-5, 7]]), 7) == [-5, 10**12]
    graph = pytest.importorskip("rustworkx").PyDiGraph()
    graph.add_nodes_from([{"days": x} for x in (1, 1, 9, 1)])
    graph.add_edges_from([(0, 1, 5.0), (0, 3, 1.0), (2, 3, 0.5)])
    assert dag.critical_path(graph).nodes == [0, 1]
    graph.remove_node(1)
    assert dag.critical_path(graph, node_weights="days")[:2] == (10.5, [2, 3])


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        (pd.DataFrame({"task": ["b"], "depends_on": ["a"]}), "source and target"),
        (pd.DataFrame({"task": ["b"], "days": [3]}), "source and target"),
        (pd.DataFrame({"u": ["a"], "v": ["b"], "km": [3]}), "one of .'km'"),
        (pd.DataFrame({"source": ["a", None], "target": ["b", "a"]}), "lacks one of its ends"),
        ([[0, 1, 2], [1, 2, 3]], "as a tuple"),
        ({"a": "bc"}, "must be a collection"),
    ],
)
def test_a_graph_with_two_readings_is_refused(graph, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        dag.critical_path(graph)


def test_a_graph_is_read_afresh_in_every_call():
    graph = dag.Graph([0, 0], [1, 2], node_weights=np.array([1, 5, 2]), edge_weights=[0, 0])
    assert dag.critical_path(graph)[:2] == (6, [0, 1])
    graph.node_weights[2] = 9
    graph.edge_weights[1] = 0.5
    assert dag.critical_path(graph)[:2] == (10.5, [0, 2])
    graph.edge_weights = [0, 2**63]
    with pytest.raises(ValueError, match="overflow"):
        dag.critical_path(graph)


def test_a_schedule_as_a_frame():
    found = pickle.loads(
        pickle.dumps(dag.schedule({"a": ["c"], "b": ["c"]}, node_weights={"a": 1, "b": 3, "c": 1}))
    )
    assert found.to_frame().total_slack.to_dict() == {"a": 2, "b": 0, "c": 0}


def test_explain(tmp_path):
    texts = (TESTS / "fuzz/seeds/ninja/app.txt").read_text().split("\f")
    for name, text in zip(["build.ninja", ".ninja_log"], texts, strict=True):
        (tmp_path / name).write_text(text)
    found = dag.explain(dag.read(tmp_path), workers=2)
    assert (*found[:3], found.finish) == (13, 6.5, ["gen.h", "out/o/b.o", "app"], 7)
    assert found.savings.tolist() == [1, 1.5, 0.5]
    assert dag.explain(EDGES)[:3] == (9, 5, [("s", "a"), ("a", "t")])


def test_risk_states_what_it_assumed():
    found = dag.risk(
        dag.read(TESTS / "cases/graphs/risk_event.csv", estimates=True), samples=100_000
    )
    assert found.lengths.mean() == pytest.approx(8, abs=0.06)
    assert found.chance_by(13) == pytest.approx(0.9, abs=0.004)
    given = {"distribution": {"A": "pert", "R": "uniform", "B": "pert"}, "probability": {"R": 0.1}}
    same = dag.risk(
        [("A", "R"), ("R", "B")], [2, 10, 1], [4, 20, 1], [12, 30, 1], samples=100_000, **given
    )
    assert np.array_equal(same.lengths, found.lengths)
    assert same.assumed == found.assumed
    same.lengths.sort()
    assert pickle.loads(pickle.dumps(same)).sensitivity == pytest.approx([0.27, 0.96, 0], abs=0.01)
