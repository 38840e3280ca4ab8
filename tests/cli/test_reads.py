import bz2
import gzip
import json
import lzma
import random
import subprocess
import sys

import pytest
from conftest import fetched

ADAPTER = "AGATCGGAAGAGC"


def fastq(*reads, name="r{}"):
    records = (
        f"@{name.format(i)}\n{x}\n+\n{''.join(chr(35 + j % 60) for j in range(len(x)))}\n"
        for i, x in enumerate(reads)
    )
    return "".join(records)


def summary(cli, *arguments):
    return {row.pop("name"): row for row in json.loads(cli.out("reads", "--json", *arguments))}


def text_of(cli, name):
    return (cli.folder / name).read_text()


def run_cutadapt(cli, *arguments):
    subprocess.run(
        [sys.executable, "-m", "cutadapt", "--quiet", *arguments], cwd=cli.folder, check=True
    )


@pytest.mark.parametrize(
    "options",
    [
        "-a AGATCGGAAGAGCACACGTCTGAACTCCAGTCA -A AGATCGGAAGAGCGTCGTGTAGGGAAAGAGTGT -m 20",
        "-a AGATCGGAAGAGCGGTTCAGCAGGAATGCCGAGACCGATCTCGTATGCCGTCTTCTGCTTG -a A{15} -e 0.2",
        "-g GCTCTTCCGATCT -G XNNGATCGGAAGAGC -A AGATCGGNNGAGCX -O 5 -e 2",
        "-a ^NAC...AGATCGGAAGAGC -G ACGT...GATCGG -A AGATC$",
    ],
)
def test_real_pairs_equal_cutadapts(cli, options):
    files = []
    for path in fetched("doc/seqprep/examples/data/multiplex_bad_contam_?.fq.gz"):
        lines = gzip.decompress(path.read_bytes()).splitlines(True)[:40_000]
        files.append(cli.file(path.stem, b"".join(lines)))
    run_cutadapt(cli, *options.split(), "-o", "c1.fq", "-p", "c2.fq", *files)
    counts = summary(cli, *options.split(), "-o", "w1.fq", "-p", "w2.fq", *files)["all"]
    assert counts["reads"] == 10_000 == counts["written"] + counts["too_short"]
    assert counts["with_adapter"] + counts["with_adapter2"] > 50
    for mate in "12":
        ours, theirs = (text_of(cli, f"{tool}{mate}.fq").splitlines()[1::2] for tool in "wc")
        assert sum(a != b for a, b in zip(ours, theirs, strict=True)) <= len(ours) // 1000


def test_long_reads_equal_cutadapts(cli):
    path = str(fetched("doc/bowtie2/examples/reads/longreads.fq.gz")[0])
    options = ("-a", "GGCGGCGACCTCGCGGGTTTTCG", "-g", "CGATAGTGCGGGTGTTGAATG", "-e", "0.15")
    run_cutadapt(cli, *options, "-o", "c.fq", path)
    assert summary(cli, *options, "-o", "w.fq", path)["all"]["with_adapter"] > 50
    assert text_of(cli, "w.fq") == text_of(cli, "c.fq")


def test_barcodes_split_pairs_and_every_read_is_counted(cli):
    cli.file("b.csv", "sample,barcode\nliver,AACCGGTT\nlung,AACCGGAA\nnone,GTGTGTGT\n")
    cli.file(
        "1.fq",
        fastq("AACCGGTTCCCC" + ADAPTER, "AACCGGTACCCC", "AACCGAACCCC", "AACCGGTTC", name="r{}/1"),
    )
    cli.file("2.fq", fastq(*["GGGG"] * 4, name="r{}/2"))
    counts = summary(
        cli,
        "--barcodes",
        "b.csv",
        "-e",
        "1",
        "-a",
        ADAPTER,
        "-m",
        "2",
        "-o",
        "{name}.1.fa",
        "-p",
        "{name}.2.fq",
        "1.fq",
        "2.fq",
    )
    assert {
        name: (row["reads"], row["written"], row["too_short"]) for name, row in counts.items()
    } == {"liver": (2, 1, 1), "lung": (1, 1, 0), "none": (0, 0, 0), "unknown": (1, 1, 0)}
    assert text_of(cli, "liver.1.fa") == ">r0/1\nCCCC\n"
    assert text_of(cli, "lung.2.fq") == "@r2/2\nGGGG\n+\n#$%&\n"
    assert text_of(cli, "unknown.1.fa") == ">r1/1\nAACCGGTACCCC\n"
    assert text_of(cli, "none.1.fa") == ""


