"""Sequence files and primer sheets; and the outputs against seqkit, samtools and bedtools."""

import gzip
import subprocess
from pathlib import Path

import pytest

PROTEINS = ">tag\nMGSSHHHHHHSSGLVPRGSEF\n>acid\nMLEQIPFDDDDDDKLEXX\n>seleno\nMLLIENVASLUGTTVRDY\n"
RRS = ">rrs\nTTGTGCCAGCAGCCGCGGTAATACG\n"
GENBANK = """\
LOCUS       demo                      30 bp    DNA     linear   SYN 01-JAN-2020
DEFINITION  gattacagattaca.
ORIGIN
        1 ttgacctagc atgcgtacca
       21 gttcagatcc
//
"""
EMBL = """\
ID   demo; SV 1; linear; genomic DNA; STD; SYN; 30 BP.
SQ   Sequence 30 BP;
     ttgacctagc atgcgtacca        20
     gttcagatcc                   30
//
"""


def run(cli, *command, stdin=None):
    return subprocess.run(
        command, cwd=cli.folder, input=stdin, capture_output=True, text=True, check=True
    ).stdout


@pytest.mark.parametrize(
    ("pattern", "k"), [("NGG", 0), ("GTGYCAGCMGCCGCGGTAA", 0), ("GCTGGTGGATCA", 2)]
)
def test_sites_equal_seqkit(cli, genome, pattern, k):
    cli.file(
        "g.fa",
        gzip.decompress(Path(genome).read_bytes())[: 300_000 if len(pattern) < 9 else 1_000_000],
    )
    mode = ["-m", str(k)] if k else ["-d"]
    wanted = run(cli, "seqkit", "locate", "--bed", *mode, "-p", pattern, "g.fa").splitlines()
    search = "approx", "--format", "bed", "-k", str(k), *["--hamming"] * (k != 0), pattern, "g.fa"

    def places(rows):
        return sorted((row.split()[1], row.split()[2], row.split()[5]) for row in rows)

    assert wanted
    assert places(cli.out(*search).splitlines()) == places(wanted)


def test_sam_and_bed_suit_their_tools(cli, genome):
    cli.file("g.fa", gzip.decompress(Path(genome).read_bytes())[:1_000_000])
    cli.file("p.fa", ">p\nGTGYCAGCMGCCGCGGTAA\n>p\nGGACTACNVGGGTWTCTAAT\n>q\nGCTGGIGGATCAA\n")
    search = "approx", "-f", "p.fa", "-k", "3", "g.fa", "--format"
    sam = cli.out(*search, "sam")
    rows = [row.split("\t") for row in sam.splitlines() if row[0] != "@"]
    filled = run(cli, "samtools", "calmd", cli.file("a.sam", sam), "g.fa").splitlines()
    theirs = [
        next(x for x in row.split("\t") if x.startswith("NM:")) for row in filled if row[0] != "@"
    ]
    assert [row[11] for row in rows] == theirs
    primary = [
        row.split("\t") for row in run(cli, "samtools", "view", "-F256", "a.sam").splitlines()
    ]
    assert sorted((row[0], row[12]) for row in primary) == [
        (name, min(row[12] for row in rows if row[0] == name)) for name in ("p", "p.2", "q")
    ]
    assert run(cli, "bedtools", "merge", stdin=cli.out(*search, "bed"))


def test_bed_is_in_order_of_start_and_sam_keeps_legal_names(cli):
    search = "approx", "-k0", "-pGTGCCAGCAGCCGCGGTAA", "-pGCCAGCAGCC", "--format"
    bed = cli.out(*search, "bed", cli.file("t", RRS))
    assert [row.split()[1] for row in bed.splitlines()] == ["2", "4"]
    assert "SN:GC50%\t" in cli.out(*search, "sam", cli.file("t", RRS.replace("rrs", "GC50%")))


