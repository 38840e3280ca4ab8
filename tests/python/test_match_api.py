import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import warpcomb
from warpcomb.match import Dictionary, Match, Stream

WORDS = Dictionary(["he", "she", "hers"])
USHERS = [Match(0, 1, 4, 1), Match(0, 2, 4, 0), Match(0, 2, 6, 2)]


@pytest.mark.parametrize(
    "text", ["ushers", b"ushers", [b"ushers"], np.frombuffer(b"ushers", np.uint8)]
)
def test_kinds_of_text(text):
    assert list(WORDS.search(text)) == USHERS
    assert WORDS.count(text).tolist() == [1, 1, 1]


def test_nothing():
    assert len(WORDS.search(b"")) == len(WORDS.search([])) == len(WORDS.search("é")) == 0


def test_a_batch_by_offsets():
    matches = WORDS.search(b"shehers", np.array([0, 2, 2, 7], np.int32))
    assert list(matches) == [Match(2, 1, 3, 0), Match(2, 1, 5, 2)]


def test_offsets_of_a_slice():
    assert (
        list(WORDS.search(b"heshehe", [2, 5]))
        == list(WORDS.search("hésheh", [2, 5]))
        == list(WORDS.search("she"))
    )


def test_str_gives_character_offsets():
    chance = random.Random(1)
    patterns = ["é", "😀a", "aé😀"]
    records = ["".join(chance.choices("aé😀", k=chance.randrange(9))) for _ in range(100)]
    wanted = [
        Match(r, start, start + len(pattern), p)
        for r, record in enumerate(records)
        for start in range(len(record))
        for p, pattern in enumerate(patterns)
        if record.startswith(pattern, start)
    ]
    dictionary = Dictionary(patterns)
    assert list(dictionary.search(records)) == wanted
    assert list(dictionary.search("".join(records), np.cumsum([0, *map(len, records)]))) == wanted
    assert list(dictionary.search("aé".encode())) == [Match(0, 1, 3, 0)]


@pytest.mark.parametrize("kind", ["overlapping", "leftmost-first", "leftmost-longest"])
@pytest.mark.parametrize("encode", [str, str.encode])
def test_a_stream_equals_one_search(kind, encode):
    chance = random.Random(2)
    dictionary = Dictionary(["aé", "aéa😀", "éa", "😀"], kind=kind)
    pieces = ["".join(chance.choices("aé😀", k=chance.randrange(6))) for _ in range(300)]
    stream = Stream(dictionary)
    found = [match for piece in pieces for match in stream.feed(encode(piece))]
    rest = list(stream.finish())
    assert found + rest == list(dictionary.search(encode("".join(pieces))))
    assert len(rest) < 8


def test_options_survive_pickling():
    dictionary = pickle.loads(pickle.dumps(Dictionary("he", ignore_case=True, whole_words=True)))
    assert list(pickle.loads(pickle.dumps(dictionary.search("the He")))) == [Match(0, 4, 6, 0)]


def test_threads_share_a_dictionary():
    with ThreadPoolExecutor(4) as pool:
        counts = list(pool.map(lambda n: len(WORDS.search(b"ushers " * n)), range(50_000, 50_016)))
    assert counts == [3 * n for n in range(50_000, 50_016)]


def test_errors():
    with pytest.raises(ValueError, match="no patterns"):
        Dictionary([])
    with pytest.raises(ValueError, match="pattern 1 is empty"):
        Dictionary(["a", ""])
    with pytest.raises(ValueError, match="offsets"):
        WORDS.search("é", [0, 2])


@pytest.mark.gpu
def test_resident_text():
    matches = WORDS.search(warpcomb.ResidentText(b"ushers"))
    assert list(matches) == USHERS
    assert "cuda:0" in matches.engine


@pytest.mark.gpu
@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_matches_stay_on_the_gpu(library):
    module = pytest.importorskip(library)
    source = np.frombuffer(b"ushers", np.uint8).copy()
    text = module.asarray(source, **({"device": "cuda"} if library == "torch" else {}))
    matches = WORDS.search(text)
    assert matches.start.device == text.device
    assert list(matches) == USHERS
    assert len(WORDS.search(text[:2])) == 0
    assert list(Dictionary(["he", "she"], kind="leftmost-first").search(text)) == USHERS[:1]


@pytest.mark.gpu
@pytest.mark.parametrize("library", ["torch", "cupy", "jax.numpy"])
@pytest.mark.parametrize("offsets_type", ["int64", "int32", None])
def test_columns_stay_on_the_gpu(library, offsets_type):
    module = pytest.importorskip(library)

    def place(array):
        return module.asarray(array.copy(), **({"device": "cuda"} if library == "torch" else {}))

    text = place(np.frombuffer(b"heushersnohe", np.uint8))
    offsets = [2, 8, 8, 11]
    if offsets_type:
        offsets = place(np.array(offsets, offsets_type))
    assert list(WORDS.search(text, offsets)) == USHERS
    assert WORDS.count(text, offsets).sum() == len(USHERS)
    found = WORDS.contains(text, offsets=offsets)
    assert (found.device, found.tolist()) == (text.device, [True, False, False])
    letters, cuts, firsts = WORDS.extract(text, offsets=offsets)
    assert (bytes(letters.tolist()), cuts.tolist()) == (b"shehehers", [0, 3, 5, 9])
    assert firsts.tolist() == [0, 3, 3, 3]
    letters, cuts = WORDS.replace(text, "[X]", offsets=offsets)
    assert (bytes(letters.tolist()), cuts.tolist()) == (b"u[X]noh", [0, 4, 4, 7])
    assert [x.tolist() for x in WORDS.replace(text, "", offsets=[0, 2])] == [[], [0, 0]]
    assert WORDS.contains(text, offsets=[3]).tolist() == []
    with pytest.raises(ValueError, match="offsets"):
        WORDS.contains(text, offsets=[0, 13])
    resident = warpcomb.ResidentText(["", "ushers"])
    assert [x.record for x in WORDS.search(resident)] == [1, 1, 1]
