"""What the benchmarks share."""

import argparse
import gzip
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import warpcomb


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


def wants_gpu(arguments: argparse.Namespace) -> bool:
    if arguments.only == "cpu":
        return False
    gpu = warpcomb.devices()[1]
    if not gpu.usable:
        print(f"GPU skipped: {gpu.description}")
    return gpu.usable
