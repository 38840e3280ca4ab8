"""match's jobs on one thread: columns, single strings, whole commands, and lists of every kind.

--logs names a folder of real logs, such as a copy of Loghub. Otherwise the prose stands in.
"""

import gzip
import os
import random
import re
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ahocorasick_rs import AhoCorasick, BytesAhoCorasick, MatchKind
from common import best_seconds, cpu_seconds_in_turns, make_parser, require
from warpcomb.match import Dictionary

from match import Case, measure

Calls = dict[str, Callable[[], object]]
ADDRESS = rb"\b\d+\.\d+\.\d+\.\d+\b"
DOMAIN = rb"\b(?:[a-z0-9-]+\.)+(?:com|net|org|edu)\b"


def compare(job: str, calls: Calls, runs: int, unit: str = "ms", scale: float = 1e3) -> None:
    (_, ours), (peer, theirs) = cpu_seconds_in_turns(calls, runs).items()
    times = f"{scale * ours:.4g} {unit} | {peer} {scale * theirs:.4g}"
    print(f"| {job} | {times} | {theirs / ours:.2f} |", flush=True)


def time_columns(what: str, rows: list[str], words: list[str], runs: int) -> None:
    """Both sides build their automaton in each call."""
    os.environ["POLARS_MAX_THREADS"] = "1"
    import polars

    column, texts = polars.Series(rows), ["#"] * len(words)
    ours = partial(Dictionary, words, kind="leftmost-first")
    jobs: dict[str, Calls] = {
        "contains": {
            "ours": lambda: ours().contains(column, threads=1),
            "Polars": lambda: column.str.contains_any(words),
        },
        "replace": {
            "ours": lambda: ours().replace(column, texts, threads=1),
            "Polars": lambda: column.str.replace_many(words, texts, leftmost=True),
        },
    }
    for job, calls in jobs.items():
        require(calls["ours"]().equals(calls["Polars"]()), job)
        compare(f"`{job}`, 2,000 words, in lines of {what}", calls, runs)


def time_single_strings(rows: list[str], words: list[str], runs: int) -> None:
    ours, peer = Dictionary(words), AhoCorasick(words)
    for job, call in {"search": ours.search, "contains": ours.contains}.items():
        calls: Calls = {
            "ours": lambda call=call: [call(row) for row in rows],
            "ahocorasick-rs": lambda: [peer.find_matches_as_indexes(row) for row in rows],
        }
        compare(f"`{job}`, one line a call", calls, runs, "ns", 1e9 / len(rows))


