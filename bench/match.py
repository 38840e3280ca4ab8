"""Times multi-pattern search beside Hyperscan, ahocorasick-rs, daachorse and ripgrep.

Every program lists all overlapping matches, after a check that they agree. bench_match times
warpcomb and Hyperscan in C++.
"""

import gzip
import json
import random
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from common import (
    ALL_CORES,
    OURS,
    make_parser,
    median_seconds,
    read_genomes,
    require,
    score,
    wants_gpu,
)
from warpcomb import match


class Case(NamedTuple):
    name: str
    text: Path
    patterns: Path


def write_cases(data: Path, folder: Path, quick: bool) -> list[Case]:
    size, scale = (500_000, 50) if quick else (None, 1)
    prose, genome = folder / "prose", folder / "genome"
    prose.write_bytes(gzip.decompress((data / "usr/share/dictd/gcide.dict.dz").read_bytes())[:size])
    bases = read_genomes(data, "E.Coli")[:size]
    genome.write_bytes(bases)
    words = (data / "usr/share/dict/american-english").read_bytes().split()
    words = [word for word in words if len(word) >= 4]
    starts = random.Random(20).sample(range(len(bases) - 20), 10_000 // scale)
    lists = [
        ("10 words", prose, random.Random(10).sample(words, 10)),
        ("1k words", prose, random.Random(1000).sample(words, 1000)),
        ("100k words", prose, random.Random(100_000).sample(words, 100_000 // scale)),
        ("10k 20-mers", genome, list(dict.fromkeys(bases[at : at + 20] for at in starts))),
    ]
    for name, _, patterns in lists:
        (folder / name).write_bytes(b"\n".join(patterns) + b"\n")
    return [Case(name, text, folder / name) for name, text, _ in lists]


def measure(case: Case, runs: int, gpu_bytes: int) -> dict[str, Any]:
    command = ["bench_match", case.text, case.patterns, str(runs), str(gpu_bytes)]
    return json.loads(subprocess.check_output(command))


def time_python_peers(case: Case, matches: int, runs: int) -> dict[str, float]:
    """Their time less what Python takes to make and free as many tuples of new integers."""
    import ahocorasick_rs
    import daachorse

    text, patterns = case.text.read_bytes(), case.patterns.read_bytes().split()
    searches: dict[str, list[Callable[[], list[Any]]]] = {"ahocorasick-rs": [], "daachorse": []}
    for form in (ahocorasick_rs.Implementation.DFA, ahocorasick_rs.Implementation.ContiguousNFA):
        automaton = ahocorasick_rs.BytesAhoCorasick(patterns, implementation=form)
        searches["ahocorasick-rs"].append(
            lambda a=automaton: a.find_matches_as_indexes(text, overlapping=True)
        )
    double_array = daachorse.DoubleArrayAhoCorasick(patterns)
    searches["daachorse"].append(lambda: double_array.find_overlapping(text))
    numbers = range(1000, 1000 + matches)
    overhead = median_seconds(lambda: list(zip(numbers, numbers, numbers, strict=True)), runs)
    for name, calls in searches.items():
        require(len(calls[0]()) == matches, f"{name} disagrees")
    return {
        name: min(median_seconds(call, runs) for call in calls) - overhead
        for name, calls in searches.items()
    }


def bench_cpu(case: Case, runs: int, peers: bool) -> None:
    ours = measure(case, 3 * runs, 0)
    theirs = {"Hyperscan": ours["hyperscan"]}
    if peers:
        theirs |= time_python_peers(case, ours["matches"], runs)
    size = case.text.stat().st_size / 1e6
    times = {OURS: ours["ours"], ALL_CORES: ours["all_cores"], **theirs}
    score("cpu", case.name, {who: size / seconds for who, seconds in times.items()})
    builds = {OURS: ours["build"] * 1e3, "Hyperscan": ours["hyperscan_build"] * 1e3}
    score("cpu", f"building {case.name}", builds)
    print(f"{case.name}: {ours['matches']} matches, {ours['engine']}")
    print(
        f"  MB/s: ours {size / ours['ours']:.0f} (automaton alone {size / ours['automaton']:.0f}, "
        f"all cores {size / ours['all_cores']:.0f})",
        *(f"{name} {size / seconds:.0f}" for name, seconds in theirs.items()),
        f"ratio {min(theirs.values()) / ours['ours']:.2f}",
        sep=", ",
    )
    print(
        f"  build: {ours['build'] * 1e3:.2f} ms, {ours['memory'] / 1e6:.2f} MB; "
        f"Hyperscan {ours['hyperscan_build'] * 1e3:.0f} ms, "
        f"ratio {ours['hyperscan_build'] / ours['build']:.0f}",
        flush=True,
    )


def bench_command(case: Case, runs: int) -> None:
    out = case.text.with_name("out")

    def run(*command: str) -> None:
        with out.open("wb") as file:
            subprocess.run([*command, "-f", case.patterns, case.text], stdout=file, check=True)

    peer = median_seconds(lambda: run("rg", "-aFob", "--no-config"), runs)
    wanted = [line.split(b":")[0] for line in out.read_bytes().splitlines()]
    command = ("warpcomb", "match", "--kind", "leftmost-first", "--device", "cpu", "--threads", "1")
    ours = median_seconds(lambda: run(*command), runs)
    require(
        wanted == [row.split(b"\t")[1] for row in out.read_bytes().splitlines()[1:]], "rg disagrees"
    )
    score("cpu", f"the command, {case.name}", {OURS: ours, "ripgrep": peer})
    print(
        f"whole command, {case.name}, one thread: {ours:.2f} s, "
        f"rg {peer:.2f} s, ratio {peer / ours:.2f}"
    )


def bench_million(case: Case, count: int) -> None:
    text = case.text.read_bytes()
    patterns = [text[at : at + 20] for at in random.Random(1).sample(range(len(text) - 20), count)]
    started = time.perf_counter()
    dictionary = match.Dictionary(patterns)
    built = time.perf_counter() - started
    require(dictionary.count(text).min() >= 1, "a pattern cut from the text is missing")
    rate = (
        len(text)
        / 1e6
        / median_seconds(lambda: dictionary.search(text, device="cpu", threads=1), 3)
    )
    print(
        f"{count} 20-mers: built in {built:.1f} s, "
        f"{dictionary.memory_bytes / 1e6:.0f} MB, {rate:.0f} MB/s"
    )


def bench_gpu(case: Case, runs: int, size: int) -> None:
    ours = measure(case, runs, size)
    rate = {way: ours["bytes"] / 1e9 / ours[way] for way in ("resident", "from_host", "all_cores")}
    for name, way in ((case.name, "resident"), (f"{case.name}, from the host", "from_host")):
        score("gpu", name, {OURS: rate[way], ALL_CORES: rate["all_cores"]})
    rates = (f"{way} {value:.1f}" for way, value in rate.items())
    print(f"GPU, {case.name}, {ours['bytes'] / 1e9:.1f} GB; GB/s: {', '.join(rates)}", flush=True)


def main() -> None:
    arguments = make_parser(__doc__).parse_args()
    runs = 1 if arguments.quick else 5
    with tempfile.TemporaryDirectory() as folder:
        cases = write_cases(arguments.data, Path(folder), arguments.quick)
        if arguments.only != "gpu":
            for case in cases:
                bench_cpu(case, runs, not arguments.no_peers)
            if not arguments.no_peers:
                bench_command(cases[2], runs)
            bench_million(cases[3], 1000 if arguments.quick else 1_000_000)
        if wants_gpu(arguments):
            for case, size in zip(cases, (2e9, 2e9, 5e8, 2e9), strict=True):
                bench_gpu(case, runs, 1 if arguments.quick else int(size))


if __name__ == "__main__":
    main()
