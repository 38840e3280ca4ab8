"""What code that was written for KMeans expects, and the forms of rows and of memberships."""

import pickle

import numpy as np
import pytest
import warpcomb
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import datasets
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score, euclidean_distances
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from test_faults_api import fill_the_gpu
from warpcomb import KernelFuzzyCMeans

X, Y = datasets.make_blobs(3000, 40, centers=6, cluster_std=3, random_state=0)


def test_it_takes_the_settings_of_k_means_and_transforms():
    fit = KernelFuzzyCMeans(n_clusters=6, init="k-means++", n_init="auto", max_iter=300).fit(X)
    distances = euclidean_distances(X, fit.cluster_centers_)
    assert_allclose(fit.transform(X), distances)
    assert fit.inertia_ == pytest.approx((distances.min(1) ** 2).sum())
    assert_array_equal(fit.labels_, distances.argmin(1))
    pipeline = make_pipeline(StandardScaler(), clone(fit)).set_output(transform="pandas")
    assert list(pipeline.fit_transform(X))[-1] == "kernelfuzzycmeans5"


def test_distances_in_feature_space_give_the_memberships():
    fit = KernelFuzzyCMeans(6, space="feature", kernel="gaussian", fuzziness=1.25).fit(X[:300])
    squares = fit.transform(X[:300]) ** 2
    assert_allclose(squares**-4 / (squares**-4).sum(1, keepdims=True), fit.memberships_)
    assert fit.inertia_ == pytest.approx(squares.min(1).sum())


@pytest.mark.parametrize("clusters", [6, (5, 7)])
def test_top_keeps_the_largest(clusters):
    whole = KernelFuzzyCMeans(clusters).fit(X)
    order = np.argsort(-whole.memberships_, 1)[:, :2]
    for top in (
        KernelFuzzyCMeans(clusters, top=2).fit(X).memberships_,
        whole.predict_proba(X, top=2),
    ):
        assert_array_equal(top.clusters, order)
        assert_array_equal(top.memberships, np.take_along_axis(whole.memberships_, order, 1))
    assert whole.predict_proba(X, top=99).clusters.shape == (3000, 6)
    with pytest.raises(ValueError, match="top must be at least 1"):
        whole.predict_proba(X, top=0)


def test_many_memberships_wait_until_they_are_read():
    rows = datasets.make_blobs(45_000, 3, centers=100, cluster_std=0.1, random_state=0)[0]
    fit, other, pickled = (KernelFuzzyCMeans(100).fit(rows) for _ in range(3))
    fit._repr_html_()
    assert "memberships_" not in vars(fit)
    assert_array_equal(fit.memberships_, fit.predict_proba(rows))
    stored = pickle.dumps(pickled)
    assert rows[777].tobytes() not in stored
    assert_array_equal(pickle.loads(stored).memberships_, fit.memberships_)
    assert len(fit.fit(rows[:500]).memberships_) == 500
    np.random.default_rng(0).shuffle(rows)
    with pytest.raises(ValueError, match="X has changed since the fit"):
        _ = other.memberships_
    assert not hasattr(other, "memberships_")
    assert_array_equal(pickle.loads(pickle.dumps(other)).predict(rows), other.predict(rows))


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array])
@pytest.mark.parametrize("settings", [{}, {"standardize": True}, {"space": "feature"}])
def test_sparse_rows_fit_as_dense_ones(form, settings):
    rows = np.where(X > 6, X, 0)[:600].astype("f4")
    wanted = KernelFuzzyCMeans(6, **settings).fit(rows)
    got = KernelFuzzyCMeans(6, **settings).fit(form(rows))
    assert_allclose(got.memberships_, wanted.memberships_, atol=1e-4)
    assert_allclose(got.transform(form(rows)), wanted.transform(rows), atol=1e-3)


def test_sparse_rows_are_never_made_dense():
    random = np.random.default_rng(0)
    topics = np.arange(40_000) % 3
    words = random.integers(30, size=(40_000, 12)) * 9000 + topics[:, None]
    entries = np.ones(words.size), words.ravel(), np.arange(0, words.size + 1, 12)
    rows = sparse.csr_array(entries, shape=(40_000, 300_000))  # 96 GB, with repeated entries.
    assert adjusted_rand_score(KernelFuzzyCMeans(3).fit_predict(rows), topics) == 1


