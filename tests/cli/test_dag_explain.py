"""Builds, and why they are slow."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

ROOT = Path(__file__).parents[2]
SEEDS = ROOT / "tests/fuzz/seeds"


def unpack(cli, seed, *names):
    for name, text in zip(names, (SEEDS / seed).read_text().split("\f"), strict=True):
        cli.file(name, text)
    return cli


@pytest.fixture
def ninja(cli):
    return unpack(cli, "ninja/app.txt", "build.ninja", ".ninja_log")


@pytest.fixture
def dbt(cli):
    (cli.folder / "target").mkdir()
    return unpack(cli, "dbt/build.txt", "target/manifest.json", "target/run_results.json")


def explain(cli, *arguments):
    result = cli.run("dag", "explain", *arguments, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout) | {"notes": result.stderr.decode()}


def edit(cli, name, old, new):
    cli.file(name, (cli.folder / name).read_text().replace(old, new))


@pytest.mark.parametrize("path", [".", "build.ninja", ".ninja_log"])
def test_a_ninja_build(ninja, path):
    found = explain(ninja, path, "--workers", "2")
    assert (found["work"], found["length"], found["finish"]) == (13, 6.5, 7)
    assert found["path"] == ["gen.h", "out/o/b.o", "app"]
    assert [task["can_save"] for task in found["critical"]] == [1, 1.5, 0.5]
    assert found["notes"].endswith("(see --target): 'check'\n")


def test_what_if_and_other_targets(ninja):
    found = explain(ninja, ".", "--what-if", "out/o/b.o=1", "--what-if", "gen extra.h=3")
    assert (found["length"], found["path"]) == (5.5, ["gen.h", "out/o/a.o", "app"])
    assert found["before"] == {"work": 13, "length": 6.5}
    assert explain(ninja, ".", "--target", "check")["length"] == 66.5
    assert "no target 'x'" in ninja.error("dag", "explain", ".", "--target", "x")
    assert "0 or more" in ninja.error("dag", "explain", ".", "--what-if", "app=-1")
    assert "at least 1" in ninja.error("dag", "explain", ".", "--workers", "0")
    assert ninja.out("dag", "descendants", ".", "b.c").split() == [
        "node",
        "out/o/b.o",
        "app",
        "lint",
        "check",
    ]


def test_includes_scopes_dyndep_and_windows(cli):
    (cli.folder / "state").mkdir()
    cli.file("rules.ninja", "rule r\r\n  command = x\r\nbuilddir = state\r\nv = lib\r\n")
    cli.file("sub.ninja", "v = inner\nbuild $v\\m.o: r m.c\n")
    cli.file(
        "build.ninja",
        "include rules.ninja\nsubninja sub.ninja\nbuild $v.o: r || u.dd\n  dyndep = u.dd\n",
    )
    cli.file(
        "state/.ninja_log", "# ninja log v7\n0\t2000\t1\tinner/m.o\ta\n0\t300\t1\tlib.o\ta\n7\t8"
    )
    assert explain(cli, ".")["length"] == 2
    cli.file("u.dd", "ninja_dyndep_version = 1\nbuild lib.o: dyndep | inner/m.o\n")
    assert explain(cli, ".")["path"] == ["inner/m.o", "lib.o"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("include build.ninja\n", "deeper than the limit"),
        ("include none.ninja\n", "line 1: there is no file 'none.ninja'"),
        ("build a: r\nbuild a: r\n", "line 2: several statements make 'a'"),
        ("build a$!: r\n", "a $ escapes nothing"),
        ("all: a.o\n", "expected a statement"),
        ("a = 0123456789\n" + "a = $a$a$a$a\n" * 30, "which is the limit"),
        ("build a: r b\nbuild b: r a\n", "a -> b -> a"),
    ],
)
def test_a_bad_manifest(cli, text, cause):
    assert cause in cli.error("dag", "levels", cli.file("build.ninja", text))


def test_missing_times_and_files(ninja):
    assert "input" in ninja.error("dag", "explain", ".", "--trace", ".ninja_log")
    edit(ninja, ".ninja_log", "\tapp\t", "\told\t")
    assert "so 0 counts, for 'app'" in explain(ninja, ".")["notes"]
    (ninja.folder / ".ninja_log").unlink()
    assert "run the build first" in ninja.error("dag", "explain", ".")
    (ninja.folder / "build.ninja").unlink()
    assert "neither Ninja's build.ninja" in ninja.error("dag", "explain", ".")


def test_the_trace_and_the_plot(ninja):
    explain(ninja, ".", "--workers", "2", "--trace", "t.json", "--plot", "p.svg")
    events = json.loads((ninja.folder / "t.json").read_text())["traceEvents"]
    assert {(x["name"], x["tid"], x["ts"], x["dur"]) for x in events if x["ph"] == "X"} == {
        ("gen.h", 1, 0, 10**6),
        ("c:x.o", 2, 0, 45 * 10**5),
        ("out/o/b.o", 1, 10**6, 5 * 10**6),
        ("out/o/a.o", 2, 45 * 10**5, 2 * 10**6),
        ("app", 1, 65 * 10**5, 5 * 10**5),
    }
    words = set(ElementTree.parse(ninja.folder / "p.svg").getroot().itertext())
    assert {"gen.h", "c:x.o"} <= words
    assert "headers" not in words


def test_our_own_build_has_the_graph_that_ninja_draws(cli):
    nx = pytest.importorskip("networkx")
    build = ROOT / "build"
    if not (shutil.which("ninja") and (build / ".ninja_log").exists()):
        pytest.skip("there is no build by Ninja")
    drawn = subprocess.check_output(["ninja", "-C", build, "-t", "graph"], text=True)
    files = dict(re.findall(r'^"(\w+)" \[label="(.*)"\]$', drawn, re.M))
    log = [line.split("\t") for line in (build / ".ninja_log").read_text().splitlines()[1:]]
    times = {name: (int(end) - int(start)) / 1000 for start, end, _, name, _ in log}
    graph = nx.DiGraph()
    for u, v, more in re.findall(r'^"(\w+)" -> "(\w+)"(.*)', drawn, re.M):
        graph.add_edge(u, v, weight=0 if "phony" in more else times.get(files.get(v), 0))
    assert explain(cli, build)["length"] == pytest.approx(nx.dag_longest_path_length(graph))


def test_a_dbt_build_waits_for_its_tests(dbt):
    found = explain(dbt, ".")
    names = [name.split(".")[-1] for name in found["path"]]
    assert (found["work"], found["length"], names) == (
        20.25,
        12.25,
        ["raw", "stg", "both", "sums", "mart"],
    )
    assert explain(dbt, "target", "--what-if", "both=0")["length"] == 10.5
    edit(dbt, "target/run_results.json", '"build"', '"run"')
    assert explain(dbt, "target/run_results.json")["length"] == 9
    edit(dbt, "target/run_results.json", '"run"', '"generate"')
    assert "builds no model" in explain(dbt, "target")["notes"]
    edit(dbt, "target/run_results.json", "p.side", "p.gone")
    assert "of another run" in dbt.error("dag", "explain", "target")


def test_any_graph(cli):
    found = explain(cli, cli.file("g.edges", "s a 2\na t 3\ns t 4\n"), "--workers", "1")
    assert (found["work"], found["length"], found["finish"], found["path"]) == (9, 5, 9, [*"sat"])
    assert [(x["task"], x["can_save"]) for x in found["critical"]] == [("s -> a", 1), ("a -> t", 1)]
    assert explain(cli, "g.edges", "--what-if", "a->t=1")["path"] == ["s", "t"]
    plan = cli.file("p.csv", "task,duration,predecessors\nA,4,\nB,6,A SS+50%\nM,0,B\n")
    assert explain(cli, plan)["path"] == ["A", "B", "M"]
    assert explain(cli, plan, "--what-if", "A=2")["length"] == 7
    assert "a -> b -> a" in cli.error("dag", "explain", cli.file("c.edges", "a b 1\nb a 1\n"))


def test_hooks_come_before_and_after_all_else(dbt):
    hooks = [f"operation.p.p-on-run-{x}" for x in ("start-0", "end-0", "end-1")]
    edit(
        dbt,
        "target/manifest.json",
        '"nodes": {',
        '"nodes": {' + "".join(f'"{x}": {{}}, ' for x in hooks),
    )
    runs = "".join(f'{{"unique_id": "{x}", "execution_time": 10}}, ' for x in hooks)
    edit(dbt, "target/run_results.json", '"results": [', '"results": [' + runs)
    assert explain(dbt, "target")["length"] == 42.25


def test_a_change_needs_a_task(ninja):
    assert "such as 'gen.h'" in ninja.error("dag", "explain", ".", "--what-if", "headers=0")
    assert explain(ninja, ".", "--what-if", "b.o=0")["length"] == 5
