import json
import shutil
import subprocess

import pytest

FASTA = ">one first\nCCGATTACACC\n>two\nGGTGTAATCAA\nCGATCACAC\n"
SEARCH = ("-p", "GATTACA", "-k", "1")


def test_table(cli):
    assert cli.out("approx", *SEARCH, cli.file("t.fa", FASTA)) == (
        "pattern\trecord\tstrand\tstart\tend\tdistance\tcigar\n"
        "GATTACA\tone\t+\t2\t9\t0\t7=\n"
        "GATTACA\ttwo\t-\t2\t9\t0\t7=\n"
        "GATTACA\ttwo\t+\t12\t19\t1\t3=1X3=\n"
    )


def test_no_hits_leave_the_header(cli):
    assert cli.out("approx", *SEARCH, cli.file("empty", "")).count("\n") == 1


def test_patterns_keep_their_order_and_names(cli):
    named = cli.file("p.fa", ">guide x\nGATT\nACA\n")
    text = cli.file("t.fa", ">r\nGATTACA\n")
    rows = cli.rows("-p", "TACA", "-f", named, "-p", "ACA", "-k", "0", "--strand", "forward", text)
    assert [row.split()[0] for row in rows] == ["TACA", "guide", "ACA"]


def test_the_best_is_over_all_files(cli):
    files = cli.file("a.fa", ">a\nGATCACA\n"), cli.file("b.fa", ">b\nGATTACA\n")
    assert cli.rows("-p", "GATTACA", *files) == ["GATTACA b + 0 7 0 7= b.fa"]
    assert len(cli.rows("-p", "GATTACA", "--report", "best", "--strand", "forward", *files)) == 2


def test_each_kind_of_file_gets_its_own_defaults(cli):
    files = cli.file("a.fa", ">a\ntgtaatc\n"), cli.file("b.txt", "tgtaatc GATTACA")
    assert cli.rows(*SEARCH, *files) == [
        "GATTACA a - 0 7 0 7= a.fa",
        "GATTACA b.txt + 8 15 0 7= b.txt",
    ]
    assert "--alphabet and --strand" in cli.error("approx", "-p", "GATTACA", *files)


def test_the_alphabet_changes_only_what_matches(cli):
    text = cli.file("t.fa", ">r\nTGTA\nATCgattaca\n")
    exact = ("-p", "GATTACA", "-k", "0", "--alphabet", "bytes", text)
    assert cli.rows(*exact) == ["GATTACA r - 0 7 0 7="]
    assert len(cli.rows(*exact, "-i")) == 2


def test_json_and_tsv_keep_names_as_text(cli):
    text = cli.file("t", 'say "é"\t\\')
    search = ("-p", '"é"\t\\', "-k", "0", text)
    assert json.loads(cli.out("approx", "--json", *search)) == [
        {"pattern": '"é"\t\\', "record": "t", "strand": "+", "start": 4, "end": 10}
        | {"distance": 0, "cigar": "5="}
    ]
    assert cli.rows(*search) == ['\\x22é"\\t\\\\ t + 4 10 0 5=']
    assert json.loads(cli.out("approx", "--json", *SEARCH, text)) == []


def test_bed(cli):
    lines = cli.out("approx", *SEARCH, "--format", "bed", cli.file("t.fa", FASTA)).splitlines()
    assert lines[:2] == ["one\t2\t9\tGATTACA\t0\t+", "two\t2\t9\tGATTACA\t0\t-"]


@pytest.mark.skipif(not shutil.which("samtools"), reason="needs samtools")
def test_samtools_agrees_with_the_sam(cli):
    cli.file("t.fa", FASTA + ">three\nCCTGTATCGG\n")
    cli.out("approx", *SEARCH, "--format", "sam", "-o", "hits.sam", "t.fa")
    result = subprocess.run(
        ["samtools", "calmd", "hits.sam", "t.fa"], cwd=cli.folder, capture_output=True, text=True
    )
    assert (result.returncode, result.stderr) == (0, "")  # It warns of a wrong NM.
    rows = [line.split("\t") for line in result.stdout.splitlines() if line[0] != "@"]
    assert [(r[1], r[2], r[3], r[9]) for r in rows] == [
        ("0", "one", "3", "GATTACA"),
        ("272", "two", "3", "TGTAATC"),
        ("256", "two", "13", "GATTACA"),
        ("272", "three", "3", "TGTAATC"),
    ]


def test_sam_refuses_repeated_names(cli):
    text = cli.file("t.fa", ">r\nA\n>r\nC\n")
    assert "two records are named 'r'" in cli.error("approx", *SEARCH, "--format", "sam", text)


def test_lines(cli):
    text = cli.file("t", "a neccesary evil\r\nneces\nsary\nnecessary, necesary\n")
    search = ("approx", "-p", "necessary", "--lines", text)
    assert cli.out(*search, "-k", "2") == "a neccesary evil\r\nnecessary, necesary\n"
    coloured = cli.out(*search, "--color", "always")
    assert coloured == "\x1b[01;31m\x1b[Knecessary\x1b[m\x1b[K, necesary\n"


def test_highlights_keep_characters_whole(cli):
    out = cli.out(
        "approx",
        "-p",
        "cafe",
        "--hamming",
        "--lines",
        "--color=always",
        "-",
        stdin="un café".encode(),
    )
    assert out == "un \x1b[01;31m\x1b[Kcafé\x1b[m\x1b[K\n"


def test_verbose_names_the_engine(cli):
    result = cli.run("approx", *SEARCH, "-v", "--method", "reference", cli.file("t.fa", FASTA))
    assert b"engine: reference on cpu\nthroughput: 31 letters" in result.stderr


@pytest.mark.gpu
@pytest.mark.parametrize("method", ["auto", "wscan"])
def test_cuda_gives_the_same_rows(cli, method):
    search = ("approx", *SEARCH, cli.file("t.fa", FASTA * 1000))
    result = cli.run(*search, "-v", "--device", "cuda", "--method", method)
    assert b"on cuda:0" in result.stderr
    assert result.stdout.decode() == cli.out(*search, "--device", "cpu")


def test_the_error_rate_suits_each_pattern(cli):
    cli.file("t.txt", "grey colour necessery")
    found = cli.rows("-p", "gray", "-p", "necessary", "--error-rate", "0.2", "--show-text", "t.txt")
    assert found == ["necessary t.txt + 12 21 1 6=1X2= necessery"]


def test_whole_lines_match_names(cli):
    cli.file("a.txt", "Müller\r\nMueller\r\nHerr Muller\r\n")
    cli.file("b.txt", "Miller\nMöller\n")
    assert cli.rows("-p", "Muller", "--whole", "-k", "1", "a.txt") == [
        "Muller Müller + 0 7 1 1=1X4=",
        "Muller Mueller + 0 7 1 2=1D4=",
    ]
    nearest = cli.rows("-p", "möller", "-p", "Herr", "-i", "--top", "2", "a.txt", "b.txt")
    assert [(*row.split()[:2], row.split()[-1]) for row in nearest] == [
        ("möller", "Möller", "b.txt"),
        ("möller", "Müller", "a.txt"),
        ("Herr", "Müller", "a.txt"),
        ("Herr", "Mueller", "a.txt"),
    ]
    assert "takes no report" in cli.error("approx", "x", "--whole", "--report", "all", "a.txt")
