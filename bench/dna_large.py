"""The jobs on DNA at full size, on a GPU and on all the cores, in random bases."""

import os
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from common import make_parser, median_seconds, require, wants_gpu
from numpy.typing import NDArray
from warpcomb import ResidentText, approx

Letters = NDArray[np.uint8]
READ = 100
BARCODE = 24


def random_bases(chance: np.random.Generator, *shape: int) -> Letters:
    letters = bytearray(chance.bytes(int(np.prod(shape)))).translate(b"ACGT" * 64)
    return np.frombuffer(letters, np.uint8).reshape(shape)


def plant(
    chance: np.random.Generator, text: Letters, starts: NDArray[np.int64], oligos: Letters
) -> None:
    """Write one of the oligos at each start, with a base in twenty redrawn."""
    copies = oligos[chance.integers(len(oligos), size=len(starts))]
    redrawn = chance.integers(20, size=copies.shape, dtype=np.uint8) == 0
    np.lib.stride_tricks.sliding_window_view(text, oligos.shape[1], writeable=True)[starts] = (
        np.where(redrawn, random_bases(chance, *copies.shape), copies)
    )


def strings(oligos: Letters) -> list[str]:
    return [row.tobytes().decode() for row in oligos]


def print_row(job: str, where: str, call: Callable[[], int], runs: int) -> None:
    counts: list[int] = []
    seconds = median_seconds(lambda: counts.append(call()), runs)
    print(f"| {job} | {where} | {counts[0]:,} | {seconds:.3g} |", flush=True)


def time_genome(genome: Letters, guides: list[str], probes: list[str], runs: int) -> None:
    def summarise(text: object, **options: object) -> int:
        return sum(row.sites for row in approx.crispr(guides, text, summary=True, **options))

    searcher = approx.Searcher(probes, 6, hamming=True, alphabet="dna", strand="both")
    bulges = {"dna_bulges": 1, "rna_bulges": 1}
    head = genome[: len(genome) // 500].tobytes()
    for search in (
        partial(approx.crispr, guides, **bulges),
        lambda text: list(searcher.search(text)),
    ):
        require(search(ResidentText(head)) == search(head), "the GPU's rows")

    resident = ResidentText(genome, np.linspace(0, len(genome), 25).astype(np.uint64))
    for job, call in {
        "1,000 guides, 4 mismatches": lambda: len(approx.crispr(guides, resident)),
        "the same, `summary=True`": partial(summarise, resident),
        "that with a bulge of each kind": partial(summarise, resident, **bulges),
        "100 patterns of 23, 6 mismatches": lambda: len(searcher.search(resident)),
    }.items():
        print_row(job, "GPU, resident", call, runs)


def time_reads(
    chance: np.random.Generator, count: int, has_gpu: bool, cores: list[int], runs: int
) -> None:
    oligos = random_bases(chance, 96, BARCODE)
    reads = random_bases(chance, count * READ)
    offsets = np.arange(count + 1) * READ
    plant(chance, reads, offsets[:-1] + chance.integers(READ - BARCODE, size=count), oligos)
    barcodes = strings(oligos)
    searcher = approx.Searcher(barcodes, 4, alphabet="dna")

    def assign(*text: object, **where: object) -> int:
        found = approx.assign(barcodes, *text, error_rate=4, within=READ, **where)
        return int((found.barcode >= 0).sum())

    def search(*text: object, **where: object) -> int:
        return len(searcher.search(*text, **where))

    for job, call in {"96 barcodes, `assign`": assign, "96 barcodes, `search`": search}.items():
        if has_gpu:
            print_row(job, "GPU, resident", partial(call, ResidentText(reads, offsets)), runs)
            print_row(job, "GPU, from the host", partial(call, reads, offsets, device="cuda"), runs)
        for threads in cores:
            on_cpu = partial(call, reads, offsets[: count // 8 + 1], device="cpu", threads=threads)
            print_row(
                f"{job}, an eighth", f"threads: {threads}", on_cpu, runs if threads > 1 else 1
            )


def time_fasta(genome: Letters, guides: list[str], devices: list[str], runs: int) -> None:
    def run(*command: str | Path) -> int:
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        return len(genome)

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "genome.fa")
        with path.open("wb") as file:
            for number, record in enumerate(np.array_split(genome.reshape(-1, 60), 24)):
                file.write(b">chr%d\n" % number)
                np.pad(record, ((0, 0), (0, 1)), constant_values=ord("\n")).tofile(file)
        ours = ("warpcomb", "approx", "-k", "2", "-p", guides[0], "--device", "cpu", path)
        print_row("one pattern in a FASTA", "the command", partial(run, *ours), runs)
        print_row("one pattern in a FASTA", "`cat`", partial(run, "cat", path), runs)
        patterns = [word for guide in guides[:100] for word in ("-p", guide)]
        for job in (["crispr"], ["approx", "-k", "2"]):
            for device in devices:
                call = partial(run, "warpcomb", *job, *patterns, "--device", device, path)
                print_row(f"`{job[0]}`: 100 guides in a FASTA", device, call, runs)


def main() -> None:
    arguments = make_parser(__doc__).parse_args()
    scale, runs = (1000, 1) if arguments.quick else (1, 3)
    has_gpu = wants_gpu(arguments)
    chance = np.random.default_rng(1)
    genome = random_bases(chance, 3_000_000_000 // scale)
    guides, probes = random_bases(chance, 1000, 20), random_bases(chance, 100, 23)
    plant(chance, genome, np.arange(0, len(genome) - 23, 2300), probes)
    print("| job | where | found | seconds |")
    if has_gpu:
        time_genome(genome, strings(guides), strings(probes), runs)
    cores = [] if arguments.only == "gpu" else [len(os.sched_getaffinity(0)), 1]
    time_reads(chance, 4_000_000 // scale, has_gpu, cores, runs)
    if arguments.only != "gpu":
        time_fasta(genome, strings(guides), ["cpu", "cuda", "auto"] if has_gpu else ["cpu"], runs)


if __name__ == "__main__":
    main()