@pytest.mark.parametrize("kind", ["float16", "bfloat16"])
def test_halves_fit_as_their_values(kind):
    halves = X.astype(getattr(pytest.importorskip("ml_dtypes"), kind, kind))[:, ::2]
    wanted = KernelFuzzyCMeans(6).fit(halves.astype("f4"))
    got = KernelFuzzyCMeans(6).fit(halves)
    assert got.memberships_.dtype == np.float32
    assert_allclose(got.memberships_, wanted.memberships_, atol=1e-5)


def test_batches_approach_the_whole_fit(tmp_path):
    whole, fit = KernelFuzzyCMeans(6).fit(X), KernelFuzzyCMeans(6)
    for batch in np.array_split(X, 30):
        fit.partial_fit(batch)
    assert_allclose(fit.cluster_centers_, whole.cluster_centers_, atol=0.05)
    fit.save(tmp_path / "model.json")
    loaded = KernelFuzzyCMeans.load(tmp_path / "model.json").partial_fit(X[:1])
    assert_array_equal(loaded.predict(X), whole.labels_)
    assert not hasattr(KernelFuzzyCMeans(space="feature"), "partial_fit")


def test_sorted_batches_end_with_every_group():
    fit = KernelFuzzyCMeans(6)
    for batch in np.array_split(X[np.argsort(Y, kind="stable")], 20):
        fit.partial_fit(batch)
    assert adjusted_rand_score(fit.predict(X), Y) == 1


def test_batches_may_begin_flat_and_leave_the_first_ones_range():
    values = np.sort(np.random.default_rng(0).lognormal(size=20_000))[:, None]
    values[:500] = 0
    fit = KernelFuzzyCMeans(8)
    for batch in np.array_split(values, 40):
        fit.partial_fit(batch)
    whole = KernelFuzzyCMeans(8).fit(values)
    assert fit.gamma_ == pytest.approx(0.5 / values.var(), 0.5)
    assert (fit.transform(values).min(1) ** 2).sum() < 2 * whole.inertia_


def test_small_batches_do_not_collapse():
    scores = []
    for seed in range(6):
        rows, labels = datasets.make_blobs(6000, 200, centers=5, cluster_std=22, random_state=seed)
        fit = KernelFuzzyCMeans(5)
        for batch in np.array_split(rows, 200):
            fit.partial_fit(batch)
        scores.append(adjusted_rand_score(fit.predict(rows), labels))
    assert np.mean(scores) > 0.6  # MiniBatchKMeans has 0.39.


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_far_row_belongs_most_to_its_nearest_cluster(dtype):
    rows = np.array([[0], [1], [10], [11], [20], [21]], dtype)
    far = np.array([[1e4], [-1e4]], dtype)
    fit = KernelFuzzyCMeans(3).fit(rows)
    assert fit.predict_proba(far).argmax(1).tolist() == [2, 0]
    assert fit.predict_proba(far, top=1).clusters.tolist() == [[2], [0]]
    classifier = warpcomb.NearestPrototype(1).fit(rows, [0, 0, 1, 1, 2, 2])
    assert classifier.predict_proba(far).argmax(1).tolist() == [2, 0]


def test_centres_may_be_put_in_another_order():
    fit = KernelFuzzyCMeans(6, verbose=0, algorithm="elkan", copy_x=False).fit(X)
    fit.cluster_centers_ = fit.cluster_centers_[::-1]
    assert_array_equal(fit.predict(X), 5 - fit.labels_)
    fit.cluster_centers_[:] = np.roll(fit.cluster_centers_, 1, 0)
    assert_array_equal(fit.predict(X), (6 - fit.labels_) % 6)


def test_a_later_batch_follows_new_settings():
    fit = KernelFuzzyCMeans(6, fuzziness=1.1).partial_fit(X[:1000])
    fit.set_params(fuzziness=1.5, gamma=1e-4).partial_fit(X[1000:])
    assert (fit.fuzziness_, fit.gamma_) == (1.5, 1e-4)
    with pytest.raises(ValueError, match="fuzziness"):
        fit.set_params(fuzziness=0.5).partial_fit(X)


