"""PCA of sparse and streamed rows, and the parts of scikit-learn's estimator beyond the fit."""

import tracemalloc

import numpy as np
import pytest
import scipy.sparse
import scipy.stats
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import decomposition
from warpcomb import PCA

RANDOM = np.random.default_rng(0)


def table(rows=300, columns=12):
    return (
        RANDOM.normal(size=(rows, columns))
        * 0.8 ** np.arange(columns)
        @ RANDOM.normal(size=(columns, columns))
    )


def counts(rows, columns, density):
    x = scipy.sparse.random(rows, columns, density, "csr", random_state=1).multiply(
        9 / (1 + np.arange(columns) / 9)
    )
    return x.tocsr()


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil"])
@pytest.mark.parametrize(("shape", "wanted"), [((2000, 700), 6), ((600, 1500), 4), ((80, 9), None)])
def test_sparse_rows_give_the_fit_of_dense_ones(shape, wanted, form, device):
    x = counts(*shape, 0.01 if wanted else 0.4).asformat(form)
    ours, theirs = PCA(wanted, device=device), decomposition.PCA(wanted, svd_solver="full")
    assert_allclose(ours.fit_transform(x), theirs.fit_transform(x.toarray()), atol=1e-9)
    assert_allclose(ours.explained_variance_ratio_, theirs.explained_variance_ratio_, 1e-12)
    assert ours.score(x) == pytest.approx(theirs.score(x.toarray())) or shape[0] < shape[1]


@pytest.mark.gpu
@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_sparse_rows_stay_on_the_gpu(form):
    sparse, x = pytest.importorskip("cupyx.scipy.sparse"), counts(3000, 900, 0.02).astype("f4")
    scores = PCA(5).fit_transform(sparse.csr_matrix(x).asformat(form))
    assert scores.dtype == np.float32
    assert_allclose(scores.get(), PCA(5, device="cpu").fit_transform(x), atol=1e-5)


def test_repeated_entries_add_up_in_a_copy():
    x = scipy.sparse.csr_array(([1, 2, 3, 4, 5], [1, 0, 1, 2, 0], [0, 3, 4, 5]))
    assert_allclose(PCA().fit(x).explained_variance_, PCA().fit(x.toarray()).explained_variance_)
    assert x.indices.tolist() == [1, 0, 1, 2, 0]


def test_sparse_chunks():
    x, chunked = counts(900, 20, 0.2), PCA(4)
    for first in range(0, 900, 250):
        chunked.partial_fit(x[first : first + 250])
    assert_allclose(chunked.components_, PCA(4).fit(x.toarray()).components_, atol=1e-11)


@pytest.mark.parametrize("dtype", ["f4", "u1"])
def test_a_memory_map_is_not_copied(tmp_path, dtype):
    np.save(
        tmp_path / "x.npy",
        RANDOM.integers(0, 5 + np.arange(40) * 6, (600_000, 40), "u1").astype(dtype),
    )
    x = np.load(tmp_path / "x.npy", "r")
    tracemalloc.start()
    scores = PCA(2).fit_transform(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.size * 4
    assert_allclose(scores, PCA(2).fit_transform(x.astype(float)), atol=1e-4)


@pytest.mark.parametrize("wanted", [0, 3, None, "mle"])
def test_the_gaussian_model_is_scikit_learns(wanted):
    x = table()
    x[:, 6:] = RANDOM.normal(size=(300, 6)) / 9
    ours, theirs = PCA(wanted).fit(x), decomposition.PCA(wanted, svd_solver="full").fit(x)
    assert ours.n_components_ == theirs.n_components_
    assert_allclose(ours.get_covariance(), theirs.get_covariance(), atol=1e-11)
    assert_allclose(ours.get_precision(), theirs.get_precision(), atol=1e-8)
    assert_allclose(ours.score_samples(x), theirs.score_samples(x))
    assert_allclose(ours.inverse_transform(ours.transform(x)).mean(0), x.mean(0))


def test_the_gaussian_model_is_in_the_features_own_units():
    x = table() * np.arange(1, 13)
    fitted = PCA(standardize=True, whiten=True).fit(x)
    assert_allclose(fitted.get_covariance(), np.cov(x.T), atol=1e-9)
    assert_allclose(
        fitted.score_samples(x),
        scipy.stats.multivariate_normal(x.mean(0), np.cov(x.T)).logpdf(x),
        1e-6,
    )


def test_the_options_of_solvers_change_no_value():
    x = table()
    tuned = PCA(3, svd_solver="randomized", random_state=1, iterated_power=0, copy=False).fit(x)
    assert_array_equal(tuned.components_, PCA(3).fit(x).components_)
    assert PCA(svd_solver="arpack").fit(x).n_components_ == 11
    with pytest.raises(ValueError, match="svd_solver"):
        PCA(svd_solver="quick").fit(x)


def test_float32_components_keep_their_digits_until_they_are_changed():
    x = table().astype("f4")
    fitted, wide = PCA().fit(x), x.astype(float)
    assert fitted.components_.dtype == np.float32
    assert_allclose(fitted.transform(wide), PCA().fit_transform(wide), atol=1e-11)
    fitted.components_[0] *= -1
    assert_allclose(fitted.transform(wide)[:, 0], -PCA(1).fit_transform(wide)[:, 0], atol=1e-5)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_single_rows_and_columns(dtype, order):
    x = table().astype(dtype, order)
    for samples, wanted in [(x, 2), (x, 1), (x[:, :1], 1), (x[:, 3][:, None], 1), (x[:2], 1)]:
        fitted = PCA(wanted).fit(samples)
        for rows in (samples[1:2], samples[1][None], np.array(samples[1:2], order=order), samples):
            scores = (rows - fitted.mean_) @ fitted.components_.T
            assert_allclose(fitted.transform(rows), scores, atol=1e-4)
            back = scores @ fitted.components_ + fitted.mean_
            assert_allclose(fitted.inverse_transform(scores.astype(dtype, order)), back, atol=1e-4)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("shape", [(900, 500), (400, 600)])
@pytest.mark.parametrize("unit", [1, 1e9])
def test_a_timestamp_beside_small_features(shape, unit, device):
    x = counts(*shape, 0.02).toarray()
    x[:, 7] = (1.7e9 + 3e7 * RANDOM.random(len(x))) * unit
    wanted = PCA(method="block", device="cpu").fit(x).explained_variance_
    for rows in (x, scipy.sparse.csr_array(x)):
        fitted = PCA(4, device=device).fit(rows)
        assert_allclose(fitted.explained_variance_, wanted[:4], 1e-9)
        assert fitted.noise_variance_ == pytest.approx(wanted[4:].mean(), 1e-3)
