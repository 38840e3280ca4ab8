"""What the benchmarks share."""

import argparse
import gzip
import os
import resource
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import warpcomb
from threadpoolctl import threadpool_limits

# The file in which the scoreboard gathers figures, and the two names that are no peer's.
SCORES = "WARPCOMB_SCORES"
OURS = "ours"
ALL_CORES = "all cores"


def score(device: str, case: str, figures: dict[str, float]) -> None:
    """Report figures in the unit of the case's row in rows.py. NaN was not measured."""
    with open(os.environ.get(SCORES, os.devnull), "a") as file:
        file.writelines(f"{device}\t{case}\t{who}\t{x}\n" for who, x in figures.items() if x == x)


def read_genomes(folder: Path, species: str = "*") -> bytes:
    """Join the references. Ambiguity codes are dropped, since Sassy's fastest mode has none."""
    paths = sorted(folder.glob(f"usr/share/doc/ragout/examples/{species}/references/*.fasta.gz"))
    if not paths:
        raise SystemExit(f"no genomes in {folder}")
    lines = (line for path in paths for line in gzip.decompress(path.read_bytes()).splitlines())
    text = b"".join(line for line in lines if not line.startswith(b">")).upper()
    return text.translate(None, bytes(set(range(256)) - set(b"ACGT")))


def median_seconds(call: Callable[[], object], runs: int) -> float:
    times = []
    for _ in range(runs + 1):
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return statistics.median(times[1:])


def best_seconds(call: Callable[[], object], patience: float) -> float:
    """The least time of a call, repeated for `patience` seconds, and twice if it is quick."""
    times: list[float] = []
    while sum(times) <= patience or (len(times) < 2 and sum(times) < 0.5):
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return min(times)


def cpu_seconds_in_turns(calls: Mapping[str, Callable[[], object]], runs: int) -> dict[str, float]:
    """The median CPU time of each call, with its child processes, for work on one thread.

    They take turns, so that a busy spell of the machine slows all alike.
    """

    def now() -> float:
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    times: dict[str, list[float]] = {name: [] for name in calls}
    with threadpool_limits(1):
        for _ in range(runs + 1):
            for name, call in calls.items():
                started = now()
                call()
                times[name].append(now() - started)
    return {name: statistics.median(each[1:]) for name, each in times.items()}


def require(condition: bool, what: str) -> None:
    if not condition:
        raise SystemExit(f"wrong answer: {what}")


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder in which ./dev bench unpacks its texts")
    parser.add_argument("--quick", action="store_true", help="only check that it runs")
    parser.add_argument("--no-peers", action="store_true", help="leave out the Python peers")
    parser.add_argument("--only", choices=["cpu", "gpu"])
    return parser


def _blas_kernels() -> dict[str, str]:
    """Gives the peer the kernels that warpcomb names; an old OpenBLAS would choose slower ones."""
    facts = Path("/proc/cpuinfo").read_text().split()
    if "avx512vl" in facts:
        return {"OPENBLAS_CORETYPE": "SkylakeX"}
    return {"OPENBLAS_CORETYPE": "Haswell"} if {"GenuineIntel", "avx2"} <= set(facts) else {}


def run_native(program: str, arguments: argparse.Namespace) -> None:
    flags = ["--quick"] * arguments.quick + [f"--only-{arguments.only}"] * bool(arguments.only)
    settings = {**_blas_kernels(), **os.environ, "OPENBLAS_NUM_THREADS": "1"}
    subprocess.run([program, *flags], check=True, env=settings)


def wants_gpu(arguments: argparse.Namespace) -> bool:
    if arguments.only == "cpu":
        return False
    gpu = warpcomb.devices()[1]
    if not gpu.usable:
        print(f"GPU skipped: {gpu.description}")
    return gpu.usable