@pytest.mark.parametrize(("keep", "names"), [("all", "012"), ("matched", "0"), ("unmatched", "2")])
def test_keep(cli, keep, names):
    cli.file("1.fq", fastq("CC" + ADAPTER, "CC" + ADAPTER, "CC"))
    cli.file("2.fq", fastq("CC" + ADAPTER, "CC", "CC"))
    summary(cli, "-a", ADAPTER, "-A", ADAPTER, "--keep", keep, "-o", "a", "-p", "b", "1.fq", "2.fq")
    assert text_of(cli, "b").splitlines()[::4] == [f"@r{name}" for name in names]


def test_more_outputs_than_descriptors_keep_their_order(cli):
    chance = random.Random(1)
    barcodes = sorted({"".join(chance.choices("ACGT", k=12)) for _ in range(1500)})
    reads = [chance.choice(barcodes[:-1]) + "ACGT" * 30 for _ in range(30_000)]
    cli.file("b.txt", "\n".join(barcodes))
    cli.file("r.fq", fastq(*reads))
    command = (
        "ulimit -n 256; warpcomb reads --barcodes b.txt -e 0 --threads 4 -o '{name}.fq.gz' r.fq"
    )
    subprocess.run(command, shell=True, cwd=cli.folder, check=True, capture_output=True)
    for barcode in barcodes[::100] + barcodes[-1:]:
        lines = (
            gzip.decompress((cli.folder / f"{barcode}.fq.gz").read_bytes()).decode().splitlines()
        )
        assert lines[::4] == [f"@r{i}" for i, read in enumerate(reads) if read.startswith(barcode)]


@pytest.mark.parametrize(
    ("ending", "unpack"), [("gz", gzip), ("bz2", bz2), ("xz", lzma), ("zst", None)]
)
def test_compressed_output_of_many_chunks(cli, ending, unpack):
    whole = fastq(*["ACGT" * (i % 50) for i in range(8000)])
    summary(cli, "-o", f"o.fq.{ending}", cli.file("r.fq", whole))
    assert cli.run("reads", f"o.fq.{ending}").stdout.decode() == whole
    assert (
        unpack is None
        or unpack.decompress((cli.folder / f"o.fq.{ending}").read_bytes()) == whole.encode()
    )


@pytest.mark.parametrize(
    "spelling",
    [
        "@a x\nCCTTAGATC\n+\n@+IIIIIII\n@b\n\n+\n\n",
        "\ufeff@a x\r\nCCTTAGATC\r\n+a x\r\n@+IIIIIII\r\n\r\n@b\r\n\r\n+",
        "\n@a x\nCCTT\nAGATC\n+\n@\n+IIIIIII\n@b\n+\n\n\n",
    ],
)
def test_fastq_as_it_is_saved(cli, spelling):
    result = cli.run("reads", "-a", ADAPTER, "-", stdin=spelling.encode())
    assert result.stdout == b"@a x\nCCTT\n+\n@+II\n@b\n\n+\n\n"
    assert result.stderr.splitlines()[1].split() == b"all 2 2 0 0 1 0 9 4".split()


