import pytest

F, R = "GTGCCAGCAGCCGCGGTAA", "GGACTACCAGGGTATCTAAT"
PRODUCT = F + "ACGTTGCA" + "ATTAGATACCCTGGTAGTCC"
PAIR = ("--forward", F, "--reverse", R)


def rows(cli, *arguments):
    return cli.out("pcr", *arguments).replace("\t", " ").splitlines()[1:]


def test_the_seven_rrna_operons(cli, genome):
    found = rows(
        cli, "--forward", "GTGYCAGCMGCCGCGGTAA", "--reverse", "GGACTACNVGGGTWTCTAAT", genome
    )
    assert [row.split()[2] for row in found] == list("+--++++")
    assert {row.split(maxsplit=5)[5] for row in found} == {"292 0 0"}


def test_the_3_prime_end_must_match(cli):
    cli.file("t.fa", f">far\nA{PRODUCT[1:]}\n>near\n{PRODUCT[:18]}C{PRODUCT[19:]}\n")
    assert [row.split()[1] for row in rows(cli, *PAIR, "t.fa")] == ["far"]
    assert len(rows(cli, *PAIR, "--exact-3prime", "0", "t.fa")) == 2
    assert rows(cli, *PAIR, "--max-length", str(len(PRODUCT) - 1), "t.fa") == []


def test_formats_and_circles(cli):
    cli.file("t.fa", f">plasmid x\n{PRODUCT[30:]}CCCCC{PRODUCT[:30]}\n")
    cli.file("p.txt", f"v4 {F} {R}\n")
    assert rows(cli, "-f", "p.txt", "t.fa") == []
    assert rows(cli, "-f", "p.txt", "--circular", "t.fa") == ["v4 plasmid + 22 69 47 0 0"]
    circle = ("pcr", "-f", "p.txt", "--circular", "t.fa", "--format")
    assert cli.out(*circle, "bed") == "plasmid\t22\t69\tv4\t0\t+\n"
    assert cli.out(*circle, "fasta") == f">plasmid:22-69(+) v4\n{PRODUCT}\n"


@pytest.mark.parametrize(
    ("sheet", "names"),
    [
        (f"# pairs\nv4\t{F}\t{R}\n", ["v4"]),
        (
            f"\ufeffAssay;Reverse primer;Probe;Forward primer\r\nv4;{R};ACGTTGCAACGTTGCA;{F}\r\n",
            ["v4"],
        ),
        (f"name,sequence\nv4-R,5'-{R}-3'\nv4-F,5'-{F}-3'\n", ["v4"]),
        (f">806R\n{R}\n>515F\n{F}\n", ["515F-806R"]),
        (f">a_F1\n{F}\n>a_R1\n{R}\n>a_F2\n{F[1:]}\n>a_R2\n{R[1:]}\n", ["a_1", "a_2"]),
        (
            f"Gene,Direction,Sequence\na,Forward,{F}\na,Reverse,{R}\nb,Reverse,{R}\nb,Forward,{F}\n",
            ["a", "b"],
        ),
        (
            f"#SampleID\tReversePrimer\tBarcodeSequence\tLinkerPrimerSequence\n#note\ns\t{R}\tACGCTCGACA\t{F}\n",
            ["s"],
        ),
        (f"{F} {R}\n", [f"{F}-{R}"]),
        (f"{F}\n{R}\n", [f"{F}-{R}"]),
        (
            f"t\t0\t19\ts_1_LEFT\t1\t+\t{F}\nt\t2\t19\ts_1_LEFT_alt1\t1\t+\t{F[2:]}\nt\t27\t47\ts_1_RIGHT\t1\t-\t{R}\n",
            ["s_1", "s_1_LEFT_alt1"],
        ),
    ],
)
def test_files_of_pairs(cli, sheet, names):
    cli.file("t.fa", f">t\n{PRODUCT}\n")
    found = rows(cli, "-f", cli.file("pairs", sheet), "t.fa")
    assert [row.split()[:3] for row in found] == [[name, "t", "+"] for name in names]


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        (f">a_F\n{F}\n>a_R\n{R}\n>b_F\n{F}\n", "'b_F' has no partner"),
        (f"{F}\n{R}\n{F}\n{R}\n", "forward or a reverse"),
        (f"a,{F},{R},{F}\n", "two primers"),
        (f"#SampleID\tBarcodeSequence\tLinkerPrimerSequence\nA1\tACGCTCGACA\t{F}\n", "two primers"),
        (f"name,reverse\na,{R}\nb,{R[1:]}\n", "forward or a reverse"),
        ("", "no sequences"),
    ],
)
def test_pairs_are_not_guessed(cli, sheet, cause):
    assert cause in cli.error("pcr", "-f", cli.file("pairs", sheet), cli.file("t.fa", ">t\nACGT\n"))
