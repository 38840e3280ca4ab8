import pickle
import random
import subprocess
import sys
import unicodedata
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import regex
from warpcomb.match import Dictionary

pl = pytest.importorskip("polars")

WORDS = ["he", "she", "hers", "né"]
ROWS = ["née hers, and a tail that is not inline", None, "", "ushers", "nothing", "hehe"]
FOUND = [["né", "he", "hers"], None, [], ["she", "he", "hers"], [], ["he", "he"]]
REPLACED = ["3e 2, and a tail that is not inline", None, "", "u1", "nothing", "00"]
INDEX = list("abcdef")

KINDS = {
    "list": lambda: ROWS,
    "numpy objects": lambda: np.array(ROWS, object),
    "numpy strings": lambda: np.array(ROWS, np.dtypes.StringDType(na_object=None)),
    **{
        f"pandas {dtype}": lambda dtype=dtype: pd.Series(ROWS, INDEX, dtype, "text")
        for dtype in (
            object,
            "str",
            "string[python]",
            "string[pyarrow]",
            "category",
            pd.ArrowDtype(pa.string()),
        )
    },
    **{
        f"arrow {kind}": lambda kind=kind: pa.array(["she", *ROWS, "he"], kind)[1:-1]
        for kind in (pa.string(), pa.large_string(), pa.string_view())
    },
    "arrow chunks": lambda: pa.chunked_array([ROWS[:2], [], ROWS[2:]], pa.string()),
    "arrow dictionary": lambda: pa.array(ROWS).dictionary_encode(),
    "polars": lambda: pl.concat([pl.Series("text", ["he", *ROWS[:3]]), pl.Series(ROWS[3:])])[1:],
    "polars categories": lambda: pl.Series("text", ROWS, pl.Categorical),
}


def as_list(column):
    for name in ("to_pylist", "to_list", "tolist"):
        column = getattr(column, name)() if hasattr(column, name) else column
    return [None if x is pd.NA or x != x else x for x in column]


def library(column):
    return type(column).__module__.split(".")[0]


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_column(kind):
    column, words = KINDS[kind](), Dictionary(WORDS)
    answers = words.contains(column), words.extract(column), words.replace(column, list("0123"))
    flags = [None if found is None else bool(found) for found in FOUND]
    assert list(map(as_list, answers)) == [flags, FOUND, REPLACED]
    for answer in answers:
        assert library(answer) == library(column)
        assert getattr(answer, "name", None) == getattr(column, "name", None)
        assert not isinstance(column, pd.Series) or list(answer.index) == INDEX
    if not any(word in kind for word in ("categor", "dictionary", "list")):
        attribute = "type" if library(column) == "pyarrow" else "dtype"
        assert getattr(answers[2], attribute) == getattr(column, attribute)
    found = words.search(column)
    assert [ROWS[m.record][m.start : m.end] for m in found] == [
        x for own in FOUND for x in own or []
    ]
    assert found[1] == (0, 4, 6, 0)
    assert library(found.start) == ("numpy" if kind == "list" else library(column))
    assert words.count(column).tolist() == [4, 1, 2, 1]


def test_binary_columns_count_bytes():
    words = Dictionary([b"\xff", "é"])
    rows = [b"\xc3\xa9\xff", None]
    for kind in (pa.binary(), pa.large_binary(), pa.binary_view()):
        assert words.replace(pa.array(rows, kind), b"\0").equals(pa.array([b"\0\0", None], kind))
        assert words.search(pa.array(rows, kind)).start.tolist() == [0, 2]
    assert words.extract(pl.Series(rows)).to_list() == [["é".encode(), b"\xff"], None]
    with pytest.raises(ValueError, match="UTF-8"):
        words.replace(["é"], "")


def test_bytes_under_a_null_are_no_match():
    buffers = [pa.py_buffer(x) for x in (b"\2", np.array([0, 2, 3], np.int32), b"hex")]
    column = pa.Array.from_buffers(pa.string(), 2, buffers)
    assert len(Dictionary(WORDS).search(column)) == 0
    assert Dictionary(WORDS).replace(column, "").to_pylist() == [None, "x"]


@pytest.mark.parametrize(
    "column",
    [[], [None], pa.array([None]), pl.Series([], dtype=pl.String), pd.Series([], dtype="str")],
)
def test_columns_without_strings(column):
    words = Dictionary(WORDS)
    assert {
        len(x) for x in (words.contains(column), words.extract(column), words.replace(column, ""))
    } == {len(column)}


@pytest.mark.parametrize(
    "column",
    [
        [1],
        ["a", b"b"],
        pa.array([1]),
        pl.DataFrame({"a": ["he"]}),
        pd.DataFrame({"a": ["he"]}),
        pd.Series([1.5]),
        7,
    ],
)
def test_other_things_are_refused(column):
    with pytest.raises(TypeError):
        Dictionary(WORDS).contains(column)


def test_one_string_and_the_forms_of_a_replacement():
    words = Dictionary(WORDS)
    assert (words.contains("ushers"), words.contains(b"x"), words.extract("née")) == (
        True,
        False,
        ["né"],
    )
    assert words.replace("hers\ud800", {word: word.upper() for word in WORDS}) == "HERS\ud800"
    assert words.replace(np.array([["he"], ["x"]]), "long").tolist() == [["long"], ["x"]]
    with pytest.raises(ValueError, match="a list of 4"):
        words.replace(ROWS, ["one"])


