"""The general sweep, reachability, causal diagrams, joined weights, and what risk assumes."""

import hashlib
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from conftest import fetched

CASES = Path(__file__).parents[1] / "cases/graphs"
OBO = Path(__file__).parents[1] / "fuzz/seeds/obo/limbs.obo"
DIAMOND = "a b 2\na c 3\nb d 5\nc d 7\na d 1\ne d 4\n"
DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.gpu),
    pytest.param("vulkan", marks=pytest.mark.vulkan),
]


def rows(cli, *arguments):
    """Those under the header, with spaces between cells and semicolons between rows."""
    result = cli.run("dag", *arguments)
    assert result.returncode == 0, result.stderr
    return "; ".join(result.stdout.decode().replace("\t", " ").splitlines()[1:])


def length(cli, *arguments):
    result = cli.run("dag", "critical", *arguments, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["length"]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ("", "a 1; b 2; c 3; d 36; e 1"),
        ("--from a", "a 1; b 2; c 3; d 32; e 0"),
        ("--from d --reverse", "a 32; b 5; c 7; d 1; e 4"),
        ("--from b,c --combine min", "a NA; b 0; c 0; d 5; e NA"),
        ("--from a --combine max --along times", "a 1; b 2; c 3; d 21; e NA"),
        ("--values v.csv", "a 0 0; b 1 0.5; c 0 0; d 13 2.5; e 2 0"),
    ],
)
def test_propagate(cli, device, options, wanted):
    cli.file("v.csv", "node,x,y\nb,1,0.5\ne,2,\n")
    assert (
        rows(cli, "propagate", cli.file("g.edges", DIAMOND), *options.split(), "--device", device)
        == wanted
    )


def test_values_pass_a_bare_edge_unchanged_and_integers_are_exact(cli):
    run = (
        "propagate",
        cli.file("g.edges", "a b\nb c\n"),
        "--values",
        cli.file("v", f"a {2**62 + 1}\n"),
    )
    assert rows(cli, *run, "--combine", "max").endswith(f"c {2**62 + 1}")
    assert rows(cli, *run, "--combine", "max", "--along", "plus").endswith(f"c {2**62 + 3}")
    cli.file("g.edges", "a b 2\n")
    assert "overflow" in cli.error("dag", *run)


@pytest.mark.parametrize("second", [":1::0.25", ":1", ":::0.25"])
def test_inheritance(cli, second):
    network = cli.file("n.nwk", f"((A:1,(B:2)#H1:3:90:0.75)L:4,(#H1{second},C:5)R:6)root;")
    shares = rows(cli, "propagate", network, "--from", "B", "--reverse")
    assert shares == "root 1; L 0.75; A 0; #H1 1; B 1; R 0.25; C 0"
    assert length(cli, network) == 11
    assert length(cli, network, "--edge-weight", "inheritance", "--to", "B") == 2.75


@pytest.mark.parametrize("pair", [("", ""), (":::0.5", ":::0.7"), (":::x", "")])
def test_inheritance_is_not_guessed(cli, pair):
    network = cli.file("n.nwk", "(((B)#H1{}),(#H1{}));".format(*pair))
    assert "'#H1' lack probabilities" in cli.error("dag", "propagate", network)


def test_relatives_pairs_and_the_reduction(cli):
    graph = cli.file("g.edges", DIAMOND)
    assert rows(cli, "descendants", graph, "b", "e") == "d"
    assert rows(cli, "ancestors", graph, "--node", "b,c") == "a"
    assert rows(cli, "ancestors", graph, "--each") == "b a; c a; d a; d b; d c; d e"
    assert rows(cli, "common-ancestors", graph, "b", "d") == "a"
    assert rows(cli, "common-ancestors", graph, "b", "d", "--lowest") == "b"
    assert rows(cli, "reduce", graph) == "a b; a c; b d; c d; e d"
    assert rows(cli, "reachable", graph, "--from", "a", "--to", "d,e") == "a d yes; a e no"
    pairs = cli.file("p.csv", "To check\n\nnote,target,source\nx,a,d\ny,b,b\n")
    assert rows(cli, "reachable", graph, "--pairs", pairs) == "d a no; b b yes"
    assert "line 1: there is no node 'z'" in cli.error(
        "dag", "reachable", graph, "--pairs", cli.file("p", "a z\n")
    )


