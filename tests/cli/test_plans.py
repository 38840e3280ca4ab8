"""Task tables as planning programs export them, and as people type them."""

import csv
import io
import json
import random
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest

CASES = Path(__file__).parents[1] / "cases" / "graphs"
TASKS = "id,duration,predecessors\n"


def ask(cli, question, name, *options):
    result = cli.run("dag", question, name, "--json", *options)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout), result.stderr.decode()


@pytest.mark.parametrize(
    ("name", "length", "path", "note"),
    [
        ("summary_by_wbs.csv", 16, "2 3 5 6 7", "'WBS'"),
        ("summary_by_parent.csv", 16, "2 3 5 6 7", "'parent'"),
        ("summary_by_level.csv", 16, "2 3 5 6 7", ""),
        ("inactive_task.csv", 11, "1 3 4", "inactive, line 3"),
        ("start_no_earlier_than.csv", 10, "1 3 4", "'Constraint Type', 'Constraint Date'"),
        ("unique_id_first.csv", 16, "1 3 4", ""),
        ("two_lag_columns.csv", 12, "A C", ""),
        ("link_type_in_words.csv", 5, "A", ""),
        ("predecessor_details.csv", 14, "A1000 A1010 A1020", ""),
        ("unit_column.csv", 11, "A C", "5 days a week"),
        ("blank_duration.csv", 6, "A C D", "blank, and counts as 0, for 'B'"),
        ("mixed_units.csv", 13.5, "1 2 3", "times are in days"),
        ("percent_lag.csv", 6, "1 2", ""),
        ("ganttproject_links.csv", 10, "0 1 2", ""),
        ("row_number_links.csv", 12, "Survey Dig Pour", "their number"),
        ("successors.csv", 8, "A B D", ""),
        ("plan-subtotals.csv", 3, "B", "'Subtotal', 'Subtotal 2', 'Total'"),
        ("plan-all-hands.csv", 5, "All hands training", ""),
        ("plan-lag-column.csv", 10, "A B", ""),
    ],
)
def test_cases(cli, name, length, path, note):
    found, notes = ask(cli, "critical", CASES / name)
    assert (found["length"], " ".join(found["path"])) == (length, path)
    assert note in notes if note else not notes