def test_proteins_have_one_strand_and_no_wildcard(cli):
    patterns = [f"-e{x}" for x in ("HHHHHH", "SLTGTT", "slugtt", "LEXX")]
    found = cli.rows("-k0", *patterns, cli.file("t", PROTEINS))
    assert found == ["HHHHHH tag + 4 10 0 6=", "slugtt seleno + 8 14 0 6="]
    rows = cli.out(
        "match", "--sequences", *patterns, "t", cli.file("u", RRS), "--alphabet", "protein"
    )
    assert rows == cli.out("match", "--sequences", *patterns, "t")
    assert [row.split()[1:5] for row in rows.splitlines()[1:]] == [
        ["tag", "+", "4", "10"],
        ["seleno", "+", "8", "14"],
    ]


@pytest.mark.parametrize(
    "entry",
    [
        GENBANK,
        EMBL,
        GENBANK.replace("\n", "\r\n"),
        "GBSYN1.SEQ          Genetic Sequence Data Bank\n\n  1 loci\n\n" + GENBANK,
        "LOCUS       demo\n" + GENBANK.split("\n", 1)[1],
    ],
)
def test_flat_files_are_records(cli, entry):
    search = "-k1", "-pGCATGCGTACCAGTTCAGAT", "-pGATTACAGATTACA"
    assert (
        cli.rows(*search, cli.file("t", entry * 2))
        == ["GCATGCGTACCAGTTCAGAT demo + 8 28 0 20="] * 2
    )
    assert "demo\t-\t18\t24" in cli.out("match", "--sequences", "GAACTG", "t")
    assert "cut off" in cli.error("approx", *search, cli.file("t", entry[: entry.index("//")]))


def test_an_entry_without_a_sequence_is_an_error(cli):
    entry = GENBANK.split("ORIGIN")[0] + "CONTIG      join(A:1..30)\n//\n"
    assert "has no sequence" in cli.error("approx", "ACGT", cli.file("t", entry))


@pytest.mark.parametrize(
    "text",
    [
        "> Did you recieve it?\nYes, today.\n",
        "> Did you recieve it?\n> It left on Monday.\n",
        ">Did you recieve it?\nДа, сегодня.\n",
        "@@ -1 +1 @@\n-a\n+recieve\n",
        "@ann did you recieve it?\n@bob yes\n",
    ],
)
def test_prose_may_begin_as_sequences_do(cli, text):
    assert len(cli.rows("-k0", "recieve", cli.file("t", text))) == 1


@pytest.mark.parametrize(
    "sheet",
    [
        "name\tsequence\nouter\tGTGICAGCMGCC\ninner\tGCCAGCAGCC\n",
        "\ufeffNo,Name,\"Sequence (5'-3')\",Tm\r\n"
        "1,outer,5'-GTG CCA GCA GCC-3',55\r\n2,inner,gccagcagcc,51\r\n,,,\r\n",
        "Name,Strand,Sequence\nouter,+,/5Phos/GTGCCAGCAG*C*C\ninner,-,GCCAGCAGCC\xa0\n",
        "id,gene,type,probe\nouter,GATA,cDNA,FAM-GTGCCAGCAGCC-TAMRA\n"
        "inner,ACTB,gDNA,[6FAM]GCCAGCAGCC[BHQ1]\n",
        "[Header]\nDate,1\n[Settings]\nAdapter,GCCGCGGTAA\n[Data]\nSample_ID,index\n"
        "outer,GTGCCAGCAGCC\ninner,GCCAGCAGCC\n",
        "| id | seq |\n|---|---|\n| outer | GTGCCAGCAGCC |\n| inner | GCCAGCAGCC |\n",
        "GTGCCAGCAGCC;outer\nGCCAGCAGCC;inner\n",
        "outer   GTGCCAGCAGCC\ninner   GCCAGCAGCC\n",
        "# scheme\nchr\t2\t14\touter\t1\t+\tGTGCCAGCAGCC\nchr\t4\t14\tinner\t2\t-\tGCCAGCAGCC\n",
    ],
)
def test_primer_sheets(cli, sheet):
    found = cli.rows("-k0", "-f", cli.file("sheet", sheet), cli.file("t", RRS))
    assert found == ["outer rrs + 2 14 0 12=", "inner rrs + 4 14 0 10="]


