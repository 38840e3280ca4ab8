"""A real cluster of processes gives the answers of one, however the work is cut."""

import contextlib
import gzip
import os
import pickle
import random
import signal

import numpy as np
import pytest
import warpcomb
from numpy.testing import assert_allclose, assert_array_equal
from warpcomb import approx, dag, match, turbo

distributed = pytest.importorskip("distributed")
da = pytest.importorskip("dask.array")
spread = pytest.importorskip("warpcomb.dask")

RANDOM = np.random.default_rng(1)
PRIMERS = ["GATTACAGATTC", "AAAAAAAC", "ACGTNCGT"]


@contextlib.contextmanager
def two_workers():
    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**settings) as cluster, distributed.Client(cluster) as made:
        yield made


@pytest.fixture(scope="module", autouse=True)
def client():
    with two_workers() as made:
        yield made


def genome(seed, size=1500):
    """Random bases, with primers and long runs of one letter."""
    draw = random.Random(seed)
    parts = ["GATTACAGATTC", "GATTCAGATTC", "AAAAAAAC" + "A" * 200, "C" + "A" * 150 + "G"]
    text = ""
    while len(text) < size:
        text += "".join(draw.choices("ACGT", k=draw.randrange(90))) + draw.choice(parts)
    return text


def wrap(text, width, end="\n"):
    return "".join(text[at : at + width] + end for at in range(0, len(text), width))