@pytest.mark.parametrize(
    ("text", "length", "options"),
    [
        (TASKS + "A,1w 2d,\nB,1d4h,A\n", 8.5, ""),
        (TASKS + "A,1 wk,\nB,5 hrs,A\n", 6.5, "--hours-per-day 10 --days-per-week 6"),
        (TASKS + "A,1:30,\nB,0:45:00,A\n", 2.25, ""),
        (TASKS + "A,1 days 02:00:00,\nB,0 days 01:30:00,A\n", 27.5, ""),
        (TASKS + "A,PT8H0M0S,\nB,PT4H30M,A\n", 12.5, ""),
        (TASKS + "A,1 ewk,\nB,12 ehrs,A\n", 7.5, ""),
        (TASKS + "A,90 min,\nB,2 h,A\n", 210, "--unit minutes"),
        (TASKS + "A,5,\nB,3,A FS+16h\n", 10, "--unit days"),
        (TASKS + "A,10d,\nB,5d,A FS-20%\n", 13, ""),
        (TASKS + "A,5,\nB,5,A (start-to-start +2)\n", 7, ""),
        (TASKS + "A,5,\nB,5,A: FS -1\n", 9, ""),
        ("id,Duration (hours),predecessors\n1,5,\n2,3,1FS+2 days\n", 24, ""),
        ("id,duration,predecessors,type,lead\nA,5,,,\nB,4,,,\nC,3,A;B,FS;SS,1\n", 7, ""),
        ("id,duration,predecessors,lead,type\nA,5,,Ann,work\nB,4,A,Bo,test\n", 9, ""),
        ("id,duration,predecessors,successors\nA,1,,B\nB,2,A,C\nC,4,,\n", 7, ""),
        ("id,duration,predecessors,,\nA,1,,,\nB,2,A,,\n\nSource: the site office,,,,\n", 3, ""),
        ("Name,Duration,Predecessors\nTest,1,\n,,\nTest,2,1\nShip,4,3\n", 7, ""),
        ("Name,ID,Duration,Predecessors\nDig,7,1,\nPour,9,2,7\n", 3, ""),
        ("Nr;Dauer;Vorgänger\n1;2 Tage;\n2;1 Woche;1AA+1 Tag\n", 6, "--predecessors Vorgänger"),
        (
            "ID,Name,Duration,Predecessors\n0,A,5,\n1,B,3,0-SS>P-1D\n\n\nID,Name,Role\n0,Ann,x\n",
            5,
            "",
        ),
        ("ID,Name,Duration,Predecessors\n1,All,9d,\n2,   A,2d,\n3,   B,3d,2\n4,End,1d,1\n", 6, ""),
        (TASKS + "1,,\n1.1,2,\n1.2,3,1.1\n2,1,1\n", 6, ""),
        (TASKS + "1,5,\n1.5,3,1\n", 8, ""),
        ("ID,WBS,Duration,Predecessors\n1,1,2,\n2,1.1,3,1\n", 5, "--outline none"),
        (
            "Activity ID,Activity Name,Original Duration(d),Predecessors,WBS,Activity Type\n"
            "Site works,,30,,,\nA1,Dig,4,,1,Task Dependent\nA2,Pour,3,A1,1.1,Task Dependent\n"
            "A3,Manage,30,A1,1,Level of Effort\n",
            7,
            "",
        ),
        ("Task,Duration,Predecessor,Other predecessors\nA,2,,\nB,3,,\nC,4,A,B\n", 7, ""),
        ("Task,Duration,Dependencies,External dependencies\nA,2,,a permit\nB,3,A,\n", 5, ""),
        ("Task,Duration,FS Predecessors,SS Predecessors\nA,2,,\nB,3,,A\n", 3, ""),
        ("Task,Est. Duration,Weight,Predecessors\nA,2,40,\nB,3,60,A\n", 5, ""),
        ("Task,Duration,Predecessors,Lag (%)\nA,4,,\nB,2,A,50\n", 8, ""),
        ("Step,Duration (mm:ss),After\nMix,01:30,\nBake,00:45,Mix\n", 2.25, ""),
        ("Task,Duration,After,Inactive\nA,2,,No\nB,30,A,Yes\nC,1,A,\n", 3, ""),
        ("ID,Task Level,Duration,After\n1,1,2,\n2,1,5,1\n3,2,2,\n4,2,3,3\n5,1,4,4\n", 11, ""),
        ("ID,Code,Duration,After\n1,1,2,\n2,2,5,1\n3,2.1,2,\n4,2.2,3,3\n5,3,4,4\n", 11, ""),
        (TASKS + "1,1,0\n2,2,0\n3,1,1 and 2\n4,1,\"['1', '3']\"\n", 4, ""),
        ("Activity,Start Node,End Node,Duration\nA,1,2,2\nB,2,3,3\n", 5, ""),
        (TASKS + "load,1,\nsum,1,\nreport,2,load sum\n", 3, ""),
    ],
)
def test_plans_as_people_write_them(cli, text, length, options):
    assert ask(cli, "critical", cli.file("p.csv", text), *options.split())[0]["length"] == length


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ((CASES / "relationships_only.csv").read_text(), "no column has the tasks' durations"),
        ((CASES / "lag_in_hours.csv").read_text(), "line 3: '16h' is in hours"),
        ((CASES / "plan-lag-weeks.csv").read_text(), "give that to --unit"),
        (TASKS + "A,2w,\nB,3m,A\n", "minutes or months"),
        ("Task,Hours,Minutes,After\nA,1,15,\n", "--node-weight one of 'Hours', 'Minutes'"),
        (TASKS + "A,50%,\n", "not a number or a time"),
        (TASKS + "A,2,\nB,3,A\nTotal,9,\n", "line 4: 'Total' could be a summary"),
        (TASKS + "Project X,12,\nA,2,\nB,3,A\nC,3,B\nD,1,C\n", "line 2: 'Project X' could be"),
        ("Unique ID,Duration,Predecessors\n2,1,\n1,5,\n3,1,1\n", "--links-by"),
        ("ID,WBS,Duration,Predecessors\n1,1,2,\n2,1.1,3,\n", "a summary task or a task"),
        ("ID,Outline Level,Duration,Predecessors\n1,1,2,\n2,2,3,1\n", "its own summary task"),
        ("ID,Outline Level,Duration,Predecessors\n1,1,2,\n2,x,3,\n", "line 3: 'x' in"),
        ("id,parent,duration,predecessors\n1,2,,\n2,1,,\n", "has a loop"),
        ("id,summary,duration,predecessors\n1,Yes,5,\n2,No,2,1\n", "no column says which tasks"),
        ("id,duration,predecessors,lag\nA,1,,2\n", "a lag, and no link"),
        ("Aufgabe,Dauer,Vorgänger\nA,1 Tag,\n", "--predecessors"),
    ],
)
def test_doubts_are_named(cli, text, cause):
    assert cause in cli.error("dag", "critical", cli.file("p.csv", text))


