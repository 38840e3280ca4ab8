import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import warpcomb
from warpcomb import approx

GUIDE = "GACTGATCCGTAGCATCAGT"
F, R = "GTGCCAGCAGCCGCGGTAA", "GGACTACCAGGGTATCTAAT"
PRODUCT = F + "ACGTTGCA" + "ATTAGATACCCTGGTAGTCC"


def test_crispr_takes_files_and_sequences(tmp_path):
    letters = f"CC{GUIDE[:5]}T{GUIDE[5:]}TGG"
    (tmp_path / "g.fa").write_text(f">chr\n{letters}\n")
    (tmp_path / "guides.fa").write_text(f">g1\n{GUIDE}\n")
    wanted = [("g1", "chr", "+", 2, 26, 0, 1, 0, letters[2:], "5=1D18=")]
    options = {"mismatches": 0, "dna_bulges": 1}
    assert approx.crispr(tmp_path / "guides.fa", str(tmp_path / "g.fa"), **options) == wanted
    assert approx.crispr(pd.Series({"g1": GUIDE}), {"chr": letters.encode()}, **options) == wanted
    assert approx.crispr(GUIDE, letters, summary=True, **options) == [(GUIDE, 1, [0, 1])]
    assert list(pd.DataFrame(approx.crispr([GUIDE], [letters], **options)).record) == ["0"]
    ending_in_gg = GUIDE[:18] + "GG"
    assert approx.crispr(ending_in_gg, ending_in_gg + "AGG", guides_have_pam="no")[0].cigar == "23="
    for mistyped in ("data", "DATA", "standards", "sgRNAs"):
        with pytest.raises(FileNotFoundError):
            approx.crispr(GUIDE, mistyped)
        with pytest.raises(FileNotFoundError):
            approx.crispr(mistyped, letters)
    with pytest.raises(ValueError, match="'>'"):
        approx.crispr(GUIDE, {"chr": f">chr\n{letters}"})


def test_pcr_takes_pairs_in_any_form():
    wanted = [("v4", "0", "+", 1, 48, 47, 0, 0, PRODUCT)]
    for pairs in ({"v4": (F, R)}, [("v4", F, R)], pd.DataFrame([("v4", F, R)])):
        assert approx.pcr(pairs, "T" + PRODUCT, keep_text=True) == wanted
    assert [found.strand for found in approx.pcr((R, F), PRODUCT)] == ["-"]


def test_reads(tmp_path):
    (tmp_path / "r.fq").write_text("@a\nAACCGGTTCCAGATCG\n+\nABCDEFGHIJKLMNOP\n")
    counts = approx.reads(
        tmp_path / "r.fq", tmp_path / "{name}.fq", adapter="AGATCGGAAG", barcodes={"x": "AACCGGTT"}
    )
    assert counts == [("x", 1, 1, 0, 0, 1, 0, 16, 2), ("unknown", *[0] * 8)]
    assert (tmp_path / "x.fq").read_text() == "@a\nCC\n+\nIJ\n"


def test_assign_keeps_a_columns_rows():
    found = approx.assign(
        ["AACCGGTT", "GATTACAG"], pd.Series(["GATACAGCC", None, "TTTTTTTT"]), error_rate=1
    )
    assert [column.tolist() for column in found] == [
        [1, -1, -1],
        [1, 0, 0],
        [1, 0, 0],
        [7, 0, 0],
        [9, 0, 8],
    ]


NAMES = ["Möller", None, "Miller", "Smith"]


@pytest.mark.parametrize("dtype", [object, "string", "string[pyarrow]", "category"])
def test_columns_of_strings_pass_over_their_nulls(dtype):
    column = pd.Series(NAMES, dtype=dtype, index=[9, 8, 7, 6])
    hits = approx.search(pd.Series(["Muller", "S"]), column, top=1, keep_text=True)
    assert (hits.record.tolist(), hits.text, hits.end.tolist()) == (
        [0, 3],
        ["Möller", "Smith"],
        [6, 5],
    )


def test_numpy_and_arrow_strings():
    import pyarrow as pa

    for column in (
        NAMES,
        pa.chunked_array([NAMES[:1], NAMES[1:]]),
        np.array([x or "" for x in NAMES]),
    ):
        assert approx.search(pa.array(["iller"]), column, 0).record.tolist() == [2]


def test_whole_names_with_more_characters_than_codes():
    names = ["".join(chr(0x4E00 + 3 * i + j) for j in range(3)) for i in range(200)]
    hits = approx.search(names, [name[:2] + "x" for name in names], 1, whole=True)
    assert list(hits) == [(i, i, "+", 0, 3, 1, "2=1X") for i in range(200)]


@pytest.mark.parametrize("text", ["CCGATTACACCTGTAATG", b"GATTACA", ""])
def test_one_short_text_gives_the_hits_of_a_list(text):
    few, many = (approx.search("GATTACA", given, 1, strand="both") for given in (text, [text]))
    assert (list(few), few[:1], len(few), repr(few)) == (
        list(many),
        many[:1],
        len(many),
        repr(many),
    )
    for hits in (pickle.loads(pickle.dumps(few)), replace(few), few):
        for name, column in (vars(many) | {"engine": few.engine}).items():
            assert np.array_equal(getattr(hits, name), column)
            assert getattr(getattr(hits, name), "dtype", None) == getattr(column, "dtype", None)


@pytest.mark.parametrize("wrap", [lambda path: path, lambda path: [path]])
def test_reads_never_overwrite_a_sheet_of_barcodes(tmp_path, wrap):
    sheet, pool = tmp_path / "liver.fa", tmp_path / "pool.fa"
    sheet.write_text(">liver\nAACCGGTT\n")
    pool.write_text(">a\nAACCGGTTCCCC\n")
    with pytest.raises(ValueError, match="input"):
        approx.reads(pool, tmp_path / "{name}.fa", barcodes=wrap(sheet))
    assert sheet.read_text() == ">liver\nAACCGGTT\n"


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_assign_takes_a_text_with_offsets(device):
    letters = np.frombuffer(b"AACCGGTTCCGATTACAGC", np.uint8)
    found = approx.assign(["GATTACAG", "AACCGGTT"], letters, [0, 10, 10, 19], device=device)
    assert np.transpose(found).tolist() == [[1, 0, 1, 8, 10], [-1, 0, 0, 0, 0], [0, 0, 1, 8, 9]]


@pytest.mark.gpu
def test_resident_texts_serve_every_job():
    records = ["TT", "C" + GUIDE + "TGG" + "A" * 30 + "GGATCCGATTACAGGCATGC"]
    resident = warpcomb.ResidentText(records)
    assert (
        approx.crispr(GUIDE, resident) == approx.crispr(GUIDE, [x.encode() for x in records]) != []
    )
    pair = (GUIDE, "GCATGCCTGTAATCGGATCC")
    assert approx.pcr(pair, resident) == approx.pcr(pair, records) != []
    assert approx.assign([GUIDE], resident, within=30).barcode.tolist() == [-1, 0]