def test_a_sheet_of_pairs_and_bad_sheets(cli):
    pairs = cli.file("pairs", "assay,F,R\nv4,GTGCCAGC,CGTATTAC\n")
    assert [row.split()[0] for row in cli.rows("-k0", "-f", pairs, cli.file("t", RRS))] == [
        "v4_F",
        "v4_R",
    ]
    assert cli.out("match", "--sequences", "-f", pairs, "t").count("rrs") == 2
    for sheet, message in {
        "chr\t2\t14\touter\t1\t+\n": "no column",
        "a,GTGCCAGC\nb,GTGCJAGC\nc,GTGCCAGC\n": "line 2: 'GTGCJAGC' is not a sequence",
        "id,seq\na,GTJC\nb,GTGCCAGC\nc,GTGCCAGC\n": "line 2: 'GTJC' is not a sequence",
        "id,F,R\na,GTGCCAGC,GTGCC[AG]AGCT\n": "line 2: 'GTGCC[AG]AGCT' is not a sequence",
        "GTGC CAGC AGCC\n": "has ' '",
    }.items():
        assert message in cli.error("approx", "-f", cli.file("sheet", sheet), "t")


def test_triplets_and_dual_indexes(cli):
    search = "-k0", "--strand=forward", cli.file("t", RRS), "-f"
    assert cli.rows(*search, cli.file("p", "Sequence\nGTG YCA GC\n")) == [
        "GTGYCAGC rrs + 2 10 0 8="
    ]
    found = cli.rows(*search, cli.file("p", "s,GTGCCAGC+GGTAATAC\n"))
    assert [row.split()[0] for row in found] == ["s_1", "s_2"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (">p\nMALWMRLLPL 10\nLALLALWGPD 20\n", "has digits"),
        (">p\n 1 malwmrllpl lallalwgpd\n", "has digits"),
        (">P1;insulin\nThe precursor, in man\nMALWMRLLPLLALL*\n", "is PIR"),
        (GENBANK.replace(" ", "\xa0"), "must start with LOCUS"),
        (GENBANK.replace("\n", "\r"), "CR alone"),
        ("my plasmid\n" + GENBANK, "follows other text"),
    ],
)
def test_sequences_that_would_be_misread_are_refused(cli, text, message):
    assert message in cli.error("approx", "-k0", "GATTACA", cli.file("t", text))


def test_qualities_may_be_wrapped_alone(cli):
    assert (
        len(cli.rows("-k0", "GATTACA", cli.file("t", "@r\nGATTACAG\n+\nIII\n@II\n+I\n" * 2))) == 2
    )


def test_match_refuses_a_degenerate_primer(cli):
    cli.file("t", ">a\nGTGYCAGNNNN\n")
    assert "approx" in cli.error("match", "--sequences", "GTGYCAG", "t")
    assert "\t0\t7\t" in cli.out("match", "--sequences", "--alphabet", "literal", "GTGYCAG", "t")
    assert "\t7\t11\t" in cli.out("match", "--sequences", "NNNN", "t")


def test_threads_read_a_large_fasta_as_one_does(cli, genome_letters):
    def wrapped(letters, width, end="\n"):
        return "".join(letters[at : at + width] + end for at in range(0, len(letters), width))

    contigs = (
        f">c{at} x\r\n{wrapped(genome_letters[at : at + 900], 70, chr(13) + chr(10))}"
        for at in range(0, 2_000_000, 900)
    )
    whole = "".join(
        [
            ">wrapped\n",
            wrapped(genome_letters, 60),
            ">one-line\n",
            genome_letters,
            "\n",
            *contigs,
            f">long {'ACGT' * 100_000}\n;comment\nAC GT\n",
            wrapped(genome_letters * 3, 80),
            ">last\n",
            wrapped(genome_letters * 2, 61),
        ]
    )
    search = ("-p", "GTGCCAGCAGCC", "-k", "1", cli.file("big.fa", whole))
    wanted = cli.rows(*search, "--threads", "1")
    assert len(wanted) > 1000
    assert cli.rows(*search, "--threads", "2") == wanted
    at = whole.index("\n", len(whole) - 5_000_000) + 5
    cli.file("big.fa", whole[:at] + "?" + whole[at:])
    line = whole.count("\n", 0, at) + 1
    assert f"line {line}: record 'last' has '?'" in cli.error("approx", *search, "--threads", "2")