def random_rows(letters, count):
    chance = random.Random(1)
    words = sorted(
        {"".join(chance.choices(letters.strip(), k=chance.randint(2, 4))) for _ in range(30)}
    )
    chance.shuffle(words)
    rows = ["".join(chance.choices(letters, k=chance.randrange(60))) for _ in range(count)]
    return words, [row if len(row) != 7 else None for row in rows]


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("ignore_case", [False, True])
def test_ascii_answers_are_polars(threads, ignore_case):
    words, rows = random_rows("abcdeAB ", 40_000)
    column, texts = pl.Series(rows), [f"<{i}>" for i in range(len(words))]
    ours = Dictionary(words, kind="leftmost-first", ignore_case=ignore_case)
    same = {"ascii_case_insensitive": ignore_case}
    assert ours.contains(column, threads=threads).equals(column.str.contains_any(words, **same))
    assert ours.extract(column, threads=threads).equals(
        column.str.extract_many(words, leftmost=True, **same)
    )
    assert ours.replace(column, texts, threads=threads).equals(
        column.str.replace_many(words, texts, leftmost=True, **same)
    )


@pytest.mark.parametrize("whole_words", [False, True])
def test_other_scripts_answer_as_regex_does(whole_words):
    words, rows = random_rows("яЯσςΣk\u212a中  ", 10_000)
    choice = "|".join(sorted(words, key=len, reverse=True))
    peer = regex.compile(rf"(?<!\w)(?:{choice})(?!\w)" if whole_words else choice, regex.I)
    ours = Dictionary(words, kind="leftmost-longest", ignore_case=True, whole_words=whole_words)
    column = pa.array(rows)
    assert ours.replace(column, "#").to_pylist() == [row and peer.sub("#", row) for row in rows]
    wanted = [
        (i, *found.span()) for i, row in enumerate(rows) for found in peer.finditer(row or "")
    ]
    assert len(wanted) > 100
    assert [found[:3] for found in ours.search(column)] == wanted


@pytest.mark.parametrize("kind", ["overlapping", "leftmost-first", "leftmost-longest"])
@pytest.mark.parametrize("options", [{}, {"whole_words": True}, {"ignore_case": True}])
def test_one_short_text_gives_the_matches_of_a_list(kind, options):
    words, rows = random_rows("abéÉA ", 300)
    ours = Dictionary(words, kind=kind, **options)
    for row in filter(None, rows):
        assert list(ours.search(row)) == list(ours.search([row]))
    few = ours.search(" ".join(words).encode())
    for same in (
        pickle.loads(pickle.dumps(few)),
        replace(few),
        ours.search([" ".join(words).encode()]),
    ):
        assert (list(same), repr(same), same.end.tolist()) == (
            list(few),
            repr(few),
            few.end.tolist(),
        )


def test_polars_needs_no_pyarrow():
    script = (
        "import sys; sys.modules['pyarrow'] = None; import polars, warpcomb;"
        "print(warpcomb.match.Dictionary(['b']).replace(polars.Series(['abc']), '-')[0])"
    )
    assert subprocess.check_output([sys.executable, "-c", script]) == b"a-c\n"


def test_pandas_arrays_are_not_aligned_and_lists_survive_parquet(tmp_path):
    frame, words = pd.DataFrame({"t": ["b", "he a"]}, index=[1, 0]), Dictionary(WORDS)
    assert frame.assign(c=words.replace(frame.t.values, "X")).c.tolist() == ["b", "X a"]
    assert frame[words.contains(pd.Index(frame.t))].t.tolist() == ["he a"]
    frame.assign(e=words.extract(frame.t)).to_parquet(tmp_path / "e.parquet")
    assert list(map(list, pd.read_parquet(tmp_path / "e.parquet").e)) == [[], ["he"]]


def test_polars_expressions():
    words, text = Dictionary(WORDS), pl.col("text")
    query = pl.LazyFrame({"text": ROWS}).filter(words.contains(text))
    found = query.select(words.replace(text, list("0123")), found=words.extract(text)).collect()
    assert found.rows() == [(REPLACED[i], FOUND[i]) for i in (0, 3, 5)]


def test_patterns_and_replacements_from_pandas_and_files(tmp_path):
    (tmp_path / "names").write_text("Ann\n\nBob\n")
    with open(tmp_path / "names") as lines:
        names = Dictionary(lines)
    assert names.replace("Ann Bob", pd.Series({"Bob": "2", "Ann": "1"})) == "1 2"
    assert names.replace("Ann Bob", pd.Series(["1", "2"])) == "1 2"
    with pytest.raises(ValueError, match="'Bob'"):
        names.replace("Ann", {"Ann": "1"})
    with pytest.raises(TypeError, match="not the table"):
        Dictionary(pd.DataFrame({"name": ["Ann"]}))


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_replace_finds_accents_however_they_were_typed(form):
    names = [unicodedata.normalize(form, x) for x in ("José", "Ann", "Nguyễn", "김민수")]
    rows = [unicodedata.normalize(x, "JOSÉ, nguyễn, 김민수, Ann") for x in ("NFC", "NFD")]
    words = Dictionary(names, ignore_case=True, whole_words=True)
    assert words.replace(rows, list("0123")) == ["0, 2, 3, 1"] * 2
    mixed = ["José Garci\u0301a", "Nguy\xea\u0303n L\xe2\u0323p"]
    assert Dictionary(["José García", "Nguyễn Lập"]).replace(mixed, "#") == ["#", "#"]
    assert Dictionary(mixed).replace(["José García", "Nguyễn Lập"], "#") == ["#", "#"]
    assert Dictionary(["é", "e\u0301"]).replace("e\u0301é", ["a", "b"]) == "ba"
    assert Dictionary(["é"], ascii=True).replace("e\u0301é", "#") == "e\u0301#"