def test_rare_words_that_the_sample_lacks_reach_the_centres():
    random, count = np.random.default_rng(0), 15_000
    topics = np.arange(count) % 3
    common = random.integers(8, size=(count, 6)) * 3 + topics[:, None]
    words = np.column_stack([common, 24 + random.integers(6000, size=count)])
    entries = np.ones(words.size), words.ravel(), np.arange(0, words.size + 1, 7)
    rows = sparse.csr_array(entries, shape=(count, 6024))
    got = KernelFuzzyCMeans(3, kernel="linear", fuzziness=1.02, tol=1e-9).fit(rows)
    assert adjusted_rand_score(got.labels_, topics) == 1
    weights = got.memberships_**1.02
    assert_allclose(got.cluster_centers_, (rows.T @ (weights / weights.sum(0))).T, atol=1e-8)


def test_empty_columns_change_nothing():
    rows = np.where(X > 6, X, 0)[:900]
    wide = np.zeros((900, 400))
    wide[:, 5::10] = rows
    wanted, got = (KernelFuzzyCMeans(6, standardize=True) for _ in range(2))
    for part in np.array_split(np.arange(900), 3):
        wanted.partial_fit(rows[part])
        got.partial_fit(sparse.csr_array(wide[part]))
    assert_allclose(got.cluster_centers_[:, 5::10], wanted.cluster_centers_, atol=1e-6)
    assert_allclose(got.transform(sparse.csr_array(wide[:2])), got.transform(wide[:2]))
    wide[3, 77] = np.nan
    with pytest.raises(ValueError, match="row 3, column 77 is NaN"):
        got.fit(sparse.csr_array(wide))


@pytest.mark.gpu
def test_halves_stay_on_the_gpu():
    torch = pytest.importorskip("torch")
    rows, labels = datasets.make_blobs(300_000, 500, centers=40, random_state=0)
    for dtype in (torch.float16, torch.bfloat16):
        halves = torch.tensor(rows).to(dtype).cuda()
        got = KernelFuzzyCMeans(40, top=2).fit(halves)
        wanted = KernelFuzzyCMeans(40).fit(halves.float())
        assert got.memberships_.clusters.is_cuda
        assert adjusted_rand_score(got.labels_.cpu(), labels) == 1
        assert_allclose(got.cluster_centers_, wanted.cluster_centers_, atol=1e-3)
        sent = KernelFuzzyCMeans(40, device="cuda").fit(halves.cpu())
        assert_array_equal(sent.cluster_centers_, got.cluster_centers_)


@pytest.mark.gpu
def test_rows_stream_through_a_gpu_that_cannot_hold_them():
    cupy = pytest.importorskip("cupy")
    rows = np.tile(X.astype("f4"), (1200, 5))  # 2.9 GB.
    rows += np.linspace(0, 1, len(rows), dtype="f4")[:, None]
    wanted = KernelFuzzyCMeans(6, device="cuda").fit(rows)
    warpcomb.release_memory()
    hogs = fill_the_gpu(cupy, 2000)
    try:
        got = KernelFuzzyCMeans(6, device="cuda").fit(rows)
    finally:
        hogs.clear()
    assert_allclose(got.cluster_centers_, wanted.cluster_centers_, atol=1e-3)
    assert_array_equal(got.labels_, wanted.labels_)


@pytest.mark.parametrize(("clusters", "seed"), [(10, 3), (12, 20)])
def test_steps_that_are_taken_back_are_no_plateau(clusters, seed):
    green = datasets.load_sample_image("china.jpg")[..., 1].astype(float)
    patches = np.lib.stride_tricks.sliding_window_view(green, (24, 24))[::19, ::19].reshape(-1, 576)
    default, settled = (
        KernelFuzzyCMeans(clusters, random_state=seed, tol=tol, device="cpu").fit(patches)
        for tol in (None, 1e-5)
    )
    assert default.objective_ < settled.objective_ * (1 + 2e-4)
