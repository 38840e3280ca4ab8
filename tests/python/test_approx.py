import gzip
import os
import pickle
import random
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import warpcomb
from warpcomb import approx
from warpcomb.approx import Hit

TEXT = b"CCGATTACACCCGATCACACC"
HITS = [Hit(0, 0, "+", 2, 9, 0, "7="), Hit(0, 0, "+", 12, 19, 1, "3=1X3=")]
GENOME = bytes(random.Random(1).choices(b"ACGT", k=1_000_000))


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        TEXT.decode(),
        bytearray(TEXT),
        memoryview(TEXT),
        [TEXT],
        [TEXT.decode()],
        np.frombuffer(TEXT, np.uint8),
        np.frombuffer(TEXT, "S1"),
        np.repeat(np.frombuffer(TEXT, np.uint8), 2)[::2],
    ],
)
def test_kinds_of_text(text):
    assert list(approx.search("GATTACA", text, 1)) == HITS


def test_columns():
    hits = approx.search("GATTACA", TEXT, 1)
    assert hits.start.dtype == np.int64
    assert (hits.start.tolist(), hits[-1], len(hits)) == ([2, 12], HITS[1], 2)
    assert "on cpu" in hits.engine
    assert list(approx.search("GATTACA", [], 1)) == list(approx.search("GATTACA", b"", 1)) == []


def test_records_by_list_or_offsets():
    by_list = approx.search("GATTACA", [TEXT[:10], b"", TEXT[10:]], 1)
    assert [(h.record, h.start) for h in by_list] == [(0, 2), (2, 2)]
    assert list(approx.search("GATTACA", TEXT, 1, offsets=[0, 10, 10, 21])) == list(by_list)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("keep_text", [False, True])
def test_threads_gather_long_runs_of_hits_as_one_does(device, keep_text):
    reads = [GENOME[at : at + 100] for at in range(0, len(GENOME), 100)]
    options = {"k": 2, "alphabet": "dna", "strand": "both", "keep_text": keep_text}
    alone = approx.search(["GATTAC", "CCGTAGT"], reads, device="cpu", threads=1, **options)
    shared = approx.search(["GATTAC", "CCGTAGT"], reads, device=device, threads=2, **options)
    assert len(alone) > 100_000
    assert list(shared) == list(alone)
    assert shared.text == alone.text
    assert len(shared.text) == len(shared) * keep_text


def test_str_counts_characters_and_bytes_count_bytes():
    text = "ü😀 un cafè"
    assert list(approx.search("café", text, 1)) == [Hit(0, 0, "+", 6, 10, 1, "3=1X")]
    assert approx.search("cafè", text, 0)[0].end == 10
    assert approx.search("cafè", text.encode(), 0)[0].end == 15


def test_options():
    hits = approx.search("TGTRATC", TEXT, 0, alphabet="dna", strand="both", hamming=True)
    assert [(h.strand, h.start) for h in hits] == [("-", 2), ("-", 12)]
    assert approx.search("gattaca", TEXT, ignore_case=True)[0] == HITS[0]


def test_files(tmp_path):
    path = tmp_path / "t.fa.gz"
    path.write_bytes(gzip.compress(b">chr1 x\ntgta\natc\n"))
    hits = approx.search_file("GATTACA", path, 0)
    assert (hits.record_name, hits[0].strand) == (["chr1"], "-")
    with pytest.raises(FileNotFoundError, match="cannot open"):
        approx.search_file("A", tmp_path / "absent")


def test_stream():
    stream = approx.Stream(approx.Searcher("GATTACA", 1))
    stream.begin_record("r")
    for letter in TEXT:
        stream.append(bytes([letter]))
    assert [*stream.take(), *stream.finish()] == HITS
    with pytest.raises(ValueError, match="has finished"):
        stream.append(b"A")


def test_pickling():
    searcher = pickle.loads(pickle.dumps(approx.Searcher("gattaca", 1, alphabet="dna")))
    assert list(pickle.loads(pickle.dumps(searcher.search(TEXT)))) == HITS


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: approx.search("", TEXT), ValueError, "empty"),
        (lambda: approx.search("AZ", TEXT, alphabet="dna"), ValueError, "'Z'"),
        (lambda: approx.search("A", TEXT, -1), ValueError, "k must be"),
        (lambda: approx.search("A", TEXT, strands="both"), TypeError, "'strands'"),
        (lambda: approx.search("A", TEXT, offsets=[0, 99]), ValueError, "offsets"),
        (lambda: approx.search("A", np.zeros(4)), TypeError, "uint8"),
        (lambda: approx.search({"name": "A"}, TEXT), TypeError, "not a dict"),
        (lambda: approx.search("A", 7), TypeError, "not int"),
        (lambda: approx.search("A", TEXT, device="cuda:99"), RuntimeError, "cuda:99"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_threads_share_a_searcher():
    searcher = approx.Searcher(GENOME[500:523], 4, alphabet="dna")
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: list(searcher.search(GENOME)), range(16)))
    assert results == [list(searcher.search(GENOME))] * 16


def test_a_signal_stops_a_long_search():
    def interrupt(*_):
        raise KeyboardInterrupt

    former = signal.signal(signal.SIGUSR1, interrupt)
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGUSR1)).start()  # Needs the GIL.
    started = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        approx.search(GENOME[:1000], GENOME * 200, 5, method="reference")
    signal.signal(signal.SIGUSR1, former)
    assert time.monotonic() - started < 5


def test_a_small_search_starts_no_cuda_and_survives_fork():
    script = """if True:
        import os, warpcomb
        search = lambda: len(warpcomb.approx.search("GATTACA", b"GATTACA" * 500000, 0))
        assert search() == 500000
        assert "libcuda" not in open("/proc/self/maps").read()
        if os.fork() == 0:
            os._exit(search() != 500000)
        print(os.wait()[1])
    """
    assert subprocess.check_output([sys.executable, "-c", script], timeout=60) == b"0\n"


@pytest.mark.gpu
def test_resident_text():
    records = [GENOME, TEXT]
    resident = warpcomb.ResidentText(records)
    for text in (resident, pickle.loads(pickle.dumps(resident))):
        for pattern, alphabet in [("GATTACACCCGATC", "dna"), ("GATTACACCC!ATC", "bytes")]:
            hits = approx.search(pattern, text, 2, alphabet=alphabet)
            assert "cuda:0" in hits.engine
            assert list(hits) == list(approx.search(pattern, records, 2, alphabet=alphabet))


@pytest.mark.gpu
def test_torch_on_its_own_stream():
    torch = pytest.importorskip("torch")
    source = torch.frombuffer(bytearray(TEXT), dtype=torch.uint8)
    assert approx.search("GATTACA", source, 1).start.device.type == "cpu"
    source = source.cuda()
    approx.search("GATTACA", source, 1)
    with torch.cuda.stream(torch.cuda.Stream()):
        text = torch.zeros_like(source)
        torch.cuda._sleep(500_000_000)
        text.copy_(source)
        hits = approx.search("GATTACA", text, 1)
        assert hits.start.is_cuda
        assert list(hits) == HITS


@pytest.mark.gpu
def test_cupy():
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True):
        hits = approx.search("GATTACA", cupy.asarray(np.frombuffer(TEXT, np.uint8)), 1)
        assert isinstance(hits.start, cupy.ndarray)
        assert list(hits) == HITS