def test_d_separation_heeds_hidden_causes(cli):
    model = cli.file("m.dagitty", "dag { Z -> X -> M -> Y  X <-> Y }")
    assert rows(cli, "d-separated", model, "-x", "Z", "-y", "M", "--given", "X") == "Z M X yes"
    questions = cli.file("q.csv", 'x,y,given\nZ,Y,M\nZ,Y,"X,M"\nZ,M,\nZ,M,X\n')
    assert (
        rows(cli, "d-separated", model, "--questions", questions)
        == "Z Y M no; Z Y X,M no; Z M  no; Z M X yes"
    )
    assert "'Z' is in two" in cli.error("dag", "d-separated", model, "-x", "Z", "-y", "Z")


def test_an_ontology(cli):
    assert rows(cli, "ancestors", OBO, "X:30", "--labels") == "X:1 organ"
    assert rows(cli, "ancestors", OBO, "hand, left", "--relations", "is_a,part_of") == "X:2; X:1"
    assert rows(cli, "levels", OBO) == "X:3 1; X:2 1; X:1 0"
    assert b"may add 'part_of'" in cli.run("dag", "levels", OBO).stderr
    assert "no term has the relation 'partof'" in cli.error(
        "dag", "levels", OBO, "--relations", "partof"
    )


@pytest.mark.parametrize(
    ("table", "options", "wanted"),
    [
        ("3 1\n1 2\n2 4\n", "", 7),
        ("task;seconds\n3;1,5\n1;2\n2;4\n9;1\n", "", 7.5),
        (",node,time\n0,3,1\n1,1,2\n2,2,4\n", "", 7),
        ("id,cpu,wall\n1,1,10\n2,1,20\n3,1,30\n", "--node-weight wall", 60),
        ("2,4\n", "--default-weight 1", 6),
        ("1,1h\n2,30 min\n3,0:30:00\n", "", 2),
        ("days,id\n2,1\n3,2\n3,3\n", "--unit hours", 64),
        ("to,from,cost\n2,1,1\n3,2,2\n3,1,8\n", "", 8),
        ("1,1\n2,4\n", "", "no weight for '3'"),
        ("1,1\n2,4\n3,1\n1,2\n", "", "line 4: '1' is repeated"),
        ("id,cpu,wall\n1,1,10\n2,1,20\n3,1,30\n", "", "one of 'cpu', 'wall'"),
        ("x,1\ny,2\n", "", "no row names a node"),
    ],
)
def test_weights_are_joined_by_name(cli, table, options, wanted):
    run = (
        cli.file("g.edges", "1 2\n2 3\n1 3\n"),
        "--weights",
        cli.file("w.csv", table),
        *options.split(),
    )
    assert (
        wanted in cli.error("dag", "critical", *run)
        if isinstance(wanted, str)
        else length(cli, *run) == wanted
    )


def test_a_plan_takes_weights_and_runs_backwards(cli):
    plan = cli.file("p.csv", "task,predecessors\nA,\nB,A SS+1\nC,B FF+2\n")
    weights = ("--weights", cli.file("w.csv", "A,3\nB,5\nC,1\n"))
    assert length(cli, plan, *weights) == length(cli, plan, *weights, "--reverse") == 8
    assert rows(cli, "critical", plan, *weights, "--reverse") == "0 8 C 0 1; 0 8 B 2 7; 0 8 A 5 8"