def time_commands(logs: bytes, folder: Path, scale: int, runs: int) -> None:
    chance, lines = random.Random(1), logs.splitlines(keepends=True)
    with (folder / "large").open("wb", buffering=0) as large:  # In small writes, as a log grows.
        for _ in range(max(1, 900_000_000 // scale // len(logs))):
            large.writelines(logs[at : at + (128 << 10)] for at in range(0, len(logs), 128 << 10))
    for i in range(20_000 // scale):
        (folder / f"small/{i // 100}").mkdir(parents=True, exist_ok=True)
        first = chance.randrange(len(lines))
        (folder / f"small/{i // 100}/{i}").write_bytes(
            b"".join(lines[first : first + chance.randrange(1, 80)])
        )
    (folder / "ten").write_bytes(b"\n".join(draw("addresses", 10, logs, [])))

    def run(*command: str) -> bytes:
        return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=False).stdout

    for job, options in {
        "one rare word": "-F Dagstuhl large",
        "one common word, with line numbers": "-Fn PacketResponder large",
        "10 addresses": "-F -f ten large",
        "20,000 small files": "-Fn error small",
    }.items():
        ours = partial(run, "warpcomb", "match", "--threads", "1", "-r", *options.split())
        peer = partial(run, "rg", "-j1", "--no-config", "--no-ignore", *options.split())
        require(sorted(ours().splitlines()) == sorted(peer().splitlines()), job)
        compare(f"the command, {job}", {"ours": ours, "ripgrep": peer}, runs)
    starts: Calls = {
        "ours": partial(run, "warpcomb", "match", "-F", "x", os.devnull),
        "grep": partial(run, "grep", "-F", "x", os.devnull),
    }
    compare("the command's start", starts, 10 * runs)


def draw(kind: str, count: int, logs: bytes, words: list[bytes]) -> list[bytes]:
    """Up to a twentieth of the addresses and domains are the logs' own."""
    chance = random.Random(count)
    pick = chance.choice
    make = {
        "words": lambda: pick(words) + (pick(words) if count > len(words) else b""),
        "addresses": lambda: b".".join(b"%d" % chance.randrange(1, 255) for _ in range(4)),
        "domains": lambda: (
            pick([b"", b"www."])
            + (pick(words) + pick([b"", pick(words)])).lower()
            + pick([b".com", b".net", b".ru"])
        ),
        "hashes": lambda: b"%032x" % chance.getrandbits(128),
    }[kind]
    own = sorted(
        set(re.findall({"addresses": ADDRESS, "domains": DOMAIN}.get(kind, b"(?!)"), logs))
    )
    real = chance.sample(own, min(len(own), count // 20, 50))
    return sorted({*real, *(make() for _ in range(count - len(real)))})


def time_lists(
    prose: bytes, logs: bytes, words: list[bytes], folder: Path, counts: list[int]
) -> None:
    """Each cell is ours in GB/s, and its ratio to the quicker of Hyperscan and aho-corasick."""
    print(f"\n| patterns | {' | '.join(f'{count:,}' for count in counts)} |")
    for kind in ("words", "addresses", "domains", "hashes"):
        text = prose if kind == "words" else logs * max(1, len(prose) // len(logs))
        (folder / "text").write_bytes(text)
        cells = []
        for count in counts:
            patterns = draw(kind, count, logs, words)
            (folder / "list").write_bytes(b"\n".join(patterns) + b"\n")
            times = measure(Case(kind, folder / "text", folder / "list"), 3, 0)
            peer = times["hyperscan"]
            if count <= 100:  # Beyond that it has no prefilter.
                leftmost = BytesAhoCorasick(patterns, matchkind=MatchKind.LeftmostFirst)
                peer = min(
                    peer, best_seconds(partial(leftmost.find_matches_as_indexes, text), 0.01)
                )
            cells.append(f"{len(text) / 1e9 / times['ours']:.2g}, {peer / times['ours']:.2f}")
        print(f"| {kind} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--logs", type=Path, help="a folder with *.log files, at any depth")
    arguments = parser.parse_args()
    scale, runs = (200, 1) if arguments.quick else (1, 5)
    prose = gzip.decompress((arguments.data / "usr/share/dictd/gcide.dict.dz").read_bytes())
    prose = prose[: len(prose) // scale]
    logs = (
        b"".join(path.read_bytes() for path in sorted(arguments.logs.rglob("*.log")))
        if arguments.logs
        else prose
    )
    words = (arguments.data / "usr/share/dict/american-english").read_bytes().split()
    words = [word for word in words if len(word) >= 4]
    keywords = [word.decode() for word in random.Random(1).sample(words, 2000)]
    lines = prose.decode(errors="replace").splitlines()
    print("| job | warpcomb | peer | ratio |")
    time_columns("prose", lines, keywords, runs)
    time_columns("logs", logs.decode(errors="replace").splitlines() * 8, keywords, runs)
    time_single_strings([line for line in lines[:100_000] if line], keywords, runs)
    with tempfile.TemporaryDirectory() as name:
        time_commands(logs, Path(name), scale, runs)
        counts = (
            [1, 100] if arguments.quick else [1, 3, 10, 30, 100, 1000, 3000, 10**4, 10**5, 10**6]
        )
        time_lists(prose, logs, words, Path(name), counts)


if __name__ == "__main__":
    main()