def test_risk_takes_only_estimates_of_time(cli):
    assert "--spread" in cli.error("dag", "risk", CASES / "risk_crew_columns.csv")
    found, notes = ask(cli, "risk", CASES / "risk_header_units.csv")
    assert found["mean"] == pytest.approx(31 / 3, abs=0.15)
    assert "'optimistic (hours)', 'duration (days)', 'pessimistic (hours)'" in notes
    named = ["--estimates", "minimum crew,duration,maximum crew"]
    assert ask(cli, "risk", CASES / "risk_crew_columns.csv", *named)[0]["mean"] > 16


def random_plan(draw):
    """Rows of (id, ancestors, duration, links), where a link is (id, type, lag)."""
    rows, open_rows = [], []
    for i in range(draw.randint(5, 40)):
        while open_rows and open_rows[-1] != i - 1 and draw.random() < 0.3:
            open_rows.pop()
        others = [j for j in draw.sample(range(i), min(i, 2)) if j not in open_rows]
        links = [
            (j, draw.choice(["FS", "FS", "SS", "FF", "SF"]), draw.randint(-2, 3)) for j in others
        ]
        rows.append((i, [*open_rows], draw.randint(0, 9), links))
        open_rows += [i] * (draw.random() < 0.3)
    return rows


def schedule_plainly(rows):
    """Each task obeys its own links and those of its summaries, which span their tasks."""
    summaries = {j for _, ancestors, _, _ in rows for j in ancestors}
    spans = {}
    for i, ancestors, duration, _ in rows:
        if i in summaries:
            continue
        start = 0
        for j, kind, lag in (link for row in [i, *ancestors] for link in rows[row][3]):
            start = max(start, spans[j][kind[0] == "F"] + lag - duration * (kind[1] == "F"))
        for j in [i, *ancestors]:
            first, last = spans.get(j, (start, start + duration))
            spans[j] = min(first, start), max(last, start + duration)
    return spans


@pytest.mark.parametrize("seed", range(30))
def test_summary_tasks_hand_down_their_links(cli, seed):
    rows = random_plan(random.Random(seed))
    text = "ID,Outline Level,Duration,Predecessors\n" + "".join(
        f"{i},{len(ancestors) + 1},{duration},{';'.join(f'{j}{k}{lag:+}' for j, k, lag in links)}\n"
        for i, ancestors, duration, links in rows
    )
    found = ask(cli, "schedule", cli.file("p.csv", text))[0]
    spans = schedule_plainly(rows)
    assert [(row["node"], row["earliest_start"], row["earliest_finish"]) for row in found] == [
        (str(i), *spans[i]) for i in range(len(rows))
    ]


def test_two_long_phases_are_joined_by_one_link(cli):
    lines = ["ID,Outline Level,Duration,Predecessors"]
    for phase in "ab":
        lines += [f"{phase},1,,{'a' * (phase == 'b')}", f"{phase}0,2,1,"]
        lines += [f"{phase}{i},2,1,{phase}{i - 1}" for i in range(1, 5000)]
    found = ask(cli, "critical", cli.file("p.csv", "\n".join(lines)))[0]
    assert (found["length"], found["edges"]) == (10000, 9999)


def test_names_come_back_whole(cli):
    ask(cli, "critical", CASES / "plan-backslash.csv", "--dot", "g.dot")
    assert ask(cli, "critical", "g.dot")[0]["path"] == ["src\\a.c", "obj\\a.o"]
    table = cli.out("dag", "schedule", CASES / "plan-quote.csv")
    names = [row[0] for row in csv.reader(io.StringIO(table), delimiter="\t")]
    assert names == ["node", '"Go live', "review"]


def draw(cli, name):
    ask(cli, "schedule", name, "--plot", "p.svg")
    picture = ET.parse(cli.folder / "p.svg")
    bars = [each.get("fill") for each in picture.findall(".//{*}rect")[1:]]
    return [each.text for each in picture.findall(".//{*}text")], bars


def test_the_gantt_chart(cli):
    assert draw(cli, CASES / "two_critical_chains.csv")[1] == ["#d55e00"] * 4
    texts, bars = draw(cli, CASES / "long_names.csv")
    assert texts[-3:] == ["Compile the vectors", "Compile the matrix", "Archive"]
    assert bars == ["#d55e00", "#0072b2", "#d55e00"]
    assert {"time, in days", "1 Design", "7 Handover"} <= set(
        draw(cli, CASES / "summary_by_level.csv")[0]
    )
    names = [f"{'x' * 60}{word}{'y' * 60}" for word in ("north", "south")]
    first, second = draw(cli, cli.file("p.csv", TASKS + "".join(f"{n},1,\n" for n in names)))[0][
        -2:
    ]
    assert ("north" in first, "south" in second, len(first) < 50) == (True, True, True)