TEXTS = {
    "wrapped.fa": ">a x\n" + wrap(genome(1, 4000), 60) + ">empty\n>b\n" + wrap(genome(2), 7),
    "windows.fa": "\ufeff; note\r\n>a\r\n" + wrap(genome(3), 50, "\r\n") + ";GATTACAGATTC\r\nAC",
    "unwrapped.fa": f">a\n{genome(4, 3000)}\n>b\n{genome(5)}",
    "long_header.fa": f">a\n{genome(6, 500)}\n>b {genome(7, 3000)}\n{genome(8, 500)}\n",
    "reads.fq": "".join(f"@r{i}\n{genome(i)[:99]}\n+\n{'@' * 99}\n" for i in range(20)),
    "wrapped.fq": "".join(
        f"@r{i}\n{wrap(genome(i)[:90], 30)}+\n{wrap('@' * 45 + '+' * 45, 15)}" for i in range(20)
    ),
    "plain.txt": genome(9, 3000),
    "empty.txt": "",
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("texts")
    for name, text in TEXTS.items():
        (folder / name).write_bytes(text.encode())
    (folder / "packed.fa.gz").write_bytes(gzip.compress(TEXTS["wrapped.fa"].encode()))
    return sorted(folder.iterdir())


def rows(hits):
    return list(zip(hits, hits.record_name, strict=True))


@pytest.mark.parametrize(
    ("k", "options", "size"),
    [
        (1, {}, 211),
        (3, {"report": "all"}, 700),
        (2, {"hamming": True}, 500),
        (None, {"report": "best"}, 450),
        (None, {"report": "minima"}, 390),
    ],
)
def test_approx(files, k, options, size):
    found = spread.approx(PRIMERS, files, k, partition_size=size, **options)
    for path, hits in zip(files, found, strict=True):
        assert rows(hits) == rows(approx.search_file(PRIMERS, path, k, **options)), path.name
    assert sum(map(len, found)) > 100


@pytest.mark.parametrize("name", ["wrapped.fa", "unwrapped.fa", "reads.fq", "plain.txt"])
def test_usual_files_are_read_in_pieces_and_once(files, name, monkeypatch):
    rounds, run = [], spread._approx.run_in_groups
    monkeypatch.setattr(
        spread._approx,
        "run_in_groups",
        lambda calls, size: rounds.append(calls) or run(calls, size),
    )
    spread.approx(PRIMERS[0], files[0].with_name(name), 1, partition_size=300)
    ((pieces,),) = rounds
    assert len(pieces) > 5


def test_a_plateau_that_began_with_a_rise_is_no_minimum(tmp_path):
    path = tmp_path / "run.txt"
    path.write_text("GG" + "CAAAAAAA" + "A" * 600 + "GGGG")
    hits = spread.approx("CAAAAAAA", path, 1, partition_size=20)
    assert [(hit.end, hit.distance) for hit in hits] == [(10, 0)]


def test_best_overall_compares_all_files(tmp_path):
    (tmp_path / "a").write_text("TT" * 100 + "GATTCCA" + "TT" * 100)
    (tmp_path / "b").write_text("CC" * 100 + "GATTACA" + "CC" * 100)
    first, second = spread.approx("GATTACA", [tmp_path / "a", tmp_path / "b"], partition_size=51)
    assert (list(first), [hit.end for hit in second]) == ([], [207])


def test_errors_are_those_of_one_process(tmp_path):
    path = tmp_path / "bad.fa"
    path.write_text(">a\n" + "ACGT\n" * 500 + "AC!T\n" + "ACGT\n" * 500)
    with pytest.raises(ValueError, match=r"line 502: record 'a' has '!'"):
        spread.approx("ACG", path, 1, partition_size=600)
    with pytest.raises(FileNotFoundError):
        spread.match("ACG", tmp_path / "absent")
    with pytest.raises(ValueError, match="empty"):
        spread.match(["a", ""], path)
    with pytest.raises(ValueError, match="regular files"):
        spread.approx("ACG", "/dev/null", 1)


def test_folders_and_globs_of_small_files_take_few_tasks(tmp_path, client):
    for i in range(600):
        (tmp_path / str(i % 3)).mkdir(exist_ok=True)
        (tmp_path / f"{i % 3}/{i}.log").write_text("ab" * (i % 5))
    (tmp_path / "0/[x].txt").write_text("ab")
    with distributed.get_task_stream(client) as tasks:
        found = spread.match("ab", tmp_path)
    assert len(tasks.data) < 20
    assert (len(found), len(found[f"{tmp_path}/1/4.log"])) == (601, 4)
    assert spread.match_counts(["ab", "ba"], f"{tmp_path}/**/*.log").tolist() == [1200, 720]
    assert len(spread.match("ab", tmp_path / "0/[x].txt")) == 1
    assert [len(hits) for hits in spread.approx("abab", f"{tmp_path}/?/[34].log", 0).values()] == [
        2,
        3,
    ]


def test_a_bad_file_is_named_and_costs_no_other(tmp_path):
    (tmp_path / "a.txt").write_text("ab")
    (tmp_path / "b.gz").write_bytes(gzip.compress(b"ab" * 1000)[:-5])
    (tmp_path / "c.txt").write_text("abab")
    paths = [*sorted(tmp_path.iterdir()), tmp_path / "absent"]
    for search in (spread.match, spread.approx):
        with pytest.raises(ValueError, match=r"b\.gz") as raised:
            search("ab", paths)
        assert [found and len(found) for found in raised.value.results] == [1, None, 2, None]
        assert list(raised.value.faults) == [str(paths[1]), str(paths[3])]
    with pytest.warns(RuntimeWarning, match=r"b\.gz"):
        assert spread.match_counts("ab", tmp_path, errors="warn").tolist() == [3]


def test_a_series_of_strings():
    frames, pandas = pytest.importorskip("dask.dataframe"), pytest.importorskip("pandas")
    local = pandas.Series(["née hers", "x", None, "ushers"], list("abcd"), "string", "text")
    series, words = frames.from_pandas(local, 2), ["he", "she", "hers"]
    assert spread.contains(words, series).compute().tolist() == [True, False, pandas.NA, True]
    assert spread.replace(words, series, "#").compute().tolist() == ["née #", "x", pandas.NA, "u#"]
    assert spread.extract(words, series, kind="leftmost-longest").compute()["d"] == ["she"]
    assert spread.match_counts(words, series).tolist() == [2, 1, 2]
    found = spread.match(["hers"], series).compute()
    assert list(found.itertuples(name=None)) == [("a", 4, 8, 0), ("d", 2, 6, 0)]


@pytest.mark.parametrize("kind", ["overlapping", "leftmost-first", "leftmost-longest"])
@pytest.mark.parametrize("whole_words", [False, True])
def test_match(tmp_path, kind, whole_words):
    draw = random.Random(2)
    text = "".join(draw.choices("aab ", k=2000)) + "a" * 5001 + "".join(draw.choices("aB ", k=999))
    (tmp_path / "t").write_text(text)
    (tmp_path / "t.gz").write_bytes(gzip.compress(text.encode()))
    words = ["aa", "a", "aab", "b a", "ba b a", "aa"]
    options = {"kind": kind, "whole_words": whole_words, "ignore_case": True}
    dictionary = match.Dictionary(words, **options)
    paths = [tmp_path / "t", tmp_path / "t.gz"]
    for found in spread.match(words, paths, partition_size=201, **options):
        assert list(found) == list(dictionary.search(text))
    counts = spread.match_counts(words, paths, partition_size=1000, **options)
    assert_array_equal(counts, 2 * dictionary.count(text))


def test_turbo_decode():
    frames = 1 - 2.0 * turbo.encode(RANDOM.integers(0, 2, (50, 104), np.uint8))
    soft = ((frames + RANDOM.normal(0, 1.3, frames.shape)) * RANDOM.uniform(1, 99, (50, 1))).astype(
        "f4"
    )
    wanted = turbo.decode(soft, 104, crc="24a", soft_output=True)
    for chunks in [(7, -1), (50, 100)]:
        got = spread.turbo_decode(da.from_array(soft, chunks), 104, crc="24a", soft_output=True)
        for lazy, array in zip(got, wanted, strict=True):
            assert_array_equal(lazy.compute(), array, strict=True)


@pytest.mark.parametrize("stop", [{"errors": 700}, {"frames": 60_000}])
def test_turbo_simulate(stop):
    settings = {"seed": 3, "iterations": 4, **stop}
    assert spread.turbo_simulate(40, [0, 2.5], **settings) == turbo.simulate(
        40, [0, 2.5], **settings
    )


@pytest.mark.parametrize("settings", [{}, {"full_matrices": False}, {"rank": 2}])
def test_svd(settings):
    stack = RANDOM.normal(size=(9, 5, 6, 4))
    lazy = da.from_array(stack, (2, 3, 4, 4))
    for got, wanted in zip(
        spread.svd(lazy, **settings), warpcomb.svd(stack, **settings), strict=True
    ):
        assert got.shape == wanted.shape
        assert_allclose(got.compute(), wanted, atol=1e-12)
    assert_allclose(spread.svd(lazy, compute_uv=False).compute(), np.linalg.svdvals(stack))


@pytest.mark.parametrize(
    "settings", [{}, {"n_components": 0.9}, {"standardize": True, "whiten": True}]
)
@pytest.mark.parametrize("chunks", [(1000, -1), ((3, 0, 2000, 997), (2, 4))])
def test_pca(settings, chunks):
    samples = 1e6 + RANDOM.normal(size=(3000, 6)) * [9, 5, 3, 1, 0.1, 0]
    wanted = warpcomb.PCA(**settings).fit(samples)
    got = spread.PCA(**settings).fit(da.from_array(samples, chunks))
    for name in [name for name in vars(wanted) if name.endswith("_")]:
        assert_allclose(getattr(got, name), getattr(wanted, name), 1e-9, 1e-9, err_msg=name)
    scores = got.transform(da.from_array(samples, chunks))
    assert_allclose(scores.compute(), wanted.transform(samples), atol=1e-7)
    restored = wanted.inverse_transform(wanted.transform(samples))
    assert_allclose(got.inverse_transform(scores).compute(), restored, atol=1e-6)


def blobs(count):
    draw = np.random.default_rng(count)
    return 3 * draw.normal(size=(9, 5))[draw.integers(9, size=count)] + draw.normal(size=(count, 5))


@pytest.mark.parametrize(
    ("count", "dtype", "settings", "is_weighted"),
    [
        (12_000, "f8", {"n_clusters": 6}, False),
        (12_000, "f8", {"n_clusters": 6, "standardize": True, "kernel": "linear"}, True),
        (7_000, "f4", {"n_clusters": 9, "init": blobs(9)}, False),
        (400, "f8", {"n_clusters": (2, 3)}, True),
    ],
)
def test_cluster(count, dtype, settings, is_weighted):
    points = blobs(count).astype(dtype)
    weights = RANDOM.integers(0, 4, count) * 1e3 if is_weighted else None
    lazy = da.from_array(points, ((1, count // 3, count - 1 - count // 3), -1))
    wanted = warpcomb.KernelFuzzyCMeans(**settings).fit(points, sample_weight=weights)
    got = spread.KernelFuzzyCMeans(**settings).fit(lazy, sample_weight=weights)
    bound = 1e-9 if dtype == "f8" else 1e-3
    for name in ("cluster_centers_", "gamma_", "objective_", "xie_beni_", "memberships_"):
        assert_allclose(getattr(got, name), getattr(wanted, name), bound, bound, err_msg=name)
    assert_array_equal(got.labels_.compute(), wanted.labels_, strict=True)
    assert_allclose(got.score(lazy, sample_weight=weights), -wanted.objective_, bound)


def test_data_frames_and_stored_models():
    pandas, frames = map(pytest.importorskip, ("pandas", "dask.dataframe"))
    local = pandas.DataFrame(blobs(3000), columns=list("abcde")).astype({"a": "Float64", "b": bool})
    lazy = frames.from_pandas(local, npartitions=3)
    wanted = warpcomb.KernelFuzzyCMeans(3).fit(local, sample_weight=local.c.abs())
    fitted = spread.KernelFuzzyCMeans(3).fit(lazy, sample_weight=lazy.c.abs())
    assert len(pickle.dumps(fitted)) < 5000
    model = pickle.loads(pickle.dumps(fitted))
    assert_array_equal(model.predict(local), wanted.labels_, strict=True)
    assert_array_equal(model.predict(lazy).compute(), wanted.labels_)
    components = spread.PCA(2).fit(lazy)
    assert_allclose(components.transform(local), warpcomb.PCA(2).fit_transform(local), atol=1e-9)
    for use in (model.score, model.predict, components.transform):
        with pytest.raises(ValueError, match="same order"):
            use(lazy[list("edcba")])


def test_bad_rows_are_named():
    points = blobs(100)
    points[70, 3] = np.nan
    with pytest.raises(ValueError, match="row 70, column 3 is NaN"):
        spread.KernelFuzzyCMeans().fit(da.from_array(points, (30, -1)))
    with pytest.raises(ValueError, match="NaN"):
        spread.PCA().fit(da.from_array(points, (30, -1)))
    with pytest.raises(ValueError, match="input space"):
        spread.KernelFuzzyCMeans(space="feature").fit(da.from_array(blobs(100)))


def project(nodes):
    draw = np.random.default_rng(nodes)
    ends = np.sort(draw.choice(nodes, (3 * nodes, 2)), axis=1)
    graph = dag.Graph(*ends[ends[:, 0] < ends[:, 1]].T, nodes=nodes)
    likely = draw.uniform(1, 9, nodes)
    return graph, likely / 2, likely, likely * 3


def test_risk():
    got, wanted = (each.risk(*project(300), samples=1001, seed=5) for each in (spread, dag))
    assert_array_equal(got.lengths, wanted.lengths)
    assert_array_equal(got.criticality, wanted.criticality)


def test_each_gpu_has_one_worker():
    from warpcomb.dask._workers import deal_gpus

    both = {"0": "cuda:0", "1": "cuda:1"}
    workers = [(name, "left", both) for name in "abc"]
    workers += [
        ("d", "right", {"1": "cuda:0", "0": "cuda:1"}),
        ("e", "right", both),
        ("f", "far", {}),
    ]
    assert deal_gpus(workers, False) == {"a": "cuda:0", "b": "cuda:1", "d": "cuda:0", "e": "cuda:0"}
    assert deal_gpus(workers, True)["c"] == "cuda:0"


@pytest.mark.gpu
def test_a_gpu_goes_to_a_worker(files):
    hits = spread.approx(PRIMERS, files[-2], 1, partition_size=300)
    assert "cuda:0" in hits.engine
    assert rows(hits) == rows(approx.search_file(PRIMERS, files[-2], 1))


class Assassin(distributed.WorkerPlugin):
    """Kills one worker as it begins a task of some name, once it has done `spared` of them."""

    def __init__(self, name, spared, mark):
        self.task, self.spared, self.mark = name, spared, mark

    def transition(self, key, start, finish, **details):
        if finish != "executing" or self.task not in str(key):
            return
        self.spared -= 1
        with contextlib.suppress(FileExistsError):
            if self.spared < 0:
                os.close(os.open(self.mark, os.O_CREAT | os.O_EXCL))
                os.kill(os.getpid(), signal.SIGKILL)


def jobs(path):
    points = blobs(6000)
    lazy = da.from_array(points, (1000, -1))
    stack = points.reshape(-1, 4, 5)
    text = path.read_bytes()
    return {
        "_search": (
            lambda: spread.approx(PRIMERS, path, 2, partition_size=500).end,
            lambda: approx.search_file(PRIMERS, path, 2).end,
        ),
        "_list": (
            lambda: spread.match("GAT", path, kind="leftmost-first", partition_size=500).end,
            lambda: match.Dictionary("GAT", kind="leftmost-first").search(text).end,
        ),
        "_simulate": (
            lambda: spread.turbo_simulate(40, 2, frames=90_000),
            lambda: turbo.simulate(40, 2, frames=90_000),
        ),
        "": (
            lambda: spread.svd(da.from_array(stack, 300), compute_uv=False).compute(),
            lambda: warpcomb.svd(stack, compute_uv=False),
        ),
        "_accumulate": (
            lambda: spread.PCA().fit(lazy).components_,
            lambda: warpcomb.PCA().fit(points).components_,
        ),
        "_answer": (
            lambda: spread.KernelFuzzyCMeans(9).fit(lazy).cluster_centers_,
            lambda: warpcomb.KernelFuzzyCMeans(9).fit(points).cluster_centers_,
        ),
        "_draw": (
            lambda: spread.risk(*project(99)).lengths,
            lambda: dag.risk(*project(99)).lengths,
        ),
    }


@pytest.mark.parametrize(
    ("task", "spared"),
    [
        ("_search", 2),
        ("_list", 2),
        ("_simulate", 1),
        ("", 1),
        ("_accumulate", 1),
        ("_answer", 30),
        ("_draw", 0),
    ],
    ids=["approx", "match", "turbo", "svd", "pca", "cluster", "risk"],
)
def test_a_killed_worker_changes_nothing(files, tmp_path, task, spared):
    spread_out, alone = jobs(files[-2])[task]
    # A cluster of its own, since Dask does not always bring a killed worker back.
    with two_workers() as client:
        client.register_plugin(Assassin(task, spared, tmp_path / "killed"), name="assassin")
        assert_allclose(spread_out(), alone(), 1e-10, 1e-12)
    assert (tmp_path / "killed").exists()
