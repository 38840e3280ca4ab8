"""Whole commands on a file of a usual size and on one ten times as large: CPU time and memory."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

RANDOM = np.random.default_rng(1)


def bases(count: int) -> str:
    return RANDOM.choice(np.frombuffer(b"ACGT", np.uint8), count).tobytes().decode()


def parents(count: int) -> Iterable[tuple[int, int]]:
    return enumerate((RANDOM.random(count) * np.arange(1, count + 1)).astype(int).tolist(), 1)


def table(rows: int, columns: int) -> str:
    lines = (
        ",".join(map(str, row)) for row in RANDOM.normal(size=(rows, columns)).round(4).tolist()
    )
    return "\n".join([",".join(f"c{j}" for j in range(columns)), *lines])


def workflow(count: int) -> str:
    tasks = [{"name": f"t{i}", "parents": [f"t{p}"], "runtime": 1} for i, p in parents(count)]
    return json.dumps({"workflow": {"tasks": [{"name": "t0"}, *tasks]}})


def psplib(count: int) -> str:
    links = "".join(f"{i} 1 1 {i + 1}\n" for i in range(1, count)) + f"{count} 1 0\n"
    times = "".join(f"{i} 1 3\n" for i in range(1, count + 1))
    return f"PRECEDENCE RELATIONS:\njob\n{links}***\nREQUESTS/DURATIONS:\njob\n{times}***\n"


# A name, the usual size, the command, and the file of a size.
CASES: list[tuple[str, int, str, Callable[[int], str]]] = [
    (
        "FASTA letters",
        10**7,
        "approx -p GATTACAGATTACAGG -k 2",
        lambda n: ">a\n" + (bases(80_000) + "\n") * (n // 80_000),
    ),
    (
        "FASTQ reads",
        10**5,
        "approx -p GATTACAGATTACAGG -k 2",
        lambda n: f"@r\n{bases(99)}\n+\n{'I' * 99}\n" * n,
    ),
    (
        "patterns",
        10**4,
        "match /dev/null -f",
        lambda n: "".join(bases(20) + "\n" for _ in range(n)),
    ),
    ("table rows", 10**5, "pca", lambda n: table(n, 8)),
    ("table columns", 10**4, "pca --components 2", lambda n: table(20, n)),
    ("rows to cluster", 10**5, "cluster -c 3 --iterations 20", lambda n: table(n, 4)),
    (
        "Matrix Market entries",
        10**6,
        "svd",
        lambda n: (
            f"%%MatrixMarket matrix array real general\n{n // 4} 4\n"
            + "1.5\n2\n-7\n3\n1\n" * (n // 5)
        ),
    ),
    (
        "edges",
        10**5,
        "dag schedule --format edges",
        lambda n: "".join(f"n{p} n{i} 2\n" for i, p in parents(n)),
    ),
    (
        "tasks",
        10**5,
        "dag schedule --format tasks",
        lambda n: (
            "id,duration,predecessors\nt0,1,\n"
            + "".join(f"t{i},2,t{p} SS+1\n" for i, p in parents(n))
        ),
    ),
    (
        "predecessors of one task",
        10**5,
        "dag critical --format tasks",
        lambda n: (
            "id,duration,predecessors\n"
            + "".join(f"t{i},1,\n" for i in range(n))
            + "z,1,"
            + " ".join(f"t{i}" for i in range(n))
        ),
    ),
    (
        "DOT edges",
        10**4,
        "dag critical --format dot",
        lambda n: "digraph {" + "".join(f"{p}->{i};" for i, p in parents(n)) + "}",
    ),
    ("PSPLIB jobs", 10**4, "dag critical --format psplib", psplib),
    (
        "STG tasks",
        10**4,
        "dag critical --format stg",
        lambda n: f"{n - 1}\n0 0 0\n" + "".join(f"{i} 2 1 {p}\n" for i, p in parents(n)),
    ),
    ("WfCommons tasks", 10**4, "dag critical --format wfcommons", workflow),
    (
        "Newick levels",
        10**5,
        "dag critical --format newick",
        lambda n: "(" * n + "a" + ",b:1):1" * n,
    ),
]


def measure(words: str, path: Path) -> tuple[float, float]:
    """Return the seconds and megabytes. A child of this process would count its memory too."""
    command = ["warpcomb", *words.split(), str(path), "--threads", "1", "--device", "cpu"]
    timed = ["/usr/bin/time", "-f", "%U %S %M %x", *command, "--output", os.devnull]
    report = subprocess.run(timed, capture_output=True, text=True, check=False).stderr
    user, system, kilobytes, status = map(float, report.splitlines()[-1].split())
    if status > 1:
        raise SystemExit(report)
    return user + system, kilobytes / 1e3


def main() -> None:
    divisor = 100 if "--quick" in sys.argv else 1
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "input"
        for name, usual, words, make in CASES:
            figures = []
            for size in (usual // divisor, 10 * usual // divisor):
                path.write_text(make(size))
                figures.append("{:.2f} s, {:.0f} MB".format(*measure(words, path)))
            print(f"| {usual // divisor:,} {name} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main()
