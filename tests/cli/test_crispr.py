import json
import re

import pytest

GUIDE = "GACTGATCCGTAGCATCAGT"
COMPLEMENTS = str.maketrans("ACGT", "TGCA")


def other_strand(letters):
    return letters.translate(COMPLEMENTS)[::-1]


def rows(cli, *arguments):
    return [line.split("\t") for line in cli.out("crispr", *arguments).splitlines()[1:]]


def test_a_bulge_beside_the_pam_is_found_on_both_strands(cli):
    plus = "TTGACTGATCCGTAGCATCAGTGGCTT"
    cli.file("g.fa", f">plus\n{plus}\n>minus\n{other_strand(plus)}\n")
    assert rows(cli, "-p", GUIDE, "--mismatches", "0", "g.fa") == []
    site = ["0", "0", "1", "GACTGATCCGTAGCATCAGTGG", "19=1I3="]
    assert rows(cli, "-p", GUIDE, "--mismatches", "0", "--rna-bulges", "1", "g.fa") == [
        [GUIDE, "plus", "+", "2", "24", *site],
        [GUIDE, "minus", "-", "3", "25", *site],
    ]


def test_the_pam_is_exact_and_may_be_several(cli):
    cli.file(
        "g.fa", "".join(f">{pam}\n{GUIDE.lower()}{pam}\n" for pam in ("TGG", "TAG", "TGA", "NNN"))
    )
    assert [row[1] for row in rows(cli, "-p", GUIDE, "g.fa")] == ["TGG"]
    assert [row[1] for row in rows(cli, "-p", GUIDE, "--pam", "NAG,NGA", "g.fa")] == ["TAG", "TGA"]
    assert len(rows(cli, "-p", GUIDE, "--pam", "NNN", "g.fa")) == 4


def test_cas12_needs_its_side(cli):
    cli.file("g.fa", f">g\nTTTA{GUIDE}TTTC\n")
    assert "side" in cli.error("crispr", "-p", GUIDE, "--pam", "TTTV", "g.fa")
    found = rows(cli, "-p", GUIDE, "--pam", "TTTV", "--pam-side", "5", "g.fa")
    assert [row[2:5] + row[8:] for row in found] == [["+", "0", "24", "TTTA" + GUIDE, "24="]]


def test_guides_written_with_their_pam(cli):
    cli.file("g.fa", f">g\nCC{GUIDE}AGGCC\n")
    wanted = [row[1:] for row in rows(cli, "-p", GUIDE, "g.fa")]
    assert len(wanted) == 1
    for spelling in (
        [GUIDE + "NGG"],
        [GUIDE + "NNN"],
        [GUIDE + "TGG", "--guides-have-pam", "yes"],
        [GUIDE.replace("T", "u")],
    ):
        assert [row[1:] for row in rows(cli, "-p", *spelling, "g.fa")] == wanted
    assert "--guides-have-pam" in cli.error("crispr", "-p", GUIDE + "AGG", "g.fa")
    assert rows(cli, "-p", GUIDE + "AGG", "--guides-have-pam", "no", "g.fa") == []


@pytest.mark.parametrize(("written", "pam"), [("NGG", "NAG"), ("NRG", "NAG"), ("NNGRRT", "NAG")])
def test_another_pam_is_cut_off_too(cli, written, pam):
    assert (
        len(rows(cli, "-p", GUIDE + written, "--pam", pam, cli.file("g.fa", f">g\n{GUIDE}TAG\n")))
        == 1
    )


def test_guides_of_one_gene_are_told_apart(cli):
    cli.file("guides.fa", f">A1BG\n{GUIDE}\n>A1BG\n{GUIDE[::-1]}\n>TP53\n{GUIDE[1:]}\n")
    found = rows(cli, "-f", "guides.fa", "--summary", cli.file("g.fa", ""))
    assert [row[0] for row in found] == [f"A1BG:{GUIDE}", f"A1BG:{GUIDE[::-1]}", "TP53"]


def test_summary_counts_every_guide_of_a_sheet(cli):
    cli.file(
        "guides.csv", f"id,sgRNA,context\nhit,{GUIDE},CC{GUIDE}AGG\nnone,{'AC' * 10},{'AC' * 14}\n"
    )
    cli.file("a.fa", f">a\n{GUIDE}AGG\n")
    cli.file("b.fa", f">b\nCC{GUIDE[2:]}AGG\n")
    assert json.loads(
        cli.out(
            "crispr", "-f", "guides.csv", "--mismatches", "2", "--summary", "--json", "a.fa", "b.fa"
        )
    ) == [
        {"guide": "hit", "sites": 2, "edits_0": 1, "edits_1": 0, "edits_2": 1},
        {"guide": "none", "sites": 0, "edits_0": 0, "edits_1": 0, "edits_2": 0},
    ]
    assert [row[-1] for row in rows(cli, "-f", "guides.csv", "a.fa", "b.fa")] == ["a.fa", "b.fa"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-p", "GACTQ", "g.fa"], "'Q'"),
        (["-p", "GACT", "g.fa"], "too few bases"),
        (["-p", GUIDE, "--pam", "NG-", "g.fa"], "PAM"),
        (["-p", GUIDE, "--dna-bulges", "9", "g.fa"], "at most 8"),
        (["-p", GUIDE, "bare.txt"], "not FASTA"),
        (["-p", GUIDE, "protein.fa"], "proteins"),
        (["-p", GUIDE, "-o", "g.fa", "g.fa"], "also the input"),
        (["-p", GUIDE[1:] + "TGG", "g.fa"], "with its PAM"),
        (["-p", GUIDE, "-p", GUIDE[::-1], "-p", GUIDE + "AGG", "g.fa"], "with its PAM"),
        (["-p", "CACCG" + GUIDE, "g.fa"], "cloning"),
        (["-p", GUIDE + "guuuuagagcuagaaauagc", "g.fa"], "scaffold"),
        (["-p", GUIDE, "--pam", "YTTV", "g.fa"], "Cas12"),
        (["-p", GUIDE, "--pam", "NTTN", "g.fa"], "Cas12"),
        (["g.fa"], "give a guide"),
    ],
)
def test_refusals(cli, arguments, cause):
    cli.file("g.fa", ">g\nACGT\n")
    cli.file("bare.txt", GUIDE + "AGG\n")
    cli.file("protein.fa", ">p\nMKLVEEFPQQILSLEEFPQ\n")
    assert cause in cli.error("crispr", *arguments)


def test_a_real_genome_against_a_regular_expression(cli, genome, genome_letters):
    guide = GUIDE[:9]
    variants = "|".join(guide[:i] + "." + guide[i + 1 :] for i in range(len(guide)))
    starts = [
        [found.start() for found in re.finditer(f"(?=(?:{variants}).GG)", strand)]
        for strand in (genome_letters, other_strand(genome_letters))
    ]
    size = len(genome_letters) - len(guide) - 3
    wanted = sorted([(at, "+") for at in starts[0]] + [(size - at, "-") for at in starts[1]])
    assert len(wanted) > 20
    assert [(int(row[3]), row[2]) for row in rows(cli, "-p", guide, "-k", "1", genome)] == wanted