def test_a_read_longer_than_a_chunk(cli):
    cli.file("r.fa", ">a\n" + ("ACGTTGCA" * 10 + "\n") * 20_000 + ADAPTER + "\nTT\n>b\nGG\n")
    summary(cli, "-a", ADAPTER, "-o", "o.fa", "r.fa")
    assert text_of(cli, "o.fa") == ">a\n" + "ACGTTGCA" * 200_000 + "\n>b\nGG\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-p p r.fq short.fq", "short.fq ends after 2999 reads"),
        ("-p p short.fq r.fq", "short.fq ends after 2999 reads"),
        ("-p p r.fq late.fq", "read 3000 is 'r2999' in r.fq, but 'x' in late.fq"),
        ("cut.fq", "line 12000: record 'r2999' has 120 letters but 111 qualities"),
        ("r.fq short.fq", "two outputs"),
        ("-p o.fq r.fq short.fq", "two results"),
        ("-p r.fq r.fq short.fq", "also the input"),
        ("-A ACGT r.fq", "second file"),
        ("-a ^ACGT r.fq", "3' one"),
        ("-a ACGT;e=0 r.fq", "after ';'"),
        ("-a ACGT -e 4 r.fq", "any read"),
        ("r.fa", "no qualities"),
        ("--barcodes twins.fa r.fq", "same sequence"),
        ("--barcodes dual.csv r.fq", "several sequences"),
        ("twins.txt", "neither FASTQ nor FASTA"),
    ],
)
def test_a_fault_replaces_nothing(cli, arguments, cause):
    whole, short = (fastq(*["ACGT" * 30] * count) for count in (3000, 2999))
    files = {
        "r.fq": whole,
        "short.fq": short,
        "late.fq": short + "@x\nA\n+\nI\n",
        "cut.fq": whole[:-10],
        "r.fa": ">a\nACGT\n",
        "twins.fa": ">a\nACGTAC\n>b\nacgtac\n",
        "dual.csv": "a,ACGTACGT+TTGGCCAA\n",
        "twins.txt": "ACGT\n",
        "o.fq": "old",
    }
    for name, content in files.items():
        cli.file(name, content)
    assert cause in cli.error("reads", "-o", "o.fq", *arguments.split())
    assert {path.name: path.read_text() for path in cli.folder.iterdir()} == files


def test_a_barcodes_name_cannot_leave_the_folder(cli):
    cli.file("b.fa", ">../up\nACGTACGT\n")
    assert "'../up'" in cli.error(
        "reads", "--barcodes", "b.fa", "-o", "{name}.fq", cli.file("r.fq", "")
    )


@pytest.mark.parametrize(
    ("sheet", "names"),
    [
        ("No,sample,barcode\n1,7,ATGCGGA\n2,1,ATGGATT\n", ["7", "1"]),
        ("Lane,Sample_ID,index\n1,7,ATGCGGA\n2,8,ATGGATT\n", ["7", "8"]),
        (
            "well,sample,barcode\nA1,liver,ATGCGGA\nA2,liver,ATGGATT\nA3,gut,CAAAACT\n",
            ["liver", "gut"],
        ),
        (
            "#SampleID\tBarcodeSequence\tLinkerPrimerSequence\n#note\nA\tATGCGGA\tAACMGGATTAGATACCCKG\n",
            ["A"],
        ),
    ],
)
def test_barcodes_are_named_by_their_samples(cli, sheet, names):
    counts = summary(cli, "--barcodes", cli.file("s", sheet), "-o", "o.fq", cli.file("r.fq", ""))
    assert list(counts) == [*names, "unknown"]


def test_interleaved_pairs_are_not_parted(cli):
    cli.file("r.fq", fastq("AC", name="a/1") + fastq("ACGT", name="a/2"))
    assert "interleaved" in cli.error("reads", "-m", "3", "-o", "o.fq", "r.fq")
    assert summary(cli, "-a", ADAPTER, "-o", "o.fq", "r.fq")["all"]["written"] == 2
