"""match's jobs on gigabytes of prose, on a GPU and on all the cores."""

import gzip
import os
import random
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from common import make_parser, median_seconds, require, wants_gpu
from warpcomb import ResidentText
from warpcomb.match import Dictionary


def print_row(job: str, where: str, size: int, call: Callable[[], object], runs: int) -> None:
    print(f"| {job} | {where} | {size / 1e9 / median_seconds(call, runs):.3g} |", flush=True)


def time_gpu(text: bytes, few: Dictionary, many: Dictionary, runs: int) -> None:
    import torch

    def waiting(call: Callable[..., object], *arguments: object, **named: object) -> None:
        call(*arguments, **named)
        torch.cuda.synchronize()

    letters = torch.frombuffer(bytearray(text), dtype=torch.uint8).cuda()
    lines = torch.cat(
        [letters.new_zeros(1, dtype=torch.int64), (letters == 10).nonzero()[:, 0] + 1]
    )
    for words, offsets in ((few, lines), (many, None)):
        counts = torch.bincount(words.search(letters, offsets).pattern, minlength=50_000).cpu()
        wanted = words.count(text, device="cpu")
        require(counts[: len(wanted)].tolist() == wanted.tolist(), "the GPU's matches")
        print(f"{wanted.sum():,} matches; {len(lines) - 1:,} lines")
    periodic = Dictionary(["aaa"], kind="leftmost-longest")
    for job, call in {
        "1,000 words, uncut: `search`": partial(few.search, letters),
        "1,000 words, in lines: `search`": partial(few.search, letters, lines),
        "`contains`": partial(few.contains, letters, offsets=lines),
        "`extract`": partial(few.extract, letters, offsets=lines),
        "`replace`": partial(few.replace, letters, "[X]", offsets=lines),
        "50,000 words, leftmost-longest: `search`": partial(many.search, letters),
        "`aaa` in a's alone, likewise": partial(periodic.search, torch.full_like(letters, 97)),
    }.items():
        print_row(job, "GPU, PyTorch", len(text), partial(waiting, call), 2 * runs)
    resident = ResidentText(text, lines.cpu().numpy())
    print_row(
        "1,000 words, in lines: `search`",
        "GPU, to NumPy",
        len(text),
        partial(few.search, resident),
        runs,
    )


def time_command(text: bytes, words: list[bytes], cores: int, runs: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "text").open("wb") as file:
            file.writelines([text] * 3)
        Path(folder, "words").write_bytes(b"\n".join(words))
        for job, options in {"one word": "-F Dagstuhl", "1,000 words": "-F -f words"}.items():
            for threads in (cores, 1):
                command = f"warpcomb match --device cpu --threads {threads} {options} text".split()
                run = partial(subprocess.run, command, cwd=folder, stdout=subprocess.DEVNULL)
                print_row(f"the command, {job}", f"threads: {threads}", 3 * len(text), run, runs)


def main() -> None:
    arguments = make_parser(__doc__).parse_args()
    runs = 1 if arguments.quick else 3
    prose = gzip.decompress((arguments.data / "usr/share/dictd/gcide.dict.dz").read_bytes())
    text = prose[:1_000_000] if arguments.quick else prose * 25
    words = (arguments.data / "usr/share/dict/american-english").read_bytes().split()
    words = [word for word in words if len(word) >= 4]
    keywords = random.Random(1000).sample(words, 1000)
    many = Dictionary(random.Random(50_000).sample(words, 50_000), kind="leftmost-longest")
    print("| job | where | GB/s |")
    if wants_gpu(arguments):
        time_gpu(text, Dictionary(keywords), many, runs)
    if arguments.only != "gpu":
        cores = len(os.sched_getaffinity(0))
        for name, call in {"search": many.search, "count": many.count}.items():
            on_cpu = partial(call, np.frombuffer(text, np.uint8), device="cpu")
            print_row(
                f"50,000 words, leftmost-longest: `{name}`",
                f"threads: {cores}",
                len(text),
                on_cpu,
                runs,
            )
        time_command(text, keywords, cores, runs)


if __name__ == "__main__":
    main()
