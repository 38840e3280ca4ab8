"""The jobs on DNA as whole commands on one thread, beside each peer that is on the PATH."""

import gzip
import os
import random
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import edlib
from common import cpu_seconds_in_turns, make_parser, read_genomes, require
from warpcomb import approx

ADAPTER = "AGATCGGAAGAGCACACGTCTGAACTCCAGTCA"
CUTADAPT = f"{sys.executable} -m cutadapt --quiet"
# For each job: our subcommand, and the peers' commands.
JOBS = {
    "100 guides, 4 mismatches": (
        "crispr -f few.fa genome.fa",
        {"Cas-OFFinder": "cas-offinder few.in C out/peer"},
    ),
    "the same with a bulge of each kind": (
        "crispr -f few.fa --dna-bulges 1 --rna-bulges 1 genome.fa",
        {},
    ),
    "10,000 guides, 3 mismatches": (
        "crispr -f many.fa --mismatches 3 genome.fa",
        {"bowtie": "bowtie -v 3 -a -f -x index many.fa"},
    ),
    "20 pairs of primers, 2 mismatches": (
        "pcr -f pairs.txt genome.fa",
        {"primersearch": "primersearch genome.fa pairs.txt 10 out/peer -auto"},
    ),
    "one adapter": (
        f"reads -a {ADAPTER} -o out/ours.fq reads.fq",
        {
            "cutadapt": f"{CUTADAPT} -a {ADAPTER} -o out/peer.fq reads.fq",
            "fastp": f"fastp -w 1 -QLG --dont_eval_duplication -a {ADAPTER} "
            "-i reads.fq -o out/peer.fq",
        },
    ),
    "the same, gzipped in and out": (
        f"reads -a {ADAPTER} -o out/ours.fq.gz reads.fq.gz",
        {"cutadapt": f"{CUTADAPT} -a {ADAPTER} -o out/peer.fq.gz reads.fq.gz"},
    ),
    "96 barcodes of 8 bases, 1 edit": (
        "reads --barcodes barcodes.fa -e 1 -o out/{name}.fq pool.fq",
        {"cutadapt": CUTADAPT + " -g ^file:barcodes.fa -e 1 -o out/{name}.fq pool.fq"},
    ),
}


def write_fasta(path: Path, sequences: list[str]) -> None:
    path.write_text("".join(f">s{i}\n{letters}\n" for i, letters in enumerate(sequences)))


def write_genome_jobs(genome: str, folder: Path, count: int) -> None:
    chance = random.Random(1)
    write_fasta(folder / "genome.fa", [genome])
    starts = chance.sample([x.start() for x in re.finditer("(?=.{21}GG)", genome)], count)
    guides = [genome[at : at + 20] for at in starts]
    write_fasta(folder / "many.fa", guides)
    write_fasta(folder / "few.fa", guides[:100])
    lines = ["genome.fa", "N" * 21 + "GG", *(f"{guide}NNN 4" for guide in guides[:100])]
    (folder / "few.in").write_text("\n".join(lines) + "\n")
    other = genome.translate(str.maketrans("ACGT", "TGCA"))
    places = chance.sample(range(len(genome) - 520), 20)
    pairs = (f"p{at} {genome[at : at + 20]} {other[at + 520 : at + 500 : -1]}\n" for at in places)
    (folder / "pairs.txt").write_text("".join(pairs))
    if shutil.which("bowtie-build"):
        subprocess.run(
            ["bowtie-build", "-q", "genome.fa", "index"],
            cwd=folder,
            check=True,
            capture_output=True,
        )


def write_read_jobs(lines: list[str], folder: Path) -> None:
    """Each read of the pool begins with a barcode, in which a base in a hundred is redrawn."""
    chance = random.Random(1)
    (folder / "reads.fq").write_text("".join(lines))
    (folder / "reads.fq.gz").write_bytes(gzip.compress("".join(lines).encode(), 1))
    barcodes: list[str] = []
    while len(barcodes) < 96:
        new = "".join(chance.choices("ACGT", k=8))
        if all(sum(map(str.__ne__, new, old)) >= 3 for old in barcodes):
            barcodes.append(new)
    write_fasta(folder / "barcodes.fa", barcodes)
    with (folder / "pool.fq").open("w") as pool:
        for header, letters, qualities in zip(lines[::4], lines[1::4], lines[3::4], strict=True):
            worn = (
                x if chance.random() > 0.01 else chance.choice("ACGT")
                for x in chance.choice(barcodes)
            )
            pool.write(f"{header}{''.join(worn)}{letters}+\nIIIIIIII{qualities}")


def run(command: str, folder: Path) -> None:
    shutil.rmtree(folder / "out", ignore_errors=True)
    (folder / "out").mkdir()
    one_thread = {**os.environ, "OMP_NUM_THREADS": "1", "POCL_MAX_PTHREAD_COUNT": "1"}
    with (folder / "out/rows").open("wb") as rows:
        subprocess.run(
            shlex.split(command),
            cwd=folder,
            env=one_thread,
            stdout=rows,
            stderr=subprocess.DEVNULL,
            check=True,
        )


def print_row(job: str, times: dict[str, float], unit: str, scale: float) -> None:
    ours = times.pop("ours")
    peers = "; ".join(f"{name} {scale * x:,.4g}" for name, x in times.items())
    ratios = "; ".join(f"{x / ours:.3g}" for x in times.values())
    print(f"| {job} | {scale * ours:.3g} {unit} | {peers} | {ratios} |", flush=True)


def time_single_reads(reads: list[str], runs: int) -> None:
    searcher = approx.Searcher(ADAPTER, 3)
    found = [edlib.align(ADAPTER, read, "HW", "path", 3)["editDistance"] >= 0 for read in reads]
    require(found == [len(searcher.search(read)) > 0 for read in reads], "edlib's reads")
    for job, ours in {
        "one read a call, `Searcher.search`": lambda: [searcher.search(x) for x in reads],
        "one read a call, `search`": lambda: [approx.search(ADAPTER, x, 3) for x in reads],
    }.items():
        calls = {
            "ours": ours,
            "edlib": lambda: [edlib.align(ADAPTER, x, "HW", "path", 3) for x in reads],
        }
        print_row(job, cpu_seconds_in_turns(calls, 3 * runs), "µs", 1e6 / len(reads))


def main() -> None:
    arguments = make_parser(__doc__).parse_args()
    runs = 1 if arguments.quick else 3
    path = arguments.data / "usr/share/doc/seqprep/examples/data/multiplex_bad_contam_1.fq.gz"
    lines = gzip.decompress(path.read_bytes()).decode().splitlines(keepends=True)
    genome = read_genomes(arguments.data, "E.Coli")[-(50_000 if arguments.quick else 4_639_675) :]
    print("| job | warpcomb | peers | ratios |")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_genome_jobs(genome.decode(), folder, 200 if arguments.quick else 10_000)
        write_read_jobs(lines[:4000] if arguments.quick else 10 * lines, folder)
        for job, (ours, peers) in JOBS.items():
            at_hand = {
                peer: x
                for peer, x in peers.items()
                if shutil.which(x.split()[0]) and not arguments.no_peers
            }
            commands = {"ours": f"warpcomb {ours}", **at_hand}
            calls = {who: partial(run, command, folder) for who, command in commands.items()}
            print_row(job, cpu_seconds_in_turns(calls, runs), "ms", 1e3)
    time_single_reads([line.strip() for line in lines[1:40_000:4]], runs)


if __name__ == "__main__":
    main()