def risk(cli, *arguments):
    result = cli.run("dag", "risk", *arguments, "--json", "--samples", "200000")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_risk_events_and_distributions(cli):
    found = risk(cli, CASES / "risk_event.csv", "--deadline", "13", "--plot", "r.svg")
    assert found["mean"] == pytest.approx(8, abs=0.05)
    assert found["deadline"]["13"] == pytest.approx(0.9, abs=0.003)
    assert (
        found["sensitivity"]["R"] > 0.9 > found["sensitivity"]["A"] > found["sensitivity"]["B"] == 0
    )
    assert found["assumed"] == {
        "correlation": 0,
        "events": 1,
        "seed": 0,
        "distributions": {"pert": 2, "uniform": 1},
    }
    assert {"R", "A"} <= set(ElementTree.parse(cli.folder / "r.svg").getroot().itertext())
    table = "task,duration,{},predecessors\nA,10,{},\n"
    for name, cell in [("probability", "25%"), ("Probability (%)", "25"), ("chance", "0.25")]:
        plan = cli.file("p.csv", table.format(name, cell))
        assert risk(cli, plan, "--spread", "1,1")["mean"] == pytest.approx(2.5, abs=0.05)
    for name, cell, cause in [
        ("probability", "25", "with a %"),
        ("distribution", "normal", "choose from"),
    ]:
        assert cause in cli.error(
            "dag", "risk", cli.file("p.csv", table.format(name, cell)), "--spread", "1,1"
        )


def test_correlation_widens_the_distribution(cli):
    chain = "task,duration,predecessors\n0,1,\n" + "".join(f"{i},1,{i - 1}\n" for i in range(1, 25))
    run = (cli.file("p.csv", chain), "--spread", "0,2", "--distribution", "uniform")
    assert risk(cli, *run)["percentiles"]["90"] == pytest.approx(
        25 + 1.2816 * (25 / 3) ** 0.5, abs=0.06
    )
    assert risk(cli, *run, "--correlation", "1")["percentiles"]["90"] == pytest.approx(45, abs=0.15)
    assert "assumed uniform 25; assumed correlation 0.3" in rows(
        cli, "risk", *run, "--correlation", "0.3"
    )


@pytest.mark.parametrize("count", [3, 30])
@pytest.mark.parametrize("size", [7, 40])
def test_a_history_needs_no_early_merge(cli, count, size):
    hashes = [hashlib.sha1(bytes(i)).hexdigest()[:size] for i in range(count + 2)]
    lines = [hashes[i : i + (3 if i == 29 else 2)] for i in range(count)]
    history = cli.file("log.txt", "".join(" ".join(line) + "\n" for line in lines))
    assert rows(cli, "descendants", history, hashes[1][:7]) == hashes[0]


def test_annotations_of_diagrams_and_networks(cli):
    model = cli.file("m.txt", 'dag { x -> y [beta=0.5] y -> z [pos="1,2",beta=-.4] y [adjusted] }')
    assert rows(cli, "propagate", model) == "x 1; y 0.5; z -0.2"
    assert (
        rows(cli, "d-separated", model, "--questions", cli.file("q", "x,y,given\nx,z,y\n"))
        == "x z y yes"
    )
    network = cli.file("n.nwk", "(((B)#H1:1)L,(#H1[&gamma=0.25]:2)R)root; -Ploglik = 2.5\n")
    assert "L 0.75" in rows(cli, "propagate", network, "--from", "B", "--reverse")
    assert "BPP" in cli.error("dag", "propagate", cli.file("n.nwk", "(((B)H[&phi=0.3]),(H));"))


def test_a_uniform_task_needs_no_likely_time(cli):
    table = "task,min,mode,max,Duration Distribution,P(occur),predecessors\nA,2,,10,{},0.5,\n"
    assert risk(cli, cli.file("p.csv", table.format("uniform")))["mean"] == pytest.approx(
        3, abs=0.04
    )
    assert risk(cli, "p.csv", "--probability", "none")["mean"] == pytest.approx(6, abs=0.04)
    assert "no likely time" in cli.error("dag", "risk", cli.file("p.csv", table.format("pert")))


def test_the_sequence_ontology(cli):
    nx = pytest.importorskip("networkx")
    path = fetched("genometools/gtdata/obo_files/so.obo")[0]
    graph = nx.DiGraph()
    for stanza in path.read_text().split("\n\n"):
        if stanza.startswith("[Term]") and "is_obsolete: true" not in stanza:
            term, *parents = re.findall(r"^(?:id|is_a): (\S+)", stanza, re.M)
            graph.add_edges_from((term, parent) for parent in parents)
    wanted = {f"{term} {other}" for term in graph for other in nx.descendants(graph, term)}
    assert len(wanted) > 5000
    assert set(rows(cli, "ancestors", path, "--each").split("; ")) == wanted
